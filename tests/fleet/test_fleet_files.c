/* A fleet's files: the choice of their runs, their faults, their single calls, and gathering. */
#include "files.h"
#include "query/result.h"
#include "support/trace_text.h"

#include <unistd.h>

#define EXAMPLE DATA_DIR "/query/example.json"

static const char *rows_of(struct fixture *fixture, profdb_result *result, const char *columns)
{
    PROFDB_AUTO(result) profdb_result *taken = result;
    PROFDB_AUTO(buffer) struct profdb_buffer rows = {0};
    write_columns(taken, columns, &rows);
    return format_text(fixture, "%s", profdb_buffer_string(&rows));
}

static const char *answer_text(struct files *files, const char *report,
                               const struct profdb_query *query, const char *columns)
{
    profdb_result *result;
    struct cluster cluster = next_cluster(files);
    assert_ok(ask_fleet(&cluster, report, query, &result));
    return rows_of(files->merged, result, columns);
}

static profdb_error *try_top(const struct cluster *cluster)
{
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    return run_fleet(cluster, "top", NULL, &fleet);
}

static void import_named(struct fixture *file, const char *name, const char *text)
{
    file->options.name = name;
    import_text(file, text);
}

static void runs_are_chosen_within_each_file(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    import_named(add_file(&files), "night", "f 1\n");
    import_named(files.each[0], "day", "f 10\n");
    import_named(add_file(&files), "day", "f 100\n");
    assert_string_equal(answer_text(&files, "top", NULL, "self"), "111");
    assert_string_equal(answer_text(&files, "top", QUERY(.last = 1), "self"), "110");
    assert_string_equal(answer_text(&files, "top", QUERY(.run = "night"), "self"), "1");
    assert_string_equal(answer_text(&files, "history", NULL, "id database run total"),
                        format_text(*state, "1 %s 1 1, 2 %s 2 10, 3 %s 1 100", files.paths[0],
                                    files.paths[0], files.paths[1]));
}

/* The middle one of three files is the faulty one. */
static void check_fault(struct files *files, enum profdb_code code, const char *reason)
{
    for (int i = 0; i < 4; i++) {
        struct cluster cluster = next_cluster(files);
        assert_fails(try_top(&cluster), code, files->paths[1]);
        assert_fails(try_top(&cluster), code, reason);
        PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
        profdb_result *result;
        cluster.skip = true;
        assert_ok(run_fleet(&cluster, "top", QUERY(.selector = "n=1", .limit = 1), &fleet));
        assert_ok(profdb_fleet_result(fleet, &result));
        const struct profdb_summary *summary = profdb_result_summary(result);
        assert_int_equal(summary->total, 100);
        assert_int_equal(summary->note_count, 1);
        assert_string_equal(summary->notes[0], "1 of the 3 files is skipped");
        profdb_result_free(result);
        assert_null(profdb_fleet_skipped(fleet, 0));
        assert_contains(profdb_fleet_skipped(fleet, 1), reason);
        assert_null(profdb_fleet_skipped(fleet, 2));
    }
}

static struct fixture *add_three_files(struct files *files)
{
    import_file(add_file(files), EXAMPLE);
    struct fixture *middle = add_file(files);
    import_file(add_file(files), EXAMPLE);
    return middle;
}

static void a_missing_file_is_named_or_skipped(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    assert_int_equal(unlink(add_three_files(&files)->path), 0);
    check_fault(&files, PROFDB_ERROR_NOT_FOUND, "test.pdb");
    assert_int_not_equal(access(files.paths[1], F_OK), 0);
}

static void a_file_that_is_no_database_is_named_or_skipped(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    write_file(add_three_files(&files), "test.pdb", "main;f 1\n", 9);
    check_fault(&files, PROFDB_ERROR_DATABASE, "not a profdb database");
}

static void a_file_of_another_metric_is_named_or_skipped(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    import_text(add_three_files(&files), "f 1\n");
    check_fault(&files, PROFDB_ERROR_UNAVAILABLE,
                "it has samples (count), but the fleet is measured by wall (ns)");
}

/* The first round does not read the damaged part, and learns the name `only_here` from the file. */
static void damage_that_shows_in_a_later_round_is_skipped_too(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    struct fixture *damaged = add_three_files(&files);
    import_trace(damaged, "[{'ph':'X','name':'only_here','ts':0,'dur':9,'args':{'n':1}}]");
    query_text(damaged, "UPDATE _pack SET data = substr(data, 1, 3)");
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    struct cluster cluster = {files.paths, .workers = 2, .slots = 2};
    assert_fails(run_fleet(&cluster, "top", QUERY(.selector = "n=1"), &fleet),
                 PROFDB_ERROR_DATABASE, damaged->path);
    cluster.skip = true;
    assert_fails(run_fleet(&cluster, "top", QUERY(.selector = "only_here and n=1"), &fleet),
                 PROFDB_ERROR_NOT_FOUND, "only_here");
    assert_ok(run_fleet(&cluster, "top", QUERY(.selector = "n=1"), &fleet));
    assert_contains(profdb_fleet_skipped(fleet, 1), "damaged");
}

