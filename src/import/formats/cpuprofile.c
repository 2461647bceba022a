/* V8's .cpuprofile: a tree of nodes, the node of each sample, and the time before each sample.
 *
 * A sample lasts until the next in time, and the last until endTime. The two lists are spooled to
 * pair them up, and once more to order them, since a delta can be negative.
 */
#include "base/intern.h"
#include "base/json.h"
#include "base/number.h"
#include "base/spool.h"
#include "import/sampled.h"

#include <inttypes.h>

struct node {
    uint32_t name, url; /* in the reader's texts */
    int64_t line, column, hits;
    uint32_t parent;
    uint32_t function, path; /* PROFDB_NONE for the root */
    enum {
        MENTIONED,
        DEFINED,
        CLIMBED,
        PLACED
    } state;
};

enum list {
    SAMPLES,
    DELTAS
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_json json;
    struct profdb_intern texts;
    struct profdb_map by_id;
    PROFDB_ARRAY(struct node) nodes;
    struct profdb_spool *lists; /* by position and list; the payload is a node or a delta */
    int64_t lengths[2];
    int64_t start, end;
    struct profdb_sample sample;
    uint32_t wall, samples; /* metrics */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_json_cleanup(&reader->json);
    profdb_intern_cleanup(&reader->texts);
    profdb_map_cleanup(&reader->by_id);
    free(reader->nodes.items);
    profdb_spool_free(reader->lists);
}

/* ---- Reading the file ---- */

/* Reads a node's id, which may be used before its node is defined. */
static profdb_error *read_id(struct reader *reader, uint32_t *node)
{
    uint64_t id = (uint64_t)profdb_json_scaled(&reader->json, 0);
    *node = profdb_map_get(&reader->by_id, id);
    if (*node != PROFDB_NONE)
        return NULL;
    *node = (uint32_t)reader->nodes.count;
    PROFDB_TRY(PROFDB_PUSH(&reader->nodes, (struct node){.parent = PROFDB_NONE}));
    return profdb_map_put(&reader->by_id, id, *node);
}

/* Lines and columns count from 0 in the file, and are -1 where unknown. */
static int64_t read_position(struct profdb_json *json)
{
    int64_t position = profdb_json_scaled(json, 0);
    return position >= 0 && position < INT64_MAX ? position + 1 : 0;
}

static profdb_error *read_call_frame(struct reader *reader, struct node *node)
{
    struct profdb_json *json = &reader->json;
    struct profdb_text key;
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        if (profdb_text_is(key, "functionName"))
            PROFDB_TRY(profdb_intern_add(&reader->texts, profdb_json_scalar(json), &node->name));
        else if (profdb_text_is(key, "url"))
            PROFDB_TRY(profdb_intern_add(&reader->texts, profdb_json_scalar(json), &node->url));
        else if (profdb_text_is(key, "lineNumber"))
            node->line = read_position(json);
        else if (profdb_text_is(key, "columnNumber"))
            node->column = read_position(json);
        else
            profdb_json_skip(json);
    }
    return NULL;
}

static profdb_error *set_parent(struct reader *reader, uint32_t child, uint32_t parent)
{
    uint32_t *held = &reader->nodes.items[child].parent;
    if (*held != PROFDB_NONE && *held != parent)
        return PROFDB_BAD_INPUT("a node has two parents");
    *held = parent;
    return NULL;
}

