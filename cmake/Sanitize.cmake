# Krylane's own code under AddressSanitizer and UBSan, with the standard library's bounds checks.
if(NOT KRYLANE_SANITIZE)
  return()
endif()
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers})
add_link_options(${sanitizers})
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/unsanitized.txt -Wno-pass-failed)
endif()

# Instrumented code takes four times as long to optimise as to compile, which only the solver's loops repay.
set(unoptimised $<$<CONFIG:Debug>:-O0>)
