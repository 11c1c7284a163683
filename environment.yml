# All that Krylane, its tools and its tests need, with no root. docs/building.md has the commands.
name: krylane
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - cmake >=3.22
  - ninja
  - git
  - cli11 >=2
  - eigen >=3.4
  - fmt >=8
  - hdf5 >=1.10.5
  - nlohmann_json >=3.10
  - yaml-cpp >=0.7
  - zlib
  # Several ranks
  - openmpi
  - metis
  # The direct solver
  - mumps-seq
  - mumps-mpi
  # Archives, .npz, level-5 .mat and LZF
  - libarchive
  - libmatio
  - liblzf
  # The tools and the tests
  - python >=3.10
  - h5py
  - matplotlib-base
  - scipy
  - gmock
  - gtest
  - jsonschema
  - nanobind
  - pkg-config
  - pytest
  - pyyaml
