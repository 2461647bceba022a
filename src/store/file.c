#include "store/file.h"

#include "base/byte_order.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 40,
    LOCK_STEP_MS = 5,
};

static sqlite3_file *main_file(sqlite3 *sqlite)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file;
}

static const char *journal_path(sqlite3 *sqlite)
{
    return sqlite3_filename_journal(sqlite3_db_filename(sqlite, "main"));
}

int profdb_file_open(const char *path, int flags, sqlite3 **sqlite)
{
    char *name = sqlite3_mprintf("%s%s", *path == '/' ? "" : "./", path);
    int status = name ? sqlite3_open_v2(name, sqlite, flags, NULL) : SQLITE_NOMEM;
    sqlite3_free(name);
    return status;
}

bool profdb_file_read_header(sqlite3 *sqlite, struct profdb_file_header *header)
{
    sqlite3_file *file = main_file(sqlite);
    sqlite3_int64 size;
    unsigned char bytes[100];
    *header = (struct profdb_file_header){0};
    if (file->pMethods->xFileSize(file, &size) != SQLITE_OK)
        return false;
    header->empty = size == 0;
    if (size < (sqlite3_int64)sizeof bytes)
        return true;
    if (file->pMethods->xRead(file, bytes, sizeof bytes, 0) != SQLITE_OK)
        return false;
    if (memcmp(bytes, PROFDB_SQLITE_MARK, sizeof PROFDB_SQLITE_MARK) == 0)
        *header =
            (struct profdb_file_header){.is_sqlite = true,
                                        .application = (int64_t)profdb_big_endian(bytes + 68, 4),
                                        .version = (int64_t)profdb_big_endian(bytes + 60, 4),
                                        .commits = (int64_t)profdb_big_endian(bytes + 24, 4)};
    return true;
}

bool profdb_file_has_moved(sqlite3 *sqlite)
{
    int moved = 0;
    sqlite3_file_control(sqlite, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

bool profdb_file_has_journal(sqlite3 *sqlite)
{
    const char *path = sqlite3_db_filename(sqlite, "main");
    return path && *path && access(journal_path(sqlite), F_OK) == 0;
}

bool profdb_file_has_writer(sqlite3 *sqlite)
{
    sqlite3_file *file = main_file(sqlite);
    int reserved = 0;
    return file->pMethods->xCheckReservedLock(file, &reserved) == SQLITE_OK && reserved;
}

/* Taking the read lock rolled back any journal that mattered, and the writer of one that is still
 * in use would hold the reserved lock. */
void profdb_file_remove_stale_journal(sqlite3 *sqlite)
{
    sqlite3_file *file = main_file(sqlite);
    if (!profdb_file_has_journal(sqlite) ||
        file->pMethods->xLock(file, SQLITE_LOCK_RESERVED) != SQLITE_OK)
        return;
    if (!profdb_file_has_moved(sqlite))
        unlink(journal_path(sqlite));
    file->pMethods->xUnlock(file, SQLITE_LOCK_SHARED);
}

static bool lock_exclusively(sqlite3_file *file)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) == SQLITE_OK &&
            file->pMethods->xLock(file, SQLITE_LOCK_RESERVED) == SQLITE_OK &&
            file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE) == SQLITE_OK)
            return true;
        file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
        sqlite3_sleep(LOCK_STEP_MS);
    }
    return false;
}

static bool is_unused(sqlite3 *sqlite)
{
    struct profdb_file_header header;
    return !profdb_file_has_moved(sqlite) && profdb_file_read_header(sqlite, &header) &&
           (header.empty || (header.application == PROFDB_APPLICATION_ID && header.commits <= 1));
}

void profdb_file_remove_if_unused(sqlite3 *sqlite, const char *path)
{
    struct stat status;
    if (!sqlite) {
        if (stat(path, &status) == 0 && status.st_size == 0)
            unlink(path);
        return;
    }
    /* Another import may commit until we have the lock, so the test is repeated under it. */
    if (!is_unused(sqlite) || !lock_exclusively(main_file(sqlite)) || !is_unused(sqlite))
        return;
    unlink(journal_path(sqlite));
    unlink(sqlite3_db_filename(sqlite, "main"));
}
