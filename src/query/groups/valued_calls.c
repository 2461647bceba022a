#include "query/groups/valued_calls.h"

#include "base/channel.h"
#include "query/rewrite/walk.h"
#include "query/scan/scan.h"

enum {
    CHUNK_BYTES = 64 * 1024,
    CHUNKS = 8,
    CHAIN_BITS = 12,
};

struct open_call {
    int64_t number;    /* as in struct profdb_group_value */
    size_t text_start; /* in `open_texts` */
    uint32_t chain;    /* the hash of its value, as an index into `chains` */
    uint32_t above;    /* the next open call with that hash, plus one; 0 if none */
    bool is_text;
    bool outermost; /* no other open call has its value */
    /* A scan knows these when the call is entered, and a walk only when it is left. */
    int64_t last;
    struct profdb_figures figures;
};

struct encoder {
    struct profdb_valued_calls *calls;
    PROFDB_ARRAY(struct open_call) open;
    struct profdb_buffer open_texts, scratch, digits, combination;
    uint32_t chains[1 << CHAIN_BITS]; /* the innermost open call with each hash, plus one */
    struct profdb_buffer filling;

    profdb_chunk_consumer *consume;
    void *context;
    struct profdb_channel channel;
    struct profdb_buffer chunks[CHUNKS];
};

static void free_encoder(struct encoder *encoder)
{
    if (!encoder)
        return;
    profdb_error_free(profdb_channel_finish(&encoder->channel));
    free(encoder->open.items);
    profdb_buffer_cleanup(&encoder->open_texts);
    profdb_buffer_cleanup(&encoder->scratch);
    profdb_buffer_cleanup(&encoder->digits);
    profdb_buffer_cleanup(&encoder->combination);
    profdb_buffer_cleanup(&encoder->filling);
    for (size_t i = 0; i < CHUNKS; i++)
        profdb_buffer_cleanup(&encoder->chunks[i]);
    free(encoder);
}

PROFDB_DEFINE_CLEANUP(encoder, struct encoder *, free_encoder)

static profdb_error *consume_chunks(void *context)
{
    struct encoder *encoder = context;
    for (size_t slot; profdb_channel_take(&encoder->channel, &slot);) {
        PROFDB_TRY(encoder->consume(encoder->context, profdb_buffer_text(&encoder->chunks[slot])));
        profdb_channel_release(&encoder->channel);
    }
    return NULL;
}

static profdb_error *hand_over(struct encoder *encoder)
{
    size_t slot;
    PROFDB_TRY(profdb_call_chunk_end(&encoder->filling));
    if (!encoder->channel.running)
        PROFDB_TRY(profdb_channel_start(&encoder->channel, CHUNKS, consume_chunks, encoder));
    if (!profdb_channel_claim(&encoder->channel, &slot))
        return profdb_channel_finish(&encoder->channel);
    struct profdb_buffer consumed = encoder->chunks[slot];
    encoder->chunks[slot] = encoder->filling;
    profdb_channel_send(&encoder->channel);
    encoder->filling = consumed;
    profdb_buffer_clear(&encoder->filling);
    return NULL;
}

static struct profdb_group_value value_of(const struct encoder *encoder,
                                          const struct open_call *call)
{
    return (struct profdb_group_value){
        call->is_text ? encoder->open_texts.data + call->text_start : NULL, call->number};
}

static bool are_equal(struct profdb_group_value a, struct profdb_group_value b)
{
    if (a.number != b.number || !a.text != !b.text)
        return false;
    return !a.text || memcmp(a.text, b.text, (size_t)a.number) == 0;
}

static profdb_error *add_more_keys(struct encoder *encoder, const struct profdb_frame *frame,
                                   struct profdb_group_value *value)
{
    const struct profdb_question *question = encoder->calls->question;
    struct profdb_buffer *combination = &encoder->combination;
    profdb_buffer_clear(combination);
    profdb_combination_add(combination, profdb_group_value_canonical(*value, &encoder->digits));
    PROFDB_TRY(profdb_buffer_check(&encoder->digits));
    for (size_t i = 0; i < question->more_keys.count; i++) {
        PROFDB_TRY(profdb_key_canonical(&question->more_keys.items[i], frame, &encoder->scratch));
        profdb_combination_add(combination, profdb_buffer_text(&encoder->scratch));
    }
    *value = (struct profdb_group_value){combination->data, (int64_t)combination->length};
    return profdb_buffer_check(combination);
}

