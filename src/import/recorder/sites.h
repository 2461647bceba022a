/* The modules and sites of a recording, and the functions that they stand for.
 *
 * A module is a program or library. A site is a place in its code that writes records: a compiler's
 * hook, a scope macro or an attribute macro. Every thread describes them again under ids of its
 * own, and here each is kept and named once. Symbols are read only from the build that was
 * recorded.
 */
#pragma once

#include "base/intern.h"
#include "import/format.h"
#include "import/recorder/coroutine.h"
#include "import/recorder/filter.h"
#include "import/recorder/forks.h"
#include "import/symbols.h"
#include "trace/layout.h"

struct profdb_recorded_module {
    struct profdb_text path;
    struct profdb_text build_id;
    uint64_t size;
    uint64_t modified;
};

/* A site's record. The members that its type lacks are zeroed. */
struct profdb_recorded_place {
    enum profdb_trace_type type;
    uint64_t module; /* the id that the recording gave it */
    uint64_t address;
    uint64_t caller;
    uint64_t function_module;
    uint64_t function;
    struct profdb_identity scope;
    struct profdb_text signature;
};

struct profdb_recorded_site {
    enum profdb_trace_type type;
    uint32_t module; /* an index into `modules` */
    uint64_t address;
    uint64_t caller;
    uint32_t function; /* the sink's id; PROFDB_NONE for an attribute */
    uint32_t name;     /* in `names`: a hook's function, or the __func__ of a function's scope */
    enum profdb_call_verdict verdict; /* of the options `only` and `skip` */

    /* The machine functions that hold the site and its caller, in `code_names`. The parts of a
     * coroutine share one. */
    uint32_t code, callers_code;
    bool resumable, caller_is_resumable; /* it is a part that runs when a coroutine is resumed */
    bool in_actor;     /* in gcc's part, whose hooks make a call of each stretch that it runs */
    bool in_coroutine; /* the call that begins here may be suspended */
};

struct profdb_recorded_sites {
    const struct profdb_source *source;
    struct profdb_map module_by_id;
    struct profdb_intern module_keys;
    PROFDB_ARRAY(struct profdb_recorded_binary) modules;
    struct profdb_map site_by_id;
    struct profdb_intern site_keys;
    PROFDB_ARRAY(struct profdb_recorded_site) sites;
    struct profdb_intern names;
    struct profdb_intern code_names;
    struct profdb_coroutines coroutines;
    struct profdb_call_filter filter;
    struct profdb_recorded_forks forks;
    struct profdb_map positions; /* caches profdb_recorded_sites_position */
    struct profdb_buffer scratch;
};

void profdb_recorded_sites_cleanup(struct profdb_recorded_sites *sites);

profdb_error *profdb_recorded_sites_add_module(struct profdb_recorded_sites *sites, uint64_t id,
                                               const struct profdb_recorded_module *module);
profdb_error *profdb_recorded_sites_add(struct profdb_recorded_sites *sites, uint64_t id,
                                        const struct profdb_recorded_place *place);

/* The functions below take indexes into `sites`, not ids. */

/* Whether `site` is the scope macro of a whole function, and `parent` the compiler's hook in that
 * same function, so that both record one call. */
bool profdb_recorded_sites_repeats(const struct profdb_recorded_sites *sites, uint32_t parent,
                                   uint32_t site);

/* Where the code that reached `site` lies, seen from the block that `from` opened. That code is the
 * site itself if it is `inlined`, and otherwise its caller. */
profdb_error *profdb_recorded_sites_position(struct profdb_recorded_sites *sites, uint32_t from,
                                             uint32_t site, bool inlined,
                                             enum profdb_position *position);
