# The shared library for C, the Fortran module and the Python module. Each is a layer on the C++ class.
set(facts KRYLANE_VERSION="${PROJECT_VERSION}" KRYLANE_BUILT_GPU="${KRYLANE_BUILT_GPU}")

# A shared object keeps its own copies of the C++ library and of the GPU's runtime to itself.
function(link_library_privately target)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:krylane_solver>)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON LINKER_LANGUAGE CXX)
endfunction()

add_library(krylane_c_functions OBJECT c/krylane.cpp)
target_compile_definitions(krylane_c_functions PRIVATE ${facts})
target_link_libraries(krylane_c_functions PRIVATE krylane_options krylane_solver)

add_library(krylane_c SHARED $<TARGET_OBJECTS:krylane_c_functions>)
add_library(krylane::c ALIAS krylane_c)
link_library_privately(krylane_c)
target_include_directories(krylane_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(krylane_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
set_target_properties(krylane_c PROPERTIES OUTPUT_NAME krylane EXPORT_NAME c VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})
set(binding_targets krylane_c_functions krylane_c)

if(KRYLANE_HAS_FORTRAN)
  add_library(krylane_fortran STATIC fortran/krylane.f90)
  add_library(krylane::fortran ALIAS krylane_fortran)
  set_target_properties(krylane_fortran PROPERTIES EXPORT_NAME fortran
                                                   Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
  target_include_directories(krylane_fortran INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/modules>)
  target_compile_options(krylane_fortran PRIVATE ${fortran_warnings})
  target_link_libraries(krylane_fortran PUBLIC krylane_c)
  list(APPEND binding_targets krylane_fortran)
endif()

set(binding_targets ${binding_targets} PARENT_SCOPE)

# Within another project they are built only if that links them.
if(NOT KRYLANE_INSTALL)
  set_target_properties(${binding_targets} PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(KRYLANE_PYTHON)
  add_subdirectory(python)
endif()
