/* The explorer's server, spoken to over loopback. tests/browser tries its page. */
#include "support/command.h"

#include "base/buffer.h"

#include <arpa/inet.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/stat.h>

struct server {
    struct fixture *fixture;
    struct process process;
    const char *address;
    const char *root; /* the path of the page */
    uint16_t port;
};

static bool has_printed(struct fixture *fixture, struct process process)
{
    return strchr(captured_text(fixture, process.out), '\n') ||
           strchr(captured_text(fixture, process.err), '\n');
}

/* A build that has no server must say why, and the case is then skipped. */
static struct server start_server(struct fixture *fixture, const char *const *words)
{
    import_file(fixture, DATA_DIR "/query/example.json");
    struct server server = {.fixture = fixture, .process = start_program(fixture, words)};
    wait_until(has_printed(fixture, server.process));
    server.address = captured_text(fixture, server.process.out);
    if (!*server.address) {
        struct outcome refusal = finish_program(fixture, server.process);
        assert_status(refusal, 1);
        assert_contains(refusal.err, "install libmicrohttpd-dev");
#ifdef MICROHTTPD_TURNED_OFF
        skip_case(SKIP_BUILD, "PROFDB_MICROHTTPD is off");
#else
        skip_case(SKIP_MISSING, "libmicrohttpd-dev is not installed");
#endif
    }
    static const char start[] = "http://127.0.0.1:";
    assert_memory_equal(server.address, start, strlen(start));
    char *path;
    server.port = (uint16_t)strtol(server.address + strlen(start), &path, 10);
    server.root = format_text(fixture, "%.*s", (int)strlen(path) - 1, path);
    assert_int_equal(strlen(server.root), 34);
    return server;
}

static struct server serve(struct fixture *fixture)
{
    return start_server(fixture, WORDS(PROFDB_PROGRAM, "serve", fixture->path, "--no-open"));
}

static void stop(struct server server)
{
    assert_int_equal(kill(server.process.pid, SIGINT), 0);
    struct outcome outcome = finish_program(server.fixture, server.process);
    assert_status(outcome, 0);
    assert_string_equal(outcome.err, "");
}

/* Gives the connection, or -1. The server may refuse a request before all of it is sent. */
static int send_text(struct server server, const char *request)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(server.port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address))
        return -1;
    (void)send(connection, request, strlen(request), MSG_NOSIGNAL);
    return connection;
}

static const char *receive(struct server server, int connection)
{
    PROFDB_AUTO(buffer) struct profdb_buffer response = {0};
    char bytes[4096];
    assert_true(connection >= 0);
    for (ssize_t count; (count = read(connection, bytes, sizeof bytes)) > 0;)
        profdb_buffer_append(&response, (struct profdb_text){bytes, (size_t)count});
    close(connection);
    return format_text(server.fixture, "%s", profdb_buffer_string(&response));
}

static const char *request_text(struct server server, const char *root, const char *path,
                                const char *host)
{
    return format_text(
        server.fixture,
        "GET %s%s HTTP/1.1\r\nHost: %s\r\nProfdb-Question: 7\r\nConnection: close\r\n\r\n", root,
        path, host);
}

static int ask(struct server server, const char *path)
{
    return send_text(server, request_text(server, server.root, path, "127.0.0.1"));
}

static const char *get(struct server server, const char *path)
{
    return receive(server, ask(server, path));
}

static const char *body_of(const char *response, const char *status)
{
    assert_contains(response, "\r\n\r\n");
    assert_memory_equal(response + strlen("HTTP/1.1 "), status, 3);
    return strstr(response, "\r\n\r\n") + 4;
}

static void answers_are_what_the_command_prints(void **state)
{
    struct server server = serve(*state);
    const char *path = server.fixture->path;
    assert_string_equal(
        body_of(get(server, "api/tree?selector=function%3Df+and+n%3D1&fold-recursion"), "200"),
        PROFDB_COMMAND(*state, "tree", path, "function=f and n=1", "--fold-recursion", "--format",
                       "json")
            .out);
    assert_string_equal(
        body_of(get(server, "api/breakdown?selector=f&key=n&key=library&hide=g&hide=h"), "200"),
        PROFDB_COMMAND(*state, "breakdown", path, "f", "n", "library", "--hide", "g", "--hide", "h",
                       "--format", "json")
            .out);
    const char *page = get(server, "");
    assert_contains(page, "Content-Security-Policy: default-src 'none'; script-src 'nonce-");
    assert_contains(body_of(page, "200"), "<script nonce=\"");
    assert_null(strstr(page, "unsafe-inline"));
    stop(server);
}

static void a_wrong_token_or_a_foreign_host_gets_nothing(void **state)
{
    struct server server = serve(*state);
    const char *other = format_text(*state, "/%c%s", server.root[1] ^ 1, server.root + 2);
    const char *const refused[][2] = {{"/", "127.0.0.1"},
                                      {other, "127.0.0.1"},
                                      {server.root, "example.invalid"},
                                      {server.root, "127.0.0.1.example.invalid"},
                                      {server.root, "localhost.example.invalid:80"}};
    for (size_t i = 0; i < PROFDB_COUNT(refused); i++) {
        const char *request = request_text(server, refused[i][0], "api/top", refused[i][1]);
        assert_string_equal(body_of(receive(server, send_text(server, request)), "403"), "");
    }
    const char *forwarded = request_text(server, server.root, "api/top", "LocalHost:8080");
    assert_contains(body_of(receive(server, send_text(server, forwarded)), "200"), "\"main\"");
    stop(server);
}

