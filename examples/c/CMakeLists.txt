# Built against an installed Krylane:
#   cmake -S examples/c -B build-c -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-c
cmake_minimum_required(VERSION 3.22)
project(KrylaneFromC LANGUAGES C)

find_package(krylane REQUIRED)
add_executable(rod rod.c)
target_link_libraries(rod PRIVATE krylane::c)
