# A user's project: it finds an installed profdb, or fetches one if PROFDB_URL is set.
cmake_minimum_required(VERSION 3.18)
project(consumer C)

if(PROFDB_URL)
  include(FetchContent)
  FetchContent_Declare(profdb GIT_REPOSITORY ${PROFDB_URL} GIT_TAG main)
  FetchContent_MakeAvailable(profdb)
else()
  find_package(profdb 0.1 REQUIRED COMPONENTS static)
endif()

add_executable(traced traced.c)
target_compile_definitions(traced PRIVATE PROFDB_TRACE)
target_link_libraries(traced PRIVATE profdb::trace)

add_executable(reader reader.c)
target_link_libraries(reader PRIVATE profdb::profdb)

add_executable(static_reader reader.c)
target_link_libraries(static_reader PRIVATE profdb::static)
