/* What makes a function the function that it is, and a table that numbers functions from 0.
 *
 *     PROFDB_TRY(profdb_function_table_add(&table, &(struct profdb_identity){.name = name}, &f));
 *     puts(profdb_function_table_get(&table, f).name.data);
 *
 * Importers, the store, comparisons and exports all use these, so they agree on when two functions
 * are the same. A zeroed table is empty.
 */
#pragma once

#include "base/intern.h"

#include <profdb/result.h>

/* An empty text, or a line of 0, was not recorded. */
struct profdb_identity {
    struct profdb_text name;
    struct profdb_text file;
    struct profdb_text library;
    int64_t line; /* of the definition */
};

/* The function, file or library that a report's row is about. It lasts as long as the row. */
struct profdb_identity profdb_identity_of_row(const struct profdb_row *row);

enum {
    PROFDB_NO_TEXT = 0 /* the number of the empty text */
};

/* An identity within a table. Equal texts have equal numbers, which index the table's `texts`. */
struct profdb_function_entry {
    int64_t line;
    uint32_t name, file, library;
};

struct profdb_function_table {
    PROFDB_ARRAY(struct profdb_function_entry) all;
    struct profdb_intern texts;
    struct profdb_intern entries; /* the bytes of each entry, to find it again */
};

void profdb_function_table_cleanup(struct profdb_function_table *table);

/* Gives the function's number, which is the table's old count if it is new. The texts are copied,
 * and must not point into the table. */
profdb_error *profdb_function_table_add(struct profdb_function_table *table,
                                        const struct profdb_identity *identity, uint32_t *function);

/* PROFDB_NONE if it was never added. */
uint32_t profdb_function_table_find(const struct profdb_function_table *table,
                                    const struct profdb_identity *identity);

/* Each text is followed by a NUL, and lasts until the next add. */
struct profdb_identity profdb_function_table_get(const struct profdb_function_table *table,
                                                 uint32_t function);

/* One of an entry's texts, or NULL for PROFDB_NO_TEXT. */
static inline const char *profdb_function_table_text(const struct profdb_function_table *table,
                                                     uint32_t text)
{
    return text == PROFDB_NO_TEXT ? NULL : profdb_intern_text(&table->texts, text).data;
}

/* Orders two functions by what they are, and so alike in every file, unlike their numbers. */
int profdb_function_table_compare(const struct profdb_function_table *table, uint32_t left,
                                  uint32_t right);
