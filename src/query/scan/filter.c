#include "query/scan/filter.h"

#include "base/attrs.h"

/* What a condition makes of the calls that share a template. */
enum verdict {
    FAILS,
    PASSES,
    ASK_EACH,   /* the selector must see each call */
    BY_INTEGER, /* plus which of the template's integers decides */
};

/* Keeps the indexes `i` for which the expression holds. It does not branch, since which calls pass
 * cannot be foreseen. */
#define KEEP_WHERE(indexes, expression)                                \
    do {                                                               \
        uint32_t *items_ = (indexes)->items;                           \
        size_t kept_ = 0;                                              \
        for (size_t at_ = 0, n_ = (indexes)->count; at_ < n_; at_++) { \
            uint32_t i = items_[kept_] = items_[at_];                  \
            kept_ += (bool)(expression);                               \
        }                                                              \
        (indexes)->count = kept_;                                      \
    } while (0)

static size_t condition_count(const struct profdb_filter *filter)
{
    return filter->alternative ? filter->alternative->conditions.count : 0;
}

static struct profdb_condition *condition_at(const struct profdb_filter *filter, size_t index)
{
    return &filter->selector->conditions.items[filter->alternative->conditions.items[index]];
}

void profdb_filter_begin(struct profdb_filter *filter, const struct profdb_snapshot *snapshot,
                         struct profdb_selector *selector, size_t which)
{
    filter->selector = selector;
    filter->last_id = INT64_MAX;
    if (!selector)
        return;
    filter->alternative = selector->per_call ? &selector->alternatives.items[which] : NULL;
    /* A function that never has the key of a condition fails that condition anyway. */
    const bool *named = filter->alternative ? filter->alternative->named : selector->admits;
    if (memchr(named, false, snapshot->functions.all.count))
        filter->named = named;
    for (size_t i = 0; i < condition_count(filter); i++) {
        const struct profdb_condition *condition = condition_at(filter, i);
        if (condition->key.kind != PROFDB_KEY_ID || condition->negated)
            continue;
        if (!(condition->accepts & PROFDB_LESS))
            filter->first_id = MAX(filter->first_id, condition->integer);
        if (!(condition->accepts & PROFDB_GREATER))
            filter->last_id = MIN(filter->last_id, condition->integer);
    }
}

void profdb_filter_cleanup(struct profdb_filter *filter)
{
    free(filter->verdicts.items);
}

static bool has_floor(const struct profdb_filter *filter)
{
    return filter->floor && filter->floor->least > 0;
}

/* A list whose maximum is below the floor may still hold a share that is kept. */
static bool skips_lists(const struct profdb_filter *filter)
{
    return has_floor(filter) && !(filter->floor->kept_share > 0);
}

static int64_t least_duration(const struct profdb_filter *filter)
{
    return filter->alternative ? filter->alternative->least_duration : 0;
}

bool profdb_filter_is_bounded(const struct profdb_filter *filter)
{
    return skips_lists(filter) || least_duration(filter) > 0;
}

bool profdb_filter_may_pass(const struct profdb_filter *filter, const struct profdb_maxima *most)
{
    return profdb_maximum(most, PROFDB_PACK_DURATION) >= least_duration(filter) &&
           (!skips_lists(filter) ||
            profdb_maximum(most, filter->floor->column) >= filter->floor->least);
}

/* ---- What every call has ---- */

enum profdb_pack_column profdb_filter_column(enum profdb_key_kind kind)
{
    switch (kind) {
    case PROFDB_KEY_DURATION:
        return PROFDB_PACK_DURATION;
    case PROFDB_KEY_SELF:
        return PROFDB_PACK_SELF;
    case PROFDB_KEY_CPU:
        return PROFDB_PACK_CPU;
    case PROFDB_KEY_START:
        return PROFDB_PACK_START;
    default:
        return PROFDB_PACK_ID;
    }
}

static bool accepts(const struct profdb_condition *condition, int64_t value, int64_t wanted)
{
    return value == PROFDB_UNKNOWN ? condition->negated
                                   : profdb_condition_accepts(condition, value, wanted);
}

static profdb_error *apply_floor(struct profdb_floor floor, struct profdb_call_list *list,
                                 struct profdb_indexes *indexes)
{
    PROFDB_TRY(profdb_pack_load(&list->pack, floor.column));
    const int64_t *values = list->pack.values[floor.column];
    if (floor.kept_share > 0)
        KEEP_WHERE(indexes,
                   (values[i] >= floor.least) |
                       (profdb_uniform_hash(profdb_call_list_id(list, i)) < floor.kept_share));
    else
        KEEP_WHERE(indexes, values[i] >= floor.least);
    return NULL;
}

