/* Every report, under random options, on random histories, against the oracle. */
#include "base/text.h"
#include "oracle.h"
#include "support/reports.h"

enum {
    HISTORIES = 24,
    PROBLEMS = 150, /* for each */
};

static bool n_is_one(const struct call *call)
{
    return call->n == 1;
}

static bool n_is_above_one(const struct call *call)
{
    return call->n > 1;
}

static bool n_is_not_two(const struct call *call)
{
    return call->n != ABSENT && call->n != 2;
}

static bool tag_is_x(const struct call *call)
{
    return call->tag == 'x';
}

static bool is_long(const struct call *call)
{
    return call->end - call->start >= 30;
}

static bool is_short(const struct call *call)
{
    return call->end - call->start < 6;
}

static const struct meaning meanings[] = {
    {"a", "a", NULL},
    {"b", "b", NULL},
    {"c", "c", NULL},
    {"f", "f", NULL},
    {"two.c", "cd", NULL},
    {"lib", "de", NULL},
    {"function~[ae]", "ae", NULL},
    {"library!=lib", "abc", NULL},
    {"n=1", "abcdef", n_is_one},
    {"function=a and n>1", "a", n_is_above_one},
    {"one.c and n!=2", "ab", n_is_not_two},
    {"in.tag=x", "abcdef", tag_is_x},
    /* Only single calls have these two. */
    {"duration>=30ns", "abcdef", is_long},
    {"function!=a and duration<6", "bcdef", is_short},
};

static report_function *const reports[REPORTS] = {profdb_report_top,       profdb_report_tree,
                                                  profdb_report_callers,   profdb_report_callers,
                                                  profdb_report_breakdown, profdb_report_calls};

/* Once in `odds`, a number from 1 to `most`; otherwise 0. */
static int sometimes(uint64_t *seed, int odds, int most)
{
    return draw(seed, odds) ? 0 : 1 + draw(seed, most);
}

static const struct meaning *draw_meaning(uint64_t *seed, bool sampled)
{
    return &meanings[draw(seed, (int)PROFDB_COUNT(meanings) - (sampled ? 2 : 0))];
}

static void draw_list(uint64_t *seed, bool sampled, const struct meaning **list)
{
    for (int count = sometimes(seed, 4, 2); count > 0; count--)
        *list++ = draw_meaning(seed, sampled);
}

static struct problem draw_problem(uint64_t *seed, const struct history *history, bool sampled)
{
    struct problem problem = {.sampled = sampled};
    enum report report = problem.report = (enum report)draw(seed, sampled ? CALLS : REPORTS);
    if (report == CALLERS || report == FLAT_CALLERS || draw(seed, 4))
        problem.selector = draw_meaning(seed, sampled);
    draw_list(seed, sampled, problem.under);
    draw_list(seed, sampled, problem.exclude);
    draw_list(seed, sampled, problem.hide);
    if (report < BREAKDOWN) {
        problem.by = (enum profdb_level)sometimes(seed, 3, 2);
        problem.fold = sometimes(seed, 3, 1);
    }
    if (report != CALLS)
        problem.key = (enum key)sometimes(seed, report == BREAKDOWN ? 1 : 4, KEYS - 1);
    problem.sort = (enum profdb_sort)sometimes(seed, 2, report == CALLS ? 2 : 3);
    problem.thread = sometimes(seed, 5, history->threads);
    problem.cpu = !sampled && sometimes(seed, 5, 1);
    if (!sampled && !problem.cpu && sometimes(seed, 3, 1)) {
        problem.from = draw(seed, history->end);
        problem.to = problem.from + 1 + draw(seed, history->end);
    }
    problem.percent = sometimes(seed, 4, 30);
    problem.limit = sometimes(seed, 4, report == TREE ? 12 : 4);
    if (report == TREE || report == CALLERS)
        problem.depth = sometimes(seed, 4, 5);
    return problem;
}

static const char *number_or_null(struct fixture *fixture, int number, const char *suffix)
{
    return number ? format_text(fixture, "%d%s", number, suffix) : NULL;
}

static const char *const *texts_of(const struct meaning *const *list, const char **texts)
{
    for (int i = 0; i < 2 && list[i]; i++)
        texts[i] = list[i]->text;
    return texts;
}

static void check_problem(struct fixture *fixture, const struct history *history,
                          const struct problem *problem, const char *place)
{
    static const char *const keys[KEYS] = {NULL, "n", "in.tag", "library"};
    const char *under[3] = {0}, *exclude[3] = {0}, *hide[3] = {0};
    const struct profdb_query query = {
        .size = sizeof query,
        .selector = problem->selector ? problem->selector->text : NULL,
        .thread = number_or_null(fixture, problem->thread, ""),
        .metric = problem->cpu ? "cpu" : NULL,
        .from = number_or_null(fixture, problem->from, "ns"),
        .to = number_or_null(fixture, problem->to, "ns"),
        .under = texts_of(problem->under, under),
        .exclude = texts_of(problem->exclude, exclude),
        .hide = texts_of(problem->hide, hide),
        .split = problem->report == BREAKDOWN ? NULL : keys[problem->key],
        .key = problem->report == BREAKDOWN ? keys[problem->key] : NULL,
        .by = problem->by,
        .fold_recursion = problem->fold,
        .flat = problem->report == FLAT_CALLERS,
        .sort = problem->sort,
        .min = number_or_null(fixture, problem->percent, "%"),
        .depth = problem->depth,
        .limit = problem->limit,
    };
    int total;
    report_function *report = reports[problem->report];
    const char *expected = solve(fixture, history, problem, &total);
    const char *rows = columns_text(fixture, report, &query, columns_of(problem->report));
    if (expected && strcmp(rows, expected) != 0)
        fail_msg("%s, report %d:\n     got %s\nexpected %s", place, problem->report, rows,
                 expected);
    assert_int_equal(strtol(summary_text(fixture, report, &query), NULL, 10), total);
}

