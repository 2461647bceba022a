/* Output never harms a database, and never leaves half a file or a temporary one. */
#include "export/example.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* Runs a script in a folder that holds the example as app.pdb, and nothing else. */
static struct outcome run_beside_database(struct fixture *fixture, const char *script)
{
    write_file(fixture, "example.json", EXAMPLE, strlen(EXAMPLE));
    return run_shell(fixture, format_text(fixture,
                                          "rm -rf place && mkdir place && cd place && "
                                          "profdb import app.pdb ../example.json &>/dev/null && "
                                          "cp app.pdb ../copy.pdb || exit 99\n%s",
                                          script));
}

static void refuses_the_database_under_any_name(void **state)
{
    const char *const attempts[] = {
        "profdb export app.pdb --as csv -o app.pdb",
        "profdb report app.pdb -o ../place/./app.pdb",
        "ln -s app.pdb link && profdb export app.pdb --as csv -o link",
        "ln -s app.pdb link && profdb export link --as csv -o app.pdb",
        "ln app.pdb twin && profdb export app.pdb --as csv -o twin",
        "profdb export app.pdb --as csv >>app.pdb",
        "profdb export app.pdb --as csv -o app.pdb-journal",
        "ln -s . here && profdb export app.pdb --as csv -o here/app.pdb-wal",
        "profdb export ../copy.pdb --as csv -o app.pdb",
    };
    for (size_t i = 0; i < PROFDB_COUNT(attempts); i++) {
        struct outcome attempt = run_beside_database(
            *state, format_text(*state, "%s; echo $?; cmp app.pdb ../copy.pdb; ls -A app.pdb*",
                                attempts[i]));
        assert_contains(attempt.err, "write to another file");
        assert_string_equal(attempt.out, "2\napp.pdb\n");
    }
}

static void a_failure_keeps_the_old_file(void **state)
{
    const char *const failures[] = {
        "profdb export app.pdb no_such_function --as json -o old",
        "profdb report app.pdb --base no_such_run -o old",
        "(trap '' XFSZ; ulimit -f 8; profdb report app.pdb -o old)", /* as a full disk does */
        "(ulimit -c 0 -f 8; profdb report app.pdb -o old)",          /* killed while writing */
        "(ulimit -c 0 -f 8; profdb report app.pdb -o new)",
        "profdb report app.pdb -o no_such_folder/new",
        "profdb report app.pdb -o .",
    };
    for (size_t i = 0; i < PROFDB_COUNT(failures); i++) {
        const char *script =
            format_text(*state, "echo kept >old; %s || cat old; ls -A", failures[i]);
        assert_string_equal(run_beside_database(*state, script).out, "kept\napp.pdb\nold\n");
    }
}

static void replaces_a_file_and_keeps_its_mode_and_links(void **state)
{
    struct outcome replaced =
        run_beside_database(*state, "seq 1000 >old; chmod 600 old; ln -s old link; "
                                    "profdb export app.pdb h --as folded -o link; "
                                    "cat old; stat -c '%a %F' old link; ls -A");
    assert_string_equal(replaced.out,
                        "h 14000\n600 regular file\n777 symbolic link\napp.pdb\nlink\nold\n");
}

static void writes_to_pipes_and_standard_output_in_place(void **state)
{
    struct outcome piped = run_beside_database(
        *state, "mkfifo pipe; cat pipe & profdb export app.pdb h --as folded -o pipe; wait; "
                "echo first >log; profdb export app.pdb h --as folded -o /dev/stdout >>log; "
                "profdb export app.pdb h --as folded -o - >>log; cat log");
    assert_string_equal(piped.out, "h 14000\nfirst\nh 14000\nh 14000\n");
}

static void reports_a_stream_that_fails(void **state)
{
    struct outcome full = run_beside_database(*state, "profdb export app.pdb --as csv >/dev/full");
    assert_status(full, 1);
    assert_contains(full.err, "No space left");
}

static bool stop_once_written(void *pipe_end, const struct profdb_progress *progress)
{
    (void)progress;
    return poll(&(struct pollfd){.fd = *(int *)pipe_end, .events = POLLIN}, 1, 0) == 0;
}

/* The page is larger than the pipe, so this would never end if the wait could not be cancelled. */
static void waiting_for_a_reader_can_be_cancelled(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, EXAMPLE);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_true(fcntl(ends[1], F_SETPIPE_SZ, 4096) > 0);
    struct profdb_open_options opening = {.size = sizeof opening,
                                          .mode = PROFDB_READ,
                                          .on_progress = stop_once_written,
                                          .context = &ends[0]};
    struct profdb_export_options options = {
        .size = sizeof options, .format = PROFDB_EXPORT_HTML, .stream = fdopen(ends[1], "w")};
    profdb *db;
    assert_ok(profdb_open(fixture->path, &opening, &db));
    assert_fails(profdb_export(db, NULL, &options), PROFDB_ERROR_CANCELLED, "cancelled");
    profdb_close(db);
    fclose(options.stream);
    close(ends[0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(refuses_the_database_under_any_name),
        FIXTURE_TEST(a_failure_keeps_the_old_file),
        FIXTURE_TEST(replaces_a_file_and_keeps_its_mode_and_links),
        FIXTURE_TEST(writes_to_pipes_and_standard_output_in_place),
        FIXTURE_TEST(reports_a_stream_that_fails),
        FIXTURE_TEST(waiting_for_a_reader_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
