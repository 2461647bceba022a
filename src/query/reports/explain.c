/* The `explain` report: the conditions under which the selected calls cost more.
 *
 * They are found in a sample of the calls. Each is then put to all of them as a selector, so every
 * figure but `excess` is exact, and is what another report gives for that selector.
 */
#include "query/analysis/causes.h"
#include "query/analysis/check_command.h"
#include "query/analysis/self_costs.h"
#include "query/answers.h"
#include "query/question/selector_text.h"
#include "query/rewrite/walk.h"

#include <inttypes.h>
#include <math.h>

static const struct profdb_column columns[] = {
    {"selector", PROFDB_MEASURE_NONE},  {"calls", PROFDB_MEASURE_COUNT},
    {"mean", PROFDB_MEASURE_COST},      {"rest_mean", PROFDB_MEASURE_COST},
    {"excess", PROFDB_MEASURE_COST},    {"callee", PROFDB_MEASURE_NONE},
    {"estimated", PROFDB_MEASURE_NONE},
};

struct report {
    struct profdb_question *question;
    struct profdb_call_sample sample;
    struct profdb_causes causes;
    struct profdb_self_costs scope;
    struct profdb_buffer condition, selector, command;
    profdb_result *result;
};

static void profdb_report_cleanup(struct report *report)
{
    profdb_call_sample_cleanup(&report->sample);
    profdb_causes_cleanup(&report->causes);
    profdb_self_costs_cleanup(&report->scope);
    profdb_buffer_cleanup(&report->condition);
    profdb_buffer_cleanup(&report->selector);
    profdb_buffer_cleanup(&report->command);
    profdb_result_free(report->result);
}

/* ---- Some of the selected calls ---- */

struct part {
    int64_t calls, sum;
    const char *callee;  /* NULL if no function costs more in them than in the rest */
    double callee_share; /* of their extra cost */
};

static profdb_error *add_up_calls(struct profdb_question *question, struct part *part)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame || step->figures.total == PROFDB_UNKNOWN)
            continue;
        part->calls++;
        PROFDB_TRY(profdb_number_add(&part->sum, step->figures.total));
    }
    return NULL;
}

static double for_each_call(const struct profdb_self_costs *costs, size_t function)
{
    return (double)profdb_number_or_zero(costs->of_function[function]) /
           (double)MAX(costs->outermost, 1);
}

static profdb_error *find_callee(const struct report *report, struct profdb_question *question,
                                 struct part *part)
{
    const struct profdb_function_table *functions = report->question->functions;
    PROFDB_AUTO(self_costs) struct profdb_self_costs own = {0};
    PROFDB_TRY(profdb_self_costs_find(question, &own));
    double most = 0, all = 0;
    for (uint32_t i = 0; i < functions->all.count; i++) {
        double extra = for_each_call(&own, i) - for_each_call(&report->scope, i);
        all += fmax(extra, 0);
        if (extra > most) {
            most = extra;
            part->callee = profdb_function_table_get(functions, i).name.data;
        }
    }
    part->callee_share = all > 0 ? most / all : 0;
    return NULL;
}

/* Measures the calls that the report's `selector` picks. */
static profdb_error *measure_part(const struct report *report, struct part *part)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    struct profdb_query query = report->question->query;
    query.selector = report->selector.data;
    PROFDB_TRY(profdb_buffer_check(&report->selector));
    PROFDB_TRY(profdb_question_open(report->question->db, &query, NULL, &question));
    PROFDB_TRY(add_up_calls(question, part));
    return find_callee(report, question, part);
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

static profdb_error *describe_row(struct report *report, const struct part *part, int64_t rest_mean)
{
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    profdb_buffer_printf(&note, "calls where %s cost ", report->condition.data);
    if (rest_mean > 0 && profdb_mean(part->sum, part->calls) > rest_mean) {
        append_ratio(&note, (double)part->sum / (double)part->calls / (double)rest_mean);
        profdb_buffer_puts(&note, " as much as the rest");
    } else {
        profdb_buffer_puts(&note, "more than similar calls");
    }
    if (part->callee)
        profdb_buffer_printf(&note, "; %.0f%% of the difference is in %.*s",
                             100 * part->callee_share, PROFDB_SHOW(profdb_text_of(part->callee)));
    PROFDB_TRY(profdb_buffer_check(&note));
    return profdb_result_note(report->result, "%s", note.data);
}

