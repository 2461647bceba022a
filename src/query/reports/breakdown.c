/* The `breakdown` report: the selected calls by the value of a key, or by its numeric range. */
#include "query/answers.h"
#include "query/reports/no_match.h"
#include "query/rows/buckets.h"
#include "query/rows/row_sorter.h"
#include "query/rows/value_groups.h"

struct breakdown {
    struct profdb_question *question;
    struct profdb_intern bounds; /* with buckets, a group's value is the number of its range */
    struct profdb_value_groups *grouping; /* freed before the rows are read */
    struct profdb_row_sorter sorter;

    int64_t groups; /* not yet shown */
    int64_t to_show;
    struct profdb_map shown; /* their fingerprints, if there will be others */
    int64_t others[PROFDB_STATISTICS];
    struct profdb_buffer name, scratch;
    struct profdb_others_name others_name;
};

static void free_breakdown(void *context)
{
    struct breakdown *breakdown = context;
    if (!breakdown)
        return;
    profdb_intern_cleanup(&breakdown->bounds);
    profdb_value_groups_free(breakdown->grouping);
    profdb_row_sorter_cleanup(&breakdown->sorter);
    profdb_map_cleanup(&breakdown->shown);
    profdb_buffer_cleanup(&breakdown->name);
    profdb_buffer_cleanup(&breakdown->scratch);
    free(breakdown);
}

PROFDB_DEFINE_CLEANUP(breakdown, struct breakdown *, free_breakdown)

static bool has_buckets(const struct breakdown *breakdown)
{
    return breakdown->question->query.buckets != 0;
}

/* ---- Grouping and sorting ---- */

static void regroup_by_range(void *context, struct profdb_buffer *value)
{
    const struct breakdown *breakdown = context;
    if (!value->length || !has_buckets(breakdown))
        return;
    uint32_t range =
        profdb_buckets_find(&breakdown->bounds, profdb_key_plain(profdb_buffer_text(value)));
    profdb_buffer_clear(value);
    profdb_buffer_write(value, &range, sizeof range);
}

static uint32_t range_of(struct profdb_text value)
{
    uint32_t range = PROFDB_NONE;
    if (value.length == sizeof range)
        memcpy(&range, value.data, sizeof range);
    return range;
}

static struct profdb_rank rank_of(const struct breakdown *breakdown, struct profdb_text value,
                                  const int64_t *statistics)
{
    enum profdb_sort sort = breakdown->question->query.sort;
    int64_t self = statistics[PROFDB_STATISTIC_SELF], total = statistics[PROFDB_STATISTIC_TOTAL];
    if (sort == PROFDB_SORT_CALLS)
        return (struct profdb_rank){statistics[PROFDB_STATISTIC_CALLS], ~total};
    if (sort == PROFDB_SORT_SELF)
        return (struct profdb_rank){self, ~total};
    if (sort == PROFDB_SORT_DEFAULT && has_buckets(breakdown))
        return (struct profdb_rank){-(int64_t)range_of(value), !value.length};
    return (struct profdb_rank){total, ~self};
}

static profdb_error *rank_group(void *context, struct profdb_text value, int64_t *statistics)
{
    struct breakdown *breakdown = context;
    const struct profdb_cut *cut = &breakdown->question->cut;
    breakdown->groups++;
    if (!profdb_cut_keeps(cut, statistics[PROFDB_STATISTIC_TOTAL]))
        return NULL;
    breakdown->to_show += breakdown->to_show < cut->limit;
    return profdb_row_sorter_add(&breakdown->sorter, rank_of(breakdown, value, statistics),
                                 &(struct profdb_packed){statistics, PROFDB_STATISTICS, value});
}

/* ---- The others ---- */

static bool is_other(const void *context, struct profdb_text value)
{
    const struct breakdown *breakdown = context;
    struct profdb_fingerprint print = profdb_fingerprint_of(value);
    return profdb_map_get(&breakdown->shown, print.high) != print.low / 2;
}

