/* A pack as a question sees it: with its paths numbered as in the snapshot, and its calls as
 * frames.
 *
 *     PROFDB_TRY(profdb_call_list_open(&list, &context, &stripe, id, PROFDB_LIST_BLOCK));
 *     PROFDB_TRY(profdb_call_list_path_of(&list, index, &path));
 */
#pragma once

#include "query/data/snapshot.h"
#include "query/question/frame.h"
#include "query/scan/call_reader.h"
#include "store/packs/decoder.h"

/* What lists need besides their packs. They share it. */
struct profdb_list_context {
    struct profdb_pack_reader packs;
    struct profdb_path_reader paths;
    struct profdb_id_cursor calls;
};

/* A zeroed list is closed. */
struct profdb_call_list {
    struct profdb_pack pack;
    struct profdb_list_context *context; /* NULL while it is closed */
    bool is_block;                       /* so its ids follow one another */
    uint64_t template_base; /* of the ids of its templates; 0 until attributes are read */
    bool all_numbered;
    PROFDB_ARRAY(uint32_t) paths; /* the number of each of the pack's; PROFDB_NONE until needed */
};

/* Frees everything, and leaves the list closed. */
void profdb_call_list_cleanup(struct profdb_call_list *list);

/* As profdb_pack_open. */
profdb_error *profdb_call_list_open(struct profdb_call_list *list,
                                    struct profdb_list_context *context,
                                    const struct profdb_stripe *stripe, int64_t call,
                                    int64_t which);

/* Each of these fills in `paths`: at one place, or at all. */
profdb_error *profdb_call_list_number_path(struct profdb_call_list *list, size_t place);
profdb_error *profdb_call_list_number_paths(struct profdb_call_list *list);

/* The number of a call's path. */
static inline profdb_error *profdb_call_list_path_of(struct profdb_call_list *list, size_t index,
                                                     uint32_t *path)
{
    int64_t value;
    PROFDB_TRY(profdb_pack_value(&list->pack, PROFDB_PACK_PATH, index, &value));
    size_t place = (size_t)value;
    if (place >= list->paths.count || list->paths.items[place] == PROFDB_NONE)
        PROFDB_TRY(profdb_call_list_number_path(list, place));
    *path = list->paths.items[place];
    return NULL;
}

/* Gives the range of indexes whose ids are from `first` to `last`, which a block must hold. */
profdb_error *profdb_call_list_range(struct profdb_call_list *list, int64_t first, int64_t last,
                                     size_t *begin, size_t *end);

/* Only after a range was asked for. */
static inline int64_t profdb_call_list_id(const struct profdb_call_list *list, size_t index)
{
    return list->is_block ? list->pack.first_call + (int64_t)index
                          : list->pack.values[PROFDB_PACK_ID][index];
}

/* Sets a frame's `attrs` and `integers`, which last until the next call is read. */
profdb_error *profdb_call_list_read_attrs(struct profdb_call_list *list, size_t index,
                                          struct profdb_frame *frame);

/* The same with all else that a frame says of one call, but for its depth, function and thread.
 * A start takes all the earlier ones to decode, so it is 0 unless it is asked for. */
profdb_error *profdb_call_list_read(struct profdb_call_list *list, size_t index,
                                    const struct profdb_metric *metric, bool with_start,
                                    struct profdb_frame *frame);
