/* The lists of samples and of deltas are spooled to pair them up, and once more to order them,
 * since a delta can be negative.
 */
#include "import/v8_profile.h"

#include "base/intern.h"
#include "base/number.h"
#include "base/spool.h"
#include "import/sampled.h"

#include <inttypes.h>

struct node {
    uint32_t name, url; /* in the profile's texts */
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

struct profdb_v8 {
    struct profdb_sink *sink;
    struct profdb_json *json; /* while reading */
    struct profdb_intern texts;
    struct profdb_map by_id;
    PROFDB_ARRAY(struct node) nodes;
    struct profdb_spool *lists; /* by position and list; the payload is a node or a delta */
    int64_t lengths[2];
    int64_t start, end;
    struct profdb_sample sample;
    uint32_t wall, samples; /* metrics */
};

profdb_error *profdb_v8_new(struct profdb_sink *sink, struct profdb_v8 **profile)
{
    PROFDB_AUTO(v8) struct profdb_v8 *made = malloc(sizeof *made);
    if (!made)
        return profdb_error_no_memory();
    *made = (struct profdb_v8){.sink = sink, .start = PROFDB_UNKNOWN, .end = PROFDB_UNKNOWN};
    uint32_t absent; /* text 0, which a zeroed node refers to */
    PROFDB_TRY(profdb_intern_add(&made->texts, profdb_text_of(""), &absent));
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(sink), &made->lists));
    *profile = PROFDB_MOVE(made);
    return NULL;
}

void profdb_v8_free(struct profdb_v8 *profile)
{
    if (!profile)
        return;
    profdb_intern_cleanup(&profile->texts);
    profdb_map_cleanup(&profile->by_id);
    free(profile->nodes.items);
    profdb_spool_free(profile->lists);
    free(profile);
}

/* ---- Reading ---- */

/* Reads a node's id, which may be used before its node is defined. */
static profdb_error *read_id(struct profdb_v8 *profile, uint32_t *node)
{
    uint64_t id = (uint64_t)profdb_json_scaled(profile->json, 0);
    *node = profdb_map_get(&profile->by_id, id);
    if (*node != PROFDB_NONE)
        return NULL;
    *node = (uint32_t)profile->nodes.count;
    PROFDB_TRY(PROFDB_PUSH(&profile->nodes, (struct node){.parent = PROFDB_NONE}));
    return profdb_map_put(&profile->by_id, id, *node);
}

/* Lines and columns count from 0 in the file, and are -1 where unknown. */
static int64_t read_position(struct profdb_json *json)
{
    int64_t position = profdb_json_scaled(json, 0);
    return position >= 0 && position < INT64_MAX ? position + 1 : 0;
}

static profdb_error *read_call_frame(struct profdb_v8 *profile, struct node *node)
{
    struct profdb_json *json = profile->json;
    struct profdb_text key;
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        if (profdb_text_is(key, "functionName"))
            PROFDB_TRY(profdb_intern_add(&profile->texts, profdb_json_scalar(json), &node->name));
        else if (profdb_text_is(key, "url"))
            PROFDB_TRY(profdb_intern_add(&profile->texts, profdb_json_scalar(json), &node->url));
        else if (profdb_text_is(key, "lineNumber"))
            node->line = read_position(json);
        else if (profdb_text_is(key, "columnNumber"))
            node->column = read_position(json);
        else
            profdb_json_skip(json);
    }
    return NULL;
}

static profdb_error *set_parent(struct profdb_v8 *profile, uint32_t child, uint32_t parent)
{
    uint32_t *held = &profile->nodes.items[child].parent;
    if (*held != PROFDB_NONE && *held != parent)
        return PROFDB_BAD_INPUT("a node has two parents");
    *held = parent;
    return NULL;
}

