# The target krylane_precond, with a source for each line of preconditioners.def.
add_library(krylane_precond STATIC)
registered_names(preconditioners.def preconditioners)
list(TRANSFORM preconditioners REPLACE ".+" "\\0/\\0.cpp")
krylane_sources(krylane_precond
  HOST descriptor.cpp report.cpp settings.cpp
       amg/settings.cpp direct/complete_factors.cpp direct/gathered.cpp direct/settings.cpp fieldsplit/settings.cpp
       ilut/threshold_lu.cpp
       incomplete/descriptor.cpp incomplete/factor_choice.cpp incomplete/factor_report.cpp
       incomplete/settings.cpp incomplete/cpu/serial_factors.cpp
       ordering/cuthill_mckee.cpp ordering/matching.cpp ordering/minimum_degree.cpp ordering/cpu/labels.cpp
       triangular/plan.cpp triangular/cpu/triangular_solve.cpp
  BACKENDS registry.cpp incomplete/factorisation.cpp incomplete/incomplete_factors.cpp incomplete/level_factors.cpp
           system/system_matrix.cpp
  KERNELS ${preconditioners}
          amg/aggregation.cpp amg/coarsening.cpp amg/level.cpp amg/near_null_space.cpp amg/prolongator.cpp
          amg/smoother.cpp amg/strength.cpp fieldsplit/blocks.cpp fieldsplit/fields.cpp fieldsplit/schur.cpp
          incomplete/elimination.cpp incomplete/factor_pattern.cpp incomplete/factors.cpp incomplete/fill_levels.cpp
          incomplete/numeric_phase.cpp incomplete/permuted.cpp incomplete/pivots.cpp incomplete/single_fit.cpp
          ordering/ordering.cpp schwarz/schwarz.cpp system/fixed_rows.cpp
          system/transforms.cpp triangular/batch_solve.cpp triangular/slices.cpp
  GPU incomplete/gpu/column_elimination.cpp incomplete/gpu/sync_free_elimination.cpp ordering/gpu/label_rounds.cpp
      ordering/gpu/labels.cpp triangular/gpu/triangular_solve.cpp)
if(KRYLANE_HAS_MUMPS)
  add_unit(krylane_precond mumps.cpp direct/mumps/instance.cpp)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/mumps.cpp PROPERTIES COMPILE_DEFINITIONS "${mumps_files}")
  target_include_directories(krylane_precond SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})
  target_link_libraries(krylane_precond PRIVATE ${CMAKE_DL_LIBS})
else()
  add_unit(krylane_precond mumps.cpp direct/mumps/absent.cpp)
endif()
target_link_libraries(krylane_precond PUBLIC krylane_formats krylane_krylov PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
