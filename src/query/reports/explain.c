/* The `explain` report: the conditions under which the selected calls cost more.
 *
 * They are found in a sample of the calls. Each is then put to all of them as a selector, so every
 * figure but `excess` is exact, and is what another report gives for that selector.
 */
#include "query/analysis/callees.h"
#include "query/analysis/causes.h"
#include "query/analysis/check_command.h"
#include "query/analysis/self_costs.h"
#include "query/answers.h"
#include "query/question/selector_text.h"
#include "query/source/plan.h"

#include <inttypes.h>
#include <math.h>

static const struct profdb_column columns[] = {
    PROFDB_COLUMN("selector", TEXT),     PROFDB_FIGURE("calls", COUNT),
    PROFDB_FIGURE("mean", COST),         PROFDB_FIGURE("rest_mean", COST),
    PROFDB_FIGURE("excess", COST),       PROFDB_COLUMN("callee", TEXT),
    PROFDB_COLUMN("estimated", BOOLEAN),
};

/* A smaller ratio of the means would be written as 1.0. */
static const double least_ratio_shown = 1.05;
/* A row's callee holds this many times as much of the extra cost as the next function. */
static const double least_lead = 2;

struct report {
    struct profdb_question *question;
    struct profdb_call_sample sample;
    struct profdb_causes causes;
    struct profdb_self_costs scope;
    struct profdb_selected_sum selected;
    PROFDB_ARRAY(struct profdb_part) parts; /* for each cause */
    struct profdb_part unexplained;
    bool has_low_mean; /* in some row, the mean does not show that the calls cost more */
    struct profdb_buffer condition, selector, command;
    profdb_result *result;
};

static void profdb_report_cleanup(struct report *report)
{
    profdb_call_sample_cleanup(&report->sample);
    profdb_causes_cleanup(&report->causes);
    profdb_self_costs_cleanup(&report->scope);
    for (size_t i = 0; i < report->parts.count; i++)
        profdb_self_costs_cleanup(&report->parts.items[i].costs);
    free(report->parts.items);
    profdb_self_costs_cleanup(&report->unexplained.costs);
    profdb_buffer_cleanup(&report->condition);
    profdb_buffer_cleanup(&report->selector);
    profdb_buffer_cleanup(&report->command);
    profdb_result_free(report->result);
}

/* ---- Some of the selected calls ---- */

/* Measures the calls that the report's `selector` picks. */
static profdb_error *measure_part(const struct report *report, struct profdb_part *part)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    struct profdb_query query = report->question->query;
    query.selector = report->selector.data;
    PROFDB_TRY(profdb_buffer_check(&report->selector));
    PROFDB_TRY(profdb_question_open(report->question->db, &query, NULL, &question));
    return profdb_self_costs_find(question, &part->costs, &part->selected);
}

static profdb_error *find_callees(const struct report *report, struct profdb_part *parts,
                                  size_t count)
{
    return profdb_callees_find(&report->sample, &report->scope,
                               report->question->functions->all.count, parts, count);
}

static struct profdb_text name_of(const struct report *report, struct profdb_callee callee)
{
    return profdb_function_table_get(report->question->functions, callee.function).name;
}

static bool has_clear_callee(const struct profdb_part *part)
{
    return part->callees[0].extra > least_lead * part->callees[1].extra;
}

static void append_callees(const struct report *report, const struct profdb_part *part,
                           const char *of, struct profdb_buffer *note)
{
    const struct profdb_callee *callees = part->callees;
    if (callees[0].extra > 0)
        profdb_buffer_printf(note, "; %.0f%% of %s is in %.*s",
                             100 * callees[0].extra / part->extra, of,
                             PROFDB_SHOW(name_of(report, callees[0])));
    if (callees[1].extra > 0 && !has_clear_callee(part))
        profdb_buffer_printf(note, ", and %.0f%% in %.*s", 100 * callees[1].extra / part->extra,
                             PROFDB_SHOW(name_of(report, callees[1])));
}

/* ---- Rows ---- */

static void append_ratio(struct profdb_buffer *note, double ratio)
{
    profdb_buffer_printf(note, "%.*f times", ratio < 10, ratio);
}

static profdb_error *write_selectors(struct report *report, const struct profdb_cause *cause)
{
    const struct profdb_question *question = report->question;
    profdb_buffer_clear(&report->condition);
    profdb_buffer_clear(&report->selector);
    for (size_t i = 0; i < 2 && cause->suspect.tests[i].feature; i++) {
        profdb_buffer_puts(&report->condition, i ? " and " : "");
        PROFDB_TRY(
            profdb_test_append(&report->sample, &cause->suspect.tests[i], &report->condition));
    }
    PROFDB_TRY(profdb_selector_append_operand(&report->selector, question->snapshot,
                                              question->query.selector));
    profdb_buffer_printf(&report->selector, " and %s", report->condition.data);
    return profdb_buffer_check(&report->selector);
}

