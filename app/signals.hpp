// SIGTERM, SIGUSR1 and Ctrl-C, as a request to save the work and stop.
#pragma once

#include <sys/types.h>

namespace krylane::app {

// From now on they only set `is_asked_to_stop`. A second Ctrl-C ends the program at once.
void listen_for_signals();
bool is_asked_to_stop();

// The process is then sent SIGUSR1, which launchers hand on to their ranks. 0 is none.
void forward_signals_to(pid_t process);

// While one lives, a request ends the program at once.
class NothingToSave {
 public:
  NothingToSave();
  NothingToSave(const NothingToSave&) = delete;
  NothingToSave& operator=(const NothingToSave&) = delete;
  ~NothingToSave();
};

}  // namespace krylane::app
