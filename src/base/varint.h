/* LEB128 numbers: seven bits a byte, low bits first. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    PROFDB_VARINT_MAX = 10 /* bytes */
};

/* Returns the position after the number. */
static inline uint8_t *profdb_varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline void profdb_varint_append(struct profdb_buffer *out, uint64_t value)
{
    uint8_t bytes[PROFDB_VARINT_MAX];
    profdb_buffer_write(out, bytes, (size_t)(profdb_varint_put(bytes, value) - bytes));
}

/* Advances `*at`. False if the number runs past `end`, or is too long. */
static inline bool profdb_varint_get(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
        uint8_t byte = *(*at)++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *value = sum;
            return true;
        }
    }
    return false;
}

/* Maps small numbers of either sign to small unsigned ones, and back. */
static inline uint64_t profdb_zigzag(int64_t value)
{
    return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t profdb_unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1 ^ (value & 1 ? UINT64_MAX : 0));
}
