/* The innermost loops of the JSON parser. Each may read 16 bytes past where it stops, and stops at
 * a NUL, so the zeros behind an input's window both end it and make it safe.
 */
#ifndef PROFDB_BASE_SCAN_H
#define PROFDB_BASE_SCAN_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define PROFDB_EACH_BYTE(byte) (0x0101010101010101U * (uint8_t)(byte))

static inline uint64_t profdb_scan_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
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

/* The same, with vector instructions where there are some. */
static inline const char *profdb_scan_string(const char *at)
{
#if defined(__SSE2__) && !defined(PROFDB_PORTABLE_SCAN)
    for (;; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
        __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        int stops =
            _mm_movemask_epi8(_mm_or_si128(marks, _mm_cmpeq_epi8(bytes, _mm_setzero_si128())));
        if (stops)
            return at + __builtin_ctz((unsigned)stops);
    }
#else
    return profdb_scan_string_portably(at);
#endif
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

#endif
