/* A file of format version 1, with a run of each kind, keeps its figures in every later version.
 * The file is never made again: a change of format must migrate it.
 */
#include "support/command.h"
#include "support/reports.h"

static struct fixture *open_version1(void **state)
{
    struct fixture *fixture = *state;
    profdb_close(PROFDB_MOVE(fixture->db));
    assert_status(run_shell(fixture, "cat '" DATA_DIR "/format/version1.pdb' >test.pdb"), 0);
    assert_query(fixture, "PRAGMA user_version", "1");
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_WRITE};
    assert_ok(profdb_open(fixture->path, &options, &fixture->db));
    return fixture;
}

static void its_runs_give_the_same_figures(void **state)
{
    struct fixture *fixture = open_version1(state);
    assert_ok(profdb_check(fixture->db, NULL));
    assert_query(fixture, "SELECT name, kind, labels FROM run",
                 "history|calls|{\"branch\":\"main\"}, samples|stacks|{}, graph|graph|{}");
    assert_report(fixture, tree, "f 2/20/50, f>g 2/20/30, f>g>h 1/10/10", .run = "history",
                  .selector = "function=f and n=1");
    assert_report(fixture, breakdown, "1 2/20/50, 2 1/12/40", .run = "history", .selector = "f",
                  .key = "n");
    assert_report(fixture, tree, "boot -/1/4, boot>draw -/1/3, boot>draw>measure -/2/2",
                  .run = "samples");
    assert_report(fixture, top, "grab 1/20/20, main -/13/41, finish 2/8/8", .run = "graph");
}

static void its_views_give_the_same_figures(void **state)
{
    struct fixture *fixture = open_version1(state);
    assert_query(fixture,
                 "SELECT run, function, calls, self, total FROM totals "
                 "WHERE function IN ('f', 'draw', 'grab') ORDER BY run",
                 "1|f|3|32|70, 2|draw|-|1|3, 3|grab|1|20|20");
    assert_query(fixture,
                 "SELECT function, attrs FROM ancestors JOIN calls ON id = ancestor "
                 "WHERE call = 6 ORDER BY distance",
                 "g|-, f|{\"n\":1}, f|{\"n\":2}, main|-");
}

static void it_takes_more_runs(void **state)
{
    struct fixture *fixture = open_version1(state);
    import_file(fixture, DATA_DIR "/query/example.json");
    assert_ok(profdb_check(fixture->db, NULL));
    assert_report(fixture, top, "g 1/10/20, h 1/10/10", .selector = "g", .under = SELECTORS("a"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(its_runs_give_the_same_figures),
        FIXTURE_TEST(its_views_give_the_same_figures),
        FIXTURE_TEST(it_takes_more_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
