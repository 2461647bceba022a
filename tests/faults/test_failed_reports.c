/* Reports, exports and `check`, with a fault at each point in turn. */
#include "faults/questions.h"
#include "faults/sweep.h"
#include "query/result.h"
#include "store/database.h"
#include "support/cluster.h"

#include <errno.h>

struct asking {
    const struct question *question;
    char kind;
};

static profdb_error *answer(profdb *db, const void *context, FILE *out)
{
    const struct asking *asking = context;
    return ask(db, asking->question, asking->kind, out);
}

static void every_question_is_answered_rightly_or_not_at_all(void **state)
{
    import_every_kind(*state);
    for (const struct question *question = questions; question->name; question++) {
        /* The HTML report allocates thousands of times, mostly in the other reports. */
        int64_t sample = question->format == PROFDB_EXPORT_HTML ? 100 : 0;
        for (const char *kind = question->kinds; *kind; kind++) {
            const char *name = format_text(*state, "%s on %c", question->name, *kind);
            sweep(*state, (struct action){name, answer, &(struct asking){question, *kind},
                                          .sample = sample});
        }
    }
}

static void opening_for_a_report(void **state)
{
    import_every_kind(*state);
    sweep(*state, (struct action){"open", answer, &(struct asking){questions, 'c'}, .opens = true});
}

static profdb_error *export_to_file(profdb *db, const void *path, FILE *out)
{
    (void)out;
    struct profdb_export_options options = {sizeof options, PROFDB_EXPORT_CHROME, .path = path};
    return profdb_export(db, QUERY(.run = "1"), &options);
}

static void an_exported_file_appears_whole_or_not_at_all(void **state)
{
    struct fixture *fixture = *state;
    import_every_kind(fixture);
    const char *path = format_text(fixture, "%s/calls.json", fixture->folder);
    sweep(fixture, (struct action){"export", export_to_file, path, .file = path});
}

static profdb_error *read_batches(const profdb_result *kept, FILE *out)
{
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    PROFDB_TRY(profdb_result_arrow(kept, NULL, &stream));
    int failure = stream.get_schema(&stream, &schema);
    if (!failure)
        schema.release(&schema);
    while (!failure && !(failure = stream.get_next(&stream, &batch)) && batch.release) {
        fprintf(out, "%d rows\n", (int)batch.length);
        batch.release(&batch);
    }
    profdb_error *err = !failure            ? NULL
                        : failure == ENOMEM ? profdb_error_no_memory()
                                            : profdb_error_new(PROFDB_ERROR_SYSTEM, "%s",
                                                               stream.get_last_error(&stream));
    stream.release(&stream);
    return err;
}

static profdb_error *keep_and_read(profdb *db, const void *report, FILE *out)
{
    bool is_tree = strcmp(report, "tree") == 0;
    PROFDB_AUTO(result) profdb_result *result = NULL, *kept = NULL, *copy = NULL;
    struct profdb_keep_options keep = {sizeof keep, .all_attributes = !is_tree};
    struct profdb_render_options render = {
        sizeof render, is_tree ? PROFDB_LAYOUT_SVG : PROFDB_LAYOUT_HTML, .most_rows = 3};
    PROFDB_TRY(profdb_report(db, report, QUERY(.run = "2"), &result));
    PROFDB_TRY(profdb_result_keep(result, &keep, &kept));
    PROFDB_TRY(profdb_result_copy(kept, &copy));
    PROFDB_TRY(profdb_render(copy, &render, out));
    return read_batches(kept, out);
}

static void kept_results_and_their_streams(void **state)
{
    import_every_kind(*state);
    sweep(*state, (struct action){"kept tree", keep_and_read, .context = "tree"});
    sweep(*state, (struct action){"kept calls", keep_and_read, .context = "calls"});
}

struct fleet_question {
    const char *report;
    struct profdb_query query;
    const char *const *paths;
};

static profdb_error *answer_as_fleet(profdb *db, const void *context, FILE *out)
{
    (void)db;
    const struct fleet_question *question = context;
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(ask_fleet(&(struct cluster){question->paths, .slots = 2}, question->report,
                         &question->query, &result));
    return profdb_render(result, NULL, out);
}

static void a_fleet_answers_rightly_or_not_at_all(void **state)
{
    struct fixture *fixture = *state;
    import_every_kind(fixture);
    struct fleet_question asked[] = {
        {"tree", .query = *QUERY(.run = "calls", .selector = "duration>=p50", .split = "n")},
        {"callers", .query = *QUERY(.run = "graph", .selector = "g")},
        {"breakdown", .query = *QUERY(.run = "calls", .key = "n", .limit = 1)},
        {"breakdown", .query = *QUERY(.run = "calls", .key = "n", .buckets = 2)},
        {"breakdown", .query = *QUERY(.run = "calls")},
        {"history", .query = *QUERY(.run = "stacks", .selector = "f")},
        {"calls", .query = *QUERY(.run = "calls")},
    };
    const char *const paths[] = {fixture->path, NULL};
    for (size_t i = 0; i < PROFDB_COUNT(asked); i++) {
        asked[i].paths = paths;
        sweep(fixture, (struct action){asked[i].report, answer_as_fleet, &asked[i], .sample = 60});
    }
}

static bool go_on(void *context, const struct profdb_progress *progress)
{
    (void)context, (void)progress;
    return !fault_strikes(FAULT_CANCEL);
}

static profdb_error *check(profdb *db, const void *context, FILE *out)
{
    (void)context, (void)out;
    sqlite3_db_release_memory(db->sqlite); /* so that each page needs memory again */
    struct profdb_maintenance_options options = {sizeof options, .on_progress = go_on};
    return profdb_check(db, &options);
}

static void a_fault_is_not_taken_for_damage(void **state)
{
    struct fixture *fixture = *state;
    import_file(fixture, DATA_DIR "/csv/orders.csv");
    sweep(fixture, (struct action){"check of one run", check, .exhaustive = true});
    assert_ok(try_open(fixture->path, PROFDB_WRITE, &fixture->db));
    import_every_kind(fixture);
    sweep(fixture, (struct action){"check", .run = check});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_question_is_answered_rightly_or_not_at_all),
        FIXTURE_TEST(opening_for_a_report),
        FIXTURE_TEST(an_exported_file_appears_whole_or_not_at_all),
        FIXTURE_TEST(kept_results_and_their_streams),
        FIXTURE_TEST(a_fleet_answers_rightly_or_not_at_all),
        FIXTURE_TEST(a_fault_is_not_taken_for_damage),
    };
    faults_install();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, print_fault_counts);
}
