/* Fibers. With -DUNSEEN they switch in a way that the recorder is not told of. The clock is the
 * program's own, so that every duration is known: it moves only by spend(). */
#include "cases.h"

#include <profdb/trace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "stopped_clock.h"

enum {
    STACK_SIZE = 1 << 16
};

static ucontext_t scheduler, fibers[2];
static int running;

UNTRACED CALLED void switch_context(ucontext_t *from, const ucontext_t *to)
{
#ifdef UNSEEN
    volatile bool resumed = false;
    getcontext(from);
    if (!resumed) {
        resumed = true;
        setcontext(to);
    }
#else
    swapcontext(from, to);
#endif
}

UNTRACED static void start(int index, void (*function)(void), char *stack)
{
    getcontext(&fibers[index]);
    fibers[index].uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    fibers[index].uc_link = &scheduler;
    makecontext(&fibers[index], function, 0);
}

UNTRACED static char *new_stack(void)
{
    return mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

UNTRACED static void resume(int index)
{
    running = index;
    switch_context(&scheduler, &fibers[index]);
}

CALLED void await(void)
{
    PROFDB_TRACE_FUNCTION();
    switch_context(&fibers[running], &scheduler);
}

CALLED void task(void)
{
    PROFDB_TRACE_FUNCTION();
    int index = running;
    PROFDB_TRACE_INTEGER("before", index);
    spend(1 + index);
    await();
    spend(10);
    PROFDB_TRACE_INTEGER("after", index);
}

CALLED void other(void)
{
    PROFDB_TRACE_FUNCTION();
    spend(100);
}

UNTRACED static void run_two(char *first, char *second)
{
    start(0, task, first);
    start(1, task, second);
    resume(0);
    resume(1);
    other();
#ifndef UNSEEN
    spend(1000); /* no event tells this from the time of the fiber that follows */
#endif
    resume(0);
    resume(1);
}

CALLED void adjacent(void)
{
    PROFDB_TRACE_FUNCTION();
    static char stacks[2][STACK_SIZE];
    run_two(stacks[0], stacks[1]);
    PROFDB_TRACE_INTEGER("done", 1);
}

CALLED void on_the_stack(void)
{
    PROFDB_TRACE_FUNCTION();
    char stacks[2][STACK_SIZE];
    run_two(stacks[0], stacks[1]);
    PROFDB_TRACE_INTEGER("done", 1);
}

UNTRACED static void *resume_both(void *unused)
{
    resume(0);
    resume(1);
    return unused;
}

CALLED void migrating(void)
{
    PROFDB_TRACE_FUNCTION();
    start(0, task, new_stack());
    start(1, task, new_stack());
    pthread_t thread;
    pthread_create(&thread, NULL, resume_both, NULL);
    pthread_join(thread, NULL);
    other();
    resume_both(NULL);
}

/* Each is left suspended, and its memory is reused or unmapped. */
CALLED void abandoned(void)
{
    PROFDB_TRACE_FUNCTION();
    char *stack = new_stack();
    for (int i = 0; i < 3; i++) {
        start(0, task, stack);
        resume(0);
        other();
    }
    munmap(stack, STACK_SIZE);
    other();
}

CALLED void forking(void)
{
    PROFDB_TRACE_FUNCTION();
    start(0, task, new_stack());
    resume(0);
    if (fork())
        wait(NULL);
    resume(0);
}

CALLED void fail(void)
{
    PROFDB_TRACE_FUNCTION();
    await();
    raise(SIGKILL);
}

CALLED void crashing(void)
{
    PROFDB_TRACE_FUNCTION();
    start(0, fail, new_stack());
    start(1, task, new_stack());
    resume_both(NULL);
    resume(0);
}

#ifdef SLOW_MASKS
UNTRACED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    spend(1);
    return sigprocmask(how, newmask, oldmask);
}
#endif

CALLED void generate(void)
{
    PROFDB_TRACE_FUNCTION();
    for (;;)
        switch_context(&fibers[0], &scheduler);
}

CALLED void ping_pong(void)
{
    PROFDB_TRACE_FUNCTION();
    start(0, generate, new_stack());
    for (int i = 0; i < 100; i++)
        resume(0);
}

UNTRACED int main(int argc, char **argv)
{
    CASE(adjacent);
    CASE(on_the_stack);
    CASE(migrating);
    CASE(abandoned);
    CASE(forking);
    CASE(crashing);
    CASE(ping_pong);
    CASE(leaf);
}
