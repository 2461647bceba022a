/* A kept result as an Arrow stream. Another thread reads the rows into columns, one batch ahead. */
#include "base/channel.h"
#include "query/result.h"
#include "render/arrow_batch.h"

#include <errno.h>

enum {
    BATCH_VALUES = 1 << 20,
    BATCH_TEXT = 16 << 20, /* bytes; far below what the 32-bit offsets of texts can count */
    SLOTS = 2,
};

struct stream {
    profdb_result *rows;
    struct profdb_task task;
    size_t count;                        /* of columns */
    struct profdb_arrow_column *columns; /* those of each slot in turn */
    size_t filled[SLOTS];                /* rows */
    union profdb_vector *vectors;
    struct profdb_channel channel;
    struct profdb_arrow_recent recent;
    profdb_error *error;
};

static void free_stream(struct stream *stream)
{
    if (!stream)
        return;
    profdb_error_free(profdb_channel_finish(&stream->channel));
    for (size_t i = 0; stream->columns && i < SLOTS * stream->count; i++)
        profdb_arrow_column_cleanup(&stream->columns[i]);
    free(stream->columns);
    free(stream->vectors);
    profdb_arrow_recent_cleanup(&stream->recent);
    profdb_result_free(stream->rows);
    profdb_error_free(stream->error);
    free(stream);
}

PROFDB_DEFINE_CLEANUP(stream, struct stream *, free_stream)

/* ---- The schema ---- */

/* A schema's `private_data` is its name, or else its children. */
static void release_schema(struct ArrowSchema *schema)
{
    struct ArrowSchema *fields = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (fields[i].release)
            fields[i].release(&fields[i]);
    free(schema->children);
    free(schema->private_data);
    schema->release = NULL;
}

static profdb_error *add_fields(const struct profdb_summary *summary, struct ArrowSchema *schema)
{
    struct ArrowSchema *fields;
    PROFDB_TRY(PROFDB_ALLOCATE(fields, summary->column_count));
    schema->private_data = fields;
    PROFDB_TRY(PROFDB_ALLOCATE(schema->children, summary->column_count));
    for (size_t i = 0; i < summary->column_count; i++) {
        char *name = strdup(summary->columns[i].name);
        if (!name)
            return profdb_error_no_memory();
        fields[i] = (struct ArrowSchema){.format = profdb_arrow_format(summary->columns[i].type),
                                         .name = name,
                                         .flags = ARROW_FLAG_NULLABLE,
                                         .release = release_schema,
                                         .private_data = name};
        schema->children[schema->n_children++] = &fields[i];
    }
    return NULL;
}

/* ---- Batches ---- */

/* Adds one row, or those of a vector. */
static profdb_error *add_rows(struct stream *stream, struct profdb_arrow_column *columns,
                              size_t *rows)
{
    const struct profdb_stream *source = profdb_result_state(stream->rows).stream;
    const struct profdb_row *row = NULL;
    size_t added = 0;
    PROFDB_TRY(source->next_vectors ? source->next_vectors(source->context, stream->vectors, &added)
                                    : profdb_result_next(stream->rows, &row));
    if (!added && !row)
        return profdb_error_new(PROFDB_ERROR_SYSTEM, "a temporary file lost rows");
    for (size_t i = 0; i < stream->count; i++) {
        if (row)
            profdb_arrow_column_set(&columns[i], *rows, &row->values[i]);
        else
            profdb_arrow_column_set_vector(&columns[i], *rows, &stream->vectors[i], added);
    }
    *rows += row ? 1 : added;
    return NULL;
}

static profdb_error *fill_slot(struct stream *stream, size_t slot, size_t wanted)
{
    const struct profdb_summary *summary = profdb_result_summary(stream->rows);
    struct profdb_arrow_column *columns = &stream->columns[slot * stream->count];
    size_t rows = 0;
    for (size_t i = 0; i < stream->count; i++)
        PROFDB_TRY(profdb_arrow_column_begin(&columns[i], summary->columns[i].type,
                                             wanted + PROFDB_VECTOR_ROWS));
    for (size_t text = 0; rows < wanted && text < BATCH_TEXT;) {
        PROFDB_TRY(add_rows(stream, columns, &rows));
        text = 0;
        for (size_t i = 0; i < stream->count; i++)
            text += columns[i].parts[PROFDB_ARROW_TEXTS].length;
    }
    for (size_t i = 0; i < stream->count; i++)
        PROFDB_TRY(profdb_arrow_column_end(&columns[i], rows));
    stream->filled[slot] = rows;
    return NULL;
}

