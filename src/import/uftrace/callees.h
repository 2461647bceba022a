/* The functions that a recording's addresses point to. A callee is one symbol, or one address that
 * has none. Its name, and the layout of its arguments, are worked out when they are first needed.
 *
 *     PROFDB_TRY(profdb_uftrace_callee_find(callees, task, time, address, &callee));
 *     PROFDB_TRY(profdb_uftrace_callee_function(callees, task, callee, &event.function));
 */
#pragma once

#include "import/uftrace/specs.h"
#include "import/uftrace/tasks.h"

struct profdb_uftrace_callee {
    struct profdb_uftrace_place place;
    uint32_t name;     /* in `names` */
    uint32_t function; /* in the sink; PROFDB_NONE until it is asked for */
    bool is_stub;      /* an entry of the PLT, through which a library function is called */
    bool forks;
    struct profdb_uftrace_layout layouts[2]; /* arguments, return value */
};

struct profdb_uftrace_callees {
    struct profdb_sink *sink;
    struct profdb_uftrace_tasks *tasks;
    const struct profdb_uftrace_specs *specs;
    PROFDB_ARRAY(struct profdb_uftrace_callee) all;
    struct profdb_intern names;
    struct profdb_buffer scratch;
    struct profdb_map nameless; /* module and offset -> callee, for addresses without a symbol */

    /* A cache of address -> callee. It holds for one task, until the next library is opened. */
    struct profdb_map by_address;
    const struct profdb_uftrace_task *task;
    size_t opened; /* how many libraries had been opened when the cache was started */
    int64_t valid_until;
};

void profdb_uftrace_callees_cleanup(struct profdb_uftrace_callees *callees);

/* The slow path of profdb_uftrace_callee_find. */
profdb_error *profdb_uftrace_callee_resolve(struct profdb_uftrace_callees *callees,
                                            const struct profdb_uftrace_task *task, int64_t time,
                                            uint64_t address, uint32_t *callee);

/* Gives the callee at an address. Calls for one task must come in order of time. */
static inline profdb_error *profdb_uftrace_callee_find(struct profdb_uftrace_callees *callees,
                                                       const struct profdb_uftrace_task *task,
                                                       int64_t time, uint64_t address,
                                                       uint32_t *callee)
{
    *callee = profdb_map_get(&callees->by_address, address);
    if (*callee != PROFDB_NONE && task == callees->task && time < callees->valid_until)
        return NULL;
    return profdb_uftrace_callee_resolve(callees, task, time, address, callee);
}

/* Gives the sink's id of a callee. For a stub, it is that of the function behind the stub. */
profdb_error *profdb_uftrace_callee_function(struct profdb_uftrace_callees *callees,
                                             const struct profdb_uftrace_task *task,
                                             uint32_t callee, uint32_t *function);

/* Gives the layout of a callee's arguments or return value, which lasts until the next find. It is
 * an error if the recording describes none. */
profdb_error *profdb_uftrace_callee_layout(struct profdb_uftrace_callees *callees, uint32_t callee,
                                           bool returning,
                                           const struct profdb_uftrace_layout **layout);

/* Whether `callee` is the function behind `stub`. */
bool profdb_uftrace_callee_is_behind(const struct profdb_uftrace_callees *callees, uint32_t stub,
                                     uint32_t callee);

static inline struct profdb_text
profdb_uftrace_callee_name(const struct profdb_uftrace_callees *callees, uint32_t callee)
{
    return profdb_intern_text(&callees->names, callees->all.items[callee].name);
}
