/* The lists of samples and of deltas are spooled to pair them up, and once more to order them,
 * since a delta can be negative.
 *
 * The layout before 2016 nests its nodes under "head", has the members of a call frame in the node
 * itself, counts lines from 1, and gives startTime and endTime in seconds and "timestamps" in
 * microseconds.
 */
#include "import/v8_profile.h"

#include "base/intern.h"
#include "base/number.h"
#include "base/spool.h"
#include "import/sampled.h"

#include <inttypes.h>

struct node {
    uint32_t name, url; /* in the profile's texts */
    int64_t line, column;
    int64_t hits; /* or bytes, in a heap profile */
    uint32_t parent;
    uint32_t function, path; /* PROFDB_NONE for the root */
    enum {
        MENTIONED, /* as another node's parent or child */
        DEFINED,
        VISITING, /* its ancestors' paths are being found */
        HAS_PATH,
    } state;
};

enum list {
    LINES, /* in the order that the spool gives them back */
    SAMPLES,
    DELTAS,
    LISTS
};

struct profdb_v8 {
    struct profdb_sink *sink;
    struct profdb_json *json; /* while reading */
    struct profdb_intern texts;
    struct profdb_map by_id;
    PROFDB_ARRAY(struct node) nodes;
    struct profdb_spool *lists; /* by position and list; the payload is the list's number */
    int64_t lengths[LISTS];
    int64_t start, end; /* ns; in the old layout, set from the next two once all has been read */
    int64_t start_if_seconds, end_if_seconds;
    bool old_layout, of_heap;
    bool timestamps; /* the list of deltas holds times instead */
    struct profdb_sample sample;
    uint32_t wall, samples; /* metrics */
};

profdb_error *profdb_v8_new(struct profdb_sink *sink, struct profdb_v8 **profile)
{
    PROFDB_AUTO(v8) struct profdb_v8 *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .sink = sink, .start = PROFDB_UNKNOWN, .end = PROFDB_UNKNOWN,
                          .start_if_seconds = PROFDB_UNKNOWN, .end_if_seconds = PROFDB_UNKNOWN));
    /* text 0, which a zeroed node refers to */
    PROFDB_TRY(profdb_intern_add(&made->texts, profdb_text_of(""), NULL));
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
    *node = PROFDB_NONE;
    if (profile->json->error)
        return NULL;
    return PROFDB_FIND_OR_PUSH(&profile->by_id, id, &profile->nodes, node,
                               (struct node){.parent = PROFDB_NONE});
}

/* Gives a line or column counted from 1, or 0 if unknown. The file counts from `first`. */
static int64_t read_position(struct profdb_json *json, int first)
{
    int64_t position = profdb_json_scaled(json, 0);
    return position >= first && position < INT64_MAX ? position + 1 - first : 0;
}

