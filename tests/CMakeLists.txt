find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(STATUS "cmocka was not found: the tests will not be built")
  return()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(profdb_test_support STATIC ${support_sources})
target_link_libraries(profdb_test_support PUBLIC profdb_static ${CMOCKA_LIBRARY})
target_include_directories(profdb_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_BINARY_DIR}/generated ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(profdb_test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BUILD_DIR="${PROJECT_BINARY_DIR}")

# Each tests/AREA/test_NAME.c is a program. An area with further needs states them in area.cmake.
file(GLOB test_sources CONFIGURE_DEPENDS */test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE profdb_test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
file(GLOB areas CONFIGURE_DEPENDS */area.cmake)
foreach(area ${areas})
  include(${area})
endforeach()
