/* The `breakdown` report: the selected calls by the values of keys, or by numeric ranges. */
#include "query/reports/breakdown.h"

#include "base/json_writer.h"
#include "base/limits.h"
#include "query/answers.h"
#include "query/reports/no_match.h"

void profdb_breakdown_free(void *context)
{
    struct profdb_breakdown *breakdown = context;
    if (!breakdown)
        return;
    profdb_buckets_cleanup(&breakdown->buckets);
    profdb_value_groups_cleanup(&breakdown->groups);
    profdb_buffer_cleanup(&breakdown->name);
    profdb_buffer_cleanup(&breakdown->array);
    profdb_buffer_cleanup(&breakdown->scratch);
    free(breakdown);
}

static bool has_buckets(const struct profdb_breakdown *breakdown)
{
    return breakdown->question->query.buckets != 0;
}

/* The next key's part of a group's value. */
static struct profdb_text take_value(const struct profdb_breakdown *breakdown,
                                     struct profdb_text *rest)
{
    return breakdown->question->more_keys.count ? profdb_combination_take(rest) : *rest;
}

/* ---- Grouping and sorting ---- */

static void regroup_by_range(void *context, struct profdb_group_value *value)
{
    struct profdb_breakdown *breakdown = context;
    bool is_absent = value->text && !value->number;
    if (is_absent)
        return;
    breakdown->range = profdb_buckets_find(&breakdown->buckets, *value);
    *value = (struct profdb_group_value){(const char *)&breakdown->range, sizeof breakdown->range};
}

static uint32_t range_of(struct profdb_text value)
{
    uint32_t range = PROFDB_NONE;
    if (value.length == sizeof range)
        memcpy(&range, value.data, sizeof range);
    return range;
}

static bool is_of_single_calls(enum profdb_sort sort)
{
    return sort >= PROFDB_SORT_MIN && sort <= PROFDB_SORT_MAX;
}

static struct profdb_rank rank_of(void *context, struct profdb_group_value value,
                                  const int64_t *statistics)
{
    const struct profdb_breakdown *breakdown = context;
    enum profdb_sort sort = breakdown->question->query.sort;
    int64_t total = statistics[PROFDB_STATISTIC_TOTAL], self = statistics[PROFDB_STATISTIC_SELF];
    if (sort == PROFDB_SORT_VALUE && !has_buckets(breakdown))
        return (struct profdb_rank){0, 0};
    if (is_of_single_calls(sort))
        return (struct profdb_rank){statistics[sort - PROFDB_SORT_MIN + PROFDB_STATISTIC_MIN],
                                    ~total};
    if (sort == PROFDB_SORT_CALLS)
        return (struct profdb_rank){statistics[PROFDB_STATISTIC_CALLS], ~total};
    if (sort == PROFDB_SORT_SELF)
        return (struct profdb_rank){self, ~total};
    if (sort != PROFDB_SORT_TOTAL && has_buckets(breakdown)) {
        struct profdb_text rest = profdb_group_value_text(value),
                           range = take_value(breakdown, &rest);
        return (struct profdb_rank){-(int64_t)range_of(range) - !range.length,
                                    sort == PROFDB_SORT_VALUE ? 0 : ~total};
    }
    return (struct profdb_rank){total, ~self};
}

/* ---- Rows ---- */

/* `json` is followed by a NUL. A number that neither type holds exactly stays JSON. */
static struct profdb_value typed(struct profdb_text json, struct profdb_buffer *scratch)
{
    int64_t integer;
    double real;
    if (profdb_number_integer(json, &integer))
        return profdb_value_integer(integer);
    if (profdb_text_is(json, "true") || profdb_text_is(json, "false"))
        return profdb_value_boolean(json.data[0] == 't');
    if (profdb_number_real(json, &real)) {
        profdb_buffer_clear(scratch);
        profdb_number_append_real(scratch, real);
        if (profdb_number_compare(profdb_buffer_text(scratch), json) == 0)
            return profdb_value_real(real);
    }
    return profdb_value_json(json.data);
}

static void append_bound(struct profdb_breakdown *breakdown, struct profdb_text bound)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    bool is_time = profdb_key_is_time(&breakdown->question->key);
    size_t unit = 0;
    while (is_time && unit + 1 < PROFDB_COUNT(units) && profdb_text_strip_suffix(&bound, "000"))
        unit++;
    profdb_buffer_append(&breakdown->name, bound);
    profdb_buffer_puts(&breakdown->name, is_time ? units[unit] : "");
}