static void bad_requests_are_refused_with_their_reason(void **state)
{
    struct server server = serve(*state);
    static const char *const refused[][3] = {
        {"../test.pdb", "404", "no such page"},         {"api/sql?selector=SELECT+1", "400", "sql"},
        {"api/top?limit=many", "400", "many"},          {"api/top?colour=red", "400", "colour"},
        {"api/top?run=1&run=2", "400", "twice"},        {"api/top?selector=f%00g", "400", "NUL"},
        {"api/top?selector=nothing", "404", "nothing"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(refused); i++)
        assert_contains(body_of(get(server, refused[i][0]), refused[i][1]), refused[i][2]);
    assert_contains(get(server, "api/top?selector=f+and+size%3E1"), "Profdb-Place: 6 6\r\n");
    const char *post =
        format_text(*state, "POST %sapi/top HTTP/1.1\r\nHost: localhost\r\n\r\n", server.root);
    assert_contains(body_of(receive(server, send_text(server, post)), "405"), "only reads");
    body_of(get(server, format_text(*state, "api/top?selector=%0270000d", 1)), "414");
    assert_null(strstr(receive(server, send_text(server, "\x01 nonsense\r\n\r\n")), "main"));
    assert_contains(body_of(get(server, "api/top"), "200"), "\"main\"");
    stop(server);
}

static const char *get_with_options(struct server server, int count)
{
    PROFDB_AUTO(buffer) struct profdb_buffer path = {0};
    profdb_buffer_printf(&path, "api/top?hide=g");
    for (int i = 1; i < count; i++)
        profdb_buffer_printf(&path, "&hide=g");
    return get(server, profdb_buffer_string(&path));
}

static void a_chunked_body_and_too_many_options_are_refused_in_words(void **state)
{
    struct server server = serve(*state);
    const char *chunked = format_text(*state,
                                      "GET %sapi/top HTTP/1.1\r\nHost: localhost\r\n"
                                      "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
                                      server.root);
    assert_contains(body_of(receive(server, send_text(server, chunked)), "400"), "has no body");
    assert_contains(body_of(get_with_options(server, 2000), "200"), "\"main\"");
    assert_contains(body_of(get_with_options(server, 2001), "414"), "2000 options");
    assert_contains(body_of(get_with_options(server, 8000), "414"), "2000 options");
    stop(server);
}

static void fifty_questions_at_once_are_all_answered(void **state)
{
    struct server server = serve(*state);
    const char *expected = body_of(get(server, "api/tree?selector=n%3D1"), "200");
    int connections[50];
    for (size_t i = 0; i < PROFDB_COUNT(connections); i++)
        connections[i] = ask(server, "api/tree?selector=n%3D1");
    for (size_t i = 0; i < PROFDB_COUNT(connections); i++)
        assert_string_equal(body_of(receive(server, connections[i]), "200"), expected);
    stop(server);
}

/* The lock keeps the question waiting for as long as the test needs. */
static void an_idle_server_holds_no_lock_and_a_dropped_question_ends(void **state)
{
    struct server server = serve(*state);
    body_of(get(server, "api/calls"), "200");
    sqlite3 *writer;
    assert_int_equal(sqlite3_open(server.fixture->path, &writer), SQLITE_OK);
    assert_int_equal(sqlite3_exec(writer, "BEGIN EXCLUSIVE", NULL, NULL, NULL), SQLITE_OK);
    int connection = ask(server, "api/top");
    wait_until(strstr(get(server, "progress"), "{\"7\":"));
    close(connection);
    wait_until(!strcmp(body_of(get(server, "progress"), "200"), "{}"));
    assert_int_equal(sqlite3_close(writer), SQLITE_OK);

    import_text(*state, "later 5\n");
    assert_contains(body_of(get(server, "api/top"), "200"), "\"later\"");
    stop(server);
}

static void a_port_in_use_is_an_error(void **state)
{
    struct server server = serve(*state);
    struct outcome second = PROFDB_COMMAND(*state, "serve", server.fixture->path, "--no-open",
                                           "--port", format_text(*state, "%d", server.port));
    assert_status(second, 1);
    assert_contains(second.err, "give another --port");
    stop(server);
}

static void opening_a_browser_shuts_other_users_out(void **state)
{
    struct fixture *fixture = *state;
    static const char browser[] = "#!/bin/sh\necho \"$1\" >opening && mv opening opened\n";
    assert_int_equal(chmod(write_file(fixture, "xdg-open", browser, strlen(browser)), 0700), 0);
    const char *path = format_text(fixture, "PATH=%s:/usr/bin:/bin", fixture->folder);
    struct server server =
        start_server(fixture, WORDS("env", path, PROFDB_PROGRAM, "serve", fixture->path));
    wait_until(!access(format_text(fixture, "%s/opened", fixture->folder), F_OK));
    assert_string_equal(run_shell(fixture, "cat opened").out, server.address);
    body_of(get(server, "api/top"), "200");

    /* Only root can act as another user. */
    if (!geteuid() && !seteuid(65534)) {
        int connection = ask(server, "api/top");
        assert_int_equal(seteuid(0), 0);
        assert_string_equal(receive(server, connection), "");
    }
    stop(server);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(answers_are_what_the_command_prints),
        FIXTURE_TEST(a_wrong_token_or_a_foreign_host_gets_nothing),
        FIXTURE_TEST(bad_requests_are_refused_with_their_reason),
        FIXTURE_TEST(a_chunked_body_and_too_many_options_are_refused_in_words),
        FIXTURE_TEST(fifty_questions_at_once_are_all_answered),
        FIXTURE_TEST(an_idle_server_holds_no_lock_and_a_dropped_question_ends),
        FIXTURE_TEST(a_port_in_use_is_an_error),
        FIXTURE_TEST(opening_a_browser_shuts_other_users_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
