#include "query/call_index.h"

#include "base/varint.h"
#include "sql/query/index_block.sql.h"
#include "sql/query/index_entry.sql.h"

enum {
    BLOCK_SIZE = 1 << PROFDB_BLOCK_BITS,
    MOST_LOOKED_UP = 32, /* functions; for more, reading all of a block's entries costs less */
};

profdb_error *profdb_call_index_open(struct profdb_call_index *index,
                                     const struct profdb_functions *functions, const bool *sought)
{
    index->functions = functions;
    index->sought = sought;
    index->block = -1;
    for (size_t i = 0; i < functions->all.count; i++)
        if (sought[i])
            PROFDB_TRY(PROFDB_PUSH(&index->ids, functions->all.items[i].id));
    return profdb_sql_prepare(functions->db,
                              index->ids.count > MOST_LOOKED_UP ? profdb_sql_query_index_block
                                                                : profdb_sql_query_index_entry,
                              &index->entries);
}

void profdb_call_index_cleanup(struct profdb_call_index *index)
{
    free(index->ids.items);
    sqlite3_finalize(index->entries);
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
    return profdb_database_damaged(index->functions->db, "the index of calls is unreadable");
}

static profdb_error *scan_block(struct profdb_call_index *index, int64_t block)
{
    profdb *db = index->functions->db;
    PROFDB_TRY(PROFDB_BIND(db, index->entries, profdb_sql_integer(block)));
    profdb_error *err;
    while (profdb_sql_row(db, index->entries, &err)) {
        uint32_t function;
        PROFDB_TRY(profdb_functions_index(index->functions, sqlite3_column_int64(index->entries, 2),
                                          &function));
        if (index->sought[function])
            PROFDB_TRY(mark_entry(index));
    }
    return err;
}

static profdb_error *load_block(struct profdb_call_index *index, int64_t block)
{
    profdb *db = index->functions->db;
    memset(index->marks, 0, sizeof index->marks);
    index->block = block;
    if (index->ids.count > MOST_LOOKED_UP)
        return scan_block(index, block);
    for (size_t i = 0; i < index->ids.count; i++) {
        profdb_error *err;
        PROFDB_TRY(PROFDB_BIND(db, index->entries, profdb_sql_integer(block),
                               profdb_sql_integer(index->ids.items[i])));
        PROFDB_TRY(profdb_sql_row(db, index->entries, &err) ? mark_entry(index) : err);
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