static profdb_error *read_node(struct profdb_v8 *profile)
{
    struct profdb_json *json = profile->json;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) children = {0};
    struct node node = {.state = DEFINED};
    uint32_t index = PROFDB_NONE, parent = PROFDB_NONE, child;
    struct profdb_text key;
    for (profdb_json_object(json); profdb_json_member(json, &key);) {
        if (profdb_text_is(key, "id")) {
            PROFDB_TRY(read_id(profile, &index));
        } else if (profdb_text_is(key, "parent") && profdb_json_peek(json) != PROFDB_JSON_WORD) {
            PROFDB_TRY(read_id(profile, &parent));
        } else if (profdb_text_is(key, "callFrame")) {
            PROFDB_TRY(read_call_frame(profile, &node));
        } else if (profdb_text_is(key, "hitCount")) {
            node.hits = profdb_json_scaled(json, 0);
        } else if (profdb_text_is(key, "children") && profdb_json_peek(json) != PROFDB_JSON_WORD) {
            for (profdb_json_array(json); profdb_json_element(json);) {
                PROFDB_TRY(read_id(profile, &child));
                PROFDB_TRY(PROFDB_PUSH(&children, child));
            }
        } else {
            profdb_json_skip(json);
        }
    }
    if (json->error)
        return NULL;
    if (index == PROFDB_NONE || profile->nodes.items[index].state != MENTIONED)
        return PROFDB_BAD_INPUT("a node has no id, or another node's");
    node.parent = profile->nodes.items[index].parent;
    profile->nodes.items[index] = node;
    for (size_t i = 0; i < children.count; i++)
        PROFDB_TRY(set_parent(profile, children.items[i], index));
    return parent == PROFDB_NONE ? NULL : set_parent(profile, index, parent);
}

static profdb_error *read_list(struct profdb_v8 *profile, enum list list)
{
    struct profdb_json *json = profile->json;
    for (profdb_json_array(json); profdb_json_element(json);) {
        int64_t value = profdb_json_scaled(json, list == DELTAS ? 3 : 0);
        struct profdb_record record = {.key = profile->lengths[list],
                                       .rank = list,
                                       .payload = {(const char *)&value, sizeof value}};
        if (json->error)
            break;
        if (value == PROFDB_UNKNOWN)
            return PROFDB_BAD_INPUT("a sample or its time is null");
        PROFDB_TRY(profdb_spool_add(profile->lists, &record));
        profile->lengths[list]++;
    }
    return NULL;
}

static profdb_error *read_member(struct profdb_v8 *profile, struct profdb_text key)
{
    struct profdb_json *json = profile->json;
    if (profdb_text_is(key, "samples"))
        return read_list(profile, SAMPLES);
    if (profdb_text_is(key, "timeDeltas"))
        return read_list(profile, DELTAS);
    if (profdb_text_is(key, "nodes"))
        for (profdb_json_array(json); profdb_json_element(json);)
            PROFDB_TRY(read_node(profile));
    else if (profdb_text_is(key, "startTime"))
        profile->start = profdb_json_scaled(json, 3);
    else if (profdb_text_is(key, "endTime"))
        profile->end = profdb_json_scaled(json, 3);
    else
        profdb_json_skip(json);
    return NULL;
}

/* Profiler.stop gives {"profile": ...}, and a trace event {"data": {"cpuProfile": ...}}. */
static bool is_wrapper(struct profdb_text key)
{
    return profdb_text_is(key, "profile") || profdb_text_is(key, "data") ||
           profdb_text_is(key, "cpuProfile");
}

profdb_error *profdb_v8_read(struct profdb_v8 *profile, struct profdb_json *json)
{
    struct profdb_text key;
    profile->json = json;
    profdb_json_object(json);
    for (size_t depth = 1; depth;) {
        if (!profdb_json_member(json, &key)) {
            depth--;
        } else if (!is_wrapper(key)) {
            PROFDB_TRY(read_member(profile, key));
        } else if (profdb_json_peek(json) == PROFDB_JSON_OBJECT) {
            profdb_json_object(json);
            depth++;
        } else {
            profdb_json_skip(json);
        }
    }
    return NULL;
}

bool profdb_v8_has_samples(const struct profdb_v8 *profile)
{
    return profile->lengths[SAMPLES] > 0;
}

