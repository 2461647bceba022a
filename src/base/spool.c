/* Each full batch is sorted and appended to the file as a segment; the last stays in memory.
 * Reading merges the segments through a heap. A record is written as LEB128 numbers:
 *
 *     tag and flags, [group], key minus the previous key, [rank], [payload length, payload]
 */
#include "base/spool.h"

#include "base/channel.h"
#include "base/heap.h"
#include "base/spool_batch.h"
#include "base/temporary_file.h"
#include "base/varint.h"

#include <errno.h>
#include <unistd.h>

enum {
    BATCH_ENTRIES = 128 * 1024,
    BATCH_PAYLOAD = 3 << 20,
    BATCH_COUNT = 2,
    PREFETCH_AHEAD = 16,   /* entries; once they are sorted, their payloads lie anywhere */
    READ_MEMORY = 8 << 20, /* shared among the segments */
    LEAST_READ = 512,
    MOST_READ = 64 * 1024,
    MAX_HEADER = 5 * PROFDB_VARINT_MAX,
    NEW_GROUP = 1,
    HAS_RANK = 2,
    HAS_PAYLOAD = 4,
    FLAG_BITS = 3,
};

struct cursor {
    struct profdb_record record; /* a payload too long for the buffer is read when it is needed */
    const uint8_t *at, *end;
    uint8_t *buffer;
    int64_t offset, stop; /* the part of the segment that is still in the file */
};

struct profdb_spool_reader {
    const struct profdb_spool *spool;
    struct cursor *cursors; /* one for each segment; on a tie the earlier one wins */
    struct cursor **heap;
    size_t heap_count;
    uint8_t *buffers;
    size_t read_size;
    struct profdb_buffer long_payload;
    profdb_error *error;
    bool begun; /* profdb_spool_reader_next has given a record */
};

struct profdb_spool {
    char *folder;
    int descriptor;
    struct profdb_spool_batch *filling;
    struct profdb_spool_batch batches[BATCH_COUNT];
    struct profdb_channel channel;

    /* Only the worker thread uses these while it runs. */
    PROFDB_ARRAY(struct profdb_spool_entry) spare;
    PROFDB_ARRAY(uint64_t) words;
    struct profdb_buffer encoded;
    PROFDB_ARRAY(int64_t) segment_ends;

    struct profdb_spool_reader reader;
};

profdb_error *profdb_spool_new(const char *folder, struct profdb_spool **spool)
{
    PROFDB_AUTO(memory) char *copy = strdup(folder);
    if (!copy)
        return profdb_error_no_memory();
    struct profdb_spool *made;
    PROFDB_TRY(PROFDB_NEW(made, .descriptor = -1));
    made->folder = PROFDB_MOVE(copy);
    made->filling = made->batches;
    *spool = made;
    return NULL;
}

static void clear_reader(struct profdb_spool_reader *reader)
{
    profdb_buffer_cleanup(&reader->long_payload);
    free(reader->cursors);
    free(reader->heap);
    free(reader->buffers);
    profdb_error_free(reader->error);
}

static void free_batches(struct profdb_spool *spool)
{
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        free(PROFDB_MOVE(spool->batches[i].entries.items));
        profdb_buffer_cleanup(&spool->batches[i].payloads);
    }
    free(PROFDB_MOVE(spool->spare.items));
    free(PROFDB_MOVE(spool->words.items));
    spool->filling = NULL;
}

void profdb_spool_free(struct profdb_spool *spool)
{
    if (!spool)
        return;
    profdb_error_free(profdb_channel_finish(&spool->channel));
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    free_batches(spool);
    profdb_buffer_cleanup(&spool->encoded);
    free(spool->segment_ends.items);
    clear_reader(&spool->reader);
    free(spool->folder);
    free(spool);
}

/* ---- Writing ---- */

