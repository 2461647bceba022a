# These tests give structs their leading members by position, and leave the rest zero.
foreach(name test_diff test_history test_inspect)
  target_compile_options(${name} PRIVATE -Wno-missing-field-initializers)
endforeach()
