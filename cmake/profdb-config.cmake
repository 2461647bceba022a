# find_package(profdb) gives the shared libraries, profdb::profdb and profdb::trace.
# COMPONENTS static adds profdb::static and profdb::trace_static, which need the development files
# of SQLite, zlib and libiberty, and of the optional libraries that profdb was built with.

include(${CMAKE_CURRENT_LIST_DIR}/profdb-shared.cmake)

if("static" IN_LIST profdb_FIND_COMPONENTS)
  include(CMakeFindDependencyMacro)
  find_dependency(SQLite3 3.37)
  find_dependency(ZLIB)
  find_dependency(Threads)
  include(${CMAKE_CURRENT_LIST_DIR}/profdb-static.cmake)
  set(profdb_static_FOUND TRUE)
endif()
