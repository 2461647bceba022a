# The recorder, which users link into their own programs. It needs only the C runtime.

# A project that instruments everything must not instrument the hooks.
foreach(flags CMAKE_C_FLAGS CMAKE_C_FLAGS_DEBUG CMAKE_C_FLAGS_RELEASE CMAKE_C_FLAGS_RELWITHDEBINFO)
  string(REGEX REPLACE "-finstrument-functions[^ ]*" "" ${flags} "${${flags}}")
endforeach()
get_directory_property(options COMPILE_OPTIONS)
list(TRANSFORM options REPLACE "-finstrument-functions[^>]*" "")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

find_package(Threads REQUIRED)
file(GLOB trace_sources CONFIGURE_DEPENDS *.c)
add_library(profdb_trace SHARED ${trace_sources})
add_library(profdb_trace_static STATIC ${trace_sources})

# Its swapcontext must end in a jump, in a build of any type.
set_source_files_properties(contexts.c PROPERTIES COMPILE_OPTIONS
                            "-O2;-foptimize-sibling-calls;-fno-sanitize=all")

foreach(target profdb_trace profdb_trace_static)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  # The hooks read their own return addresses, so link-time optimisation must not inline them;
  # they must be unwound through, and must still have their frames while they call on.
  target_compile_options(${target} PRIVATE -fno-lto -fno-plt -fasynchronous-unwind-tables
                         -fno-optimize-sibling-calls)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME profdb-trace
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

set_target_properties(profdb_trace PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})
# Threads call into the library as they end, so it must outlast a dlclose.
target_link_options(profdb_trace PRIVATE LINKER:-z,nodelete)
# The program's copy of the unwinder locks and allocates once a JIT compiler has given it tables.
target_link_options(profdb_trace PRIVATE -static-libgcc)
