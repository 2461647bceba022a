/* The callgrind format, as Valgrind, Xdebug and ruby-prof write it.
 *
 *     events: Ir
 *     fn=(1) main
 *     10 5                  5 instructions in main itself, at line 10
 *     cfn=(2) parse
 *     calls=3 40
 *     11 90                 3 calls of parse, which took 90 in all
 *
 * Positions are passed over, so lines under fi= and fe= stay with their function. A function may
 * have many blocks, which add up. Memory follows the functions and edges, not the file's length.
 */
#include "base/number.h"
#include "import/callgrind/functions.h"
#include "import/format.h"
#include "import/head.h"

/* A function as the file gives it. The texts are numbered by the reader's tables of names. */
struct place {
    uint32_t name, file, object;
    int64_t line; /* of definition, which only our own exports give */
};

enum producer {
    OTHER,
    VALGRIND,
    CACHEGRIND,
    RUBY_PROF,
    XDEBUG,
    PROFDB,
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_graph *graph;
    enum producer producer;
    struct profdb_callgrind_names function_names, files, objects;
    struct profdb_intern contexts, places;       /* a place's number is its index in `functions` */
    struct profdb_intern stems, stems_by_thread; /* names without their depth of recursion */
    struct profdb_buffer pid, tid, command;
    struct profdb_callgrind_functions functions;
    struct profdb_callgrind_events events;
    size_t position_count;
    uint32_t thread;
    struct place here, target; /* parts of the target are PROFDB_NONE until given */
    uint32_t inlined_file;
    uint32_t caller, callee; /* in `functions`; after a callee comes the cost of its call */
    int64_t calls, negative_costs;
    bool in_root_block; /* our own exports have a block that only calls each root */
    bool awaits_line;   /* in those, a block's first cost gives its line of definition */
    bool uncounted, estimated;
    bool has_fl;      /* without any fl= line, fi= gives the file of the next function */
    bool closed;      /* the line that the producer ends a file with has been read */
    bool awaits_cost; /* the latest line names something, and no cost has followed */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_callgrind_names_cleanup(&reader->function_names);
    profdb_callgrind_names_cleanup(&reader->files);
    profdb_callgrind_names_cleanup(&reader->objects);
    profdb_callgrind_names_cleanup(&reader->events.units);
    profdb_intern_cleanup(&reader->contexts);
    profdb_intern_cleanup(&reader->places);
    profdb_intern_cleanup(&reader->stems);
    profdb_intern_cleanup(&reader->stems_by_thread);
    profdb_buffer_cleanup(&reader->pid);
    profdb_buffer_cleanup(&reader->tid);
    profdb_buffer_cleanup(&reader->command);
    profdb_callgrind_functions_cleanup(&reader->functions);
}

static profdb_error *start_thread(struct reader *reader)
{
    PROFDB_TRY(profdb_buffer_check(&reader->pid));
    PROFDB_TRY(profdb_buffer_check(&reader->tid));
    PROFDB_TRY(profdb_buffer_check(&reader->command));
    struct profdb_text pid = profdb_buffer_text(&reader->pid);
    PROFDB_TRY(profdb_sink_graph(reader->sink, &reader->graph));
    PROFDB_TRY(
        profdb_sink_thread(reader->sink, pid, profdb_buffer_text(&reader->tid), &reader->thread));
    if (!reader->command.length)
        return NULL;
    return profdb_sink_name_process(reader->sink, pid, profdb_buffer_text(&reader->command));
}

