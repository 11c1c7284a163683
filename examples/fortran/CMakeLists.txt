# Built against an installed Krylane:
#   cmake -S examples/fortran -B build-fortran -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-fortran
cmake_minimum_required(VERSION 3.22)
project(KrylaneFromFortran LANGUAGES Fortran)

find_package(krylane REQUIRED)
add_executable(rod rod.f90)
target_link_libraries(rod PRIVATE krylane::fortran)
