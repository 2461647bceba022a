#include "query/rows/value_groups.h"

#include "query/rewrite/walk.h"
#include "query/rows/row_sorter.h"

enum {
    BATCH_CALLS = 1 << 18,
    BATCH_GROUPS = 1 << 15,
    BATCH_BYTES = 2 << 20,
    CHAINS = 1 << 12,
};

/* A group's sums are its calls, self and total, as in enum profdb_statistic, and then these. */
enum {
    TIMED = PROFDB_STATISTIC_MIN,
    TIME,
    SUMS
};

struct group {
    int64_t sums[SUMS]; /* TIMED counts the calls whose total is known, and TIME adds those up */
    int64_t seen;       /* how many of those totals have come so far, smallest first */
    int64_t statistics[PROFDB_STATISTICS];
    bool chosen;
};

struct timing {
    int64_t total;
    uint32_t group;
};

struct open_call {
    size_t value;   /* where it starts in `open_values` */
    uint32_t chain; /* the hash of its value, as an index into `chains` */
    uint32_t above; /* the next open call with that hash, plus one; 0 if none */
    bool outermost; /* no open call has its value */
};

struct profdb_value_groups {
    struct profdb_question *question;
    int64_t total;
    bool overlaps;

    PROFDB_ARRAY(struct open_call) open;
    struct profdb_buffer open_values, scratch;
    uint32_t chains[CHAINS]; /* the innermost open call with each hash, plus one */

    struct profdb_intern values;
    PROFDB_ARRAY(struct group) groups;
    PROFDB_ARRAY(struct timing) timings;
    struct profdb_spool *spool; /* NULL while there has been only one batch */
};

struct profdb_fingerprint profdb_fingerprint_of(struct profdb_text value)
{
    uint32_t low = 2166136261U; /* FNV-1a, which has nothing in common with the other hash */
    for (size_t i = 0; i < value.length; i++)
        low = (low ^ (uint8_t)value.data[i]) * 16777619U;
    return (struct profdb_fingerprint){profdb_text_hash(value), low};
}

/* ---- One group ---- */

static struct group empty_group(void)
{
    struct group group = {.sums = {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN}};
    for (size_t i = 0; i < PROFDB_STATISTICS; i++)
        group.statistics[i] = PROFDB_UNKNOWN;
    return group;
}

static profdb_error *add_sums(struct group *group, const int64_t *sums)
{
    for (size_t i = 0; i < SUMS; i++)
        PROFDB_TRY(profdb_number_add(&group->sums[i], sums[i]));
    return NULL;
}

/* Takes the next `count` calls in rising order of total, once the group's sums are complete. */
static void take_timing(struct group *group, int64_t total, int64_t count)
{
    int64_t *statistics = group->statistics, below = group->seen * 100, timed = group->sums[TIMED];
    if (!group->seen)
        statistics[PROFDB_STATISTIC_MIN] = total;
    if (below < timed * 50)
        statistics[PROFDB_STATISTIC_P50] = total;
    if (below < timed * 95)
        statistics[PROFDB_STATISTIC_P95] = total;
    if (below < timed * 99)
        statistics[PROFDB_STATISTIC_P99] = total;
    statistics[PROFDB_STATISTIC_MAX] = total;
    group->seen += count;
}

static int64_t *finish_group(struct group *group)
{
    memcpy(group->statistics, group->sums, TIMED * sizeof *group->sums);
    group->statistics[PROFDB_STATISTIC_MEAN] = profdb_mean(group->sums[TIME], group->sums[TIMED]);
    return group->statistics;
}

/* ---- One batch ---- */

static uint64_t sort_key(const struct timing *timing, bool by_group)
{
    return by_group ? timing->group : (uint64_t)timing->total ^ UINT64_C(1) << 63;
}

/* A stable radix sort, which passes over the digits that are the same throughout. */
static profdb_error *sort_timings(struct profdb_value_groups *grouping, bool by_group)
{
    enum {
        BITS = 11,
        DIGITS = 1 << BITS
    };
    size_t count = grouping->timings.count;
    uint64_t varying = 0;
    PROFDB_AUTO(memory)
    struct timing *spare = malloc((grouping->timings.capacity + 1) * sizeof *spare);
    if (!spare)
        return profdb_error_no_memory();
    for (size_t i = 1; i < count; i++)
        varying |= sort_key(&grouping->timings.items[i], by_group) ^
                   sort_key(&grouping->timings.items[0], by_group);
    for (unsigned shift = 0; shift < 64; shift += BITS) {
        if (!((varying >> shift) % DIGITS))
            continue;
        struct timing *from = grouping->timings.items;
        uint32_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(sort_key(&from[i], by_group) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(sort_key(&from[i], by_group) >> shift) % DIGITS]++] = from[i];
        grouping->timings.items = spare;
        spare = from;
    }
    return NULL;
}