/* `bounds` are the columns `low` and `high`. */
static void append_range(struct profdb_breakdown *breakdown, uint32_t range,
                         struct profdb_value *bounds)
{
    if (range == PROFDB_NONE) {
        profdb_buffer_puts(&breakdown->name, "(not a number)");
        return;
    }
    for (uint32_t i = 0; i < 2; i++) {
        struct profdb_text bound = profdb_intern_text(&breakdown->buckets.bounds, range + i);
        profdb_buffer_puts(&breakdown->name, i ? ", " : "[");
        append_bound(breakdown, bound);
        bounds[i] = typed(bound, &breakdown->scratch);
    }
    profdb_buffer_put(&breakdown->name, ')');
}

/* Adds one key's value to the row's name, and to the JSON array of its values. */
static void append_value(struct profdb_breakdown *breakdown, struct profdb_text value,
                         bool is_range, struct profdb_value *bounds)
{
    struct profdb_buffer *name = &breakdown->name, *array = &breakdown->array;
    profdb_buffer_puts(name, array->length ? ", " : "");
    profdb_buffer_put(array, array->length ? ',' : '[');
    size_t start = name->length;
    if (!value.length) {
        profdb_buffer_puts(name, "(absent)");
        profdb_buffer_puts(array, "null");
    } else if (is_range) {
        append_range(breakdown, range_of(value), bounds);
        profdb_json_quote(array, profdb_text_of(profdb_buffer_string(name) + start));
    } else if (value.data[0] == '"') {
        profdb_buffer_append_utf8(name, value.length > 1 ? profdb_key_plain(value)
                                                         : profdb_text_of("\"\""));
        profdb_json_quote(array, profdb_key_plain(value));
    } else {
        profdb_buffer_append_utf8(name, value);
        profdb_buffer_append_utf8(array, value);
    }
}

/* The column `value` of a group whose name and array have been made. */
static struct profdb_value value_of(struct profdb_breakdown *breakdown, struct profdb_text group)
{
    if (breakdown->question->more_keys.count)
        return profdb_value_json(profdb_buffer_string(&breakdown->array));
    if (!group.length)
        return (struct profdb_value){.type = PROFDB_NULL};
    if (!has_buckets(breakdown) && group.data[0] != '"')
        return typed(group, &breakdown->scratch);
    return profdb_value_text(group.length > 1 ? profdb_buffer_string(&breakdown->name) : "");
}

static profdb_error *show_group(struct profdb_breakdown *breakdown, int64_t *statistics,
                                struct profdb_value *values)
{
    struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    PROFDB_TRY(profdb_row_sorter_take(&breakdown->groups.rows, &row));
    breakdown->groups.count--;
    breakdown->groups.shown--;
    profdb_buffer_clear(&breakdown->name);
    profdb_buffer_clear(&breakdown->array);
    struct profdb_text rest = row.text;
    for (size_t i = 0; i <= breakdown->question->more_keys.count; i++)
        append_value(breakdown, take_value(breakdown, &rest), !i && has_buckets(breakdown),
                     values + 2);
    profdb_buffer_put(&breakdown->array, ']');
    values[0] = profdb_value_text(profdb_buffer_string(&breakdown->name));
    values[1] = value_of(breakdown, row.text);
    PROFDB_TRY(profdb_buffer_check(&breakdown->scratch));
    PROFDB_TRY(profdb_buffer_check(&breakdown->array));
    return profdb_buffer_check(&breakdown->name);
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct profdb_breakdown *breakdown = context;
    row->ended = !breakdown->groups.count;
    if (row->ended)
        return NULL;
    int64_t statistics[PROFDB_STATISTICS] = {0};
    bool others = !breakdown->groups.shown;
    if (others) {
        memcpy(statistics, breakdown->groups.others, sizeof statistics);
        row->values[0] = profdb_value_text(
            profdb_cut_others_name(&breakdown->others_name, breakdown->groups.count));
        breakdown->groups.count = 0;
    } else {
        PROFDB_TRY(show_group(breakdown, statistics, row->values));
    }
    struct profdb_value *value = row->values + (has_buckets(breakdown) ? 4 : 2);
    for (size_t i = 0; i < PROFDB_STATISTICS; i++)
        *value++ = profdb_value_integer(statistics[i]);
    *value = profdb_value_boolean(others);
    row->last_sibling = !breakdown->groups.count;
    return NULL;
}

