# profdb_embed(TARGET FILE...) compiles text files into TARGET as NUL-terminated strings.
# sql/store/insert_run.sql becomes profdb_sql_store_insert_run, declared in
# "sql/store/insert_run.sql.h". Files that are not SQL keep their suffix: profdb_web_report_css.

if(CMAKE_SCRIPT_MODE_FILE)
  file(READ ${INPUT} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  file(WRITE ${OUTPUT}.c "const char ${SYMBOL}[] = {${bytes}0};\n")
  return()
endif()

function(profdb_embed target)
  foreach(input ${ARGN})
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${input})
    string(REGEX REPLACE "\\.sql$" "" symbol ${name})
    string(MAKE_C_IDENTIFIER profdb_${symbol} symbol)
    set(output ${PROJECT_BINARY_DIR}/generated/${name})
    file(CONFIGURE OUTPUT ${output}.h CONTENT "extern const char ${symbol}[];\n")
    add_custom_command(
      OUTPUT ${output}.c
      COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${output} -DSYMBOL=${symbol}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${input}
      COMMENT "Embedding ${name}"
      VERBATIM)
    target_sources(${target} PRIVATE ${output}.c)
  endforeach()
endfunction()
