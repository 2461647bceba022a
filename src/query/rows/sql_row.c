#include "query/rows/sql_row.h"

static void append_blob(struct profdb_buffer *out, struct profdb_text bytes)
{
    profdb_buffer_puts(out, "x'");
    for (size_t i = 0; i < bytes.length; i++)
        profdb_buffer_printf(out, "%02x", (unsigned char)bytes.data[i]);
    profdb_buffer_put(out, '\'');
}

profdb_error *profdb_sql_row_values(sqlite3_stmt *stmt, struct profdb_buffer *texts,
                                    struct profdb_value *values)
{
    int count = sqlite3_column_count(stmt);
    profdb_buffer_clear(texts);
    for (int i = 0; i < count; i++) {
        int type = sqlite3_column_type(stmt, i);
        values[i] = (struct profdb_value){.type = PROFDB_NULL};
        if (type == SQLITE_INTEGER) {
            values[i].type = PROFDB_INTEGER;
            values[i].integer = sqlite3_column_int64(stmt, i);
        } else if (type == SQLITE_FLOAT) {
            values[i] = profdb_value_real(sqlite3_column_double(stmt, i));
        } else if (type != SQLITE_NULL) {
            values[i].type = PROFDB_TEXT;
            if (type == SQLITE_BLOB)
                append_blob(texts, profdb_sql_column_text(stmt, i));
            else
                profdb_buffer_append_utf8(texts, profdb_sql_column_text(stmt, i));
            profdb_buffer_put(texts, '\0');
        }
    }
    PROFDB_TRY(profdb_buffer_check(texts));

    /* Only now has the buffer stopped moving. */
    const char *text = texts->data;
    for (int i = 0; i < count; i++) {
        if (values[i].type == PROFDB_TEXT) {
            values[i].text = text;
            text += strlen(text) + 1;
        }
    }
    return NULL;
}
