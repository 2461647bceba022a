/* The `growth` report: each function's self cost as a power of a key of the selected calls. */
#include "base/json_writer.h"
#include "query/analysis/check_command.h"
#include "query/analysis/growth_sample.h"
#include "query/analysis/power_fit.h"
#include "query/analysis/self_costs.h"
#include "query/answers.h"
#include "query/question/selector_text.h"
#include "query/rows/profile_rows.h"
#include "query/source/plan.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    FACTOR = 10, /* how far beyond the largest value the cost is projected */
    SHAPE_POINTS = 12,
    FEWEST_POINTS = 10, /* for a label that has a cost in less than half of the calls */
};

/* A smaller exponent changes the cost by less than a quarter at ten times the value. */
static const double least_growing_exponent = 0.1;
/* A row with this share of the cost gets a note if it cannot be fitted. */
static const double notable_share = 0.1;

/* Its `base` has no figures, so `compare_rows` decides the whole order. */
struct row {
    struct profdb_pending_row base;
    int64_t total;
    double projected;  /* the logarithm of its cost in one call */
    double share;      /* of the projected cost of all rows */
    uint32_t function; /* one of those that have the label */
    bool is_fitted;
};

struct report {
    struct profdb_profile profile;
    struct profdb_labels labels;
    struct profdb_self_costs scope;
    struct profdb_growth_sample sample;
    PROFDB_ARRAY(struct row) rows; /* the labels that have a cost, in their final order */
    struct profdb_buffer shape, command;
    profdb_result *result;
};

static void profdb_report_cleanup(struct report *report)
{
    profdb_row_list_cleanup(&report->profile.list);
    profdb_labels_cleanup(&report->labels);
    profdb_self_costs_cleanup(&report->scope);
    profdb_growth_sample_cleanup(&report->sample);
    free(report->rows.items);
    profdb_buffer_cleanup(&report->shape);
    profdb_buffer_cleanup(&report->command);
    profdb_result_free(report->result);
}

static profdb_error *fit_label(struct report *report, uint32_t label, struct profdb_power_fit *fit)
{
    PROFDB_TRY(profdb_task_poll(report->profile.list.task));
    struct profdb_points *points = &report->sample.costs.items[label].points;
    PROFDB_TRY(profdb_power_fit(&report->sample.read, points, fit));
    /* A few stalls can lie on a line by chance. */
    fit->found &= points->count >= MIN(FEWEST_POINTS, report->sample.read.count / 2);
    return NULL;
}

/* ---- Projecting ---- */

/* A label that cannot be fitted keeps its mean cost. */
static profdb_error *project(struct report *report, struct row *row)
{
    const struct profdb_growth_sample *sample = &report->sample;
    struct profdb_power_fit fit;
    PROFDB_TRY(fit_label(report, row->base.label, &fit));
    row->is_fitted = fit.found;
    row->projected =
        fit.found ? profdb_power_fit_at(&fit, log(sample->most) + log(FACTOR))
                  : log(fmax((double)row->total, 0) /
                        (double)MAX(sample->calls - sample->inherited + sample->unusable, 1));
    return NULL;
}

static profdb_error *add_up_labels(struct report *report)
{
    for (uint32_t label = 0; label < profdb_labels_count(&report->labels); label++)
        PROFDB_TRY(
            PROFDB_PUSH(&report->rows,
                        (struct row){.base = {.marked.figures = PROFDB_NO_FIGURES, .label = label},
                                     .total = PROFDB_UNKNOWN}));
    for (uint32_t i = 0; i < report->labels.question->functions->all.count; i++) {
        struct row *row = &report->rows.items[profdb_labels_plain(&report->labels, i)];
        PROFDB_TRY(profdb_number_add(&row->total, report->scope.of_function[i]));
        row->function = i;
    }
    size_t kept = 0;
    for (size_t i = 0; i < report->rows.count; i++)
        if (profdb_number_or_zero(report->rows.items[i].total))
            report->rows.items[kept++] = report->rows.items[i];
    report->rows.count = kept;
    return NULL;
}

static profdb_error *add_rows(struct report *report)
{
    PROFDB_TRY(add_up_labels(report));
    struct row *rows = report->rows.items;
    double largest = -DBL_MAX, sum = 0;
    for (size_t i = 0; i < report->rows.count; i++) {
        PROFDB_TRY(project(report, &rows[i]));
        largest = fmax(largest, rows[i].projected);
    }
    for (size_t i = 0; i < report->rows.count; i++)
        sum += exp(rows[i].projected - largest);
    for (size_t i = 0; i < report->rows.count; i++) {
        double share = sum > 0 ? exp(rows[i].projected - largest) / sum : 0;
        rows[i].share = share;
        /* What will matter is not too small, however little it costs now. */
        const struct profdb_cut *cut = report->profile.list.cut;
        rows[i].base.too_small = !profdb_cut_keeps(cut, rows[i].total) &&
                                 share * fabs((double)report->scope.total) < (double)cut->least;
        PROFDB_TRY(profdb_row_list_add(&report->profile.list, &rows[i].base));
    }
    PROFDB_SORT_WITH(&report->rows, profdb_row_list_compare, &report->profile.list);
    return NULL;
}

