/* The reports as table-valued functions of SQL.
 *
 *     SELECT * FROM profdb_tree('function=parse and size>1000', '{"by": "file"}') WHERE depth < 3
 *
 * They read the connection's main database, and nothing stored in a file can call them.
 */
#pragma once

#include "store/database.h"

/* Gives an SQLite status. `owner` is NULL, or the handle whose connection this is, which the
 * functions then share, so that they report its progress. */
int profdb_extension_add_functions(sqlite3 *sqlite, profdb *owner);
