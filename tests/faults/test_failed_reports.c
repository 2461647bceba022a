/* Reports, exports and `check`, with a fault at each point in turn. */
#include "faults/questions.h"
#include "faults/sweep.h"
#include "store/database.h"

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
        FIXTURE_TEST(a_fault_is_not_taken_for_damage),
    };
    faults_install();
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, print_fault_counts);
}
