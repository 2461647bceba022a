/* Takes the place of the C library's swapcontext, to learn when a fiber runs.
 *
 * It ends by jumping to the real function, so a saved context holds no frame of the recorder's,
 * and may be resumed any number of times. The build therefore always optimises this file.
 */
#include "trace/fibers.h"
#include "trace/thread.h"

#include <dlfcn.h>
#include <profdb/trace.h>
#include <ucontext.h>

#if defined(__x86_64__)
#define STACK_POINTER(context) (context)->uc_mcontext.gregs[REG_RSP]
#elif defined(__aarch64__)
#define STACK_POINTER(context) (context)->uc_mcontext.sp
#endif

#ifdef STACK_POINTER

/* For a statically linked program, in which the real function has been replaced altogether. */
static int save_and_set(ucontext_t *from, const ucontext_t *to)
{
    volatile bool resumed = false;
    if (getcontext(from))
        return -1;
    if (resumed)
        return 0;
    resumed = true;
    return setcontext(to);
}

static int (*next_swapcontext)(ucontext_t *, const ucontext_t *) = save_and_set;

/* dlsym is not safe in a signal handler, from which a scheduler may switch. */
__attribute__((constructor(PROFDB_TRACE_FIRST_PRIORITY))) static void find_real_function(void)
{
    void *found = dlsym(RTLD_NEXT, "swapcontext");
    if (found)
        next_swapcontext = found;
    else
        dlerror(); /* the program must not find an error that is not its own */
}

__attribute__((noinline)) static void note_switch(profdb_trace_slot pointer, const ucontext_t *to)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(pointer, NULL);
    if (!recorder)
        return;
    uintptr_t bottom = (uintptr_t)to->uc_stack.ss_sp;
    /* NOLINTBEGIN(performance-no-int-to-ptr): the context has a number, and perhaps no stack */
    profdb_trace_fibers_switch(
        recorder, pointer - 1, (profdb_trace_slot)(STACK_POINTER(to) - (int)sizeof(void *)),
        (struct profdb_trace_bounds){(profdb_trace_slot)bottom,
                                     (profdb_trace_slot)(bottom + to->uc_stack.ss_size)});
    /* NOLINTEND(performance-no-int-to-ptr) */
    profdb_trace_release(recorder);
}

PROFDB_TRACE_API_ int swapcontext(ucontext_t *oucp, const ucontext_t *ucp)
{
    note_switch(PROFDB_TRACE_CALLERS_STACK(), ucp);
    return next_swapcontext(oucp, ucp);
}

#endif