/* The condition is a copy, which tells the compiler that writing the indexes cannot change it. */
static profdb_error *compare_column(struct profdb_condition condition,
                                    struct profdb_call_list *list, struct profdb_indexes *indexes)
{
    enum profdb_pack_column column = profdb_filter_column(condition.key.kind);
    PROFDB_TRY(profdb_pack_load(&list->pack, column));
    const int64_t *values = list->pack.values[column];
    if (!condition.thresholds) {
        KEEP_WHERE(indexes, accepts(&condition, values[i], condition.integer));
        return NULL;
    }
    PROFDB_TRY(profdb_call_list_number_paths(list));
    PROFDB_TRY(profdb_pack_load(&list->pack, PROFDB_PACK_PATH));
    const int64_t *places = list->pack.values[PROFDB_PACK_PATH];
    const struct profdb_path_entry *paths = list->context->paths.snapshot->paths.items;
    KEEP_WHERE(indexes,
               accepts(&condition, values[i],
                       condition.thresholds[paths[list->paths.items[places[i]]].function]));
    return NULL;
}

/* The calls of a lane are neighbours, so the condition is tried once for each lane. */
static void compare_lanes(struct profdb_condition *condition, const struct profdb_call_list *list,
                          struct profdb_indexes *indexes)
{
    size_t kept = 0;
    bool met = false;
    for (int64_t at = 0, lane_end = -1; at < (int64_t)indexes->count; at++) {
        int64_t id = profdb_call_list_id(list, indexes->items[kept] = indexes->items[at]);
        if (id > lane_end) {
            const struct profdb_lane_value *lane =
                profdb_lane_values_of_call(&condition->key.lanes, id);
            lane_end = lane ? lane->last_call : id;
            met = lane && profdb_condition_is_met(condition, &(struct profdb_frame){
                                                                 .described = true,
                                                                 .thread = lane->thread,
                                                             });
        }
        kept += met;
    }
    indexes->count = kept;
}

static profdb_error *keep_named(struct profdb_filter *filter, struct profdb_call_list *list,
                                struct profdb_indexes *indexes)
{
    PROFDB_TRY(profdb_call_list_number_paths(list));
    PROFDB_TRY(PROFDB_RESERVE(&filter->verdicts, list->paths.count));
    const struct profdb_path_entry *paths = list->context->paths.snapshot->paths.items;
    uint8_t *verdicts = filter->verdicts.items;
    size_t passing = 0;
    for (size_t i = 0; i < list->paths.count; i++)
        passing += verdicts[i] = filter->named[paths[list->paths.items[i]].function];
    if (!passing)
        indexes->count = 0;
    if (!passing || passing == list->paths.count)
        return NULL;
    PROFDB_TRY(profdb_pack_load(&list->pack, PROFDB_PACK_PATH));
    const int64_t *places = list->pack.values[PROFDB_PACK_PATH];
    KEEP_WHERE(indexes, verdicts[places[i]]);
    return NULL;
}

/* ---- Attributes ---- */

static enum verdict judge_integer(const struct profdb_condition *condition,
                                  const struct profdb_pack_header *header, int which)
{
    if (!condition->integral)
        return ASK_EACH;
    struct profdb_bounds bounds = header->integers[which];
    if (bounds.least != bounds.most && bounds.least <= condition->integer &&
        condition->integer <= bounds.most)
        return BY_INTEGER + (unsigned)which;
    return profdb_condition_accepts(condition, bounds.least, condition->integer) ? PASSES : FAILS;
}

static enum verdict judge_template(struct profdb_condition *condition,
                                   const struct profdb_pack_header *header,
                                   struct profdb_text template)
{
    struct profdb_text value;
    bool found = profdb_attrs_find(template, profdb_key_attribute(&condition->key), &value);
    int integer = found ? profdb_template_placeholder(value) : -1;
    if (integer >= 0)
        return judge_integer(condition, header, integer);
    return profdb_condition_is_met(condition, &(struct profdb_frame){.attrs = template}) ? PASSES
                                                                                         : FAILS;
}

