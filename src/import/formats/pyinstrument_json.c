/* pyinstrument's JSON: a tree of frames, each with the seconds spent in and beneath it.
 *
 * A frame's class comes after its children, so frames are spooled as they end, and read back with
 * parents first. A timeline has about as many frames as samples.
 */
#include "base/array.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/spool.h"
#include "import/head.h"
#include "import/sampled.h"

enum {
    ROUNDING = 1000, /* ns: times have six decimals */
};

struct node {
    struct profdb_buffer function, file, class;
    int64_t line, time;
    int64_t position; /* in the file */
    int64_t children; /* their time */
    int64_t rounding; /* by how much that may be out */
    size_t held;      /* bytes that the frames above it take */
    bool in_children;
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_json json;
    PROFDB_ARRAY(struct node) open;
    int64_t node_count;
    int64_t duration, root_time; /* ns */
    bool is_command;             /* the program was given with -c */
    struct profdb_spool *spool;  /* by position; the rank is the depth, and the payload self time */
};

static void pop_node(struct reader *reader)
{
    struct node *node = &reader->open.items[--reader->open.count];
    profdb_buffer_cleanup(&node->function);
    profdb_buffer_cleanup(&node->file);
    profdb_buffer_cleanup(&node->class);
}

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_json_cleanup(&reader->json);
    while (reader->open.count)
        pop_node(reader);
    free(reader->open.items);
    profdb_spool_free(reader->spool);
}

static profdb_error *open_node(struct reader *reader)
{
    profdb_json_object(&reader->json);
    struct node node = {
        .position = reader->node_count++, .time = PROFDB_UNKNOWN, .rounding = ROUNDING};
    if (reader->open.count) {
        const struct node *parent = &PROFDB_LAST(&reader->open);
        node.held = parent->held + sizeof *parent + parent->function.capacity +
                    parent->file.capacity + parent->class.capacity;
    }
    if (node.held > PROFDB_MAX_PYINSTRUMENT_STACK)
        return profdb_error_new(PROFDB_ERROR_LIMIT,
                                "the frames of one stack take more than the limit of %d MB",
                                PROFDB_MAX_PYINSTRUMENT_STACK >> 20);
    return PROFDB_PUSH(&reader->open, node);
}

static profdb_error *spool_node(struct reader *reader, struct node *node)
{
    int64_t self, printed = node->time;
    PROFDB_TRY(
        profdb_sampled_self(reader->sink, &node->time, node->children, node->rounding, &self));
    struct profdb_record record = {.key = node->position,
                                   .rank = (int64_t)reader->open.count - 1,
                                   .payload = {(const char *)&self, sizeof self}};
    struct profdb_identity frame = {.name = profdb_buffer_text(&node->function),
                                    .file = profdb_buffer_text(&node->file),
                                    .line = node->line};
    PROFDB_TRY(
        profdb_sampled_method(reader->sink, profdb_buffer_text(&node->class), &frame, &record.tag));
    PROFDB_TRY(profdb_spool_add(reader->spool, &record));
    if (reader->open.count == 1) {
        reader->root_time = node->time;
        return NULL;
    }
    struct node *parent = node - 1;
    PROFDB_TRY(profdb_number_add(&parent->rounding, ROUNDING));
    PROFDB_TRY(profdb_number_add(&parent->rounding, node->time - printed));
    return profdb_number_add(&parent->children, node->time);
}

static profdb_error *close_node(struct reader *reader)
{
    struct node *node = &PROFDB_LAST(&reader->open);
    if (node->function.failed || node->file.failed || node->class.failed)
        return profdb_error_no_memory();
    bool whole = node->function.length && node->time >= 0;
    bool leaf = node->position + 1 == reader->node_count;
    if (!whole && !(reader->json.error && leaf))
        return reader->json.error && !reader->json.ended_early
                   ? profdb_json_check(&reader->json)
                   : PROFDB_BAD_INPUT("a frame needs a function, and a time that is not negative");
    /* A "[self]" child stands for time that its parent's total holds already. */
    bool is_self = leaf && profdb_text_is(profdb_buffer_text(&node->function), "[self]");
    /* With -c, pyinstrument drops the program's "<module>" frame, so its self time can be the root.
     */
    if (is_self && reader->open.count == 1) {
        is_self = false;
        profdb_buffer_clear(&node->function);
        profdb_buffer_puts(&node->function, "<module>");
        profdb_buffer_puts(&node->file, "<string>");
        node->line = 1;
        PROFDB_TRY(profdb_buffer_check(&node->function));
        PROFDB_TRY(profdb_buffer_check(&node->file));
    }
    if (whole && !is_self)
        PROFDB_TRY(spool_node(reader, node));
    pop_node(reader);
    return NULL;
}

