/* gprof's text, GNU or BSD: a flat profile, a call graph, or both, with or without explanations.
 *
 *                     0.01    0.11       1/1           main [6]            a caller
 *     [9]      7.4    0.01    0.11       1+40      bundle_cost [9]         the function
 *                     0.00    0.11      21/160         price_of [4]        a callee
 *
 * Only self costs and counts of calls were measured. gprof works out the other columns from those
 * and rounds them, so they are passed over, and worked out again as for gmon.out. Functions are
 * told apart by [index], and only the closing index says which file a static one is in.
 */
#include "base/intern.h"
#include "base/number.h"
#include "import/format.h"
#include "import/head.h"
#include "store/run/graph.h"

enum section {
    PROSE,
    FLAT_HEAD,
    FLAT,
    GRAPH_HEAD,
    GRAPH,
    INDEX,
};

/* A row of either table. */
struct function {
    uint32_t name, file; /* in `texts`; the file may be PROFDB_NONE */
    int64_t calls, self;
    int64_t calls_listed; /* on the lines that name its callers */
    uint32_t vertex;
    bool expects_entry; /* another function calls it, and its index is in square brackets */
    bool in_index;
};

struct arc {
    uint32_t caller, callee;
    int64_t calls;
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_graph_target target;
    enum section section;
    struct profdb_buffer unit; /* empty for seconds */
    int power;                 /* of ten, from a "(K)" under the headings */
    struct profdb_intern texts;
    PROFDB_ARRAY(struct function) functions, flat;
    PROFDB_ARRAY(struct arc) arcs, callers; /* callers wait for the function that they are above */
    struct profdb_map function_by_index, arc_by_ends;
    struct profdb_map last_context; /* by the sink's function, which several rows may be */
    uint32_t primary; /* the function that the entry is about, once its line has been read */
    bool in_entry, in_cycle_entry, graph_seen;
    bool awaits_index; /* gprof's own heading of the call graph has come, and its index has not */
    double percent;    /* of the time, in the flat profile's rows so far */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_buffer_cleanup(&reader->unit);
    profdb_intern_cleanup(&reader->texts);
    free(reader->functions.items);
    free(reader->flat.items);
    free(reader->arcs.items);
    free(reader->callers.items);
    profdb_map_cleanup(&reader->function_by_index);
    profdb_map_cleanup(&reader->arc_by_ends);
    profdb_map_cleanup(&reader->last_context);
}

/* ---- Pieces of a line: each is taken off only if it is there ---- */

static bool take_time(const struct reader *reader, struct profdb_text *line, int64_t *time)
{
    struct profdb_text rest = *line, word = profdb_text_word(&rest);
    if (!profdb_text_contains(word, ".") ||
        !profdb_number_scaled(word, reader->unit.length || reader->power ? reader->power : 9, time))
        return false;
    *line = rest;
    return true;
}

/* "3", "3/291" (3 of them) or "1+40" (41). */
static bool take_calls(struct profdb_text *line, int64_t *calls)
{
    struct profdb_text rest = *line, first = profdb_text_word(&rest), second = profdb_text_of("0");
    bool sum = profdb_text_split(first, "+", &first, &second);
    profdb_text_split(first, "/", &first, &second);
    int64_t count, more;
    if (!profdb_number_integer(first, &count) || !profdb_number_integer(second, &more) ||
        count < 0 || more < 0 || (sum && __builtin_add_overflow(count, more, &count)))
        return false;
    *calls = count;
    *line = rest;
    return true;
}

/* "[7]", or "(7)" for a function whose own entry is not printed. */
static bool is_index(struct profdb_text word, int64_t *index)
{
    return word.length > 2 &&
           ((word.data[0] == '[' && word.data[word.length - 1] == ']') ||
            (word.data[0] == '(' && word.data[word.length - 1] == ')')) &&
           profdb_number_integer((struct profdb_text){word.data + 1, word.length - 2}, index);
}

/* Leaves the name of "name <cycle 1> [7]", and says whether it had an index. */
static bool take_suffixes(struct profdb_text *name, int64_t *index)
{
    struct profdb_text before, last;
    *name = profdb_text_trim(*name);
    bool indexed = profdb_text_split_last(*name, " ", &before, &last) && is_index(last, index);
    if (indexed)
        *name = profdb_text_trim(before);
    if (profdb_text_ends(*name, ">") && profdb_text_split_last(*name, " <cycle ", &before, &last))
        *name = profdb_text_trim(before);
    return indexed;
}

