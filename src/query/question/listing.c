#include "query/question/listing.h"

profdb_error *profdb_listing_add(struct profdb_intern *choices, struct profdb_text choice)
{
    uint32_t id;
    if (profdb_intern_count(choices) > PROFDB_LISTED)
        return NULL;
    return profdb_intern_add(choices, choice, &id);
}

profdb_error *profdb_listing_add_rows(struct profdb_intern *choices, profdb *db, sqlite3_stmt *stmt)
{
    profdb_error *err = NULL;
    while (profdb_intern_count(choices) <= PROFDB_LISTED && profdb_sql_row(db, stmt, &err))
        PROFDB_TRY(profdb_listing_add(choices, profdb_sql_column_text(stmt, 0)));
    return err;
}

profdb_error *profdb_listing_write(const struct profdb_intern *choices, struct profdb_buffer *list)
{
    for (uint32_t i = 0; i < profdb_intern_count(choices); i++) {
        struct profdb_text choice =
            i < PROFDB_LISTED ? profdb_intern_text(choices, i) : profdb_text_of("...");
        profdb_buffer_printf(list, "%s%.*s", i ? ", " : "", PROFDB_SHOW(choice));
    }
    return profdb_buffer_check(list);
}
