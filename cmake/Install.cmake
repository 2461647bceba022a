# What `cmake --install` and `cpack` lay down. The installed tree may be moved: the command is
# linked statically, and the pkg-config and CMake files find the rest from where they lie.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/profdb)
set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set_target_properties(profdb_shared PROPERTIES EXPORT_NAME profdb)
set_target_properties(profdb_static PROPERTIES EXPORT_NAME static)
set_target_properties(profdb_trace PROPERTIES EXPORT_NAME trace)
set_target_properties(profdb_trace_static PROPERTIES EXPORT_NAME trace_static)

install(TARGETS profdb_cli)
install(TARGETS profdb_extension DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS profdb_shared profdb_trace EXPORT profdb-shared
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS profdb_static profdb_trace_static EXPORT profdb-static
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/profdb TYPE INCLUDE)
install(FILES docs/profdb.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cli/completion.bash RENAME profdb
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

write_basic_package_version_file(profdb-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/profdb-config.cmake ${PROJECT_BINARY_DIR}/profdb-config-version.cmake
        DESTINATION ${package_folder})
install(EXPORT profdb-shared NAMESPACE profdb:: DESTINATION ${package_folder})
install(EXPORT profdb-static NAMESPACE profdb:: DESTINATION ${package_folder})

# The arguments after the description are what a static link needs as well.
function(profdb_install_pkgconfig name description)
  list(JOIN ARGN " " private_flags)
  file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${pkgconfig_folder})
endfunction()

list(TRANSFORM system_libraries REPLACE "^.*/lib([^/.]+)[^/]*$" "\\1" OUTPUT_VARIABLE system_flags)
list(TRANSFORM system_flags PREPEND -l)
profdb_install_pkgconfig(profdb ${PROJECT_DESCRIPTION} -lsqlite3 ${system_flags} -lz -pthread)
profdb_install_pkgconfig(profdb-trace "Records a program's calls for profdb" -pthread)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The profdb project" CACHE STRING "The .deb's Maintainer field")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqlite3-0 (>= 3.37)") # for STRICT, which no symbol shows
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "sqlite3, bash-completion, libiberty-dev") # the last for libprofdb.a
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Imports traces and profiles into one SQLite file, and answers call-tree
questions about them from the command line, from C and from SQL.")
include(CPack)
