#include "store/calls/numbering.h"

#include "base/number.h"
#include "base/varint.h"

enum {
    BATCH_BYTES = 1 << 20
};

void profdb_numbering_cleanup(struct profdb_numbering *numbering)
{
    profdb_packer_free(numbering->packer);
    free(numbering->stack.items);
    free(numbering->lane_costs.items);
    free(numbering->lane_paths.items);
    free(numbering->chains.items);
    free(numbering->block_functions.items);
}

static profdb_error *claim_batch(struct profdb_numbering *numbering)
{
    size_t slot;
    if (!profdb_channel_claim(numbering->channel, &slot))
        return profdb_error_new(PROFDB_ERROR_CANCELLED, "cancelled");
    struct profdb_batch *batch = numbering->batch = &numbering->batches[slot];
    batch->first_id = numbering->next_id;
    batch->new_paths.count = batch->calls.count = batch->late.count = batch->index.count = 0;
    profdb_buffer_clear(&batch->bytes);
    return NULL;
}

/* Gives the rows of open calls large numbers for now. A row that grew when it was completed would
 * split its full page. */
static void pad_open_calls(struct profdb_numbering *numbering)
{
    struct profdb_batch *batch = numbering->batch;
    int64_t wide = INT64_C(1) << 40;
    int64_t cpu = numbering->has_cpu ? wide : PROFDB_UNKNOWN;
    int64_t net = numbering->has_net ? wide : PROFDB_UNKNOWN;
    for (size_t depth = numbering->stack.count; depth-- > 0;) {
        int64_t place = numbering->stack.items[depth].id - batch->first_id;
        if (place < 0)
            break;
        struct profdb_call_outcome *outcome = &batch->calls.items[place].outcome;
        *outcome =
            (struct profdb_call_outcome){{wide, wide, wide, cpu, cpu, net, net}, outcome->attrs};
    }
}

static profdb_error *next_batch(struct profdb_numbering *numbering)
{
    pad_open_calls(numbering);
    profdb_channel_send(numbering->channel);
    return claim_batch(numbering);
}

/* Takes note of the first path that it has not met. */
static profdb_error *add_path(struct profdb_numbering *numbering)
{
    PROFDB_TRY(PROFDB_PUSH(&numbering->batch->new_paths,
                           numbering->costs->paths.nodes.items[numbering->lane_costs.count]));
    return PROFDB_PUSH(&numbering->lane_costs,
                       (struct profdb_lane_cost){.self_cpu = PROFDB_UNKNOWN});
}

profdb_error *profdb_numbering_begin(struct profdb_numbering *numbering)
{
    PROFDB_TRY(PROFDB_EXTEND(&numbering->chains, numbering->storing->catalog->functions.all.count));
    PROFDB_TRY(profdb_packer_new(&numbering->packer));
    PROFDB_TRY(claim_batch(numbering));
    /* Samples beside the calls have made paths already. */
    while (numbering->lane_costs.count < numbering->costs->paths.nodes.count)
        PROFDB_TRY(add_path(numbering));
    return NULL;
}

static profdb_error *chain_call(struct profdb_numbering *numbering, uint32_t function, int64_t id)
{
    uint16_t place = (uint16_t)(id % PROFDB_BLOCK_SIZE);
    struct profdb_call_chain *chain = &numbering->chains.items[function];
    if (!chain->present) {
        *chain = (struct profdb_call_chain){place, place, true};
        return PROFDB_PUSH(&numbering->block_functions, function);
    }
    numbering->next_call[chain->last] = place;
    chain->last = place;
    return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return PROFDB_ORDER(left, right);
}

/* Makes the index rows of the block that holds the latest call. */
static profdb_error *index_block(struct profdb_numbering *numbering)
{
    struct profdb_batch *batch = numbering->batch;
    PROFDB_SORT(&numbering->block_functions, compare_numbers);
    for (size_t i = 0; i < numbering->block_functions.count; i++) {
        uint32_t function = numbering->block_functions.items[i];
        struct profdb_call_chain *chain = &numbering->chains.items[function];
        uint8_t gaps[PROFDB_BLOCK_SIZE + PROFDB_VARINT_MAX], *end = gaps;
        for (uint16_t at = chain->first; at != chain->last; at = numbering->next_call[at])
            end = profdb_varint_put(end, (uint64_t)(numbering->next_call[at] - at));
        struct profdb_batch_bytes bytes = {(uint32_t)batch->bytes.length, (uint32_t)(end - gaps)};
        profdb_buffer_write(&batch->bytes, gaps, bytes.length);
        PROFDB_TRY(PROFDB_PUSH(
            &batch->index, (struct profdb_index_row){(numbering->next_id - 1) / PROFDB_BLOCK_SIZE,
                                                     function, chain->first, chain->last, bytes}));
        chain->present = false;
    }
    numbering->block_functions.count = 0;
    return profdb_buffer_check(&batch->bytes);
}

