/* The queries that this process has begun and not finished, each of which keeps its file locked.
 *
 * A thread that began a change meanwhile would wait for itself for ever. SQLite cannot tell who
 * holds a lock, so this list does. It is the library's only state outside its handles, because the
 * change may come through any handle.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <sys/queue.h>
#include <sys/stat.h>

/* Start it zeroed, and do not move it while it is listed. */
struct profdb_open_read {
    LIST_ENTRY(profdb_open_read) link;
    struct stat file;
    pthread_t thread;
    bool listed;
};

/* Lists the read as the calling thread's. Call it for each row, as a result may change threads. */
void profdb_open_read_continue(struct profdb_open_read *read, const char *path);
void profdb_open_read_end(struct profdb_open_read *read);

/* Whether the calling thread has an unfinished query on this file. */
bool profdb_open_read_exists(const char *path);