static profdb_error *bad_row(struct profdb_text line, const char *table)
{
    return PROFDB_BAD_INPUT("'%.*s' is not a row of gprof's %s", PROFDB_SHOW(line), table);
}

/* ---- The tables ---- */

/* "% cumulative self [calls self/call total/call] name". `is_row` is false for any other line. */
static profdb_error *read_flat_row(struct reader *reader, struct profdb_text line, bool *is_row)
{
    struct function row = {.file = PROFDB_NONE, .calls = PROFDB_UNKNOWN};
    int64_t unused;
    double percent = 0;
    struct profdb_text first = profdb_text_word(&line);
    *is_row = profdb_number_is_decimal(first) && profdb_number_real(first, &percent) &&
              take_time(reader, &line, &unused) && take_time(reader, &line, &row.self);
    for (int means = *is_row && take_calls(&line, &row.calls) ? 2 : 0; means; means--)
        *is_row &= profdb_number_is_decimal(profdb_text_word(&line));
    take_suffixes(&line, &unused);
    *is_row &= line.length > 0;
    if (!*is_row)
        return NULL;
    reader->percent += percent;
    PROFDB_TRY(profdb_intern_add(&reader->texts, line, &row.name));
    return PROFDB_PUSH(&reader->flat, row);
}

static profdb_error *find_function(struct reader *reader, int64_t index, struct profdb_text name,
                                   uint32_t *number)
{
    struct function function = {.file = PROFDB_NONE,
                                .calls = PROFDB_UNKNOWN,
                                .self = PROFDB_UNKNOWN,
                                .calls_listed = PROFDB_UNKNOWN};
    PROFDB_TRY(profdb_intern_add(&reader->texts, name, &function.name));
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&reader->function_by_index, (uint64_t)index, &reader->functions,
                                   number, function));
    return reader->functions.items[*number].name == function.name
               ? NULL
               : PROFDB_BAD_INPUT("[%lld] is the index of two functions", (long long)index);
}

/* An arc is listed twice, under its caller and above its callee. */
static profdb_error *add_arc(struct reader *reader, struct arc arc)
{
    uint64_t ends = profdb_map_pair(arc.caller, arc.callee);
    if (profdb_map_get(&reader->arc_by_ends, ends) != PROFDB_NONE)
        return NULL;
    PROFDB_TRY(profdb_map_put(&reader->arc_by_ends, ends, 0));
    PROFDB_TRY(profdb_number_add(&reader->functions.items[arc.callee].calls_listed, arc.calls));
    return PROFDB_PUSH(&reader->arcs, arc);
}

static profdb_error *set_primary(struct reader *reader, uint32_t number, int64_t calls,
                                 int64_t self)
{
    struct function *function = &reader->functions.items[number];
    if (function->self != PROFDB_UNKNOWN || reader->primary != PROFDB_NONE)
        return PROFDB_BAD_INPUT("a function has two entries, or an entry two functions; import "
                                "each report of gprof as a file of its own");
    function->calls = calls;
    function->self = self;
    reader->primary = number;
    for (size_t i = 0; i < reader->callers.count; i++) {
        reader->callers.items[i].callee = number;
        PROFDB_TRY(add_arc(reader, reader->callers.items[i]));
    }
    return NULL;
}

