/* Several processes on one file, Ctrl-C, and limits on the size of files, through the command. */
#include "faults/scene.h"
#include "store/database.h"

#include <signal.h>
#include <unistd.h>

static const char small_input[] = DATA_DIR "/csv/orders.csv";

/* Polls, as the other process takes what time it takes. */
static void await_waiting(struct fixture *fixture, struct process process)
{
    for (int tries = 0; !strstr(captured_text(fixture, process.err), "waiting for"); tries++) {
        assert_in_range(tries, 0, 6000);
        usleep(10000);
    }
}

static void imports_at_once_all_land(void **state)
{
    struct fixture *fixture = *state;
    const char *bad_input = write_file(fixture, "bad.json", "[]", 2);
    profdb_close(PROFDB_MOVE(fixture->db));
    int64_t rounds = sample_unless_thorough(24, 1000);
    for (int round = 0; round < rounds; round++) {
        if (round % 4 != 3) /* mostly to a new path */
            assert_int_equal(remove(fixture->path), 0);
        struct process imports[6];
        for (int i = 0; i < 6; i++) {
            const char *input = (i + round) % 2 ? bad_input : small_input;
            imports[i] =
                start_program(fixture, WORDS(PROFDB_PROGRAM, "import", fixture->path, input));
        }
        for (int i = 0; i < 6; i++) {
            struct outcome outcome = finish_program(fixture, imports[i]);
            assert_status(outcome, (i + round) % 2);
            assert_contains(outcome.err, outcome.status ? "no calls or samples" : "");
        }
        assert_query(fixture, "SELECT count(*) FROM call", round % 4 == 3 ? "30" : "15");
        assert_status(PROFDB_COMMAND(fixture, "check", fixture->path), 0);
        assert_int_equal(count_entries(fixture->folder), 2);
    }
}

/* A handle on a file that a failed import removed finds its successor's journal at the old name. */
struct succession {
    struct fixture *fixture;
    profdb *successor;
    struct profdb_transaction change;
};

static void begin_successor(struct succession *succession)
{
    assert_int_equal(remove(succession->fixture->path), 0);
    assert_ok(try_open(succession->fixture->path, PROFDB_CREATE, &succession->successor));
    assert_ok(profdb_transaction_write(succession->successor, &succession->change));
    assert_ok(profdb_sql_script(succession->successor, "UPDATE _call_sequence SET next_block = 5"));
    assert_int_equal(sqlite3_db_cacheflush(succession->successor->sqlite), SQLITE_OK);
}

static bool take_next_step(void *context, int64_t waited_ms)
{
    struct succession *succession = context;
    (void)waited_ms;
    if (!succession->successor) {
        profdb_close(PROFDB_MOVE(succession->fixture->db));
        begin_successor(succession);
    } else {
        assert_ok(profdb_transaction_commit(&succession->change));
        profdb_transaction_cleanup(&succession->change);
    }
    return true;
}

static void a_removed_file_does_not_take_the_journal_of_its_successor(void **state)
{
    struct fixture *fixture = *state;
    for (int while_waiting = 1; while_waiting >= 0; while_waiting--) {
        struct succession succession = {.fixture = fixture};
        struct profdb_open_options options = {sizeof options, PROFDB_CREATE, take_next_step,
                                              .context = &succession};
        PROFDB_AUTO(database) profdb *db = NULL;
        assert_ok(profdb_open(fixture->path, &options, &db));
        if (while_waiting)
            assert_ok(profdb_sql_script(fixture->db, "BEGIN IMMEDIATE"));
        else
            begin_successor(&succession);
        assert_ok(profdb_import(db, WORDS(small_input), NULL, NULL));
        profdb_close(succession.successor);
        assert_query(fixture, "SELECT first_call >> 13 FROM run", "5");
    }
}

struct watching {
    struct fixture *fixture;
    struct process report;
};

/* At the last report of progress, the file holds most of the run but not its commit. */
static bool start_report(void *context, const struct profdb_progress *progress)
{
    struct watching *watching = context;
    if (progress->stage == PROFDB_STAGE_STORING && progress->done == progress->total &&
        !watching->report.pid) {
        watching->report = start_program(
            watching->fixture, WORDS(PROFDB_PROGRAM, "sql", watching->fixture->path,
                                     "SELECT count(*) AS n FROM calls", "--format", "csv"));
        await_waiting(watching->fixture, watching->report);
    }
    return true;
}

static void a_report_waits_for_an_import_and_sees_all_of_it(void **state)
{
    struct fixture *fixture = *state;
    struct watching watching = {.fixture = fixture};
    fixture->options.on_progress = start_report;
    fixture->options.context = &watching;
    import_file(fixture, write_calls(fixture, "calls.csv", 20000, 300));
    struct outcome outcome = finish_program(fixture, watching.report);
    assert_contains(outcome.err, "another process is using");
    assert_string_equal(outcome.out, "n\n20000\n");
}

static void a_report_leaves_the_journal_of_a_live_change_alone(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main 1\n");
    assert_ok(profdb_sql_script(fixture->db, "BEGIN; UPDATE run SET name = 'renamed'"));
    struct outcome runs = PROFDB_COMMAND(fixture, "runs", fixture->path);
    assert_contains(runs.out, "input");
    assert_int_equal(access(format_text(fixture, "%s-journal", fixture->path), F_OK), 0);
    assert_ok(profdb_sql_script(fixture->db, "COMMIT"));
}