static void skipping_every_file_is_a_failure(void **state)
{
    (void)state;
    assert_fails(try_top(&(struct cluster){SELECTORS("/missing/a.pdb"), .skip = true}),
                 PROFDB_ERROR_NOT_FOUND, "every file is left out");
}

static void misuse_is_refused(void **state)
{
    struct fixture *fixture = *state;
    import_file(fixture, EXAMPLE);
    const char *const *paths = SELECTORS(fixture->path);
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    PROFDB_AUTO(worker) profdb_worker *worker = NULL;
    assert_fails(profdb_fleet_new(paths + 1, "top", NULL, NULL, &fleet), PROFDB_ERROR_USAGE,
                 "at least one file");
    assert_fails(profdb_fleet_new(SELECTORS("a", "a"), "top", NULL, NULL, &fleet),
                 PROFDB_ERROR_USAGE, "has a twice");
    assert_fails(profdb_fleet_new(paths, "explain", NULL, NULL, &fleet), PROFDB_ERROR_USAGE,
                 "use top, tree");
    assert_fails(profdb_fleet_new(paths, "calls", QUERY(.limit = 3), NULL, &fleet),
                 PROFDB_ERROR_USAGE, "in no order");
    assert_fails(
        run_fleet(&(struct cluster){.paths = paths}, "breakdown", QUERY(.key = "@id"), &fleet),
        PROFDB_ERROR_USAGE, "cannot group by @id");

    struct profdb_bytes request, piece;
    bool done;
    size_t slot;
    assert_ok(profdb_fleet_new(paths, "top", NULL, NULL, &fleet));
    assert_ok(profdb_fleet_request(fleet, &request, &done));
    assert_fails(
        profdb_worker_new((struct profdb_bytes){request.data, request.size - 1}, NULL, &worker),
        PROFDB_ERROR_INPUT, "is damaged");
    assert_ok(profdb_worker_new(request, NULL, &worker));
    assert_fails(profdb_worker_read(worker, 1, fixture->path), PROFDB_ERROR_USAGE, "no file");
    assert_ok(profdb_worker_read(worker, 0, fixture->path));
    assert_ok(profdb_worker_next(worker, &slot, &piece));
    assert_ok(profdb_fleet_add(fleet, piece));
    assert_ok(profdb_fleet_add(fleet, piece));
    assert_fails(profdb_fleet_request(fleet, &request, &done), PROFDB_ERROR_USAGE,
                 "add each piece once");
}

/* ---- Single calls ---- */

static const char *calls_between(struct files *files, profdb_fleet *fleet, size_t file,
                                 int64_t skipped, int64_t count)
{
    struct profdb_bytes request;
    bool done;
    int64_t first, last;
    PROFDB_AUTO(worker) profdb_worker *worker = NULL;
    profdb_result *calls;
    assert_ok(profdb_fleet_request(fleet, &request, &done));
    assert_ok(profdb_worker_new(request, NULL, &worker));
    assert_true(profdb_fleet_calls(fleet, file, &first, &last));
    assert_ok(profdb_worker_calls(worker, file, files->paths[file], first + skipped,
                                  MIN(first + skipped + count - 1, last), &calls));
    return rows_of(files->merged, calls, "id parent name self/total n tag");
}

static void ranges_of_calls_have_the_columns_of_the_whole_fleet(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    import_file(add_file(&files), EXAMPLE);
    import_trace(add_file(&files),
                 "[{'ph':'X','name':'f','ts':0,'dur':1,'args':{'n':0.5,'tag':'x'}}]");
    add_file(&files);
    struct profdb_keep_options keep = {sizeof keep, .all_attributes = true};
    assert_ok(run_fleet(&(struct cluster){files.paths, .workers = 2, .keep = &keep}, "calls",
                        QUERY(.selector = "f"), &fleet));
    assert_string_equal(calls_between(&files, fleet, 0, 0, 3), "2 1 f 12/40 2 -");
    assert_string_equal(calls_between(&files, fleet, 0, 3, 99), "8 7 f 10/30 1 -, 5 2 f 10/20 1 -");
    assert_string_equal(calls_between(&files, fleet, 1, 0, 99), "1 - f 1000/1000 0.5 x");
    assert_false(profdb_fleet_calls(fleet, 2, &(int64_t){0}, &(int64_t){0}));
}

