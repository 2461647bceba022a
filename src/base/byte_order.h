/* Unsigned integers of up to eight bytes, from bytes in a stated order and of any alignment. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t profdb_little_endian(const void *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return le64toh(value);
}

static inline uint64_t profdb_big_endian(const void *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy((char *)&value + sizeof value - size, bytes, size);
    return be64toh(value);
}

/* Writes all eight bytes. */
static inline void profdb_put_little_endian(char *at, uint64_t number)
{
    number = htole64(number);
    memcpy(at, &number, sizeof number);
}

/* How many bytes are left of a number without its high zero ones. */
static inline unsigned profdb_significant_bytes(uint64_t number)
{
    return (unsigned)(71 - __builtin_clzll(number | 1)) / 8 - !number;
}
