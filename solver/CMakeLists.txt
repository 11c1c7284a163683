add_library(krylane_solver STATIC)
krylane_sources(krylane_solver
  HOST attempt_plan.cpp choices.cpp endings.cpp error_estimate.cpp inspection.cpp library_terms.cpp memory_need.cpp
       pauses.cpp placement.cpp remarks.cpp residual_test.cpp settings.cpp solve.cpp spectrum.cpp stall_watch.cpp
       reference/direct.cpp reference/iterative.cpp reference/factor_cost.cpp reference/reference.cpp
  DISPATCH linear_solver.cpp
  BACKENDS engine.cpp examined_matrix.cpp prepared_system.cpp refinement.cpp solver.cpp
  KERNELS attempts.cpp correction_solves.cpp entry_rounding.cpp field_norms.cpp null_defect.cpp null_space.cpp pass.cpp row_scales.cpp
          solvability.cpp true_residual.cpp
          krylov/bicg.cpp krylov/bicgstab.cpp krylov/cg.cpp krylov/gmres.cpp)
target_link_libraries(krylane_solver PUBLIC krylane_precond PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
target_compile_definitions(krylane_solver PRIVATE EIGEN_DONT_PARALLELIZE)