static void a_misspelt_attribute_gets_no_column(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    add_three_files(&files);
    struct profdb_keep_options keep = {sizeof keep, .attributes = SELECTORS("N")};
    assert_fails(run_fleet(&(struct cluster){files.paths, .keep = &keep}, "calls", NULL, &fleet),
                 PROFDB_ERROR_NOT_FOUND, "the attribute 'N'; the keys are n");
}

/* The new file has the same function, and the same ids for its run and its first call. */
static void the_calls_of_a_replaced_file_are_refused(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    PROFDB_AUTO(worker) profdb_worker *worker = NULL;
    import_trace(add_file(&files), "[{'ph':'X','name':'f','ts':0,'dur':1,'args':{'n':2}}]");
    import_trace(files.merged, "[{'ph':'X','name':'f','ts':0,'dur':5,'args':{'n':'text'}}]");
    assert_ok(run_fleet(&(struct cluster){.paths = files.paths}, "calls", NULL, &fleet));
    import_text(files.each[0], "a_later_run 1\n");
    assert_string_equal(calls_between(&files, fleet, 0, 0, 9), "1 - f 1000/1000 - -");
    struct profdb_bytes request;
    profdb_result *calls;
    assert_ok(profdb_fleet_request(fleet, &request, &(bool){false}));
    assert_ok(profdb_worker_new(request, NULL, &worker));
    assert_fails(profdb_worker_calls(worker, 0, files.merged->path, 1, 1, &calls),
                 PROFDB_ERROR_DATABASE, "was replaced");
}

/* ---- Gathering ---- */

static profdb_error *gather(struct files *files, const struct profdb_query *query)
{
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    struct cluster cluster = next_cluster(files);
    PROFDB_TRY(run_fleet(&cluster, "tree", query, &fleet));
    return profdb_fleet_gather(fleet, files->merged->db, NULL, &(int64_t){0});
}

static void a_gathered_run_has_the_fleets_answers(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    add_three_files(&files);
    const char *columns = "name library calls/self/total";
    const struct profdb_query *query = QUERY(.selector = "n=1");
    assert_ok(gather(&files, query));
    assert_ok(profdb_check(files.merged->db, NULL));
    assert_string_equal(columns_text(*state, profdb_report_tree, QUERY(), columns),
                        "f app 4/40/100, f>g libg 4/40/60, f>g>h libg 2/20/20");
    assert_string_equal(columns_text(*state, profdb_report_top, QUERY(), columns),
                        answer_text(&files, "top", query, columns));
    assert_ok(gather(&files, QUERY(.depth = 2)));
    assert_string_equal(summary_text(*state, profdb_report_top, QUERY()), "200");
    assert_fails(gather(&files, QUERY(.selector = "n=7")), PROFDB_ERROR_NOT_FOUND,
                 "nothing to gather");
}

static void gathered_net_time_is_still_an_estimate(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    import_file(add_file(&files), DATA_DIR "/format/version2.trace.gz");
    assert_ok(gather(&files, QUERY()));
    assert_non_null(strstr(summary_text(*state, profdb_report_top, QUERY()), "net is an estimate"));
}

static void call_graphs_cannot_be_gathered(void **state)
{
    PROFDB_AUTO(files) struct files files = {.merged = *state};
    import_file(add_file(&files), DATA_DIR "/pstats/shop.prof");
    assert_fails(gather(&files, NULL), PROFDB_ERROR_UNAVAILABLE, "`profdb import`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(runs_are_chosen_within_each_file),
        FIXTURE_TEST(a_missing_file_is_named_or_skipped),
        FIXTURE_TEST(a_file_that_is_no_database_is_named_or_skipped),
        FIXTURE_TEST(a_file_of_another_metric_is_named_or_skipped),
        FIXTURE_TEST(damage_that_shows_in_a_later_round_is_skipped_too),
        cmocka_unit_test(skipping_every_file_is_a_failure),
        FIXTURE_TEST(misuse_is_refused),
        FIXTURE_TEST(ranges_of_calls_have_the_columns_of_the_whole_fleet),
        FIXTURE_TEST(a_misspelt_attribute_gets_no_column),
        FIXTURE_TEST(the_calls_of_a_replaced_file_are_refused),
        FIXTURE_TEST(a_gathered_run_has_the_fleets_answers),
        FIXTURE_TEST(gathered_net_time_is_still_an_estimate),
        FIXTURE_TEST(call_graphs_cannot_be_gathered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
