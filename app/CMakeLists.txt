# The program `krylane`, and the schema of its decks.
add_executable(krylane)
krylane_sources(krylane
  HOST check.cpp completion.cpp convert.cpp devices.cpp inputs.cpp inspect.cpp keys.cpp main.cpp outputs.cpp progress_line.cpp
       result_writer.cpp signals.cpp solve.cpp solve_runner.cpp sparsity_picture.cpp summary.cpp system_loader.cpp verdict.cpp
       version.cpp
       study/case_identity.cpp study/claims.cpp study/collect.cpp study/file_digests.cpp study/journal.cpp study/plan.cpp
       study/probe_columns.cpp study/process.cpp study/records.cpp study/run.cpp study/slurm_script.cpp
       study/status.cpp study/submit.cpp study/tally.cpp study/worker.cpp study/worker_process.cpp
       tune/command.cpp tune/race.cpp)
target_link_libraries(krylane PRIVATE krylane_check krylane_io krylane::krylane CLI11::CLI11 Threads::Threads)
# No hot loop lies in this code, so it need not take long to compile.
target_compile_options(krylane PRIVATE $<$<CONFIG:Release>:-O1>)

include(${PROJECT_SOURCE_DIR}/cmake/BuildFacts.cmake)
add_custom_command(TARGET krylane POST_BUILD COMMAND krylane keys --schema > ${PROJECT_BINARY_DIR}/deck.schema.json)
