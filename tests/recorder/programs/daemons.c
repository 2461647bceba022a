/* What servers do to their processes. Each argument is a step, and the steps run in order. */
#include "cases.h"

#include <profdb/trace.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534,
    MOST_DESCRIPTORS = 256,
};

#define STEP(name)                   \
    if (strcmp(argv[i], #name) == 0) \
    name()

UNTRACED static void require(int condition)
{
    if (!condition)
        abort();
}

CALLED void serve(void)
{
    for (int i = 0; i < 100000; i++)
        leaf();
}

/* The pause lets the first process end. */
UNTRACED static void detach(void)
{
    require(daemon(1, 1) == 0);
    usleep(100000);
}

UNTRACED static void close_all(void)
{
    for (int descriptor = 3; descriptor < MOST_DESCRIPTORS; descriptor++)
        close(descriptor);
}

/* Every number then leads to a file of the program's own. */
UNTRACED static void use_all(void)
{
    require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){MOST_DESCRIPTORS, MOST_DESCRIPTORS}) == 0);
    while (open("own.txt", O_RDWR | O_CREAT, 0666) >= 0)
        continue;
}

/* A user who has no privileges to drop loses the right to open the trace in another way. */
UNTRACED static void drop(void)
{
    require(getuid() ? system("chmod 0 *.trace") == 0 : setuid(NOBODY) == 0);
}

/* Runs until the file "stop" appears, and then says so with the file "stopped". */
CALLED void linger(void)
{
    for (int tries = 0; tries < 6000 && access("stop", F_OK); tries++)
        usleep(10000);
    serve();
    close(creat("stopped", 0666));
}

CALLED void spawn(void)
{
    for (int i = 0; i < 3; i++) {
        if (!fork()) {
            leaf();
            exit(0);
        }
        wait(NULL);
    }
}

/* A request that is not cached is slow, and leaves an inherited frame in its child. */
CALLED void answer(int request)
{
    PROFDB_TRACE_INTEGER("request", request);
    PROFDB_TRACE_INTEGER("bytes", 1);
    if (request % 4) {
        PROFDB_TRACE_INTEGER("cached", 1);
    } else if (!fork()) {
        PROFDB_TRACE_INTEGER("bytes", 1000);
        PROFDB_TRACE_INTEGER("inherited", 9);
        leaf();
        exit(usleep(1000));
    }
    wait(NULL);
}

/* The first child makes no call before it forks again, and the second sets an attribute. */
CALLED void descend(void)
{
    PROFDB_TRACE_INTEGER("first", 1);
    for (int generation = 0; generation < 3; generation++) {
        if (generation == 2)
            PROFDB_TRACE_INTEGER("third", 3);
        if (fork()) {
            wait(NULL);
            return;
        }
    }
    leaf();
}

UNTRACED static void answer_all(void)
{
    for (int request = 1; request <= 200; request++)
        answer(request);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        STEP(serve);
        STEP(detach);
        STEP(close_all);
        STEP(use_all);
        STEP(drop);
        STEP(linger);
        STEP(spawn);
        STEP(answer_all);
        STEP(descend);
        if (strcmp(argv[i], "exec") == 0)
            require(execv(argv[0], argv + i) == 0);
    }
}