static inline profdb_error *enter(struct encoder *encoder, const struct profdb_frame *frame)
{
    struct profdb_valued_calls *calls = encoder->calls;
    struct profdb_group_value value;
    PROFDB_TRY(profdb_group_value_read(&calls->question->key, frame, &encoder->scratch, &value));
    if (calls->regroup)
        calls->regroup(calls->context, &value);
    if (calls->question->more_keys.count)
        PROFDB_TRY(add_more_keys(encoder, frame, &value));
    if (calls->shown)
        value = (struct profdb_group_value){NULL, profdb_value_set_find(calls->shown, value) !=
                                                      PROFDB_NONE};
    uint32_t chain = (uint32_t)(profdb_group_value_hash(value, 0) >> (64 - CHAIN_BITS));
    uint32_t same = encoder->chains[chain];
    while (same && !are_equal(value_of(encoder, &encoder->open.items[same - 1]), value))
        same = encoder->open.items[same - 1].above;
    calls->overlaps |= !same && encoder->open.count;
    PROFDB_TRY(
        PROFDB_PUSH(&encoder->open, (struct open_call){value.number, encoder->open_texts.length,
                                                       chain, encoder->chains[chain],
                                                       value.text != NULL, .outermost = !same}));
    if (!same)
        encoder->chains[chain] = (uint32_t)encoder->open.count;
    if (value.text)
        profdb_buffer_append(&encoder->open_texts, profdb_group_value_text(value));
    return profdb_buffer_check(&encoder->open_texts);
}

static inline profdb_error *leave(struct encoder *encoder, const struct profdb_figures *figures)
{
    const struct open_call *open = &encoder->open.items[--encoder->open.count];
    struct profdb_valued_call call = {value_of(encoder, open), *figures, encoder->open.count,
                                      open->outermost};
    PROFDB_TRY(profdb_call_chunk_add(&encoder->filling, &call));
    encoder->chains[open->chain] = open->above;
    profdb_buffer_truncate(&encoder->open_texts, open->text_start);
    return encoder->filling.length < CHUNK_BYTES ? NULL : hand_over(encoder);
}

static profdb_error *read_walk(struct encoder *encoder)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(profdb_walk_open(encoder->calls->question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk))
        PROFDB_TRY(step->frame ? enter(encoder, step->frame) : leave(encoder, &step->figures));
    encoder->calls->total = profdb_walk_total(walk);
    return NULL;
}

static inline profdb_error *leave_before(struct encoder *encoder, int64_t id)
{
    while (encoder->open.count && PROFDB_LAST(&encoder->open).last < id)
        PROFDB_TRY(leave(encoder, &PROFDB_LAST(&encoder->open).figures));
    return NULL;
}

static profdb_error *read_lane(struct encoder *encoder, struct profdb_scan *scan)
{
    struct profdb_found_call call = {.id = -1};
    struct profdb_frame frame = {0};
    while (PROFDB_TRY_NEXT(profdb_scan_find, scan, call.id + 1, INT64_MAX, 1, &call)) {
        if (!call.marks)
            continue;
        encoder->calls->question->selected_none = false;
        PROFDB_TRY(leave_before(encoder, call.id));
        PROFDB_TRY(profdb_scan_describe(scan, &call, &frame));
        if (!encoder->open.count)
            PROFDB_TRY(profdb_number_add(&encoder->calls->total, frame.total));
        PROFDB_TRY(enter(encoder, &frame));
        PROFDB_LAST(&encoder->open).last = call.last;
        PROFDB_LAST(&encoder->open).figures =
            (struct profdb_figures){frame.calls, frame.self, frame.total};
    }
    return leave_before(encoder, INT64_MAX);
}

/* Gives the same as a walk, in little more than half the time. */
static profdb_error *read_scan(struct encoder *encoder)
{
    struct profdb_question *question = encoder->calls->question;
    PROFDB_AUTO(scan) struct profdb_scan scan = profdb_scan_of(question);
    PROFDB_TRY(profdb_matcher_add(&scan.matcher, question->selector, NULL, 1));
    question->selected_none = true;
    encoder->calls->total = 0;
    while (PROFDB_TRY_NEXT(profdb_scan_next_lane, &scan))
        PROFDB_TRY(read_lane(encoder, &scan));
    return profdb_question_check(question);
}

profdb_error *profdb_valued_calls_walk(struct profdb_valued_calls *calls,
                                       profdb_chunk_consumer *consume, void *context)
{
    PROFDB_AUTO(encoder) struct encoder *encoder = NULL;
    PROFDB_TRY(PROFDB_NEW(encoder, .calls = calls, .consume = consume, .context = context));
    PROFDB_TRY(PROFDB_RESERVE(&encoder->open, 1));
    bool needs_no_walk;
    PROFDB_TRY(profdb_plan_needs_no_walk(calls->question, &needs_no_walk));
    PROFDB_TRY(needs_no_walk ? read_scan(encoder) : read_walk(encoder));
    PROFDB_TRY(profdb_channel_finish(&encoder->channel));
    PROFDB_TRY(profdb_call_chunk_end(&encoder->filling));
    return consume(context, profdb_buffer_text(&encoder->filling));
}
