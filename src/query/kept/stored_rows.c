#include "query/kept/stored_rows.h"

#include "base/chunk_file.h"
#include "base/temporary_file.h"
#include "query/kept/seen_types.h"

#include <stdatomic.h>

enum {
    CHUNK_BYTES = 64 * 1024,
    TREE_COLUMNS = 2,
};

/* Nothing in it but `references` changes once it is read. */
struct store {
    atomic_size_t references;
    char *folder;
    struct profdb_chunk_file file;
    struct profdb_chunk_list chunks; /* each of whole rows */
    size_t columns;
    int64_t count;
};

struct reading {
    struct store *store;
    size_t next_chunk;
    struct profdb_buffer chunk;
    struct profdb_message rest;
};

static void release_store(struct store *store)
{
    if (!store || --store->references)
        return;
    profdb_chunk_file_cleanup(&store->file);
    free(store->chunks.items);
    free(store->folder);
    free(store);
}

PROFDB_DEFINE_CLEANUP(store, struct store *, release_store)

void profdb_value_put(struct profdb_buffer *out, struct profdb_value value)
{
    profdb_message_put(out, value.type);
    if (value.type == PROFDB_TEXT || value.type == PROFDB_JSON)
        profdb_message_put_text(out, profdb_text_of(value.text));
    else if (value.type == PROFDB_REAL)
        profdb_message_put_real(out, value.real);
    else if (value.type != PROFDB_NULL)
        profdb_message_put(out, value.integer);
}

struct profdb_value profdb_value_take(struct profdb_message *message)
{
    struct profdb_value value = {
        .type = (enum profdb_type)profdb_message_take_index(message, PROFDB_JSON + 1)};
    if (value.type == PROFDB_TEXT || value.type == PROFDB_JSON)
        value.text = profdb_message_take_text(message).data;
    else if (value.type == PROFDB_REAL)
        value.real = profdb_message_take_real(message);
    else if (value.type != PROFDB_NULL)
        value.integer = profdb_message_take(message);
    return value;
}

/* ---- Reading ---- */

static profdb_error *next_row(void *context, struct profdb_streamed_row *row)
{
    struct reading *reading = context;
    const struct store *store = reading->store;
    while (!reading->rest.rest.length) {
        if ((row->ended = reading->next_chunk == store->chunks.count))
            return NULL;
        PROFDB_TRY(profdb_chunk_file_read(&store->file, store->chunks.items[reading->next_chunk++],
                                          &reading->chunk));
        reading->rest.rest = profdb_buffer_text(&reading->chunk);
    }
    row->last_sibling = profdb_message_take(&reading->rest);
    for (size_t i = 0; i < store->columns; i++)
        row->values[i] = profdb_value_take(&reading->rest);
    return profdb_message_check(&reading->rest);
}

static void free_reading(void *context)
{
    struct reading *reading = context;
    release_store(reading->store);
    profdb_buffer_cleanup(&reading->chunk);
    free(reading);
}

static profdb_error *copy_reading(void *context, struct profdb_stream *copy)
{
    struct reading *made;
    PROFDB_TRY(PROFDB_NEW(made, .store = ((struct reading *)context)->store));
    made->store->references++;
    *copy = (struct profdb_stream){next_row, free_reading, made, copy_reading,
                                   .count = made->store->count};
    return NULL;
}

/* ---- Storing ---- */

/* `seen` has an entry for each of the result's columns. */
static profdb_error *store_rows(profdb_result *result, struct store *store, unsigned *seen)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    PROFDB_AUTO(buffer) struct profdb_buffer chunk = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) above = {0}; /* the latest position at each depth */
    for (PROFDB_EACH_ROW(row, result)) {
        store->count++;
        profdb_message_put(&chunk, row->last_sibling);
        if (store->columns > summary->column_count) {
            above.count = MIN(above.count, (size_t)row->depth);
            int64_t parent = above.count ? PROFDB_LAST(&above) : PROFDB_UNKNOWN;
            PROFDB_TRY(PROFDB_PUSH(&above, store->count));
            profdb_value_put(&chunk, profdb_value_integer(store->count));
            profdb_value_put(&chunk, profdb_value_integer(parent));
        }
        for (size_t i = 0; i < summary->column_count; i++) {
            seen[i] |= profdb_seen_type(row->values[i]);
            profdb_value_put(&chunk, row->values[i]);
        }
        PROFDB_TRY(profdb_buffer_check(&chunk));
        if (chunk.length < CHUNK_BYTES)
            continue;
        PROFDB_TRY(
            profdb_chunk_file_append(&store->file, &store->chunks, profdb_buffer_text(&chunk)));
        profdb_buffer_clear(&chunk);
    }
    return profdb_chunk_file_append(&store->file, &store->chunks, profdb_buffer_text(&chunk));
}

profdb_error *profdb_stored_rows_keep(profdb_result *result, bool numbered, profdb_result **kept)
{
    struct profdb_summary summary = *profdb_result_summary(result);
    size_t added = summary.is_tree && numbered ? TREE_COLUMNS : 0;
    PROFDB_AUTO(store) struct store *store = NULL;
    PROFDB_AUTO(memory) unsigned *seen = NULL;
    PROFDB_AUTO(memory) struct profdb_column *columns = NULL;
    PROFDB_TRY(PROFDB_NEW(store, .references = 1, .columns = added + summary.column_count));
    PROFDB_TRY(PROFDB_ALLOCATE(seen, summary.column_count));
    PROFDB_TRY(PROFDB_ALLOCATE(columns, TREE_COLUMNS + summary.column_count));
    const char *folder = profdb_result_state(result).folder ?: profdb_temporary_folder();
    if (!(store->file.folder = store->folder = strdup(folder)))
        return profdb_error_no_memory();
    PROFDB_TRY(store_rows(result, store, seen));

    columns[0] = (struct profdb_column)PROFDB_COLUMN("position", INTEGER);
    columns[1] = (struct profdb_column)PROFDB_COLUMN("parent", INTEGER);
    for (size_t i = 0; i < summary.column_count; i++) {
        columns[added + i] = summary.columns[i];
        columns[added + i].type = profdb_type_holding(seen[i], summary.columns[i].type);
    }
    summary.columns = columns;
    summary.column_count = store->columns;
    struct profdb_stream stream = {
        .context = &(struct reading){.store = store}, .copy = copy_reading, .count = store->count};
    return profdb_result_of_copy(&summary, &stream, kept);
}
