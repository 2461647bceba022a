/* Profiny's profiny.out: a line for each scope, with a tab for each level.
 *
 *     shop.cpp:price_of:4:USD  T:0.000805461  #:1  %:62.5     with Boost's timers
 *     price_of:4:USD  T(s):0.000805461  #:1  A(ms):0.805461   without
 *
 * A file with no indented line is taken for a flat profile, whose totals may overlap in any way.
 */
#include "base/intern.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "import/head.h"
#include "import/sampled.h"
#include "store/run/graph.h"

#include <inttypes.h>
#include <stdio.h>

enum metric {
    WALL,
    CPU,
    METRIC_COUNT
};

struct line {
    struct profdb_text name;
    size_t indent;
    int64_t calls;
    int64_t totals[METRIC_COUNT]; /* ns; CPU is unknown in the dialect without Boost */
};

struct scope {
    uint32_t function;
    uint32_t id; /* in the reader's `ids`, or PROFDB_NONE */
    size_t depth;
    int64_t calls;
    int64_t totals[METRIC_COUNT];
    int64_t selves[METRIC_COUNT];
};

struct reader {
    struct profdb_sink *sink;
    PROFDB_ARRAY(struct scope) scopes;
    struct profdb_intern ids;
    size_t indent_step; /* 0 until a line is indented */
    size_t metric_count;
    uint32_t metrics[METRIC_COUNT];
};

static void profdb_reader_cleanup(struct reader *reader)
{
    free(reader->scopes.items);
    profdb_intern_cleanup(&reader->ids);
}

/* ---- Lines ---- */

/* Takes the last word off `rest`, if it starts with `label`, and gives the remainder of it. */
static bool take_field(struct profdb_text *rest, const char *label, struct profdb_text *value)
{
    struct profdb_text before;
    *value = profdb_last_word(*rest, &before);
    if (!profdb_text_strip_prefix(value, label))
        return false;
    *rest = before;
    return true;
}

/* `use` is a percentage of the wall time, and is not a number where that is 0. Boost's CPU clock
 * ticks far more slowly than the microseconds that this rounds to. */
static bool cpu_time(int64_t wall, struct profdb_text use, int64_t *cpu)
{
    double percent = 0;
    if (wall && !profdb_number_real(use, &percent))
        return false;
    double microseconds = (double)wall * percent / 1e5 + 0.5;
    if (percent < 0 || microseconds > 1e15)
        return false;
    *cpu = (int64_t)microseconds * 1000;
    return true;
}

/* Reads from the right, since a name can hold anything. */
static bool parse_line(struct profdb_text text, struct line *line)
{
    *line = (struct line){.totals[CPU] = PROFDB_UNKNOWN};
    while (line->indent < text.length && profdb_is_space(text.data[line->indent]))
        line->indent++;
    struct profdb_text last, calls, seconds;
    bool boost = take_field(&text, "%:", &last);
    if ((!boost && !take_field(&text, "A(ms):", &last)) || !take_field(&text, "#:", &calls) ||
        !take_field(&text, boost ? "T:" : "T(s):", &seconds))
        return false;
    line->name = profdb_text_trim(text);
    return profdb_number_integer(calls, &line->calls) && line->calls >= 0 &&
           profdb_number_scaled(seconds, 9, &line->totals[WALL]) && line->totals[WALL] >= 0 &&
           (!boost || cpu_time(line->totals[WALL], last, &line->totals[CPU]));
}

/* Cuts "PLACE:LINE" or "PLACE:LINE:ID" around its first number. */
static bool split_at_line(struct profdb_text name, struct profdb_text *place, int64_t *line,
                          struct profdb_text *id)
{
    struct profdb_text rest = name, field;
    for (profdb_text_field(&rest, ':', &field); profdb_text_field(&rest, ':', &field);) {
        if (field.length && *field.data >= '1' && profdb_number_integer(field, line)) {
            *place = profdb_text_between(name.data, field.data - 1);
            *id = rest;
            return true;
        }
    }
    return false;
}

/* Cuts "FILE:FUNCTION" at its last colon that is not one of a pair. */
static bool split_file(struct profdb_text place, struct profdb_identity *frame)
{
    for (size_t at = place.length; at-- > 1;) {
        if (place.data[at] != ':')
            continue;
        if (place.data[at - 1] == ':') {
            at--;
            continue;
        }
        frame->file = (struct profdb_text){place.data, at};
        frame->name = (struct profdb_text){place.data + at + 1, place.length - at - 1};
        return true;
    }
    return false;
}

/* The macros write "FILE:function:line" with Boost and "function:line" without, then any ID. A
 * scope that was given a name stays whole, as far as it can be told from those. */
