/* pyinstrument's JSON: a tree of frames, each with the seconds spent in and beneath it.
 *
 * A frame's class comes after its children, so frames are spooled as they end, and read back with
 * parents first. A timeline has about as many frames as samples.
 */
#include "base/array.h"
#include "base/json.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/spool.h"
#include "import/head.h"
#include "import/sampled.h"

enum {
    ROUNDING = 1000, /* ns: times have six decimals */
};

/* A part of the reader's `texts`, which move as they grow. */
struct span {
    size_t start, length;
};

/* A frame whose object is being read. */
struct node {
    struct span function, file, class;
    size_t texts_before; /* the length of the reader's `texts` when it was opened */
    int64_t line, time;
    int64_t position; /* among the file's frames */
    int64_t children_time;
    int64_t rounding; /* by how much `children_time` may be out */
    bool in_children;
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_json json;
    PROFDB_ARRAY(struct node) open;
    struct profdb_buffer texts; /* of the open nodes */
    int64_t node_count;
    int64_t duration, root_time; /* ns */
    bool is_command;             /* the program was given with -c */
    struct profdb_spool *spool;  /* by position; the rank is the depth, and the payload self time */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_json_cleanup(&reader->json);
    free(reader->open.items);
    profdb_buffer_cleanup(&reader->texts);
    profdb_spool_free(reader->spool);
}

static struct profdb_text text_of(const struct reader *reader, struct span span)
{
    return (struct profdb_text){profdb_buffer_string(&reader->texts) + span.start, span.length};
}

static profdb_error *open_node(struct reader *reader)
{
    profdb_json_object(&reader->json);
    if (reader->texts.length + reader->open.count * sizeof(struct node) >
        PROFDB_MAX_PYINSTRUMENT_STACK)
        return PROFDB_PAST_LIMIT("the frames of one stack take more than the limit of %d MB",
                                 PROFDB_MAX_PYINSTRUMENT_STACK >> 20);
    return PROFDB_PUSH(&reader->open, (struct node){.texts_before = reader->texts.length,
                                                    .position = reader->node_count++,
                                                    .time = PROFDB_UNKNOWN,
                                                    .rounding = ROUNDING});
}

static profdb_error *spool_node(struct reader *reader, struct node *node,
                                struct profdb_identity frame)
{
    int64_t self = 0, printed = node->time;
    PROFDB_TRY(
        profdb_sampled_self(reader->sink, &node->time, node->children_time, node->rounding, &self));
    struct profdb_record record = {
        .key = node->position, .rank = (int64_t)reader->open.count, .payload = PROFDB_BYTES(self)};
    PROFDB_TRY(
        profdb_frame_add_python(reader->sink, text_of(reader, node->class), frame, &record.tag));
    PROFDB_TRY(profdb_spool_add(reader->spool, &record));
    if (!reader->open.count) {
        reader->root_time = node->time;
        return NULL;
    }
    struct node *parent = &PROFDB_LAST(&reader->open);
    PROFDB_TRY(profdb_number_add(&parent->rounding, ROUNDING));
    PROFDB_TRY(profdb_number_add(&parent->rounding, node->time - printed));
    return profdb_number_add(&parent->children_time, node->time);
}

static profdb_error *close_node(struct reader *reader)
{
    PROFDB_TRY(profdb_buffer_check(&reader->texts));
    struct node node = reader->open.items[--reader->open.count];
    bool whole = node.function.length && node.time >= 0;
    bool leaf = node.position + 1 == reader->node_count;
    if (!whole && !(reader->json.error && leaf))
        return reader->json.error && !reader->json.ended_early
                   ? profdb_json_check(&reader->json)
                   : PROFDB_BAD_INPUT("a frame needs a function, and a time that is not negative");
    struct profdb_identity frame = {text_of(reader, node.function), text_of(reader, node.file),
                                    .line = node.line};
    /* A "[self]" child stands for time that its parent's total holds already. */
    bool is_self = leaf && profdb_text_is(frame.name, "[self]");
    if (whole && !(is_self && reader->open.count))
        PROFDB_TRY(spool_node(reader, &node, is_self ? profdb_frame_of_python_command() : frame));
    profdb_buffer_truncate(&reader->texts, node.texts_before);
    return NULL;
}

static void read_member(struct reader *reader, struct profdb_text key, struct node *node)
{
    struct profdb_json *json = &reader->json;
    struct span *span = profdb_text_is(key, "function")     ? &node->function
                        : profdb_text_is(key, "file_path")  ? &node->file
                        : profdb_text_is(key, "class_name") ? &node->class
                                                            : NULL;
    if (span && !span->length) {
        span->start = reader->texts.length;
        profdb_buffer_append(&reader->texts, profdb_json_scalar(json));
        span->length = reader->texts.length - span->start;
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
        node->in_children = node->in_children && profdb_json_element(json);
        if (node->in_children)
            PROFDB_TRY(open_node(reader));
        else if (profdb_json_member(json, &key))
            read_member(reader, key, node);
        else
            PROFDB_TRY(close_node(reader));
    }
    return NULL;
}

static profdb_error *add_samples(struct reader *reader)
{
    PROFDB_AUTO(array)
    PROFDB_ARRAY(uint32_t) paths = {0}; /* by depth, of the latest node and its callers */
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(reader->sink, "wall", "ns", &sample));
    for (PROFDB_EACH_RECORD(node, reader->spool)) {
        while (paths.count > (size_t)node->rank)
            paths.count--;
        uint32_t parent = paths.count ? PROFDB_LAST(&paths) : PROFDB_NONE;
        PROFDB_TRY(profdb_sink_path(reader->sink, parent, node->tag, &sample.path));
        PROFDB_TRY(PROFDB_PUSH(&paths, sample.path));
        memcpy(&sample.self, node->payload.data, sizeof sample.self);
        PROFDB_TRY(profdb_sink_sample(reader->sink, &sample));
    }
    return NULL;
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
    for (PROFDB_EACH_MEMBER(key, json)) {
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