/* Spools a group's sums, which sort first, and then its timings from `*next` on. Equal timings are
 * one record, whose tag counts them. */
static profdb_error *spill_group(struct profdb_value_groups *grouping, uint32_t group, size_t *next)
{
    struct profdb_packed row = {grouping->groups.items[group].sums, SUMS,
                                profdb_intern_text(&grouping->values, group)};
    struct profdb_fingerprint print = profdb_fingerprint_of(row.text);
    PROFDB_TRY(profdb_pack(&row, &grouping->scratch));
    struct profdb_record record = {.group = print.low,
                                   .key = (int64_t)print.high,
                                   .rank = PROFDB_UNKNOWN,
                                   .payload = profdb_buffer_text(&grouping->scratch)};
    for (; *next < grouping->timings.count && grouping->timings.items[*next].group == group;
         ++*next) {
        if (grouping->timings.items[*next].total != record.rank) {
            PROFDB_TRY(profdb_spool_add(grouping->spool, &record));
            record.rank = grouping->timings.items[*next].total;
            record.payload.length = record.tag = 0;
        }
        record.tag++;
    }
    return profdb_spool_add(grouping->spool, &record);
}

static profdb_error *spill(struct profdb_value_groups *grouping)
{
    if (!grouping->spool)
        PROFDB_TRY(profdb_spool_new(grouping->question->db->folder, &grouping->spool));
    PROFDB_TRY(sort_timings(grouping, false));
    PROFDB_TRY(sort_timings(grouping, true));
    size_t next = 0;
    for (uint32_t group = 0; group < grouping->groups.count; group++)
        PROFDB_TRY(spill_group(grouping, group, &next));
    profdb_intern_cleanup(&grouping->values);
    grouping->groups.count = grouping->timings.count = 0;
    return NULL;
}

static profdb_error *add_call(struct profdb_value_groups *grouping, struct profdb_text value,
                              const struct profdb_figures *figures, bool outermost)
{
    if (grouping->timings.count == BATCH_CALLS || grouping->groups.count == BATCH_GROUPS ||
        grouping->values.bytes.length > BATCH_BYTES)
        PROFDB_TRY(spill(grouping));
    uint32_t group;
    PROFDB_TRY(profdb_intern_add(&grouping->values, value, &group));
    if (group == grouping->groups.count)
        PROFDB_TRY(PROFDB_PUSH(&grouping->groups, empty_group()));
    bool timed =
        grouping->question->dataset.kind == PROFDB_RUN_CALLS && figures->total != PROFDB_UNKNOWN;
    if (timed)
        PROFDB_TRY(PROFDB_PUSH(&grouping->timings, (struct timing){figures->total, group}));
    const int64_t sums[SUMS] = {figures->calls, figures->self,
                                outermost ? figures->total : PROFDB_UNKNOWN, timed,
                                timed ? figures->total : 0};
    return add_sums(&grouping->groups.items[group], sums);
}

/* ---- The walk ---- */

static struct profdb_text open_value(const struct profdb_value_groups *grouping, size_t call)
{
    size_t start = grouping->open.items[call].value;
    size_t end = call + 1 < grouping->open.count ? grouping->open.items[call + 1].value
                                                 : grouping->open_values.length;
    return (struct profdb_text){grouping->open_values.data + start, end - start};
}

static profdb_error *enter(struct profdb_value_groups *grouping, struct profdb_text value)
{
    uint32_t chain = (uint32_t)(profdb_text_hash(value) % CHAINS), same = grouping->chains[chain];
    while (same && !profdb_text_equal(open_value(grouping, same - 1), value))
        same = grouping->open.items[same - 1].above;
    grouping->overlaps |= !same && grouping->open.count;
    PROFDB_TRY(PROFDB_PUSH(&grouping->open, (struct open_call){grouping->open_values.length, chain,
                                                               grouping->chains[chain], !same}));
    if (!same)
        grouping->chains[chain] = (uint32_t)grouping->open.count;
    profdb_buffer_append(&grouping->open_values, value);
    return profdb_buffer_check(&grouping->open_values);
}

static profdb_error *leave(struct profdb_value_groups *grouping,
                           const struct profdb_figures *figures)
{
    struct open_call call = PROFDB_LAST(&grouping->open);
    PROFDB_TRY(add_call(grouping, open_value(grouping, grouping->open.count - 1), figures,
                        call.outermost));
    grouping->chains[call.chain] = call.above;
    grouping->open.count--;
    profdb_buffer_truncate(&grouping->open_values, call.value);
    return NULL;
}

