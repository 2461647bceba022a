#include "store/open_reads.h"

#include "store/database_path.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct profdb_open_read *reads;

void profdb_open_read_continue(struct profdb_open_read *read, const char *path)
{
    pthread_mutex_lock(&mutex);
    read->thread = pthread_self();
    if (!read->listed && stat(path, &read->file) == 0) {
        read->listed = true;
        read->next = reads;
        reads = read;
    }
    pthread_mutex_unlock(&mutex);
}

void profdb_open_read_end(struct profdb_open_read *read)
{
    pthread_mutex_lock(&mutex);
    for (struct profdb_open_read **link = &reads; *link; link = &(*link)->next) {
        if (*link == read) {
            *link = read->next;
            read->listed = false;
            break;
        }
    }
    pthread_mutex_unlock(&mutex);
}

bool profdb_open_read_exists(const char *path)
{
    struct stat file;
    bool found = false;
    if (stat(path, &file) != 0)
        return false;
    pthread_mutex_lock(&mutex);
    for (const struct profdb_open_read *read = reads; read; read = read->next)
        found |=
            pthread_equal(read->thread, pthread_self()) && profdb_is_same_file(&read->file, &file);
    pthread_mutex_unlock(&mutex);
    return found;
}
