/* Calls with their values, encoded as chunks of bytes for another thread or a temporary file.
 *
 *     PROFDB_TRY(profdb_call_chunk_add(&chunk, &call));
 *     PROFDB_TRY(profdb_call_chunk_end(&chunk));
 *     struct profdb_text rest = profdb_buffer_text(&chunk);
 *     while (profdb_call_chunk_take(&rest, &call)) ...
 *
 * A call is a header, five numbers without their high zero bytes, and any text. The header has four
 * bits for the length of each number, and then the flags. So a number is copied as a whole word,
 * with no branch on its length, which a varint would need. These bytes stay in the process, or
 * travel under a checksum, so they are not checked.
 */
#pragma once

#include "base/byte_order.h"
#include "query/groups/group_value.h"
#include "query/question/figures.h"

struct profdb_valued_call {
    struct profdb_group_value value;
    struct profdb_figures figures;
    size_t depth;   /* selected calls above it */
    bool outermost; /* none of those has its value */
};

enum {
    PROFDB_CHUNK_NUMBERS = 5,
    PROFDB_CHUNK_HEADER = 3, /* bytes */
    PROFDB_CHUNK_IS_TEXT = 1 << 4 * PROFDB_CHUNK_NUMBERS,
    PROFDB_CHUNK_OUTERMOST = PROFDB_CHUNK_IS_TEXT << 1,
    PROFDB_CHUNK_WORD = sizeof(uint64_t),
};

static inline profdb_error *profdb_call_chunk_add(struct profdb_buffer *chunk,
                                                  const struct profdb_valued_call *call)
{
    if (!profdb_buffer_reserve(chunk, (size_t)(PROFDB_CHUNK_NUMBERS + 1) * PROFDB_CHUNK_WORD))
        return profdb_error_no_memory();
    /* Most calls count as one and have no children, which makes two of the numbers zero. */
    uint64_t self = (uint64_t)call->figures.self;
    const uint64_t numbers[PROFDB_CHUNK_NUMBERS] = {(uint64_t)call->value.number, call->depth,
                                                    (uint64_t)call->figures.calls - 1, self,
                                                    (uint64_t)call->figures.total - self};
    char *start = chunk->data + chunk->length, *at = start + PROFDB_CHUNK_HEADER;
    uint32_t header = (call->value.text ? PROFDB_CHUNK_IS_TEXT : 0U) |
                      (call->outermost ? PROFDB_CHUNK_OUTERMOST : 0U);
#pragma GCC unroll 5
    for (unsigned i = 0; i < PROFDB_CHUNK_NUMBERS; i++) {
        unsigned length = profdb_significant_bytes(numbers[i]);
        profdb_put_little_endian(at, numbers[i]);
        at += length;
        header |= length << 4 * i;
    }
    header = htole32(header);
    memcpy(start, &header, PROFDB_CHUNK_HEADER);
    chunk->length = (size_t)(at - chunk->data);
    if (call->value.text)
        profdb_buffer_append(chunk, profdb_group_value_text(call->value));
    return profdb_buffer_check(chunk);
}

/* Pads the chunk, so that a whole word can be read wherever a number starts. */
static inline profdb_error *profdb_call_chunk_end(struct profdb_buffer *chunk)
{
    profdb_buffer_write(chunk, &(uint64_t){0}, PROFDB_CHUNK_WORD);
    return profdb_buffer_check(chunk);
}

/* Takes the next call, if there is one, off the front of an ended chunk. */
static inline bool profdb_call_chunk_take(struct profdb_text *rest, struct profdb_valued_call *call)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    if (rest->length <= PROFDB_CHUNK_WORD)
        return false;
    uint64_t header = profdb_little_endian(rest->data, PROFDB_CHUNK_WORD);
    uint64_t numbers[PROFDB_CHUNK_NUMBERS];
    const char *at = rest->data + PROFDB_CHUNK_HEADER;
#pragma GCC unroll 5
    for (unsigned i = 0; i < PROFDB_CHUNK_NUMBERS; i++) {
        size_t length = header >> 4 * i & 15;
        numbers[i] = profdb_little_endian(at, PROFDB_CHUNK_WORD) & masks[length];
        at += length;
    }
    bool is_text = header & PROFDB_CHUNK_IS_TEXT;
    *call = (struct profdb_valued_call){
        {is_text ? at : NULL, (int64_t)numbers[0]},
        {(int64_t)(numbers[2] + 1), (int64_t)numbers[3], (int64_t)(numbers[3] + numbers[4])},
        numbers[1],
        header & PROFDB_CHUNK_OUTERMOST};
    profdb_text_take(rest, (size_t)(at - rest->data) + (is_text ? numbers[0] : 0));
    return true;
}

/* Is given one ended chunk after another. */
typedef profdb_error *profdb_chunk_consumer(void *context, struct profdb_text chunk);
