#include "query/rows/call_rows.h"

#include "sql/query/thread_name.sql.h"

enum column {
    ID,
    NAME,
    SOURCE,
    LINE,
    LIBRARY,
    THREAD,
    START,
    DURATION,
    SELF,
    TOTAL,
    ATTRS,
    OTHERS
};

static const struct profdb_column columns[] = {
    [ID] = {"id", PROFDB_MEASURE_NONE},           [NAME] = {"name", PROFDB_MEASURE_NONE},
    [SOURCE] = {"file", PROFDB_MEASURE_NONE},     [LINE] = {"line", PROFDB_MEASURE_NONE},
    [LIBRARY] = {"library", PROFDB_MEASURE_NONE}, [THREAD] = {"thread", PROFDB_MEASURE_NONE},
    [START] = {"start", PROFDB_MEASURE_TIME},     [DURATION] = {"duration", PROFDB_MEASURE_TIME},
    [SELF] = {"self", PROFDB_MEASURE_COST},       [TOTAL] = {"total", PROFDB_MEASURE_COST},
    [ATTRS] = {"attrs", PROFDB_MEASURE_NONE},     [OTHERS] = {"others", PROFDB_MEASURE_NONE},
};

void profdb_call_rows_cleanup(struct profdb_call_rows *rows)
{
    sqlite3_finalize(rows->thread_query);
    profdb_buffer_cleanup(&rows->thread_name);
    profdb_buffer_cleanup(&rows->attrs);
    profdb_question_free(rows->question);
}

profdb_error *profdb_call_rows_result(const struct profdb_call_rows *rows, const char *report,
                                      int64_t total, profdb_result **result)
{
    struct profdb_summary summary = {.report = report,
                                     .total = total,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns)};
    return profdb_question_result(rows->question, summary, result);
}

static profdb_error *name_thread(struct profdb_call_rows *rows, int64_t thread)
{
    profdb *db = rows->question->db;
    if (!rows->thread_query)
        PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_query_thread_name, &rows->thread_query));
    else if (thread == rows->thread)
        return NULL;
    rows->thread = thread;
    profdb_buffer_clear(&rows->thread_name);
    PROFDB_TRY(PROFDB_BIND(db, rows->thread_query, profdb_sql_integer(thread)));
    profdb_error *err;
    if (profdb_sql_row(db, rows->thread_query, &err))
        profdb_buffer_append(&rows->thread_name, profdb_sql_column_text(rows->thread_query, 0));
    return err ? err : profdb_buffer_check(&rows->thread_name);
}

profdb_error *profdb_call_rows_fill(struct profdb_call_rows *rows, const int64_t *fields,
                                    struct profdb_text attrs, struct profdb_value *values)
{
    const struct profdb_functions *functions = &rows->question->functions;
    const struct profdb_function_entry *entry = &functions->all.items[fields[PROFDB_CALL_FUNCTION]];
    PROFDB_TRY(name_thread(rows, fields[PROFDB_CALL_THREAD]));
    profdb_buffer_clear(&rows->attrs);
    profdb_buffer_append(&rows->attrs, attrs);
    values[ID] = profdb_value_integer(fields[PROFDB_CALL_ID]);
    values[NAME] = profdb_value_text(profdb_intern_text(&functions->texts, entry->name).data);
    values[SOURCE] = profdb_value_text(profdb_functions_text(functions, entry->file));
    values[LINE] = profdb_value_integer(entry->line);
    values[LIBRARY] = profdb_value_text(profdb_functions_text(functions, entry->library));
    values[THREAD] = profdb_value_text(rows->thread_name.length ? rows->thread_name.data : NULL);
    values[START] = profdb_value_integer(fields[PROFDB_CALL_START]);
    values[DURATION] = profdb_value_integer(fields[PROFDB_CALL_DURATION]);
    values[SELF] = profdb_value_integer(fields[PROFDB_CALL_SELF]);
    values[TOTAL] = profdb_value_integer(fields[PROFDB_CALL_TOTAL]);
    values[ATTRS] = profdb_value_json(attrs.length ? rows->attrs.data : NULL);
    values[OTHERS] = profdb_value_boolean(false);
    return profdb_buffer_check(&rows->attrs);
}

void profdb_call_rows_fill_others(struct profdb_call_rows *rows,
                                  const struct profdb_figures *others, struct profdb_value *values)
{
    values[NAME] = profdb_value_text(profdb_cut_others_name(&rows->others_name, others->calls));
    values[SELF] = profdb_value_integer(others->self);
    values[TOTAL] = profdb_value_integer(others->total);
    values[OTHERS] = profdb_value_boolean(true);
}
