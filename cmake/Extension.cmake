# profdb.so, the loadable SQLite extension. It must call the SQLite of the program that loads it,
# so the sources that call SQLite are compiled again, and it is not linked with any SQLite.

add_library(profdb_extension MODULE src/extension/entry.c ${sqlite_sources}
            $<TARGET_OBJECTS:profdb_base>)
set_target_properties(profdb_extension PROPERTIES OUTPUT_NAME profdb PREFIX ""
                      EXPORT_COMPILE_COMMANDS OFF # so that linters read each source once
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/extension/entry.map)
target_include_directories(profdb_extension PRIVATE include src ${PROJECT_BINARY_DIR}/generated
                           ${SQLite3_INCLUDE_DIRS})
target_compile_definitions(profdb_extension PRIVATE PROFDB_EXTENSION)
target_link_libraries(profdb_extension PRIVATE ZLIB::ZLIB ${ZSTD_LIBRARIES} Threads::Threads m)
target_link_options(profdb_extension PRIVATE LINKER:--gc-sections LINKER:--as-needed
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/extension/entry.map)
if(NOT PROFDB_SANITIZE) # whose run time may be left to the program
  target_link_options(profdb_extension PRIVATE LINKER:--no-undefined)
endif()
if(NOT top_level AND NOT PROFDB_INSTALL)
  set_target_properties(profdb_extension PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
