/* PHP values as Xdebug prints them, turned into JSON.
 *
 *     [0 => 1.5, 1 => 'a\'b', 2 => NULL]          [1.5,"a'b",null]
 *     class Money { public int $cents = 21 }      {"__class":"Money","cents":21}
 *     enum Suit::Hearts('h')                      "Suit::Hearts"
 *
 * Where Xdebug cut a value, "..." remains. Keys and the names of properties are printed without
 * escapes, so a value can hold tabs and go on in the next line.
 */
#pragma once

#include "base/buffer.h"

struct profdb_xdebug_values {
    struct profdb_buffer json; /* values are appended to it */
    struct profdb_buffer scratch;

    /* The reader clears these for each record. */
    bool unfinished; /* the text ended within a key or the name of a property */
    bool not_utf8;
    int failures; /* values that were not understood */
};

/* Takes one value off `rest`, up to a tab or the end. One that is not understood becomes a string.
 */
void profdb_xdebug_value_take(struct profdb_xdebug_values *values, struct profdb_text *rest);

void profdb_xdebug_values_cleanup(struct profdb_xdebug_values *values);
