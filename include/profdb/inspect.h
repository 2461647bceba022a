/* Looking into a database: its runs, and SQL of your own. */
#ifndef PROFDB_INSPECT_H
#define PROFDB_INSPECT_H

#include "result.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A row for each run, oldest first. `run` is spelt as a query's; NULL is every run, if any. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_report_runs(profdb *db, const char *run,
                                                              profdb_result **result);

/* Streams the rows of one statement, which may use profdb_top and the other table-valued
 * functions. Whatever would write, to any file, is refused, however `db` was opened. A blob comes
 * as text: x'00ff'. A column whose name is taken gets its position added: "id:2".
 *
 * The statement runs as its rows are read, so the file is locked from the first row until the last,
 * or until the result is freed. Meanwhile an import, commit or delete by the same thread is
 * refused, through any handle, and others wait. profdb_render never keeps them waiting for its
 * reader. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_report_sql(profdb *db, const char *sql,
                                                             profdb_result **result);

#ifdef __cplusplus
}
#endif
#endif
