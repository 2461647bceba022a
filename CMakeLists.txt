cmake_minimum_required(VERSION 3.18)
project(profdb VERSION 0.1.0 DESCRIPTION "An embedded profile database" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(PROFDB_TESTS "Build the tests, where cmocka is installed" ${top_level})
option(PROFDB_INSTALL "Add the rules that install and package profdb" ${top_level})
option(PROFDB_WERROR "Treat warnings as errors" OFF)
option(PROFDB_MICROHTTPD "Build the explorer's server, where libmicrohttpd is installed" ON)
option(PROFDB_LIBDW "Resolve addresses with elfutils' libdw, where it is installed" ON)
set(PROFDB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${PROFDB_WERROR}>:-Werror>)
# clang 14 drops a store of zero to memory from calloc, even where a loop has since written there.
add_compile_options($<$<C_COMPILER_ID:Clang>:-fno-builtin-calloc>)
if(PROFDB_SANITIZE)
  add_compile_options(-fsanitize=${PROFDB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROFDB_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/Embed.cmake)
include(cmake/Registry.cmake)
include(cmake/Library.cmake)
include(cmake/Extension.cmake)
add_subdirectory(src/trace)
add_subdirectory(cli)

add_custom_target(profdb_products)
add_dependencies(profdb_products profdb_cli profdb_shared profdb_static profdb_extension
                 profdb_trace profdb_trace_static)

# The names that an installed profdb has, for projects that build it with their own sources.
add_library(profdb::static ALIAS profdb_static)
add_library(profdb::trace_static ALIAS profdb_trace_static)
if(BUILD_SHARED_LIBS)
  add_library(profdb::profdb ALIAS profdb_shared)
  add_library(profdb::trace ALIAS profdb_trace)
else()
  add_library(profdb::profdb ALIAS profdb_static)
  add_library(profdb::trace ALIAS profdb_trace_static)
endif()

if(PROFDB_INSTALL)
  include(cmake/Install.cmake)
endif()

if(PROFDB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