/* Sorts the batch into `encoded`, and empties it. */
static profdb_error *encode(struct profdb_spool *spool, struct profdb_spool_batch *batch)
{
    size_t count = batch->entries.count;
    struct profdb_buffer *out = &spool->encoded;
    PROFDB_TRY(profdb_buffer_check(&batch->payloads));
    PROFDB_TRY(PROFDB_RESERVE(&spool->spare, count));
    PROFDB_TRY(PROFDB_RESERVE(&spool->words, 2 * count));
    profdb_buffer_clear(out);
    profdb_buffer_reserve(out, count * MAX_HEADER + batch->payloads.length);
    PROFDB_TRY(profdb_buffer_check(out));

    const struct profdb_spool_entry *entries =
        profdb_spool_batch_sort(batch, spool->spare.items, spool->words.items);
    /* The other batch shares a cache line with this one, and is being filled, so read this once. */
    const char *payloads = batch->payloads.data;
    uint8_t *at = (uint8_t *)out->data;
    struct profdb_spool_entry previous = {0};
    for (size_t i = 0; i < count; i++) {
        struct profdb_spool_entry entry = entries[i];
        if (entry.length && i + PREFETCH_AHEAD < count)
            __builtin_prefetch(payloads + entries[i + PREFETCH_AHEAD].offset);
        unsigned flags = (entry.group != previous.group ? NEW_GROUP : 0U) |
                         (entry.rank ? HAS_RANK : 0U) | (entry.length ? HAS_PAYLOAD : 0U);
        at = profdb_varint_put(at, (uint64_t)entry.tag << FLAG_BITS | flags);
        if (flags & NEW_GROUP)
            at = profdb_varint_put(at, entry.group);
        at = profdb_varint_put(at, (uint64_t)entry.key - (uint64_t)previous.key);
        if (flags & HAS_RANK)
            at = profdb_varint_put(at, profdb_zigzag(entry.rank));
        if (flags & HAS_PAYLOAD)
            at =
                mempcpy(profdb_varint_put(at, entry.length), payloads + entry.offset, entry.length);
        previous = entry;
    }
    out->length = (size_t)(at - (uint8_t *)out->data);
    batch->entries.count = batch->next_offset = 0;
    profdb_buffer_clear(&batch->payloads);
    return NULL;
}

static profdb_error *write_segment(struct profdb_spool *spool)
{
    int64_t end = spool->segment_ends.count ? PROFDB_LAST(&spool->segment_ends) : 0;
    for (struct profdb_text rest = profdb_buffer_text(&spool->encoded); rest.length;) {
        ssize_t written = write(spool->descriptor, rest.data, rest.length);
        if (written < 0)
            return profdb_error_from_errno("cannot write a temporary file in %s", spool->folder);
        rest.data += written;
        rest.length -= (size_t)written;
        end += written;
    }
    return PROFDB_PUSH(&spool->segment_ends, end);
}

static profdb_error *write_segments(void *context)
{
    struct profdb_spool *spool = context;
    PROFDB_TRY(profdb_temporary_file(spool->folder, 0600, &spool->descriptor));
    for (size_t slot; profdb_channel_take(&spool->channel, &slot);) {
        PROFDB_TRY(encode(spool, &spool->batches[slot]));
        profdb_channel_release(&spool->channel);
        PROFDB_TRY(write_segment(spool));
    }
    return NULL;
}

static profdb_error *hand_over(struct profdb_spool *spool)
{
    size_t slot;
    if (!spool->channel.running)
        PROFDB_TRY(profdb_channel_start(&spool->channel, BATCH_COUNT, write_segments, spool));
    profdb_channel_send(&spool->channel);
    if (!profdb_channel_claim(&spool->channel, &slot))
        return profdb_channel_finish(&spool->channel);
    spool->filling = &spool->batches[slot];
    return NULL;
}

struct profdb_buffer *profdb_spool_payload(struct profdb_spool *spool)
{
    return &spool->filling->payloads;
}

