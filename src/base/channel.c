#include "base/channel.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

/* Unlocking first spares the woken thread a second sleep. */
static void announce(struct profdb_channel *channel)
{
    pthread_mutex_unlock(&channel->mutex);
    pthread_cond_broadcast(&channel->changed);
}

static void close_channel(struct profdb_channel *channel)
{
    pthread_mutex_lock(&channel->mutex);
    channel->closed = true;
    announce(channel);
}

static void *run_worker(void *argument)
{
    struct profdb_channel *channel = argument;
    profdb_error *err = channel->work(channel->context);
    close_channel(channel);
    return err;
}

profdb_error *profdb_channel_start(struct profdb_channel *channel, size_t slots,
                                   profdb_error *(*work)(void *), void *context)
{
    *channel = (struct profdb_channel){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                       .changed = PTHREAD_COND_INITIALIZER,
                                       .work = work,
                                       .context = context,
                                       .slots = slots};
    /* The worker's depth is bounded, so it need not take 8 MB of address space. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int status = pthread_create(&channel->worker, &attributes, run_worker, channel);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    channel->running = status == 0;
    errno = status;
    return status ? profdb_error_from_errno("cannot start a thread") : NULL;
}

bool profdb_channel_claim(struct profdb_channel *channel, size_t *slot)
{
    pthread_mutex_lock(&channel->mutex);
    while (!channel->closed && channel->sent - channel->released == channel->slots)
        pthread_cond_wait(&channel->changed, &channel->mutex);
    bool open = !channel->closed;
    *slot = channel->sent % channel->slots;
    pthread_mutex_unlock(&channel->mutex);
    return open;
}

void profdb_channel_send(struct profdb_channel *channel)
{
    pthread_mutex_lock(&channel->mutex);
    channel->sent++;
    announce(channel);
}

static bool take_would_return(const struct profdb_channel *channel)
{
    return channel->closed || channel->sent > channel->released;
}

bool profdb_channel_take(struct profdb_channel *channel, size_t *slot)
{
    pthread_mutex_lock(&channel->mutex);
    while (!take_would_return(channel))
        pthread_cond_wait(&channel->changed, &channel->mutex);
    bool filled = channel->sent > channel->released;
    *slot = channel->released % channel->slots;
    pthread_mutex_unlock(&channel->mutex);
    return filled;
}

void profdb_channel_release(struct profdb_channel *channel)
{
    pthread_mutex_lock(&channel->mutex);
    channel->released++;
    /* Waking the producer is dear, so it sleeps until there are several slots to fill. */
    if (channel->sent - channel->released == channel->slots / 2)
        announce(channel);
    else
        pthread_mutex_unlock(&channel->mutex);
}

bool profdb_channel_is_closed(struct profdb_channel *channel)
{
    pthread_mutex_lock(&channel->mutex);
    bool closed = channel->closed;
    pthread_mutex_unlock(&channel->mutex);
    return closed;
}

bool profdb_channel_await(struct profdb_channel *channel)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += 100000000;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    pthread_mutex_lock(&channel->mutex);
    if (!take_would_return(channel))
        pthread_cond_timedwait(&channel->changed, &channel->mutex, &deadline);
    bool ready = take_would_return(channel);
    pthread_mutex_unlock(&channel->mutex);
    return ready;
}

profdb_error *profdb_channel_finish(struct profdb_channel *channel)
{
    void *err = NULL;
    if (channel->running) {
        close_channel(channel);
        pthread_join(channel->worker, &err);
        channel->running = false;
    }
    return err;
}
