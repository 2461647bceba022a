// A library with no macros in it, for docs/recording.md.
#include <cstddef>

static unsigned mix(unsigned sum, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + static_cast<unsigned char>(bytes[i]);
    return sum;
}

unsigned checksum(const char *bytes, size_t size)
{
    return mix(mix(0, bytes, size), bytes, size);
}
