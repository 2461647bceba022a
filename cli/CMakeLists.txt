# The profdb command. It sees the library's public headers alone.

file(GLOB cli_sources CONFIGURE_DEPENDS *.c commands/*.c)
profdb_registry(${CMAKE_CURRENT_SOURCE_DIR}/commands commands)

add_executable(profdb_cli ${cli_sources})
set_target_properties(profdb_cli PROPERTIES OUTPUT_NAME profdb
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(profdb_cli PRIVATE . ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(profdb_cli PRIVATE profdb_static)
