#include "query/rows/ranking.h"

#include "base/heap.h"
#include "base/varint.h"

enum {
    MOST_LEADERS = 100000 /* for a higher limit, every row is kept */
};

profdb_error *profdb_pack(const struct profdb_packed *row, struct profdb_buffer *bytes)
{
    profdb_buffer_clear(bytes);
    if (!profdb_buffer_reserve(bytes, row->count * PROFDB_VARINT_MAX))
        return profdb_error_no_memory();
    uint8_t *start = (uint8_t *)bytes->data, *at = start;
    for (size_t i = 0; i < row->count; i++)
        at = profdb_varint_put(at, profdb_zigzag(row->numbers[i]));
    bytes->length = (size_t)(at - start);
    profdb_buffer_append(bytes, row->text);
    return profdb_buffer_check(bytes);
}

void profdb_unpack(struct profdb_text bytes, struct profdb_packed *row)
{
    const uint8_t *at = (const uint8_t *)bytes.data, *end = at + bytes.length;
    for (size_t i = 0; i < row->count; i++) {
        uint64_t number = 0;
        profdb_varint_get(&at, end, &number);
        row->numbers[i] = profdb_unzigzag(number);
    }
    row->text = profdb_text_between((const char *)at, (const char *)end);
}

void profdb_ranking_cleanup(struct profdb_ranking *ranking)
{
    profdb_spool_free(ranking->spool);
    free(ranking->leaders.items);
    profdb_buffer_cleanup(&ranking->bytes);
}

/* The worst of the leaders is at the top of their heap. */
static bool is_worse(struct profdb_rank a, struct profdb_rank b)
{
    return profdb_rank_precedes(b, a);
}

static profdb_error *add_leader(struct profdb_ranking *ranking, struct profdb_rank rank)
{
    PROFDB_TRY(PROFDB_PUSH(&ranking->leaders, rank));
    PROFDB_HEAP_SIFT_UP(ranking->leaders.items, ranking->leaders.count - 1, is_worse);
    return NULL;
}

static void replace_worst_leader(struct profdb_ranking *ranking, struct profdb_rank rank)
{
    ranking->leaders.items[0] = rank;
    PROFDB_HEAP_SIFT_DOWN(ranking->leaders.items, ranking->leaders.count, 0, is_worse);
}

profdb_error *profdb_ranking_add(struct profdb_ranking *ranking, struct profdb_rank rank,
                                 const struct profdb_packed *row)
{
    if (ranking->limit <= MOST_LEADERS) {
        if (ranking->leaders.count < (size_t)ranking->limit)
            PROFDB_TRY(add_leader(ranking, rank));
        else if (profdb_rank_precedes(rank, ranking->leaders.items[0]))
            replace_worst_leader(ranking, rank);
        else
            return NULL;
    }
    if (!ranking->spool)
        PROFDB_TRY(profdb_spool_new(ranking->db->folder, &ranking->spool));
    PROFDB_TRY(profdb_pack(row, &ranking->bytes));
    return profdb_spool_add(
        ranking->spool, &(struct profdb_record){.key = ~rank.score,
                                                .rank = rank.tie,
                                                .payload = profdb_buffer_text(&ranking->bytes)});
}

profdb_error *profdb_ranking_sort(struct profdb_ranking *ranking)
{
    return ranking->spool ? profdb_spool_sort(ranking->spool) : NULL;
}

bool profdb_ranking_next(struct profdb_ranking *ranking, struct profdb_packed *row,
                         profdb_error **error)
{
    const struct profdb_record *record = ranking->spool ? profdb_spool_peek(ranking->spool) : NULL;
    if (!record) {
        *error = ranking->spool ? profdb_spool_check(ranking->spool) : NULL;
        return false;
    }
    profdb_buffer_clear(&ranking->bytes);
    profdb_buffer_append(&ranking->bytes, record->payload);
    profdb_spool_pop(ranking->spool);
    profdb_unpack(profdb_buffer_text(&ranking->bytes), row);
    *error = profdb_buffer_check(&ranking->bytes);
    return !*error;
}

profdb_error *profdb_ranking_take(struct profdb_ranking *ranking, struct profdb_packed *row)
{
    profdb_error *err;
    if (profdb_ranking_next(ranking, row, &err) || err)
        return err;
    return profdb_error_new(PROFDB_ERROR_SYSTEM, "a temporary file lost rows");
}
