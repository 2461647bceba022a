/* A program or library, as NAME.sym and NAME.dbg describe it. Addresses count from its base.
 *
 *     0000000000001219 T price_of       F: 1219 price_of
 *     00000000000012af T currency_of    L: 8 price.c
 *     00000000000013c2 ? __func_end     A: @arg1,arg2/s
 *
 * The traced program itself is never opened, so a recording can be imported anywhere.
 */
#pragma once

#include "import/uftrace/folder.h"

struct profdb_uftrace_symbol {
    uint64_t start, end;
    struct profdb_text linkage; /* the name, still mangled */
    const char *debug;          /* its "F:" line, or NULL */
    uint32_t callee;            /* its index in callees.h; PROFDB_NONE until it is first called */
    char type;                  /* as nm spells it, with P for a stub of the linkage table */
};

struct profdb_uftrace_module {
    struct profdb_text path;
    bool loaded;
    struct profdb_buffer symbol_file, debug_file;
    struct profdb_text enums;                           /* the "E:" lines */
    PROFDB_ARRAY(struct profdb_uftrace_symbol) symbols; /* by address */
    struct profdb_map exports;                          /* hash of a linkage name -> symbol */
};

/* What the debug information says of a function. Any of it may be empty. */
struct profdb_uftrace_debug {
    struct profdb_identity identity;
    struct profdb_text arguments, retval;
};

/* Reads the module's files, unless that has been done. A module without files has no symbols. */
profdb_error *profdb_uftrace_module_load(struct profdb_uftrace_module *module,
                                         const struct profdb_uftrace_folder *folder);
void profdb_uftrace_module_cleanup(struct profdb_uftrace_module *module);

/* Each gives NULL if there is no such symbol. */
struct profdb_uftrace_symbol *profdb_uftrace_module_at(const struct profdb_uftrace_module *module,
                                                       uint64_t address);
struct profdb_uftrace_symbol *
profdb_uftrace_module_export(const struct profdb_uftrace_module *module,
                             struct profdb_text linkage);

struct profdb_uftrace_debug profdb_uftrace_module_debug(const struct profdb_uftrace_module *module,
                                                        const struct profdb_uftrace_symbol *symbol);
