/* A thread's first traced call is a signal handler that has interrupted malloc. This program's
 * malloc aborts where the C library's would deadlock. An argument names a plugin to run there. */
#include "cases.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the names of glibc and libgcc */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *bytes, size_t size);
void __libc_free(void *bytes);
void __register_frame(void *tables);
/* NOLINTEND(bugprone-reserved-identifier) */

static __thread volatile sig_atomic_t allocating;
static void (*run)(void) = leaf;

#define UNLESS_ALLOCATING(call) (allocating ? abort() : (void)0, call)

UNTRACED void *malloc(size_t size)
{
    return UNLESS_ALLOCATING(__libc_malloc(size));
}

UNTRACED void *calloc(size_t nmemb, size_t size)
{
    return UNLESS_ALLOCATING(__libc_calloc(nmemb, size));
}

UNTRACED void *realloc(void *ptr, size_t size)
{
    return UNLESS_ALLOCATING(__libc_realloc(ptr, size));
}

UNTRACED void free(void *ptr)
{
    UNLESS_ALLOCATING(__libc_free(ptr));
}

/* It makes enough calls to need new chunks. */
static void handler(int number)
{
    (void)number;
    for (int i = 0; i < 30000; i++)
        run();
}

UNTRACED static void *interrupted(void *unused)
{
    dlopen("missing.so", RTLD_NOW); /* leaves a message, which the next dl function frees */
    allocating = 1;
    raise(SIGUSR1);
    allocating = 0;
    return unused;
}

/* As a JIT compiler does. libgcc sorts such tables, in new memory, when it next unwinds. */
UNTRACED static void register_unwind_tables(void)
{
    struct dl_find_object program;
    _dl_find_object((void *)handler, &program);
    char *field = (char *)program.dlfo_eh_frame + 4;
    int distance;
    memcpy(&distance, field, sizeof distance);
    __register_frame(field + distance);
}

UNTRACED int main(int argc, char **argv)
{
    pthread_key_t key; /* past the 32nd, setting one allocates */
    for (int i = 0; i < 40; i++)
        pthread_key_create(&key, NULL);
    if (argc > 1)
        run = (void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "plugin_run");
    else
        register_unwind_tables();
    signal(SIGUSR1, handler);
    pthread_t thread;
    pthread_create(&thread, NULL, interrupted, NULL);
    return pthread_join(thread, NULL);
}
