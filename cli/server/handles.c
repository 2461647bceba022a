#include "server.h"

#include <poll.h>
#include <time.h>

enum {
    CHECK_MS = 5, /* between looks at whether the client is still there */
    WAIT_MS = 50, /* likewise, while a question waits for a handle */
};

/* A browser closes the connection of a question that it no longer wants. */
static bool is_wanted(const struct profdb_server *server, int socket)
{
    struct pollfd client = {.fd = socket, .events = POLLRDHUP};
    return !server->stopping && poll(&client, 1, 0) <= 0;
}

static struct profdb_server_handle *find_free(struct profdb_server *server)
{
    for (size_t i = 0; i < PROFDB_SERVER_HANDLES; i++)
        if (!server->handles[i].busy)
            return &server->handles[i];
    return NULL;
}

static void wait_a_little(struct profdb_server *server)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += WAIT_MS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    pthread_cond_timedwait(&server->freed, &server->mutex, &until);
}

struct profdb_server_handle *profdb_server_take(struct profdb_server *server, int socket,
                                                int64_t question)
{
    struct profdb_server_handle *handle = NULL;
    pthread_mutex_lock(&server->mutex);
    while (is_wanted(server, socket) && !(handle = find_free(server)))
        wait_a_little(server);
    if (handle) {
        handle->server = server;
        handle->busy = true;
        handle->socket = socket;
        handle->question = question;
        handle->percent = -1;
    }
    pthread_mutex_unlock(&server->mutex);
    return handle;
}

void profdb_server_release(struct profdb_server_handle *handle)
{
    struct profdb_server *server = handle->server;
    pthread_mutex_lock(&server->mutex);
    handle->busy = false;
    pthread_cond_signal(&server->freed);
    pthread_mutex_unlock(&server->mutex);
}

static bool keep_waiting(void *context, int64_t waited_ms)
{
    (void)waited_ms;
    const struct profdb_server_handle *handle = context;
    return is_wanted(handle->server, handle->socket);
}

static bool note_progress(void *context, const struct profdb_progress *progress)
{
    struct profdb_server_handle *handle = context;
    int64_t now = profdb_cli_now_ms();
    if (now < handle->next_check_ms)
        return true;
    handle->next_check_ms = now + CHECK_MS;
    handle->percent =
        progress->total ? (int)(100 * (double)progress->done / (double)progress->total) : -1;
    return is_wanted(handle->server, handle->socket);
}

profdb_error *profdb_server_open(struct profdb_server_handle *handle)
{
    struct stat file = {0};
    bool exists = !stat(handle->server->path, &file);
    if (handle->db && exists && file.st_dev == handle->file.st_dev &&
        file.st_ino == handle->file.st_ino)
        return NULL;
    profdb_close(handle->db);
    handle->db = NULL;
    handle->file = file;
    struct profdb_open_options options = {.size = sizeof options,
                                          .mode = PROFDB_READ,
                                          .on_wait = keep_waiting,
                                          .context = handle,
                                          .on_progress = note_progress};
    return profdb_open(handle->server->path, &options, &handle->db);
}
