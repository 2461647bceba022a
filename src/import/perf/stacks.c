#include "import/perf/stacks.h"

#include "base/json_writer.h"
#include "import/sampled.h"

/* The payload of a held sample, which its attributes follow. */
struct held_sample {
    int64_t self, time, line;
    uint32_t timing, thread, metric, file;
};

void profdb_perf_stacks_cleanup(struct profdb_perf_stacks *stacks)
{
    profdb_intern_cleanup(&stacks->keys);
    free(stacks->symbols.items);
    profdb_buffer_cleanup(&stacks->scratch);
    free(stacks->stack.items);
    free(stacks->inlined.items);
    profdb_intern_cleanup(&stacks->names);
    profdb_intern_cleanup(&stacks->files);
    profdb_intern_cleanup(&stacks->held_stacks);
    profdb_spool_free(stacks->held);
}

static bool is_header(const struct profdb_perf_stacks *stacks, uint32_t file)
{
    struct profdb_text path = profdb_intern_text(&stacks->files, file), stem, extension;
    return profdb_text_contains(path, "/include/") ||
           (profdb_text_split_last(path, ".", &stem, &extension) &&
            (profdb_text_starts(extension, "h") || profdb_text_is(extension, "tcc")));
}

/* Inlined code mostly comes from headers, and seldom opens a function. */
static void offer_file(const struct profdb_perf_stacks *stacks, struct profdb_perf_symbol *symbol,
                       uint32_t file, uint64_t address)
{
    int order = symbol->file == PROFDB_NONE
                    ? -1
                    : is_header(stacks, file) - is_header(stacks, symbol->file);
    if (order < 0 || (order == 0 && address < symbol->address)) {
        symbol->file = file;
        symbol->address = address;
    }
}

/* The key of an inlined symbol without an object is its name alone. */
static profdb_error *push(struct profdb_perf_stacks *stacks, const struct profdb_perf_frame *frame,
                          uint32_t file)
{
    bool awaits_object = frame->inlined && !frame->object.length;
    profdb_buffer_set(&stacks->scratch, frame->symbol);
    if (!awaits_object) {
        profdb_buffer_put(&stacks->scratch, '\n');
        profdb_buffer_append(&stacks->scratch, frame->object);
    }
    PROFDB_TRY(profdb_buffer_check(&stacks->scratch));
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&stacks->keys, profdb_buffer_text(&stacks->scratch), &id));
    if (id == stacks->symbols.count)
        PROFDB_TRY(PROFDB_PUSH(&stacks->symbols,
                               (struct profdb_perf_symbol){PROFDB_NONE, id, PROFDB_NONE,
                                                           .awaits_object = awaits_object}));
    if (file != PROFDB_NONE && !profdb_text_is(frame->symbol, "[unknown]"))
        offer_file(stacks, &stacks->symbols.items[id], file, frame->address);
    PROFDB_TRY(profdb_sampled_check_depth(stacks->stack.count));
    return PROFDB_PUSH(&stacks->stack, id);
}

static profdb_error *push_inlined(struct profdb_perf_stacks *stacks, struct profdb_text object)
{
    for (size_t i = 0; i < stacks->inlined.count; i++) {
        const struct profdb_perf_inlined *waiting = &stacks->inlined.items[i];
        struct profdb_perf_frame frame = {waiting->address,
                                          profdb_intern_text(&stacks->names, waiting->name), object,
                                          .inlined = true};
        PROFDB_TRY(push(stacks, &frame, waiting->file));
    }
    stacks->inlined.count = 0;
    return NULL;
}

