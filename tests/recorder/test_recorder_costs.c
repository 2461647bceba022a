/* What a recorded call is charged and counted as: net times, inherited calls, and the filters.
 *
 * costs.c has a clock of its own, on which recording takes a known time. */
#include "recorder/building.h"

#include <string.h>

#define READINGS_OF_20_NS BOTH " -DREADING_NS=20"

/* Gives the named columns of a report's CSV, with rows joined as query_text does. */
static const char *report(struct fixture *fixture, const char *arguments, const char *columns)
{
    struct outcome outcome = run_shell(
        fixture, format_text(fixture,
                             "set -e; profdb %s --format csv > report.csv; sqlite3 :memory: "
                             "'.import --csv report.csv r' \"SELECT group_concat(%s, ', ') "
                             "FROM r\" | tr -d '\\n'",
                             arguments, columns));
    assert_status(outcome, 0);
    return outcome.out;
}

/* Rounded to tenths of a ms. Only the first readings of a slow path are not accounted for. */
#define TENTHS(column) "((" column " + 50000) / 100000)"
#define PROFILE "name || ' ' || " TENTHS("self") " || ' ' || " TENTHS("total")

static void check_net(struct fixture *fixture)
{
    assert_status(record(fixture, "./app"), 0);
    assert_string_equal(report(fixture, "top test.pdb --sort total --limit 4", PROFILE),
                        "main 0 450, slow 400 420, many 30 30, marked 20 20, (others: 2) 0 0");
    assert_query(fixture, "SELECT total / 1000000 FROM metric WHERE name = 'wall' AND " LATEST_RUN,
                 "49");
}

static void takes_the_recorders_time_off(void **state)
{
    require_libdw();
    with_each_build(*state, READINGS_OF_20_NS, "costs.c", check_net);
    assert_query(*state, "SELECT name FROM metric WHERE " LATEST_RUN " ORDER BY id", "net, wall");
    assert_query(
        *state,
        "SELECT DISTINCT calibration ->> 'in_hook' + 0.0, calibration ->> 'around_hook' + 0.0 "
        "FROM source",
        "20.0|20.0");
    assert_query(*state, "SELECT count(*) FROM call WHERE self_net NOT BETWEEN 0 AND self", "0");
    struct outcome top = run_shell(*state, "profdb top test.pdb 2>&1 && profdb check test.pdb");
    assert_status(top, 0);
    assert_contains(top.out, "net is an estimate: the recorder's own time, 40");
}

static void calibrates_with_cpu_time(void **state)
{
    require_libdw();
    build(*state, compilers, READINGS_OF_20_NS, "costs.c");
    assert_status(run_shell(*state, "profdb record test.pdb --cpu ./app"), 0);
    assert_query(*state, "SELECT name, (total + 50000) / 1000000 FROM metric ORDER BY id",
                 "net|45, wall|53, cpu|53");
    assert_contains(run_shell(*state, "profdb top test.pdb --metric cpu 2>&1").out,
                    "cpu includes the recorder's own time, about 80 ns a call");
    assert_contains(run_shell(*state, "profdb top test.pdb 2>&1").out, "With --cpu it is 80 ns");
}

static void assert_sums(struct fixture *fixture, const char *arguments, const char *columns,
                        const char *sql)
{
    const char *expected = query_text(fixture, sql);
    assert_string_equal(report(fixture, arguments, columns), expected);
}

#define CALLS_OF(names) " FROM call JOIN calls USING (id) WHERE function IN (" names ")"

/* With real times, each way of answering must agree with table `call` to the nanosecond. */
static void answers_every_question_by_net(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -O2", "daemons.c");
    assert_status(record(*state, "./app serve serve serve"), 0);
    assert_status(run_shell(*state, "profdb import copy.pdb test.pdb && mv copy.pdb test.pdb"), 0);
    assert_sums(*state, "top test.pdb leaf", "self", "SELECT sum(self_net)" CALLS_OF("'leaf'"));
    assert_sums(*state, "top test.pdb '@id>0' --sort total", "self",
                "SELECT sum(self_net)" CALLS_OF("'main', 'serve', 'leaf'") " GROUP BY depth");
    assert_sums(*state, "top test.pdb 'function=leaf and @id>100'", "self",
                "SELECT sum(self_net)" CALLS_OF("'leaf'") " AND id > 100");
    assert_sums(*state, "calls test.pdb serve", "total",
                "SELECT net" CALLS_OF("'serve'") " ORDER BY net DESC");
    assert_sums(*state, "calls test.pdb leaf --limit 1", "total",
                "SELECT max(net)" CALLS_OF(
                    "'leaf'") " UNION ALL SELECT sum(net) - max(net)" CALLS_OF("'leaf'"));
    assert_sums(*state, "breakdown test.pdb serve function", "total || '|' || max",
                "SELECT sum(net), max(net)" CALLS_OF("'serve'"));
    assert_sums(*state, "backtrace test.pdb 2", "total",
                "SELECT net FROM call WHERE id <= 2 ORDER BY id DESC");
    /* The window is exactly the first call of serve, and main has no time of its own in it. */
    const char *window =
        query_text(*state, "SELECT '--from ' || start || 'ns --to ' || (start + duration) || 'ns' "
                           "FROM call WHERE id = 2");
    assert_sums(*state, format_text(*state, "top test.pdb --sort total --limit 1 %s", window),
                "iif(name = 'main' OR name = 'serve', total, NULL)",
                "SELECT net FROM call WHERE id = 2");
}

