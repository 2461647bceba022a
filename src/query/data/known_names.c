#include "query/data/known_names.h"

#include "base/file_path.h"

enum {
    LONGEST_PATH = 60,
    COMPONENTS_OF_LONG_PATH = 3
};

profdb_error *profdb_known_names_add(struct profdb_intern *choices, struct profdb_text choice)
{
    if (profdb_intern_count(choices) > PROFDB_MOST_KNOWN_NAMES)
        return NULL;
    return profdb_intern_add(choices, choice, NULL);
}

profdb_error *profdb_known_names_query(struct profdb_intern *choices, profdb *db, const char *sql,
                                       int64_t run)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &stmt));
    if (run != PROFDB_UNKNOWN)
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(run)));
    while (profdb_intern_count(choices) <= PROFDB_MOST_KNOWN_NAMES && PROFDB_TRY_ROW(db, stmt))
        PROFDB_TRY(profdb_known_names_add(choices, profdb_sql_column_text(stmt, 0)));
    return NULL;
}

profdb_error *profdb_known_names_write(const struct profdb_intern *choices,
                                       struct profdb_buffer *list)
{
    for (uint32_t i = 0; i < profdb_intern_count(choices); i++) {
        struct profdb_text choice =
            i < PROFDB_MOST_KNOWN_NAMES ? profdb_intern_text(choices, i) : profdb_text_of("...");
        struct profdb_text shown =
            choice.data && choice.length > LONGEST_PATH && profdb_text_is_path(choice)
                ? profdb_path_tail(choice, COMPONENTS_OF_LONG_PATH)
                : choice;
        profdb_buffer_printf(list, "%s%s%.*s", i ? ", " : "",
                             shown.length < choice.length ? "…/" : "", PROFDB_SHOW(shown));
    }
    return profdb_buffer_check(list);
}