static void regroup_as_others(void *context, struct profdb_buffer *value)
{
    regroup_by_range(context, value);
    bool other = is_other(context, profdb_buffer_text(value));
    profdb_buffer_clear(value);
    profdb_buffer_puts(value, other ? "others" : "");
}

static profdb_error *take_others(void *statistics, struct profdb_text value, int64_t *found)
{
    if (value.length)
        memcpy(statistics, found, PROFDB_STATISTICS * sizeof *found);
    return NULL;
}

static profdb_error *measure_others(struct breakdown *breakdown)
{
    int64_t statistics[PROFDB_STATISTICS];
    struct profdb_packed row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    PROFDB_TRY(profdb_row_sorter_sort(&breakdown->sorter));
    for (int64_t i = 0; i < breakdown->to_show; i++) {
        PROFDB_TRY(profdb_row_sorter_take(&breakdown->sorter, &row));
        struct profdb_fingerprint print = profdb_fingerprint_of(row.text);
        PROFDB_TRY(profdb_map_put(&breakdown->shown, print.high, print.low / 2));
    }
    if (breakdown->grouping)
        return profdb_value_groups_merge(breakdown->grouping, is_other, breakdown,
                                         breakdown->others);
    PROFDB_AUTO(value_groups) struct profdb_value_groups *grouping = NULL;
    PROFDB_TRY(
        profdb_value_groups_new(breakdown->question, regroup_as_others, breakdown, &grouping));
    return profdb_value_groups_visit(grouping, take_others, breakdown->others);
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

static void describe_value(struct breakdown *breakdown, struct profdb_text value,
                           struct profdb_value *values)
{
    profdb_buffer_append_utf8(&breakdown->name, profdb_key_plain(value));
    const char *name = profdb_buffer_string(&breakdown->name);
    values[0] = profdb_value_text(*name ? name : "\"\"");
    values[1] = value.data[0] == '"' ? profdb_value_text(name) : typed(value, &breakdown->scratch);
}

static void append_bound(struct breakdown *breakdown, struct profdb_text bound)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    bool is_time = breakdown->question->key.kind == PROFDB_KEY_DURATION;
    size_t unit = 0;
    while (is_time && unit + 1 < PROFDB_COUNT(units) && profdb_text_strip_suffix(&bound, "000"))
        unit++;
    profdb_buffer_append(&breakdown->name, bound);
    profdb_buffer_puts(&breakdown->name, is_time ? units[unit] : "");
}

static void describe_range(struct breakdown *breakdown, uint32_t range, struct profdb_value *values)
{
    if (range == PROFDB_NONE) {
        values[0] = values[1] = profdb_value_text("(not a number)");
        return;
    }
    for (uint32_t i = 0; i < 2; i++) {
        struct profdb_text bound = profdb_intern_text(&breakdown->bounds, range + i);
        profdb_buffer_puts(&breakdown->name, i ? ", " : "[");
        append_bound(breakdown, bound);
        values[2 + i] = typed(bound, &breakdown->scratch);
    }
    profdb_buffer_put(&breakdown->name, ')');
    values[0] = values[1] = profdb_value_text(profdb_buffer_string(&breakdown->name));
}

static profdb_error *show_group(struct breakdown *breakdown, int64_t *statistics,
                                struct profdb_value *values)
{
    struct profdb_packed row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    PROFDB_TRY(profdb_row_sorter_take(&breakdown->sorter, &row));
    breakdown->groups--;
    breakdown->to_show--;
    profdb_buffer_clear(&breakdown->name);
    if (!row.text.length)
        values[0] = profdb_value_text("(absent)");
    else if (has_buckets(breakdown))
        describe_range(breakdown, range_of(row.text), values);
    else
        describe_value(breakdown, row.text, values);
    PROFDB_TRY(profdb_buffer_check(&breakdown->scratch));
    return profdb_buffer_check(&breakdown->name);
}

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct breakdown *breakdown = context;
    row->ended = !breakdown->groups;
    if (row->ended)
        return NULL;
    int64_t statistics[PROFDB_STATISTICS] = {0};
    bool others = !breakdown->to_show;
    if (others) {
        memcpy(statistics, breakdown->others, sizeof statistics);
        row->values[0] =
            profdb_value_text(profdb_cut_others_name(&breakdown->others_name, breakdown->groups));
        breakdown->groups = 0;
    } else {
        PROFDB_TRY(show_group(breakdown, statistics, row->values));
    }
    struct profdb_value *value = row->values + (has_buckets(breakdown) ? 4 : 2);
    for (size_t i = 0; i < PROFDB_STATISTICS; i++)
        *value++ = profdb_value_integer(statistics[i]);
    *value = profdb_value_boolean(others);
    row->last_sibling = !breakdown->groups;
    return NULL;
}

