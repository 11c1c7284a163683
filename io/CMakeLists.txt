add_library(krylane_io STATIC)
krylane_sources(krylane_io
  HOST binsparse_descriptor.cpp binsparse_reader.cpp binsparse_writer.cpp checksums.cpp deck.cpp device_trials.cpp
       entries.cpp hdf5_reader.cpp hdf5_writer.cpp input_files.cpp json.cpp matrix_market.cpp problem.cpp problem_file.cpp
       result_file.cpp shared_system.cpp text_file.cpp
       models/diffusion.cpp models/elasticity.cpp models/grid.cpp models/models.cpp models/network.cpp models/point_cloud.cpp)

if(KRYLANE_HAS_METIS)
  target_sources(krylane_io PRIVATE metis/partition.cpp)
  target_include_directories(krylane_io SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
  target_link_libraries(krylane_io PRIVATE ${METIS_LIBRARY})
else()
  target_sources(krylane_io PRIVATE metis/absent.cpp)
endif()

# yaml-cpp's target gained its namespace in 0.8.
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_link_libraries(krylane_io
  PUBLIC krylane_solver nlohmann_json::nlohmann_json
  PRIVATE HDF5::HDF5 ZLIB::ZLIB ${yaml})
target_compile_definitions(krylane_io PUBLIC KRYLANE_VERSION="${PROJECT_VERSION}")
