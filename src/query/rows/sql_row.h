/* The current row of an SQL statement, as a result's values.
 *
 *     PROFDB_TRY(profdb_sql_row_values(stmt, &texts, values));
 *     PROFDB_TRY(profdb_result_append(result, values));
 */
#pragma once

#include "base/buffer.h"
#include "query/result.h"
#include "store/sql.h"

/* Writes a value for each column. Their strings are UTF-8, and live in `texts`, which is cleared
 * first. A blob is spelt x'00ff'. */
profdb_error *profdb_sql_row_values(sqlite3_stmt *stmt, struct profdb_buffer *texts,
                                    struct profdb_value *values);
