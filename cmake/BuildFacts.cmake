# Writes build_facts.hpp, which `krylane --version` prints. The build runs this file again as a script whenever the
# program's code or the commit has changed, so that the commit is never stale.
if(CMAKE_SCRIPT_MODE_FILE)
  set(commit "$Format:%h$")  # `git archive` fills this in
  if(commit MATCHES "Format")
    set(commit "")
    if(EXISTS ${source}/.git)
      execute_process(COMMAND git describe --always --exclude=* "--dirty=, with changes" WORKING_DIRECTORY ${source}
                      OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    endif()
  endif()
  if(NOT commit)
    set(commit unknown)
  endif()
  file(CONFIGURE OUTPUT ${header} @ONLY CONTENT [[
namespace krylane::build_facts {
inline constexpr const char* commit = "@commit@";
inline constexpr const char* backends = "@backends@";
inline constexpr const char* libraries = "@libraries@";
}
]])
  return()
endif()

set(backends cpu)
if(KRYLANE_HAS_GPU)
  string(TOUPPER ${KRYLANE_BUILT_GPU} language)
  list(JOIN CMAKE_${language}_ARCHITECTURES " " architectures)
  string(APPEND backends ", ${KRYLANE_BUILT_GPU} (for ${architectures})")
endif()
set(libraries "HDF5 ${HDF5_VERSION}, Eigen ${Eigen3_VERSION}")
foreach(name MPI METIS MUMPS liblzf libarchive matio)
  string(TOUPPER ${name} key)
  if(KRYLANE_HAS_${key})
    string(APPEND libraries ", ${name}")
  endif()
endforeach()

set(header ${CMAKE_CURRENT_BINARY_DIR}/facts/build_facts.hpp)
set(write_facts ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dheader=${header} -Dbackends=${backends}
                -Dlibraries=${libraries} -P ${CMAKE_CURRENT_LIST_FILE})
execute_process(COMMAND ${write_facts})  # for the linter, which builds nothing
get_target_property(sources krylane SOURCES)
execute_process(COMMAND git rev-parse --absolute-git-dir WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE git_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(GLOB head_log ${git_folder}/logs/HEAD)
add_custom_command(OUTPUT ${header} COMMAND ${write_facts} VERBATIM
                   DEPENDS ${sources} ${head_log} krylane_core krylane_comm krylane_formats krylane_krylov krylane_precond
                           krylane_solver krylane_check krylane_io)
target_sources(krylane PRIVATE ${header})
target_include_directories(krylane SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/facts)
set_source_files_properties(version.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
