/* Options and reports by name, what a handle keeps between questions, and cancelling. */
#include "platform/histories.h"
#include "store/database.h"
#include "support/reports.h"

static profdb_error *report_tree(profdb *db, const struct profdb_query *query,
                                 profdb_result **result)
{
    return profdb_report(db, "tree", query, result);
}

static void options_are_set_by_name(void **state)
{
    import_file(*state, DATA_DIR "/query/example.json");
    struct profdb_query query = {.size = sizeof query, .hide = SELECTORS("g")};
    char value[] = "f";
    assert_ok(profdb_query_set(&query, "selector", value));
    value[0] = 'a';
    assert_ok(profdb_query_set(&query, "hide", "h"));
    assert_string_equal(report_text(*state, report_tree, &query), "f 2/50/70, f>f 1/20/20");
    assert_ok(profdb_query_set(&query, "fold-recursion", "true"));
    assert_string_equal(report_text(*state, report_tree, &query), "f 3/70/70");
    assert_ok(profdb_query_set(&query, "hide", NULL));
    assert_ok(profdb_query_set(&query, "by", "Library"));
    assert_ok(profdb_query_set(&query, "sort", "self"));
    assert_int_equal(query.sort, PROFDB_SORT_SELF);
    assert_string_equal(report_text(*state, report_tree, &query), "app 2/32/70, app>libg 3/38/38");
    profdb_query_clear(&query);
    assert_null(query.selector);
    assert_int_equal(query.size, sizeof query);
}

static void a_bad_option_is_named_without_dashes(void **state)
{
    import_file(*state, DATA_DIR "/query/example.json");
    struct profdb_query query = {.size = sizeof query};
    assert_fails(profdb_query_set(&query, "minimum", "1"), PROFDB_ERROR_USAGE,
                 "no option 'minimum'");
    assert_fails(profdb_query_set(&query, "limit", "-1"), PROFDB_ERROR_USAGE,
                 "`limit` takes a whole");
    assert_fails(profdb_query_set(&query, "flat", "yes"), PROFDB_ERROR_USAGE, "true or false");
    assert_fails(profdb_query_set(&query, "by", "x"), PROFDB_ERROR_USAGE, "function|file|library");
    assert_fails(profdb_query_set(&(struct profdb_query){0}, "min", "1"), PROFDB_ERROR_USAGE,
                 "size");
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "`depth` does not apply to top", .depth = 1);
    assert_refused(*state, top, PROFDB_ERROR_USAGE, "`min` 'x' is neither", .min = "x");
    assert_fails(profdb_report(((struct fixture *)*state)->db, "tops", NULL, &(profdb_result *){0}),
                 PROFDB_ERROR_USAGE, "no report 'tops'");
}

/* A report that the table of options misspells would silently lose that option. */
static void every_option_is_of_some_report_and_can_be_set(void **state)
{
    (void)state;
    static const char *const reports[] = {"top",     "tree",    "callers",   "breakdown",
                                          "calls",   "graph",   "backtrace", "diff",
                                          "history", "repeats", "timeline"};
    const struct profdb_option *option;
    for (size_t i = 0; (option = profdb_option_at(NULL, i)); i++) {
        bool taken = false;
        for (size_t report = 0; report < PROFDB_COUNT(reports); report++)
            for (size_t k = 0; k <= i; k++)
                taken |= profdb_option_at(reports[report], k) == option;
        assert_true(taken);
        struct profdb_query query = {.size = sizeof query}, unset = query;
        assert_ok(profdb_query_set(
            &query, option->name,
            option->type == PROFDB_OPTION_CHOICE ? strrchr(option->value, '|') + 1 : "1"));
        unset.storage = query.storage;
        assert_memory_not_equal(&query, &unset, sizeof query);
        profdb_query_clear(&query);
    }
}

static int count_path_reads(unsigned event, void *count, void *stmt, void *unused)
{
    (void)event, (void)unused;
    *(int *)count += strstr(sqlite3_sql(stmt), "SELECT id, parent, function") ||
                     strstr(sqlite3_sql(stmt), "SELECT path, calls, self");
    return 0;
}