static profdb_error *read_graph_row(struct reader *reader, struct profdb_text line, bool *is_row)
{
    *is_row = true;
    if (profdb_text_starts(line, "-----")) {
        reader->in_entry = reader->in_cycle_entry = false;
        reader->primary = PROFDB_NONE;
        reader->callers.count = 0;
        return NULL;
    }
    if (profdb_text_is(line, "<spontaneous>"))
        return NULL;
    int64_t index, self = 0, children, calls = PROFDB_UNKNOWN;
    struct profdb_text rest = line;
    bool is_primary = is_index(profdb_text_word(&rest), &index) &&
                      profdb_number_is_decimal(profdb_text_word(&rest));
    if (is_primary)
        line = rest;
    bool timed = take_time(reader, &line, &self) && take_time(reader, &line, &children);
    bool counted = take_calls(&line, &calls), printed = profdb_text_ends(line, "]");
    *is_row = (is_primary ? timed : counted) && take_suffixes(&line, &index);
    if (!*is_row)
        return NULL;
    reader->in_entry = true;
    reader->in_cycle_entry |= profdb_text_starts(line, "<cycle ");
    if (reader->in_cycle_entry)
        return NULL;
    uint32_t number;
    PROFDB_TRY(find_function(reader, index, line, &number));
    if (is_primary)
        return set_primary(reader, number, calls, self);
    if (reader->primary == PROFDB_NONE)
        return PROFDB_PUSH(&reader->callers, (struct arc){number, PROFDB_NONE, calls});
    reader->functions.items[number].expects_entry |= printed && number != reader->primary;
    return add_arc(reader, (struct arc){reader->primary, number, calls});
}

/* The index's columns run together, so look for each known "[7] name" followed by " (file)". */
static profdb_error *read_index_row(struct reader *reader, struct profdb_text line)
{
    for (struct profdb_text word, file; (word = profdb_text_word(&line)).length;) {
        const char *bracket = memrchr(word.data, '[', word.length);
        if (bracket) /* a wide index can touch the name before it */
            word = profdb_text_between(bracket, word.data + word.length);
        int64_t index;
        uint32_t number = is_index(word, &index)
                              ? profdb_map_get(&reader->function_by_index, (uint64_t)index)
                              : PROFDB_NONE;
        if (number == PROFDB_NONE)
            continue;
        struct function *function = &reader->functions.items[number];
        function->in_index = true;
        struct profdb_text rest = profdb_text_trim(line);
        if (profdb_text_strip_prefix(&rest,
                                     profdb_intern_text(&reader->texts, function->name).data) &&
            profdb_text_strip_prefix(&rest, " (") && profdb_text_split(rest, ")", &file, &rest) &&
            !profdb_number_integer(file, &index))
            PROFDB_TRY(profdb_intern_add(&reader->texts, file, &function->file));
    }
    return NULL;
}

static enum section section_opened_by(struct profdb_text line)
{
    struct profdb_text first = profdb_text_word(&line);
    if (profdb_text_is(first, "index") && profdb_text_contains(line, "%") &&
        profdb_text_contains(line, " self ") && profdb_text_contains(line, "called"))
        return GRAPH_HEAD;
    if (profdb_text_is(first, "Index") && profdb_text_is(line, " by function name"))
        return INDEX;
    if (profdb_text_is(first, "%"))
        first = profdb_text_word(&line);
    return profdb_text_is(first, "cumulative") && profdb_text_is(profdb_text_word(&line), "self")
               ? FLAT_HEAD
               : PROSE;
}

/* Simulators count something other than seconds, and may give it in thousands or millions. */
static profdb_error *read_heading(struct reader *reader, struct profdb_text line)
{
    struct profdb_text rest = line, first = profdb_text_word(&rest), unit = profdb_text_word(&rest);
    static const char *const multiples[] = {"(K)", "(M)", "(G)"};
    for (int i = 0; i < (int)PROFDB_COUNT(multiples); i++)
        if (profdb_text_is(first, multiples[i]))
            reader->power = 3 * (i + 1);
    if (profdb_number_is_decimal(first) || profdb_text_starts(first, "["))
        return bad_row(line, reader->section == FLAT_HEAD ? "flat profile" : "call graph");
    if (reader->section == FLAT_HEAD && profdb_text_ends(line, "name") &&
        !profdb_text_is(unit, "seconds") && !reader->unit.length)
        profdb_buffer_append(&reader->unit, unit);
    return profdb_buffer_check(&reader->unit);
}

