/* Asking the system where stacks end, and the compiler's unwinder what is on them. */
#include "trace/frame.h"

#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>
#include <unwind.h>

enum {
    DESCRIPTOR_BYTES = 1792,    /* glibc's descriptor of a thread has at least as many */
    MOST_LOCAL_BYTES = 1 << 26, /* of thread-local variables, which may lie above the descriptor */
    MOST_MAIN_STACK = 1 << 30,
};

static struct profdb_trace_bounds bounds_of(uintptr_t bottom, uintptr_t size)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr): the system gives addresses as numbers */
    return (struct profdb_trace_bounds){(profdb_trace_slot)bottom,
                                        (profdb_trace_slot)(bottom + size)};
    /* NOLINTEND(performance-no-int-to-ptr) */
}

/* Whether two words could be the address and size of a stack with the descriptor at its top. */
static bool could_hold_descriptor(uintptr_t bottom, uintptr_t size, uintptr_t descriptor)
{
    uintptr_t top = bottom + size, descriptor_end = descriptor + DESCRIPTOR_BYTES;
    bool is_size = size < bottom && size <= INT32_MAX;
    bool starts_below = bottom < descriptor;
    bool ends_just_above = top >= descriptor_end && top - descriptor_end < MOST_LOCAL_BYTES;
    return is_size && starts_below && ends_just_above;
}

/* pthread_getattr_np allocates, so this finds the two numbers that it would read. glibc puts a
 * thread's descriptor at the top of its stack, and keeps there the stack's address followed by its
 * size. The main thread's has no such pair, and its stack starts with the program's path. */
PROFDB_TRACE_READS_FRAMES struct profdb_trace_bounds profdb_trace_thread_bounds(void)
{
    uintptr_t self = pthread_self();
    const uintptr_t *words = (const uintptr_t *)self; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; i + 1 < DESCRIPTOR_BYTES / sizeof *words; i++) {
        uintptr_t bottom = words[i], size = words[i + 1];
        struct profdb_trace_bounds found = bounds_of(bottom, self - bottom);
        /* After a fork, any thread may have become the first of its process. */
        if (could_hold_descriptor(bottom, size, self) &&
            (profdb_trace_within(found, PROFDB_TRACE_CALLERS_STACK()) || gettid() != getpid()))
            return found;
    }
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    uintptr_t size = MIN(limit.rlim_cur, MOST_MAIN_STACK);
    return bounds_of(getauxval(AT_EXECFN) - size, size);
}

bool profdb_trace_on_signal_stack(struct profdb_trace_bounds *bounds)
{
    stack_t current;
    if (sigaltstack(NULL, &current) || !(current.ss_flags & SS_ONSTACK))
        return false;
    *bounds = bounds_of((uintptr_t)current.ss_sp, current.ss_size);
    return true;
}

/* The unwinder aborts without its tables, which a static program lacks at start and exit. */
static void unwind(_Unwind_Trace_Fn visit, void *argument)
{
    if (_Unwind_FindEnclosingFunction(__builtin_return_address(0)))
        _Unwind_Backtrace(visit, argument);
}

struct caller_search {
    const void *function; /* NULL for a signal handler */
    bool found;
};

static _Unwind_Reason_Code visit_caller(struct _Unwind_Context *context, void *argument)
{
    struct caller_search *search = argument;
    int interrupted = 0;
    _Unwind_GetIPInfo(context, &interrupted);
    search->found = search->function
                        ? _Unwind_GetRegionStart(context) == (uintptr_t)search->function
                        : interrupted;
    return search->found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool search_callers(const void *function, bool on_other_stack)
{
    struct caller_search search = {function, false};
    if (!profdb_trace_within(profdb_trace_thread_bounds(), PROFDB_TRACE_CALLERS_STACK()))
        return on_other_stack;
    unwind(visit_caller, &search);
    return search.found;
}

void profdb_trace_unwinder_prepare(void)
{
    search_callers(NULL, false);
}

bool profdb_trace_called_from(const void *function)
{
    return search_callers(function, false);
}

bool profdb_trace_may_be_in_handler(void)
{
    return search_callers(NULL, true);
}

struct search {
    uintptr_t stack; /* the frame's stack pointer */
    uintptr_t code;  /* where the frame's function starts */
    uintptr_t end;   /* its caller's stack pointer; 0 until that is found */
};

/* In each context the "CFA" is that function's own stack pointer. */
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    struct search *search = argument;
    if (_Unwind_GetCFA(context) > search->stack) {
        search->end = _Unwind_GetCFA(context);
        return _URC_END_OF_STACK;
    }
    search->code = _Unwind_GetRegionStart(context);
    return _URC_NO_REASON;
}

PROFDB_TRACE_READS_FRAMES struct profdb_trace_frame
profdb_trace_frame_measure(struct profdb_trace_registers registers, const void *caller)
{
    struct search search = {.stack = (uintptr_t)registers.stack};
    /* The unwinder reads the code at an address that it has no table for, and the first function of
     * a fiber may have any number as its return address. */
    unsigned char resident;
    uintptr_t page = (uintptr_t)caller & -(uintptr_t)getpagesize();
    if (!caller || mincore((void *)page, 1, &resident) == 0) /* NOLINT(performance-no-int-to-ptr) */
        unwind(visit, &search);
    if (!search.end)
        return (struct profdb_trace_frame){.base = PROFDB_TRACE_UNMEASURED};
    const void *code = (const void *)search.code; /* NOLINT(performance-no-int-to-ptr) */

    /* A frame whose size varies always has a frame pointer, with the return address beside it. */
    uintptr_t frame = (uintptr_t)registers.frame;
    uint32_t words = (uint32_t)((search.end - search.stack) / sizeof(void *));
    if (frame >= search.stack && frame < search.end - sizeof(void *) && !(frame % sizeof(void *)) &&
        registers.frame[1] == caller) {
#ifdef __x86_64__ /* where the distance to the end of a realigned frame varies */
        words = 2;
#else
        words = (uint32_t)((search.end - frame) / sizeof(void *));
#endif
        return (struct profdb_trace_frame){PROFDB_TRACE_FROM_FRAME, words - 1, words - 2, code};
    }
    for (uint32_t below = 0; below < words; below++)
        if (registers.stack[words - 1 - below] == caller)
            return (struct profdb_trace_frame){PROFDB_TRACE_FROM_STACK, words - 1, below, code};
    return (struct profdb_trace_frame){.base = PROFDB_TRACE_UNMEASURED};
}
