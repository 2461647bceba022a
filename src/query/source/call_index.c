#include "query/source/call_index.h"

#include "base/varint.h"
#include "sql/calls.h"

enum {
    BLOCK_SIZE = 1 << PROFDB_BLOCK_BITS,
    MOST_LOOKED_UP = 32, /* functions; for more, reading all of a block's entries costs less */
};

profdb_error *profdb_call_index_open(struct profdb_call_index *index,
                                     const struct profdb_snapshot *snapshot, const bool *sought)
{
    index->snapshot = snapshot;
    index->sought = sought;
    index->block = -1;
    index->calls.db = snapshot->db;
    PROFDB_TRY(profdb_sql_prepare(snapshot->db, profdb_sql_calls_listed, &index->calls.stmt));
    for (size_t i = 0; i < snapshot->functions.all.count; i++)
        if (sought[i])
            PROFDB_TRY(PROFDB_PUSH(&index->ids, snapshot->function_ids.items[i]));
    return profdb_sql_prepare(snapshot->db,
                              index->ids.count > MOST_LOOKED_UP ? profdb_sql_calls_index_block
                                                                : profdb_sql_calls_index_entry,
                              &index->entries);
}

void profdb_call_index_cleanup(struct profdb_call_index *index)
{
    free(index->ids.items);
    sqlite3_finalize(index->entries);
    profdb_id_cursor_cleanup(&index->calls);
    profdb_buffer_cleanup(&index->list);
}

static profdb_error *mark_entry(struct profdb_call_index *index)
{
    uint64_t position = 0, gap = (uint64_t)sqlite3_column_int64(index->entries, 0);
    struct profdb_text gaps = profdb_sql_column_text(index->entries, 1);
    const uint8_t *at = (const uint8_t *)(gaps.length ? gaps.data : ""), *end = at + gaps.length;
    while (gap < BLOCK_SIZE - position) {
        position += gap;
        index->marks[position / 64] |= UINT64_C(1) << position % 64;
        if (at == end)
            return NULL;
        if (!profdb_varint_get(&at, end, &gap))
            break;
    }
    return profdb_database_damaged(index->snapshot->db, "the index of calls is unreadable");
}

static profdb_error *scan_block(struct profdb_call_index *index, int64_t block)
{
    profdb *db = index->snapshot->db;
    PROFDB_TRY(PROFDB_BIND(db, index->entries, profdb_sql_integer(block)));
    while (PROFDB_TRY_ROW(db, index->entries)) {
        uint32_t function;
        PROFDB_TRY(profdb_snapshot_function(index->snapshot,
                                            sqlite3_column_int64(index->entries, 2), &function));
        if (index->sought[function])
            PROFDB_TRY(mark_entry(index));
    }
    return NULL;
}

static profdb_error *load_block(struct profdb_call_index *index, int64_t block)
{
    profdb *db = index->snapshot->db;
    PROFDB_TRY(profdb_task_poll(&db->task));
    memset(index->marks, 0, sizeof index->marks);
    index->block = block;
    index->calls.on_row = false;
    if (index->ids.count > MOST_LOOKED_UP)
        return scan_block(index, block);
    for (size_t i = 0; i < index->ids.count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, index->entries, profdb_sql_integer(block),
                               profdb_sql_integer(index->ids.items[i])));
        PROFDB_TRY(PROFDB_TRY_ROW(db, index->entries) ? mark_entry(index) : NULL);
    }
    return NULL;
}

profdb_error *profdb_call_index_seek(struct profdb_call_index *index, int64_t *id, int64_t last)
{
    while (*id <= last) {
        if (*id >> PROFDB_BLOCK_BITS != index->block)
            PROFDB_TRY(load_block(index, *id >> PROFDB_BLOCK_BITS));
        uint64_t marks = index->marks[*id % BLOCK_SIZE / 64] >> *id % 64;
        if (marks) {
            *id += __builtin_ctzll(marks);
            break;
        }
        *id = (*id | 63) + 1;
    }
    return NULL;
}

static void list_offset(struct profdb_buffer *list, unsigned offset)
{
    char text[8], *end = text + sizeof text, *at = end;
    do
        *--at = (char)('0' + offset % 10);
    while (offset /= 10);
    *--at = list->length ? ',' : '[';
    profdb_buffer_append(list, profdb_text_between(at, end));
}

/* Asks for the sought calls from `id` to the end of its block. */
static profdb_error *list_calls(struct profdb_call_index *index, int64_t id)
{
    unsigned first = (unsigned)(id % BLOCK_SIZE);
    sqlite3_reset(index->calls.stmt); /* it may still be reading the old list */
    profdb_buffer_clear(&index->list);
    for (unsigned word = first / 64; word < BLOCK_SIZE / 64; word++) {
        for (uint64_t marks = index->marks[word]; marks; marks &= marks - 1) {
            unsigned offset = word * 64 + (unsigned)__builtin_ctzll(marks);
            if (offset >= first)
                list_offset(&index->list, offset);
        }
    }
    profdb_buffer_put(&index->list, ']');
    PROFDB_TRY(profdb_buffer_check(&index->list));
    index->calls.on_row = false;
    return PROFDB_BIND(index->calls.db, index->calls.stmt, profdb_sql_integer(id - first),
                       profdb_sql_text(profdb_buffer_text(&index->list)));
}

profdb_error *profdb_call_index_fetch(struct profdb_call_index *index, int64_t id)
{
    if (!index->calls.on_row || id < index->calls.id)
        PROFDB_TRY(list_calls(index, id));
    return profdb_id_cursor_advance(&index->calls, id);
}
