// A non-blocking exchange of device arrays with neighbouring ranks, on which the halo exchange is built.
#pragma once

#include <vector>

#include "comm/context.hpp"
#include "core/work.hpp"

namespace krylane::KRYLANE_BACKEND {

// Moves runs of an array on the device to other ranks, and theirs into another. Work that is queued between `begin`
// and `end` overlaps the transfer, and must leave both arrays alone.
class Exchange {
 public:
  enum class Way : bool { forwards, backwards };

  // Backwards, `received` is sent and `sent` is received.
  Exchange(Context& context, std::vector<PeerRun> sent, std::vector<PeerRun> received, std::size_t item_bytes);

  void begin(const void* from, void* to, Way way = Way::forwards);
  void end();

  // The messages that this rank sends.
  Work work(Way way = Way::forwards) const {
    const std::vector<PeerRun>& runs = way == Way::forwards ? sent_ : received_;
    return {.messages = static_cast<double>(runs.size()),
            .bytes_sent = 1.0 * length_of(runs) * static_cast<double>(item_bytes_)};
  }

 private:
  struct Relay;

  static std::vector<Communicator::Message> messages(const std::vector<PeerRun>& runs, const void* items,
                                                     std::size_t item_bytes) {
    std::vector<Communicator::Message> all;
    all.reserve(runs.size());
    for (const auto& [peer, first, count] : runs) {
      all.push_back(
          {peer, const_cast<char*>(static_cast<const char*>(items)) + first * item_bytes, count * item_bytes});
    }
    return all;
  }

  void start(const void* from, void* to, Way way) const {
    const bool is_forwards = way == Way::forwards;
    context_.ranks().start(messages(is_forwards ? sent_ : received_, from, item_bytes_),
                           messages(is_forwards ? received_ : sent_, to, item_bytes_));
  }

  Context& context_;
  std::vector<PeerRun> sent_;
  std::vector<PeerRun> received_;
  std::size_t item_bytes_;
  std::shared_ptr<Relay> relay_;  // on a GPU
};

}  // namespace krylane::KRYLANE_BACKEND
