#include "fleet/rounds/file_records.h"

void profdb_file_records_cleanup(void *context)
{
    struct profdb_file_records *records = context;
    free(records->all.items);
    profdb_buffer_cleanup(&records->bytes);
}

static profdb_error *add(struct profdb_file_records *records, size_t file,
                         struct profdb_text record)
{
    size_t offset = records->bytes.length;
    profdb_buffer_append(&records->bytes, record);
    PROFDB_TRY(profdb_buffer_check(&records->bytes));
    return PROFDB_PUSH(&records->all, (struct profdb_file_record){file, offset, record.length});
}

profdb_error *profdb_file_records_add(struct profdb_file_records *records, size_t file,
                                      const struct profdb_buffer *record)
{
    return profdb_buffer_check(record) ?: add(records, file, profdb_buffer_text(record));
}

struct profdb_buffer *profdb_file_records_write(struct profdb_member *member)
{
    const struct profdb_file_records *records = member->state;
    struct profdb_buffer *out = profdb_member_write(member, member->slot);
    profdb_message_put_size(out, records->all.count);
    for (size_t i = 0; i < records->all.count; i++) {
        profdb_message_put_size(out, records->all.items[i].file);
        profdb_message_put_text(out, profdb_file_records_at(records, i).rest);
    }
    return out;
}

profdb_error *profdb_file_records_send(struct profdb_member *member)
{
    profdb_file_records_write(member);
    return profdb_member_send(member);
}

profdb_error *profdb_file_records_take(struct profdb_member *member, size_t slot,
                                       struct profdb_message *piece)
{
    (void)slot;
    for (size_t left = profdb_message_take_count(piece); left; left--) {
        size_t file = profdb_message_take_index(piece, member->request.files.count);
        PROFDB_TRY(add(member->state, file, profdb_message_take_text(piece)));
    }
    return NULL;
}

static int compare_records(const void *left, const void *right)
{
    const struct profdb_file_record *a = left, *b = right;
    return PROFDB_ORDER(a->file, b->file);
}

void profdb_file_records_sort(struct profdb_file_records *records)
{
    PROFDB_SORT(&records->all, compare_records);
}
