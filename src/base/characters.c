#include "base/characters.h"

uint32_t profdb_character_take(struct profdb_text *rest)
{
    const unsigned char *bytes = (const unsigned char *)rest->data;
    size_t length = bytes[0] < 0x80 ? 1 : profdb_text_character(*rest);
    uint32_t character = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        character = character << 6 | (bytes[i] & 0x3fU);
    rest->data += length ? length : 1;
    rest->length -= length ? length : 1;
    return length ? character : PROFDB_REPLACEMENT_CHARACTER;
}

bool profdb_character_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}
