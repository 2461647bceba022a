#include "query/source/range_sums.h"

#include "base/number.h"

enum {
    WIDEST_GAP = 128 /* calls between two ranges that are decoded as one */
};

void profdb_range_sums_cleanup(struct profdb_range_sums *sums)
{
    profdb_stripe_cursor_cleanup(&sums->cursor);
    free(sums->ranges.items);
    free(sums->complement.items);
    free(sums->tallies.items);
    free(sums->listed.items);
}

/* ---- Tallies ---- */

static profdb_error *make_tallies(struct profdb_range_sums *sums)
{
    PROFDB_TRY(PROFDB_EXTEND(&sums->tallies, sums->tree->snapshot->paths.count));
    return PROFDB_RESERVE(&sums->listed, sums->tallies.count);
}

static struct profdb_path_tally *list_tally(struct profdb_range_sums *sums, uint32_t path)
{
    struct profdb_path_tally *tally = &sums->tallies.items[path];
    if (!tally->listed)
        sums->listed.items[sums->listed.count++] = path;
    tally->listed = true;
    return tally;
}

static profdb_error *add_to_tree(struct profdb_range_sums *sums, uint32_t context, uint32_t path,
                                 uint64_t calls, int64_t self)
{
    uint32_t node;
    if (!calls || context == PROFDB_NONE)
        return NULL;
    PROFDB_TRY(profdb_sum_tree_plain(sums->tree, context, path, &node));
    return profdb_sum_tree_add(sums->tree, node, (int64_t)calls, sums->only_counts ? 0 : self);
}

/* Moves a path's latest calls to the tree, and starts on those of another context. */
static profdb_error *change_context(struct profdb_range_sums *sums, uint32_t path, uint32_t context)
{
    struct profdb_path_tally *tally = list_tally(sums, path);
    PROFDB_TRY(add_to_tree(sums, tally->context, path, tally->calls,
                           tally->has_self ? (int64_t)tally->self : PROFDB_UNKNOWN));
    tally->other_calls -= tally->calls;
    tally->other_self -= tally->self;
    tally->context = context;
    tally->has_self = false;
    tally->calls = tally->self = 0;
    return NULL;
}

/* ---- Reading calls ---- */

/* `begin` and `end` index what the cursor last read. */
static profdb_error *tally_calls(struct profdb_range_sums *sums, size_t begin, size_t end,
                                 uint32_t context)
{
    const int64_t *places = sums->cursor.places.items, *costs = sums->cursor.costs.items;
    const uint32_t *paths = sums->cursor.block.paths.items;
    struct profdb_path_tally *tallies = sums->tallies.items;
    for (size_t i = begin; i < end; i++) {
        struct profdb_path_tally *tally = &tallies[paths[places[i]]];
        if (__builtin_expect(tally->context != context || !tally->listed, 0))
            PROFDB_TRY(change_context(sums, paths[places[i]], context));
        tally->calls++;
        if (costs[i] != PROFDB_UNKNOWN) {
            tally->self += (uint64_t)costs[i];
            tally->has_self = true;
        }
    }
    return NULL;
}

/* Reads the ranges from `*next` on that lie close together in one block. One that goes on past
 * the block is shortened, and stays the next. */
static profdb_error *read_some(struct profdb_range_sums *sums, struct profdb_id_ranges *ranges,
                               size_t *next)
{
    struct profdb_id_range *range = &ranges->items[*next], *end = range + 1;
    int64_t first = range->first, block_last = first | (PROFDB_BLOCK_SIZE - 1);
    while (end < ranges->items + ranges->count &&
           end->first <= MIN(end[-1].last + WIDEST_GAP, block_last))
        end++;
    int64_t last = MIN(end[-1].last, block_last);
    PROFDB_TRY(profdb_stripe_cursor_read_costs(&sums->cursor, first, last, sums->column, true));
    PROFDB_TRY(make_tallies(sums));
    for (; range < end; range++)
        PROFDB_TRY(tally_calls(sums, (size_t)(range->first - first),
                               (size_t)(MIN(range->last, last) + 1 - first), range->context));
    end[-1].first = last + 1;
    *next = (size_t)(end - ranges->items) - (end[-1].last > last);
    return NULL;
}

/* ---- Stored sums ---- */

static void add_stored(struct profdb_range_sums *sums, uint32_t path, int64_t calls, int64_t self)
{
    struct profdb_path_tally *tally = list_tally(sums, path);
    tally->other_calls += (uint64_t)calls;
    tally->other_self += (uint64_t)self;
}

static profdb_error *read_stored(struct profdb_range_sums *sums)
{
    struct profdb_call_list *stored = &sums->cursor.sums, *crossing = &sums->cursor.crossing;
    PROFDB_TRY(profdb_stripe_cursor_open_crossing(&sums->cursor));
    PROFDB_TRY(profdb_call_list_number_paths(stored));
    PROFDB_TRY(profdb_call_list_number_paths(crossing));
    PROFDB_TRY(profdb_pack_load(&stored->pack, PROFDB_PACK_CALLS));
    PROFDB_TRY(profdb_pack_load(&stored->pack, sums->column));
    PROFDB_TRY(profdb_pack_load(&crossing->pack, PROFDB_PACK_PATH));
    PROFDB_TRY(profdb_pack_load(&crossing->pack, sums->column));
    PROFDB_TRY(make_tallies(sums));
    const int64_t *const *values = stored->pack.values;
    for (size_t i = 0; i < stored->pack.count; i++)
        add_stored(sums, stored->paths.items[i], values[PROFDB_PACK_CALLS][i],
                   profdb_number_or_zero(values[sums->column][i]));
    /* The sums count the crossing calls, but lack their costs. */
    values = crossing->pack.values;
    for (size_t i = 0; i < crossing->pack.count; i++)
        add_stored(sums, crossing->paths.items[values[PROFDB_PACK_PATH][i]], 0,
                   values[sums->column][i]);
    return NULL;
}

