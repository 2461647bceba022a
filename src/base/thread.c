#include "base/thread.h"

#include <errno.h>
#include <signal.h>

profdb_error *profdb_thread_start(void *(*run)(void *), void *context, size_t stack_size,
                                  pthread_t *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int status = pthread_create(thread, &attributes, run, context);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    errno = status;
    return status ? profdb_error_from_errno("cannot start a thread") : NULL;
}
