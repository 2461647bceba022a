#include "query/rows/cut.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHARE_DIGITS = 9
};
static const int64_t whole_share = INT64_C(100000000000); /* 100% */

/* The figure that `sort` names; the total by default. */
static int64_t sort_key(const struct profdb_figures *figures, enum profdb_sort sort)
{
    if (sort == PROFDB_SORT_SELF)
        return figures->self;
    return sort == PROFDB_SORT_CALLS ? figures->calls : figures->total;
}

int profdb_figures_compare(const struct profdb_figures *a, const struct profdb_figures *b,
                           enum profdb_sort sort)
{
    const enum profdb_sort order[] = {sort, PROFDB_SORT_TOTAL, PROFDB_SORT_SELF, PROFDB_SORT_CALLS};
    for (size_t i = 0; i < PROFDB_COUNT(order); i++) {
        int64_t left = sort_key(a, order[i]), right = sort_key(b, order[i]);
        if (left != right)
            return left > right ? -1 : 1;
    }
    return 0;
}

int64_t profdb_mean(int64_t cost, int64_t calls)
{
    if (cost == PROFDB_UNKNOWN || calls <= 0)
        return PROFDB_UNKNOWN;
    int64_t size = cost < 0 ? -cost : cost, rest = size % calls;
    int64_t mean = size / calls + (rest >= calls - rest);
    return cost < 0 ? -mean : mean;
}

/* "1.5 ms" is "1.5" and "ms". */
static struct profdb_text take_unit(struct profdb_text *text)
{
    *text = profdb_text_trim(*text);
    size_t length = text->length;
    while (length && !profdb_is_digit(text->data[length - 1]) && text->data[length - 1] != '.')
        length--;
    struct profdb_text unit = {text->data + length, text->length - length};
    text->length = length;
    return profdb_text_trim(unit);
}

bool profdb_parse_duration(struct profdb_text text, int64_t *nanoseconds)
{
    int power = 0;
    struct profdb_text unit = take_unit(&text);
    return (!unit.length || profdb_number_time_unit(unit, &power)) &&
           profdb_number_scaled(text, power, nanoseconds);
}

static bool parse_size(struct profdb_text text, int64_t *bytes)
{
    static const struct {
        const char *name;
        int64_t factor;
    } units[] = {{"", 1},          {"B", 1},           {"kB", 1000},
                 {"MB", 1000000},  {"GB", 1000000000}, {"KiB", 1 << 10},
                 {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    struct profdb_text unit = take_unit(&text);
    for (size_t i = 0; i < PROFDB_COUNT(units); i++) {
        int64_t thousandths;
        if (profdb_text_is_nocase(unit, units[i].name) &&
            profdb_number_scaled(text, 3, &thousandths) &&
            !__builtin_mul_overflow(thousandths, units[i].factor, &thousandths)) {
            *bytes = thousandths / 1000;
            return true;
        }
    }
    return false;
}

static profdb_error *parse_min(const char *min, const char *unit, struct profdb_cut *cut)
{
    struct profdb_text text = profdb_text_trim(profdb_text_of(min));
    bool is_time = strcmp(unit, "ns") == 0, is_size = strcmp(unit, "bytes") == 0, parsed;
    /* A count means the same whether or not some count of the run has a fraction. */
    int power = profdb_number_count_power(profdb_text_of(unit));
    if (profdb_text_strip_suffix(&text, "%"))
        parsed = profdb_number_scaled(profdb_text_trim(text), SHARE_DIGITS, &cut->share);
    else if (is_time)
        parsed = profdb_parse_duration(text, &cut->least);
    else if (is_size)
        parsed = parse_size(text, &cut->least);
    else
        parsed = profdb_number_scaled(text, power > 0 ? power : 0, &cut->least);
    if (parsed && cut->least >= 0 && cut->share >= 0 && cut->share <= whole_share)
        return NULL;
    return profdb_error_new(PROFDB_ERROR_USAGE,
                            "--min '%s' is neither a share nor a cost in %s; give one such as 1%% "
                            "or %s",
                            min, unit,
                            is_time   ? "5ms"
                            : is_size ? "64kB"
                                      : "1000");
}

profdb_error *profdb_cut_parse(const struct profdb_query *query, const char *unit,
                               struct profdb_cut *cut)
{
    if (query->depth < 0 || query->limit < 0)
        return profdb_error_new(PROFDB_ERROR_USAGE, "--%s is negative; give a count, or 0 for all",
                                query->depth < 0 ? "depth" : "limit");
    *cut = (struct profdb_cut){.depth = query->depth ? query->depth : INT64_MAX,
                               .limit = query->limit ? query->limit : INT64_MAX};
    return query->min ? parse_min(query->min, unit, cut) : NULL;
}

void profdb_cut_settle(struct profdb_cut *cut, int64_t scope_total)
{
    if (!cut->share || scope_total == PROFDB_UNKNOWN)
        return;
    __extension__ __int128 size = scope_total < 0 ? -scope_total : scope_total;
    cut->least = (int64_t)((size * cut->share + whole_share - 1) / whole_share);
}

const char *profdb_cut_others_name(struct profdb_others_name *name, int64_t count)
{
    snprintf(name->text, sizeof name->text, "(others: %" PRId64 ")", count);
    return name->text;
}
