/* profdb: an embedded profile database. This header brings in the whole API.
 *
 *     profdb *db;
 *     profdb_result *tree;
 *     struct profdb_query query = {.size = sizeof query, .selector = "function=f and size>1000"};
 *     profdb_error *err = profdb_open("app.pdb", NULL, &db);
 *     if (!err)
 *         err = profdb_report_tree(db, &query, &tree);
 *
 * Rules that hold throughout:
 * - What can fail returns a profdb_error, which the caller frees, or NULL for success. Results
 *   come last, and are written only on success.
 * - An options struct begins with its size. A zero member, or a NULL struct, means the default.
 * - Strings are UTF-8. What a call is given it copies, if it needs it after returning.
 * - Every _free and _close function accepts NULL.
 * - A handle, with its results and writers, belongs to one thread at a time. Separate handles
 *   are independent, even on one file. Callbacks run on the calling thread, get their options'
 *   `context` first, and must not use the handle.
 */
#ifndef PROFDB_PROFDB_H
#define PROFDB_PROFDB_H

#include "arrow.h"
#include "compare.h"
#include "database.h"
#include "error.h"
#include "export.h"
#include "fleet.h"
#include "import.h"
#include "inspect.h"
#include "maintenance.h"
#include "progress.h"
#include "render.h"
#include "report.h"
#include "result.h"
#include "writer.h"

#endif
