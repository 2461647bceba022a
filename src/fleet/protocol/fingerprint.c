#include "fleet/protocol/fingerprint.h"

#include "base/message.h"
#include "sql/runs.h"

profdb_error *profdb_fingerprint_add_run(profdb *db, int64_t run, int64_t *fingerprint)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *row = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer bytes = {0};
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_list, &row));
    PROFDB_TRY(PROFDB_BIND(db, row, profdb_sql_integer(run)));
    profdb_message_put(&bytes, *fingerprint);
    while (PROFDB_TRY_ROW(db, row))
        for (int i = 0; i < sqlite3_column_count(row); i++)
            profdb_message_put_text(&bytes, profdb_sql_column_text(row, i));
    *fingerprint = (int64_t)profdb_text_hash(profdb_buffer_text(&bytes));
    return profdb_buffer_check(&bytes);
}
