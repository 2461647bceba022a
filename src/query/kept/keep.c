/* profdb_result_keep. The rows of single calls can be copied as they are; any others are stored. */
#include "query/kept/attribute_columns.h"
#include "query/kept/stored_rows.h"

static profdb_error *require_named(const struct profdb_attribute_columns *columns,
                                   const profdb_result *calls, struct profdb_task *task)
{
    const char *absent = profdb_attribute_columns_absent(columns);
    if (!absent || !profdb_result_summary(calls)->row_count)
        return NULL;
    PROFDB_AUTO(attribute_columns) struct profdb_attribute_columns known = {.all = true};
    PROFDB_TRY(profdb_attribute_columns_note(&known, calls, task));
    return profdb_attribute_absent_error(absent, &known.keys);
}

profdb_error *profdb_result_keep(profdb_result *result, const struct profdb_keep_options *options,
                                 profdb_result **kept)
{
    struct profdb_keep_options given;
    PROFDB_AUTO(attribute_columns) struct profdb_attribute_columns columns = {0};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    PROFDB_TRY(profdb_attribute_columns_choose(&columns, &given));
    struct profdb_result_state state = profdb_result_state(result);
    if (state.begun)
        return PROFDB_BAD_USAGE("some of the result's rows have been read; keep it before that");

    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(state.stream->copy
                   ? profdb_result_of_copy(profdb_result_summary(result), state.stream, &made)
                   : profdb_stored_rows_keep(result, true, &made));
    if (!profdb_attribute_columns_wanted(&columns)) {
        *kept = PROFDB_MOVE(made);
        return NULL;
    }
    PROFDB_TRY(profdb_attribute_columns_note(&columns, made, state.task));
    PROFDB_TRY(require_named(&columns, made, state.task));
    return profdb_attribute_columns_add(&columns, made, kept);
}