/* A table ends at the first line that is plainly prose. One that starts like a row is damage. */
static profdb_error *end_table(struct reader *reader, struct profdb_text line)
{
    if (reader->in_entry || profdb_is_digit(line.data[0]) || line.data[0] == '[')
        return bad_row(line, reader->section == FLAT ? "flat profile" : "call graph");
    reader->section = PROSE;
    return NULL;
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    enum section opened = section_opened_by(line);
    if (opened != PROSE) {
        if ((opened == FLAT_HEAD && reader->flat.count) ||
            (opened == GRAPH_HEAD && reader->graph_seen))
            return PROFDB_BAD_INPUT(
                "a second report starts here; import each as a file of its own");
        reader->section = opened;
        reader->graph_seen |= opened == GRAPH_HEAD;
        reader->in_entry = false;
        /* BSD's flat profile has the same heading as its call graph, but alone it has no index. */
        reader->awaits_index &= opened != INDEX && reader->graph_seen;
        return NULL;
    }
    reader->awaits_index |=
        profdb_text_starts(line, "granularity:") || profdb_text_is(line, "Call graph");
    bool flat = reader->section == FLAT_HEAD || reader->section == FLAT, is_row;
    if (reader->section == INDEX)
        return read_index_row(reader, line);
    if (reader->section == PROSE) {
        int64_t figure;
        struct profdb_text rest = line;
        bool row = (is_index(profdb_text_word(&rest), &figure) || profdb_is_digit(line.data[0])) &&
                   take_time(reader, &rest, &figure) && take_time(reader, &rest, &figure);
        return row ? PROFDB_BAD_INPUT("a row of figures comes with no table heading above it, or "
                                      "after a line that is not a row")
                   : NULL;
    }
    PROFDB_TRY(flat ? read_flat_row(reader, line, &is_row) : read_graph_row(reader, line, &is_row));
    if (is_row)
        reader->section = flat ? FLAT : GRAPH;
    else if (reader->section == FLAT_HEAD || reader->section == GRAPH_HEAD)
        return read_heading(reader, line);
    return is_row ? NULL : end_table(reader, line);
}

/* ---- Filling the graph ---- */

/* gprof -l has a row for each line of a function: "parse (app.c:12 @ 11f9)". */
static bool unpack_source_line(struct profdb_text text, struct profdb_identity *frame)
{
    struct profdb_text address, name, file, line;
    uint64_t number;
    if (!profdb_text_strip_suffix(&text, ")") ||
        !profdb_text_split_last(text, " @ ", &text, &address) ||
        !profdb_number_hex(address, &number) || !profdb_text_split_last(text, ":", &text, &line) ||
        !profdb_text_split_last(text, " (", &name, &file))
        return false;
    *frame = (struct profdb_identity){.name = name, .file = file};
    return true;
}

/* Rows of one name are one function, but each has a vertex of its own. The rows that gprof -l
 * prints for a function's lines share one. */
static profdb_error *add_vertex(struct reader *reader, struct function *function, bool flat)
{
    struct profdb_text name = profdb_intern_text(&reader->texts, function->name);
    struct profdb_identity frame = profdb_frame_unpack(name);
    bool is_line = unpack_source_line(name, &frame);
    if (function->file != PROFDB_NONE && !frame.file.length)
        frame.file = profdb_intern_text(&reader->texts, function->file);
    uint32_t id;
    PROFDB_TRY(profdb_sink_function(reader->sink, &frame, &id));
    uint32_t last = profdb_map_get(&reader->last_context, id), context = is_line ? 0 : last + 1;
    flat &= !is_line || last == PROFDB_NONE;
    PROFDB_TRY(profdb_map_put(&reader->last_context, id, context));
    PROFDB_TRY(profdb_graph_vertex(reader->target.graph, reader->target.thread, id, context,
                                   &function->vertex));
    struct profdb_vertex_costs costs = {
        !flat && function->calls_listed > function->calls ? function->calls_listed
                                                          : function->calls,
        PROFDB_UNKNOWN, function->self, PROFDB_UNKNOWN, .flat = flat};
    return profdb_graph_add_to_vertex(reader->target.graph, function->vertex, reader->target.metric,
                                      &costs);
}

/* The graph leaves out entries that have neither time nor calls, or that it was asked to. The flat
 * profile fills in what it can. */
