add_library(krylane_formats STATIC)
krylane_sources(krylane_formats
  HOST host_csr.cpp host_split.cpp host_sum.cpp product_plan.cpp row_blocks.cpp cpu/sell_product.cpp
  BACKENDS matrix.cpp
  KERNELS csr.cpp csr_product.cpp distributed.cpp given_csr.cpp halo.cpp long_rows.cpp overlap.cpp padding.cpp
          permutation.cpp schur_complement.cpp sell.cpp slice_columns.cpp split_matrix.cpp split_symmetry.cpp
          submatrix.cpp symmetry.cpp transpose.cpp
  GPU gpu/sell_product.cpp)
target_link_libraries(krylane_formats PUBLIC krylane_core)
