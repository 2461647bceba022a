/* Asking the compiler's unwinder where a stack frame ends. */
#include "trace/frame.h"

#include <stdint.h>
#include <unwind.h>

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
    /* The unwinder aborts without its tables, which a static program lacks at start and exit. */
    if (_Unwind_FindEnclosingFunction(__builtin_return_address(0)))
        _Unwind_Backtrace(visit, &search);
    if (!search.end)
        return (struct profdb_trace_frame){.base = PROFDB_TRACE_UNMEASURED};
    const void *code = (const void *)search.code; /* NOLINT(performance-no-int-to-ptr) */

    /* A frame whose size varies always has a frame pointer, with the return address beside it. */
    uintptr_t frame = (uintptr_t)registers.frame;
    if (frame >= search.stack && frame < search.end - sizeof(void *) && !(frame % sizeof(void *)) &&
        registers.frame[1] == caller)
        return (struct profdb_trace_frame){PROFDB_TRACE_FROM_FRAME, 1, code};
    for (size_t words = (search.end - search.stack) / sizeof(void *); words--;)
        if (registers.stack[words] == caller)
            return (struct profdb_trace_frame){PROFDB_TRACE_FROM_STACK, words, code};
    return (struct profdb_trace_frame){.base = PROFDB_TRACE_UNMEASURED};
}
