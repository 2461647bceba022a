/* What files have sent that is not added up, but read in the order of the files at the end.
 *
 *     PROFDB_TRY(profdb_file_records_add(&records, file, bytes));
 *     profdb_file_records_sort(&records);
 *     struct profdb_message first = profdb_file_records_at(&records, 0);
 */
#pragma once

#include "fleet/protocol/member.h"

struct profdb_file_record {
    size_t file;
    size_t offset, length;
};

/* A zeroed struct has none. */
struct profdb_file_records {
    PROFDB_ARRAY(struct profdb_file_record) all;
    struct profdb_buffer bytes;
};

void profdb_file_records_cleanup(void *context);

/* Fails too if the buffer has. */
profdb_error *profdb_file_records_add(struct profdb_file_records *records, size_t file,
                                      const struct profdb_buffer *record);

/* For a round whose state starts with such records: its `add`, the start of the piece that it
 * sends, and its `send` if that piece has nothing more. */
profdb_error *profdb_file_records_take(struct profdb_member *member, size_t slot,
                                       struct profdb_message *piece);
struct profdb_buffer *profdb_file_records_write(struct profdb_member *member);
profdb_error *profdb_file_records_send(struct profdb_member *member);

void profdb_file_records_sort(struct profdb_file_records *records);

static inline struct profdb_message
profdb_file_records_at(const struct profdb_file_records *records, size_t index)
{
    const struct profdb_file_record *record = &records->all.items[index];
    return (struct profdb_message){.rest = {records->bytes.data + record->offset, record->length}};
}
