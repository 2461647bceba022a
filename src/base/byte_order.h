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