/* ---- Rows ---- */

static int compare_rows(const struct profdb_row_list *list, const void *a, const void *b)
{
    const struct row *left = a, *right = b;
    return PROFDB_ORDER(right->share, left->share)
               ?: profdb_labels_compare(((const struct profdb_profile *)list)->labels,
                                        left->base.label, right->base.label);
}

static profdb_error *merge_rows(struct profdb_row_list *list, const void *rows, size_t count,
                                void *others)
{
    (void)list;
    struct row *sum = others;
    for (const struct row *row = rows; count--; row++) {
        sum->share += row->share;
        PROFDB_TRY(profdb_number_add(&sum->total, row->total));
    }
    return NULL;
}

static struct profdb_value rounded(double number, double places)
{
    return profdb_value_real(round(number * pow(10, places)) / pow(10, places) + 0.0);
}

/* The mean cost in a call at evenly spaced values, from the least to the most. */
static profdb_error *write_shape(struct report *report, const struct profdb_power_fit *fit)
{
    const struct profdb_growth_sample *sample = &report->sample;
    profdb_buffer_clear(&report->shape);
    profdb_json_put_array(&report->shape, NULL);
    for (int i = 0; i < SHAPE_POINTS; i++) {
        double value = sample->least + (sample->most - sample->least) / (SHAPE_POINTS - 1) * i;
        double cost = profdb_cost_bins_at(&fit->bins, (float)log(value));
        profdb_json_put_integer(&report->shape, NULL, llround(fmin(cost, 9e18)));
    }
    profdb_json_end_array(&report->shape);
    return profdb_buffer_check(&report->shape);
}

static profdb_error *write_row(struct profdb_row_list *list, const void *pending,
                               const char *others, struct profdb_value *value)
{
    struct report *report = (struct report *)list;
    const struct row *row = pending;
    struct profdb_power_fit fit = {.found = false};
    PROFDB_TRY(profdb_profile_write_label(&report->profile, &row->base, others, &value));
    if (!others)
        PROFDB_TRY(fit_label(report, row->base.label, &fit));
    if (fit.found) {
        PROFDB_TRY(write_shape(report, &fit));
        value[0] = rounded(fit.curve.exponent, 3);
        value[1] = rounded(fit.quality, 3);
        value[4] = profdb_value_json(report->shape.data);
        value[5] = profdb_value_real(report->sample.least);
        value[6] = profdb_value_real(report->sample.most);
    }
    value[2] = profdb_value_integer(row->total);
    value[3] = rounded(row->share, 6);
    value[7] = profdb_value_boolean(true);
    value[8] = profdb_value_boolean(others);
    return NULL;
}

/* ---- Words ---- */

/* Whether `^KEY` has the outermost selected call's value in every call beneath it. */
static bool is_inherited_unchanged(const struct report *report)
{
    const struct profdb_question *question = report->labels.question;
    const bool *holders = question->key.own_holders ?: question->key.holders;
    for (size_t i = 0; i < question->functions->all.count; i++)
        if (holders[i] && report->scope.is_callee[i])
            return false;
    return question->key.kind == PROFDB_KEY_ATTRIBUTE;
}

/* The first row's self cost in ranges of the key or, where `breakdown` cannot give that, in all. */
static profdb_error *write_command(struct report *report)
{
    const struct profdb_question *question = report->labels.question;
    const struct profdb_query *query = &question->query;
    if (query->by != PROFDB_BY_FUNCTION || query->merge_templates ||
        !is_inherited_unchanged(report))
        return profdb_check_command(
            question,
            (struct profdb_check){"top", .arguments = (const char *[]){query->selector, NULL}},
            &report->command);
    PROFDB_AUTO(buffer) struct profdb_buffer function = {0}, key = {0};
    PROFDB_TRY(profdb_selector_append_function(&function, question->snapshot,
                                               report->rows.items->function));
    profdb_buffer_printf(&key, "%s%s", question->key.own_holders ? "" : "^", query->key);
    PROFDB_TRY(profdb_buffer_check(&key));
    const char *arguments[] = {function.data, key.data, NULL};
    return profdb_check_command(
        question, (struct profdb_check){"breakdown", arguments, "--buckets 10 --wide", true},
        &report->command);
}

/* What follows a value of the key. */
static const char *unit_of_key(const struct report *report)
{
    return profdb_key_is_time(&report->labels.question->key) ? " ns" : "";
}

