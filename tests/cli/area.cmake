# Any test may run the command, through support/command.h.
add_dependencies(profdb_test_support profdb_cli)

if(NOT PROFDB_MICROHTTPD)
  target_compile_definitions(test_serve PRIVATE MICROHTTPD_TURNED_OFF)
endif()