static struct profdb_identity unpack(const struct line *line, struct profdb_text *id)
{
    struct profdb_text name = line->name, place, tail;
    profdb_text_strip_prefix(&name, "RECURSIVE@");
    struct profdb_identity frame = {0};
    *id = (struct profdb_text){0};
    if (split_at_line(name, &place, &frame.line, &tail)) {
        frame.name = place;
        bool has_place = split_file(place, &frame) ? profdb_text_contains(frame.file, ".")
                                                   : line->totals[CPU] == PROFDB_UNKNOWN;
        bool spaced = profdb_text_contains(frame.name, " ") &&
                      !profdb_text_contains(frame.name, "operator ") &&
                      !profdb_text_contains(frame.name, "<");
        if (has_place && frame.name.length && !spaced) {
            *id = tail;
            return frame;
        }
    }
    return (struct profdb_identity){.name = name.length ? name : profdb_text_of("(anonymous)")};
}

/* An editor may have turned each tab into several spaces. */
static profdb_error *find_depth(struct reader *reader, size_t indent, size_t *depth)
{
    if (!reader->indent_step)
        reader->indent_step = indent;
    *depth = indent ? indent / reader->indent_step : 0;
    size_t deepest = reader->scopes.count ? PROFDB_LAST(&reader->scopes).depth + 1 : 0;
    if (*depth > deepest || *depth * reader->indent_step != indent)
        return PROFDB_BAD_INPUT("a scope is indented, but not one level under another");
    return NULL;
}

static profdb_error *add_scope(struct reader *reader, const struct line *line)
{
    size_t metric_count = line->totals[CPU] == PROFDB_UNKNOWN ? 1 : 2;
    if (reader->scopes.count && metric_count != reader->metric_count)
        return PROFDB_BAD_INPUT("this line and those before it are in different dialects");
    reader->metric_count = metric_count;
    struct scope scope = {.id = PROFDB_NONE, .calls = line->calls};
    memcpy(scope.totals, line->totals, sizeof scope.totals);
    PROFDB_TRY(find_depth(reader, line->indent, &scope.depth));
    struct profdb_text id;
    struct profdb_identity frame = unpack(line, &id);
    PROFDB_TRY(profdb_sink_function(reader->sink, &frame, &scope.function));
    if (id.data)
        PROFDB_TRY(profdb_intern_add(&reader->ids, id, &scope.id));
    return PROFDB_PUSH(&reader->scopes, scope);
}

/* Whether the last number of a line is sure to have all its digits. Profiny prints six, but for
 * trailing zeros. A mean that was cut no longer agrees with the time and the calls. */
static bool ends_in_whole_number(struct profdb_text text, const struct line *line)
{
    struct profdb_text last;
    if (take_field(&text, "A(ms):", &last)) {
        int64_t mean, expected = line->calls ? line->totals[WALL] / line->calls : 0;
        return profdb_number_scaled(last, 6, &mean) && mean >= expected - expected / 100000 - 1 &&
               mean - expected <= expected / 100000 + 1;
    }
    take_field(&text, "%:", &last);
    size_t digits = 0;
    for (size_t i = 0; i < last.length; i++)
        digits += profdb_is_digit(last.data[i]) && (digits || last.data[i] != '0');
    return digits >= 6;
}

static profdb_error *read_scopes(struct reader *reader, const struct profdb_source *source)
{
    for (struct profdb_text text; profdb_input_line(source->input, &text);) {
        struct line line;
        /* Profiny ends every line, but an editor may not. */
        bool unended = source->input->line_unended;
        if (parse_line(text, &line)) {
            PROFDB_TRY(add_scope(reader, &line));
            PROFDB_TRY(profdb_sink_repair(
                source->sink, "last line without its line break, as if the file ends early: kept",
                unended && !ends_in_whole_number(text, &line)));
        } else if (unended && reader->scopes.count) {
            PROFDB_TRY(profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, 1));
        } else if (profdb_text_trim(text).length) {
            if (reader->scopes.count || profdb_text_contains(text, " #:"))
                return PROFDB_BAD_INPUT("expected 'NAME  T:SECONDS  #:CALLS  %%:CPU' or 'NAME  "
                                        "T(s):SECONDS  #:CALLS  A(ms):MEAN'");
            PROFDB_TRY(profdb_sink_repair(reader->sink, "line above the first scope: skipped", 1));
        }
    }
    return NULL;
}

/* ---- A call graph ---- */

struct sum {
    int64_t cost, count;
};

/* The parent of the next scope at one depth: its path, and the length of its attributes. */
struct level {
    uint32_t path;
    size_t attrs_length;
};

/* Goes through the scopes backwards, so that a scope's children have been added up before it. */
static profdb_error *find_self_costs(struct reader *reader, enum metric metric)
{
    PROFDB_AUTO(memory) struct sum *levels = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(levels, reader->scopes.count));
    for (size_t i = reader->scopes.count; i-- > 0;) {
        struct scope *scope = &reader->scopes.items[i];
        struct sum *siblings = &levels[scope->depth];
        struct sum *children = siblings + 1;
        /* Six digits are printed of each of the two numbers that a CPU time comes from. */
        int64_t rounding = children->cost / 25000 + (children->count + 1) * 1000;
        PROFDB_TRY(profdb_sampled_self(reader->sink, &scope->totals[metric], children->cost,
                                       rounding, &scope->selves[metric]));
        children->cost = children->count = 0;
        siblings->count++;
        PROFDB_TRY(profdb_number_add(&siblings->cost, scope->totals[metric]));
    }
    return NULL;
}

