add_library(profdb_test_oracle OBJECT query/history.c query/long_history.c query/oracle.c
            query/problems.c)
target_link_libraries(profdb_test_oracle PUBLIC profdb_test_support)
add_library(profdb_test_service OBJECT query/service.c)
target_link_libraries(profdb_test_service PUBLIC profdb_test_support)
target_link_libraries(test_explain PRIVATE profdb_test_service)
target_link_libraries(test_growth PRIVATE profdb_test_service)
target_link_libraries(test_report_properties PRIVATE profdb_test_oracle)
target_link_libraries(test_long_histories PRIVATE profdb_test_oracle)
