// Runs the library without Python's global lock, and brings Ctrl-C and the exceptions of callbacks out of it.
#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>
#include <utility>

namespace krylane::python {

namespace nb = nanobind;

class Interpreter {
 public:
  static inline unsigned long main_thread = 0;  // which alone runs Python's signal handlers

  // For atexit. Python ends a daemon thread that asks for the lock later on, in a way that aborts C++ code. So their
  // solves are stopped now, and they never return.
  static void stop_other_threads() {
    constexpr std::chrono::seconds patience{2};
    const nb::gil_scoped_release unlocked;
    is_exiting = true;
    for (const auto end = Clock::now() + patience; busy_threads > 0 && Clock::now() < end;)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  // What Python has raised meanwhile is thrown in place of any error of the library.
  void without_lock(const std::function<void()>& work) {
    require_idle();
    is_busy_ = true;
    ++busy_threads;
    next_poll_ = Clock::now() + between_polls;
    std::exception_ptr error;
    {
      const nb::gil_scoped_release unlocked;
      stay_if_exiting();
      try {
        work();
      } catch (...) {
        error = std::current_exception();
      }
      stay_if_exiting();
    }
    --busy_threads;
    is_busy_ = false;
    if (has_raised_.exchange(false)) error = std::exchange(raised_, nullptr);
    if (error) std::rethrow_exception(error);
  }

  void require_idle() const {
    if (is_busy_) throw std::runtime_error("a solver cannot be used from within one of its own callbacks");
  }

  // Within `without_lock`. Python's exception is kept here, and other ranks get one that can travel.
  void with_lock(const std::function<void()>& call) {
    stay_if_exiting();
    const nb::gil_scoped_acquire locked;
    try {
      call();
    } catch (const nb::python_error&) {
      keep(std::current_exception());
      throw std::runtime_error("a Python function has raised an exception");
    }
  }

  // For Monitor::wants_stop. Taking the lock can cost milliseconds while other threads run, so it does so seldom.
  bool wants_stop() {
    if (PyThread_get_thread_ident() != main_thread) return has_raised_ || is_exiting;
    if (has_raised_ || Clock::now() < next_poll_) return has_raised_;
    const nb::gil_scoped_acquire locked;
    if (PyErr_CheckSignals() != 0) keep(std::make_exception_ptr(nb::python_error()));
    next_poll_ = Clock::now() + between_polls;
    return has_raised_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds between_polls{100};

  static inline std::atomic<bool> is_exiting = false;
  static inline std::atomic<int> busy_threads = 0;

  static void stay_if_exiting() {
    if (!is_exiting || PyThread_get_thread_ident() == main_thread) return;
    --busy_threads;
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }

  void keep(std::exception_ptr raised) {
    if (!has_raised_.exchange(true)) raised_ = std::move(raised);
  }

  bool is_busy_ = false;
  Clock::time_point next_poll_;
  std::atomic<bool> has_raised_ = false;
  std::exception_ptr raised_;
};

}  // namespace krylane::python
