#include "server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    MOST_CONNECTIONS = 256,
    REQUEST_BYTES = 256 * 1024, /* a zoom names every frame above it, and C++ names are long */
    MOST_OPTIONS = 2000,
    /* libmicrohttpd keeps the request here, and also a record of each option and header. */
    CONNECTION_BYTES = 2 * REQUEST_BYTES,
    IDLE_SECONDS = 60,
};

/* ---- Responses ---- */

enum MHD_Result profdb_server_respond(const struct profdb_server *server,
                                      struct MHD_Connection *connection, unsigned status,
                                      const char *type, struct MHD_Response *response)
{
    const char *const headers[][2] = {{"Content-Type", type},
                                      {"Content-Security-Policy", server->policy},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"Referrer-Policy", "no-referrer"},
                                      {"Cache-Control", "no-store"},
                                      {"Allow", "GET, HEAD"}};
    if (!response)
        return MHD_NO;
    bool complete = true;
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        complete &= MHD_add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    enum MHD_Result queued = complete ? MHD_queue_response(connection, status, response) : MHD_NO;
    MHD_destroy_response(response);
    return queued;
}

enum MHD_Result profdb_server_say(const struct profdb_server *server,
                                  struct MHD_Connection *connection, unsigned status,
                                  const char *message)
{
    return profdb_server_respond(
        server, connection, status, "text/plain; charset=utf-8",
        MHD_create_response_from_buffer(strlen(message), (void *)message, MHD_RESPMEM_MUST_COPY));
}

/* ---- Requests ---- */

/* A page of another site can point its own name at this machine, but its requests then carry that
 * name. Any port will do, since ssh may forward another one here. */
