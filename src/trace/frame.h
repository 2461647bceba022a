/* Finding the stack slot that holds a traced function's return address.
 *
 *     site.frame = profdb_trace_frame_measure(PROFDB_TRACE_CALLERS_REGISTERS(), caller);
 *
 * The unwinder can find the slot, but is slow. So it is asked once for each site, and its answer is
 * kept as a distance from the stack pointer or the frame pointer.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Marks code that reads other functions' frames, which a sanitizer would report as an error. */
#define PROFDB_TRACE_READS_FRAMES __attribute__((no_sanitize("address", "thread")))

/* The address of a word on the machine stack. */
typedef const void *const *profdb_trace_slot;

struct profdb_trace_registers {
    profdb_trace_slot stack;
    profdb_trace_slot frame; /* anything at all, in code that keeps no frame pointer */
};

/* The registers of the function that called this one. */
#define PROFDB_TRACE_CALLERS_STACK() ((profdb_trace_slot)__builtin_dwarf_cfa())
#define PROFDB_TRACE_CALLERS_REGISTERS()                           \
    ((struct profdb_trace_registers){PROFDB_TRACE_CALLERS_STACK(), \
                                     *(const profdb_trace_slot *)__builtin_frame_address(0)})

struct profdb_trace_frame {
    enum {
        PROFDB_TRACE_UNMEASURED, /* the code has no unwind tables */
        PROFDB_TRACE_FROM_STACK,
        PROFDB_TRACE_FROM_FRAME,
    } base;
    size_t words;     /* from that register up to the slot */
    const void *code; /* where the machine function starts */
};

/* Measures the frame of a function that is now running, and returns to `caller`. */
struct profdb_trace_frame profdb_trace_frame_measure(struct profdb_trace_registers registers,
                                                     const void *caller);
