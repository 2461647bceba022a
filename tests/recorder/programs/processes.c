/* Threads, processes, and the ways that they end. */
#include "cases.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void *worker(void *name)
{
    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < 20000; i++)
        leaf();
    return NULL;
}

CALLED void threads(void)
{
    static char names[][4] = {"one", "two", "six"};
    pthread_t started[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&started[i], NULL, worker, names[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(started[i], NULL);
}

CALLED void quit_thread(void)
{
    pthread_exit(NULL);
}

static void *quitter(void *unused)
{
    quit_thread();
    return unused;
}

CALLED void thread_exit(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, quitter, NULL);
    pthread_join(thread, NULL);
}

CALLED void in_child(void)
{
    leaf();
    exit(0);
}

CALLED void forks(void)
{
    if (!fork())
        in_child();
    wait(NULL);
    leaf();
}

CALLED void execs(void)
{
    char program[PATH_MAX];
    if (realpath(program_invocation_name, program) && chdir("/") == 0)
        execl(program, "app", "leaf", NULL);
}

static void farewell(void)
{
    leaf();
}

CALLED void exits(void)
{
    atexit(farewell);
    exit(0);
}

CALLED void fault(void)
{
    leaf();
    signal(SIGSEGV, SIG_DFL); /* a sanitiser would turn it into an exit */
    raise(SIGSEGV);
}

CALLED void crashes(void)
{
    fault();
}

CALLED void killed(void)
{
    raise(SIGKILL);
}

CALLED void waits(void)
{
    puts("ready");
    fflush(stdout);
    pause();
}

CALLED void closes_files(void)
{
    for (int descriptor = 3; descriptor < 64; descriptor++)
        close(descriptor);
    FILE *own = fopen("own.txt", "w");
    worker("app");
    fclose(own);
}

CALLED void sink(int levels)
{
    volatile char megabyte[1 << 20];
    megabyte[0] = megabyte[work] = 0;
    if (levels)
        sink(levels - 1);
    work = megabyte[0] & 0;
}

/* The test starts it with a limit of 4 MB. */
CALLED void raises_stack_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = 8 << 20;
    setrlimit(RLIMIT_STACK, &limit);
    sink(5);
}

CALLED void sleeps(void)
{
    usleep(20000);
}

int main(int argc, char **argv)
{
    CASE(threads);
    CASE(thread_exit);
    CASE(forks);
    CASE(execs);
    CASE(exits);
    CASE(crashes);
    CASE(killed);
    CASE(waits);
    CASE(closes_files);
    CASE(raises_stack_limit);
    CASE(sleeps);
    CASE(leaf);
    return argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
}
