add_executable(krylane)
krylane_sources(krylane
  HOST check.cpp convert.cpp devices.cpp inputs.cpp inspect.cpp keys.cpp main.cpp progress_line.cpp solve.cpp
       sparsity_picture.cpp summary.cpp)
target_link_libraries(krylane PRIVATE krylane_io krylane::krylane CLI11::CLI11 Threads::Threads)
