# The target krylane_solver, which is the top of the library.
add_library(krylane_solver STATIC)
krylane_sources(krylane_solver
  HOST linear_solver.cpp placement.cpp report_fields.cpp results.cpp reuse.cpp settings.cpp
       auto/advice.cpp auto/attempt_plan.cpp auto/cost_model.cpp auto/fill_estimate.cpp auto/first_choice.cpp
       auto/inspection.cpp auto/memory_estimate.cpp auto/multigrid_rule.cpp
       auto/stall_watch.cpp auto/suitability.cpp auto/tuning.cpp
       convergence/error_estimate.cpp convergence/residual_test.cpp
       driver/ageing.cpp driver/pauses.cpp driver/remarks.cpp driver/stop_reason.cpp
  DISPATCH driver/dispatch.cpp
  BACKENDS auto/examined_matrix.cpp driver/driver.cpp driver/given_nodes.cpp driver/refinement.cpp
           driver/solver_setup.cpp driver/standalone.cpp
  KERNELS auto/entry_rounding.cpp auto/row_sample.cpp auto/row_scales.cpp auto/survey.cpp
          convergence/condition.cpp convergence/field_norms.cpp convergence/true_residual.cpp
          driver/adjoint_solver.cpp driver/attempts.cpp driver/correction_solver.cpp driver/matrix_free.cpp
          driver/null_defect.cpp driver/null_space.cpp driver/solvability.cpp driver/workspace.cpp)
target_link_libraries(krylane_solver PUBLIC krylane_precond)
