#include "store/packs/packer.h"

#include "base/number.h"
#include "store/packs/function_lists.h"

/* The `descendant_count` of a call that is still open. */
#define STILL_OPEN PROFDB_UNKNOWN

/* A stripe's row and its crossing calls wait until the last of those calls has closed. */
struct waiting_stripe {
    struct profdb_stripe row;
    struct profdb_pack_calls crossing;
    PROFDB_ARRAY(struct profdb_pack_sum) paths; /* of those calls; only the paths are set */
    PROFDB_ARRAY(uint32_t) open;                /* indexes into `crossing`, outermost first */
    bool ended;                                 /* all its blocks are packed */
};

struct profdb_packer {
    struct profdb_encoder encoder;
    struct profdb_pack_calls block;
    PROFDB_ARRAY(struct waiting_stripe)
    stripes; /* the last is the current one, unless it has ended */

    /* Of the current stripe. */
    size_t blocks;
    struct profdb_maxima most; /* of the calls that are not crossing */
    PROFDB_ARRAY(struct profdb_pack_sum) sums;
    struct profdb_map sum_by_path;
    PROFDB_ARRAY(uint32_t) list_of_sum;
    struct profdb_function_lists lists;
};

profdb_error *profdb_packer_new(struct profdb_packer **packer)
{
    return PROFDB_NEW(*packer, .most = PROFDB_NO_MAXIMA);
}

static void free_stripe(struct waiting_stripe *stripe)
{
    profdb_pack_calls_cleanup(&stripe->crossing);
    free(stripe->paths.items);
    free(stripe->open.items);
}

void profdb_packer_free(struct profdb_packer *packer)
{
    if (!packer)
        return;
    profdb_encoder_cleanup(&packer->encoder);
    profdb_pack_calls_cleanup(&packer->block);
    for (size_t i = 0; i < packer->stripes.count; i++)
        free_stripe(&packer->stripes.items[i]);
    free(packer->stripes.items);
    free(packer->sums.items);
    profdb_map_cleanup(&packer->sum_by_path);
    free(packer->list_of_sum.items);
    profdb_function_lists_cleanup(&packer->lists);
    free(packer);
}

static void add_to_row(struct profdb_stripe *row, const struct profdb_call_costs *costs)
{
    row->self = (int64_t)((uint64_t)row->self + (uint64_t)costs->self);
    row->lacks_cpu |= costs->cpu == PROFDB_UNKNOWN;
}

/* ---- Stripes ---- */

/* Gives out the row and the crossing calls of a stripe that waits no longer, and forgets it. */
static profdb_error *release_stripe(struct profdb_packer *packer, struct waiting_stripe *stripe,
                                    struct profdb_new_packs *out)
{
    if (!stripe->ended || stripe->open.count)
        return NULL;
    struct profdb_pack_target target = {stripe->row.last_call, PROFDB_LIST_CROSSING,
                                        PROFDB_NO_MAXIMA, .sums = stripe->paths.items,
                                        .sum_count = stripe->paths.count};
    for (size_t i = 0; i < stripe->crossing.rows.count; i++) {
        profdb_maxima_raise(&target.most, &stripe->crossing.rows.items[i].costs);
        add_to_row(&stripe->row, &stripe->crossing.rows.items[i].costs);
    }
    profdb_maxima_join(&stripe->row.most, &target.most);
    PROFDB_TRY(profdb_encode_calls(&packer->encoder, &stripe->crossing, &target, out));
    PROFDB_TRY(PROFDB_PUSH(&out->stripes, stripe->row));
    free_stripe(stripe);
    struct waiting_stripe *end = packer->stripes.items + --packer->stripes.count;
    memmove(stripe, stripe + 1, (size_t)(end - stripe) * sizeof *stripe);
    return NULL;
}

static profdb_error *end_stripe(struct profdb_packer *packer, struct profdb_new_packs *out)
{
    struct waiting_stripe *stripe = &PROFDB_LAST(&packer->stripes);
    struct profdb_pack_target target = {stripe->row.last_call, PROFDB_LIST_SUMS, packer->most,
                                        .sums = packer->sums.items,
                                        .sum_count = packer->sums.count};
    PROFDB_TRY(profdb_encode_sums(&packer->encoder, &target, out));
    stripe->row.by_function = profdb_function_lists_are_useful(
        &packer->lists, stripe->row.last_call - stripe->row.first_call + 1);
    if (stripe->row.by_function)
        PROFDB_TRY(profdb_function_lists_encode(&packer->lists, &packer->encoder, target, out));
    stripe->row.most = packer->most;
    stripe->ended = true;

    packer->blocks = packer->sums.count = packer->list_of_sum.count = 0;
    packer->most = PROFDB_NO_MAXIMA;
    profdb_map_cleanup(&packer->sum_by_path);
    profdb_function_lists_cleanup(&packer->lists);
    return release_stripe(packer, stripe, out);
}

/* ---- Blocks ---- */

/* Moves a call's costs and attributes out of its block. */
static profdb_error *add_crossing(struct profdb_packer *packer, struct waiting_stripe *stripe,
                                  struct profdb_pack_call *call)
{
    if (call->costs.descendant_count == STILL_OPEN)
        PROFDB_TRY(PROFDB_PUSH(&stripe->open, (uint32_t)stripe->crossing.rows.count));
    PROFDB_TRY(profdb_pack_calls_copy(&stripe->crossing, &packer->block, call));
    PROFDB_LAST(&stripe->crossing.rows).path = (uint32_t)stripe->paths.count;
    call->costs = (struct profdb_call_costs){.cpu = PROFDB_UNKNOWN, .self_cpu = PROFDB_UNKNOWN};
    call->attrs_length = 0;
    return PROFDB_PUSH(&stripe->paths, packer->sums.items[call->path]);
}

