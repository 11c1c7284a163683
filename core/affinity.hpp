// Which cores this process and its threads may run on.
#pragma once

#include <bitset>

namespace krylane {

using Cores = std::bitset<4096>;

// The affinity mask that the process was given. Under OMP_PROC_BIND, OpenMP has since narrowed that of its first
// thread.
Cores allowed_cores();

// Where OpenMP would put this thread of a team.
Cores cores_for_thread(int number, int threads);

// Of the calling thread, and of the programs that it starts.
void bind_to(const Cores& cores);

}  // namespace krylane
