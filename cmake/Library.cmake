# The library, static and shared, from one set of objects: every source under src/ but the
# recorder and the extension's entry point, with sql/ and web/.

find_package(SQLite3 3.37 REQUIRED) # STRICT tables
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
find_path(LIBIBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)
find_library(LIBIBERTY_LIBRARY iberty REQUIRED) # for its C++ demangler
set(system_libraries m ${LIBIBERTY_LIBRARY})
set(library_definitions "")

# Defines PROFDB_HAVE_<name> and links the libraries, if the option PROFDB_<name> is on and they are
# installed. <name>_LIBRARIES lists them, or is empty.
macro(profdb_optional name header use)
  set(${name}_LIBRARIES "")
  if(PROFDB_${name})
    find_path(${name}_INCLUDE_DIR ${header})
    foreach(library ${ARGN})
      find_library(${name}_${library}_LIBRARY ${library})
      list(APPEND ${name}_LIBRARIES ${${name}_${library}_LIBRARY})
    endforeach()
    if(${name}_INCLUDE_DIR AND NOT ${name}_LIBRARIES MATCHES NOTFOUND)
      list(APPEND library_definitions PROFDB_HAVE_${name})
      list(APPEND system_libraries ${${name}_LIBRARIES})
    else()
      set(${name}_LIBRARIES "")
      message(STATUS "lib${ARGV3} was not found: profdb will not ${use}")
    endif()
  endif()
endmacro()

profdb_optional(LIBDW elfutils/libdwfl.h "resolve addresses to names" dw elf)
profdb_optional(ZSTD zstd.h "read zstd data" zstd)
profdb_optional(LIBARCHIVE archive.h "read tar archives" archive)
set(library_dependencies SQLite::SQLite3 ZLIB::ZLIB Threads::Threads ${system_libraries})

function(profdb_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE include src ${PROJECT_BINARY_DIR}/generated)
  target_compile_definitions(${target} PRIVATE ${library_definitions})
  target_link_libraries(${target} PRIVATE ${library_dependencies})
endfunction()

file(GLOB_RECURSE base_sources CONFIGURE_DEPENDS src/base/*.c)
file(GLOB_RECURSE format_sources CONFIGURE_DEPENDS src/import/*.c src/render/*.c src/export/*.c
     src/fleet/*.c)
file(GLOB_RECURSE sqlite_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.c)
list(FILTER sqlite_sources EXCLUDE REGEX
     "^src/(base/|import/|render/|export/|fleet/|trace/|extension/entry)")
file(GLOB sql_topics CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} sql/*.sql)
profdb_registry(${PROJECT_SOURCE_DIR}/src/import/formats formats)

# The base never calls SQLite, so the loadable extension shares its objects too.
profdb_objects(profdb_base ${base_sources})
foreach(topic ${sql_topics} sql/schema)
  profdb_embed(profdb_base ${topic})
endforeach()
profdb_objects(profdb_core ${sqlite_sources} ${format_sources})
profdb_embed(profdb_core web)
# Only this file sees libiberty's folder, whose headers have names as common as sort.h.
set_source_files_properties(src/import/demangle.c PROPERTIES
                            COMPILE_OPTIONS "-idirafter${LIBIBERTY_INCLUDE_DIR}")
set(library_objects $<TARGET_OBJECTS:profdb_base> $<TARGET_OBJECTS:profdb_core>)

add_library(profdb_static STATIC ${library_objects})
add_library(profdb_shared SHARED ${library_objects})
foreach(target profdb_static profdb_shared)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME profdb LINKER_LANGUAGE C)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE ${library_dependencies})
endforeach()
target_compile_definitions(profdb_static INTERFACE $<BUILD_INTERFACE:${library_definitions}>)

set(version_script ${PROJECT_SOURCE_DIR}/src/profdb.map)
set_target_properties(profdb_shared PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${version_script})
target_link_options(profdb_shared PRIVATE LINKER:--version-script=${version_script})
