// An executor together with the ranks that it works with: what all code above this folder is handed.
#pragma once

#include <array>
#include <functional>

#include "comm/communicator.hpp"
#include "core/buffer.hpp"

namespace krylane {

// Where a rank works.
struct Placement {
  DeviceChoice choice{};
  Communicator ranks{};
  bool sends_from_device = false;  // MPI is given pointers to a GPU's memory
};

namespace KRYLANE_BACKEND {

// This rank's part of a sum that waits to share an all-reduce; see comm/reductions.hpp.
struct PostponedSum {
  using Parts = std::array<double, 4>;
  Parts parts{};
  std::function<void(const Parts&)> finish;
};

class MessagePool;

class Context : public Executor {
 public:
  explicit Context(Placement placement) : Executor(placement.choice), placement_(std::move(placement)) {}
  explicit Context(int threads = 1) : Context(Placement{{threads}}) {}

  const Communicator& ranks() const { return placement_.ranks; }
  bool sends_from_device() const { return placement_.sends_from_device; }
  PostponedSum& postponed() { return postponed_; }

  // For the exchanges of a GPU.
  std::shared_ptr<MessagePool>& message_pool() { return message_pool_; }

 private:
  friend class OnRanks;

  Placement placement_;
  PostponedSum postponed_;
  std::shared_ptr<MessagePool> message_pool_;
};

// In this scope, the context works with other ranks. What is set up there must also be applied in such a scope.
class OnRanks {
 public:
  OnRanks(Context& context, Communicator ranks)
      : context_(context), outer_(std::exchange(context.placement_.ranks, std::move(ranks))) {}
  OnRanks(const OnRanks&) = delete;
  OnRanks& operator=(const OnRanks&) = delete;
  ~OnRanks() { context_.placement_.ranks = std::move(outer_); }

 private:
  Context& context_;
  Communicator outer_;
};

}  // namespace KRYLANE_BACKEND
}  // namespace krylane