static profdb_error *keep_attrs(struct profdb_numbering *numbering, uint32_t function,
                                struct profdb_text attrs, struct profdb_batch_bytes *kept)
{
    struct profdb_buffer *bytes = &numbering->batch->bytes;
    *kept = (struct profdb_batch_bytes){(uint32_t)bytes->length, (uint32_t)attrs.length};
    profdb_buffer_append(bytes, attrs);
    PROFDB_TRY(profdb_buffer_check(bytes));
    PROFDB_TRY(profdb_keys_count(&numbering->costs->keys, function, attrs));
    return bytes->length >= BATCH_BYTES ? next_batch(numbering) : NULL;
}

static profdb_error *find_path(struct profdb_numbering *numbering, uint32_t parent,
                               uint32_t function, uint32_t *path)
{
    struct profdb_paths *paths = &numbering->costs->paths;
    PROFDB_TRY(profdb_paths_child(paths, parent, function, path));
    return *path < numbering->lane_costs.count ? NULL : add_path(numbering);
}

profdb_error *profdb_numbering_open(struct profdb_numbering *numbering, uint32_t function,
                                    int64_t start, struct profdb_text attrs)
{
    int64_t id = numbering->next_id;
    if (id % PROFDB_BLOCK_SIZE == 0) {
        PROFDB_TRY(index_block(numbering));
        PROFDB_TRY(next_batch(numbering));
    }
    if (!numbering->thread) {
        numbering->thread = profdb_storing_thread(numbering->storing, numbering->lane);
        struct profdb_new_lane *lane = &numbering->storing->catalog->lanes.items[numbering->lane];
        lane->first_call = id;
        numbering->first_counted = id + lane->inherited;
    }
    struct profdb_batch_call row = {
        .thread = numbering->thread,
        .parent_offset = PROFDB_UNKNOWN,
        .start = start - numbering->origin,
        .outcome.costs = {.cpu = PROFDB_UNKNOWN, .self_cpu = PROFDB_UNKNOWN}};
    uint32_t parent = PROFDB_NONE, path;
    if (numbering->stack.count) {
        row.parent_offset = id - PROFDB_LAST(&numbering->stack).id;
        parent = PROFDB_LAST(&numbering->stack).path;
    }
    PROFDB_TRY(find_path(numbering, parent, function, &path));
    row.path = path;
    /* Each inherited call is inside the last, unless the input is damaged. */
    bool inherited =
        id < numbering->first_counted && numbering->stack.count == numbering->inherited;
    numbering->inherited += inherited;
    if (!inherited)
        numbering->first_counted = 0;
    struct profdb_lane_cost *cost = &numbering->lane_costs.items[path];
    cost->calls += !inherited;
    if (!cost->used)
        PROFDB_TRY(PROFDB_PUSH(&numbering->lane_paths, path));
    cost->used = true;
    PROFDB_TRY(PROFDB_PUSH(&numbering->stack,
                           (struct profdb_numbered_call){id, start, 0, 0, 0, path, function}));
    PROFDB_TRY(PROFDB_PUSH(&numbering->batch->calls, row));
    PROFDB_TRY(chain_call(numbering, function, id));
    PROFDB_TRY(profdb_packer_open_call(numbering->packer,
                                       &(struct profdb_opened_call){id, path, function, row.start},
                                       attrs, &numbering->batch->packs));
    numbering->next_id++;
    if (!attrs.length)
        return NULL;
    return keep_attrs(numbering, function, attrs,
                      &PROFDB_LAST(&numbering->batch->calls).outcome.attrs);
}

/* CPU time recorded beneath a call that has none of its own counts against the next one up. */
static profdb_error *add_cpu_time(struct profdb_numbering *numbering,
                                  const struct profdb_numbered_call *call, int64_t cpu,
                                  struct profdb_call_outcome *outcome)
{
    if (cpu != PROFDB_UNKNOWN) {
        numbering->cpu_raised += cpu < call->children_cpu;
        outcome->costs.cpu = MAX(cpu, call->children_cpu);
        outcome->costs.self_cpu = outcome->costs.cpu - call->children_cpu;
        PROFDB_TRY(profdb_number_add(&numbering->lane_costs.items[call->path].self_cpu,
                                     outcome->costs.self_cpu));
    }
    if (!numbering->stack.count)
        return NULL;
    return profdb_number_add(&PROFDB_LAST(&numbering->stack).children_cpu,
                             cpu == PROFDB_UNKNOWN ? call->children_cpu : outcome->costs.cpu);
}

