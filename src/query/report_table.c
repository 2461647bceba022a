/* The public reports: the table that finds each by its name, and a C function for each. */
#include "query/answers.h"
#include "query/options.h"
#include "query/reports/no_match.h"

#include <profdb/compare.h>
#include <profdb/inspect.h>

static const struct report {
    const char *name;
    profdb_answer *answer;
    profdb_report_maker *make; /* set instead of `answer` */
} reports[] = {
    {"top", .answer = profdb_answer_top},         {"tree", .answer = profdb_answer_tree},
    {"callers", .answer = profdb_answer_callers}, {"breakdown", .answer = profdb_answer_breakdown},
    {"calls", .answer = profdb_answer_calls},     {"graph", .answer = profdb_answer_graph},
    {"timeline", .make = profdb_make_timeline},   {"threads", .make = profdb_make_threads},
    {"explain", .answer = profdb_answer_explain}, {"growth", .answer = profdb_answer_growth},
    {"repeats", .answer = profdb_answer_repeats}, {"backtrace", .make = profdb_make_backtrace},
    {"diff", .make = profdb_make_diff},           {"history", .make = profdb_make_history},
    {"runs", .make = profdb_make_runs},
};

static profdb_error *find_report(const char *name, const struct report **report)
{
    PROFDB_AUTO(buffer) struct profdb_buffer names = {0};
    for (*report = reports; *report < reports + PROFDB_COUNT(reports); ++*report)
        if (profdb_text_is(profdb_text_of(name), (*report)->name))
            return NULL;
    for (size_t i = 0; i < PROFDB_COUNT(reports); i++)
        profdb_buffer_printf(&names, "%s%s", i ? ", " : "", reports[i].name);
    PROFDB_TRY(profdb_buffer_check(&names));
    return PROFDB_BAD_USAGE("there is no report '%.*s'; use %s", PROFDB_SHOW(profdb_text_of(name)),
                            names.data);
}

static profdb_error *ask(profdb *db, const struct profdb_query *query, profdb_answer *answer,
                         profdb_result **result)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(profdb_question_open(db, query, NULL, &question));
    PROFDB_TRY(answer(question, &made));
    PROFDB_TRY(profdb_note_no_match(question, made));
    profdb_question_give(&question, made);
    *result = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_report(profdb *db, const char *name, const struct profdb_query *query,
                            profdb_result **result)
{
    const struct report *report;
    struct profdb_query asked;
    PROFDB_TRY(find_report(name, &report));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&asked, query));
    PROFDB_TRY(profdb_options_check(&asked, name));

    PROFDB_AUTO(transaction) struct profdb_transaction reading = {0};
    PROFDB_TRY(profdb_transaction_read(db, &reading));
    db->task.progress.done = db->task.progress.total = 0;
    PROFDB_TRY(profdb_task_report(&db->task));
    PROFDB_TRY(report->make ? report->make(db, &asked, result)
                            : ask(db, &asked, report->answer, result));
    db->task.progress.done = db->task.progress.total = 0;
    profdb_result_set_origin(*result, db);
    return NULL;
}

#define PUBLIC_REPORT(name)                                                          \
    profdb_error *profdb_report_##name(profdb *db, const struct profdb_query *query, \
                                       profdb_result **result)                       \
    {                                                                                \
        return profdb_report(db, #name, query, result);                              \
    }

PUBLIC_REPORT(top)
PUBLIC_REPORT(tree)
PUBLIC_REPORT(callers)
PUBLIC_REPORT(breakdown)
PUBLIC_REPORT(calls)
PUBLIC_REPORT(graph)
PUBLIC_REPORT(backtrace)
PUBLIC_REPORT(history)
PUBLIC_REPORT(explain)
PUBLIC_REPORT(growth)
PUBLIC_REPORT(repeats)
PUBLIC_REPORT(timeline)

profdb_error *profdb_report_runs(profdb *db, const char *run, profdb_result **result)
{
    struct profdb_query query = {.size = sizeof query, .run = run};
    return profdb_report(db, "runs", &query, result);
}

profdb_error *profdb_report_diff(profdb *db, const struct profdb_query *query,
                                 const struct profdb_diff_options *options, profdb_result **result)
{
    struct profdb_query asked;
    struct profdb_diff_options diff;
    PROFDB_TRY(PROFDB_READ_OPTIONS(&asked, query));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&diff, options));
    asked.size = sizeof asked;
    asked.old_run = diff.old_run ? diff.old_run : asked.old_run;
    asked.new_run = diff.new_run ? diff.new_run : asked.new_run;
    asked.tree |= diff.tree;
    asked.fail_above = diff.fail_above ? diff.fail_above : asked.fail_above;
    asked.noise = diff.noise ? diff.noise : asked.noise;
    return profdb_report(db, "diff", &asked, result);
}
