add_library(krylane_solver STATIC)
krylane_sources(krylane_solver
  HOST choices.cpp endings.cpp settings.cpp solve.cpp
       reference/direct.cpp reference/iterative.cpp reference/reference.cpp
  BACKENDS prepared_system.cpp solve_here.cpp
  KERNELS pass.cpp solver.cpp true_residual.cpp krylov/bicg.cpp krylov/cg.cpp krylov/gmres.cpp)
target_link_libraries(krylane_solver PUBLIC krylane_precond PRIVATE Eigen3::Eigen)
target_compile_definitions(krylane_solver PRIVATE EIGEN_DONT_PARALLELIZE)
