// Collective calls over the transport, and the protocol that brings one rank's exception to all ranks.
#include "comm/communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "comm/launcher.hpp"
#include "comm/message_trial.hpp"
#include "core/affinity.hpp"
#include "core/host_limits.hpp"
#include "core/threads.hpp"

namespace krylane {
namespace {

// An exception, as it travels.
struct Failure {
  enum class Kind { input, machine, memory, out_of_work, out_of_time };
  Kind kind = Kind::machine;
  int rank = 0;
  std::array<char, 4096> message{};

  static Failure of(const std::exception_ptr& thrown) {
    const auto failure = [](Kind kind, const char* text) {
      Failure made{kind};
      std::strncpy(made.message.data(), text, made.message.size() - 1);
      return made;
    };
    try {
      std::rethrow_exception(thrown);
    } catch (const InputError& error) {
      return failure(Kind::input, error.what());
    } catch (const OutOfMemory& error) {
      return failure(Kind::memory, error.what());
    } catch (const BudgetSpent& spent) {
      return {spent.is_time ? Kind::out_of_time : Kind::out_of_work};
    } catch (const std::exception& error) {
      return failure(Kind::machine, error.what());
    }
  }

  // A message about input names its own place.
  std::exception_ptr rebuilt(bool names_rank) const {
    const bool has_place = std::string_view(message.data()).starts_with("rank ");
    const std::string place = names_rank && !has_place ? fmt::format("rank {}: ", rank) : "";
    switch (kind) {
      case Kind::input: return std::make_exception_ptr(InputError(message.data()));
      case Kind::machine: return std::make_exception_ptr(MachineError(place + message.data()));
      case Kind::memory: return std::make_exception_ptr(OutOfMemory(place + message.data()));
      default: return std::make_exception_ptr(BudgetSpent(kind == Kind::out_of_time));
    }
  }
};

struct FailedRanks {
  Earliest first;
  int count = 0;
  FailedRanks operator+(FailedRanks other) const { return {first + other.first, count + other.count}; }
};

void run_naming_memory(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    throw lack_of_host_memory();
  }
}

// Rounded down. Those that are bound to other cores do not count.
int cores_for_each(const Communicator& ranks) {
  const Cores own = allowed_cores();
  const auto overlaps = [&](const Cores& other) { return (own & other).any(); };
  return static_cast<int>(own.count() / std::ranges::count_if(ranks.all_gather_on_node(own), overlaps));
}

}  // namespace

struct Communicator::State {
  // Communicators that are split from this one take part in its iterations.
  struct Iterations {
    bool are_running = false;
    Traffic traffic{};
  };

  std::unique_ptr<Transport> transport;
  int name = transport->rank;  // this rank's number in messages
  int depth = 0;               // of `together`
  bool all_know_of_failure = false;
  std::shared_ptr<Iterations> iterations = std::make_shared<Iterations>();
  std::optional<bool> passes_device_messages{};
};

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : state_(transport ? std::make_shared<State>(State{std::move(transport)}) : nullptr) {}

Communicator Communicator::of_launcher() {
  const int announced = announced_ranks();
  if (announced == 1) return {};
  Communicator ranks(start_mpi());
  if (announced > 1 && ranks.is_alone()) {
    throw MachineError(
        fmt::format("{} tasks were started, but MPI connects none of them; use the launcher of the MPI that Krylane "
                    "was built with, "
                    "or srun --mpi=pmix",
                    announced));
  }
  if (cores_for_each(ranks) == 0) ranks.transport().yield_while_waiting();
  return ranks;
}

Transport& Communicator::transport() const { return *state_->transport; }

int Communicator::threads_for_each() const {
  const int share = std::min(cores_for_each(*this), cpu_quota() / ranks_on_node());
  return std::getenv("OMP_NUM_THREADS") != nullptr ? available_threads() : std::clamp(share, 1, available_threads());
}

bool Communicator::can_send_from(const DeviceStatus& device) const {
  if (!all(claims_to_read(device.backend))) return false;
  std::optional<bool>& passes = state_->passes_device_messages;
  if (!passes) passes = passes_device_message(*this, device.number);
  return *passes;
}

Traffic Communicator::traffic() const { return state_ ? state_->iterations->traffic : Traffic{}; }

std::string Communicator::place() const { return is_alone() ? "" : fmt::format("rank {}: ", state_->name); }

