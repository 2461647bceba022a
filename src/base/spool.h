/* An external sort of records. Its memory does not grow with their number.
 *
 *     PROFDB_TRY(profdb_spool_add(spool, &(struct profdb_record){.group = thread, .key = time}));
 *     for (PROFDB_EACH_RECORD(record, spool))
 *         PROFDB_TRY(use(record));
 *
 * Records come back by group, then key, then rank, then order of arrival. What does not fit in
 * memory is sorted on another thread and written to a file that has no name. Input that is already
 * in order costs one comparison a record.
 */
#pragma once

#include "base/buffer.h"

struct profdb_record {
    uint32_t group;
    uint32_t tag; /* plays no part in the order; small values take least room */
    int64_t key;
    int64_t rank;
    struct profdb_text payload; /* copied; not aligned when it comes back */
};

struct profdb_spool;

/* `folder` is where the file goes. */
profdb_error *profdb_spool_new(const char *folder, struct profdb_spool **spool);
void profdb_spool_free(struct profdb_spool *spool);
PROFDB_DEFINE_CLEANUP(spool, struct profdb_spool *, profdb_spool_free)

profdb_error *profdb_spool_add(struct profdb_spool *spool, const struct profdb_record *record);

/* What is appended to this goes in the payload of the next record to be added, ahead of its own. */
struct profdb_buffer *profdb_spool_payload(struct profdb_spool *spool);

static inline void profdb_spool_prefix(struct profdb_spool *spool, struct profdb_text bytes)
{
    profdb_buffer_append(profdb_spool_payload(spool), bytes);
}

/* Copies the first `size` bytes of a record's payload into `prefix`, and gives the rest. */
static inline struct profdb_text profdb_record_split(const struct profdb_record *record,
                                                     void *prefix, size_t size)
{
    memcpy(prefix, record->payload.data, size);
    return (struct profdb_text){record->payload.data + size, record->payload.length - size};
}

/* Ends the adding and starts the reading. Calling it again starts the reading over. */
profdb_error *profdb_spool_sort(struct profdb_spool *spool);

/* The least record left, which lasts until it is popped. NULL at the end, or after a failure. */
const struct profdb_record *profdb_spool_peek(const struct profdb_spool *spool);
void profdb_spool_pop(struct profdb_spool *spool);

/* The least record left, if it is of this group. */
static inline const struct profdb_record *profdb_spool_peek_group(const struct profdb_spool *spool,
                                                                  uint32_t group)
{
    const struct profdb_record *record = profdb_spool_peek(spool);
    return record && record->group == group ? record : NULL;
}

/* Gives the failure that ended the reading, once. */
profdb_error *profdb_spool_check(struct profdb_spool *spool);

/* Sorts, and goes through every record. A failure returns from the enclosing function. */
#define PROFDB_EACH_RECORD(record, spool)       \
    const struct profdb_record *record = ({     \
        PROFDB_TRY(profdb_spool_sort(spool));   \
        NULL;                                   \
    });                                         \
    ((record) = profdb_spool_peek(spool)) || ({ \
        PROFDB_TRY(profdb_spool_check(spool));  \
        false;                                  \
    });                                         \
    profdb_spool_pop(spool)

/* One more reading of a sorted spool, from its first record. Each may be on a thread of its own. */
struct profdb_spool_reader;

/* Sets `*reader` as soon as there is something to free. The spool must outlive it. */
profdb_error *profdb_spool_reader_new(const struct profdb_spool *spool,
                                      struct profdb_spool_reader **reader);
void profdb_spool_reader_free(struct profdb_spool_reader *reader);

/* Says whether there is a record, which lasts until the next call. */
bool profdb_spool_reader_next(struct profdb_spool_reader *reader,
                              const struct profdb_record **record, profdb_error **error);