profdb_error *profdb_spool_add(struct profdb_spool *spool, const struct profdb_record *record)
{
    struct profdb_spool_batch *batch = spool->filling;
    PROFDB_TRY(PROFDB_RESERVE(&batch->entries, batch->entries.count + 1));
    struct profdb_spool_entry *entry = &batch->entries.items[batch->entries.count++];
    *entry = (struct profdb_spool_entry){record->group, record->tag,        record->key,
                                         record->rank,  batch->next_offset, 0};
    if (record->payload.length)
        profdb_buffer_append(&batch->payloads, record->payload);
    batch->next_offset = (uint32_t)batch->payloads.length;
    entry->length = batch->next_offset - entry->offset;
    bool full = batch->entries.count == BATCH_ENTRIES || batch->next_offset >= BATCH_PAYLOAD;
    return full ? hand_over(spool) : NULL;
}

/* ---- Reading ---- */

static bool read_exactly(struct profdb_spool_reader *reader, void *into, size_t length,
                         int64_t offset)
{
    errno = EIO; /* for a short read, which sets none */
    if (!reader->error && pread(reader->spool->descriptor, into, length, offset) != (ssize_t)length)
        reader->error =
            profdb_error_from_errno("cannot read a temporary file in %s", reader->spool->folder);
    return !reader->error;
}

/* Reads on from the cursor's next byte. */
static bool refill(struct profdb_spool_reader *reader, struct cursor *cursor)
{
    int64_t offset = cursor->offset - (cursor->end - cursor->at);
    size_t length = (size_t)(cursor->stop - offset);
    length = MIN(length, reader->read_size);
    cursor->at = cursor->buffer;
    cursor->end = cursor->buffer + length;
    cursor->offset = offset + (int64_t)length;
    return read_exactly(reader, cursor->buffer, length, offset);
}

static inline uint64_t take_number(struct cursor *cursor)
{
    uint64_t number = 0;
    profdb_varint_get(&cursor->at, cursor->end, &number);
    return number;
}

static bool take_payload(struct profdb_spool_reader *reader, struct cursor *cursor)
{
    size_t length = take_number(cursor), held = (size_t)(cursor->end - cursor->at);
    if (length > held && length > reader->read_size) {
        cursor->record.payload = (struct profdb_text){NULL, length};
        cursor->offset += (int64_t)(length - held);
        cursor->at = cursor->end;
        return true;
    }
    if (length > held && !refill(reader, cursor))
        return false;
    cursor->record.payload = (struct profdb_text){(const char *)cursor->at, length};
    cursor->at += length;
    return true;
}

/* Moves to the segment's next record, if it has one. */
static inline bool advance(struct profdb_spool_reader *reader, struct cursor *cursor)
{
    if (cursor->end - cursor->at < MAX_HEADER &&
        (cursor->offset < cursor->stop ? !refill(reader, cursor) : cursor->at == cursor->end))
        return false;
    struct profdb_record *record = &cursor->record;
    uint64_t flags = take_number(cursor);
    record->tag = (uint32_t)(flags >> FLAG_BITS);
    if (flags & NEW_GROUP)
        record->group = (uint32_t)take_number(cursor);
    record->key = (int64_t)((uint64_t)record->key + take_number(cursor));
    record->rank = flags & HAS_RANK ? profdb_unzigzag(take_number(cursor)) : 0;
    record->payload = (struct profdb_text){"", 0};
    return !(flags & HAS_PAYLOAD) || take_payload(reader, cursor);
}

static inline bool precedes(const struct cursor *a, const struct cursor *b)
{
    if (a->record.group != b->record.group)
        return a->record.group < b->record.group;
    if (a->record.key != b->record.key)
        return a->record.key < b->record.key;
    return a->record.rank != b->record.rank ? a->record.rank < b->record.rank : a < b;
}

static inline void sift_down(struct profdb_spool_reader *reader, size_t place)
{
    PROFDB_HEAP_SIFT_DOWN(reader->heap, reader->heap_count, place, precedes);
}

/* Reads the least record's payload, if it was too long for its cursor's buffer. */
static inline void load_long_payload(struct profdb_spool_reader *reader)
{
    if (reader->error || !reader->heap_count || reader->heap[0]->record.payload.data)
        return;
    struct cursor *cursor = reader->heap[0];
    size_t length = cursor->record.payload.length;
    profdb_buffer_reserve(&reader->long_payload, length);
    reader->error = profdb_buffer_check(&reader->long_payload);
    read_exactly(reader, reader->long_payload.data, length, cursor->offset - (int64_t)length);
    cursor->record.payload.data = reader->long_payload.data;
}