static profdb_error *read_node(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) children = {0};
    struct node node = {.state = DEFINED};
    uint32_t index = PROFDB_NONE, parent = PROFDB_NONE, child;
    struct profdb_text key;
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        if (profdb_text_is(key, "id")) {
            PROFDB_TRY(read_id(reader, &index));
        } else if (profdb_text_is(key, "parent") && profdb_json_peek(json) != PROFDB_JSON_WORD) {
            PROFDB_TRY(read_id(reader, &parent));
        } else if (profdb_text_is(key, "callFrame")) {
            PROFDB_TRY(read_call_frame(reader, &node));
        } else if (profdb_text_is(key, "hitCount")) {
            node.hits = profdb_json_scaled(json, 0);
        } else if (profdb_text_is(key, "children") && profdb_json_peek(json) != PROFDB_JSON_WORD) {
            for (profdb_json_array(json); profdb_json_element(json);) {
                PROFDB_TRY(read_id(reader, &child));
                PROFDB_TRY(PROFDB_PUSH(&children, child));
            }
        } else {
            profdb_json_skip(json);
        }
    }
    if (json->error)
        return NULL;
    if (index == PROFDB_NONE || reader->nodes.items[index].state != MENTIONED)
        return PROFDB_BAD_INPUT("a node has no id, or another node's");
    node.parent = reader->nodes.items[index].parent;
    reader->nodes.items[index] = node;
    for (size_t i = 0; i < children.count; i++)
        PROFDB_TRY(set_parent(reader, children.items[i], index));
    return parent == PROFDB_NONE ? NULL : set_parent(reader, index, parent);
}

static profdb_error *read_list(struct reader *reader, enum list list)
{
    struct profdb_json *json = &reader->json;
    for (profdb_json_array(json); profdb_json_element(json);) {
        int64_t value = profdb_json_scaled(json, list == DELTAS ? 3 : 0);
        struct profdb_record record = {.key = reader->lengths[list],
                                       .rank = list,
                                       .payload = {(const char *)&value, sizeof value}};
        if (json->error)
            break;
        if (value == PROFDB_UNKNOWN)
            return PROFDB_BAD_INPUT("a sample or its time is null");
        PROFDB_TRY(profdb_spool_add(reader->lists, &record));
        reader->lengths[list]++;
    }
    return NULL;
}

static profdb_error *read_member(struct reader *reader, struct profdb_text key)
{
    struct profdb_json *json = &reader->json;
    if (profdb_text_is(key, "samples"))
        return read_list(reader, SAMPLES);
    if (profdb_text_is(key, "timeDeltas"))
        return read_list(reader, DELTAS);
    if (profdb_text_is(key, "nodes"))
        for (profdb_json_array(json); profdb_json_element(json);)
            PROFDB_TRY(read_node(reader));
    else if (profdb_text_is(key, "startTime"))
        reader->start = profdb_json_scaled(json, 3);
    else if (profdb_text_is(key, "endTime"))
        reader->end = profdb_json_scaled(json, 3);
    else
        profdb_json_skip(json);
    return NULL;
}

/* The inspector's Profiler.stop gives the profile inside {"profile": ...}. */
static profdb_error *read_file(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    struct profdb_text key;
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        if (profdb_text_is(key, "profile"))
            for (profdb_json_object(json); profdb_json_member(json, &key);)
                PROFDB_TRY(read_member(reader, key));
        else
            PROFDB_TRY(read_member(reader, key));
    }
    return NULL;
}

/* ---- The tree ---- */

static profdb_error *name_node(struct reader *reader, struct node *node, bool with_column)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    struct profdb_frame frame = {.name = profdb_intern_text(&reader->texts, node->name),
                                 .file = profdb_intern_text(&reader->texts, node->url),
                                 .line = node->line};
    node->function = PROFDB_NONE;
    if (node->parent == PROFDB_NONE && profdb_text_is(frame.name, "(root)"))
        return NULL;
    profdb_buffer_append(&name, frame.name.length ? frame.name : profdb_text_of("(anonymous)"));
    if (with_column)
        profdb_buffer_printf(&name, " (column %" PRId64 ")", node->column);
    PROFDB_TRY(profdb_buffer_check(&name));
    frame.name = profdb_buffer_text(&name);
    return profdb_sink_function(reader->sink, &frame, &node->function);
}

struct columns {
    int64_t column;
    bool seen, several;
};