/* The cause's excess is scaled from the sample to all the calls. Under recursion one selected
 * call's total includes another's, so it is also scaled from the sum of the totals to the cost they
 * cover. */
static double excess_of(const struct report *report, const struct profdb_part *part)
{
    double excess =
        part->cause->excess * (double)report->sample.selected / (double)report->sample.calls.count;
    bool is_nested = part->selected.sum > part->costs.total && part->costs.total > 0;
    return is_nested ? excess * (double)part->costs.total / (double)part->selected.sum : excess;
}

static int compare_excess(const void *a, const void *b, void *report)
{
    return PROFDB_ORDER(excess_of(report, b), excess_of(report, a));
}

static profdb_error *measure_causes(struct report *report)
{
    PROFDB_TRY(PROFDB_EXTEND(&report->parts, report->causes.found.count));
    for (size_t i = 0; i < report->parts.count; i++) {
        report->parts.items[i].cause = &report->causes.found.items[i];
        PROFDB_TRY(write_selectors(report, report->parts.items[i].cause));
        PROFDB_TRY(measure_part(report, &report->parts.items[i]));
    }
    PROFDB_SORT_WITH(&report->parts, compare_excess, report);
    return find_callees(report, report->parts.items, report->parts.count);
}

static profdb_error *describe_row(struct report *report, const struct profdb_part *part,
                                  int64_t rest_mean)
{
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    double outlier_share = part->cause->outlier_share;
    double ratio = (double)part->selected.sum / (double)MAX(part->selected.calls, 1) /
                   (double)MAX(rest_mean, 1);
    bool is_first = part == report->parts.items;
    report->has_low_mean |= rest_mean > 0 && ratio < least_ratio_shown;
    if (!is_first && outlier_share == 0)
        return NULL;
    profdb_buffer_printf(&note, "calls where %s cost ", report->condition.data);
    if (outlier_share > 0) {
        profdb_buffer_printf(
            &note, "far more than usual more often than the rest: about %.2g%% of them do",
            100 * outlier_share);
    } else if (rest_mean > 0 && ratio >= least_ratio_shown) {
        append_ratio(&note, ratio);
        profdb_buffer_puts(&note, " as much as the rest");
    } else {
        profdb_buffer_puts(&note, "more than similar calls");
    }
    if (is_first)
        append_callees(report, part, "the difference", &note);
    PROFDB_TRY(profdb_buffer_check(&note));
    return profdb_result_note(report->result, "%s", note.data);
}

static profdb_error *append_row(struct report *report, const struct profdb_part *part)
{
    const struct profdb_call_sample *sample = &report->sample;
    int64_t rest_sum = sample->sum;
    PROFDB_TRY(write_selectors(report, part->cause));
    PROFDB_TRY(profdb_number_add(&rest_sum, -part->selected.sum));
    int64_t rest_mean = profdb_mean(rest_sum, sample->selected - part->selected.calls);
    PROFDB_TRY(describe_row(report, part, rest_mean));
    return PROFDB_APPEND(
        report->result, profdb_value_text(report->condition.data),
        profdb_value_integer(part->selected.calls),
        profdb_value_integer(profdb_mean(part->selected.sum, part->selected.calls)),
        profdb_value_integer(rest_mean),
        profdb_value_integer(llround(fmin(excess_of(report, part), 9e18))),
        profdb_value_text(has_clear_callee(part) ? name_of(report, part->callees[0]).data : NULL),
        profdb_value_boolean(true));
}

/* ---- Notes ---- */

static bool is_too_few(const struct report *report, double calls)
{
    return !report->parts.count && calls < report->causes.fewest_calls;
}

static profdb_error *describe_no_rows(struct report *report)
{
    const struct profdb_call_sample *sample = &report->sample;
    if (!sample->features.count || sample->selected / 2 < PROFDB_FEWEST_CALLS)
        return profdb_result_note(report->result,
                                  "no key tells these %" PRId64
                                  " calls apart, or they are too few; record their parameters, or "
                                  "a caller's, as attributes",
                                  sample->selected);
    if (is_too_few(report, (double)sample->selected))
        return profdb_result_note(report->result,
                                  "%" PRId64 " calls are too few to tell whether a key explains "
                                  "their cost; with these keys that takes about %.0f",
                                  sample->selected, ceil(report->causes.fewest_calls / 10) * 10);
    PROFDB_TRY(profdb_result_note(
        report->result, "no key explains why some of these %" PRId64 " calls cost more than others",
        sample->selected));
    for (size_t i = 0; i < sample->features.count; i++) {
        uint32_t key = sample->features.items[i].key;
        size_t callers = sample->clusters.items[key].count;
        if (callers && is_too_few(report, (double)callers))
            return profdb_result_note(
                report->result,
                "%.*s comes from only %zu %s, too few to tell it from other differences between "
                "callers; `breakdown` shows the cost by its values",
                PROFDB_SHOW(profdb_intern_text(&sample->keys, key)), callers,
                callers == 1 ? "caller" : "callers");
    }
    return NULL;
}