bool Communicator::has_company() const {
  if (is_alone()) return false;
  if (!state_->iterations->are_running) compare_failures(nullptr);
  return true;
}

void Communicator::compare_failures(const std::exception_ptr& own) const {
  FailedRanks failed = own ? FailedRanks{{rank()}, 1} : FailedRanks{};
  transport().all_reduce(&failed, sizeof(failed), add_each<FailedRanks>);
  if (failed.count == 0) return;
  Failure failure = own ? Failure::of(own) : Failure{};
  failure.rank = state_->name;
  transport().broadcast(&failure, sizeof(failure), failed.first.index);
  state_->all_know_of_failure = state_->depth > 0;
  std::rethrow_exception(failure.rebuilt(failed.count < size()));
}

void Communicator::recover() const {
  if (state_) state_->all_know_of_failure = false;
}

void Communicator::together(const std::function<void()>& work) const {
  if (is_alone()) return run_naming_memory(work);
  ++state_->depth;
  try {
    run_naming_memory(work);
    compare_failures(nullptr);
    --state_->depth;
  } catch (...) {
    const bool is_news = !state_->all_know_of_failure;
    if (--state_->depth == 0) recover();
    if (is_news) compare_failures(std::current_exception());
    throw;
  }
}

void Communicator::while_iterating(const std::function<void()>& work) const {
  if (!has_company()) return work();
  const bool was_running = std::exchange(state_->iterations->are_running, true);
  try {
    work();
  } catch (const std::exception& error) {
    constexpr int machine_failure = 3;
    fmt::print(stderr, "krylane: {}{}\n", place(), error.what());
    transport().abort(machine_failure);
  }
  state_->iterations->are_running = was_running;
}

void Communicator::between_iterations(const std::function<void()>& work) const {
  if (is_alone()) return work();
  const bool was_running = std::exchange(state_->iterations->are_running, false);
  work();
  state_->iterations->are_running = was_running;
}

Communicator Communicator::split(bool holds) const {
  if (all(holds) || is_alone()) return *this;
  Communicator members(transport().split(holds));
  if (!holds) return members;
  members.state_->name = state_->name;
  members.state_->iterations = state_->iterations;
  return members;
}

int Communicator::rank_of_max(Count amount) const {
  return all_reduce(amount == all_reduce_max(amount) ? Earliest{rank()} : Earliest{}).index;
}

std::vector<PeerRun> Communicator::answering(const std::vector<PeerRun>& sent) const {
  std::vector<Count> counts(size());
  for (const PeerRun& run : sent) counts[run.peer] = run.count;
  counts = exchange_counts(counts);
  std::vector<PeerRun> received;
  for (int peer = 0; peer < size(); ++peer) {
    if (counts[peer] == 0) continue;
    const Index end = narrow(length_of(received) + counts[peer], "values that other ranks send to one");
    received.push_back({peer, length_of(received), end - length_of(received)});
  }
  return received;
}

// One message for all, since MPI's time goes by their number.
void Communicator::broadcast_texts(int root, const std::vector<std::string*>& texts) const {
  std::string joined;
  for (const std::string* text : texts) joined.append(*text).push_back('\0');
  broadcast_list(root, joined);
  const char* next = joined.c_str();
  for (std::string* text : texts) next += text->assign(next).size() + 1;
}

void Communicator::all_reduce_bytes(void* value, std::size_t bytes, Transport::Add add) const {
  if (!has_company()) return;
  transport().all_reduce(value, bytes, add);
  if (state_->iterations->are_running) ++state_->iterations->traffic.sums;
}

std::vector<Count> Communicator::exchange_counts(const std::vector<Count>& outgoing) const {
  std::vector<Count> incoming = outgoing;
  if (has_company()) transport().all_to_all(outgoing.data(), incoming.data());
  return incoming;
}

void Communicator::start(std::span<const Message> sends, std::span<const Message> receives) const {
  if (!has_company()) return;
  for (const Message& message : receives) transport().receive(message.data, message.bytes, message.peer);
  for (const Message& message : sends) {
    transport().send(message.data, message.bytes, message.peer);
    if (!state_->iterations->are_running) continue;
    ++state_->iterations->traffic.messages;
    state_->iterations->traffic.bytes += static_cast<Count>(message.bytes);
  }
}

void Communicator::wait() const {
  if (!is_alone()) transport().wait();
}

}  // namespace krylane
