add_test(NAME exports COMMAND ${CMAKE_CURRENT_LIST_DIR}/exports.sh ${PROJECT_SOURCE_DIR}
         $<TARGET_FILE:profdb_shared> $<TARGET_FILE:profdb_static>)