profdb_error *profdb_v8_check(const struct profdb_v8 *profile, bool cut_short)
{
    const int64_t *lengths = profile->lengths;
    if (cut_short && !lengths[SAMPLES])
        return PROFDB_BAD_INPUT("the file ends before its first sample");
    if (!cut_short && lengths[DELTAS] && lengths[DELTAS] != lengths[SAMPLES])
        return PROFDB_BAD_INPUT("there are %" PRId64 " samples, but %" PRId64 " timeDeltas",
                                lengths[SAMPLES], lengths[DELTAS]);
    return NULL;
}

/* ---- The tree ---- */

static profdb_error *name_node(struct profdb_v8 *profile, struct node *node, bool with_column)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    struct profdb_frame frame = {.name = profdb_intern_text(&profile->texts, node->name),
                                 .file = profdb_intern_text(&profile->texts, node->url),
                                 .line = node->line};
    node->function = PROFDB_NONE;
    if (node->parent == PROFDB_NONE && profdb_text_is(frame.name, "(root)"))
        return NULL;
    profdb_buffer_append(&name, frame.name.length ? frame.name : profdb_text_of("(anonymous)"));
    if (with_column)
        profdb_buffer_printf(&name, " (column %" PRId64 ")", node->column);
    PROFDB_TRY(profdb_buffer_check(&name));
    frame.name = profdb_buffer_text(&name);
    return profdb_sink_function(profile->sink, &frame, &node->function);
}

struct columns {
    int64_t column;
    bool seen, several;
};

/* Functions of one name on one line, as in minified code, are told apart by their columns. */
static profdb_error *name_nodes(struct profdb_v8 *profile)
{
    PROFDB_AUTO(array)
    PROFDB_ARRAY(struct columns) functions = {0};
    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct node *node = &profile->nodes.items[i];
        if (node->state == MENTIONED)
            return PROFDB_BAD_INPUT("a node is a parent or a child, but is never defined");
        PROFDB_TRY(name_node(profile, node, false));
        if (node->function == PROFDB_NONE)
            continue;
        PROFDB_TRY(PROFDB_EXTEND(&functions, (size_t)node->function + 1));
        struct columns *function = &functions.items[node->function];
        function->several |= function->seen && function->column != node->column;
        function->seen = true;
        function->column = node->column;
    }
    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct node *node = &profile->nodes.items[i];
        if (node->function < functions.count && functions.items[node->function].several)
            PROFDB_TRY(name_node(profile, node, true));
    }
    return NULL;
}

/* Gives each node its path, climbing from it to one that has its own already. */
static profdb_error *place_nodes(struct profdb_v8 *profile)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) climbed = {0};
    struct node *nodes = profile->nodes.items;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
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
                PROFDB_TRY(profdb_sink_path(profile->sink, path, node->function, &path));
            node->path = path;
            node->state = PLACED;
        }
    }
    return NULL;
}

/* ---- The samples ---- */

static profdb_error *add_cost(struct profdb_v8 *profile, uint32_t node, uint32_t metric,
                              int64_t cost)
{
    profile->sample.path = profile->nodes.items[node].path;
    profile->sample.metric = metric;
    profile->sample.self = cost;
    /* A sample of the root is left out, and counted for one of its metrics only. */
    if (profile->sample.path == PROFDB_NONE && metric != profile->samples)
        return NULL;
    return profdb_sampled_add(profile->sink, &profile->sample);
}

/* Puts the samples that have a time on the timeline, and counts the rest. */
static profdb_error *pair_lists(struct profdb_v8 *profile, struct profdb_spool *timeline)
{
    struct profdb_record sample = {.key = profile->start == PROFDB_UNKNOWN ? 0 : profile->start};
    PROFDB_TRY(profdb_spool_sort(profile->lists));
    for (const struct profdb_record *record; (record = profdb_spool_peek(profile->lists));
         profdb_spool_pop(profile->lists)) {
        int64_t value;
        memcpy(&value, record->payload.data, sizeof value);
        if (record->rank == SAMPLES) {
            sample.tag = profdb_map_get(&profile->by_id, (uint64_t)value);
            if (sample.tag == PROFDB_NONE)
                return PROFDB_BAD_INPUT("node %" PRId64 " is sampled but never defined", value);
            if (record->key >= profile->lengths[DELTAS])
                PROFDB_TRY(add_cost(profile, sample.tag, profile->samples, 1));
        } else if (record->key < profile->lengths[SAMPLES]) {
            PROFDB_TRY(profdb_number_add(&sample.key, value));
            PROFDB_TRY(profdb_spool_add(timeline, &sample));
        }
    }
    return profdb_spool_check(profile->lists);
}