static profdb_error *find_function(struct reader *reader, struct place place, uint32_t *number)
{
    if (reader->thread == PROFDB_NONE)
        PROFDB_TRY(start_thread(reader));
    int64_t key[] = {place.name, place.file, place.object, place.line, reader->thread};
    PROFDB_TRY(profdb_intern_add(&reader->places, PROFDB_BYTES(key), number));
    if (*number < reader->functions.all.count)
        return NULL;
    struct profdb_text written = profdb_intern_text(&reader->function_names.texts, place.name);
    struct profdb_identity frame = {written, profdb_callgrind_place(&reader->files, place.file),
                                    profdb_callgrind_place(&reader->objects, place.object),
                                    place.line};
    struct profdb_text suffix = profdb_callgrind_context(&frame.name, reader->producer == VALGRIND);
    /* Our own exports tell namesakes apart by adding the line to the name. */
    struct profdb_text plain = frame.name;
    int64_t line;
    if (place.line && profdb_frame_take_line(&plain, &line) && line == place.line)
        frame.name = plain;
    bool nested =
        suffix.length && profdb_is_digit(*suffix.data) && !profdb_text_starts(suffix, "0x");
    struct profdb_callgrind_function function = {.file = place.file,
                                                 .entry = *number,
                                                 .nested = nested,
                                                 .calls = PROFDB_UNKNOWN,
                                                 .outermost = PROFDB_UNKNOWN};
    reader->functions.marks_recursion |= nested && reader->producer == VALGRIND;
    uint32_t id, context, stem;
    PROFDB_TRY(profdb_intern_add(&reader->stems, profdb_callgrind_without_depth(written), &stem));
    uint64_t in_thread = profdb_map_pair(reader->thread, stem);
    PROFDB_TRY(
        profdb_intern_add(&reader->stems_by_thread, PROFDB_BYTES(in_thread), &function.name));
    PROFDB_TRY(profdb_intern_add(&reader->contexts, suffix, &context));
    PROFDB_TRY(profdb_sink_function(reader->sink, &frame, &id));
    PROFDB_TRY(profdb_graph_vertex(reader->graph, reader->thread, id, context, &function.vertex));
    PROFDB_TRY(PROFDB_PUSH(&reader->functions.all, function));
    return profdb_callgrind_functions_extend_sums(&reader->functions, &reader->events);
}

/* ---- Header lines ---- */

/* ruby-prof writes no 'creator:' line, and one of these as its only event. */
static bool is_ruby_measure(struct profdb_text events)
{
    static const char *const measures[] = {"wall_time", "process_time", "allocations", "memory"};
    for (size_t i = 0; i < PROFDB_COUNT(measures); i++)
        if (profdb_text_is(events, measures[i]))
            return true;
    return false;
}

static profdb_error *read_events(struct reader *reader, struct profdb_text names)
{
    struct profdb_callgrind_events *events = &reader->events;
    events->count = 0;
    reader->closed = false;
    if (reader->producer == OTHER && is_ruby_measure(names))
        reader->producer = RUBY_PROF;
    for (struct profdb_text name; (name = profdb_text_word(&names)).length;) {
        PROFDB_TRY(
            profdb_callgrind_events_add(events, reader->sink, name, reader->producer == XDEBUG));
        PROFDB_TRY(profdb_callgrind_functions_extend_sums(&reader->functions, events));
    }
    return NULL;
}

static profdb_error *check_totals(struct reader *reader, struct profdb_text totals)
{
    bool differ = false;
    for (size_t i = 0; i < reader->events.count; i++) {
        struct profdb_text word = profdb_text_word(&totals);
        int64_t total = 0;
        if (word.length)
            PROFDB_TRY(profdb_callgrind_number(word, &total));
        differ |= total != reader->events.items[i].self_sum / reader->events.items[i].scale;
    }
    return profdb_sink_repair(reader->sink,
                              "'totals:' line that the costs do not add up to: kept the costs",
                              differ && !reader->negative_costs);
}

static void set_thread_part(struct reader *reader, struct profdb_buffer *part,
                            struct profdb_text value)
{
    profdb_buffer_set(part, value);
    reader->thread = reader->caller = PROFDB_NONE;
}

static profdb_error *read_header(struct reader *reader, struct profdb_text key,
                                 struct profdb_text value)
{
    if (profdb_text_is_nocase(key, "events")) {
        return read_events(reader, value);
    } else if (profdb_text_is_nocase(key, "event")) {
        return profdb_callgrind_events_describe(&reader->events, value);
    } else if (profdb_text_is_nocase(key, "positions")) {
        for (reader->position_count = 0; profdb_text_word(&value).length;)
            reader->position_count++;
    } else if (profdb_text_is_nocase(key, "creator")) {
        reader->producer = profdb_text_starts(value, "callgrind") ? VALGRIND
                           : profdb_text_starts(value, "xdebug")  ? XDEBUG
                           : profdb_text_starts(value, "profdb")  ? PROFDB
                                                                  : OTHER;
        reader->functions.marks_recursion |= reader->producer == PROFDB;
    } else if (profdb_text_is_nocase(key, "version") && !profdb_text_starts(value, "0") &&
               !profdb_text_starts(value, "1")) {
        return PROFDB_BAD_INPUT("version %.*s of the callgrind format is not supported",
                                PROFDB_SHOW(value));
    } else if (profdb_text_is_nocase(key, "desc")) {
        if (reader->producer == OTHER && profdb_text_starts(value, "I1 cache:"))
            reader->producer = CACHEGRIND;
        /* Our own exports say what they had to make up. */
        reader->estimated |= profdb_text_is(value, "Costs: estimated");
        reader->uncounted |= profdb_text_is(value, "Calls: not recorded");
        reader->functions.marks_recursion &= !profdb_text_is(value, "Recursion: not marked");
    } else if (profdb_text_is_nocase(key, "pid")) {
        set_thread_part(reader, &reader->pid, value);
    } else if (profdb_text_is_nocase(key, "thread")) {
        set_thread_part(reader, &reader->tid, value);
    } else if (profdb_text_is_nocase(key, "cmd")) {
        set_thread_part(reader, &reader->command, value);
    } else if (profdb_text_is_nocase(key, "summary")) {
        reader->closed = reader->producer == XDEBUG || reader->producer == CACHEGRIND;
    } else if (profdb_text_is_nocase(key, "totals")) {
        reader->closed = true;
        return check_totals(reader, value);
    }
    return NULL;
}

