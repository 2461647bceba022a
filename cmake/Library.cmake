# The library: every source under src/ but the recorder and the extension, with sql/ and web/.

find_package(SQLite3 3.37 REQUIRED) # STRICT tables
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
if(PROFDB_LIBDW)
  find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
  find_library(LIBDW_LIBRARY dw)
  find_library(LIBELF_LIBRARY elf)
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
     src/base/*.c src/store/*.c src/import/*.c src/query/*.c src/render/*.c)
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS sql/*.sql)
file(GLOB web_files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js)
profdb_registry(${PROJECT_SOURCE_DIR}/src/import/formats formats)

add_library(profdb_static STATIC ${library_sources})
profdb_embed(profdb_static ${embedded_files} ${web_files})
set_target_properties(profdb_static PROPERTIES OUTPUT_NAME profdb)
target_include_directories(profdb_static PUBLIC include
                           PRIVATE src ${PROJECT_BINARY_DIR}/generated)
# libstdc++ is here for its demangler.
target_link_libraries(profdb_static PUBLIC SQLite::SQLite3 ZLIB::ZLIB Threads::Threads m stdc++)
if(PROFDB_LIBDW AND LIBDW_INCLUDE_DIR AND LIBDW_LIBRARY AND LIBELF_LIBRARY)
  target_compile_definitions(profdb_static PUBLIC PROFDB_HAVE_LIBDW)
  target_link_libraries(profdb_static PUBLIC ${LIBDW_LIBRARY} ${LIBELF_LIBRARY})
endif()
