#include "server.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char json_type[] = "application/json";

struct request {
    struct profdb_query query;
    const char *given[PROFDB_CLI_MAX_OPTIONS]; /* the options that are not lists */
    size_t given_count;
    const char *fault; /* NULL unless the address is malformed */
    profdb_error *error;
};

/* ---- The query ---- */

/* NULL if there is none. A dash may stand for an underscore. */
static const struct profdb_option *find_option(const char *name)
{
    const struct profdb_option *option;
    for (size_t i = 0; (option = profdb_option_at(NULL, i)); i++) {
        size_t at = 0;
        while (name[at] && option->name[at] == (name[at] == '-' ? '_' : name[at]))
            at++;
        if (!name[at] && !option->name[at])
            break;
    }
    return option;
}

static bool is_repeated(struct request *request, const struct profdb_option *option)
{
    if (!option || option->type == PROFDB_OPTION_LIST)
        return false;
    for (size_t i = 0; i < request->given_count; i++)
        if (request->given[i] == option->name)
            return true;
    request->given[request->given_count++] = option->name;
    return false;
}

static enum MHD_Result set_option(void *context, enum MHD_ValueKind kind, const char *name,
                                  size_t name_length, const char *value, size_t value_length)
{
    (void)kind;
    struct request *request = context;
    const struct profdb_option *option = find_option(name);
    if (!value || !*value)
        value = option && option->type == PROFDB_OPTION_FLAG ? "true" : "";
    if (strlen(name) != name_length || strlen(value) < value_length)
        request->fault = "an option holds a NUL";
    /* A breakdown takes several keys, as it does on the command line. */
    else if (request->query.key && !strcmp(name, "key"))
        request->error = profdb_query_set(&request->query, "more_keys", value);
    else if (is_repeated(request, option))
        request->fault = "an option was given twice; keep one";
    else
        request->error = profdb_query_set(&request->query, name, value);
    return request->fault || request->error ? MHD_NO : MHD_YES;
}

/* ---- The answer ---- */

static unsigned status_of(const profdb_error *error)
{
    switch (profdb_error_code(error)) {
    case PROFDB_ERROR_USAGE:
    case PROFDB_ERROR_LIMIT:
    case PROFDB_ERROR_UNAVAILABLE:
        return MHD_HTTP_BAD_REQUEST;
    case PROFDB_ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case PROFDB_ERROR_CANCELLED:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

/* Frees the error. A header gives its place in the selector, if it has one. */
static enum MHD_Result refuse(const struct profdb_server *server, struct MHD_Connection *connection,
                              profdb_error *error)
{
    const char *message = profdb_error_message(error);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(message), (void *)message, MHD_RESPMEM_MUST_COPY);
    size_t start, length;
    if (response && profdb_error_place(error, &start, &length)) {
        char place[48];
        snprintf(place, sizeof place, "%zu %zu", start, length);
        MHD_add_response_header(response, "Profdb-Place", place);
    }
    unsigned status = status_of(error);
    profdb_error_free(error);
    return profdb_server_respond(server, connection, status, "text/plain; charset=utf-8", response);
}

static profdb_error *write_answer(struct profdb_server_handle *handle, const char *report,
                                  const struct profdb_query *query, FILE *out)
{
    struct profdb_render_options options = {.size = sizeof options, .layout = PROFDB_LAYOUT_JSON};
    profdb_result *result = NULL;
    profdb_error *error = profdb_server_open(handle);
    if (!error)
        error = profdb_report(handle->db, report, query, &result);
    if (!error)
        error = profdb_render(result, &options, out);
    profdb_result_free(result);
    return error;
}

/* The answer waits in a file with no name. So it may be of any size, and a slow client keeps
 * neither a handle nor a lock. */
static enum MHD_Result ask(struct profdb_server *server, struct MHD_Connection *connection,
                           const char *report, const struct profdb_query *query, FILE *out)
{
    const char *number =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Profdb-Question");
    int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct profdb_server_handle *handle =
        profdb_server_take(server, socket, number ? strtoll(number, NULL, 10) : 0);
    if (!handle)
        return MHD_NO;
    profdb_error *error = write_answer(handle, report, query, out);
    profdb_server_release(handle);
    if (error)
        return refuse(server, connection, error);
    int copy = fcntl(fileno(out), F_DUPFD_CLOEXEC, 0);
    struct MHD_Response *response =
        copy < 0 ? NULL : MHD_create_response_from_fd64((uint64_t)lseek(copy, 0, SEEK_END), copy);
    if (!response && copy >= 0)
        close(copy);
    return profdb_server_respond(server, connection, MHD_HTTP_OK, json_type, response);
}

enum MHD_Result profdb_server_answer(struct profdb_server *server,
                                     struct MHD_Connection *connection, const char *report)
{
    struct request request = {.query.size = sizeof request.query};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, set_option, &request);
    FILE *out = request.error || request.fault ? NULL : tmpfile();
    enum MHD_Result queued;
    if (request.error)
        queued = refuse(server, connection, request.error);
    else if (request.fault)
        queued = profdb_server_say(server, connection, MHD_HTTP_BAD_REQUEST, request.fault);
    else if (!out)
        queued = profdb_server_say(server, connection, MHD_HTTP_INTERNAL_SERVER_ERROR,
                                   "cannot make a temporary file for the answer");
    else
        queued = ask(server, connection, report, &request.query, out);
    if (out)
        fclose(out);
    profdb_query_clear(&request.query);
    return queued;
}

enum MHD_Result profdb_server_show_progress(struct profdb_server *server,
                                            struct MHD_Connection *connection)
{
    char json[PROFDB_SERVER_HANDLES * 32 + 3] = "{", *end = json + 1;
    pthread_mutex_lock(&server->mutex);
    for (const struct profdb_server_handle *handle = server->handles;
         handle < server->handles + PROFDB_SERVER_HANDLES; handle++) {
        int percent = handle->percent;
        if (handle->busy)
            end += snprintf(end, 32, "%s\"%" PRId64 "\":%d", end > json + 1 ? "," : "",
                            handle->question,
                            percent < 0     ? -1
                            : percent > 100 ? 100
                                            : percent);
    }
    pthread_mutex_unlock(&server->mutex);
    *end++ = '}';
    return profdb_server_respond(
        server, connection, MHD_HTTP_OK, json_type,
        MHD_create_response_from_buffer((size_t)(end - json), json, MHD_RESPMEM_MUST_COPY));
}