/* ---- Body lines ---- */

static profdb_error *add_call(struct reader *reader, uint32_t metric, int64_t cost)
{
    struct profdb_callgrind_sums *sums = reader->functions.sums[metric].items;
    PROFDB_TRY(profdb_number_add(&sums[reader->callee].in, cost));
    if (reader->in_root_block)
        return NULL;
    PROFDB_TRY(profdb_number_add(&sums[reader->caller].out, cost));
    struct profdb_callgrind_edge edge = {reader->caller, reader->callee, metric, reader->calls,
                                         cost};
    return profdb_callgrind_functions_add_edge(&reader->functions, &edge);
}

static profdb_error *find_caller(struct reader *reader)
{
    reader->awaits_line = false;
    PROFDB_TRY(find_function(reader, reader->here, &reader->caller));
    reader->functions.all.items[reader->caller].has_block = true;
    return NULL;
}

static profdb_error *read_costs(struct reader *reader, struct profdb_text line)
{
    if (reader->awaits_line) {
        reader->here.line = profdb_callgrind_line(line);
        PROFDB_TRY(find_caller(reader));
    }
    if (!reader->events.count || (reader->caller == PROFDB_NONE && !reader->in_root_block))
        return PROFDB_BAD_INPUT("a cost comes before any '%s' line",
                                reader->events.count ? "fn=" : "events:");
    PROFDB_TRY(profdb_callgrind_skip_positions(reader->position_count, &line));
    bool is_call = reader->callee != PROFDB_NONE;
    if (reader->in_root_block && !is_call)
        return NULL;
    for (size_t i = 0; i < reader->events.count && (is_call || line.length); i++) {
        struct profdb_callgrind_event *event = &reader->events.items[i];
        struct profdb_text word = profdb_text_word(&line);
        int64_t cost = 0;
        if (word.length && !profdb_text_is(word, "."))
            PROFDB_TRY(profdb_callgrind_number(word, &cost));
        reader->negative_costs += cost < 0;
        if (__builtin_mul_overflow(cost < 0 ? 0 : cost, event->scale, &cost))
            return profdb_number_overflow();
        if (is_call) {
            PROFDB_TRY(add_call(reader, event->metric, cost));
            continue;
        }
        PROFDB_TRY(profdb_number_add(&event->self_sum, cost));
        PROFDB_TRY(profdb_number_add(
            &reader->functions.sums[event->metric].items[reader->caller].self, cost));
    }
    if (line.length && profdb_text_word(&line).length)
        return PROFDB_BAD_INPUT("a line has more costs than the 'events:' line has names");
    if (!reader->in_root_block)
        reader->functions.all.items[reader->caller].lines++;
    if (!is_call)
        return NULL;
    struct profdb_callgrind_function *callee = &reader->functions.all.items[reader->callee];
    reader->callee = PROFDB_NONE;
    callee->lines++;
    callee->called = true;
    callee->root |= reader->in_root_block;
    return profdb_number_add(&callee->calls, reader->calls);
}