static profdb_error *new_result(const struct breakdown *breakdown, profdb_result **result)
{
    static const char *const statistics[PROFDB_STATISTICS] = {
        "calls", "self", "total", "min", "mean", "p50", "p95", "p99", "max"};
    enum profdb_measure measure = breakdown->question->key.kind == PROFDB_KEY_DURATION
                                      ? PROFDB_MEASURE_TIME
                                      : PROFDB_MEASURE_NONE;
    struct profdb_column columns[PROFDB_STATISTICS + 5] = {
        {"name", PROFDB_MEASURE_NONE}, {"value", measure}, {"low", measure}, {"high", measure}};
    size_t count = has_buckets(breakdown) ? 4 : 2;
    for (size_t i = 0; i < PROFDB_STATISTICS; i++)
        columns[count++] =
            (struct profdb_column){statistics[i], i ? PROFDB_MEASURE_COST : PROFDB_MEASURE_COUNT};
    columns[count++] = (struct profdb_column){"others", PROFDB_MEASURE_NONE};
    struct profdb_summary summary = {.report = "breakdown",
                                     .total = profdb_value_groups_total(breakdown->grouping),
                                     .columns = columns,
                                     .column_count = count};
    PROFDB_TRY(profdb_question_result(breakdown->question, summary, result));
    if (!profdb_value_groups_overlaps(breakdown->grouping))
        return NULL;
    return profdb_result_note(*result, "nested calls with different values count in each value's "
                                       "total, so the totals add up to more than the whole");
}

profdb_error *profdb_answer_breakdown(struct profdb_question *question, profdb_result **result)
{
    if (!question->query.key)
        return profdb_answer_keys(question, result);
    PROFDB_AUTO(result) profdb_result *made = NULL;
    PROFDB_AUTO(breakdown) struct breakdown *breakdown = NULL;
    PROFDB_TRY(PROFDB_NEW(breakdown, .question = question,
                          .sorter = {.db = question->db, .limit = question->cut.limit}));
    if (has_buckets(breakdown)) {
        if (question->key.kind != PROFDB_KEY_DURATION && !question->key.some_numeric)
            return PROFDB_BAD_USAGE(
                "'%s' is never a number, so it has no ranges; leave out `buckets`",
                profdb_buffer_string(&question->key.name));
        PROFDB_TRY(profdb_buckets_choose(question, &breakdown->bounds));
    }
    PROFDB_TRY(
        profdb_value_groups_new(question, regroup_by_range, breakdown, &breakdown->grouping));
    profdb_cut_set_total(&question->cut, profdb_value_groups_total(breakdown->grouping));
    PROFDB_TRY(profdb_value_groups_visit(breakdown->grouping, rank_group, breakdown));
    PROFDB_TRY(new_result(breakdown, &made));
    if (!question->selected_none)
        PROFDB_TRY(profdb_note_absent_key(question, made));
    if (!profdb_value_groups_can_merge(breakdown->grouping))
        profdb_value_groups_free(PROFDB_MOVE(breakdown->grouping));
    if (breakdown->groups > breakdown->to_show)
        PROFDB_TRY(measure_others(breakdown));
    profdb_value_groups_free(PROFDB_MOVE(breakdown->grouping));
    PROFDB_TRY(profdb_row_sorter_sort(&breakdown->sorter));
    profdb_result_stream(made,
                         (struct profdb_stream){next_row, free_breakdown, PROFDB_MOVE(breakdown)});
    *result = PROFDB_MOVE(made);
    return NULL;
}
