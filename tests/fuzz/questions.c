/* The reports that follow an import, and the target for selectors and the other query options. */
#include "base/number.h"
#include "fuzz/target.h"

enum {
    MOST_REPEATS = 3 /* of under, exclude and hide */
};

struct question {
    struct profdb_query query;
    struct profdb_diff_options diff;
    const char *report;
    enum profdb_layout layout;
    const char *under[MOST_REPEATS + 1], *exclude[MOST_REPEATS + 1], *hide[MOST_REPEATS + 1];
};

/* Each is a report, or else an export. */
static const struct answer {
    const char *name;
    profdb_error *(*report)(profdb *db, const struct profdb_query *query, profdb_result **result);
    enum profdb_export_format format;
} answers[] = {
    {"top", .report = profdb_report_top},
    {"tree", .report = profdb_report_tree},
    {"callers", .report = profdb_report_callers},
    {"breakdown", .report = profdb_report_breakdown},
    {"calls", .report = profdb_report_calls},
    {"backtrace", .report = profdb_report_backtrace},
    {"graph", .report = profdb_report_graph},
    {"history", .report = profdb_report_history},
    {"json", .format = PROFDB_EXPORT_JSON},
    {"callgrind", .format = PROFDB_EXPORT_CALLGRIND},
    {"folded", .format = PROFDB_EXPORT_FOLDED},
    {"pprof", .format = PROFDB_EXPORT_PPROF},
    {"chrome", .format = PROFDB_EXPORT_CHROME},
    {"csv", .format = PROFDB_EXPORT_CSV},
    {"dot", .format = PROFDB_EXPORT_DOT},
    {"svg", .format = PROFDB_EXPORT_SVG},
    {"explain", .report = profdb_report_explain},
    {"growth", .report = profdb_report_growth},
    {"repeats", .report = profdb_report_repeats},
    {"html", .format = PROFDB_EXPORT_HTML},
    {"timeline", .report = profdb_report_timeline},
};

static profdb_error *render(struct workspace *space, const struct question *question,
                            profdb_result *result)
{
    struct profdb_render_options options = {
        .size = sizeof options, .layout = question->layout, .width = 80};
    profdb_error *err = profdb_render(result, &options, space->discard);
    profdb_result_free(result);
    return err;
}

static profdb_error *ask(struct workspace *space, const struct question *question)
{
    const struct answer *answer = answers;
    for (size_t i = 0; i < PROFDB_COUNT(answers); i++)
        if (strcmp(answers[i].name, question->report) == 0)
            answer = &answers[i];
    struct profdb_export_options options = {
        .size = sizeof options, .format = answer->format, .stream = space->discard};
    profdb_result *result;
    if (strcmp(question->report, "diff") == 0)
        PROFDB_TRY(profdb_report_diff(space->db, &question->query, &question->diff, &result));
    else if (answer->report)
        PROFDB_TRY(answer->report(space->db, &question->query, &result));
    else
        return profdb_export(space->db, &question->query, &options);
    return render(space, question, result);
}

/* A question may be refused, but the database is sound and nothing has failed. */
static profdb_error *unless_refusal(profdb_error *err, const struct question *question)
{
    enum profdb_code code = profdb_error_code(err);
    if (code != PROFDB_ERROR_USAGE && code != PROFDB_ERROR_NOT_FOUND &&
        code != PROFDB_ERROR_UNAVAILABLE && code != PROFDB_ERROR_LIMIT)
        return profdb_error_at(err, "%s", question->report);
    profdb_error_free(err);
    return NULL;
}

profdb_error *report_on_import(struct workspace *space, uint64_t choice)
{
    for (size_t i = 0; i < PROFDB_COUNT(answers); i++) {
        if (i && i != choice % PROFDB_COUNT(answers) && !space->thorough)
            continue;
        struct question question = {.query.size = sizeof question.query,
                                    .report = answers[i].name,
                                    .layout = (enum profdb_layout)((choice + i) % 4)};
        if (answers[i].report == profdb_report_callers ||
            answers[i].report == profdb_report_backtrace ||
            answers[i].report == profdb_report_breakdown ||
            answers[i].report == profdb_report_explain ||
            answers[i].report == profdb_report_growth || answers[i].report == profdb_report_calls)
            question.query.selector = "function~*";
        if (answers[i].report == profdb_report_growth)
            question.query.key = "duration";
        PROFDB_TRY(unless_refusal(ask(space, &question), &question));
    }
    return NULL;
}

