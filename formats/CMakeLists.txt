# The target krylane_formats.
add_library(krylane_formats STATIC)
krylane_sources(krylane_formats
  HOST host_csr.cpp host_dist_csr.cpp host_sum.cpp spgemm/cpu/spgemm.cpp spmv/plan.cpp spmv/cpu/sell_spmv.cpp
  BACKENDS dist_transpose.cpp local_matrix.cpp
  KERNELS block_csr.cpp block_size.cpp csr.cpp dist_block_csr.cpp dist_csr.cpp dist_matrix.cpp dist_symmetry.cpp
          given_csr.cpp overlap.cpp padding.cpp permutation.cpp schur_complement.cpp sell.cpp submatrix.cpp symmetry.cpp transpose.cpp
          spgemm/dist_spgemm.cpp spgemm/row_transfer.cpp
          spmv/batch.cpp spmv/batched_matrix.cpp spmv/block_spmm.cpp spmv/block_spmv.cpp
          spmv/csr_spmv.cpp spmv/long_rows.cpp spmv/row_chunks.cpp spmv/slice_columns.cpp
  GPU spgemm/gpu/numeric.cpp spgemm/gpu/symbolic.cpp spmv/gpu/sell_spmv.cpp)
target_link_libraries(krylane_formats PUBLIC krylane_comm)