static profdb_error *add_vertices(struct reader *reader)
{
    PROFDB_AUTO(memory)
    struct name {
        const struct function *flat;
        bool in_graph;
    } *names = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(names, profdb_intern_count(&reader->texts)));
    for (size_t i = 0; i < reader->flat.count; i++)
        names[reader->flat.items[i].name].flat = &reader->flat.items[i];
    for (size_t i = 0; i < reader->functions.count; i++) {
        struct function *function = &reader->functions.items[i];
        struct name *name = &names[function->name];
        if (function->self == PROFDB_UNKNOWN && name->flat && !name->in_graph)
            function->self = name->flat->self;
        else if (function->self == PROFDB_UNKNOWN && function->calls_listed == PROFDB_UNKNOWN)
            function->self = 0;
        name->in_graph = true;
        PROFDB_TRY(add_vertex(reader, function, false));
    }
    for (size_t i = 0; i < reader->flat.count; i++)
        if (!names[reader->flat.items[i].name].in_graph)
            PROFDB_TRY(add_vertex(reader, &reader->flat.items[i], true));
    return NULL;
}

static profdb_error *fill_graph(struct reader *reader)
{
    if (!reader->functions.count && !reader->flat.count)
        return PROFDB_BAD_INPUT("gprof's tables are empty; build with -pg, and run for longer");
    bool seconds = !reader->unit.length && !reader->power;
    struct profdb_text name = reader->unit.length ? profdb_buffer_text(&reader->unit)
                                                  : profdb_text_of(seconds ? "cpu" : "cost");
    PROFDB_TRY(
        profdb_graph_target_start(reader->sink, name, seconds ? "ns" : "count", &reader->target));
    PROFDB_TRY(add_vertices(reader));
    for (size_t i = 0; i < reader->arcs.count; i++) {
        const struct arc *arc = &reader->arcs.items[i];
        struct profdb_edge_costs costs = {arc->calls, PROFDB_UNKNOWN, PROFDB_UNKNOWN,
                                          PROFDB_UNKNOWN};
        PROFDB_TRY(profdb_graph_add_to_edge(
            reader->target.graph, reader->functions.items[arc->caller].vertex,
            reader->functions.items[arc->callee].vertex, reader->target.metric, &costs));
    }
    return NULL;
}

/* Whether the place where the text stops shows that more was to come. */
static bool ends_early(const struct reader *reader)
{
    if (reader->in_entry || reader->awaits_index || reader->section == GRAPH_HEAD)
        return true;
    if (reader->section == FLAT) {
        /* Each row's share is rounded, and gprof credits a few samples to no function. */
        double least = 98 - 0.05 * (double)reader->flat.count;
        return reader->percent > 0 && reader->percent < least;
    }
    for (size_t i = 0; reader->section == INDEX && i < reader->functions.count; i++)
        if (reader->functions.items[i].expects_entry && !reader->functions.items[i].in_index)
            return true;
    return false;
}

static int64_t count_missing(const struct reader *reader)
{
    int64_t missing = 0;
    for (size_t i = 0; i < reader->functions.count; i++)
        missing += reader->functions.items[i].expects_entry &&
                   reader->functions.items[i].self == PROFDB_UNKNOWN;
    return missing;
}

static profdb_error *read_gprof(const struct profdb_source *source)
{
    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink, .primary = PROFDB_NONE};
    bool cut = false, unended = false, mid_sentence = false;
    for (struct profdb_text line; profdb_input_line(source->input, &line);) {
        line = profdb_text_trim(line);
        if (line.length)
            PROFDB_TRY(profdb_source_allow_cut(source, read_line(&reader, line), &cut));
        unended = source->input->line_unended && line.length;
        mid_sentence = unended && !profdb_text_ends(line, ".");
    }
    cut |= ends_early(&reader) || (reader.section == PROSE && mid_sentence);
    PROFDB_TRY(profdb_source_count_cut(source, cut));
    PROFDB_TRY(profdb_sink_repair(
        reader.sink, "last row with no line end, as in a file that ends early: kept it",
        !cut && unended && reader.section == FLAT));
    PROFDB_TRY(profdb_sink_repair(reader.sink, PROFDB_REPAIR_NO_ENTRY, count_missing(&reader)));
    return fill_graph(&reader);
}

static enum profdb_match recognise(struct profdb_text head)
{
    for (struct profdb_text line; profdb_head_line(&head, &line);) {
        enum section opened = section_opened_by(line);
        if (opened == FLAT_HEAD || opened == GRAPH_HEAD)
            return PROFDB_MATCH_CERTAIN;
    }
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_gprof_text = {
    .name = "gprof-text",
    .title = "gprof's text",
    .recognise = recognise,
    .read = read_gprof,
};