static profdb_error *read_frame_member(struct profdb_v8 *profile, struct profdb_text key,
                                       int first_line, struct node *node)
{
    struct profdb_json *json = profile->json;
    if (profdb_text_is(key, "functionName"))
        return profdb_intern_add(&profile->texts, profdb_json_scalar(json), &node->name);
    if (profdb_text_is(key, "url"))
        return profdb_intern_add(&profile->texts, profdb_json_scalar(json), &node->url);
    if (profdb_text_is(key, "lineNumber"))
        node->line = read_position(json, first_line);
    else if (profdb_text_is(key, "columnNumber"))
        node->column = read_position(json, first_line);
    else
        profdb_json_skip(json);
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

/* A node whose object is being read. Its id may come after its children. */
struct open_node {
    struct node node;
    uint32_t index, parent;
    size_t first_child; /* in the tree's `children` */
    bool in_children;
};

struct open_tree {
    PROFDB_ARRAY(struct open_node) nodes;
    PROFDB_ARRAY(uint32_t) children; /* of all the open nodes */
};

static void profdb_open_tree_cleanup(struct open_tree *tree)
{
    free(tree->nodes.items);
    free(tree->children.items);
}

static profdb_error *open_node(struct profdb_v8 *profile, struct open_tree *tree)
{
    PROFDB_TRY(profdb_sampled_check_depth(tree->nodes.count));
    profdb_json_object(profile->json);
    return PROFDB_PUSH(&tree->nodes, (struct open_node){.node.state = DEFINED,
                                                        .index = PROFDB_NONE,
                                                        .parent = PROFDB_NONE,
                                                        .first_child = tree->children.count});
}

static profdb_error *read_node_member(struct profdb_v8 *profile, struct profdb_text key,
                                      struct open_node *open)
{
    struct profdb_json *json = profile->json;
    if (profdb_text_is(key, "id"))
        return read_id(profile, &open->index);
    if (profdb_text_is(key, "parent") && profdb_json_peek(json) != PROFDB_JSON_WORD)
        return read_id(profile, &open->parent);
    if (profdb_text_is(key, "callFrame")) {
        for (profdb_json_object(json); profdb_json_member(json, &key);)
            PROFDB_TRY(read_frame_member(profile, key, 0, &open->node));
    } else if (profdb_text_is(key, profile->of_heap ? "selfSize" : "hitCount")) {
        open->node.hits = profdb_json_scaled(json, 0);
    } else if (profdb_text_is(key, "children") && profdb_json_peek(json) != PROFDB_JSON_WORD) {
        profdb_json_array(json);
        open->in_children = true;
    } else {
        return read_frame_member(profile, key, 1, &open->node);
    }
    return NULL;
}

static profdb_error *close_node(struct profdb_v8 *profile, struct open_tree *tree)
{
    struct open_node open = tree->nodes.items[--tree->nodes.count];
    /* In the old layout, only the samples need ids. */
    if (open.index == PROFDB_NONE && profile->old_layout) {
        open.index = (uint32_t)profile->nodes.count;
        PROFDB_TRY(PROFDB_PUSH(&profile->nodes, (struct node){.parent = PROFDB_NONE}));
    }
    if (open.index == PROFDB_NONE || profile->nodes.items[open.index].state != MENTIONED)
        return PROFDB_BAD_INPUT("a node has no id, or another node's");
    open.node.parent = profile->nodes.items[open.index].parent;
    profile->nodes.items[open.index] = open.node;
    for (; tree->children.count > open.first_child; tree->children.count--)
        PROFDB_TRY(set_parent(profile, PROFDB_LAST(&tree->children), open.index));
    if (open.parent != PROFDB_NONE)
        PROFDB_TRY(set_parent(profile, open.index, open.parent));
    return PROFDB_PUSH(&tree->children, open.index);
}

/* Reads a node, whose children are ids or, in the old layout, nodes. */
static profdb_error *read_node(struct profdb_v8 *profile)
{
    struct profdb_json *json = profile->json;
    PROFDB_AUTO(open_tree) struct open_tree tree = {0};
    PROFDB_TRY(open_node(profile, &tree));
    while (tree.nodes.count && !json->error) {
        struct open_node *open = &PROFDB_LAST(&tree.nodes);
        struct profdb_text key;
        uint32_t child;
        open->in_children = open->in_children && profdb_json_element(json);
        if (open->in_children && profdb_json_peek(json) == PROFDB_JSON_OBJECT) {
            PROFDB_TRY(open_node(profile, &tree));
        } else if (open->in_children) {
            PROFDB_TRY(read_id(profile, &child));
            if (child != PROFDB_NONE)
                PROFDB_TRY(PROFDB_PUSH(&tree.children, child));
        } else if (profdb_json_member(json, &key)) {
            PROFDB_TRY(read_node_member(profile, key, open));
        } else if (!json->error) {
            PROFDB_TRY(close_node(profile, &tree));
        }
    }
    /* A heap profile is one tree, so a cut would otherwise leave what was read without callers. */
    while (profile->of_heap && json->ended_early && tree.nodes.count)
        PROFDB_TRY(close_node(profile, &tree));
    return NULL;
}

static profdb_error *read_list(struct profdb_v8 *profile, enum list list)
{
    struct profdb_json *json = profile->json;
    for (profdb_json_array(json); profdb_json_element(json);) {
        int64_t value = profdb_json_scaled(json, list == DELTAS ? 3 : 0);
        struct profdb_record record = {
            .key = profile->lengths[list], .rank = list, .payload = PROFDB_BYTES(value)};
        if (json->error)
            break;
        if (value == PROFDB_UNKNOWN)
            return PROFDB_BAD_INPUT("a sample or its time is null");
        PROFDB_TRY(profdb_spool_add(profile->lists, &record));
        profile->lengths[list]++;
    }
    return NULL;
}

/* The member that shows the unit of a time may come later, so the time is read in both units. */
static profdb_error *read_time(struct profdb_json *json, int64_t *if_microseconds,
                               int64_t *if_seconds)
{
    *if_microseconds = *if_seconds = PROFDB_UNKNOWN;
    if (profdb_json_peek(json) == PROFDB_JSON_WORD) {
        profdb_json_skip(json);
        return NULL;
    }
    struct profdb_text time = profdb_json_scalar(json);
    profdb_number_scaled(time, 9, if_seconds);
    if (json->error || profdb_number_scaled(time, 3, if_microseconds))
        return NULL;
    return PROFDB_BAD_INPUT("'%.*s' is not a time", PROFDB_SHOW(time));
}

static profdb_error *read_member(struct profdb_v8 *profile, struct profdb_text key)
{
    struct profdb_json *json = profile->json;
    if (profile->of_heap && !profdb_text_is(key, "head")) {
        profdb_json_skip(json); /* its samples only repeat the sizes in the tree */
        return NULL;
    }
    if (profdb_text_is(key, "samples"))
        return read_list(profile, SAMPLES);
    if (profdb_text_is(key, "lines"))
        return read_list(profile, LINES);
    if (profdb_text_is(key, "timeDeltas") && !profile->timestamps)
        return read_list(profile, DELTAS);
    if (profdb_text_is(key, "timestamps") && !profile->lengths[DELTAS]) {
        profile->timestamps = true;
        return read_list(profile, DELTAS);
    }
    if (profdb_text_is(key, "head") && !profile->nodes.count) {
        profile->old_layout = true;
        return read_node(profile);
    }
    if (profdb_text_is(key, "startTime"))
        return read_time(json, &profile->start, &profile->start_if_seconds);
    if (profdb_text_is(key, "endTime"))
        return read_time(json, &profile->end, &profile->end_if_seconds);
    if (profdb_text_is(key, "nodes"))
        for (profdb_json_array(json); profdb_json_element(json);)
            PROFDB_TRY(read_node(profile));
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
    profile->lengths[LINES] = profile->lengths[SAMPLES]; /* since a chunk may have none */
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

profdb_error *profdb_v8_read_heap(struct profdb_v8 *profile, struct profdb_json *json)
{
    profile->of_heap = true;
    return profdb_v8_read(profile, json);
}

bool profdb_v8_has_samples(const struct profdb_v8 *profile)
{
    return profile->lengths[SAMPLES] > 0;
}

/* One more timestamp may give the end of the last sample. */
static bool has_all_times(const struct profdb_v8 *profile)
{
    int64_t surplus = profile->lengths[DELTAS] - profile->lengths[SAMPLES];
    return surplus == 0 || (profile->timestamps && surplus == 1);
}

profdb_error *profdb_v8_check(const struct profdb_v8 *profile, bool cut_short)
{
    const int64_t *lengths = profile->lengths;
    if (cut_short && !lengths[SAMPLES])
        return PROFDB_BAD_INPUT("the file ends before its first sample");
    if (!cut_short && lengths[DELTAS] && !has_all_times(profile))
        return PROFDB_BAD_INPUT("there are %" PRId64 " samples, but %" PRId64 " %s",
                                lengths[SAMPLES], lengths[DELTAS],
                                profile->timestamps ? "timestamps" : "timeDeltas");
    return NULL;
}

/* ---- The tree ---- */

static profdb_error *add_function(struct profdb_v8 *profile, struct node *node)
{
    struct profdb_identity frame = {.name = profdb_intern_text(&profile->texts, node->name),
                                    .file = profdb_intern_text(&profile->texts, node->url),
                                    .line = node->line};
    node->function = PROFDB_NONE;
    if (node->parent == PROFDB_NONE && profdb_text_is(frame.name, "(root)"))
        return NULL;
    if (profdb_text_is(frame.name, "(anonymous function)")) /* the old layout's word */
        frame.name.length = 0;
    return profdb_frame_add_script(profile->sink, frame, node->column, &node->function);
}

static profdb_error *add_functions(struct profdb_v8 *profile)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) columns = {0}; /* by function; -1 if it has several */
    for (size_t i = 0; i < profile->nodes.count; i++) {
        struct node *node = &profile->nodes.items[i];
        if (node->state == MENTIONED)
            return PROFDB_BAD_INPUT("a node is a parent or a child, but is never defined");
        PROFDB_TRY(add_function(profile, node));
        if (node->function == PROFDB_NONE || !node->column)
            continue;
        PROFDB_TRY(PROFDB_EXTEND(&columns, (size_t)node->function + 1));
        int64_t *column = &columns.items[node->function];
        if (!*column) {
            *column = node->column;
        } else if (*column > 0 && *column != node->column) {
            *column = -1;
            PROFDB_TRY(profdb_sink_routine(
                profile->sink, "name that one short line defines twice: kept as one function", 1));
        }
    }
    return NULL;
}