/* Another connection's lock holds the command at a known stage: before it opens the file, before
 * it stores, and, for a reader, where it first writes a page, which for a small change is the
 * commit. */
static void an_interrupt_at_any_stage_changes_nothing(void **state)
{
    static const char *const locks[] = {"BEGIN EXCLUSIVE", "BEGIN IMMEDIATE",
                                        "BEGIN; SELECT * FROM run"};
    struct fixture *fixture = *state;
    const char *large_input = write_calls(fixture, "calls.csv", 20000, 300);
    import_file(fixture, large_input);
    const char *const *commands[] = {WORDS(PROFDB_PROGRAM, "import", fixture->path, small_input),
                                     WORDS(PROFDB_PROGRAM, "import", fixture->path, large_input),
                                     WORDS(PROFDB_PROGRAM, "delete", fixture->path, "1")};
    PROFDB_AUTO(buffer) struct profdb_buffer before = {0};
    read_bytes(fixture->path, &before);
    for (size_t i = 0; i < PROFDB_COUNT(locks) * PROFDB_COUNT(commands); i++) {
        assert_ok(profdb_sql_script(fixture->db, locks[i / PROFDB_COUNT(commands)]));
        struct process process = start_program(fixture, commands[i % PROFDB_COUNT(commands)]);
        await_waiting(fixture, process);
        assert_int_equal(kill(process.pid, SIGINT), 0);
        struct outcome outcome = finish_program(fixture, process);
        assert_status(outcome, 128 + SIGINT);
        assert_contains(outcome.err, "interrupted; nothing was changed");
        assert_ok(profdb_sql_script(fixture->db, "ROLLBACK"));
        assert_true(file_holds(fixture->path, &before));
        assert_int_equal(count_entries(fixture->folder), 2);
    }
}

static void running_out_of_room_changes_nothing(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main 1\n");
    write_calls(fixture, "stored.csv", 2000, 1000);
    write_calls(fixture, "spooled.csv", 7000, 1000);
    PROFDB_AUTO(buffer) struct profdb_buffer before = {0};
    read_bytes(fixture->path, &before);
    static const char *const cases[][2] = {
        {"test.pdb stored.csv", "test.pdb"},
        {"new.pdb stored.csv", "new.pdb"},
        {"test.pdb spooled.csv", "a temporary file in ."},
        {"new.pdb spooled.csv", "a temporary file in ."},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++) {
        struct outcome outcome = run_shell(
            fixture, format_text(fixture, "ulimit -f 1000; profdb import %s", cases[i][0]));
        assert_status(outcome, 1);
        assert_contains(outcome.err, format_text(fixture, "%s: File too large", cases[i][1]));
        assert_true(file_holds(fixture->path, &before));
        assert_int_equal(count_entries(fixture->folder), 4);
    }
}

static void a_stalled_reader_keeps_no_import_waiting(void **state)
{
    struct fixture *fixture = *state;
    import_file(fixture, write_calls(fixture, "calls.csv", 20000, 600));
    static const char *const commands[] = {
        "calls test.pdb --run 1 --format csv", "export test.pdb --run 1 --as csv",
        "sql test.pdb 'SELECT * FROM calls WHERE run = 1' --format csv",
        "sql test.pdb 'SELECT * FROM calls WHERE run = 1 LIMIT 1000' --format json"};
    /* The reader takes one byte, and the rest only once the import has ended. */
    for (size_t i = 0; i < PROFDB_COUNT(commands); i++)
        assert_status(
            run_shell(fixture, format_text(fixture,
                                           "set -eo pipefail; profdb %s >whole; profdb %s | "
                                           "{ dd bs=1 count=1; profdb import test.pdb %s >&2; "
                                           "cat; } | cmp - whole",
                                           commands[i], commands[i], small_input)),
            0);
}

static void a_thread_is_refused_rather_than_wait_for_its_own_query(void **state)
{
    struct fixture *fixture = *state;
    import_text(fixture, "main;f 1\n");
    PROFDB_AUTO(database) profdb *other = NULL;
    assert_ok(try_open(fixture->path, PROFDB_WRITE, &other));
    profdb_result *result;
    const struct profdb_row *row;
    assert_ok(profdb_report_sql(fixture->db, "SELECT name FROM function", &result));
    assert_ok(profdb_result_next(result, &row));
    assert_fails(try_import_text(fixture, "main 1\n"), PROFDB_ERROR_USAGE, "still reading");
    assert_fails(profdb_delete(other, (int64_t[]){1}, 1, NULL), PROFDB_ERROR_USAGE,
                 "still reading");
    while (row)
        assert_ok(profdb_result_next(result, &row));
    assert_ok(profdb_delete(other, (int64_t[]){1}, 1, NULL));
    profdb_result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(imports_at_once_all_land),
        FIXTURE_TEST(a_removed_file_does_not_take_the_journal_of_its_successor),
        FIXTURE_TEST(a_report_waits_for_an_import_and_sees_all_of_it),
        FIXTURE_TEST(a_report_leaves_the_journal_of_a_live_change_alone),
        FIXTURE_TEST(an_interrupt_at_any_stage_changes_nothing),
        FIXTURE_TEST(running_out_of_room_changes_nothing),
        FIXTURE_TEST(a_stalled_reader_keeps_no_import_waiting),
        FIXTURE_TEST(a_thread_is_refused_rather_than_wait_for_its_own_query),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
