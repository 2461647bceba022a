#include "query/rows/row_sorter.h"

#include "base/byte_order.h"
#include "base/varint.h"

/* A row is a word with four bits for the length of each number, those numbers without their high
 * zero bytes, and the text. A number is so copied as a whole word, with no branch on its length,
 * which took a third of the time to list millions of calls. */
enum {
    WORD = sizeof(uint64_t)
};

static void append_row(const struct profdb_sorted_row *row, struct profdb_buffer *bytes)
{
    if (!profdb_buffer_reserve(bytes, (row->count + 1) * WORD))
        return;
    char *start = bytes->data + bytes->length, *at = start + WORD;
    uint64_t lengths = 0;
    for (size_t i = 0, count = row->count; i < count; i++) {
        uint64_t number = profdb_zigzag(row->numbers[i]);
        unsigned length = profdb_significant_bytes(number);
        profdb_put_little_endian(at, number);
        at += length;
        lengths |= (uint64_t)length << 4 * i;
    }
    profdb_put_little_endian(start, lengths);
    bytes->length = (size_t)(at - bytes->data);
    profdb_buffer_append(bytes, row->text);
}

profdb_error *profdb_row_encode(const struct profdb_sorted_row *row, struct profdb_buffer *bytes)
{
    profdb_buffer_clear(bytes);
    append_row(row, bytes);
    return profdb_buffer_check(bytes);
}

/* Each number is the top of the word that ends with it, so nothing past the row is read. */
void profdb_row_decode(struct profdb_text bytes, struct profdb_sorted_row *row)
{
    uint64_t lengths = profdb_little_endian(bytes.data, WORD);
    const char *word = bytes.data;
    int64_t *numbers = row->numbers;
    for (size_t i = 0, count = row->count; i < count; i++, lengths >>= 4) {
        unsigned length = lengths & 15, half_shift = 4 * (WORD - length);
        word += length;
        numbers[i] = profdb_unzigzag(profdb_little_endian(word, WORD) >> half_shift >> half_shift);
    }
    row->text = profdb_text_between(word + WORD, bytes.data + bytes.length);
}

void profdb_row_sorter_cleanup(struct profdb_row_sorter *sorter)
{
    profdb_spool_free(sorter->spool);
    free(sorter->leaders.items);
    profdb_buffer_cleanup(&sorter->bytes);
}

profdb_error *profdb_row_sorter_add(struct profdb_row_sorter *sorter, struct profdb_rank rank,
                                    const struct profdb_sorted_row *row)
{
    bool leads;
    PROFDB_TRY(profdb_leaders_offer(&sorter->leaders, sorter->limit, rank, &leads));
    if (!leads)
        return NULL;
    if (!sorter->spool)
        PROFDB_TRY(profdb_spool_new(sorter->db->folder, &sorter->spool));
    append_row(row, profdb_spool_payload(sorter->spool));
    return profdb_spool_add(sorter->spool,
                            &(struct profdb_record){.key = ~rank.score, .rank = rank.tie});
}

profdb_error *profdb_row_sorter_sort(struct profdb_row_sorter *sorter)
{
    return sorter->spool ? profdb_spool_sort(sorter->spool) : NULL;
}

bool profdb_row_sorter_next(struct profdb_row_sorter *sorter, struct profdb_sorted_row *row,
                            profdb_error **error)
{
    const struct profdb_record *record = sorter->spool ? profdb_spool_peek(sorter->spool) : NULL;
    if (!record) {
        *error = sorter->spool ? profdb_spool_check(sorter->spool) : NULL;
        return false;
    }
    profdb_buffer_set(&sorter->bytes, record->payload);
    profdb_spool_pop(sorter->spool);
    if ((*error = profdb_buffer_check(&sorter->bytes)))
        return false;
    profdb_row_decode(profdb_buffer_text(&sorter->bytes), row);
    return true;
}

profdb_error *profdb_row_sorter_take(struct profdb_row_sorter *sorter,
                                     struct profdb_sorted_row *row)
{
    if (PROFDB_TRY_NEXT(profdb_row_sorter_next, sorter, row))
        return NULL;
    return profdb_error_new(PROFDB_ERROR_SYSTEM, "a temporary file lost rows");
}