static profdb_error *add_timed(struct profdb_v8 *profile, const struct profdb_record *sample,
                               int64_t end, struct profdb_v8_span covered)
{
    int64_t start = sample->key, duration = 0;
    if (start >= covered.from && start < covered.to)
        return profdb_sink_routine(profile->sink,
                                   "sample of a time that another profile covers: left out", 1);
    if (start < covered.from && covered.from < covered.to && end > covered.from)
        end = covered.from;
    if (end > start && __builtin_sub_overflow(end, start, &duration))
        return profdb_number_overflow();
    PROFDB_TRY(add_cost(profile, sample->tag, profile->samples, 1));
    return add_cost(profile, sample->tag, profile->wall, duration);
}

/* Joins the spans if they meet, and otherwise keeps the new one. */
static void cover(struct profdb_v8_span *covered, struct profdb_v8_span added)
{
    if (added.from <= covered->to && covered->from <= added.to) {
        added.from = added.from < covered->from ? added.from : covered->from;
        added.to = added.to > covered->to ? added.to : covered->to;
    }
    *covered = added;
}

static profdb_error *add_samples(struct profdb_v8 *profile, struct profdb_v8_span *covered)
{
    PROFDB_AUTO(spool) struct profdb_spool *timeline = NULL;
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(profile->sink), &timeline));
    PROFDB_TRY(pair_lists(profile, timeline));
    PROFDB_TRY(profdb_spool_sort(timeline));
    struct profdb_record last = {.tag = PROFDB_NONE};
    struct profdb_v8_span span = {0};
    for (const struct profdb_record *next; (next = profdb_spool_peek(timeline));
         profdb_spool_pop(timeline)) {
        if (last.tag == PROFDB_NONE)
            span.from = next->key;
        else
            PROFDB_TRY(add_timed(profile, &last, next->key, *covered));
        last = *next;
    }
    PROFDB_TRY(profdb_spool_check(timeline));
    if (last.tag == PROFDB_NONE)
        return NULL;
    bool reaches_end = profile->start != PROFDB_UNKNOWN && profile->end > last.key &&
                       profile->lengths[SAMPLES] == profile->lengths[DELTAS];
    span.to = reaches_end ? profile->end : last.key;
    PROFDB_TRY(add_timed(profile, &last, span.to, *covered));
    if (profile->start != PROFDB_UNKNOWN)
        cover(covered, span);
    return NULL;
}

/* A profile that was taken without its samples still counts them in each node. */
static profdb_error *add_hits(struct profdb_v8 *profile)
{
    for (uint32_t i = 0; i < profile->nodes.count; i++)
        if (profile->nodes.items[i].hits > 0)
            PROFDB_TRY(add_cost(profile, i, profile->samples, profile->nodes.items[i].hits));
    return NULL;
}

profdb_error *profdb_v8_store(struct profdb_v8 *profile, uint32_t thread,
                              struct profdb_v8_span *covered)
{
    PROFDB_TRY(name_nodes(profile));
    PROFDB_TRY(place_nodes(profile));
    profile->sample = (struct profdb_sample){.thread = thread, .calls = PROFDB_UNKNOWN};
    if (profile->lengths[DELTAS])
        PROFDB_TRY(profdb_sampled_metric(profile->sink, "wall", "ns", &profile->wall));
    PROFDB_TRY(profdb_sampled_metric(profile->sink, "samples", "count", &profile->samples));
    return profile->lengths[SAMPLES] ? add_samples(profile, covered) : add_hits(profile);
}
