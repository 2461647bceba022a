#include "store/packs/repacker.h"

#include "base/channel.h"
#include "store/packs/packer.h"

enum {
    BATCHES = 4,
    BATCH_CALLS = 2 * PROFDB_BLOCK_SIZE,
    BATCH_BYTES = 1 << 20,
};

struct waiting_call {
    struct profdb_opened_call opened;
    struct profdb_call_costs costs;
    size_t attrs_length;
};

/* It takes calls to the worker, and brings back their packs. */
struct batch {
    PROFDB_ARRAY(struct waiting_call) calls;
    struct profdb_buffer attrs; /* end to end */
    struct profdb_new_packs packs;
};

struct profdb_repacker {
    profdb_pack_consumer *consume;
    void *context;
    struct profdb_packer *packer;
    struct profdb_channel channel;
    struct batch batches[BATCHES];
    size_t filling;
};

profdb_error *profdb_repacker_new(profdb_pack_consumer *consume, void *context,
                                  struct profdb_repacker **repacker)
{
    PROFDB_TRY(PROFDB_NEW(*repacker, .consume = consume, .context = context));
    return profdb_packer_new(&(*repacker)->packer);
}

void profdb_repacker_free(struct profdb_repacker *repacker)
{
    if (!repacker)
        return;
    profdb_error_free(profdb_channel_finish(&repacker->channel));
    profdb_packer_free(repacker->packer);
    for (size_t i = 0; i < BATCHES; i++) {
        free(repacker->batches[i].calls.items);
        profdb_buffer_cleanup(&repacker->batches[i].attrs);
        profdb_new_packs_cleanup(&repacker->batches[i].packs);
    }
    free(repacker);
}

static profdb_error *pack_batch(struct profdb_packer *packer, struct batch *batch)
{
    struct profdb_text rest = profdb_buffer_text(&batch->attrs);
    for (size_t i = 0; i < batch->calls.count; i++) {
        const struct waiting_call *call = &batch->calls.items[i];
        struct profdb_text attrs = {rest.data, call->attrs_length};
        rest.data += attrs.length;
        PROFDB_TRY(profdb_packer_open_call(packer, &call->opened, attrs, &batch->packs));
        PROFDB_TRY(profdb_packer_close_call(packer, call->opened.id, &call->costs,
                                            (struct profdb_text){0}, &batch->packs));
    }
    batch->calls.count = 0;
    profdb_buffer_clear(&batch->attrs);
    return NULL;
}

static profdb_error *pack_batches(void *context)
{
    struct profdb_repacker *repacker = context;
    for (size_t slot; profdb_channel_take(&repacker->channel, &slot);) {
        PROFDB_TRY(pack_batch(repacker->packer, &repacker->batches[slot]));
        profdb_channel_release(&repacker->channel);
    }
    return NULL;
}

static profdb_error *give_packs(struct profdb_repacker *repacker, struct batch *batch)
{
    profdb_new_packs_sort(&batch->packs);
    PROFDB_TRY(repacker->consume(repacker->context, &batch->packs));
    profdb_new_packs_clear(&batch->packs);
    return NULL;
}

/* The first batch is filled before there is a thread, in the slot that a new channel gives first.
 */
static profdb_error *send_batch(struct profdb_repacker *repacker)
{
    struct profdb_channel *channel = &repacker->channel;
    if (!channel->running)
        PROFDB_TRY(profdb_channel_start(channel, BATCHES, pack_batches, repacker));
    profdb_channel_send(channel);
    if (!profdb_channel_claim(channel, &repacker->filling))
        return profdb_channel_finish(channel);
    return give_packs(repacker, &repacker->batches[repacker->filling]);
}

profdb_error *profdb_repacker_add(struct profdb_repacker *repacker,
                                  const struct profdb_stored_call *call, int64_t function)
{
    struct batch *batch = &repacker->batches[repacker->filling];
    int64_t self_cpu = call->cpu == PROFDB_UNKNOWN ? PROFDB_UNKNOWN : call->self_cpu;
    PROFDB_TRY(PROFDB_PUSH(
        &batch->calls, (struct waiting_call){{call->id, call->path, function, call->start},
                                             {call->descendant_count, call->duration, call->self,
                                              call->cpu, self_cpu, call->net, call->self_net},
                                             call->attrs.length}));
    if (call->attrs.length)
        profdb_buffer_append(&batch->attrs, call->attrs);
    PROFDB_TRY(profdb_buffer_check(&batch->attrs));
    bool full = batch->calls.count == BATCH_CALLS || batch->attrs.length >= BATCH_BYTES;
    return full ? send_batch(repacker) : NULL;
}

profdb_error *profdb_repacker_finish(struct profdb_repacker *repacker)
{
    PROFDB_TRY(profdb_channel_finish(&repacker->channel));
    struct batch *last = &repacker->batches[repacker->filling];
    PROFDB_TRY(pack_batch(repacker->packer, last));
    PROFDB_TRY(profdb_packer_finish(repacker->packer, &last->packs));
    for (size_t i = 1; i <= BATCHES; i++)
        PROFDB_TRY(give_packs(repacker, &repacker->batches[(repacker->filling + i) % BATCHES]));
    return NULL;
}
