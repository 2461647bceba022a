/* The entry point of profdb.so, which SQLite finds from the file's name. */
#include <sqlite3ext.h>

SQLITE_EXTENSION_INIT1

#include "extension/functions.h"

enum {
    OLDEST_SQLITE = 3037000 /* reads STRICT tables */
};

PROFDB_API int sqlite3_profdb_init(sqlite3 *sqlite, char **message, const sqlite3_api_routines *api)
{
    SQLITE_EXTENSION_INIT2(api)
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        *message = sqlite3_mprintf("profdb needs SQLite 3.37 or later, and this is %s",
                                   sqlite3_libversion());
        return SQLITE_ERROR;
    }
    return profdb_extension_add_functions(sqlite, NULL);
}
