/* Puts the timestamps of a trace's several clocks on one.
 *
 *     PROFDB_TRY(profdb_perfetto_snapshot(clocks, sequence, bytes));
 *     PROFDB_TRY(profdb_perfetto_stamp(clocks, sequence, clock, timestamp, &stamp));
 *     if (profdb_perfetto_convert(clocks, stamp, &time)) ...
 *
 * A snapshot reads several clocks at once. Those numbered 64 to 127 belong to one sequence, and may
 * count in another unit, or from each packet to the next. All others are global.
 */
#pragma once

#include "base/map.h"
#include "base/text.h"

enum {
    PROFDB_CLOCK_MONOTONIC = 3,
    PROFDB_CLOCK_MONOTONIC_RAW = 5,
    PROFDB_CLOCK_BOOTTIME = 6,
};

/* A time in ns on a global clock. Clock 0 is the trace's own. */
struct profdb_perfetto_stamp {
    int64_t time, clock;
};

struct profdb_perfetto_clock {
    uint64_t key; /* in `by_id` */
    int64_t unit; /* in ns */
    bool is_incremental;
    int64_t latest;  /* ns, of an incremental clock */
    uint32_t global; /* the clock that this one is read as */
    int64_t offset;  /* to that one */
};

/* From the time `from` on, one global clock is `offset` behind another. */
struct profdb_clock_offset {
    int64_t from, offset;
};
typedef PROFDB_ARRAY(struct profdb_clock_offset) profdb_clock_offsets;

struct profdb_perfetto_clocks {
    struct profdb_map by_id; /* from a sequence, or 0, and a clock's id to an index in `all` */
    PROFDB_ARRAY(struct profdb_perfetto_clock) all;
    uint32_t latest;           /* of those, which the next timestamp is most likely on too */
    struct profdb_map by_pair; /* from two global clocks to an index in `offsets` */
    PROFDB_ARRAY(profdb_clock_offsets) offsets;
    uint32_t primary; /* as the trace declares it, or 0 */
    uint32_t chosen;  /* the trace's clock, which the first conversion fixes */
};

profdb_error *profdb_perfetto_snapshot(struct profdb_perfetto_clocks *clocks, uint32_t sequence,
                                       struct profdb_text bytes);

/* Reads a packet's timestamp. An incremental clock must be given each one, in order. */
profdb_error *profdb_perfetto_stamp(struct profdb_perfetto_clocks *clocks, uint32_t sequence,
                                    uint64_t id, uint64_t timestamp,
                                    struct profdb_perfetto_stamp *stamp);

/* False if no snapshot so far relates the stamp's clock to the trace's. The time is then as given.
 */
bool profdb_perfetto_convert(struct profdb_perfetto_clocks *clocks,
                             struct profdb_perfetto_stamp stamp, int64_t *time);
void profdb_perfetto_clocks_cleanup(struct profdb_perfetto_clocks *clocks);

/* Sums wrap around, which only a damaged file can make them do. The sink refuses such a time. */
static inline int64_t profdb_clock_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t profdb_clock_scale(uint64_t ticks, int64_t unit)
{
    return (int64_t)(ticks * (uint64_t)unit);
}
