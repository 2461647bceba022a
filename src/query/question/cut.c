#include "query/question/cut.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHARE_DIGITS = 9
};
static const int64_t whole_share = INT64_C(100000000000); /* 100% */

profdb_error *profdb_cut_parse_least(const char *option, const char *text,
                                     const struct profdb_metric *metric, struct profdb_cut *cut)
{
    static const char *const examples[] = {
        [PROFDB_SCALE_COUNT] = "1000", [PROFDB_SCALE_TIME] = "5ms", [PROFDB_SCALE_BYTES] = "64kB"};
    struct profdb_text number = profdb_text_trim(profdb_text_of(text));
    bool parsed = profdb_text_strip_suffix(&number, "%")
                      ? profdb_number_scaled(profdb_text_trim(number), SHARE_DIGITS, &cut->share)
                      : profdb_unit_parse_cost(number, metric->unit, &cut->least);
    if (parsed && cut->least >= 0 && cut->share >= 0 && cut->share <= whole_share)
        return NULL;
    return PROFDB_BAD_USAGE(
        "`%s` '%s' is neither a share nor a cost in %s; give one such as 1%% or %s", option, text,
        metric->unit, examples[metric->scale]);
}

profdb_error *profdb_cut_parse(const struct profdb_query *query, const struct profdb_metric *metric,
                               struct profdb_cut *cut)
{
    *cut = (struct profdb_cut){.depth = query->depth ? query->depth : INT64_MAX,
                               .limit = query->limit ? query->limit : INT64_MAX,
                               .branch = query->branch};
    while (cut->branch && cut->branch[cut->branch_length])
        cut->branch_length++;
    return query->min ? profdb_cut_parse_least("min", query->min, metric, cut) : NULL;
}

void profdb_cut_set_total(struct profdb_cut *cut, int64_t scope_total)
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
