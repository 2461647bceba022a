#include "render/arrow_batch.h"

#include <stdatomic.h>

enum {
    EARLIER_COLUMNS = 2 /* that a column is compared with: a call's total is often its duration */
};

struct profdb_arrow_buffer {
    atomic_size_t references;
    size_t length;
    char bytes[];
};

/* The `private_data` of a child. */
struct child {
    const void *buffers[PROFDB_ARROW_PARTS];
    struct profdb_arrow_buffer *held[PROFDB_ARROW_PARTS];
};

static void release_buffer(struct profdb_arrow_buffer *buffer)
{
    if (buffer && !--buffer->references)
        free(buffer);
}

void profdb_arrow_recent_cleanup(struct profdb_arrow_recent *recent)
{
    for (size_t i = 0; i < recent->count; i++)
        release_buffer(recent->items[i]);
    free(recent->items);
}

/* Makes the recent buffer at this place one with these bytes. */
static profdb_error *update(struct profdb_arrow_recent *recent, size_t place,
                            struct profdb_text bytes)
{
    struct profdb_arrow_buffer *found = NULL;
    for (size_t back = 0; !found && back <= MIN(EARLIER_COLUMNS, place / PROFDB_ARROW_PARTS);
         back++) {
        struct profdb_arrow_buffer *other = recent->items[place - back * PROFDB_ARROW_PARTS];
        if (other && profdb_text_equal((struct profdb_text){other->bytes, other->length}, bytes))
            found = other;
    }
    if (!found) {
        if (!(found = malloc(sizeof *found + bytes.length)))
            return profdb_error_no_memory();
        atomic_init(&found->references, 0);
        found->length = bytes.length;
        memcpy(found->bytes, bytes.data, bytes.length);
    }
    struct profdb_arrow_buffer *replaced = recent->items[place];
    if (found == replaced)
        return NULL;
    found->references++;
    recent->items[place] = found;
    release_buffer(replaced);
    return NULL;
}

static void release_child(struct ArrowArray *array)
{
    struct child *child = array->private_data;
    for (size_t i = 0; i < PROFDB_ARROW_PARTS; i++)
        release_buffer(child->held[i]);
    free(child);
    array->release = NULL;
}

static profdb_error *make_child(struct profdb_arrow_recent *recent, size_t index,
                                const struct profdb_arrow_column *column, struct ArrowArray *array)
{
    struct child *child;
    size_t parts = column->type == PROFDB_TEXT ? PROFDB_ARROW_PARTS : PROFDB_ARROW_TEXTS;
    PROFDB_TRY(PROFDB_ALLOCATE(child, 0));
    array->null_count = column->null_count;
    array->n_buffers = (int64_t)parts;
    array->buffers = child->buffers;
    array->release = release_child;
    array->private_data = child;
    for (size_t part = column->null_count ? PROFDB_ARROW_VALID : PROFDB_ARROW_VALUES; part < parts;
         part++) {
        size_t place = index * PROFDB_ARROW_PARTS + part;
        PROFDB_TRY(update(recent, place, profdb_buffer_text(&column->parts[part])));
        child->held[part] = recent->items[place];
        child->held[part]->references++;
        child->buffers[part] = child->held[part]->bytes;
    }
    return NULL;
}

/* Its `private_data` is the array of its children. */
static void release_batch(struct ArrowArray *batch)
{
    for (int64_t i = 0; i < batch->n_children; i++)
        if (batch->children[i]->release)
            batch->children[i]->release(batch->children[i]);
    free(batch->children);
    free(batch->private_data);
    batch->release = NULL;
}

profdb_error *profdb_arrow_batch(struct profdb_arrow_recent *recent,
                                 const struct profdb_arrow_column *columns, size_t count,
                                 size_t rows, struct ArrowArray *batch)
{
    static const void *no_nulls[] = {NULL};
    __attribute__((cleanup(release_batch))) struct ArrowArray made = {
        .length = (int64_t)rows, .n_buffers = 1, .buffers = no_nulls, .release = release_batch};
    struct ArrowArray *arrays;
    PROFDB_TRY(PROFDB_EXTEND(recent, count * PROFDB_ARROW_PARTS));
    PROFDB_TRY(PROFDB_ALLOCATE(arrays, count));
    made.private_data = arrays;
    PROFDB_TRY(PROFDB_ALLOCATE(made.children, count));
    for (size_t i = 0; i < count; i++) {
        arrays[i].length = made.length;
        made.children[made.n_children++] = &arrays[i];
        PROFDB_TRY(make_child(recent, i, &columns[i], &arrays[i]));
    }
    *batch = made;
    made = (struct ArrowArray){0};
    return NULL;
}
