#include "import/perfetto/clocks.h"

#include "import/protobuf.h"

enum {
    SNAPSHOT_CLOCK = 1,
    SNAPSHOT_PRIMARY = 2,
    CLOCK_ID = 1,
    CLOCK_TIMESTAMP = 2,
    CLOCK_IS_INCREMENTAL = 3,
    CLOCK_UNIT = 4,
    MOST_CLOCKS = 32, /* in one snapshot */
    /* Two clocks are never read at the very same time. Following that jitter would change the
     * durations of calls, so only a larger step counts, such as a suspension of the machine. */
    LEAST_STEP = 1000000,
};

struct reading {
    uint32_t id, index;
    int64_t time;
};

void profdb_perfetto_clocks_cleanup(struct profdb_perfetto_clocks *clocks)
{
    for (size_t i = 0; i < clocks->offsets.count; i++)
        free(clocks->offsets.items[i].items);
    free(clocks->offsets.items);
    free(clocks->all.items);
    profdb_map_cleanup(&clocks->by_id);
    profdb_map_cleanup(&clocks->by_pair);
}

static bool is_global(uint64_t id)
{
    return id < 64 || id > 127;
}

static uint64_t key_of(uint32_t sequence, uint32_t id)
{
    return profdb_map_pair(is_global(id) ? 0 : sequence, id);
}

static int64_t difference(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

static profdb_error *read_clock(struct profdb_perfetto_clocks *clocks, uint32_t sequence,
                                struct profdb_text bytes, struct reading *reading)
{
    uint64_t clock[CLOCK_UNIT + 1];
    PROFDB_TRY(profdb_protobuf_scalars(bytes, clock, PROFDB_COUNT(clock)));
    int64_t unit = clock[CLOCK_UNIT] ? (int64_t)clock[CLOCK_UNIT] : 1;
    reading->id = (uint32_t)clock[CLOCK_ID];
    reading->time = profdb_clock_scale(clock[CLOCK_TIMESTAMP], unit);
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&clocks->by_id, key_of(sequence, reading->id), &clocks->all,
                                   &reading->index, (struct profdb_perfetto_clock){0}));
    clocks->all.items[reading->index] = (struct profdb_perfetto_clock){
        key_of(sequence, reading->id), unit, clock[CLOCK_IS_INCREMENTAL], reading->time,
        .global = reading->id};
    return NULL;
}

static profdb_error *relate(struct profdb_perfetto_clocks *clocks, struct reading from,
                            struct reading to)
{
    uint32_t index;
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&clocks->by_pair, profdb_map_pair(from.id, to.id),
                                   &clocks->offsets, &index, (profdb_clock_offsets){0}));
    profdb_clock_offsets *offsets = &clocks->offsets.items[index];
    struct profdb_clock_offset added = {from.time, difference(to.time, from.time)};
    if (offsets->count) {
        int64_t step = difference(added.offset, PROFDB_LAST(offsets).offset);
        if (added.from <= PROFDB_LAST(offsets).from || (step > -LEAST_STEP && step < LEAST_STEP))
            return NULL;
    }
    return PROFDB_PUSH(offsets, added);
}

profdb_error *profdb_perfetto_snapshot(struct profdb_perfetto_clocks *clocks, uint32_t sequence,
                                       struct profdb_text bytes)
{
    struct reading readings[MOST_CLOCKS], global = {0};
    size_t count = 0;
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        if (field.number == SNAPSHOT_PRIMARY)
            clocks->primary = (uint32_t)field.value;
        if (field.number != SNAPSHOT_CLOCK)
            continue;
        if (count == MOST_CLOCKS)
            return PROFDB_PAST_LIMIT("a snapshot has more than %d clocks", MOST_CLOCKS);
        PROFDB_TRY(read_clock(clocks, sequence, field.bytes, &readings[count]));
        if (is_global(readings[count].id) && (!global.id || readings[count].id == clocks->primary))
            global = readings[count];
        count++;
    }
    for (size_t i = 0; i < count; i++) {
        struct profdb_perfetto_clock *clock = &clocks->all.items[readings[i].index];
        if (!is_global(readings[i].id)) {
            clock->global = global.id;
            clock->offset = global.id ? difference(global.time, readings[i].time) : 0;
        }
        for (size_t j = 0; is_global(readings[i].id) && j < count; j++)
            if (is_global(readings[j].id) && i != j)
                PROFDB_TRY(relate(clocks, readings[i], readings[j]));
    }
    return profdb_protobuf_check(&message);
}

profdb_error *profdb_perfetto_stamp(struct profdb_perfetto_clocks *clocks, uint32_t sequence,
                                    uint64_t id, uint64_t timestamp,
                                    struct profdb_perfetto_stamp *stamp)
{
    uint64_t key = key_of(sequence, (uint32_t)id);
    uint32_t index = clocks->all.count && clocks->all.items[clocks->latest].key == key
                         ? clocks->latest
                         : profdb_map_get(&clocks->by_id, key);
    *stamp = (struct profdb_perfetto_stamp){(int64_t)timestamp, (uint32_t)id};
    if (index == PROFDB_NONE)
        return is_global(id)
                   ? NULL
                   : PROFDB_BAD_INPUT("clock %d is used before a snapshot defines it", (int)id);
    struct profdb_perfetto_clock *clock = &clocks->all.items[clocks->latest = index];
    int64_t time = profdb_clock_scale(timestamp, clock->unit);
    if (clock->is_incremental)
        time = clock->latest = profdb_clock_add(clock->latest, time);
    *stamp = (struct profdb_perfetto_stamp){profdb_clock_add(time, clock->offset), clock->global};
    return NULL;
}

/* Uses the latest snapshot before the time, or else the first. */
static bool convert_directly(const struct profdb_perfetto_clocks *clocks, uint32_t from,
                             uint32_t to, int64_t *time)
{
    if (from == to)
        return true;
    uint32_t index = profdb_map_get(&clocks->by_pair, profdb_map_pair(from, to));
    if (index == PROFDB_NONE)
        return false;
    const profdb_clock_offsets *offsets = &clocks->offsets.items[index];
    size_t low = 0;
    for (size_t high = offsets->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(offsets->items[middle].from <= *time ? &low : &high) = middle;
    }
    *time = profdb_clock_add(*time, offsets->items[low].offset);
    return true;
}

static bool convert(const struct profdb_perfetto_clocks *clocks, uint32_t from, uint32_t to,
                    int64_t *time)
{
    if (convert_directly(clocks, from, to, time))
        return true;
    for (uint32_t between = PROFDB_CLOCK_BOOTTIME; between; between--) {
        int64_t moved = *time;
        if (convert_directly(clocks, from, between, &moved) &&
            convert_directly(clocks, between, to, &moved)) {
            *time = moved;
            return true;
        }
    }
    return false;
}

bool profdb_perfetto_convert(struct profdb_perfetto_clocks *clocks,
                             struct profdb_perfetto_stamp stamp, int64_t *time)
{
    uint32_t usual = clocks->primary ? clocks->primary : PROFDB_CLOCK_BOOTTIME;
    uint32_t from = stamp.clock ? (uint32_t)stamp.clock : usual;
    if (!clocks->chosen)
        clocks->chosen = convert(clocks, from, usual, &(int64_t){0}) ? usual : from;
    *time = stamp.time;
    return convert(clocks, from, clocks->chosen, time);
}
