add_library(krylane_formats STATIC)
krylane_sources(krylane_formats
  HOST host_csr.cpp product_plan.cpp cpu/sell_product.cpp
  BACKENDS matrix.cpp
  KERNELS csr.cpp csr_product.cpp long_rows.cpp padding.cpp permutation.cpp schur_complement.cpp sell.cpp
          submatrix.cpp symmetry.cpp transpose.cpp
  GPU gpu/sell_product.cpp)
target_link_libraries(krylane_formats PUBLIC krylane_core)