/* Functions of one name on one line, as in minified code, are told apart by their columns. */
static profdb_error *name_nodes(struct reader *reader)
{
    PROFDB_AUTO(array)
    PROFDB_ARRAY(struct columns) functions = {0};
    for (size_t i = 0; i < reader->nodes.count; i++) {
        struct node *node = &reader->nodes.items[i];
        if (node->state == MENTIONED)
            return PROFDB_BAD_INPUT("a node is a parent or a child, but is never defined");
        PROFDB_TRY(name_node(reader, node, false));
        if (node->function == PROFDB_NONE)
            continue;
        PROFDB_TRY(PROFDB_EXTEND(&functions, (size_t)node->function + 1));
        struct columns *function = &functions.items[node->function];
        function->several |= function->seen && function->column != node->column;
        function->seen = true;
        function->column = node->column;
    }
    for (size_t i = 0; i < reader->nodes.count; i++) {
        struct node *node = &reader->nodes.items[i];
        if (node->function < functions.count && functions.items[node->function].several)
            PROFDB_TRY(name_node(reader, node, true));
    }
    return NULL;
}

/* Gives each node its path, climbing from it to one that has its own already. */
static profdb_error *place_nodes(struct reader *reader)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) climbed = {0};
    struct node *nodes = reader->nodes.items;
    for (uint32_t i = 0; i < reader->nodes.count; i++) {
        uint32_t at = i;
        for (; at != PROFDB_NONE && nodes[at].state != PLACED; at = nodes[at].parent) {
            if (nodes[at].state == CLIMBED)
                return PROFDB_BAD_INPUT("a node is its own ancestor");
            nodes[at].state = CLIMBED;
            PROFDB_TRY(PROFDB_PUSH(&climbed, at));
        }
        uint32_t path = at == PROFDB_NONE ? PROFDB_NONE : nodes[at].path;
        for (; climbed.count; climbed.count--) {
            struct node *node = &nodes[PROFDB_LAST(&climbed)];
            if (node->function != PROFDB_NONE)
                PROFDB_TRY(profdb_sink_path(reader->sink, path, node->function, &path));
            node->path = path;
            node->state = PLACED;
        }
    }
    return NULL;
}

/* ---- The samples ---- */

static profdb_error *add_cost(struct reader *reader, uint32_t node, uint32_t metric, int64_t cost)
{
    reader->sample.path = reader->nodes.items[node].path;
    reader->sample.metric = metric;
    reader->sample.self = cost;
    /* A sample of the root is left out, and counted for one of its metrics only. */
    if (reader->sample.path == PROFDB_NONE && metric != reader->samples)
        return NULL;
    return profdb_sampled_add(reader->sink, &reader->sample);
}

/* Counts the samples, and puts those that have a time on the timeline. */
static profdb_error *pair_lists(struct reader *reader, struct profdb_spool *timeline)
{
    struct profdb_record sample = {.key = reader->start == PROFDB_UNKNOWN ? 0 : reader->start};
    PROFDB_TRY(profdb_spool_sort(reader->lists));
    for (const struct profdb_record *record; (record = profdb_spool_peek(reader->lists));
         profdb_spool_pop(reader->lists)) {
        int64_t value;
        memcpy(&value, record->payload.data, sizeof value);
        if (record->rank == SAMPLES) {
            sample.tag = profdb_map_get(&reader->by_id, (uint64_t)value);
            if (sample.tag == PROFDB_NONE)
                return PROFDB_BAD_INPUT("node %" PRId64 " is sampled but never defined", value);
            PROFDB_TRY(add_cost(reader, sample.tag, reader->samples, 1));
        } else if (record->key < reader->lengths[SAMPLES]) {
            PROFDB_TRY(profdb_number_add(&sample.key, value));
            PROFDB_TRY(profdb_spool_add(timeline, &sample));
        }
    }
    return profdb_spool_check(reader->lists);
}

static profdb_error *add_interval(struct reader *reader, const struct profdb_record *sample,
                                  int64_t end)
{
    int64_t duration = 0;
    if (end > sample->key && __builtin_sub_overflow(end, sample->key, &duration))
        return profdb_number_overflow();
    return add_cost(reader, sample->tag, reader->wall, duration);
}

