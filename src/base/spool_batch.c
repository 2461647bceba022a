#include "base/spool_batch.h"

enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    FEW_TIES = 48, /* up to here, an insertion sort beats setting up a radix pass */
};

enum field {
    GROUP,
    KEY,
    RANK
};

/* The entries are in `held`. Each pass moves them to `spare`, and swaps the two. */
struct sorting {
    struct profdb_spool_entry *held, *spare;
    size_t count;
};

static inline int64_t field_of(const struct profdb_spool_entry *entry, enum field field)
{
    return field == GROUP ? entry->group : field == KEY ? entry->key : entry->rank;
}

static inline size_t digit_of(int64_t value, int64_t least, unsigned shift)
{
    return ((uint64_t)value - (uint64_t)least) >> shift & (DIGIT_VALUES - 1);
}

__attribute__((always_inline)) static inline void sort_by(struct sorting *sorting, enum field field)
{
    size_t count = sorting->count;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t value = field_of(&sorting->held[i], field);
        least = MIN(value, least);
        most = MAX(value, most);
    }
    uint64_t range = (uint64_t)most - (uint64_t)least;
    for (unsigned shift = 0; shift < 64 && range >> shift; shift += DIGIT_BITS) {
        struct profdb_spool_entry *from = sorting->held, *to = sorting->spare;
        uint32_t places[DIGIT_VALUES] = {0};
        for (size_t i = 0; i < count; i++)
            places[digit_of(field_of(&from[i], field), least, shift)]++;
        for (uint32_t digit = 0, place = 0; digit < DIGIT_VALUES; digit++) {
            uint32_t size = places[digit];
            places[digit] = place;
            place += size;
        }
        for (size_t i = 0; i < count; i++)
            to[places[digit_of(field_of(&from[i], field), least, shift)]++] = from[i];
        sorting->held = to;
        sorting->spare = from;
    }
}

static bool is_in_key_order(const struct sorting *sorting)
{
    for (size_t i = 1; i < sorting->count; i++) {
        const struct profdb_spool_entry *entry = &sorting->held[i];
        if (entry[-1].group != entry->group ? entry[-1].group > entry->group
                                            : entry[-1].key > entry->key)
            return false;
    }
    return true;
}

static void sort_ties(struct profdb_spool_entry *ties, struct profdb_spool_entry *spare,
                      size_t count)
{
    if (count > FEW_TIES) {
        struct sorting sorting = {ties, spare, count};
        sort_by(&sorting, RANK);
        if (sorting.held != ties)
            memcpy(ties, sorting.held, count * sizeof *ties);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        struct profdb_spool_entry entry = ties[i];
        size_t place = i;
        for (; place && ties[place - 1].rank > entry.rank; place--)
            ties[place] = ties[place - 1];
        ties[place] = entry;
    }
}

const struct profdb_spool_entry *profdb_spool_batch_sort(struct profdb_spool_batch *batch,
                                                         struct profdb_spool_entry *spare)
{
    struct sorting sorting = {batch->entries.items, spare, batch->entries.count};
    /* Interleaved threads are usually each in order, so sorting by group is enough. */
    if (!is_in_key_order(&sorting)) {
        sort_by(&sorting, GROUP);
        if (!is_in_key_order(&sorting)) {
            sort_by(&sorting, KEY);
            sort_by(&sorting, GROUP);
        }
    }
    struct profdb_spool_entry *entries = sorting.held;
    for (size_t first = 0, end; first < sorting.count; first = end) {
        for (end = first + 1; end < sorting.count && entries[end].key == entries[first].key &&
                              entries[end].group == entries[first].group;)
            end++;
        if (end - first > 1)
            sort_ties(entries + first, sorting.spare, end - first);
    }
    return entries;
}
