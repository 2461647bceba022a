# Any test may run the command, through support/command.h.
add_dependencies(profdb_test_support profdb_cli)