static void read_text(struct profdb_json *json, struct profdb_buffer *text)
{
    profdb_buffer_clear(text);
    profdb_buffer_append(text, profdb_json_scalar(json));
}

static void read_member(struct profdb_json *json, struct profdb_text key, struct node *node)
{
    if (profdb_text_is(key, "function")) {
        read_text(json, &node->function);
    } else if (profdb_text_is(key, "file_path")) {
        read_text(json, &node->file);
    } else if (profdb_text_is(key, "class_name")) {
        read_text(json, &node->class);
    } else if (profdb_text_is(key, "line_no")) {
        node->line = profdb_json_scaled(json, 0);
    } else if (profdb_text_is(key, "time")) {
        int64_t time = profdb_json_scaled(json, 9);
        node->time = json->error ? PROFDB_UNKNOWN : time;
    } else if (profdb_text_is(key, "children")) {
        profdb_json_array(json);
        node->in_children = true;
    } else {
        profdb_json_skip(json);
    }
}

static profdb_error *read_tree(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    PROFDB_TRY(open_node(reader));
    while (reader->open.count) {
        struct node *node = &PROFDB_LAST(&reader->open);
        struct profdb_text key;
        if (node->in_children && profdb_json_element(json)) {
            PROFDB_TRY(open_node(reader));
            continue;
        }
        node->in_children = false;
        if (profdb_json_member(json, &key))
            read_member(json, key, node);
        else
            PROFDB_TRY(close_node(reader));
    }
    return NULL;
}

static profdb_error *add_samples(struct reader *reader)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) paths = {0};
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(reader->sink, &sample));
    PROFDB_TRY(profdb_sampled_metric(reader->sink, "wall", "ns", &sample.metric));
    PROFDB_TRY(profdb_spool_sort(reader->spool));
    for (const struct profdb_record *node; (node = profdb_spool_peek(reader->spool));
         profdb_spool_pop(reader->spool)) {
        while (paths.count > (size_t)node->rank)
            paths.count--;
        uint32_t parent = paths.count ? PROFDB_LAST(&paths) : PROFDB_NONE;
        PROFDB_TRY(profdb_sink_path(reader->sink, parent, node->tag, &sample.path));
        PROFDB_TRY(PROFDB_PUSH(&paths, sample.path));
        memcpy(&sample.self, node->payload.data, sizeof sample.self);
        PROFDB_TRY(profdb_sink_sample(reader->sink, &sample));
    }
    return profdb_spool_check(reader->spool);
}

static bool runs_command(struct profdb_text description)
{
    return profdb_text_strip_prefix(&description, "Program: ") &&
           profdb_text_is(profdb_text_word(&description), "-c");
}

static profdb_error *read_pyinstrument_json(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {.sink = source->sink, .json = {.input = source->input}};
    struct profdb_json *json = &reader.json;
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(source->sink), &reader.spool));
    struct profdb_text key;
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        if (profdb_text_is(key, "root_frame") && profdb_json_peek(json) != PROFDB_JSON_WORD)
            PROFDB_TRY(read_tree(&reader));
        else if (profdb_text_is(key, "duration"))
            reader.duration = profdb_json_scaled(json, 9);
        else if (profdb_text_is(key, "target_description"))
            reader.is_command = runs_command(profdb_json_scalar(json));
        else
            profdb_json_skip(json);
    }
    PROFDB_TRY(profdb_sampled_finish_json(source, json));
    /* The samples always fall a little short of the duration, by the time after the last. */
    bool partial = reader.is_command && reader.root_time < reader.duration / 10 * 9;
    PROFDB_TRY(
        profdb_sink_routine(source->sink,
                            "JSON of 'pyinstrument -c', which holds only the largest part of "
                            "the program: import '-r pyisession' for all of it",
                            partial));
    return add_samples(&reader);
}

static enum profdb_match recognise(struct profdb_text head)
{
    return profdb_head_has_key(head, "root_frame") ? PROFDB_MATCH_CERTAIN : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_pyinstrument_json = {.name = "pyinstrument-json",
                                                              .title = "pyinstrument JSON",
                                                              .recognise = recognise,
                                                              .read = read_pyinstrument_json};
