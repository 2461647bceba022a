/* SQLite's own allocator and VFS, with a chance of a fault before each call. */
#include "faults/inject.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>

static sqlite3_mem_methods real_memory;
static sqlite3_vfs *real_vfs;

/* The VFS has one table of methods for databases and another for journals. */
static struct methods {
    sqlite3_io_methods shim; /* first, so that a file's pointer to it leads to `real` */
    const sqlite3_io_methods *real;
} tables[2];

static void *shim_malloc(int size)
{
    return fault_strikes(FAULT_SQLITE_ALLOCATION) ? NULL : real_memory.xMalloc(size);
}

static void *shim_realloc(void *block, int size)
{
    return fault_strikes(FAULT_SQLITE_ALLOCATION) ? NULL : real_memory.xRealloc(block, size);
}

static const sqlite3_io_methods *real(const sqlite3_file *file)
{
    return ((const struct methods *)file->pMethods)->real;
}

static void perhaps_die(void)
{
    if (fault_strikes(FAULT_KILL))
        raise(SIGKILL);
}

static int shim_read(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    return fault_strikes(FAULT_READ) ? SQLITE_IOERR_READ
                                     : real(file)->xRead(file, bytes, length, offset);
}

static int shim_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    sqlite3_int64 size = 0;
    real(file)->xFileSize(file, &size);
    if (offset + length > size && fault_strikes(FAULT_SPACE))
        return SQLITE_FULL;
    bool killed = fault_strikes(FAULT_KILL), torn = killed || fault_strikes(FAULT_WRITE);
    int status = real(file)->xWrite(file, bytes, torn ? (length + 1) / 2 : length, offset);
    if (killed)
        raise(SIGKILL);
    return torn ? SQLITE_IOERR_WRITE : status;
}

static int shim_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    perhaps_die();
    return real(file)->xTruncate(file, size);
}

static int shim_sync(sqlite3_file *file, int flags)
{
    (void)file, (void)flags;
    perhaps_die();
    return fault_strikes(FAULT_WRITE) ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int shim_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *given)
{
    (void)vfs;
    file->pMethods = NULL;
    if ((flags & SQLITE_OPEN_CREATE) && fault_strikes(FAULT_WRITE))
        return SQLITE_CANTOPEN;
    int status = real_vfs->xOpen(real_vfs, path, file, flags, given);
    if (status != SQLITE_OK)
        return status;
    struct methods *table = &tables[(flags & SQLITE_OPEN_MAIN_DB) != 0];
    *table = (struct methods){*file->pMethods, file->pMethods};
    table->shim.xRead = shim_read;
    table->shim.xWrite = shim_write;
    table->shim.xTruncate = shim_truncate;
    table->shim.xSync = shim_sync;
    file->pMethods = &table->shim;
    perhaps_die();
    return SQLITE_OK;
}

static int shim_delete(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    (void)vfs, (void)sync_folder;
    perhaps_die();
    int status =
        fault_strikes(FAULT_WRITE) ? SQLITE_IOERR_DELETE : real_vfs->xDelete(real_vfs, path, 0);
    perhaps_die();
    return status;
}

void faults_install(void)
{
    static sqlite3_vfs vfs;
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real_memory);
    sqlite3_mem_methods memory = real_memory;
    memory.xMalloc = shim_malloc;
    memory.xRealloc = shim_realloc;
    if (sqlite3_config(SQLITE_CONFIG_MALLOC, &memory) != SQLITE_OK)
        abort();
    sqlite3_config(SQLITE_CONFIG_LOOKASIDE, 0, 0);
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "faults";
    vfs.xOpen = shim_open;
    vfs.xDelete = shim_delete;
    sqlite3_vfs_register(&vfs, true);
}