static void compares_by_wall_with_a_run_that_lacks_net(void **state)
{
    build(*state, compilers, MACROS, "scopes.c");
    import_file(*state, DATA_DIR "/format/version1.trace.gz");
    assert_query(*state, "SELECT name FROM metric", "wall");
    assert_status(record(*state, "./app nested"), 0);
    assert_status(record(*state, "./app nested"), 0);
    const char *const by_wall[] = {"diff test.pdb 1 2", "diff test.pdb 2 1",
                                   "history test.pdb step", "top test.pdb --run all"};
    for (size_t i = 0; i < PROFDB_COUNT(by_wall); i++)
        assert_contains(
            run_shell(*state, format_text(*state, "profdb %s --format json", by_wall[i])).out,
            "\"metric\":\"wall\"");
    assert_contains(run_shell(*state, "profdb diff test.pdb 2 3 --format json").out,
                    "\"metric\":\"net\"");
    assert_string_equal(run_shell(*state, "profdb diff test.pdb 2 3 2>&1 | grep -c estimate").out,
                        "1\n");
    assert_contains(run_shell(*state, "profdb diff test.pdb 1 2 2>&1").out, "runs lack net");
    assert_contains(run_shell(*state, "profdb history test.pdb step --last 2 2>&1").out,
                    "% of the runs");
}

static void counts_no_inherited_call(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -O2", "daemons.c");
    assert_records(
        *state, "./app spawn",
        "main, .spawn, main, .spawn, ..leaf, main, .spawn, ..leaf, main, .spawn, ..leaf");
    assert_string_equal(report(*state, "runs test.pdb", "calls"), "5");
    assert_string_equal(report(*state, "threads test.pdb", "calls"), "2, 1, 1, 1");
    const char *const questions[] = {"", "'@id>0'", "--from 0ns", "--to 100s --metric wall",
                                     "--exclude '@id<0'"};
    for (size_t i = 0; i < PROFDB_COUNT(questions); i++)
        assert_string_equal(report(*state, format_text(*state, "tree test.pdb %s", questions[i]),
                                   "name || ' ' || calls"),
                            "main 1, spawn 1, leaf 3");
    assert_sums(*state, "top test.pdb 'function=spawn and @id>0' --hide leaf", "total",
                "SELECT sum(net)" CALLS_OF("'spawn'"));
    assert_sums(*state, "breakdown test.pdb spawn function", "calls || '|' || total || '|' || min",
                "SELECT 1, sum(net), sum(net * (call.attrs IS NULL))" CALLS_OF("'spawn'"));
    assert_string_equal(
        report(*state, "calls test.pdb 'function=spawn and inherited=true'", "name"),
        "spawn, spawn, spawn");
    assert_null(strstr(run_shell(*state, "profdb repeats test.pdb").out, "spawn"));
    assert_status(run_shell(*state, "profdb check test.pdb && profdb import copy.pdb test.pdb"), 0);
    assert_string_equal(report(*state, "tree copy.pdb '@id>0'", "calls"), "1, 1, 3");
}

static void keeps_inherited_calls_out_of_statistics(void **state)
{
    require_libdw();
    build(*state, compilers, BOTH " -O2", "daemons.c");
    assert_status(record(*state, "./app answer_all"), 0);
    assert_string_equal(
        report(*state, "explain test.pdb answer",
               "iif(selector = 'not cached~*', '150 ' || rest_mean || ', ' || calls || ' ' || "
               "mean, NULL)"),
        report(*state, "breakdown test.pdb answer cached --sort value", "calls || ' ' || mean"));
    assert_contains(run_shell(*state, "profdb explain test.pdb answer --sum bytes").out,
                    "bytes: 200 in total");
    assert_contains(run_shell(*state, "profdb growth test.pdb answer request").out,
                    "50 of those were inherited");
    assert_string_equal(report(*state, "breakdown test.pdb answer", "name || ' ' || calls"),
                        "bytes 200, request 200, cached 150, inherited 0");
    assert_string_equal(
        report(*state, "timeline test.pdb --buckets 1 --limit 2", "iif(depth = '0', calls, NULL)"),
        "201, 1");
    assert_string_equal(
        report(*state, "breakdown test.pdb 'answer and duration<=p90' function", "calls"), "180");
    assert_status(record(*state, "./app answer_all answer_all"), 0);
    assert_contains(run_shell(*state, "profdb repeats test.pdb").out, "some of these calls forked");
}

