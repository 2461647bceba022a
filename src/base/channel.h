/* Hands numbered slots from a producing thread to a consuming one, in order. One of the two is a
 * worker that the channel starts; the caller keeps the array that the slots index.
 *
 *     while (profdb_channel_claim(channel, &slot)) {       while (profdb_channel_take(c, &slot)) {
 *         fill(&batches[slot]);                                use(&batches[slot]);
 *         profdb_channel_send(channel);                        profdb_channel_release(c);
 *     }                                                    }
 *
 * Once either side closes the channel, claims fail; what was already sent can still be taken.
 */
#pragma once

#include "base/thread.h"

struct profdb_channel {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t worker;
    profdb_error *(*work)(void *context);
    void *context;
    size_t slots, sent, released;
    bool running, closed;
};

/* Runs `work` on a new thread, which takes no signals. Its return closes the channel. */
profdb_error *profdb_channel_start(struct profdb_channel *channel, size_t slots,
                                   profdb_error *(*work)(void *), void *context);

bool profdb_channel_claim(struct profdb_channel *channel, size_t *slot);
void profdb_channel_send(struct profdb_channel *channel);
bool profdb_channel_take(struct profdb_channel *channel, size_t *slot);
void profdb_channel_release(struct profdb_channel *channel);
bool profdb_channel_is_closed(struct profdb_channel *channel);

/* Waits a tenth of a second at most, and says whether a take would now return at once. */
bool profdb_channel_await(struct profdb_channel *channel);

/* Closes the channel, waits for the worker, and gives its error. Harmless if none is running. */
profdb_error *profdb_channel_finish(struct profdb_channel *channel);
