# The package krylane: for a wheel, and in the build folder's python/ for the tests.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_of_python
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_of_python})

set(CMAKE_UNITY_BUILD OFF)
nanobind_add_module(krylane_python NB_SUPPRESS_WARNINGS extension.cpp)
link_library_privately(krylane_python)
target_link_libraries(krylane_python PRIVATE krylane_options)
target_compile_definitions(krylane_python PRIVATE ${facts})
set(package ${PROJECT_BINARY_DIR}/python/krylane)
set_target_properties(krylane_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS krylane_python DESTINATION krylane)
  return()
endif()
file(MAKE_DIRECTORY ${package})
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/krylane krylane/*)
foreach(part IN LISTS parts)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/krylane/${part} ${package}/${part} SYMBOLIC)
endforeach()
