// The communicator: all-reduce, broadcast, all-gather and point-to-point messages among the ranks.
//
// An error on one rank is thrown on all. To go on after one, use `catching`.
#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "comm/transport.hpp"
#include "core/sums.hpp"

namespace krylane {

// What a rank has sent while iterating.
struct Traffic {
  Count sums = 0;  // all-reduces
  Count messages = 0;
  Count bytes = 0;
};

// The items of an array that go to one rank, or come from it. The runs of a list follow each other.
struct PeerRun {
  int peer = 0;
  Index first = 0;
  Index count = 0;
};

inline Index length_of(const std::vector<PeerRun>& runs) {
  return runs.empty() ? 0 : runs.back().first + runs.back().count;
}

// The ranks that share a system. Every function that moves data must be called by all of them, in the same order.
//
// Each such call first asks whether any rank has failed. A rank that throws answers that question from `together`, so
// the others throw the same error wherever they are, and nobody waits for ever. Only iterations go without asking.
class Communicator {
 public:
  struct Message {
    int peer;
    void* data;
    std::size_t bytes;
  };

  // One rank, and no MPI.
  Communicator() = default;
  explicit Communicator(std::unique_ptr<Transport> transport);

  // All ranks that a launcher has started. Without one, MPI is not started.
  static Communicator of_launcher();

  int rank() const { return is_alone() ? 0 : transport().rank; }
  int size() const { return is_alone() ? 1 : transport().size; }
  int place_on_node() const { return state_ ? transport().place_on_node : 0; }
  int ranks_on_node() const { return state_ ? transport().ranks_on_node : 1; }
  bool is_alone() const { return !state_ || transport().size == 1; }
  bool is_first() const { return rank() == 0; }
  bool has_ended() const { return !is_alone() && transport().has_ended(); }  // MPI has, and takes no more calls
  Traffic traffic() const;

  // For handing these ranks to the library, as any caller does. None if this rank is alone. All must call it.
  std::optional<int> fortran_handle() const {
    return has_company() ? std::optional(transport().fortran_handle()) : std::nullopt;
  }

  // This rank's share of the cores that it may use, unless OMP_NUM_THREADS is set.
  int threads_for_each() const;

  // What MPI says of a GPU's memory, and whether that also holds for a trial message.
  bool claims_to_read(Backend backend) const {
    return !is_alone() && backend != Backend::cpu && transport().reads_memory_of(backend);
  }
  bool can_send_from(const DeviceStatus& device) const;

  // "rank 3: " to go before a message, or nothing if there are no others.
  std::string place() const;

  // If `work` throws on any rank, all ranks throw the error of the first that did.
  void together(const std::function<void()>& work) const;

  // The same, but an error of this kind is returned, and all ranks may go on.
  template <class Error>
  std::optional<Error> catching(const std::function<void()>& work) const {
    has_company();  // a rank that has failed before would not follow the recovery
    try {
      together(work);
    } catch (const Error& error) {
      recover();
      return error;
    }
    return std::nullopt;
  }

  // If `work` throws here, it says why on standard error and aborts all ranks.
  void while_iterating(const std::function<void()>& work) const;

  // Within `while_iterating`, for work that is no part of these iterations.
  void between_iterations(const std::function<void()>& work) const;

  // The ranks for which it holds. Any other gets a communicator of its own.
  Communicator split(bool holds) const;

  // Sum is any type of core/sums.hpp. Parts are added in the order of the ranks, and all get the same bits.
  template <class Sum>
  Sum all_reduce(Sum own) const {
    all_reduce_bytes(&own, sizeof(Sum), add_each<Sum>);
    return own;
  }
  template <class Sum>
  void all_reduce_each(std::span<Sum> own) const {
    all_reduce_bytes(own.data(), own.size_bytes(), add_each<Sum>);
  }
  bool all(bool holds) const { return all_reduce(holds ? 0 : 1) == 0; }

  bool any(bool holds) const { return !all(!holds); }
  Count all_reduce_max(Count own) const { return all_reduce(Largest<Count>{own}).value; }
  Count all_reduce_min(Count own) const {
    return std::numeric_limits<Count>::max() - all_reduce_max(std::numeric_limits<Count>::max() - own);
  }

