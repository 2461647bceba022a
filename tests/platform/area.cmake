add_test(NAME exports COMMAND ${CMAKE_CURRENT_LIST_DIR}/exports.sh ${PROJECT_SOURCE_DIR}
         $<TARGET_FILE:profdb_shared> $<TARGET_FILE:profdb_static>)

# Not every build of Python loads extensions.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin)
execute_process(
  COMMAND ${SYSTEM_PYTHON} -c "import sqlite3; sqlite3.Connection.load_extension"
  RESULT_VARIABLE cannot_load ERROR_QUIET)
if(NOT cannot_load)
  target_compile_definitions(test_extension PRIVATE STOCK_PYTHON="${SYSTEM_PYTHON}")
endif()
add_dependencies(test_extension profdb_extension)

add_test(NAME cookbook COMMAND ${SYSTEM_PYTHON} ${CMAKE_CURRENT_LIST_DIR}/cookbook.py
         $<TARGET_FILE:profdb_cli>)
