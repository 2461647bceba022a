# Built as a user builds them: against the shared library and the public headers alone.
foreach(example stream_events walk_tree ask)
  add_executable(${example} ${PROJECT_SOURCE_DIR}/examples/${example}.c)
  target_link_libraries(${example} PRIVATE profdb_shared)
  add_dependencies(test_examples ${example})
endforeach()
add_dependencies(test_examples profdb_cli)
add_dependencies(test_guide profdb_cli profdb_trace)

# `make bench` compiles these itself. Building them here keeps them under the linters.
foreach(program bare_insert reshape workload)
  add_executable(bench_${program} ${PROJECT_SOURCE_DIR}/bench/${program}.c)
  target_link_libraries(bench_${program} PRIVATE SQLite::SQLite3)
endforeach()