static void check_histories(bool sampled)
{
    for (int number = 0; number < HISTORIES; number++) {
        void *fixture;
        struct history history;
        uint64_t seed = (uint64_t)number * 2 + sampled;
        assert_int_equal(fixture_setup(&fixture), 0);
        invent_history(&seed, &history);
        if (sampled)
            import_history_as_stacks(fixture, &history);
        else
            import_history(fixture, &seed, &history);
        for (int i = 0; i < PROBLEMS; i++) {
            struct problem problem = draw_problem(&seed, &history, sampled);
            check_problem(fixture, &history, &problem,
                          format_text(fixture, "history %d, problem %d", number, i));
        }
        assert_int_equal(fixture_teardown(&fixture), 0);
    }
}

static void reports_on_calls_follow_the_rule(void **state)
{
    (void)state;
    check_histories(false);
}

static void reports_on_stacks_follow_the_rule(void **state)
{
    (void)state;
    check_histories(true);
}

static void check_totals_view(struct fixture *fixture, enum profdb_level by, const char *view,
                              const char *column)
{
    const char *sql = format_text(
        fixture,
        "SELECT ifnull(%s, '(unknown)') || ' ' || calls || '/' || self || '/' || total FROM %s "
        "WHERE metric = 'wall' ORDER BY self DESC, total DESC, calls DESC, 1",
        column, view);
    assert_report(fixture, top, query_text(fixture, sql), .by = by);
}

/* In any order. */
static void assert_same_rows(struct fixture *fixture, const char *rows, const char *expected)
{
    assert_int_equal(strlen(rows), strlen(expected));
    struct profdb_text rest = profdb_text_of(expected), row;
    while (profdb_text_field(&rest, ',', &row))
        assert_contains(format_text(fixture, "%s,", rows),
                        format_text(fixture, "%.*s,", PROFDB_SHOW(profdb_text_trim(row))));
}

static void check_closures(struct fixture *fixture)
{
    const char *totals = "SELECT function.name || ' ' || sum(cost.self) FROM cost "
                         "JOIN metric ON metric.id = cost.metric AND metric.name = 'wall' "
                         "JOIN closure ON closure.descendant = cost.path "
                         "JOIN path ON path.id = closure.ancestor "
                         "JOIN function ON function.id = path.function GROUP BY function.id";
    const char *beneath_b = "SELECT function || ' ' || count(*) || '/' || sum(self) FROM calls "
                            "WHERE id IN (SELECT descendant FROM calls JOIN descendants"
                            "  ON call = id WHERE function = 'b') GROUP BY function";
    assert_same_rows(fixture, columns_text(fixture, profdb_report_top, QUERY(), "name total"),
                     query_text(fixture, totals));
    assert_same_rows(
        fixture,
        columns_text(fixture, profdb_report_top, QUERY(.selector = "b"), "name calls/self"),
        query_text(fixture, beneath_b));
}

static void check_backtrace(struct fixture *fixture, const struct history *history, int index)
{
    const char *id = format_text(fixture, "%d", (int)history->calls[index].id), *expected = "";
    for (int at = index; at != ABSENT; at = history->calls[at].parent) {
        const struct call *call = &history->calls[at];
        expected =
            format_text(fixture, "%s%s%s %d %d", expected, *expected ? ", " : "",
                        functions[call->function].name, call->start, call->end - call->start);
    }
    assert_columns(fixture, backtrace, "name start duration", expected, .selector = id);
    assert_query(fixture,
                 format_text(fixture,
                             "SELECT function || ' ' || start || ' ' || duration FROM ancestors "
                             "JOIN calls ON id = ancestor WHERE call = %s ORDER BY distance",
                             id),
                 expected);
}

static void views_give_the_figures_of_reports(void **state)
{
    (void)state;
    for (uint64_t number = 100; number < 110; number++) {
        void *fixture;
        struct history history;
        uint64_t seed = number;
        assert_int_equal(fixture_setup(&fixture), 0);
        invent_history(&seed, &history);
        import_history(fixture, &seed, &history);
        check_totals_view(fixture, PROFDB_BY_FUNCTION, "totals", "function");
        check_totals_view(fixture, PROFDB_BY_FILE, "file_totals", "file");
        check_totals_view(fixture, PROFDB_BY_LIBRARY, "library_totals", "library");
        check_closures(fixture);
        for (int i = 0; i < history.count; i += 3)
            check_backtrace(fixture, &history, i);
        assert_int_equal(fixture_teardown(&fixture), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_on_calls_follow_the_rule),
        cmocka_unit_test(reports_on_stacks_follow_the_rule),
        cmocka_unit_test(views_give_the_figures_of_reports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
