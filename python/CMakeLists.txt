# The Python package's native module. It holds the library, and sees its public headers alone.
# Python's stable ABI lets one build serve 3.10 and every later version.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(profdb_python MODULE ${native_sources})
set_target_properties(profdb_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so)
target_compile_definitions(profdb_python PRIVATE Py_LIMITED_API=0x030a0000 PY_SSIZE_T_CLEAN)
target_link_libraries(profdb_python PRIVATE profdb_static)
target_link_options(profdb_python PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  # Libraries that were found in a conda environment are not where the loader looks.
  set_target_properties(profdb_python profdb_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS profdb_python DESTINATION profdb)
  install(TARGETS profdb_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
