/* Entering and leaving critical sections. */
#include "trace/critical.h"

#include <errno.h>
#include <unistd.h>

PROFDB_TRACE_TLS bool profdb_trace_in_critical_section;

void profdb_trace_critical_begin(struct profdb_trace_critical *section)
{
    section->saved_errno = errno;
    section->was_inside = profdb_trace_in_critical_section;
    if (section->was_inside)
        return;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &section->signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &section->cancel_state);
    profdb_trace_in_critical_section = true;
}

void profdb_trace_critical_end(const struct profdb_trace_critical *section)
{
    if (!section->was_inside) {
        profdb_trace_in_critical_section = false;
        pthread_setcancelstate(section->cancel_state, NULL);
        pthread_sigmask(SIG_SETMASK, &section->signals, NULL);
    }
    errno = section->saved_errno;
}

void profdb_trace_unlock(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

void profdb_trace_close(const int *descriptor)
{
    int saved = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    errno = saved;
}
