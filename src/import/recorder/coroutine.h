/* What is known of the suspended calls of one C++ coroutine.
 *
 * A coroutine is suspended by returning, so its scope looks as if it had been jumped out of, and
 * nothing is recorded when it is resumed. An attribute that it sets then belongs to one of those
 * calls, and not to whichever is open. That call is known if it is the only one. It is known too if
 * the attribute is on the line after the scope, or after another such attribute, which leaves no
 * room for a co_await. Any other attribute is dropped.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one has had no call. */
struct profdb_coroutine {
    int64_t suspended;
    int64_t only_time; /* when the suspended call was innermost, if it is the only one; else 0 */
    uint32_t lane;     /* on which its calls begin */
    bool has_lane, has_several_lanes;
};

static inline void profdb_coroutine_begin(struct profdb_coroutine *coroutine, uint32_t lane)
{
    coroutine->has_several_lanes |= coroutine->has_lane && coroutine->lane != lane;
    coroutine->has_lane = true;
    coroutine->lane = lane;
    if (coroutine->has_several_lanes)
        coroutine->only_time = 0;
}

/* Whether none is suspended. The records of different threads are not read in order of time. */
static inline bool profdb_coroutine_is_alone(const struct profdb_coroutine *coroutine)
{
    return !coroutine->suspended && !coroutine->has_several_lanes;
}

/* `time` is when the call was innermost, or 0 for a call that is not stored. */
static inline void profdb_coroutine_suspend(struct profdb_coroutine *coroutine, int64_t time)
{
    coroutine->only_time = profdb_coroutine_is_alone(coroutine) ? time : 0;
    coroutine->suspended++;
}

static inline void profdb_coroutine_end(struct profdb_coroutine *coroutine)
{
    coroutine->suspended -= coroutine->suspended > 0;
    coroutine->only_time = 0;
}