/* Adds a scope's ID to the members, by depth, that `attrs` holds for its ancestors. */
static profdb_error *append_id(const struct reader *reader, const struct scope *scope,
                               struct profdb_buffer *attrs)
{
    struct profdb_text id = profdb_intern_text(&reader->ids, scope->id);
    char depth[24];
    snprintf(depth, sizeof depth, "%zu", scope->depth);
    profdb_json_put_object(attrs, depth);
    bool not_utf8 = false;
    int64_t number;
    char canonical[24] = "";
    if (profdb_number_integer(id, &number))
        snprintf(canonical, sizeof canonical, "%" PRId64, number);
    if (id.length && profdb_text_is(id, canonical))
        profdb_json_put_raw(attrs, "id", id);
    else
        not_utf8 = profdb_json_put_text(attrs, "id", id);
    profdb_json_end_object(attrs);
    return profdb_sink_repair(reader->sink, PROFDB_REPAIR_NOT_UTF8, not_utf8);
}

static profdb_error *add_call_graph(struct reader *reader, struct profdb_sample *sample)
{
    PROFDB_AUTO(memory) struct level *levels = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(levels, reader->scopes.count));
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = {0};
    for (size_t metric = 0; metric < reader->metric_count; metric++)
        PROFDB_TRY(find_self_costs(reader, (enum metric)metric));
    for (size_t i = 0; i < reader->scopes.count; i++) {
        const struct scope *scope = &reader->scopes.items[i];
        struct level *level = &levels[scope->depth];
        PROFDB_TRY(profdb_sink_path(reader->sink, scope->depth ? level->path : PROFDB_NONE,
                                    scope->function, &sample->path));
        profdb_buffer_truncate(&attrs, level->attrs_length);
        if (scope->id != PROFDB_NONE)
            PROFDB_TRY(append_id(reader, scope, &attrs));
        level[1].path = sample->path;
        level[1].attrs_length = attrs.length;
        profdb_json_end_object(&attrs);
        PROFDB_TRY(profdb_buffer_check(&attrs));
        sample->frame_attrs = profdb_buffer_text(&attrs);
        sample->calls = scope->calls;
        for (size_t metric = 0; metric < reader->metric_count; metric++) {
            sample->metric = reader->metrics[metric];
            sample->self = scope->selves[metric];
            PROFDB_TRY(profdb_sink_sample(reader->sink, sample));
        }
    }
    return NULL;
}

/* ---- A flat profile ---- */

static profdb_error *add_flat_profile(const struct reader *reader, uint32_t thread)
{
    struct profdb_graph *graph;
    PROFDB_TRY(profdb_sink_graph(reader->sink, &graph));
    for (size_t i = 0; i < reader->scopes.count; i++) {
        const struct scope *scope = &reader->scopes.items[i];
        /* Scopes of one function with different IDs may be nested, so their totals stay apart. */
        uint32_t vertex, context = scope->id == PROFDB_NONE ? 0 : scope->id + 1;
        PROFDB_TRY(profdb_graph_vertex(graph, thread, scope->function, context, &vertex));
        PROFDB_TRY(profdb_sink_routine(reader->sink,
                                       "scope with an ID in a flat profile: added to its function",
                                       context > 0));
        for (size_t metric = 0; metric < reader->metric_count; metric++) {
            struct profdb_vertex_costs costs = {.calls = scope->calls,
                                                .outermost = PROFDB_UNKNOWN,
                                                .self = PROFDB_UNKNOWN,
                                                .total = scope->totals[metric],
                                                .flat = true};
            PROFDB_TRY(profdb_graph_add_to_vertex(graph, vertex, reader->metrics[metric], &costs));
        }
    }
    return NULL;
}

static profdb_error *read_profiny(const struct profdb_source *source)
{
    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink};
    PROFDB_TRY(read_scopes(&reader, source));
    if (!reader.scopes.count)
        return PROFDB_BAD_INPUT("the file holds no scopes");
    PROFDB_TRY(profdb_sampled_metric(source->sink, "wall", "ns", &reader.metrics[WALL]));
    if (reader.metric_count > CPU)
        PROFDB_TRY(profdb_sampled_metric(source->sink, "cpu", "ns", &reader.metrics[CPU]));
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(source->sink, NULL, NULL, &sample));
    return reader.indent_step ? add_call_graph(&reader, &sample)
                              : add_flat_profile(&reader, sample.thread);
}

static enum profdb_match recognise(struct profdb_text head)
{
    struct profdb_text text, value;
    for (int lines = 0; lines < 16 && profdb_head_line(&head, &text); lines++)
        if ((take_field(&text, "%:", &value) || take_field(&text, "A(ms):", &value)) &&
            take_field(&text, "#:", &value))
            return PROFDB_MATCH_CERTAIN;
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_profiny = {
    .name = "profiny", .title = "Profiny", .recognise = recognise, .read = read_profiny};