static bool is_loopback(const char *host)
{
    char name[32];
    struct in_addr address;
    const char *colon = strrchr(host, ':');
    bool has_port = colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
    size_t length = has_port ? (size_t)(colon - host) : strlen(host);
    if (length >= sizeof name)
        return false;
    snprintf(name, sizeof name, "%.*s", (int)length, host);
    return !strcasecmp(name, "localhost") || !strcmp(name, "[::1]") ||
           (inet_pton(AF_INET, name, &address) == 1 &&
            ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* Gives what follows the token, or NULL. It takes as long wherever a guess goes wrong. */
static const char *after_token(const struct profdb_server *server, const char *path)
{
    if (*path++ != '/' || strnlen(path, PROFDB_SECRET_LENGTH) < PROFDB_SECRET_LENGTH)
        return NULL;
    unsigned differences = 0;
    for (size_t i = 0; i < PROFDB_SECRET_LENGTH; i++)
        differences |= (unsigned char)(path[i] ^ server->token[i]);
    return differences ? NULL : path + PROFDB_SECRET_LENGTH;
}

static enum MHD_Result route(struct profdb_server *server, struct MHD_Connection *connection,
                             const char *path)
{
    static const char api[] = "/api/";
    if (!strncmp(path, api, strlen(api)))
        return profdb_server_answer(server, connection, path + strlen(api));
    if (!strcmp(path, "/progress"))
        return profdb_server_show_progress(server, connection);
    if (strcmp(path, "/") != 0)
        return profdb_server_say(
            server, connection, MHD_HTTP_NOT_FOUND,
            "there is no such page; use the address that profdb printed, with its last slash");
    return profdb_server_respond(
        server, connection, MHD_HTTP_OK, "text/html; charset=utf-8",
        MHD_create_response_from_buffer(server->page_length, server->page, MHD_RESPMEM_PERSISTENT));
}

/* What a request's state points to if its address is too large. */
static char too_large;

/* Sees the address before its options are parsed, and gives the request's first state. If options
 * use up the connection's memory, libmicrohttpd 0.9.75 answers nothing, and may crash. No response
 * can be queued this early, so the options of an address that will be refused are joined into one,
 * in the connection's own buffer. */
static void *check_size(void *context, const char *address, struct MHD_Connection *connection)
{
    (void)context, (void)connection;
    size_t length = 0, options = 1;
    for (; address && address[length]; length++)
        options += address[length] == '&';
    if (length <= REQUEST_BYTES && options <= MOST_OPTIONS)
        return NULL;
    for (char *separator = (char *)address; (separator = strchr(separator, '&'));)
        *separator = '_';
    return &too_large;
}

static bool has_body(struct MHD_Connection *connection)
{
    const char *length =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return (length && strcmp(length, "0") != 0) ||
           MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
                                       MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

/* libmicrohttpd calls this once with the headers, and again when the request is complete. Answering
 * the first call closes the connection, which is right only for a refusal. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size,
                              void **state) // NOLINT(readability-non-const-parameter)
{
    (void)version, (void)upload;
    struct profdb_server *server = context;
    const char *host =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    const char *path = after_token(server, url);
    if (!host || !is_loopback(host) || !path)
        return profdb_server_say(server, connection, MHD_HTTP_FORBIDDEN, "");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return profdb_server_say(server, connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                                 "the explorer only reads; use GET");
    if (*state == &too_large)
        return profdb_server_say(server, connection, MHD_HTTP_URI_TOO_LONG,
                                 "an address may have at most 256 KB and 2000 options");
    if (*upload_size)
        return MHD_NO;
    if (*state)
        return route(server, connection, path);
    if (has_body(connection))
        return profdb_server_say(server, connection, MHD_HTTP_BAD_REQUEST,
                                 "a question has no body; put its options in the address");
    *state = server;
    return MHD_YES;
}

/* Other users can read the address on the command line of the browser that is started for it. */
static enum MHD_Result admit_own_user(void *port, const struct sockaddr *peer, socklen_t size)
{
    (void)size;
    return profdb_server_is_stranger((const void *)peer, *(uint16_t *)port) ? MHD_NO : MHD_YES;
}

/* ---- Starting and stopping ---- */

static bool make_secret(char *secret)
{
    unsigned char bytes[PROFDB_SECRET_LENGTH / 2];
    if (getrandom(bytes, sizeof bytes, 0) != (ssize_t)sizeof bytes)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(secret + 2 * i, 3, "%02x", bytes[i]);
    return true;
}

/* Only the page's own scripts and style carry the nonce, so nothing else can run in it. */
static int make_page(struct profdb_server *server, profdb *db)
{
    char nonce[PROFDB_SECRET_LENGTH + 1];
    FILE *out = make_secret(server->token) && make_secret(nonce)
                    ? open_memstream(&server->page, &server->page_length)
                    : NULL;
    if (!out) {
        profdb_cli_say("cannot make the page: %s", strerror(errno));
        return PROFDB_EXIT_FAILED;
    }
    snprintf(server->policy, sizeof server->policy,
             "default-src 'none'; script-src 'nonce-%s'; style-src 'nonce-%s'; connect-src 'self'; "
             "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
             nonce, nonce);
    profdb_error *error = profdb_explorer_page(db, nonce, out);
    fclose(out);
    return error ? profdb_cli_fail(error) : PROFDB_EXIT_DONE;
}

/* Gives a socket, or -1, and sets the port if it was 0. */
static int listen_on(uint16_t *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && !setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
        !bind(listener, (struct sockaddr *)&address, size) && !listen(listener, SOMAXCONN) &&
        !getsockname(listener, (struct sockaddr *)&address, &size)) {
        *port = ntohs(address.sin_port);
        return listener;
    }
    profdb_cli_say("cannot listen on port %d: %s; give another --port, or none", *port,
                   strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

/* The browser gets a session of its own, so that Ctrl-C here does not close it. */
static void open_browser(char *address, const sigset_t *signals)
{
    char program[] = "xdg-open";
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    posix_spawnattr_setsigmask(&attributes, signals);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int failure = posix_spawnp(NULL, program, &actions, &attributes,
                               (char *[]){program, address, NULL}, environ);
    if (failure)
        profdb_cli_say("cannot run xdg-open: %s; open the address yourself", strerror(failure));
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
}

/* The server's threads inherit the blocked signals, so only this one is woken by them. */
static int serve_until_stopped(struct profdb_server *server, uint16_t port, bool opens)
{
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    sigaddset(&stops, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    int listener = listen_on(&port);
    if (listener < 0)
        return PROFDB_EXIT_FAILED;
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0,
        opens ? admit_own_user : NULL, &port, handle, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BYTES, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_URI_LOG_CALLBACK, check_size, NULL, MHD_OPTION_END);
    if (!daemon) {
        profdb_cli_say("cannot start the server: %s", strerror(errno));
        return PROFDB_EXIT_FAILED;
    }
    char address[80];
    snprintf(address, sizeof address, "http://127.0.0.1:%d/%s/", port, server->token);
    profdb_cli_print("%s", address);
    fflush(stdout);
    if (isatty(STDERR_FILENO))
        profdb_cli_say("serving %s; Ctrl-C stops", server->path);
    if (opens)
        open_browser(address, &before);
    sigset_t waiting = before;
    sigaddset(&waiting, SIGPIPE);
    while (!profdb_cli_interrupted())
        sigsuspend(&waiting);
    server->stopping = true;
    MHD_stop_daemon(daemon);
    profdb_cli_accept_interrupt();
    return PROFDB_EXIT_DONE;
}

int profdb_cli_serve(struct profdb_cli *cli, uint16_t port, bool opens)
{
    struct profdb_server server = {.path = cli->arguments[0],
                                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .freed = PTHREAD_COND_INITIALIZER};
    PROFDB_CLI_TRY(profdb_cli_open(cli, PROFDB_READ));
    int status = make_page(&server, cli->db);
    if (!status)
        status = serve_until_stopped(&server, port, opens);
    for (size_t i = 0; i < PROFDB_SERVER_HANDLES; i++)
        profdb_close(server.handles[i].db);
    free(server.page);
    return status;
}
