cmake_minimum_required(VERSION 3.18)
project(profdb VERSION 0.1.0 DESCRIPTION "An embedded profile database" LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(PROFDB_TESTS "Build the tests, where cmocka is installed" ${top_level})
option(PROFDB_WERROR "Treat warnings as errors" OFF)
option(PROFDB_LIBDW "Resolve addresses with elfutils' libdw, where it is installed" ON)
set(PROFDB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion $<$<BOOL:${PROFDB_WERROR}>:-Werror>)
if(PROFDB_SANITIZE)
  add_compile_options(-fsanitize=${PROFDB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROFDB_SANITIZE})
endif()

include(cmake/Embed.cmake)
include(cmake/Registry.cmake)
include(cmake/Library.cmake)

foreach(part src/trace cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()

if(PROFDB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
