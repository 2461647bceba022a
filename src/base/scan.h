/* The innermost loops of the JSON parser. Each may read 32 bytes past where it stops, and stops at
 * a NUL, so they rely on the zero bytes that follow an input's window.
 */
#pragma once

#include "base/byte_order.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define PROFDB_EACH_BYTE(byte) (0x0101010101010101U * (uint8_t)(byte))

static inline uint64_t profdb_scan_word(const char *at)
{
    return profdb_little_endian(at, sizeof(uint64_t));
}

/* The first quote, backslash or NUL, eight bytes at a time on any processor. */
static inline const char *profdb_scan_string_portably(const char *at)
{
    for (;; at += 8) {
        uint64_t word = profdb_scan_word(at);
        uint64_t quotes = word ^ PROFDB_EACH_BYTE('"'), slashes = word ^ PROFDB_EACH_BYTE('\\');
        /* Subtracting one borrows from the top bit of a zero byte, and of none before it. */
        uint64_t stops = ((word - PROFDB_EACH_BYTE(1)) | (quotes - PROFDB_EACH_BYTE(1)) |
                          (slashes - PROFDB_EACH_BYTE(1))) &
                         ~word & PROFDB_EACH_BYTE(0x80);
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
}

#ifdef __SSE2__
/* A bit for each such byte among the 16. */
static inline uint32_t profdb_scan_stops(const char *at)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
    __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                 _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    return (uint32_t)_mm_movemask_epi8(
        _mm_or_si128(marks, _mm_cmpeq_epi8(bytes, _mm_setzero_si128())));
}
#endif

/* The same, with vector instructions where there are some. Most names end within one step of 32
 * bytes, so the loop's branch is rarely mispredicted. */
static inline const char *profdb_scan_string(const char *at)
{
#ifdef __SSE2__
    for (;; at += 32) {
        uint32_t stops = profdb_scan_stops(at) | profdb_scan_stops(at + 16) << 16;
        if (stops)
            return at + __builtin_ctz(stops);
    }
#else
    return profdb_scan_string_portably(at);
#endif
}

/* Up to 31 bytes and their count, in a form that is hashed and compared without a branch. */
struct profdb_short_text {
    uint64_t words[4];
};

enum {
    PROFDB_SHORT_TEXT = sizeof(struct profdb_short_text)
};

static inline struct profdb_short_text profdb_scan_short(const char *at, size_t length)
{
    static const uint64_t ones_then_zeros[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)ones_then_zeros + PROFDB_SHORT_TEXT - length;
    struct profdb_short_text text;
    for (size_t i = 0; i < 4; i++)
        text.words[i] = profdb_scan_word(at + 8 * i) & profdb_scan_word(mask + 8 * i);
    text.words[3] |= (uint64_t)(length + 1) << 56;
    return text;
}

static const uint64_t profdb_powers_of_ten[] = {1,      10,      100,      1000,      10000,
                                                100000, 1000000, 10000000, 100000000, 1000000000};

/* Shifts the digits at `at` into `*value`, eight at a time, and gives where they end. More than 19
 * wrap around. */
static inline const char *profdb_scan_digits(const char *at, uint64_t *value)
{
    for (;; at += 8) {
        uint64_t digits = profdb_scan_word(at) ^ PROFDB_EACH_BYTE('0');
        uint64_t others = (digits | (digits + PROFDB_EACH_BYTE(0x76))) & PROFDB_EACH_BYTE(0x80);
        int count = others ? __builtin_ctzll(others) / 8 : 8;
        if (!count)
            return at;
        /* Neighbours join into pairs, then fours, then all eight. */
        digits <<= 64 - 8 * count;
        digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
        digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
        digits = (digits * 10000 + (digits >> 32)) & 0xffffffffU;
        *value = *value * profdb_powers_of_ten[count] + digits;
        if (others)
            return at + count;
    }
}