static profdb_error *fill_slots(void *context)
{
    struct stream *stream = context;
    size_t left = (size_t)profdb_result_summary(stream->rows)->row_count, slot;
    while (left && profdb_channel_claim(&stream->channel, &slot)) {
        PROFDB_TRY(fill_slot(stream, slot, MIN(left, BATCH_VALUES / stream->count + 1)));
        left -= stream->filled[slot];
        profdb_channel_send(&stream->channel);
    }
    return NULL;
}

/* Leaves the batch released at the end of the rows. */
static profdb_error *make_batch(struct stream *stream, struct ArrowArray *batch)
{
    struct profdb_progress *progress = &stream->task.progress;
    size_t slot;
    if (progress->done == progress->total)
        return profdb_channel_finish(&stream->channel);
    PROFDB_TRY(profdb_task_report(&stream->task));
    if (!stream->channel.running)
        PROFDB_TRY(profdb_channel_start(&stream->channel, SLOTS, fill_slots, stream));
    if (!profdb_channel_take(&stream->channel, &slot))
        return profdb_channel_finish(&stream->channel);
    PROFDB_TRY(profdb_arrow_batch(&stream->recent, &stream->columns[slot * stream->count],
                                  stream->count, stream->filled[slot], batch));
    progress->done += (int64_t)stream->filled[slot];
    profdb_channel_release(&stream->channel);
    return NULL;
}

/* ---- The stream's callbacks ---- */

static int status_of(const struct stream *stream)
{
    enum profdb_code code = profdb_error_code(stream->error);
    return code == PROFDB_OK ? 0 : code == PROFDB_ERROR_MEMORY ? ENOMEM : EIO;
}

static int get_schema(struct ArrowArrayStream *base, struct ArrowSchema *schema)
{
    struct stream *stream = base->private_data;
    *schema = (struct ArrowSchema){.format = "+s", .name = "", .release = release_schema};
    stream->error = stream->error ?: add_fields(profdb_result_summary(stream->rows), schema);
    if (stream->error)
        release_schema(schema);
    return status_of(stream);
}

static int get_next(struct ArrowArrayStream *base, struct ArrowArray *batch)
{
    struct stream *stream = base->private_data;
    *batch = (struct ArrowArray){0};
    stream->error = stream->error ?: make_batch(stream, batch);
    return status_of(stream);
}

static const char *get_last_error(struct ArrowArrayStream *base)
{
    const struct stream *stream = base->private_data;
    return stream->error ? profdb_error_message(stream->error) : NULL;
}

static void release_stream(struct ArrowArrayStream *base)
{
    free_stream(base->private_data);
    base->release = NULL;
}

profdb_error *profdb_result_arrow(const profdb_result *kept,
                                  const struct profdb_arrow_options *options,
                                  struct ArrowArrayStream *stream)
{
    const struct profdb_summary *summary = profdb_result_summary(kept);
    struct profdb_arrow_options given;
    PROFDB_AUTO(stream) struct stream *made = NULL;
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    PROFDB_TRY(
        PROFDB_NEW(made, .count = summary->column_count,
                   .task = {given.on_progress, given.context,
                            .progress = {PROFDB_STAGE_ANSWERING, .total = summary->row_count}}));
    PROFDB_TRY(profdb_result_copy(kept, &made->rows));
    PROFDB_TRY(PROFDB_ALLOCATE(made->columns, SLOTS * made->count));
    PROFDB_TRY(PROFDB_ALLOCATE(made->vectors, made->count));
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream,
                                        PROFDB_MOVE(made)};
    return NULL;
}