static profdb_error *new_result(const struct profdb_breakdown *breakdown, profdb_result **result)
{
    static const char *const statistics[PROFDB_STATISTICS] = {
        "calls", "self", "total", "min", "mean", "p50", "p95", "p99", "max"};
    const struct profdb_question *question = breakdown->question;
    enum profdb_measure measure =
        profdb_key_is_time(&question->key) ? PROFDB_MEASURE_TIME : PROFDB_MEASURE_NONE;
    struct profdb_column columns[PROFDB_STATISTICS + 5] = {
        PROFDB_COLUMN("name", TEXT),
        {"value", question->more_keys.count ? PROFDB_MEASURE_NONE : measure, PROFDB_NULL},
        {"low", measure, PROFDB_NULL},
        {"high", measure, PROFDB_NULL}};
    size_t count = has_buckets(breakdown) ? 4 : 2;
    for (size_t i = 0; i < PROFDB_STATISTICS; i++)
        columns[count++] = (struct profdb_column){
            statistics[i], i ? PROFDB_MEASURE_COST : PROFDB_MEASURE_COUNT, PROFDB_INTEGER};
    columns[count++] = (struct profdb_column)PROFDB_COLUMN("others", BOOLEAN);
    PROFDB_AUTO(buffer) struct profdb_buffer keys = {0};
    for (size_t i = 0; i < question->more_keys.count; i++)
        profdb_buffer_printf(&keys, "%s, %s", i ? "" : profdb_buffer_string(&question->key.name),
                             profdb_buffer_string(&question->more_keys.items[i].name));
    PROFDB_TRY(profdb_buffer_check(&keys));
    struct profdb_summary summary = {.report = "breakdown",
                                     .total = breakdown->groups.calls.total,
                                     .columns = columns,
                                     .column_count = count,
                                     .keys = keys.data};
    PROFDB_TRY(profdb_question_result(question, summary, result));
    if (!breakdown->groups.calls.overlaps)
        return NULL;
    return profdb_result_note(*result, "nested calls with different values count in each value's "
                                       "total, so the totals add up to more than the whole");
}

profdb_error *profdb_breakdown_check(const struct profdb_question *question)
{
    if (is_of_single_calls(question->query.sort) && question->dataset.kind != PROFDB_RUN_CALLS)
        return PROFDB_BAD_USAGE("this run keeps no single calls, so it has no percentiles; "
                                "give `sort` total, self or calls");
    if (question->query.buckets && !question->key.some_numeric)
        return PROFDB_BAD_USAGE("'%s' is never a number, so it has no ranges; leave out `buckets`",
                                profdb_buffer_string(&question->key.name));
    if (question->query.buckets > PROFDB_MAX_BUCKETS)
        return PROFDB_BAD_USAGE("`buckets` must be from 1 to %d", PROFDB_MAX_BUCKETS);
    return NULL;
}

profdb_error *profdb_breakdown_new(struct profdb_question *question,
                                   const struct profdb_value_range *values,
                                   struct profdb_breakdown **breakdown)
{
    const struct profdb_query *query = &question->query;
    PROFDB_TRY(PROFDB_NEW(*breakdown, .question = question));
    (*breakdown)->groups = (struct profdb_value_groups){
        {question, query->buckets ? regroup_by_range : NULL, .context = *breakdown},
        .rank = rank_of,
        .ranks_by_single_calls = is_of_single_calls(query->sort),
        .ties_by_value = query->sort == PROFDB_SORT_VALUE};
    return query->buckets ? profdb_buckets_choose(values, query->buckets, &(*breakdown)->buckets)
                          : NULL;
}

profdb_error *profdb_breakdown_result(struct profdb_breakdown **breakdown, profdb_result **result)
{
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_TRY(new_result(*breakdown, &made));
    profdb_result_stream(made, (struct profdb_stream){next_row, profdb_breakdown_free,
                                                      .context = PROFDB_MOVE(*breakdown)});
    *result = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *profdb_answer_breakdown(struct profdb_question *question, profdb_result **result)
{
    if (!question->query.key)
        return profdb_answer_keys(question, result);
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_AUTO(value_range) struct profdb_value_range values = {0};
    PROFDB_AUTO(breakdown) struct profdb_breakdown *breakdown = NULL;
    PROFDB_TRY(profdb_breakdown_check(question));
    if (question->query.buckets)
        PROFDB_TRY(profdb_value_range_measure(question, &values));
    PROFDB_TRY(profdb_breakdown_new(question, &values, &breakdown));
    PROFDB_TRY(profdb_value_groups_make(&breakdown->groups));
    PROFDB_TRY(profdb_breakdown_result(&breakdown, &made));
    if (!question->selected_none)
        PROFDB_TRY(profdb_note_absent_key(question, made));
    *result = PROFDB_MOVE(made);
    return NULL;
}