/* Goes up from each node to one that has its path already, and makes the paths on the way back. */
static profdb_error *find_paths(struct profdb_v8 *profile)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) pending = {0};
    struct node *nodes = profile->nodes.items;
    for (uint32_t i = 0; i < profile->nodes.count; i++) {
        uint32_t at = i;
        for (; at != PROFDB_NONE && nodes[at].state != HAS_PATH; at = nodes[at].parent) {
            if (nodes[at].state == VISITING)
                return PROFDB_BAD_INPUT("a node is its own ancestor");
            nodes[at].state = VISITING;
            PROFDB_TRY(PROFDB_PUSH(&pending, at));
        }
        uint32_t path = at == PROFDB_NONE ? PROFDB_NONE : nodes[at].path;
        for (; pending.count; pending.count--) {
            struct node *node = &nodes[PROFDB_LAST(&pending)];
            if (node->function != PROFDB_NONE)
                PROFDB_TRY(profdb_sink_path(profile->sink, path, node->function, &path));
            node->path = path;
            node->state = HAS_PATH;
        }
    }
    return NULL;
}

/* ---- The samples ---- */

static profdb_error *add_cost(struct profdb_v8 *profile, uint32_t node, uint32_t metric,
                              int64_t cost, enum profdb_sample_timing timing)
{
    profile->sample.timing = timing;
    profile->sample.path = profile->nodes.items[node].path;
    profile->sample.metric = metric;
    profile->sample.self = cost;
    /* A sample of the root is left out, and counted for one of its metrics only. */
    if (profile->sample.path == PROFDB_NONE && metric != profile->samples)
        return NULL;
    return profdb_sampled_add(profile->sink, &profile->sample);
}