static profdb_error *describe_row(struct report *report, const struct row *row)
{
    const char *key = profdb_buffer_string(&report->labels.question->key.name);
    struct profdb_power_fit fit;
    struct profdb_value label[PROFDB_LABEL_COLUMNS];
    PROFDB_TRY(fit_label(report, row->base.label, &fit));
    PROFDB_TRY(profdb_labels_values(&report->labels, row->base.label, label));
    struct profdb_text name = profdb_text_of(label->text);
    if (!fit.found)
        return profdb_result_note(report->result,
                                  "%.*s has too few or too scattered costs to tell whether it "
                                  "grows with %s, so it is projected at its mean cost",
                                  PROFDB_SHOW(name), key);
    if (!fit.is_significant || fit.curve.exponent < least_growing_exponent)
        return profdb_result_note(
            report->result,
            "%.*s does not grow with %s, and would still cost most at %d times the largest value",
            PROFDB_SHOW(name), key, FACTOR);
    return profdb_result_note(
        report->result,
        "%.*s grows as %s to the power %.1f%s: at %s=%.15g%s, %d times the largest "
        "value, it would have about %.0f%% of the cost",
        PROFDB_SHOW(name), key, fit.curve.exponent,
        fit.curve.fixed > 0 ? ", plus a fixed part" : "", key, report->sample.most * FACTOR,
        unit_of_key(report), FACTOR, 100 * row->share);
}

static profdb_error *add_notes(struct report *report)
{
    const struct profdb_growth_sample *sample = &report->sample;
    for (size_t i = 0; i < report->rows.count; i++) {
        const struct row *row = &report->rows.items[i];
        if (!i || (!row->is_fitted &&
                   (double)row->total >= notable_share * fabs((double)report->scope.total)))
            PROFDB_TRY(describe_row(report, row));
    }
    PROFDB_TRY(profdb_result_note(
        report->result,
        "the exponent, fit, projection and shape are estimates from %zu of %" PRId64
        " calls, with values from %.15g to %.15g%s",
        sample->read.count, sample->calls, sample->least, sample->most, unit_of_key(report)));
    if (sample->inherited)
        PROFDB_TRY(profdb_result_note(report->result,
                                      "%" PRId64
                                      " of those were inherited at a fork, and their cost "
                                      "counts as that of the others, which lowers the fit",
                                      sample->inherited));
    return sample->unusable
               ? profdb_result_note(
                     report->result,
                     "%" PRId64
                     " more %s no positive number for the key, and %s only in the totals",
                     sample->unusable, sample->unusable == 1 ? "call has" : "calls have",
                     sample->unusable == 1 ? "counts" : "count")
               : NULL;
}

static profdb_error *check_question(const struct profdb_question *question)
{
    if (!question->selector || !question->query.key)
        return PROFDB_BAD_USAGE("growth needs a selector and a key, such as parse and size");
    PROFDB_TRY(profdb_plan_require_calls(question));
    if (question->key.some_numeric)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_key_list(question->snapshot, true, &list));
    return PROFDB_BAD_USAGE("'%s' is never a number, so nothing grows with it; use breakdown%s%s",
                            profdb_buffer_string(&question->key.name),
                            list.length ? ", or a numeric key: " : "", profdb_buffer_string(&list));
}

profdb_error *profdb_answer_growth(struct profdb_question *question, profdb_result **result)
{
    static const struct profdb_column figures[] = {
        PROFDB_COLUMN("exponent", REAL), PROFDB_COLUMN("fit", REAL),
        PROFDB_FIGURE("total", COST),    PROFDB_COLUMN("projected", REAL),
        PROFDB_COLUMN("shape", JSON),    PROFDB_COLUMN("low", REAL),
        PROFDB_COLUMN("high", REAL),     PROFDB_COLUMN("estimated", BOOLEAN),
        PROFDB_COLUMN("others", BOOLEAN)};
    PROFDB_AUTO(report) struct report report = {.labels.question = question};
    PROFDB_TRY(check_question(question));
    PROFDB_TRY(profdb_self_costs_find(question, &report.scope, NULL));
    PROFDB_TRY(
        profdb_growth_sample_take(question, &report.labels, report.scope.calls, &report.sample));
    profdb_cut_set_total(&question->cut, report.scope.total);
    profdb_profile_init(&report.profile, &report.labels, PROFDB_PROFILE_TOP, sizeof(struct row));
    report.profile.list.break_tie = compare_rows;
    report.profile.list.merge = merge_rows;
    report.profile.list.write = write_row;
    PROFDB_TRY(add_rows(&report));
    if (report.rows.count)
        PROFDB_TRY(write_command(&report));

    struct profdb_summary summary = {.report = "growth",
                                     .total = report.scope.total,
                                     .columns = figures,
                                     .column_count = PROFDB_COUNT(figures),
                                     .command = report.command.data};
    PROFDB_TRY(profdb_labels_result(&report.labels, summary, &report.result));
    if (report.rows.count)
        PROFDB_TRY(add_notes(&report));
    PROFDB_TRY(profdb_row_list_append(&report.profile.list, report.result));
    *result = PROFDB_MOVE(report.result);
    return NULL;
}
