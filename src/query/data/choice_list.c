#include "query/data/choice_list.h"

profdb_error *profdb_choice_list_add(struct profdb_intern *choices, struct profdb_text choice)
{
    uint32_t id;
    if (profdb_intern_count(choices) > PROFDB_MOST_CHOICES)
        return NULL;
    return profdb_intern_add(choices, choice, &id);
}

profdb_error *profdb_choice_list_query(struct profdb_intern *choices, profdb *db, const char *sql,
                                       int64_t run)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &stmt));
    if (run != PROFDB_UNKNOWN)
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run)));
    profdb_error *err = NULL;
    while (profdb_intern_count(choices) <= PROFDB_MOST_CHOICES && profdb_sql_row(db, stmt, &err))
        PROFDB_TRY(profdb_choice_list_add(choices, profdb_sql_column_text(stmt, 0)));
    return err;
}

profdb_error *profdb_choice_list_write(const struct profdb_intern *choices,
                                       struct profdb_buffer *list)
{
    for (uint32_t i = 0; i < profdb_intern_count(choices); i++) {
        struct profdb_text choice =
            i < PROFDB_MOST_CHOICES ? profdb_intern_text(choices, i) : profdb_text_of("...");
        profdb_buffer_printf(list, "%s%.*s", i ? ", " : "", PROFDB_SHOW(choice));
    }
    return profdb_buffer_check(list);
}