static const char **free_place(const char **list)
{
    size_t i = 0;
    while (list[i] && i < MOST_REPEATS - 1)
        i++;
    return &list[i];
}

static void set_option(struct question *question, const char *name, const char *value)
{
    struct profdb_query *query = &question->query;
    int64_t by = query->by, sort = query->sort, layout = question->layout;
    const struct {
        const char *name;
        const char **text;
        int64_t *number;
        bool *flag;
    } options[] = {
        {"report", .text = &question->report},
        {"select", .text = &query->selector},
        {"run", .text = &query->run},
        {"thread", .text = &query->thread},
        {"metric", .text = &query->metric},
        {"sum", .text = &query->sum},
        {"within", .text = &query->within},
        {"old-selector", .text = &query->old_selector},
        {"new-selector", .text = &query->new_selector},
        {"merge-templates", .flag = &query->merge_templates},
        {"from", .text = &query->from},
        {"to", .text = &query->to},
        {"under", .text = free_place(question->under)},
        {"exclude", .text = free_place(question->exclude)},
        {"hide", .text = free_place(question->hide)},
        {"split", .text = &query->split},
        {"key", .text = &query->key},
        {"min", .text = &query->min},
        {"old", .text = &question->diff.old_run},
        {"new", .text = &question->diff.new_run},
        {"fail-above", .text = &question->diff.fail_above},
        {"noise", .text = &question->diff.noise},
        {"buckets", .number = &query->buckets},
        {"depth", .number = &query->depth},
        {"limit", .number = &query->limit},
        {"last", .number = &query->last},
        {"by", .number = &by},
        {"sort", .number = &sort},
        {"layout", .number = &layout},
        {"fold-recursion", .flag = &query->fold_recursion},
        {"flat", .flag = &query->flat},
        {"tree", .flag = &question->diff.tree},
    };
    for (size_t i = 0; i < PROFDB_COUNT(options); i++) {
        if (strcmp(options[i].name, name) != 0)
            continue;
        if (options[i].text)
            *options[i].text = value;
        else if (options[i].flag)
            *options[i].flag = true;
        else if (!profdb_number_integer(profdb_text_of(value), options[i].number))
            *options[i].number = 0;
    }
    query->by = (enum profdb_level)((uint64_t)by % 3);
    query->sort = (enum profdb_sort)((uint64_t)sort % 4);
    question->layout = (enum profdb_layout)((uint64_t)layout % 4);
}

/* A run of each kind, then one with the largest times, and one with attributes of every type. */
static profdb_error *import_runs(profdb *db)
{
    static const char *const files[] = {
        SOURCE_DIR "/tests/data/pprof/shop-cpu.pb.gz", FUZZ_DIR "/seeds/callgrind/shop",
        SOURCE_DIR "/tests/data/query/example.json",   FUZZ_DIR "/seeds/chrome/extremes",
        FUZZ_DIR "/seeds/chrome/attributes",
    };
    struct profdb_import_options options = {.size = sizeof options,
                                            .labels = (const char *[]){"branch=main", NULL}};
    for (size_t i = 0; i < PROFDB_COUNT(files); i++)
        PROFDB_TRY(profdb_import(db, (const char *[]){files[i], NULL}, &options, NULL));
    return NULL;
}

/* The input is lines of "OPTION VALUE". */
profdb_error *fuzz_query(struct workspace *space, struct profdb_text input)
{
    if (!space->has_runs)
        PROFDB_TRY(import_runs(space->db));
    space->has_runs = true;

    struct question question = {
        .query.size = sizeof question.query, .diff.size = sizeof question.diff, .report = "top"};
    PROFDB_AUTO(memory) char *lines = strndup(input.data, input.length);
    if (!lines)
        return profdb_error_no_memory();
    for (char *rest = lines, *value; (value = strsep(&rest, "\n"));) {
        const char *name = strsep(&value, " ");
        set_option(&question, name, value ? value : "");
    }
    question.query.under = question.under[0] ? question.under : NULL;
    question.query.exclude = question.exclude[0] ? question.exclude : NULL;
    question.query.hide = question.hide[0] ? question.hide : NULL;
    profdb_error *err = ask(space, &question);
    space->accepted += !err;
    return unless_refusal(err, &question);
}
