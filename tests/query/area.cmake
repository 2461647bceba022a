target_sources(test_report_properties PRIVATE ${CMAKE_CURRENT_LIST_DIR}/history.c
                                              ${CMAKE_CURRENT_LIST_DIR}/oracle.c)
