#include "store/handle.h"

#include <inttypes.h>
#include <stdio.h>

profdb_error *profdb_database_damaged(const profdb *db, const char *what)
{
    return profdb_error_new(PROFDB_ERROR_DATABASE,
                            "%s is damaged: %s; import the original files into a new database",
                            db->path, what);
}

profdb_error *profdb_run_damaged(const profdb *db, int64_t run, const char *format, ...)
{
    char what[512];
    int length = run == PROFDB_UNKNOWN ? 0 : snprintf(what, sizeof what, "run %" PRId64 ": ", run);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what + length, sizeof what - (size_t)length, format, arguments);
    va_end(arguments);
    return profdb_database_damaged(db, what);
}