static void gives_inherited_calls_their_parents_attributes(void **state)
{
    require_libdw();
    build(*state, compilers, BOTH " -O2", "daemons.c");
    assert_status(record(*state, "./app answer_all"), 0);
    for (int round = 0; round < 3; round++) {
        assert_string_equal(report(*state, "top test.pdb 'leaf and ^request<=40'", "calls"), "10");
        assert_string_equal(report(*state, "top test.pdb answer --sum request --hide leaf",
                                   "calls || ' ' || total"),
                            "200 20100");
        assert_string_equal(report(*state, "top test.pdb answer --sum bytes --hide leaf", "total"),
                            "50200");
        assert_status(
            run_shell(*state,
                      format_text(*state,
                                  "profdb export test.pdb --as %s | profdb import test.pdb -",
                                  round ? "csv" : "chrome")),
            0);
    }
    assert_status(record(*state, "./app descend"), 0);
    assert_string_equal(report(*state, "breakdown test.pdb leaf ^first ^third", "name"), "1, 3");
    assert_string_equal(report(*state, "top test.pdb descend --sum third --hide leaf", "total"),
                        "3");
}

static void assert_filtered(struct fixture *fixture, const char *options, const char *calls)
{
    assert_status(
        run_shell(fixture, format_text(fixture, "profdb record test.pdb %s ./app", options)), 0);
    assert_calls(fixture, calls);
    assert_query(fixture, "SELECT DISTINCT routine FROM repair WHERE " LATEST_RUN, "1");
}

#define SELF_TIMES                                                                   \
    "SELECT function, " TENTHS(                                                      \
        "self_net") ", call.attrs FROM call JOIN calls USING (id) WHERE " LATEST_RUN \
                    " ORDER BY id"

static void leaves_out_calls_on_request(void **state)
{
    require_libdw();
    build(*state, compilers, READINGS_OF_20_NS " -O2", "costs.c");
    assert_filtered(*state, "--only 'ma*' --skip main", "many, .marked, marked");
    assert_string_equal(repairs_text(*state), "100001 x call that --only does not match: left out, "
                                              "1 x call that --skip matches: left out");
    assert_filtered(*state, "--min 10ms --skip nothing", "main, .many, ..marked, .slow, ..marked");
    assert_string_equal(repairs_text(*state),
                        "100000 x call shorter than --min: left out, "
                        "1 x pattern 'nothing' of --skip that matches no function: had no effect");
    assert_filtered(*state, "--skip trivial --skip 'l?af' --skip marked", "main, .many, .slow");
    assert_query(*state, SELF_TIMES, "main|0|-, many|30|-, slow|420|-");
    assert_filtered(*state, "--min 10ms", "main, .many, ..marked, .slow, ..marked");
    assert_query(*state, SELF_TIMES,
                 "main|0|-, many|30|-, marked|0|{\"size\":0}, slow|400|-, marked|20|{\"size\":2}");
    assert_filtered(*state, "--min 10ms --skip marked", "main, .slow");

    build(*state, compilers, BOTH " -DTEMPLATE", "classes.cpp");
    assert_filtered(*state, "--only shop::Cart::add", "shop::Cart::add");
    assert_filtered(*state, "--only shop::twice", "shop::twice<int>");
    assert_filtered(*state, "--skip '*(int)*'", "main");
    assert_contains(run_shell(*state, "profdb record test.pdb --only add ./app").err,
                    "no recorded function matches --only 'add'");
    struct outcome outcome = run_shell(*state, "profdb record test.pdb --min 10 touch ran");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "such as 10us");
    assert_status(run_shell(*state, "test ! -e ran"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(takes_the_recorders_time_off),
        FIXTURE_TEST(calibrates_with_cpu_time),
        FIXTURE_TEST(answers_every_question_by_net),
        FIXTURE_TEST(compares_by_wall_with_a_run_that_lacks_net),
        FIXTURE_TEST(counts_no_inherited_call),
        FIXTURE_TEST(gives_inherited_calls_their_parents_attributes),
        FIXTURE_TEST(keeps_inherited_calls_out_of_statistics),
        FIXTURE_TEST(leaves_out_calls_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
