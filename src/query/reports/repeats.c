/* The `repeats` report: for each function, the calls whose attributes an earlier call had. */
#include "query/analysis/check_command.h"
#include "query/analysis/repeated_calls.h"
#include "query/analysis/self_costs.h"
#include "query/answers.h"
#include "query/question/selector_text.h"
#include "query/rows/profile_rows.h"
#include "query/source/plan.h"

enum {
    MOST_KEYS_SHOWN = 12
};

/* Its label is its function. Its only figure is the total, so `compare_counts` breaks ties. */
struct row {
    struct profdb_pending_row base;
    int64_t calls, repeated;
};

struct report {
    struct profdb_profile profile;
    struct profdb_labels labels;
    struct profdb_repeated_calls repeats;
    bool has_rows;
    bool has_forks; /* in a function with repeated calls */
    struct profdb_buffer command;
    profdb_result *result;
};

static void profdb_report_cleanup(struct report *report)
{
    profdb_row_list_cleanup(&report->profile.list);
    profdb_labels_cleanup(&report->labels);
    profdb_repeated_calls_cleanup(&report->repeats);
    profdb_buffer_cleanup(&report->command);
    profdb_result_free(report->result);
}

static int compare_counts(const struct profdb_row_list *list, const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    int order =
        PROFDB_ORDER(right->repeated, left->repeated) ?: PROFDB_ORDER(right->calls, left->calls);
    return order
               ?: profdb_labels_compare(((const struct profdb_profile *)list)->labels,
                                        left->base.label, right->base.label);
}

static profdb_error *merge_rows(struct profdb_row_list *list, const void *rows, size_t count,
                                void *others)
{
    struct report *report = (struct report *)list;
    PROFDB_AUTO(memory) bool *cut = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(cut, profdb_labels_count(&report->labels)));
    struct row *sum = others;
    PROFDB_TRY(profdb_profile_merge(list, rows, count, others));
    for (const struct row *row = rows; count--; row++) {
        cut[row->base.label] = true;
        sum->calls += row->calls;
        sum->repeated += row->repeated;
    }
    return profdb_repeated_calls_cost(&report->repeats, cut, &sum->base.marked.figures.total);
}

static profdb_error *write_row(struct profdb_row_list *list, const void *pending,
                               const char *others, struct profdb_value *value)
{
    struct report *report = (struct report *)list;
    const struct row *row = pending;
    PROFDB_TRY(profdb_profile_write_label(&report->profile, &row->base, others, &value));
    *value++ = profdb_value_integer(row->calls);
    *value++ = profdb_value_integer(row->calls - row->repeated);
    *value++ = profdb_value_integer(row->repeated);
    *value++ = profdb_value_integer(row->base.marked.figures.total);
    *value = profdb_value_boolean(others);
    return NULL;
}

/* A breakdown by all of a function's keys has a row for each distinct set. No other report
 * can start afresh in each call, so with `within` there is no command. */
static profdb_error *write_command(struct report *report, uint32_t function)
{
    const struct profdb_question *question = report->labels.question;
    PROFDB_AUTO(buffer) struct profdb_buffer selector = {0};
    PROFDB_AUTO(intern) struct profdb_intern keys = {0};
    PROFDB_AUTO(memory) bool *only = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(only, question->functions->all.count));
    bool too_many = false;
    only[function] = true;
    PROFDB_TRY(
        profdb_key_spellings(question->snapshot, only, false, MOST_KEYS_SHOWN, &keys, &too_many));
    if (too_many || question->within)
        return NULL;
    PROFDB_TRY(profdb_selector_append_function(&selector, question->snapshot, function));
    const char *arguments[MOST_KEYS_SHOWN + 2] = {selector.data};
    for (uint32_t i = 0; i < profdb_intern_count(&keys); i++)
        arguments[1 + i] = profdb_intern_text(&keys, i).data;
    return profdb_check_command(question,
                                (struct profdb_check){"breakdown", arguments, "--sort calls", true},
                                &report->command);
}

static profdb_error *add_rows(struct report *report)
{
    struct row first = {.repeated = 0};
    for (uint32_t i = 0; i < report->labels.question->functions->all.count; i++) {
        const struct profdb_repeat_counts *counts = &report->repeats.of_function[i];
        struct row row = {
            {.marked.figures = {PROFDB_UNKNOWN, PROFDB_UNKNOWN, counts->total}, .label = i},
            counts->calls,
            counts->repeated};
        if (!counts->calls)
            continue;
        report->has_forks |= counts->repeated && counts->has_copies;
        PROFDB_TRY(profdb_profile_add(&report->profile, &row.base));
        if (!report->has_rows || profdb_row_list_compare(&row, &first, &report->profile.list) < 0)
            first = row;
        report->has_rows = true;
    }
    return report->has_rows ? write_command(report, first.base.label) : NULL;
}

static profdb_error *add_note(struct report *report, int64_t total)
{
    const struct profdb_question *question = report->labels.question;
    int64_t cost;
    PROFDB_TRY(profdb_repeated_calls_cost(&report->repeats, NULL, &cost));
    if (!report->has_rows)
        return question->selected_none
                   ? NULL
                   : profdb_result_note(report->result, "no call here has attributes to compare; "
                                                        "record the parameters of a function");
    if (report->has_forks)
        PROFDB_TRY(profdb_result_note(report->result,
                                      "some of these calls forked, and their total is their own "
                                      "process's cost; the children's calls have their own rows"));
    if (cost <= 0 || total <= 0)
        return NULL;
    return profdb_result_note(
        report->result,
        "%.1f%% of the cost is in calls that repeat the attributes of an "
        "earlier call%s; a cache saves that only where those decide the result",
        100 * (double)cost / (double)total,
        question->within ? " within the same matching call" : "");
}

profdb_error *profdb_answer_repeats(struct profdb_question *question, profdb_result **result)
{
    static const struct profdb_column figures[] = {
        PROFDB_FIGURE("calls", COUNT), PROFDB_FIGURE("distinct", COUNT),
        PROFDB_FIGURE("repeated", COUNT), PROFDB_FIGURE("total", COST),
        PROFDB_COLUMN("others", BOOLEAN)};
    PROFDB_AUTO(report) struct report report = {.labels.question = question};
    PROFDB_AUTO(self_costs) struct profdb_self_costs scope = {0};
    PROFDB_TRY(profdb_plan_require_calls(question));
    PROFDB_TRY(profdb_repeated_calls_find(question, &report.repeats));
    PROFDB_TRY(profdb_self_costs_find(question, &scope, NULL));
    profdb_cut_set_total(&question->cut, scope.total);
    profdb_profile_init(&report.profile, &report.labels, PROFDB_PROFILE_FLAT_CALLERS,
                        sizeof(struct row));
    report.profile.list.break_tie = compare_counts;
    report.profile.list.merge = merge_rows;
    report.profile.list.write = write_row;
    PROFDB_TRY(add_rows(&report));

    struct profdb_summary summary = {.report = "repeats",
                                     .total = scope.total,
                                     .columns = figures,
                                     .column_count = PROFDB_COUNT(figures),
                                     .command = report.command.data};
    PROFDB_TRY(profdb_labels_result(&report.labels, summary, &report.result));
    PROFDB_TRY(add_note(&report, scope.total));
    PROFDB_TRY(profdb_row_list_append(&report.profile.list, report.result));
    *result = PROFDB_MOVE(report.result);
    return NULL;
}