static profdb_error *gather(struct profdb_value_groups *grouping, profdb_regrouper *regroup,
                            void *context)
{
    const struct profdb_question *question = grouping->question;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(grouping->question, PROFDB_WALK_ATTRS, &walk));
    PROFDB_TRY(PROFDB_RESERVE(&grouping->open, 1));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (!step->frame) {
            PROFDB_TRY(leave(grouping, &step->figures));
            continue;
        }
        PROFDB_TRY(profdb_key_canonical(&question->key, step->frame, &grouping->scratch));
        if (regroup)
            regroup(context, &grouping->scratch);
        PROFDB_TRY(profdb_buffer_check(&grouping->scratch));
        PROFDB_TRY(enter(grouping, profdb_buffer_text(&grouping->scratch)));
    }
    grouping->total = profdb_walk_total(walk);
    return NULL;
}

profdb_error *profdb_value_groups_new(struct profdb_question *question, profdb_regrouper *regroup,
                                      void *context, struct profdb_value_groups **grouping)
{
    PROFDB_AUTO(value_groups) struct profdb_value_groups *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .question = question));
    PROFDB_TRY(gather(made, regroup, context));
    PROFDB_TRY(made->spool ? spill(made) : sort_timings(made, false));
    *grouping = PROFDB_MOVE(made);
    return NULL;
}

void profdb_value_groups_free(struct profdb_value_groups *grouping)
{
    if (!grouping)
        return;
    free(grouping->open.items);
    profdb_buffer_cleanup(&grouping->open_values);
    profdb_buffer_cleanup(&grouping->scratch);
    profdb_intern_cleanup(&grouping->values);
    free(grouping->groups.items);
    free(grouping->timings.items);
    profdb_spool_free(grouping->spool);
    free(grouping);
}

int64_t profdb_value_groups_total(const struct profdb_value_groups *grouping)
{
    return grouping->total;
}

bool profdb_value_groups_overlaps(const struct profdb_value_groups *grouping)
{
    return grouping->overlaps;
}

/* ---- Reading the groups ---- */

/* Pops the first group's records, and leaves its value in `scratch`. */
static profdb_error *read_spilled_group(struct profdb_value_groups *grouping, struct group *group)
{
    const struct profdb_record *record = profdb_spool_peek(grouping->spool), first = *record;
    for (; record && record->group == first.group && record->key == first.key;
         profdb_spool_pop(grouping->spool), record = profdb_spool_peek(grouping->spool)) {
        if (record->rank != PROFDB_UNKNOWN) {
            take_timing(group, record->rank, record->tag);
            continue;
        }
        int64_t sums[SUMS];
        struct profdb_packed row = {.numbers = sums, .count = SUMS};
        profdb_unpack(record->payload, &row);
        PROFDB_TRY(add_sums(group, sums));
        profdb_buffer_set(&grouping->scratch, row.text);
    }
    return profdb_buffer_check(&grouping->scratch);
}

static profdb_error *visit_spilled(struct profdb_value_groups *grouping,
                                   profdb_group_visitor *visit, void *context)
{
    PROFDB_TRY(profdb_spool_sort(grouping->spool));
    while (profdb_spool_peek(grouping->spool)) {
        struct group group = empty_group();
        PROFDB_TRY(profdb_task_poll(&grouping->question->db->task));
        PROFDB_TRY(read_spilled_group(grouping, &group));
        PROFDB_TRY(visit(context, profdb_buffer_text(&grouping->scratch), finish_group(&group)));
    }
    return profdb_spool_check(grouping->spool);
}

profdb_error *profdb_value_groups_visit(struct profdb_value_groups *grouping,
                                        profdb_group_visitor *visit, void *context)
{
    if (grouping->spool)
        return visit_spilled(grouping, visit, context);
    for (size_t i = 0; i < grouping->timings.count; i++)
        take_timing(&grouping->groups.items[grouping->timings.items[i].group],
                    grouping->timings.items[i].total, 1);
    for (uint32_t i = 0; i < grouping->groups.count; i++)
        PROFDB_TRY(visit(context, profdb_intern_text(&grouping->values, i),
                         finish_group(&grouping->groups.items[i])));
    return NULL;
}

bool profdb_value_groups_can_merge(const struct profdb_value_groups *grouping)
{
    return !grouping->spool && !grouping->overlaps;
}

profdb_error *profdb_value_groups_merge(struct profdb_value_groups *grouping,
                                        bool (*chosen)(const void *context,
                                                       struct profdb_text value),
                                        const void *context, int64_t *statistics)
{
    struct group merged = empty_group(), *groups = grouping->groups.items;
    for (uint32_t i = 0; i < grouping->groups.count; i++) {
        groups[i].chosen = chosen(context, profdb_intern_text(&grouping->values, i));
        if (groups[i].chosen)
            PROFDB_TRY(add_sums(&merged, groups[i].sums));
    }
    for (size_t i = 0; i < grouping->timings.count; i++)
        if (groups[grouping->timings.items[i].group].chosen)
            take_timing(&merged, grouping->timings.items[i].total, 1);
    memcpy(statistics, finish_group(&merged), sizeof merged.statistics);
    return NULL;
}
