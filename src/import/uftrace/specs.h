/* Which values follow a function's records. The records do not say: it follows from the options
 * of `uftrace record`, which the info file keeps, and from the debug information.
 *
 *     argspec:price_of@arg1/i32,arg2/s;shop::pack_.*@arg1/i32
 *     retspec:currency_of@retval/s
 *     auto-args:1
 */
#pragma once

#include "import/uftrace/module.h"

struct profdb_uftrace_constant {
    struct profdb_text name;
    int64_t value;
};

/* One value. Its texts point into the files. */
struct profdb_uftrace_field {
    char key[24];            /* arg2, fparg1, retval */
    char format;             /* uftrace's letter: d i u x o p c s S f e t */
    uint16_t size;           /* in bytes, unless it is a string */
    struct profdb_text type; /* of an enum or a struct */
    PROFDB_ARRAY(struct profdb_uftrace_constant) constants; /* of an enum, greatest first */

    /* uftrace records an argument once, however many rules name it. Its format then comes from the
     * last rule, except that a rule for a pattern never overrides one for an exact name. */
    int64_t index;
    struct profdb_text location; /* a register or stack slot, which replaces the index */
    bool exact;                  /* its rule names the function, and is not a pattern */
};

struct profdb_uftrace_layout {
    PROFDB_ARRAY(struct profdb_uftrace_field) fields;
};

void profdb_uftrace_layout_cleanup(struct profdb_uftrace_layout *layout);

struct profdb_uftrace_specs;

/* `info` is the text of the info file, which must outlive the specs. */
profdb_error *profdb_uftrace_specs_new(struct profdb_text info, uint16_t word_size,
                                       struct profdb_uftrace_specs **specs);
void profdb_uftrace_specs_free(struct profdb_uftrace_specs *specs);
PROFDB_DEFINE_CLEANUP(uftrace_specs, struct profdb_uftrace_specs *, profdb_uftrace_specs_free)

/* Fills an empty layout with a function's arguments, or with its return value. */
profdb_error *profdb_uftrace_specs_layout(const struct profdb_uftrace_specs *specs,
                                          const struct profdb_uftrace_module *module,
                                          const struct profdb_uftrace_symbol *symbol,
                                          const char *name, bool returning,
                                          struct profdb_uftrace_layout *layout);
