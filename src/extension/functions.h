/* The reports as table-valued functions of SQL.
 *
 *     SELECT * FROM profdb_tree('function=parse and size>1000', '{"by": "file"}') WHERE depth < 3
 *
 * They read the connection's main database, and nothing stored in a file can call them.
 */
#pragma once

#include "store/database.h"

/* Gives an SQLite status. */
int profdb_extension_add_functions(sqlite3 *sqlite);

/* The same for a handle's connection. Calling it again does no harm. */
PROFDB_MUST_CHECK static inline profdb_error *profdb_extension_register(profdb *db)
{
    return profdb_extension_add_functions(db->sqlite) ? profdb_sql_error(db) : NULL;
}
