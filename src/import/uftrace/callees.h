/* The functions that records point to. Each is named, and given a layout, when first needed.
 *
 *     PROFDB_TRY(profdb_uftrace_callee_find(callees, task, time, address, &callee));
 *     PROFDB_TRY(profdb_uftrace_callee_function(callees, task, callee, &event.function));
 */
#ifndef PROFDB_IMPORT_UFTRACE_CALLEES_H
#define PROFDB_IMPORT_UFTRACE_CALLEES_H

#include "import/uftrace/specs.h"
#include "import/uftrace/tasks.h"

struct profdb_uftrace_callee {
    struct profdb_uftrace_place place;
    uint32_t name;     /* in `names` */
    uint32_t function; /* in the sink; PROFDB_NONE until it is asked for */
    bool is_stub, forks;
    struct profdb_uftrace_layout layouts[2]; /* arguments, return value */
};

struct profdb_uftrace_callees {
    struct profdb_sink *sink;
    struct profdb_uftrace_tasks *tasks;
    const struct profdb_uftrace_specs *specs;
    PROFDB_ARRAY(struct profdb_uftrace_callee) all;
    struct profdb_intern names;
    struct profdb_buffer scratch;
    struct profdb_map nameless; /* module and offset -> callee */

    /* Addresses keep their meaning for one task, until a library is opened. */
    struct profdb_map by_address;
    const struct profdb_uftrace_task *task;
    size_t opened;
    int64_t valid_until;
};

void profdb_uftrace_callees_cleanup(struct profdb_uftrace_callees *callees);

PROFDB_MUST_CHECK profdb_error *
profdb_uftrace_callee_resolve(struct profdb_uftrace_callees *callees,
                              const struct profdb_uftrace_task *task, int64_t time,
                              uint64_t address, uint32_t *callee);

/* A task's times must not go back. */
PROFDB_MUST_CHECK static inline profdb_error *
profdb_uftrace_callee_find(struct profdb_uftrace_callees *callees,
                           const struct profdb_uftrace_task *task, int64_t time, uint64_t address,
                           uint32_t *callee)
{
    *callee = profdb_map_get(&callees->by_address, address);
    if (*callee != PROFDB_NONE && task == callees->task && time < callees->valid_until)
        return NULL;
    return profdb_uftrace_callee_resolve(callees, task, time, address, callee);
}

/* A stub stands for the function that it leads to. */
PROFDB_MUST_CHECK profdb_error *
profdb_uftrace_callee_function(struct profdb_uftrace_callees *callees,
                               const struct profdb_uftrace_task *task, uint32_t callee,
                               uint32_t *function);

/* Never gives an empty layout. It lasts until the next find. */
PROFDB_MUST_CHECK profdb_error *
profdb_uftrace_callee_layout(struct profdb_uftrace_callees *callees, uint32_t callee,
                             bool returning, const struct profdb_uftrace_layout **layout);

/* Whether `callee` is the function behind `stub`. */
bool profdb_uftrace_callee_is_behind(const struct profdb_uftrace_callees *callees, uint32_t stub,
                                     uint32_t callee);

static inline struct profdb_text
profdb_uftrace_callee_name(const struct profdb_uftrace_callees *callees, uint32_t callee)
{
    return profdb_intern_text(&callees->names, callees->all.items[callee].name);
}

#endif
