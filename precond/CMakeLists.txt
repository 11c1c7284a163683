add_library(krylane_precond STATIC)
krylane_sources(krylane_precond
  HOST cuthill_mckee.cpp factor_choice.cpp fill_levels.cpp matching.cpp minimum_degree.cpp settings.cpp
       substitution_plan.cpp threshold_lu.cpp cpu/labels.cpp cpu/serial_factors.cpp cpu/substitution.cpp
  BACKENDS factorisation.cpp incomplete.cpp
  KERNELS diagonal.cpp elimination.cpp factor_pattern.cpp factors.cpp label_rounds.cpp mapped.cpp
          numeric_phase.cpp ordering.cpp pivots.cpp schwarz.cpp single_fit.cpp slices.cpp
  GPU gpu/column_elimination.cpp gpu/labels.cpp gpu/substitution.cpp gpu/waiting_elimination.cpp)
target_link_libraries(krylane_precond PUBLIC krylane_formats PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