static int64_t length_of(const struct profdb_id_range *range)
{
    return range->last - range->first + 1;
}

/* The context that has more than half of the ranges' calls, if one does; else any of them. */
static uint32_t majority(const struct profdb_id_ranges *ranges)
{
    uint32_t leader = PROFDB_NONE;
    int64_t lead = 0;
    for (size_t i = 0; i < ranges->count; i++) {
        const struct profdb_id_range *range = &ranges->items[i];
        lead += range->context == leader ? length_of(range) : -length_of(range);
        if (lead < 0) {
            leader = range->context;
            lead = -lead;
        }
    }
    return leader;
}

/* Gives the context that gets what remains of the stored sums, or PROFDB_NONE if it takes less to
 * read the ranges. Sums of CPU times cannot say which of their calls have none. */
static profdb_error *choose_remainder(struct profdb_range_sums *sums, uint32_t *context)
{
    const struct profdb_stripe *stripe = &sums->cursor.stripe;
    uint32_t leader = majority(&sums->ranges);
    int64_t saved = stripe->first_call - stripe->last_call - 1;
    for (size_t i = 0; i < sums->ranges.count; i++)
        saved +=
            length_of(&sums->ranges.items[i]) * (sums->ranges.items[i].context == leader ? 2 : 1);
    *context = PROFDB_NONE;
    if (saved <= 0 || (sums->column == PROFDB_PACK_SELF_CPU && stripe->lacks_cpu))
        return NULL;
    PROFDB_TRY(profdb_stripe_cursor_open_sums(&sums->cursor));
    if (saved >= sums->cursor.sums.pack.header.count)
        *context = leader;
    return NULL;
}

/* Lists all the stripe's calls but those of one context. */
static profdb_error *find_complement(struct profdb_range_sums *sums, uint32_t context)
{
    struct profdb_id_ranges *complement = &sums->complement;
    int64_t next = sums->cursor.stripe.first_call, last = sums->cursor.stripe.last_call;
    complement->count = 0;
    for (size_t i = 0; i < sums->ranges.count; next = sums->ranges.items[i++].last + 1) {
        const struct profdb_id_range *range = &sums->ranges.items[i];
        if (next < range->first)
            PROFDB_TRY(PROFDB_PUSH(complement,
                                   (struct profdb_id_range){next, range->first - 1, PROFDB_NONE}));
        if (range->context != context)
            PROFDB_TRY(PROFDB_PUSH(complement, *range));
    }
    return next <= last ? PROFDB_PUSH(complement, (struct profdb_id_range){next, last, PROFDB_NONE})
                        : NULL;
}

/* ---- Ranges ---- */

profdb_error *profdb_range_sums_flush(struct profdb_range_sums *sums)
{
    if (!sums->ranges.count)
        return NULL;
    uint32_t remainder;
    PROFDB_TRY(choose_remainder(sums, &remainder));
    if (remainder != PROFDB_NONE) {
        PROFDB_TRY(read_stored(sums));
        PROFDB_TRY(find_complement(sums, remainder));
    }
    struct profdb_id_ranges *read = remainder == PROFDB_NONE ? &sums->ranges : &sums->complement;
    for (size_t next = 0; next < read->count;)
        PROFDB_TRY(read_some(sums, read, &next));
    for (size_t i = 0; i < sums->listed.count; i++) {
        uint32_t path = sums->listed.items[i];
        struct profdb_path_tally *tally = &sums->tallies.items[path];
        PROFDB_TRY(change_context(sums, path, PROFDB_NONE));
        PROFDB_TRY(
            add_to_tree(sums, remainder, path, tally->other_calls, (int64_t)tally->other_self));
        *tally = (struct profdb_path_tally){0};
    }
    sums->ranges.count = sums->listed.count = 0;
    return NULL;
}

profdb_error *profdb_range_sums_add(struct profdb_range_sums *sums, int64_t first, int64_t last,
                                    uint32_t context)
{
    const struct profdb_stripe *stripe = &sums->cursor.stripe;
    struct profdb_id_ranges *ranges = &sums->ranges;
    for (; first <= last; first = stripe->last_call + 1) {
        /* Only a damaged file has lanes that overlap. */
        if (!profdb_stripe_holds(stripe, first) ||
            (ranges->count && first <= PROFDB_LAST(ranges).last)) {
            PROFDB_TRY(profdb_range_sums_flush(sums));
            PROFDB_TRY(profdb_stripe_cursor_seek(&sums->cursor, first));
        }
        struct profdb_id_range range = {first, MIN(last, stripe->last_call), context};
        if (ranges->count && PROFDB_LAST(ranges).context == context &&
            PROFDB_LAST(ranges).last + 1 == first)
            PROFDB_LAST(ranges).last = range.last;
        else
            PROFDB_TRY(PROFDB_PUSH(ranges, range));
    }
    return NULL;
}
