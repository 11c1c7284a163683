# Enables Fortran as KRYLANE_FORTRAN asks. Sets KRYLANE_HAS_FORTRAN. Within another project, `auto` follows that one.
include(CheckLanguage)
include(CheckSourceCompiles)

set(KRYLANE_HAS_FORTRAN OFF)
if(NOT KRYLANE_FORTRAN OR KRYLANE_SANITIZE)
  return()
endif()
if(PROJECT_IS_TOP_LEVEL OR NOT KRYLANE_FORTRAN STREQUAL "auto")
  check_language(Fortran)
endif()
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  check_source_compiles(Fortran "program p\ncontains\nsubroutine s(a)\nreal :: a(..)\nselect rank (a)\nrank (1)\nend select\nend subroutine\nend program"
                        KRYLANE_HAS_ASSUMED_RANK SRC_EXT f90)
endif()

if(KRYLANE_HAS_ASSUMED_RANK)
  set(KRYLANE_HAS_FORTRAN ON)
  set(fortran_warnings
      "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;$<$<BOOL:${KRYLANE_WERROR}>:-Werror>>")
elseif(NOT KRYLANE_FORTRAN STREQUAL "auto")
  message(FATAL_ERROR "KRYLANE_FORTRAN is ${KRYLANE_FORTRAN}, but there is no compiler for Fortran 2018")
elseif(PROJECT_IS_TOP_LEVEL)
  message(STATUS "Krylane: building without the Fortran module, which needs a compiler for Fortran 2018")
endif()
