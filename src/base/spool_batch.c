#include "base/spool_batch.h"

enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    INDEX_BITS = 20, /* of a word, whose others hold part of a field */
    PART_BITS = 64 - INDEX_BITS,
    FEW_TIES = 48, /* up to here, an insertion sort beats setting up a radix pass */
};

enum field {
    GROUP,
    KEY,
    RANK
};

/* The entries are in `held`. Sorting by a field moves them to `spare`, and swaps the two. */
struct sorting {
    struct profdb_spool_entry *held, *spare;
    uint64_t *words; /* room for twice as many */
    size_t count;
};

static inline int64_t field_of(const struct profdb_spool_entry *entry, enum field field)
{
    return field == GROUP ? entry->group : field == KEY ? entry->key : entry->rank;
}

/* Sorts by the digits that `range` has. Gives whichever of the two arrays holds the words then. */
static const uint64_t *sort_words(uint64_t *from, uint64_t *to, size_t count, uint64_t range)
{
    for (unsigned shift = INDEX_BITS; shift < 64 && range;
         shift += DIGIT_BITS, range >>= DIGIT_BITS) {
        uint32_t places[DIGIT_VALUES] = {0};
        for (size_t i = 0; i < count; i++)
            places[from[i] >> shift & (DIGIT_VALUES - 1)]++;
        for (uint32_t digit = 0, place = 0; digit < DIGIT_VALUES; digit++) {
            uint32_t size = places[digit];
            places[digit] = place;
            place += size;
        }
        for (size_t i = 0; i < count; i++)
            to[places[from[i] >> shift & (DIGIT_VALUES - 1)]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* The passes move a word for each entry, since those fit in the processor's cache. */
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
    for (unsigned shift = 0; shift < 64 && range >> shift; shift += PART_BITS) {
        struct profdb_spool_entry *from = sorting->held, *to = sorting->spare;
        uint64_t *words = sorting->words;
        for (size_t i = 0; i < count; i++)
            words[i] =
                ((uint64_t)field_of(&from[i], field) - (uint64_t)least) >> shift << INDEX_BITS | i;
        const uint64_t *sorted = sort_words(words, words + count, count, range >> shift);
        for (size_t i = 0; i < count; i++)
            to[i] = from[sorted[i] & ((1U << INDEX_BITS) - 1)];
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

static void sort_ties(struct profdb_spool_entry *ties, const struct sorting *all, size_t count)
{
    size_t in_order = 1;
    while (in_order < count && ties[in_order - 1].rank <= ties[in_order].rank)
        in_order++;
    if (count > FEW_TIES && in_order < count) {
        struct sorting sorting = {ties, all->spare, all->words, count};
        sort_by(&sorting, RANK);
        if (sorting.held != ties)
            memcpy(ties, sorting.held, count * sizeof *ties);
        return;
    }
    for (size_t i = in_order; i < count; i++) {
        struct profdb_spool_entry entry = ties[i];
        size_t place = i;
        for (; place && ties[place - 1].rank > entry.rank; place--)
            ties[place] = ties[place - 1];
        ties[place] = entry;
    }
}

const struct profdb_spool_entry *profdb_spool_batch_sort(struct profdb_spool_batch *batch,
                                                         struct profdb_spool_entry *spare,
                                                         uint64_t *words)
{
    struct sorting sorting = {batch->entries.items, spare, words, batch->entries.count};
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
            sort_ties(entries + first, &sorting, end - first);
    }
    return entries;
}
