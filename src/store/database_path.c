#include "store/database_path.h"

#include "base/text.h"

profdb_error *profdb_is_database(const char *path, bool *is_database)
{
    struct stat status;
    *is_database = false;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    /* Through SQLite, which keeps a descriptor open while another handle has the file locked. */
    sqlite3 *sqlite = NULL;
    struct profdb_file_header header = {0};
    int opened = profdb_file_open(path, SQLITE_OPEN_READONLY, &sqlite);
    profdb_error *err = NULL;
    if (opened == SQLITE_NOMEM)
        err = profdb_error_no_memory();
    else if (opened ? opened != SQLITE_CANTOPEN : !profdb_file_read_header(sqlite, &header))
        err = profdb_error_from_errno("cannot read %s", path);
    sqlite3_close_v2(sqlite);
    *is_database = header.is_sqlite;
    return err;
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