static profdb_error *add_samples(struct reader *reader)
{
    PROFDB_AUTO(spool) struct profdb_spool *timeline = NULL;
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(reader->sink), &timeline));
    PROFDB_TRY(pair_lists(reader, timeline));
    PROFDB_TRY(profdb_spool_sort(timeline));
    struct profdb_record last = {.tag = PROFDB_NONE};
    for (const struct profdb_record *next; (next = profdb_spool_peek(timeline));
         profdb_spool_pop(timeline)) {
        if (last.tag != PROFDB_NONE)
            PROFDB_TRY(add_interval(reader, &last, next->key));
        last = *next;
    }
    PROFDB_TRY(profdb_spool_check(timeline));
    bool reaches_end =
        reader->start != PROFDB_UNKNOWN && reader->lengths[SAMPLES] == reader->lengths[DELTAS];
    if (last.tag == PROFDB_NONE)
        return NULL;
    return add_interval(reader, &last, reaches_end ? reader->end : last.key);
}

/* A profile that was taken without its samples still counts them in each node. */
static profdb_error *add_hits(struct reader *reader)
{
    for (uint32_t i = 0; i < reader->nodes.count; i++)
        if (reader->nodes.items[i].hits > 0)
            PROFDB_TRY(add_cost(reader, i, reader->samples, reader->nodes.items[i].hits));
    return NULL;
}

static profdb_error *read_cpuprofile(const struct profdb_source *source)
{
    struct profdb_sink *sink = source->sink;
    PROFDB_AUTO(reader)
    struct reader reader = {.sink = sink,
                            .json = {.input = source->input},
                            .start = PROFDB_UNKNOWN,
                            .end = PROFDB_UNKNOWN};
    uint32_t absent; /* text 0, which a zeroed node refers to */
    PROFDB_TRY(profdb_intern_add(&reader.texts, profdb_text_of(""), &absent));
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(sink), &reader.lists));
    PROFDB_TRY(read_file(&reader));
    bool cut_short = reader.json.ended_early;
    PROFDB_TRY(profdb_sampled_finish_json(source, &reader.json));
    if (cut_short && !reader.lengths[SAMPLES])
        return PROFDB_BAD_INPUT("the file ends before its first sample");
    if (!cut_short && reader.lengths[DELTAS] && reader.lengths[DELTAS] != reader.lengths[SAMPLES])
        return PROFDB_BAD_INPUT("there are %" PRId64 " samples, but %" PRId64 " timeDeltas",
                                reader.lengths[SAMPLES], reader.lengths[DELTAS]);
    PROFDB_TRY(name_nodes(&reader));
    PROFDB_TRY(place_nodes(&reader));
    PROFDB_TRY(profdb_sampled_start(sink, &reader.sample));
    if (reader.lengths[DELTAS])
        PROFDB_TRY(profdb_sampled_metric(sink, "wall", "ns", &reader.wall));
    PROFDB_TRY(profdb_sampled_metric(sink, "samples", "count", &reader.samples));
    return reader.lengths[SAMPLES] ? add_samples(&reader) : add_hits(&reader);
}

static enum profdb_match recognise(struct profdb_text head)
{
    bool has_nodes = profdb_head_has_key(head, "nodes") || profdb_head_has_key(head, "profile");
    if (profdb_head_has_key(head, "timeDeltas") ||
        (has_nodes && profdb_text_contains(head, "\"callFrame\"") &&
         profdb_text_contains(head, "\"nodes\"")))
        return PROFDB_MATCH_CERTAIN;
    if (profdb_head_has_key(head, "samples") && profdb_head_has_key(head, "startTime"))
        return PROFDB_MATCH_LIKELY;
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_cpuprofile = {.name = "cpuprofile",
                                                       .title = "V8 .cpuprofile",
                                                       .recognise = recognise,
                                                       .read = read_cpuprofile};