static profdb_error *describe_tail(struct report *report)
{
    const struct profdb_causes *causes = &report->causes;
    size_t count = causes->unexplained.count;
    struct profdb_part *part = &report->unexplained;
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    profdb_buffer_clear(&report->selector);
    for (size_t i = 0; i < count; i++)
        profdb_buffer_printf(&report->selector, "%s@id=%" PRId64, i ? " or " : "",
                             causes->unexplained.items[i]);
    PROFDB_TRY(measure_part(report, part));
    PROFDB_TRY(find_callees(report, part, 1));
    profdb_buffer_printf(&note, "no key %s %zu of the slowest calls, such as @id=%" PRId64,
                         is_too_few(report, (double)report->sample.selected) ? "was found for"
                                                                             : "explains",
                         count, causes->unexplained.items[0]);
    if (causes->unexplained_ratio > 0) {
        profdb_buffer_puts(&note, ", at ");
        append_ratio(&note, causes->unexplained_ratio);
        profdb_buffer_puts(&note, " the cost of similar calls");
    }
    append_callees(report, part, "their extra cost", &note);
    PROFDB_TRY(profdb_buffer_check(&note));
    return profdb_result_note(report->result, "%s", note.data);
}

static profdb_error *add_notes(struct report *report, size_t shown)
{
    const struct profdb_call_sample *sample = &report->sample;
    size_t found = report->causes.found.count;
    if (!found && sample->selected)
        PROFDB_TRY(describe_no_rows(report));
    if (report->has_low_mean)
        PROFDB_TRY(profdb_result_note(report->result,
                                      "a mean may be no higher than the rest's, because rows are "
                                      "found among similar calls, with stalls set aside"));
    if (report->causes.unexplained.count)
        PROFDB_TRY(describe_tail(report));
    if (shown < found)
        PROFDB_TRY(profdb_result_note(report->result, "these are the first %zu of %zu conditions",
                                      shown, found));
    if (report->causes.is_cut_short)
        PROFDB_TRY(profdb_result_note(report->result,
                                      "the search stopped before it had found every condition; to "
                                      "see more, leave these out of the selector with `not`"));
    if (report->selected.has_copies)
        PROFDB_TRY(profdb_result_note(report->result,
                                      "some of these calls forked, and each is judged by its own "
                                      "process's cost; for the children's, explain a function "
                                      "that they call"));
    if (sample->values_left_out)
        PROFDB_TRY(profdb_result_note(
            report->result,
            "the attributes have too much text, so some of their rarer values were not tried"));
    if (sample->keys_left_out)
        PROFDB_TRY(profdb_result_note(report->result, "only the %d most common keys were tried",
                                      PROFDB_MOST_KEYS_TRIED));
    if (!found)
        return NULL;
    if ((int64_t)sample->calls.count == sample->selected)
        return profdb_result_note(report->result,
                                  "the excess is an estimate, against otherwise similar calls");
    return profdb_result_note(
        report->result,
        "the excess is an estimate, against otherwise similar calls, from %zu of the %" PRId64
        " calls",
        sample->calls.count, sample->selected);
}

profdb_error *profdb_answer_explain(struct profdb_question *question, profdb_result **result)
{
    PROFDB_AUTO(report) struct report report = {.question = question};
    if (!question->selector)
        return PROFDB_BAD_USAGE("explain needs a selector; name the function whose calls are slow");
    PROFDB_TRY(profdb_plan_require_calls(question));
    PROFDB_TRY(profdb_self_costs_find(question, &report.scope, &report.selected));
    PROFDB_TRY(profdb_call_sample_take(question, report.selected, &report.sample));
    PROFDB_TRY(profdb_causes_find(&report.sample, &question->db->task, &report.causes));
    PROFDB_TRY(measure_causes(&report));
    if (report.parts.count) {
        PROFDB_TRY(write_selectors(&report, report.parts.items->cause));
        const char *arguments[] = {report.selector.data, "function", NULL};
        PROFDB_TRY(profdb_check_command(
            question, (struct profdb_check){"breakdown", .arguments = arguments}, &report.command));
    }
    struct profdb_summary summary = {.report = "explain",
                                     .total = report.scope.total,
                                     .columns = columns,
                                     .column_count = PROFDB_COUNT(columns),
                                     .command = report.command.data};
    PROFDB_TRY(profdb_question_result(question, summary, &report.result));
    size_t shown = (size_t)MIN((int64_t)report.causes.found.count, question->cut.limit);
    for (size_t i = 0; i < shown; i++)
        PROFDB_TRY(append_row(&report, &report.parts.items[i]));
    PROFDB_TRY(add_notes(&report, shown));
    *result = PROFDB_MOVE(report.result);
    return NULL;
}
