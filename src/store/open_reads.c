#include "store/open_reads.h"

#include "store/database_path.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, profdb_open_read) reads;

void profdb_open_read_continue(struct profdb_open_read *read, const char *path)
{
    pthread_mutex_lock(&mutex);
    read->thread = pthread_self();
    if (!read->listed && stat(path, &read->file) == 0) {
        read->listed = true;
        LIST_INSERT_HEAD(&reads, read, link);
    }
    pthread_mutex_unlock(&mutex);
}

void profdb_open_read_end(struct profdb_open_read *read)
{
    pthread_mutex_lock(&mutex);
    if (read->listed)
        LIST_REMOVE(read, link);
    read->listed = false;
    pthread_mutex_unlock(&mutex);
}

bool profdb_open_read_exists(const char *path)
{
    struct stat file;
    bool found = false;
    if (stat(path, &file) != 0)
        return false;
    pthread_mutex_lock(&mutex);
    for (const struct profdb_open_read *read = LIST_FIRST(&reads); read;
         read = LIST_NEXT(read, link))
        found |=
            pthread_equal(read->thread, pthread_self()) && profdb_is_same_file(&read->file, &file);
    pthread_mutex_unlock(&mutex);
    return found;
}
