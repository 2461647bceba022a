# The profdb command. It sees the library's public headers alone.

file(GLOB cli_sources CONFIGURE_DEPENDS *.c commands/*.c)
profdb_registry(${CMAKE_CURRENT_SOURCE_DIR}/commands commands)

add_executable(profdb_cli ${cli_sources})
set_target_properties(profdb_cli PROPERTIES OUTPUT_NAME profdb
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(profdb_cli PRIVATE . ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(profdb_cli PRIVATE profdb_static)

if(PROFDB_MICROHTTPD)
  find_path(MICROHTTPD_INCLUDE_DIR microhttpd.h)
  find_library(MICROHTTPD_LIBRARY microhttpd)
endif()
if(PROFDB_MICROHTTPD AND MICROHTTPD_INCLUDE_DIR AND MICROHTTPD_LIBRARY)
  file(GLOB server_sources CONFIGURE_DEPENDS server/*.c)
  target_sources(profdb_cli PRIVATE ${server_sources})
  target_include_directories(profdb_cli SYSTEM PRIVATE ${MICROHTTPD_INCLUDE_DIR})
  target_compile_definitions(profdb_cli PRIVATE PROFDB_HAVE_MICROHTTPD)
  target_link_libraries(profdb_cli PRIVATE ${MICROHTTPD_LIBRARY} Threads::Threads)
else()
  message(STATUS "Building without libmicrohttpd: profdb will have no explorer")
endif()