profdb_error *profdb_perf_stacks_push(struct profdb_perf_stacks *stacks,
                                      const struct profdb_perf_frame *frame)
{
    struct profdb_perf_inlined waiting = {frame->address, .file = PROFDB_NONE};
    if (frame->file.length)
        PROFDB_TRY(profdb_intern_add(&stacks->files, frame->file, &waiting.file));
    if (!profdb_perf_stacks_has_frames(stacks)) {
        stacks->file = waiting.file;
        stacks->line = frame->file.length ? frame->line : 0;
    }
    if (stacks->inlined.count && frame->address != PROFDB_LAST(&stacks->inlined).address)
        PROFDB_TRY(push_inlined(stacks, (struct profdb_text){0}));
    if (!frame->inlined) {
        PROFDB_TRY(push_inlined(stacks, frame->object));
        return push(stacks, frame, waiting.file);
    }
    PROFDB_TRY(profdb_intern_add(&stacks->names, frame->symbol, &waiting.name));
    PROFDB_TRY(profdb_sampled_check_depth(stacks->inlined.count));
    return PROFDB_PUSH(&stacks->inlined, waiting);
}

profdb_error *profdb_perf_stacks_outermost(struct profdb_perf_stacks *stacks,
                                           struct profdb_perf_symbol *symbol)
{
    PROFDB_TRY(push_inlined(stacks, (struct profdb_text){0}));
    *symbol = stacks->symbols.items[PROFDB_LAST(&stacks->stack)];
    return NULL;
}

static profdb_error *add_function(struct profdb_perf_stacks *stacks, uint32_t id)
{
    struct profdb_perf_symbol *symbol = &stacks->symbols.items[id];
    struct profdb_identity frame = {.name = profdb_intern_text(&stacks->keys, id)};
    profdb_text_split(frame.name, "\n", &frame.name, &frame.library);
    if (symbol->file != PROFDB_NONE)
        frame.file = profdb_intern_text(&stacks->files, symbol->file);
    return profdb_frame_add_native(stacks->sink, &frame, &symbol->function);
}

/* `stack` holds the bytes of indexes into `symbols`, which need not be aligned. */
static uint32_t symbol_at(const struct profdb_perf_stacks *stacks, struct profdb_text stack,
                          size_t place)
{
    uint32_t id;
    memcpy(&id, stack.data + place * sizeof id, sizeof id);
    return stacks->symbols.items[id].same_as;
}

static profdb_error *find_path(struct profdb_perf_stacks *stacks, struct profdb_text stack,
                               uint32_t *path)
{
    *path = PROFDB_NONE;
    for (size_t place = stack.length / sizeof(uint32_t); place-- > 0;) {
        uint32_t id = symbol_at(stacks, stack, place);
        if (stacks->symbols.items[id].function == PROFDB_NONE)
            PROFDB_TRY(add_function(stacks, id));
        PROFDB_TRY(profdb_sink_path(stacks->sink, *path, stacks->symbols.items[id].function, path));
    }
    return NULL;
}

profdb_error *profdb_perf_stacks_close(struct profdb_perf_stacks *stacks)
{
    PROFDB_TRY(push_inlined(stacks, (struct profdb_text){0}));
    bool hold = stacks->has_source_lines;
    for (size_t i = 0; i < stacks->stack.count; i++) {
        struct profdb_perf_symbol *symbol = &stacks->symbols.items[stacks->stack.items[i]];
        symbol->seen = true;
        symbol->outermost |= i + 1 == stacks->stack.count;
        hold |= symbol->awaits_object;
    }
    struct profdb_text stack = {(const char *)stacks->stack.items,
                                stacks->stack.count * sizeof *stacks->stack.items};
    stacks->held_stack = PROFDB_NONE;
    return hold ? profdb_intern_add(&stacks->held_stacks, stack, &stacks->held_stack)
                : find_path(stacks, stack, &stacks->path);
}