/* A target's file and object hold for one call, and are otherwise those of the calling line. */
static profdb_error *start_call(struct reader *reader, struct profdb_text value)
{
    struct place target = reader->target;
    if (target.name == PROFDB_NONE)
        return PROFDB_BAD_INPUT("a 'calls=' line has no 'cfn=' line before it");
    PROFDB_TRY(profdb_callgrind_number(profdb_text_word(&value), &reader->calls));
    if (reader->uncounted)
        reader->calls = PROFDB_UNKNOWN;
    if (reader->producer == PROFDB)
        target.line = profdb_callgrind_line(value);
    if (target.file == PROFDB_NONE)
        target.file = reader->inlined_file;
    if (target.object == PROFDB_NONE)
        target.object = reader->here.object;
    reader->target.file = reader->target.object = PROFDB_NONE;
    return find_function(reader, target, &reader->callee);
}

static profdb_error *start_block(struct reader *reader, struct profdb_text name)
{
    PROFDB_TRY(profdb_callgrind_name(&reader->function_names, name, &reader->here.name));
    if (!reader->has_fl)
        reader->here.file = reader->inlined_file;
    reader->inlined_file = reader->here.file;
    reader->caller = PROFDB_NONE;
    reader->in_root_block =
        reader->producer == PROFDB &&
        profdb_text_is(profdb_callgrind_place(&reader->objects, reader->here.object), "(profdb)");
    reader->here.line = 0;
    reader->awaits_line = reader->producer == PROFDB && !reader->in_root_block;
    return reader->producer == PROFDB ? NULL : find_caller(reader);
}

/* Our own exports add "# outermost: CALLS COST..." for a function in a cycle, whose edges do not
 * determine those figures. */
static profdb_error *read_outermost(struct reader *reader, struct profdb_text line)
{
    PROFDB_TRY(profdb_callgrind_number(profdb_text_word(&line),
                                       &reader->functions.all.items[reader->caller].outermost));
    for (size_t i = 0; i < reader->events.count; i++) {
        int64_t *total =
            &reader->functions.sums[reader->events.items[i].metric].items[reader->caller].total;
        PROFDB_TRY(profdb_callgrind_number(profdb_text_word(&line), total));
    }
    return NULL;
}

static profdb_error *read_setting(struct reader *reader, struct profdb_text key,
                                  struct profdb_text value)
{
    uint32_t unused;
    reader->awaits_cost = true;
    if (profdb_text_is(key, "calls"))
        return start_call(reader, value);
    if (profdb_text_is(key, "cfn"))
        return profdb_callgrind_name(&reader->function_names, value, &reader->target.name);
    if (profdb_text_is(key, "cfi") || profdb_text_is(key, "cfl"))
        return profdb_callgrind_name(&reader->files, value, &reader->target.file);
    if (profdb_text_is(key, "cob"))
        return profdb_callgrind_name(&reader->objects, value, &reader->target.object);
    if (profdb_text_is(key, "fi") || profdb_text_is(key, "fe"))
        return profdb_callgrind_name(&reader->files, value, &reader->inlined_file);
    if (profdb_text_is(key, "fl")) {
        PROFDB_TRY(profdb_callgrind_name(&reader->files, value, &reader->here.file));
        reader->has_fl = true;
        reader->inlined_file = reader->here.file;
        return NULL;
    }
    if (profdb_text_is(key, "fn"))
        return start_block(reader, value);
    if (profdb_text_is(key, "ob"))
        return profdb_callgrind_name(&reader->objects, value, &reader->here.object);
    /* Jumps cost nothing, but their lines may define ids. */
    if (profdb_text_is(key, "jfi"))
        return profdb_callgrind_name(&reader->files, value, &unused);
    if (profdb_text_is(key, "jfn") || profdb_text_is(key, "frfn"))
        return profdb_callgrind_name(&reader->function_names, value, &unused);
    if (profdb_text_is(key, "jump") || profdb_text_is(key, "jcnd") || profdb_text_is(key, "rec"))
        return NULL;
    return PROFDB_BAD_INPUT("'%.*s=' is not part of the callgrind format", PROFDB_SHOW(key));
}

static profdb_error *read_line(struct reader *reader, struct profdb_text line)
{
    if (line.length && profdb_is_space(line.data[0]))
        line = profdb_text_trim(line);
    if (reader->producer == PROFDB && reader->caller != PROFDB_NONE &&
        profdb_text_strip_prefix(&line, "# outermost:"))
        return read_outermost(reader, line);
    /* Xdebug puts a rule of = between the profiles that it appends to one file. */
    if (!line.length || line.data[0] == '#' || profdb_text_starts(line, "===="))
        return NULL;
    reader->awaits_cost = false;
    if (profdb_callgrind_is_position(line.data[0]))
        return read_costs(reader, line);
    if (reader->callee != PROFDB_NONE)
        return PROFDB_BAD_INPUT("a 'calls=' line is not followed by its cost");
    for (size_t i = 0; i < line.length && !profdb_is_space(line.data[i]); i++) {
        struct profdb_text key = {line.data, i}, value = {line.data + i + 1, line.length - i - 1};
        if (line.data[i] == '=')
            return read_setting(reader, key, value);
        if (line.data[i] == ':')
            return read_header(reader, key, profdb_text_trim(value));
    }
    return PROFDB_BAD_INPUT("'%.*s' is not a line of the callgrind format", PROFDB_SHOW(line));
}

