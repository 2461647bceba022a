#include "query/scan/parent_finder.h"

/* Leaves `*parent` alone if the caller is in an earlier block. */
static profdb_error *find_in_block(struct profdb_stripe_cursor *cursor, int64_t id, int64_t *parent)
{
    struct profdb_call_list *block = &cursor->block;
    PROFDB_TRY(profdb_stripe_cursor_seek(cursor, id));
    PROFDB_TRY(profdb_stripe_cursor_open_block(cursor, id));
    PROFDB_TRY(profdb_call_list_number_paths(block));
    PROFDB_TRY(profdb_pack_load(&block->pack, PROFDB_PACK_PATH));
    const int64_t *places = block->pack.values[PROFDB_PACK_PATH];
    const uint32_t *paths = block->paths.items;
    int64_t index = id - block->pack.first_call;
    uint32_t wanted = cursor->context.paths.snapshot->paths.items[paths[places[index]]].parent;
    while (index-- > 0 && paths[places[index]] != wanted)
        ;
    if (index >= 0)
        *parent = block->pack.first_call + index;
    return NULL;
}

/* A block takes longer to open than a row to read, so that is left until its second call. */
profdb_error *profdb_parent_find(struct profdb_parent_finder *finder, int64_t id, int64_t *parent)
{
    int64_t block = id / PROFDB_BLOCK_SIZE + 1;
    *parent = PROFDB_UNKNOWN;
    if (block == finder->block)
        PROFDB_TRY(find_in_block(&finder->cursor, id, parent));
    finder->block = block;
    return *parent == PROFDB_UNKNOWN
               ? profdb_call_read_parent(&finder->cursor.context.calls, id, parent)
               : NULL;
}
