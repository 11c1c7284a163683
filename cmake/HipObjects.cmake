# The target hip_objects compiles every GPU source with hipcc. It links nothing: it keeps those sources portable.
find_program(KRYLANE_HIPCC hipcc)
if(NOT KRYLANE_HIPCC)
  return()
endif()
set(KRYLANE_HIP_ARCHITECTURE gfx90a CACHE STRING "The architecture that hip_objects compiles for")

get_property(sources GLOBAL PROPERTY KRYLANE_DEVICE_SOURCES)
list(JOIN sources "\n" listing)
file(WRITE ${PROJECT_BINARY_DIR}/device_sources.txt "${listing}\n")
list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")  # hipcc 5.2 crashes in GoogleTest's headers
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/hip)
set(objects)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  string(MAKE_C_IDENTIFIER ${name} stem)
  set(object ${PROJECT_BINARY_DIR}/hip/${stem}.o)
  add_custom_command(
    OUTPUT ${object}
    COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${KRYLANE_HIPCC} --offload-arch=${KRYLANE_HIP_ARCHITECTURE}
            -std=c++20 -O3 -Wall -Wextra -Werror -DNDEBUG -DKRYLANE_GPU_PASS -I${PROJECT_SOURCE_DIR}
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Compiling ${name} for ${KRYLANE_HIP_ARCHITECTURE}"
    VERBATIM)
  list(APPEND objects ${object})
endforeach()
add_custom_target(hip_objects DEPENDS ${objects})