/* Spools each sample with its time. One that has none only counts in `samples`. */
static profdb_error *pair_lists(struct profdb_v8 *profile, struct profdb_spool *timeline)
{
    struct profdb_record sample = {.key = profile->start == PROFDB_UNKNOWN ? 0 : profile->start};
    int64_t line = 0, next_line = 0;
    sample.payload = PROFDB_BYTES(line);
    for (PROFDB_EACH_RECORD(record, profile->lists)) {
        int64_t value;
        memcpy(&value, record->payload.data, sizeof value);
        if (record->rank == LINES) {
            next_line = value;
        } else if (record->rank == SAMPLES) {
            line = next_line;
            next_line = 0;
            sample.tag = profdb_map_get(&profile->by_id, (uint64_t)value);
            if (sample.tag == PROFDB_NONE)
                return PROFDB_BAD_INPUT("node %" PRId64 " is sampled but never defined", value);
            if (record->key >= profile->lengths[DELTAS])
                PROFDB_TRY(
                    add_cost(profile, sample.tag, profile->samples, 1, PROFDB_SAMPLE_UNTIMED));
        } else if (record->key < profile->lengths[SAMPLES]) {
            if (profile->timestamps)
                sample.key = value;
            else
                PROFDB_TRY(profdb_number_add(&sample.key, value));
            PROFDB_TRY(profdb_spool_add(timeline, &sample));
        } else if (profile->timestamps) {
            profile->end = value;
        }
    }
    return NULL;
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
    profile->sample.time = start;
    PROFDB_TRY(add_cost(profile, sample->tag, profile->samples, 1, PROFDB_SAMPLE_INSTANT));
    return add_cost(profile, sample->tag, profile->wall, duration, PROFDB_SAMPLE_LASTING);
}