/* A signal handler's overhead is on a clock of its own, so a caller's may not include it. */
static void add_net_time(struct profdb_numbering *numbering,
                         const struct profdb_numbered_call *call, int64_t overhead,
                         struct profdb_call_costs *costs)
{
    int64_t net = costs->duration - MAX(MIN(overhead, costs->duration), 0);
    costs->self_net = MAX(MIN(net - call->children_net, costs->self), 0);
    costs->net = costs->self_net + call->children_net;
    numbering->lane_costs.items[call->path].self_net += costs->self_net;
    if (numbering->stack.count)
        PROFDB_LAST(&numbering->stack).children_net += costs->net;
}

profdb_error *profdb_numbering_close(struct profdb_numbering *numbering, int64_t end, int64_t cpu,
                                     int64_t overhead, struct profdb_text attrs)
{
    const struct profdb_numbered_call *call = &numbering->stack.items[--numbering->stack.count];
    if (numbering->batch->late.count == PROFDB_BLOCK_SIZE)
        PROFDB_TRY(next_batch(numbering));
    struct profdb_batch *batch = numbering->batch;
    struct profdb_call_outcome *outcome;
    if (call->id >= batch->first_id) {
        outcome = &batch->calls.items[call->id - batch->first_id].outcome;
    } else {
        PROFDB_TRY(PROFDB_PUSH(
            &batch->late,
            (struct profdb_late_outcome){
                call->id, .outcome.costs = {.cpu = PROFDB_UNKNOWN, .self_cpu = PROFDB_UNKNOWN}}));
        outcome = &PROFDB_LAST(&batch->late).outcome;
    }
    outcome->costs.descendant_count = numbering->next_id - 1 - call->id;
    outcome->costs.duration = end - call->start;
    outcome->costs.self = outcome->costs.duration - call->children_wall;
    numbering->lane_costs.items[call->path].self += outcome->costs.self;
    if (numbering->stack.count)
        PROFDB_LAST(&numbering->stack).children_wall += outcome->costs.duration;
    else if (end - numbering->origin > numbering->latest_end)
        numbering->latest_end = end - numbering->origin;
    if (cpu != PROFDB_UNKNOWN || call->children_cpu)
        PROFDB_TRY(add_cpu_time(numbering, call, cpu, outcome));
    outcome->costs.net = outcome->costs.self_net = PROFDB_UNKNOWN;
    if (numbering->has_net)
        add_net_time(numbering, call, overhead, &outcome->costs);
    PROFDB_TRY(profdb_packer_close_call(numbering->packer, call->id, &outcome->costs, attrs,
                                        &batch->packs));
    return attrs.length ? keep_attrs(numbering, call->function, attrs, &outcome->attrs) : NULL;
}

profdb_error *profdb_numbering_end_lane(struct profdb_numbering *numbering)
{
    struct profdb_storing *storing = numbering->storing;
    struct profdb_new_lane *lane = &storing->catalog->lanes.items[numbering->lane];
    if (numbering->thread)
        lane->last_call = numbering->next_id - 1;
    lane->inherited = numbering->inherited;
    numbering->inherited = 0;
    for (size_t i = 0; i < numbering->lane_paths.count; i++) {
        uint32_t path = numbering->lane_paths.items[i];
        struct profdb_lane_cost *cost = &numbering->lane_costs.items[path];
        const int64_t selves[] = {cost->self_net, cost->self, cost->self_cpu};
        for (uint32_t metric = 0; metric < 1U + numbering->has_net + numbering->has_cpu; metric++) {
            int64_t self = selves[metric + !numbering->has_net];
            struct profdb_sample sum = {numbering->lane, path,
                                        storing->catalog->default_metric + metric, self,
                                        .calls = cost->calls};
            PROFDB_TRY(profdb_costs_add(numbering->costs, &sum));
        }
        *cost = (struct profdb_lane_cost){.self_cpu = PROFDB_UNKNOWN};
    }
    int64_t raised = numbering->cpu_raised;
    numbering->lane_paths.count = 0;
    numbering->thread = numbering->cpu_raised = 0;
    return profdb_repairs_add(&storing->catalog->repairs,
                              "call with less CPU time than its children: given theirs", raised);
}

profdb_error *profdb_numbering_finish(struct profdb_numbering *numbering)
{
    PROFDB_TRY(index_block(numbering));
    PROFDB_TRY(profdb_packer_finish(numbering->packer, &numbering->batch->packs));
    profdb_channel_send(numbering->channel);
    return NULL;
}