static profdb_error *read_lines(struct reader *reader, const struct profdb_source *source,
                                bool *cut)
{
    for (struct profdb_text line, key, value; profdb_input_line(source->input, &line);) {
        bool unended = source->input->line_unended;
        /* No whole file ends with a line such as "fn=NAME", so the name is only a part of one. */
        *cut = unended && profdb_text_split(line, "=", &key, &value) &&
               !profdb_text_contains(key, ":") && !profdb_text_starts(key, "#");
        if (*cut)
            break;
        reader->closed &= !unended || reader->producer != RUBY_PROF;
        PROFDB_TRY(profdb_source_allow_cut(source, read_line(reader, line), cut));
        /* ruby-prof ends every block with an empty line. */
        if (reader->producer == RUBY_PROF && !unended)
            reader->closed = line.length < 2 && !profdb_text_trim(line).length;
    }
    return NULL;
}

/* An editor may remove ruby-prof's last empty line. Its root comes last, so a file that was really
 * cut off also has functions that lack their callers. */
static bool ends_early(const struct reader *reader)
{
    if (reader->awaits_cost || reader->callee != PROFDB_NONE)
        return true;
    if (reader->closed || reader->producer == OTHER || reader->producer == PROFDB)
        return false;
    return reader->producer != RUBY_PROF ||
           !profdb_callgrind_functions_have_one_root(&reader->functions, &reader->events);
}

static profdb_error *read_callgrind(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {
        .sink = source->sink,
        .files.optional = true,
        .objects.optional = true,
        .position_count = 1,
        .thread = PROFDB_NONE,
        .events.first_metric = PROFDB_NONE,
        .target = {PROFDB_NONE, PROFDB_NONE, PROFDB_NONE, 0},
        .caller = PROFDB_NONE,
        .callee = PROFDB_NONE,
    };
    PROFDB_TRY(profdb_intern_add(&reader.files.texts, profdb_text_of(""), NULL));
    PROFDB_TRY(profdb_intern_add(&reader.objects.texts, profdb_text_of(""), NULL));
    PROFDB_TRY(profdb_intern_add(&reader.contexts, profdb_text_of(""), NULL));
    bool cut = false;
    PROFDB_TRY(read_lines(&reader, source, &cut));
    if (reader.events.first_metric == PROFDB_NONE)
        return PROFDB_BAD_INPUT("there is no 'events:' line, which a callgrind file must have");
    reader.functions.lists_roots = reader.producer == PROFDB;
    PROFDB_TRY(profdb_callgrind_functions_match(&reader.functions, &reader.events, reader.sink));
    PROFDB_TRY(profdb_source_count_cut(source, cut || ends_early(&reader)));
    PROFDB_TRY(profdb_sink_routine(
        reader.sink, "export that holds estimates: kept them as recorded costs", reader.estimated));
    PROFDB_TRY(
        profdb_sink_repair(reader.sink, "negative cost: counted as 0", reader.negative_costs));
    PROFDB_TRY(profdb_sink_repair(reader.sink, "file or object that is never named: left unknown",
                                  reader.files.unnamed + reader.objects.unnamed));
    return profdb_callgrind_functions_finish(&reader.functions, &reader.events, reader.graph);
}

static enum profdb_match recognise(struct profdb_text head)
{
    bool events = false;
    for (struct profdb_text line; profdb_head_line(&head, &line);) {
        line = profdb_text_trim(line);
        if (profdb_text_is(line, "# callgrind format") ||
            profdb_text_starts(line, "creator: callgrind") ||
            (events && profdb_text_starts(line, "fn=")))
            return PROFDB_MATCH_CERTAIN;
        events |= profdb_text_starts(line, "events:");
    }
    return events ? PROFDB_MATCH_LIKELY : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_callgrind = {
    .name = "callgrind",
    .title = "callgrind",
    .recognise = recognise,
    .read = read_callgrind,
};
