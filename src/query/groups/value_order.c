/* Each value is written as bytes that sort as it does. A spool sorts by 16 bytes and keeps the
 * order of ties, so it is used once for each 16 of those, from the last to the first. */
#include "query/groups/value_order.h"

#include "query/groups/statistics.h"
#include "query/rows/row_sorter.h"

enum {
    PASS_BYTES = 2 * sizeof(int64_t),
    MOST_BYTES = 1024,
};

static const uint64_t sign_bit = UINT64_C(1) << 63;

static void append_word(struct profdb_buffer *key, uint64_t word)
{
    word = htobe64(word);
    profdb_buffer_write(key, &word, sizeof word);
}

/* Large integers share a double, so their own bytes follow it. */
static void append_value(struct profdb_buffer *key, struct profdb_text value)
{
    double real;
    int64_t integer = 0;
    uint64_t bits;
    if (!profdb_number_real(profdb_key_plain(value), &real)) {
        profdb_buffer_put(key, value.length ? 't' : 'z');
        profdb_buffer_append(key, profdb_key_plain(value));
        profdb_buffer_put(key, '\0');
        return;
    }
    memcpy(&bits, &real, sizeof bits);
    profdb_number_integer(profdb_key_plain(value), &integer);
    profdb_buffer_put(key, 'n');
    append_word(key, bits & sign_bit ? ~bits : bits | sign_bit);
    append_word(key, (uint64_t)integer ^ sign_bit);
}

static profdb_error *make_key(struct profdb_text payload, bool of_combinations,
                              struct profdb_buffer *key)
{
    int64_t statistics[PROFDB_STATISTICS];
    struct profdb_sorted_row row = {.numbers = statistics, .count = PROFDB_STATISTICS};
    profdb_row_decode(payload, &row);
    profdb_buffer_clear(key);
    if (!of_combinations)
        append_value(key, row.text);
    while (of_combinations && row.text.length)
        append_value(key, profdb_combination_take(&row.text));
    return profdb_buffer_check(key);
}

static int64_t word_at(const struct profdb_buffer *key, size_t offset)
{
    uint64_t word = 0;
    if (offset < key->length)
        memcpy(&word, key->data + offset, MIN(key->length - offset, sizeof word));
    return (int64_t)(be64toh(word) ^ sign_bit);
}

static profdb_error *sort_once(profdb *db, bool of_combinations, size_t offset,
                               struct profdb_spool **rows)
{
    PROFDB_AUTO(spool) struct profdb_spool *sorted = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    PROFDB_TRY(profdb_spool_new(db->folder, &sorted));
    for (PROFDB_EACH_RECORD(row, *rows)) {
        PROFDB_TRY(profdb_task_poll(&db->task));
        PROFDB_TRY(make_key(row->payload, of_combinations, &key));
        PROFDB_TRY(profdb_spool_add(
            sorted, &(struct profdb_record){.key = word_at(&key, offset),
                                            .rank = word_at(&key, offset + sizeof(int64_t)),
                                            .payload = row->payload}));
    }
    profdb_spool_free(*rows);
    *rows = PROFDB_MOVE(sorted);
    return NULL;
}

profdb_error *profdb_value_order_sort(profdb *db, bool of_combinations, struct profdb_spool **rows)
{
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    size_t longest = 0;
    for (PROFDB_EACH_RECORD(row, *rows)) {
        PROFDB_TRY(make_key(row->payload, of_combinations, &key));
        longest = MAX(longest, MIN(key.length, MOST_BYTES));
    }
    for (size_t pass = (longest + PASS_BYTES - 1) / PASS_BYTES; pass-- > 0;)
        PROFDB_TRY(sort_once(db, of_combinations, pass * PASS_BYTES, rows));
    return NULL;
}
