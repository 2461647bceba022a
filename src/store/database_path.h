/* Telling which files are databases, so that none is read as a trace, or written over. */
#pragma once

#include "store/file.h"

#include <sys/stat.h>

/* Whether it is a plain file that can be read, and starts as SQLite files do. */
profdb_error *profdb_is_database(const char *path, bool *is_database);

bool profdb_is_same_file(const struct stat *a, const struct stat *b);

bool profdb_database_is_file(const profdb *db, const struct stat *file);

/* Whether SQLite would take a file at this absolute path for its own, and delete it. */
bool profdb_database_claims(const profdb *db, const char *path);
