# The target krylane::krylane.
add_library(krylane_library INTERFACE)
add_library(krylane::krylane ALIAS krylane_library)
set_target_properties(krylane_library PROPERTIES EXPORT_NAME krylane)
target_compile_features(krylane_library INTERFACE cxx_std_17)
target_include_directories(krylane_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(krylane_library INTERFACE $<LINK_ONLY:krylane_solver>)

# For a project that has fetched Krylane, as krylane-config.cmake does for one that has found it.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(krylane_GPU ${KRYLANE_BUILT_GPU} CACHE INTERNAL "")
  set(krylane_MPI ${KRYLANE_HAS_MPI} CACHE INTERNAL "")
endif()
