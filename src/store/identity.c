#include "store/identity.h"

#include "store/database.h"

#include <fcntl.h>
#include <unistd.h>

bool profdb_is_database(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char mark[sizeof PROFDB_SQLITE_MARK] = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool whole = read(descriptor, mark, sizeof mark) == sizeof mark;
    close(descriptor);
    return whole && memcmp(mark, PROFDB_SQLITE_MARK, sizeof mark) == 0;
}

bool profdb_is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool profdb_database_is_file(const profdb *db, const struct stat *file)
{
    struct stat own;
    return stat(sqlite3_db_filename(db->sqlite, "main"), &own) == 0 &&
           profdb_is_same_file(&own, file);
}

bool profdb_database_claims(const profdb *db, const char *path)
{
    struct profdb_text rest = profdb_text_of(path);
    return profdb_text_strip_prefix(&rest, sqlite3_db_filename(db->sqlite, "main")) &&
           (profdb_text_is(rest, "-journal") || profdb_text_is(rest, "-wal") ||
            profdb_text_is(rest, "-shm"));
}