/* Joins the spans if they meet, and otherwise keeps the new one. */
static void cover(struct profdb_v8_span *covered, struct profdb_v8_span added)
{
    if (added.from <= covered->to && covered->from <= added.to) {
        added.from = MIN(added.from, covered->from);
        added.to = MAX(added.to, covered->to);
    }
    *covered = added;
}

static profdb_error *add_samples(struct profdb_v8 *profile, struct profdb_v8_span *covered)
{
    PROFDB_AUTO(spool) struct profdb_spool *timeline = NULL;
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(profile->sink), &timeline));
    PROFDB_TRY(pair_lists(profile, timeline));
    struct profdb_record last = {.tag = PROFDB_NONE};
    struct profdb_v8_span span = {0};
    for (PROFDB_EACH_RECORD(next, timeline)) {
        if (last.tag == PROFDB_NONE)
            span.from = next->key;
        else
            PROFDB_TRY(add_timed(profile, &last, next->key, *covered));
        last = *next;
        profdb_record_split(next, &profile->sample.line, sizeof profile->sample.line);
    }
    if (last.tag == PROFDB_NONE)
        return NULL;
    bool reaches_end =
        profile->start != PROFDB_UNKNOWN && profile->end > last.key && has_all_times(profile);
    /* Some writers of the old layout take their seconds from another clock than the timestamps. */
    reaches_end &= !profile->timestamps || profile->start <= span.from;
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
            PROFDB_TRY(add_cost(profile, i, profile->samples, profile->nodes.items[i].hits,
                                PROFDB_SAMPLE_UNTIMED));
    return NULL;
}

profdb_error *profdb_v8_store(struct profdb_v8 *profile, uint32_t thread,
                              struct profdb_v8_span *covered)
{
    if (profile->old_layout) {
        profile->start = profile->start_if_seconds;
        profile->end = profile->end_if_seconds;
    }
    PROFDB_TRY(add_functions(profile));
    PROFDB_TRY(find_paths(profile));
    profile->sample = (struct profdb_sample){.thread = thread, .calls = PROFDB_UNKNOWN};
    if (profile->lengths[DELTAS])
        PROFDB_TRY(profdb_sampled_metric(profile->sink, "wall", "ns", &profile->wall));
    PROFDB_TRY(profdb_sampled_metric(profile->sink, profile->of_heap ? "bytes" : "samples",
                                     profile->of_heap ? "bytes" : "count", &profile->samples));
    return profile->lengths[SAMPLES] ? add_samples(profile, covered) : add_hits(profile);
}
