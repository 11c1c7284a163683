// Runs the solves of several right-hand sides side by side, so that each operator serves them all in one pass.
//
// Each solve is the ordinary one, on a fiber of its own, and with stand-ins for A and M. A stand-in pauses its fiber.
// Once all have paused, the real operator is applied to their vectors together. So every method and every convergence
// test works unchanged, and each solve stops when it is done.
#pragma once

#include "comm/context.hpp"
#include "core/fiber.hpp"
#include "core/operator.hpp"

namespace krylane::KRYLANE_BACKEND {

inline constexpr int most_in_lockstep = 32;

template <class T>
class Lockstep {
 public:
  Lockstep(Context& context, Operator<T>& a, Operator<T>& m);
  Lockstep(const Lockstep&) = delete;
  Lockstep& operator=(const Lockstep&) = delete;
  ~Lockstep();

  // The stand-ins, which only work within `run`.
  Operator<T>& a();
  Operator<T>& m();

  // Calls solve(j) for each j below `count`. All ranks must take the same steps.
  void run(int count, const std::function<void(int)>& solve);

 private:
  class StandIn;

  struct Request {
    Operator<T>* wanted = nullptr;
    bool is_adjoint = false;
    VectorPair<T> vectors{};
    const int* skip_flag = nullptr;
  };

  void wait_for(const Request& request);
  bool release_stopped();
  void serve(const Operator<T>& first_choice);

  Context& context_;
  Operator<T>& real_a_;
  std::unique_ptr<StandIn> a_;
  std::unique_ptr<StandIn> m_;
  std::vector<std::unique_ptr<Fiber>> fibers_;
  std::vector<Request> requests_;  // of each fiber; none is wanted if it can go on
  std::size_t current_ = 0;
  Buffer<int> flags_;
};

}  // namespace krylane::KRYLANE_BACKEND
