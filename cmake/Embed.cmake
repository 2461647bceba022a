# profdb_embed(TARGET PATH) compiles text into TARGET as NUL-terminated strings.
#
# PATH is an SQL file or a folder. In sql/store.sql, the text after "-- name: insert_run" becomes
# profdb_sql_store_insert_run, declared in "sql/store.h". In the folder web, report.css becomes
# profdb_web_report_css, declared in "web.h". This is done while configuring, so that linters find
# the headers without a build.

function(profdb_embed_string name text)
  string(REGEX REPLACE "\\.sql$" "" name ${name})
  string(MAKE_C_IDENTIFIER profdb_${stem}_${name} symbol)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  set(declarations "${declarations}extern const char ${symbol}[];\n" PARENT_SCOPE)
  set(definitions "${definitions}const char ${symbol}[] = {${bytes}0};\n" PARENT_SCOPE)
endfunction()

function(profdb_embed target path)
  string(REGEX REPLACE "\\.sql$" "" stem ${path})
  set(declarations "")
  set(definitions "")
  set(inputs ${PROJECT_SOURCE_DIR}/${path})
  if(IS_DIRECTORY ${inputs})
    file(GLOB inputs CONFIGURE_DEPENDS ${path}/*.sql ${path}/*.html ${path}/*.css ${path}/*.js)
    foreach(input ${inputs})
      get_filename_component(name ${input} NAME)
      file(READ ${input} text)
      profdb_embed_string(${name} "${text}")
    endforeach()
  else()
    file(READ ${inputs} rest)
    while(rest MATCHES "^(.*\n)\n-- name: ([a-z_]+)\n(.*)$") # the last statement that is left
      set(rest "${CMAKE_MATCH_1}")
      profdb_embed_string(${CMAKE_MATCH_2} "${CMAKE_MATCH_3}")
    endwhile()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  set(output ${PROJECT_BINARY_DIR}/generated/${stem})
  file(CONFIGURE OUTPUT ${output}.h CONTENT "@declarations@" @ONLY)
  file(CONFIGURE OUTPUT ${output}.c CONTENT "@definitions@" @ONLY)
  target_sources(${target} PRIVATE ${output}.c)
endfunction()