static profdb_error *take_error(struct profdb_spool_reader *reader)
{
    if (reader->error)
        reader->heap_count = 0;
    return PROFDB_MOVE(reader->error);
}

static profdb_error *allocate_reader(struct profdb_spool_reader *reader,
                                     const struct profdb_spool *spool)
{
    size_t segments = spool->segment_ends.count, share = READ_MEMORY / (segments + 1);
    reader->spool = spool;
    reader->read_size = share < LEAST_READ ? LEAST_READ : share > MOST_READ ? MOST_READ : share;
    reader->cursors = calloc(segments + 1, sizeof *reader->cursors);
    reader->heap = calloc(segments + 1, sizeof *reader->heap);
    reader->buffers = malloc(segments * reader->read_size + 1);
    return reader->cursors && reader->heap && reader->buffers ? NULL : profdb_error_no_memory();
}

static profdb_error *start_reading(struct profdb_spool_reader *reader)
{
    const struct profdb_spool *spool = reader->spool;
    size_t segments = spool->segment_ends.count;
    reader->heap_count = 0;
    for (size_t i = 0; i <= segments; i++) {
        struct cursor *cursor = &reader->cursors[i];
        if (i < segments) {
            uint8_t *buffer = reader->buffers + i * reader->read_size;
            *cursor = (struct cursor){.at = buffer,
                                      .end = buffer,
                                      .buffer = buffer,
                                      .offset = i ? spool->segment_ends.items[i - 1] : 0,
                                      .stop = spool->segment_ends.items[i]};
        } else {
            const uint8_t *bytes = (const uint8_t *)spool->encoded.data;
            *cursor = (struct cursor){.at = bytes, .end = bytes + spool->encoded.length};
        }
        if (advance(reader, cursor))
            reader->heap[reader->heap_count++] = cursor;
    }
    for (size_t place = reader->heap_count / 2; place > 0; place--)
        sift_down(reader, place - 1);
    load_long_payload(reader);
    return take_error(reader);
}

static inline const struct profdb_record *peek(const struct profdb_spool_reader *reader)
{
    return reader->heap_count && !reader->error ? &reader->heap[0]->record : NULL;
}

static inline void pop(struct profdb_spool_reader *reader)
{
    if (!advance(reader, reader->heap[0]))
        reader->heap[0] = reader->heap[--reader->heap_count];
    sift_down(reader, 0);
    load_long_payload(reader);
}

profdb_error *profdb_spool_sort(struct profdb_spool *spool)
{
    if (spool->filling) {
        PROFDB_TRY(profdb_channel_finish(&spool->channel));
        PROFDB_TRY(encode(spool, spool->filling));
        free_batches(spool);
        PROFDB_TRY(allocate_reader(&spool->reader, spool));
    }
    return start_reading(&spool->reader);
}

const struct profdb_record *profdb_spool_peek(const struct profdb_spool *spool)
{
    return peek(&spool->reader);
}

void profdb_spool_pop(struct profdb_spool *spool)
{
    pop(&spool->reader);
}

profdb_error *profdb_spool_check(struct profdb_spool *spool)
{
    return take_error(&spool->reader);
}

/* ---- Further readers ---- */

void profdb_spool_reader_free(struct profdb_spool_reader *reader)
{
    if (reader)
        clear_reader(reader);
    free(reader);
}

profdb_error *profdb_spool_reader_new(const struct profdb_spool *spool,
                                      struct profdb_spool_reader **reader)
{
    PROFDB_TRY(PROFDB_ALLOCATE(*reader, 0));
    PROFDB_TRY(allocate_reader(*reader, spool));
    return start_reading(*reader);
}

bool profdb_spool_reader_next(struct profdb_spool_reader *reader,
                              const struct profdb_record **record, profdb_error **error)
{
    if (reader->begun && peek(reader))
        pop(reader);
    reader->begun = true;
    *record = peek(reader);
    *error = *record ? NULL : take_error(reader);
    return *record;
}