static profdb_error *ask_each(struct profdb_filter *filter, struct profdb_condition *condition,
                              struct profdb_call_list *list, struct profdb_indexes *indexes)
{
    const int64_t *templates = list->pack.values[PROFDB_PACK_TEMPLATE];
    struct profdb_frame frame = {0};
    size_t kept = 0;
    for (size_t at = 0; at < indexes->count; at++) {
        uint32_t i = indexes->items[kept] = indexes->items[at];
        bool asked = filter->verdicts.items[templates[i]] == ASK_EACH;
        if (asked)
            PROFDB_TRY(profdb_call_list_read_attrs(list, i, &frame));
        kept += !asked || profdb_condition_is_met(condition, &frame);
    }
    indexes->count = kept;
    return NULL;
}

/* Fills `verdicts`, and gives a bit for each verdict that some call has. */
static profdb_error *judge_templates(struct profdb_filter *filter,
                                     struct profdb_condition *condition, struct profdb_pack *pack,
                                     unsigned *given)
{
    const struct profdb_pack_header *header = &pack->header;
    PROFDB_TRY(profdb_pack_load_templates(pack));
    PROFDB_TRY(PROFDB_RESERVE(&filter->verdicts, pack->templates.count));
    uint8_t *verdicts = filter->verdicts.items;
    verdicts[PROFDB_TEMPLATE_NONE] = condition->negated ? PASSES : FAILS;
    verdicts[PROFDB_TEMPLATE_IN_TABLE] = ASK_EACH;
    *given = (header->in_table ? 1U << ASK_EACH : 0) |
             (header->without_attrs ? 1U << verdicts[PROFDB_TEMPLATE_NONE] : 0);
    for (size_t i = PROFDB_TEMPLATE_FIRST; i < pack->templates.count; i++) {
        verdicts[i] = (uint8_t)judge_template(condition, header, pack->templates.items[i]);
        *given |= 1U << verdicts[i];
    }
    return NULL;
}

static profdb_error *compare_attribute(struct profdb_filter *filter,
                                       struct profdb_condition *condition,
                                       struct profdb_call_list *list,
                                       struct profdb_indexes *indexes)
{
    struct profdb_pack *pack = &list->pack;
    unsigned given;
    PROFDB_TRY(judge_templates(filter, condition, pack, &given));
    if (!(given & ~(1U << FAILS)))
        indexes->count = 0;
    if (!indexes->count || given == 1U << PASSES)
        return NULL;
    PROFDB_TRY(profdb_pack_load(pack, PROFDB_PACK_TEMPLATE));
    const int64_t *templates = pack->values[PROFDB_PACK_TEMPLATE];
    const uint8_t *verdicts = filter->verdicts.items;
    if (given & 1U << FAILS)
        KEEP_WHERE(indexes, verdicts[templates[i]] != FAILS);
    for (unsigned which = 0; indexes->count && which < PROFDB_TEMPLATE_INTEGERS; which++) {
        if (!(given & 1U << (BY_INTEGER + which)))
            continue;
        PROFDB_TRY(profdb_pack_load(pack, PROFDB_PACK_INTEGER + which));
        const int64_t *values = pack->values[PROFDB_PACK_INTEGER + which];
        KEEP_WHERE(indexes, (verdicts[templates[i]] != BY_INTEGER + which) |
                                profdb_condition_accepts(condition, values[i], condition->integer));
    }
    return given & 1U << ASK_EACH ? ask_each(filter, condition, list, indexes) : NULL;
}

/* The cheaper tests come first, so that the others see fewer calls. */
profdb_error *profdb_filter_apply(struct profdb_filter *filter, struct profdb_call_list *list,
                                  struct profdb_indexes *indexes)
{
    if (has_floor(filter))
        PROFDB_TRY(apply_floor(*filter->floor, list, indexes));
    for (size_t i = 0; i < condition_count(filter) && indexes->count; i++) {
        struct profdb_condition *condition = condition_at(filter, i);
        enum profdb_key_kind kind = condition->key.kind;
        if (kind < PROFDB_KEY_DURATION)
            compare_lanes(condition, list, indexes);
        else if (kind != PROFDB_KEY_ATTRIBUTE && !condition->thresholds)
            PROFDB_TRY(compare_column(*condition, list, indexes));
    }
    if (filter->named && indexes->count)
        PROFDB_TRY(keep_named(filter, list, indexes));
    for (size_t i = 0; i < condition_count(filter) && indexes->count; i++) {
        struct profdb_condition *condition = condition_at(filter, i);
        if (condition->thresholds)
            PROFDB_TRY(compare_column(*condition, list, indexes));
        else if (condition->key.kind == PROFDB_KEY_ATTRIBUTE && !condition->key.own_holders)
            PROFDB_TRY(compare_attribute(filter, condition, list, indexes));
    }
    return NULL;
}