static profdb_error *append_row(struct report *report, const struct profdb_cause *cause)
{
    const struct profdb_call_sample *sample = &report->sample;
    struct part part = {.calls = 0};
    int64_t rest_sum = sample->sum;
    PROFDB_TRY(write_selectors(report, cause));
    PROFDB_TRY(measure_part(report, &part));
    PROFDB_TRY(profdb_number_add(&rest_sum, -part.sum));
    int64_t rest_mean = profdb_mean(rest_sum, sample->selected - part.calls);
    double excess = cause->excess * (double)sample->selected / (double)sample->calls.count;
    if (cause == report->causes.found.items)
        PROFDB_TRY(describe_row(report, &part, rest_mean));
    return PROFDB_APPEND(
        report->result, profdb_value_text(report->condition.data), profdb_value_integer(part.calls),
        profdb_value_integer(profdb_mean(part.sum, part.calls)), profdb_value_integer(rest_mean),
        profdb_value_integer(llround(fmin(excess, 9e18))), profdb_value_text(part.callee),
        profdb_value_boolean(true));
}

/* ---- Notes ---- */

static profdb_error *describe_tail(struct report *report)
{
    const struct profdb_causes *causes = &report->causes;
    size_t count = causes->unexplained.count;
    struct part part = {.calls = 0};
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    profdb_buffer_clear(&report->selector);
    for (size_t i = 0; i < count; i++)
        profdb_buffer_printf(&report->selector, "%s@id=%" PRId64, i ? " or " : "",
                             causes->unexplained.items[i]);
    PROFDB_TRY(measure_part(report, &part));
    profdb_buffer_printf(&note, "no key explains %zu of the slowest calls, such as @id=%" PRId64,
                         count, causes->unexplained.items[0]);
    if (causes->unexplained_ratio > 0) {
        profdb_buffer_puts(&note, ", at ");
        append_ratio(&note, causes->unexplained_ratio);
        profdb_buffer_puts(&note, " the cost of similar calls");
    }
    if (part.callee)
        profdb_buffer_printf(&note, "; %.0f%% of their extra cost is in %.*s",
                             100 * part.callee_share, PROFDB_SHOW(profdb_text_of(part.callee)));
    PROFDB_TRY(profdb_buffer_check(&note));
    return profdb_result_note(report->result, "%s", note.data);
}

static profdb_error *add_notes(struct report *report, size_t shown)
{
    const struct profdb_call_sample *sample = &report->sample;
    size_t found = report->causes.found.count;
    if (!found && sample->selected)
        PROFDB_TRY(profdb_result_note(
            report->result,
            sample->features.count && sample->selected / 2 >= PROFDB_FEWEST_CALLS
                ? "no key explains why some of these %" PRId64 " calls cost more than others"
                : "no key tells these %" PRId64 " calls apart, or they are too few; "
                  "record their parameters, or a caller's, as attributes",
            sample->selected));
    if (report->causes.unexplained.count)
        PROFDB_TRY(describe_tail(report));
    if (shown < found)
        PROFDB_TRY(profdb_result_note(report->result, "these are the first %zu of %zu conditions",
                                      shown, found));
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
    PROFDB_TRY(profdb_call_sample_take(question, &report.sample));
    PROFDB_TRY(profdb_causes_find(&report.sample, &question->db->task, &report.causes));
    PROFDB_TRY(profdb_self_costs_find(question, &report.scope));
    if (report.causes.found.count) {
        PROFDB_TRY(write_selectors(&report, report.causes.found.items));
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
        PROFDB_TRY(append_row(&report, &report.causes.found.items[i]));
    PROFDB_TRY(add_notes(&report, shown));
    *result = PROFDB_MOVE(report.result);
    return NULL;
}
