#include "base/channel.h"

#include <time.h>

/* Unlocking first spares the woken thread a second sleep. */
static void unlock_and_wake(struct profdb_channel *channel)
{
    pthread_mutex_unlock(&channel->mutex);
    pthread_cond_broadcast(&channel->changed);
}

static void close_channel(struct profdb_channel *channel)
{
    pthread_mutex_lock(&channel->mutex);
    channel->closed = true;
    unlock_and_wake(channel);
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
    /* No worker recurses far, so 1 MB of stack is enough, where the default takes 8 MB. */
    PROFDB_TRY(profdb_thread_start(run_worker, channel, 1 << 20, &channel->worker));
    channel->running = true;
    return NULL;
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
    unlock_and_wake(channel);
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
    /* Waking the producer is slow, so it sleeps until there are several slots to fill. */
    if (channel->sent - channel->released == channel->slots / 2)
        unlock_and_wake(channel);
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
