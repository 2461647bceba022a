/* The explorer's web server. It only reads, and answers only those who know its address.
 *
 *     server.c    listens, checks each request's host and token, and routes it
 *     api.c       turns a request for api/REPORT into a query, and its result into JSON
 *     handles.c   the few open handles that questions share, with their progress and cancelling
 *     peer.c      asks the kernel which user is at the other end of a connection
 *
 * Each connection has a thread of its own.
 */
#pragma once

#include "cli.h"

#include <microhttpd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

enum {
    PROFDB_SERVER_HANDLES = 6, /* questions beyond these wait their turn */
    PROFDB_SECRET_LENGTH = 32, /* hexadecimal digits */
};

struct profdb_server;

/* A handle keeps what it has read from one question to the next, but no lock. */
struct profdb_server_handle {
    struct profdb_server *server;
    profdb *db;       /* NULL until it is first needed */
    struct stat file; /* that it opened, since another may take its name */
    bool busy;

    int socket;       /* of the client that is waiting for the answer */
    int64_t question; /* the number that the client gave it, or 0 */
    int64_t next_check_ms;
    atomic_int percent; /* of the current pass over the calls; -1 if unknown */
};

struct profdb_server {
    const char *path;
    char token[PROFDB_SECRET_LENGTH + 1];
    char policy[256]; /* the content security policy */
    char *page;
    size_t page_length;
    atomic_bool stopping;

    pthread_mutex_t mutex; /* guards each handle's `busy` and `question` */
    pthread_cond_t freed;
    struct profdb_server_handle handles[PROFDB_SERVER_HANDLES];
};

/* server.c */

/* Queues a response with the server's usual headers, and destroys it. It may be NULL. */
enum MHD_Result profdb_server_respond(const struct profdb_server *server,
                                      struct MHD_Connection *connection, unsigned status,
                                      const char *type, struct MHD_Response *response);

/* The same for a message, which is copied. */
enum MHD_Result profdb_server_say(const struct profdb_server *server,
                                  struct MHD_Connection *connection, unsigned status,
                                  const char *message);

/* api.c */

enum MHD_Result profdb_server_answer(struct profdb_server *server,
                                     struct MHD_Connection *connection, const char *report);

/* Says how far each numbered question has come, as a JSON object. */
enum MHD_Result profdb_server_show_progress(struct profdb_server *server,
                                            struct MHD_Connection *connection);

/* handles.c */

/* Waits for a free handle. Gives NULL if the client leaves, or the server stops, before then. */
struct profdb_server_handle *profdb_server_take(struct profdb_server *server, int socket,
                                                int64_t question);
void profdb_server_release(struct profdb_server_handle *handle);

/* Makes the handle's `db` the file that now has the server's path. */
profdb_error *profdb_server_open(struct profdb_server_handle *handle);

/* peer.c */

/* Says whether the kernel knows the other end of a connection to this port to be a socket of
 * another user, who is not root. */
bool profdb_server_is_stranger(const struct sockaddr_in *peer, uint16_t port);
