add_executable(krylane_baseline baseline.cpp vendor.cpp)
krylane_sources(krylane_baseline GPU vector_kernels.cpp)
target_link_libraries(krylane_baseline PRIVATE krylane_io CUDA::cusparse CUDA::cublas)

add_executable(krylane_sweep sweep.cpp)
target_link_libraries(krylane_sweep PRIVATE krylane_io krylane_options)

set_source_files_properties(baseline.cpp vendor.cpp sweep.cpp PROPERTIES COMPILE_DEFINITIONS KRYLANE_GPU_PASS)