  // The value of the first rank that has one.
  template <class Value>
  std::optional<Value> first_of(const std::optional<Value>& own) const {
    const Earliest first = all_reduce(own ? Earliest{rank()} : Earliest{});
    return first.found() ? std::optional(broadcast(first.index, own.value_or(Value{}))) : std::nullopt;
  }

  // Each rank's value.
  template <class Value>
  std::vector<Value> all_gather(Value own) const {
    std::vector<Value> values(size(), own);
    if (has_company()) transport().all_gather(&own, sizeof(Value), values.data());
    return values;
  }

  // The values of the ranks on this node.
  template <class Value>
  std::vector<Value> all_gather_on_node(Value own) const {
    std::vector<Value> values(ranks_on_node(), own);
    if (has_company()) transport().all_gather_on_node(&own, sizeof(Value), values.data());
    return values;
  }

  // The value of rank `root`.
  template <class Value>
  Value broadcast(int root, Value value) const {
    if (has_company()) transport().broadcast(&value, sizeof(Value), root);
    return value;
  }
  template <class List>
  void broadcast_list(int root, List& list) const {
    list.resize(broadcast(root, list.size()));
    if (has_company()) transport().broadcast(list.data(), list.size() * sizeof(list[0]), root);
  }
  void broadcast_texts(int root, const std::vector<std::string*>& texts) const;

  // Returns, on `receiver` alone, the list of `sender`.
  template <class Value>
  std::vector<Value> send_receive(int sender, int receiver, std::vector<Value> list) const {
    if (sender == receiver) return rank() == sender ? std::move(list) : std::vector<Value>();
    const std::size_t length = broadcast(sender, list.size());
    std::vector<Value> received(rank() == receiver ? length : 0);
    const std::array sent{Message{receiver, list.data(), length * sizeof(Value)}};
    const std::array awaited{Message{sender, received.data(), length * sizeof(Value)}};
    start(std::span(sent).first(rank() == sender ? 1 : 0), std::span(awaited).first(rank() == receiver ? 1 : 0));
    wait();
    return received;
  }

  // The runs that arrive here when each rank sends its own.
  std::vector<PeerRun> answering(const std::vector<PeerRun>& sent) const;

  // The first rank with the largest `amount`.
  int rank_of_max(Count amount) const;

  // Sends outgoing[r] to each rank r, and returns what each has sent here.
  template <class Value>
  std::vector<std::vector<Value>> all_to_all(std::vector<std::vector<Value>> outgoing) const {
    std::vector<Count> counts(size());
    for (int peer = 0; peer < size(); ++peer) counts[peer] = std::ssize(outgoing[peer]);
    counts = exchange_counts(counts);
    std::vector<std::vector<Value>> incoming(size());
    std::vector<Message> sends, receives;
    for (int peer = 0; peer < size(); ++peer) {
      if (peer == rank()) continue;
      incoming[peer].resize(counts[peer]);
      sends.push_back({peer, outgoing[peer].data(), outgoing[peer].size() * sizeof(Value)});
      receives.push_back({peer, incoming[peer].data(), incoming[peer].size() * sizeof(Value)});
    }
    start(sends, receives);
    wait();
    incoming[rank()] = std::move(outgoing[rank()]);
    return incoming;
  }

  // The memory of the messages must be left alone until `wait` returns.
  void start(std::span<const Message> sends, std::span<const Message> receives) const;
  void wait() const;

 private:
  struct State;

  template <class Sum>
  static void add_each(const void* earlier, void* later, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += sizeof(Sum)) {
      Sum one, other;
      std::memcpy(&one, static_cast<const char*>(earlier) + at, sizeof(Sum));
      std::memcpy(&other, static_cast<char*>(later) + at, sizeof(Sum));
      other = one + other;
      std::memcpy(static_cast<char*>(later) + at, &other, sizeof(Sum));
    }
  }

  Transport& transport() const;
  void all_reduce_bytes(void* value, std::size_t bytes, Transport::Add add) const;
  std::vector<Count> exchange_counts(const std::vector<Count>& outgoing) const;

  // False if this rank is alone. Throws if another has failed.
  bool has_company() const;
  void compare_failures(const std::exception_ptr& own) const;
  void recover() const;

  std::shared_ptr<State> state_;
};

}  // namespace krylane
