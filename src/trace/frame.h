/* What is where on the machine stack: its bounds, and each function's frame.
 *
 *     site.frame = profdb_trace_frame_measure(PROFDB_TRACE_CALLERS_REGISTERS(), caller);
 *
 * A frame is known by its highest word, its slot. The unwinder can find that, but is slow. So it is
 * asked once for each site, and its answer is kept as a distance from the stack pointer or the
 * frame pointer.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks code that reads other functions' frames, which a sanitizer would report as an error. */
#define PROFDB_TRACE_READS_FRAMES __attribute__((no_sanitize("address", "thread")))

/* The address of a word on the machine stack. */
typedef const void *const *profdb_trace_slot;

struct profdb_trace_bounds {
    profdb_trace_slot bottom;
    profdb_trace_slot top; /* just above the highest word */
};

static inline bool profdb_trace_within(struct profdb_trace_bounds bounds, profdb_trace_slot slot)
{
    return (uintptr_t)slot >= (uintptr_t)bounds.bottom && (uintptr_t)slot < (uintptr_t)bounds.top;
}

/* The bounds of the stack that this thread was started with. */
struct profdb_trace_bounds profdb_trace_thread_bounds(void);

/* Gives the bounds of sigaltstack's stack, if that is in use. It may be an array on another. */
bool profdb_trace_on_signal_stack(struct profdb_trace_bounds *bounds);

/* In a static program the unwinder's first search allocates, so no hook may be the one to make it.
 */
void profdb_trace_unwinder_prepare(void);

/* These ask the unwinder, but only on the thread's own stack, as it may crash at the end of a
 * fiber's. On any other, the first says no and the second yes. */
bool profdb_trace_called_from(const void *function);
bool profdb_trace_may_be_in_handler(void);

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
    uint32_t words;   /* from that register up to the slot */
    uint32_t below;   /* from the slot down to the return address; on x86-64, 0 */
    const void *code; /* where the machine function starts */
};

/* Measures the frame of a function that is now running, and returns to `caller`. */
struct profdb_trace_frame profdb_trace_frame_measure(struct profdb_trace_registers registers,
                                                     const void *caller);