static profdb_error *end_block(struct profdb_packer *packer, struct profdb_new_packs *out)
{
    struct waiting_stripe *stripe = &PROFDB_LAST(&packer->stripes);
    struct profdb_pack_calls *block = &packer->block;
    int64_t last = stripe->row.last_call = PROFDB_LAST(&block->rows).id;
    struct profdb_pack_target target = {last, PROFDB_LIST_BLOCK, PROFDB_NO_MAXIMA,
                                        .sums = packer->sums.items,
                                        .sum_count = packer->sums.count};
    for (size_t i = 0; i < block->rows.count; i++) {
        struct profdb_pack_call *call = &block->rows.items[i];
        struct profdb_pack_sum *sum = &packer->sums.items[call->path];
        sum->calls++;
        if ((uint64_t)call->costs.descendant_count > (uint64_t)(last - call->id)) {
            PROFDB_TRY(add_crossing(packer, stripe, call));
            target.crossing++;
            continue;
        }
        sum->self += (uint64_t)call->costs.self;
        sum->self_cpu += (uint64_t)profdb_number_or_zero(call->costs.self_cpu);
        sum->self_net += (uint64_t)profdb_number_or_zero(call->costs.self_net);
        profdb_maxima_raise(&target.most, &call->costs);
        add_to_row(&stripe->row, &call->costs);
        PROFDB_TRY(profdb_function_lists_add(&packer->lists, packer->list_of_sum.items[call->path],
                                             block, call));
    }
    profdb_maxima_join(&packer->most, &target.most);
    PROFDB_TRY(profdb_encode_calls(&packer->encoder, block, &target, out));
    block->rows.count = 0;
    profdb_buffer_clear(&block->attrs);
    return ++packer->blocks == PROFDB_STRIPE_BLOCKS ? end_stripe(packer, out) : NULL;
}

/* ---- Calls ---- */

static profdb_error *add_sum(struct profdb_packer *packer, const struct profdb_opened_call *call,
                             uint32_t *sum)
{
    uint32_t list;
    *sum = (uint32_t)packer->sums.count;
    PROFDB_TRY(profdb_function_lists_find(&packer->lists, call->function, &list));
    PROFDB_TRY(PROFDB_PUSH(&packer->list_of_sum, list));
    PROFDB_TRY(PROFDB_PUSH(&packer->sums, (struct profdb_pack_sum){.path = call->path}));
    return profdb_map_put(&packer->sum_by_path, (uint64_t)call->path, *sum);
}

profdb_error *profdb_packer_open_call(struct profdb_packer *packer,
                                      const struct profdb_opened_call *call,
                                      struct profdb_text attrs, struct profdb_new_packs *out)
{
    struct profdb_pack_calls *block = &packer->block;
    if (call->id % PROFDB_BLOCK_SIZE == 0 && block->rows.count)
        PROFDB_TRY(end_block(packer, out));
    if (!packer->blocks && !block->rows.count)
        PROFDB_TRY(
            PROFDB_PUSH(&packer->stripes, (struct waiting_stripe){.row.first_call = call->id}));
    uint32_t sum = profdb_map_get(&packer->sum_by_path, (uint64_t)call->path);
    if (sum == PROFDB_NONE)
        PROFDB_TRY(add_sum(packer, call, &sum));
    PROFDB_TRY(PROFDB_PUSH(&block->rows, (struct profdb_pack_call){
                                             call->id, call->start,
                                             .costs.descendant_count = STILL_OPEN, .path = sum}));
    return attrs.length ? profdb_pack_calls_set_attrs(block, &PROFDB_LAST(&block->rows), attrs)
                        : NULL;
}

static profdb_error *complete(struct profdb_pack_calls *calls, size_t index,
                              const struct profdb_call_costs *costs, struct profdb_text attrs)
{
    calls->rows.items[index].costs = *costs;
    return attrs.length ? profdb_pack_calls_set_attrs(calls, &calls->rows.items[index], attrs)
                        : NULL;
}

profdb_error *profdb_packer_close_call(struct profdb_packer *packer, int64_t id,
                                       const struct profdb_call_costs *costs,
                                       struct profdb_text attrs, struct profdb_new_packs *out)
{
    int64_t place = id - packer->block.rows.items->id;
    if (place >= 0)
        return complete(&packer->block, (size_t)place, costs, attrs);
    /* Every stripe but the current one is waiting for an open call. */
    struct waiting_stripe *stripe = &PROFDB_LAST(&packer->stripes);
    stripe -= !stripe->open.count;
    PROFDB_TRY(complete(&stripe->crossing, stripe->open.items[--stripe->open.count], costs, attrs));
    return release_stripe(packer, stripe, out);
}

profdb_error *profdb_packer_finish(struct profdb_packer *packer, struct profdb_new_packs *out)
{
    if (packer->block.rows.count)
        PROFDB_TRY(end_block(packer, out));
    return packer->blocks ? end_stripe(packer, out) : NULL;
}
