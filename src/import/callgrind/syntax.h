/* Parses the parts of a callgrind line: numbers, positions, compressed names and units.
 *
 *     fn=(7) parse       gives the name the id 7
 *     cfn=(7)            stands for that name
 */
#pragma once

#include "base/intern.h"

/* One kind of name, numbered by `texts`. Each kind has "(N)" ids of its own. */
struct profdb_callgrind_names {
    struct profdb_intern texts;
    struct profdb_map ids;
    bool optional;   /* an id that was never given a name is then "" */
    int64_t unnamed; /* how many such ids there were */
};

void profdb_callgrind_names_cleanup(struct profdb_callgrind_names *names);

/* Decimal, or hexadecimal after "0x". */
profdb_error *profdb_callgrind_number(struct profdb_text word, int64_t *value);

/* Reads "name", "(7) name" or "(7)". */
profdb_error *profdb_callgrind_name(struct profdb_callgrind_names *names, struct profdb_text text,
                                    uint32_t *name);

/* A file or object. It is empty where Valgrind writes ???. */
struct profdb_text profdb_callgrind_place(const struct profdb_callgrind_names *names,
                                          uint32_t name);

/* Takes off and gives the depth in f'2 or, from Valgrind, the callers in f'caller and f'2'caller.
 * The quotes of Foo<'a> and foldl' are part of the name. */
struct profdb_text profdb_callgrind_context(struct profdb_text *name, bool by_valgrind);

/* The name without the "(d3)" by which old versions of ruby-prof give a depth of recursion. */
struct profdb_text profdb_callgrind_without_depth(struct profdb_text name);

/* The line number that starts the text, or 0. */
int64_t profdb_callgrind_line(struct profdb_text text);

/* The unit that ends "Time_(10ns)" or "sysTime (elapsed ms)", or is all of "Nanoseconds". */
struct profdb_text profdb_callgrind_unit(struct profdb_text name);

/* Gives the power of ten from the unit to nanoseconds. */
bool profdb_callgrind_is_time(struct profdb_text unit, int *power);

/* Whether a word that starts so is a line number or address: absolute, relative or repeated. */
static inline bool profdb_callgrind_is_position(char first)
{
    return profdb_is_digit(first) || first == '+' || first == '-' || first == '*';
}

profdb_error *profdb_callgrind_skip_positions(size_t count, struct profdb_text *line);