static void a_second_question_loads_no_paths_until_the_file_changes(void **state)
{
    struct fixture *fixture = *state;
    int reads = 0;
    import_text(fixture, "main;f 1\nmain;g 2\n");
    sqlite3_trace_v2(fixture->db->sqlite, SQLITE_TRACE_STMT, count_path_reads, &reads);
    assert_report(fixture, top, "g -/2/2, f -/1/1, main -/0/3", );
    assert_true(reads > 0);
    reads = 0;
    assert_report(fixture, callers, "f -/1/1, f<main -/1/1", .selector = "f");
    assert_int_equal(reads, 0);
    edit_file(fixture->path, "UPDATE cost SET self = 10 * self");
    assert_report(fixture, callers, "f -/10/10, f<main -/10/10", .selector = "f");
    sqlite3_trace_v2(fixture->db->sqlite, 0, NULL, NULL);
}

struct countdown {
    int left; /* calls of the callback until it cancels */
    int64_t most_done;
};

static bool count_down(void *context, const struct profdb_progress *progress)
{
    struct countdown *countdown = context;
    assert_int_equal(progress->stage, PROFDB_STAGE_ANSWERING);
    assert_in_range(progress->done, 0, progress->total);
    if (progress->done > countdown->most_done)
        countdown->most_done = progress->done;
    return countdown->left-- != 0;
}

static profdb_error *read_all(profdb *db, const char *report, const struct profdb_query *query)
{
    profdb_result *result = NULL;
    profdb_error *err =
        query ? profdb_report(db, report, query, &result) : profdb_report_sql(db, report, &result);
    for (const struct profdb_row *row = &(struct profdb_row){0}; !err && row;)
        err = profdb_result_next(result, &row);
    profdb_result_free(result);
    return err;
}

static void a_report_shows_progress_and_can_be_cancelled_at_any_point(void **state)
{
    struct fixture *fixture = *state;
    write_calls(fixture->db, 20000);
    write_calls(fixture->db, 20000);
    struct countdown countdown;
    struct profdb_open_options options = {
        .size = sizeof options, .context = &countdown, .on_progress = count_down};
    PROFDB_AUTO(database) profdb *db = NULL;
    assert_ok(profdb_open(fixture->path, &options, &db));
    static const char *const reports[] = {
        "top",   "tree",      "callers", "breakdown", "calls",
        "graph", "backtrace", "diff",    "history",   "SELECT count(*) FROM profdb_calls('i>0')"};
    for (size_t i = 0; i < PROFDB_COUNT(reports); i++) {
        const struct profdb_query *query = QUERY(.selector = "i>=0", .key = i == 3 ? "i" : NULL);
        int cancels = 0;
        for (profdb_error *err;; cancels++) {
            countdown = (struct countdown){.left = cancels};
            if (!(err = read_all(db, reports[i], strchr(reports[i], ' ') ? NULL : query)))
                break;
            assert_fails(err, PROFDB_ERROR_CANCELLED, "cancelled");
        }
        assert_true(cancels > 3);
        assert_true(countdown.most_done > 10000);
    }
    assert_ok(profdb_delete(fixture->db, (int64_t[]){1}, 1, NULL));
}

static void progress_advances_within_one_selected_call(void **state)
{
    struct fixture *fixture = *state;
    profdb_writer *writer;
    assert_ok(profdb_writer_open(fixture->db, NULL, &writer));
    assert_ok(profdb_writer_enter(writer, 1, &(struct profdb_function){.name = "main"}, 0));
    for (int64_t time = 0; time < 20000; time++) {
        assert_ok(profdb_writer_enter(writer, 1, &(struct profdb_function){.name = "f"}, time));
        assert_ok(profdb_writer_leave(writer, 1, time + 1));
    }
    assert_ok(profdb_writer_leave(writer, 1, 20000));
    assert_ok(profdb_writer_commit(writer, NULL));
    profdb_writer_free(writer);
    struct countdown countdown = {.left = -1};
    struct profdb_open_options options = {
        .size = sizeof options, .context = &countdown, .on_progress = count_down};
    PROFDB_AUTO(database) profdb *db = NULL;
    assert_ok(profdb_open(fixture->path, &options, &db));
    assert_ok(read_all(db, "tree", QUERY(.selector = "duration>1us")));
    assert_true(countdown.most_done > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(options_are_set_by_name),
        FIXTURE_TEST(a_bad_option_is_named_without_dashes),
        FIXTURE_TEST(every_option_is_of_some_report_and_can_be_set),
        FIXTURE_TEST(a_second_question_loads_no_paths_until_the_file_changes),
        FIXTURE_TEST(a_report_shows_progress_and_can_be_cancelled_at_any_point),
        FIXTURE_TEST(progress_advances_within_one_selected_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
