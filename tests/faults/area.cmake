# The linker sends the library's calls of these functions through inject.c.
set(wrapped malloc calloc realloc strdup strndup vasprintf realpath free
            pthread_create pthread_join open64 write fsync rename)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")

add_library(profdb_test_faults OBJECT faults/inject.c faults/inject_sqlite.c faults/questions.c
            faults/scene.c faults/sweep.c)
target_link_libraries(profdb_test_faults PUBLIC profdb_test_support)
target_link_options(profdb_test_faults INTERFACE ${wrapped})

file(GLOB fault_tests CONFIGURE_DEPENDS faults/test_*.c)
foreach(source ${fault_tests})
  get_filename_component(name ${source} NAME_WE)
  target_link_libraries(${name} PRIVATE profdb_test_faults)
endforeach()
target_link_libraries(test_limits PRIVATE ZLIB::ZLIB)

add_executable(faults_traced faults/traced.c)
target_compile_definitions(faults_traced PRIVATE PROFDB_TRACE)
target_compile_options(faults_traced PRIVATE -g -finstrument-functions)
target_link_libraries(faults_traced PRIVATE profdb_trace_static)
add_dependencies(test_failed_changes faults_traced)