profdb_error *profdb_perf_stacks_add(struct profdb_perf_stacks *stacks, struct profdb_sample sample)
{
    sample.path = stacks->path;
    if (stacks->held_stack == PROFDB_NONE)
        return profdb_sink_sample(stacks->sink, &sample);
    if (!stacks->held)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(stacks->sink), &stacks->held));
    struct held_sample held = {sample.self,   sample.time,   stacks->line, sample.timing,
                               sample.thread, sample.metric, stacks->file};
    profdb_buffer_set(&stacks->scratch, PROFDB_BYTES(held));
    profdb_buffer_append(&stacks->scratch, sample.attrs);
    PROFDB_TRY(profdb_buffer_check(&stacks->scratch));
    struct profdb_record record = {.tag = stacks->held_stack,
                                   .payload = profdb_buffer_text(&stacks->scratch)};
    return profdb_spool_add(stacks->held, &record);
}

void profdb_perf_stacks_clear(struct profdb_perf_stacks *stacks)
{
    stacks->stack.count = stacks->inlined.count = 0;
}

/* Makes each inlined symbol the one of the same name, if just one object has such a one. */
static profdb_error *find_objects(struct profdb_perf_stacks *stacks)
{
    struct profdb_perf_symbol *symbols = stacks->symbols.items;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) objects = {0}; /* how many each symbol was seen in */
    PROFDB_TRY(PROFDB_EXTEND(&objects, stacks->symbols.count));
    struct profdb_text name, object;
    for (uint32_t i = 0; i < stacks->symbols.count; i++) {
        if (!profdb_text_split(profdb_intern_text(&stacks->keys, i), "\n", &name, &object))
            continue;
        uint32_t inlined = profdb_intern_find(&stacks->keys, name);
        if (inlined != PROFDB_NONE)
            symbols[inlined].same_as = objects.items[inlined]++ ? inlined : i;
    }
    return NULL;
}

/* A line in another file than its function's is a text, such as "vector.h:12". */
static profdb_error *write_inlined_line(struct profdb_perf_stacks *stacks,
                                        const struct held_sample *held, size_t depth,
                                        struct profdb_buffer *json)
{
    struct profdb_text folder, file = profdb_intern_text(&stacks->files, held->file);
    profdb_text_split_last(file, "/", &folder, &file);
    profdb_buffer_set(&stacks->scratch, file);
    profdb_buffer_printf(&stacks->scratch, ":%lld", (long long)held->line);
    PROFDB_TRY(profdb_buffer_check(&stacks->scratch));
    profdb_buffer_printf(json, "{\"%zu\":{", depth);
    profdb_json_put_text(json, "line", profdb_buffer_text(&stacks->scratch));
    profdb_buffer_puts(json, "}}");
    return profdb_buffer_check(json);
}

static profdb_error *add_held(struct profdb_perf_stacks *stacks, const struct profdb_record *record)
{
    struct held_sample held;
    struct profdb_text attrs = profdb_record_split(record, &held, sizeof held);
    struct profdb_sample sample = {.thread = held.thread,
                                   .metric = held.metric,
                                   .timing = (enum profdb_sample_timing)held.timing,
                                   .time = held.time,
                                   .self = held.self,
                                   .calls = PROFDB_UNKNOWN,
                                   .attrs = attrs};
    struct profdb_text stack = profdb_intern_text(&stacks->held_stacks, record->tag);
    PROFDB_TRY(find_path(stacks, stack, &sample.path));
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    if (held.file == stacks->symbols.items[symbol_at(stacks, stack, 0)].file)
        sample.line = held.line;
    else if (held.line > 0)
        PROFDB_TRY(write_inlined_line(stacks, &held, stack.length / sizeof(uint32_t) - 1, &json));
    sample.frame_attrs = profdb_buffer_text(&json);
    return profdb_sink_sample(stacks->sink, &sample);
}

profdb_error *profdb_perf_stacks_finish(struct profdb_perf_stacks *stacks)
{
    if (!stacks->held)
        return NULL;
    PROFDB_TRY(find_objects(stacks));
    for (PROFDB_EACH_RECORD(record, stacks->held))
        PROFDB_TRY(add_held(stacks, record));
    return NULL;
}
