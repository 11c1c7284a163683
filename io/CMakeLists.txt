# The library of decks, file formats and model problems, with its optional dependencies.
add_library(krylane_io STATIC)
krylane_sources(krylane_io
  HOST binsparse_writer.cpp checkpoint.cpp checksums.cpp deck.cpp deck_reader.cpp deck_schema.cpp deck_text.cpp
       device_trials.cpp fields.cpp hdf5_dataset.cpp hdf5_links.cpp hdf5_reader.cpp hdf5_writer.cpp json.cpp location.cpp
       matrix_reading.cpp matrix_source.cpp named_file.cpp probe_settings.cpp probes.cpp problem.cpp problem_file.cpp
       problem_settings.cpp process_mark.cpp replacement.cpp
       result_file.cpp shared_system.cpp study_axes.cpp study_settings.cpp text_file.cpp
       input/archive_file.cpp input/array_tree.cpp input/binsparse_descriptor.cpp input/descriptor.cpp input/entries.cpp
       input/file_hints.cpp input/harwell_boeing.cpp input/input_file.cpp input/input_files.cpp input/library_guard.cpp
       input/lines.cpp input/matlab4.cpp input/matlab5_frame.cpp input/matrix_market.cpp input/matrix_market_header.cpp
       input/npy.cpp input/octave_text.cpp input/parsed_file.cpp input/petsc.cpp input/petsc_values.cpp input/raw_numbers.cpp
       input/raw_tree.cpp input/scanner.cpp input/scipy_descriptor.cpp input/stored_array.cpp input/stored_parts.cpp
       input/text_matrix.cpp input/text_table.cpp input/text_table_file.cpp input/tree_file.cpp input/vector_tables.cpp
       models/diffusion.cpp models/elasticity.cpp models/finite_volumes.cpp models/grid.cpp models/models.cpp
       models/network.cpp models/point_cloud.cpp models/stokes.cpp)

# The sources need the library. Without that, the absent.cpp beside them takes their place and names what is missing.
function(add_optional_source name source)
  if(KRYLANE_HAS_${name})
    target_include_directories(krylane_io SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
    target_link_libraries(krylane_io PRIVATE ${${name}_LIBRARY})
    list(APPEND source ${ARGN})
  else()
    cmake_path(REPLACE_FILENAME source absent.cpp)
  endif()
  set(optional_sources ${optional_sources} ${source} PARENT_SCOPE)
endfunction()
add_optional_source(METIS metis/partition.cpp)
add_optional_source(LIBLZF lzf/filter.cpp)
add_optional_source(LIBARCHIVE input/libarchive/archive_reader.cpp input/libarchive/npz.cpp)
add_optional_source(MATIO input/matio/matlab5.cpp)
add_unit(krylane_io optional.cpp ${optional_sources})  # so that builds with and without them share all other objects

# yaml-cpp's target gained its namespace in 0.8.
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_link_libraries(krylane_io
  PUBLIC krylane_solver nlohmann_json::nlohmann_json
  PRIVATE krylane_hdf5 ZLIB::ZLIB ${yaml} rt)
target_compile_definitions(krylane_io PUBLIC KRYLANE_VERSION="${PROJECT_VERSION}")
