/* speedscope's own JSON: a table of frames, and a profile for each thread, sampled or evented.
 *
 * Frames, units and weights may all come after the stacks that need them, so those are spooled.
 * Producers make events out of samples, so an event is not taken for a call.
 */
#include "base/intern.h"
#include "base/json.h"
#include "base/spool.h"
#include "base/unit.h"
#include "base/varint.h"
#include "import/head.h"
#include "import/sampled.h"
#include "import/ties.h"

#include <inttypes.h>
#include <stdio.h>

/* A spooled record's rank. Its group is the profile, and its key the position in its list. */
enum part {
    STACK,  /* the payload is the frames, as varints */
    WEIGHT, /* the payload is the number as written */
    OPEN,   /* the tag is the frame, and the payload the time as written */
    CLOSE,
};

struct frame {
    uint32_t name, file; /* in the reader's texts */
    int64_t line;        /* once it has its function, the line that was sampled, or 0 */
    bool has_column;
    bool is_self; /* pyinstrument's "[self]", which stands for the self time of its caller */
    uint32_t function;
    uint32_t open; /* how many times it is on the stack of an evented profile */
};

struct profile {
    uint32_t name, unit;             /* in the reader's texts */
    int64_t stacks, weights, events; /* how many it has */
    bool whole;                      /* the file does not end inside it */
};

struct open_frame {
    uint32_t frame, path;
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_json json;
    struct profdb_intern texts;
    PROFDB_ARRAY(struct frame) frames;
    PROFDB_ARRAY(struct profile) profiles;
    bool lines_define; /* the exporter's lines are of definitions, and not of samples */
    bool by_pyinstrument;
    int fraction_power; /* of all the profiles that have no unit */
    struct profdb_spool *spool;
    struct profdb_buffer scratch;
    /* The profile being read back. */
    struct profdb_sample sample;
    int power;    /* of ten, from its numbers to costs */
    int64_t time; /* of its latest event */
    PROFDB_ARRAY(struct open_frame) stack;
    /* The frames opened last. They wait, since a close may yet belong before them: see ties.h. */
    PROFDB_ARRAY(uint32_t) opening;
    struct profdb_buffer opening_time; /* as written */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_json_cleanup(&reader->json);
    profdb_intern_cleanup(&reader->texts);
    free(reader->frames.items);
    free(reader->profiles.items);
    profdb_spool_free(reader->spool);
    profdb_buffer_cleanup(&reader->scratch);
    free(reader->stack.items);
    free(reader->opening.items);
    profdb_buffer_cleanup(&reader->opening_time);
}

/* ---- Reading the file ---- */

static profdb_error *read_text(struct reader *reader, uint32_t *text)
{
    return profdb_intern_add(&reader->texts, profdb_json_scalar(&reader->json), text);
}

static profdb_error *read_frame(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    struct frame frame = {0};
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "name"))
            PROFDB_TRY(read_text(reader, &frame.name));
        else if (profdb_text_is(key, "file"))
            PROFDB_TRY(read_text(reader, &frame.file));
        else if (profdb_text_is(key, "line"))
            frame.line = profdb_json_scaled(json, 0);
        else if (profdb_text_is(key, "col"))
            frame.has_column = profdb_json_scaled(json, 0) > 0;
        else
            profdb_json_skip(json);
    }
    return json->error ? NULL : PROFDB_PUSH(&reader->frames, frame);
}

/* Spools the scratch buffer as the next of a list in the last profile, if it was read whole. */
static profdb_error *spool(struct reader *reader, enum part part, uint32_t tag, int64_t *length)
{
    PROFDB_TRY(profdb_buffer_check(&reader->scratch));
    if (reader->json.error)
        return NULL;
    struct profdb_record record = {.group = (uint32_t)reader->profiles.count - 1,
                                   .tag = tag,
                                   .key = (*length)++,
                                   .rank = part,
                                   .payload = profdb_buffer_text(&reader->scratch)};
    return profdb_spool_add(reader->spool, &record);
}

static profdb_error *read_index(struct reader *reader, uint32_t *frame)
{
    int64_t index = profdb_json_scaled(&reader->json, 0);
    *frame = (uint32_t)index;
    if (index < 0 || index >= PROFDB_NONE)
        return PROFDB_BAD_INPUT("a frame's index is negative, null or too large");
    return NULL;
}

/* Leaves the number in the scratch buffer. */
static void read_number(struct reader *reader)
{
    struct profdb_text number = profdb_json_scalar(&reader->json);
    if (!reader->json.error && !profdb_number_is_decimal(number))
        profdb_json_fail(&reader->json,
                         PROFDB_BAD_INPUT("'%.*s' is not a number", PROFDB_SHOW(number)));
    profdb_buffer_set(&reader->scratch, number);
}

static profdb_error *read_stack(struct reader *reader, struct profile *profile)
{
    profdb_buffer_clear(&reader->scratch);
    int depth = 0;
    for (profdb_json_array(&reader->json); profdb_json_element(&reader->json); depth++) {
        uint32_t frame;
        PROFDB_TRY(profdb_sampled_check_depth((size_t)depth));
        PROFDB_TRY(read_index(reader, &frame));
        profdb_varint_append(&reader->scratch, frame);
    }
    return spool(reader, STACK, 0, &profile->stacks);
}

static profdb_error *read_weight(struct reader *reader, struct profile *profile)
{
    read_number(reader);
    return spool(reader, WEIGHT, 0, &profile->weights);
}

static profdb_error *read_event(struct reader *reader, struct profile *profile)
{
    struct profdb_json *json = &reader->json;
    enum part part = STACK;
    uint32_t frame = PROFDB_NONE;
    profdb_buffer_clear(&reader->scratch);
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "type")) {
            struct profdb_text type = profdb_json_scalar(json);
            part = profdb_text_is(type, "O") ? OPEN : profdb_text_is(type, "C") ? CLOSE : STACK;
        } else if (profdb_text_is(key, "frame")) {
            PROFDB_TRY(read_index(reader, &frame));
        } else if (profdb_text_is(key, "at")) {
            read_number(reader);
        } else {
            profdb_json_skip(json);
        }
    }
    PROFDB_TRY(profdb_buffer_check(&reader->scratch));
    if (!json->error && (part == STACK || frame == PROFDB_NONE || !reader->scratch.length))
        return PROFDB_BAD_INPUT("an event needs a frame, a time, and the type O or C");
    return spool(reader, part, frame, &profile->events);
}

static profdb_error *read_profile(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    PROFDB_TRY(PROFDB_PUSH(&reader->profiles, (struct profile){0}));
    struct profile *profile = &PROFDB_LAST(&reader->profiles);
    for (PROFDB_EACH_MEMBER(key, json)) {
        profdb_error *(*read)(struct reader *, struct profile *) =
            profdb_text_is(key, "samples")   ? read_stack
            : profdb_text_is(key, "weights") ? read_weight
            : profdb_text_is(key, "events")  ? read_event
                                             : NULL;
        if (read && profdb_json_peek(json) == PROFDB_JSON_ARRAY)
            for (profdb_json_array(json); profdb_json_element(json);)
                PROFDB_TRY(read(reader, profile));
        else if (profdb_text_is(key, "name"))
            PROFDB_TRY(read_text(reader, &profile->name));
        else if (profdb_text_is(key, "unit"))
            PROFDB_TRY(read_text(reader, &profile->unit));
        else
            profdb_json_skip(json);
    }
    profile->whole = !json->error;
    if (profile->whole && profile->stacks > profile->weights)
        return PROFDB_BAD_INPUT("a profile has %" PRId64 " samples, but %" PRId64 " weights",
                                profile->stacks, profile->weights);
    if (profile->events && (profile->stacks || profile->weights))
        return PROFDB_BAD_INPUT("a profile has both samples and events");
    return NULL;
}

static profdb_error *read_shared(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "frames"))
            for (profdb_json_array(json); profdb_json_element(json);)
                PROFDB_TRY(read_frame(reader));
        else
            profdb_json_skip(json);
    }
    return NULL;
}

static profdb_error *read_file(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "shared")) {
            PROFDB_TRY(read_shared(reader));
        } else if (profdb_text_is(key, "profiles")) {
            for (profdb_json_array(json); profdb_json_element(json);)
                PROFDB_TRY(read_profile(reader));
        } else if (profdb_text_is(key, "exporter")) {
            struct profdb_text exporter = profdb_json_scalar(json);
            reader->by_pyinstrument = profdb_text_starts(exporter, "pyinstrument");
            reader->lines_define =
                reader->by_pyinstrument || profdb_text_starts(exporter, "profdb");
        } else {
            profdb_json_skip(json);
        }
    }
    return NULL;
}

/* ---- Reading the spool back ---- */

/* The format does not say what a frame's line is. Samplers such as py-spy write a frame for each
 * line that they saw, and no column; those that know a column give the place of the definition. */
static profdb_error *add_functions(struct reader *reader)
{
    for (size_t i = 0; i < reader->frames.count; i++) {
        struct frame *given = &reader->frames.items[i];
        struct profdb_identity frame = {.name = profdb_intern_text(&reader->texts, given->name),
                                        .file = profdb_intern_text(&reader->texts, given->file),
                                        .line = given->line};
        if (!frame.file.length && frame.line <= 0)
            frame = profdb_frame_unpack(frame.name);
        bool defines = reader->lines_define || given->has_column;
        given->line = defines ? 0 : frame.line;
        frame.line = defines ? frame.line : 0;
        if (!frame.name.length)
            frame.name = profdb_text_of("(anonymous)");
        given->is_self = reader->by_pyinstrument && profdb_text_is(frame.name, "[self]");
        if (given->is_self)
            frame = profdb_frame_of_python_command();
        PROFDB_TRY(profdb_sink_function(reader->sink, &frame, &given->function));
    }
    return NULL;
}

/* Adds a frame to the end of `*path`. */
static profdb_error *extend_path(struct reader *reader, const struct frame *frame, uint32_t *path)
{
    if (frame->is_self && *path != PROFDB_NONE)
        return NULL;
    return profdb_sink_path(reader->sink, *path, frame->function, path);
}

static profdb_error *check_frame(const struct reader *reader, uint64_t frame)
{
    return frame < reader->frames.count
               ? NULL
               : profdb_sampled_undefined("frame", frame, reader->json.ended_early);
}

/* py-spy names a profile 'Thread 12 "NAME"'. Others are numbered from 1, to keep them apart. */
static profdb_error *find_thread(struct reader *reader, uint32_t index)
{
    char position[16];
    snprintf(position, sizeof position, "%" PRIu32, index + 1);
    struct profdb_text name =
        profdb_intern_text(&reader->texts, reader->profiles.items[index].name);
    struct profdb_text pid = {0}, tid = profdb_text_of(position), ids, quoted;
    if (profdb_text_split(name, " \"", &ids, &quoted) && profdb_text_strip_suffix(&quoted, "\"") &&
        profdb_text_split(ids, "Thread ", &pid, &tid)) {
        pid = profdb_text_strip_prefix(&pid, "Process ") ? profdb_text_trim(pid)
                                                         : (struct profdb_text){0};
        name = quoted;
    }
    PROFDB_TRY(profdb_sink_thread(reader->sink, pid, tid, &reader->sample.thread));
    return name.length ? profdb_sink_name_thread(reader->sink, reader->sample.thread, name) : NULL;
}

static bool has_no_unit(const struct reader *reader, uint32_t profile)
{
    struct profdb_text unit =
        profdb_intern_text(&reader->texts, reader->profiles.items[profile].unit);
    return !unit.length || profdb_text_is(unit, "none");
}

static profdb_error *find_metric(struct reader *reader, uint32_t index)
{
    struct profdb_text unit =
        profdb_intern_text(&reader->texts, reader->profiles.items[index].unit);
    uint32_t *metric = &reader->sample.metric;
    reader->power = 0;
    if (profdb_number_time_unit(unit, &reader->power))
        return profdb_sampled_metric(reader->sink, "wall", "ns", metric);
    if (!has_no_unit(reader, index))
        return profdb_sink_metric(reader->sink, unit, unit, metric);
    reader->power = reader->fraction_power;
    return profdb_sampled_metric(reader->sink, "samples", profdb_unit_of_counts(reader->power),
                                 metric);
}

static profdb_error *replay_stack(struct reader *reader, struct profdb_text frames)
{
    const uint8_t *at = (const uint8_t *)frames.data;
    uint32_t *path = &reader->sample.path;
    *path = PROFDB_NONE;
    for (uint64_t frame;
         frames.length &&
         profdb_varint_get(&at, (const uint8_t *)frames.data + frames.length, &frame);) {
        PROFDB_TRY(check_frame(reader, frame));
        PROFDB_TRY(extend_path(reader, &reader->frames.items[frame], path));
        reader->sample.line = reader->frames.items[frame].line;
    }
    return NULL;
}

static uint32_t pop_frame(struct reader *reader)
{
    uint32_t frame = reader->stack.items[--reader->stack.count].frame;
    reader->frames.items[frame].open--;
    return frame;
}

static profdb_error *close_frame(struct reader *reader, uint32_t frame)
{
    if (!reader->frames.items[frame].open)
        return profdb_sink_repair(reader->sink, "close of a frame that is not open: skipped", 1);
    int64_t inner = 0;
    while (pop_frame(reader) != frame)
        inner++;
    return profdb_sink_repair(reader->sink, "frame left open inside another: closed with it",
                              inner);
}

static uint32_t current_path(const struct reader *reader)
{
    return reader->stack.count ? PROFDB_LAST(&reader->stack).path : PROFDB_NONE;
}

static profdb_error *finish_opening(struct reader *reader)
{
    for (size_t i = 0; i < reader->opening.count; i++) {
        struct open_frame open = {reader->opening.items[i], current_path(reader)};
        struct frame *frame = &reader->frames.items[open.frame];
        PROFDB_TRY(extend_path(reader, frame, &open.path));
        frame->open++;
        PROFDB_TRY(PROFDB_PUSH(&reader->stack, open));
    }
    reader->opening.count = 0;
    return NULL;
}

static bool is_tied_close(const struct reader *reader, const struct profdb_record *event,
                          int64_t time)
{
    double open, close;
    return event->rank == CLOSE && reader->opening.count && time - 1 <= reader->time &&
           !has_no_unit(reader, event->group) &&
           profdb_number_real(profdb_buffer_text(&reader->opening_time), &open) &&
           profdb_number_real(event->payload, &close) &&
           profdb_end_is_tied((close - open) * (double)profdb_powers_of_ten[reader->power]);
}

/* Gives the time since the last event to the stack. */
static profdb_error *advance(struct reader *reader, int64_t time)
{
    PROFDB_TRY(finish_opening(reader));
    reader->sample.path = current_path(reader);
    if (reader->sample.path == PROFDB_NONE)
        return NULL;
    reader->sample.line = reader->frames.items[PROFDB_LAST(&reader->stack).frame].line;
    if (__builtin_sub_overflow(time, reader->time, &reader->sample.self))
        return profdb_number_overflow();
    return profdb_sink_sample(reader->sink, &reader->sample);
}

static profdb_error *replay_event(struct reader *reader, const struct profdb_record *event,
                                  int64_t time)
{
    PROFDB_TRY(check_frame(reader, event->tag));
    if (event->key && time < reader->time)
        return PROFDB_BAD_INPUT("event %" PRId64 " of a profile is earlier than the one before it",
                                event->key + 1);
    if (is_tied_close(reader, event, time)) {
        PROFDB_TRY(profdb_sink_repair(reader->sink, PROFDB_REPAIR_TIED_END, 1));
        return close_frame(reader, event->tag);
    }
    if (event->rank == CLOSE || time != reader->time)
        PROFDB_TRY(advance(reader, time));
    reader->time = time;
    if (event->rank == CLOSE)
        return close_frame(reader, event->tag);
    profdb_buffer_set(&reader->opening_time, event->payload);
    PROFDB_TRY(profdb_buffer_check(&reader->opening_time));
    return PROFDB_PUSH(&reader->opening, event->tag);
}

static profdb_error *replay(struct reader *reader, const struct profdb_record *record)
{
    int64_t number;
    if (record->rank == STACK)
        return replay_stack(reader, record->payload);
    if (!profdb_number_scaled(record->payload, reader->power, &number))
        return profdb_number_overflow();
    if (record->rank != WEIGHT)
        return replay_event(reader, record, number);
    if (number < 0)
        return PROFDB_BAD_INPUT("the weight %.*s is negative", PROFDB_SHOW(record->payload));
    /* rbspy gives each process's profile the weights of all processes. */
    const struct profile *profile = &reader->profiles.items[record->group];
    if (record->key >= profile->stacks)
        return profdb_sink_repair(reader->sink, "weight with no sample: left out", profile->whole);
    reader->sample.self = number;
    return profdb_sampled_add(reader->sink, &reader->sample);
}

static profdb_error *replay_profile(struct reader *reader, uint32_t index)
{
    /* A file that ends before a profile's unit leaves its numbers without a meaning. */
    bool usable = reader->profiles.items[index].whole || reader->profiles.items[index].unit;
    if (usable) {
        PROFDB_TRY(find_thread(reader, index));
        PROFDB_TRY(find_metric(reader, index));
    }
    for (const struct profdb_record *record;
         (record = profdb_spool_peek(reader->spool)) && record->group == index;
         profdb_spool_pop(reader->spool))
        if (usable)
            PROFDB_TRY(replay(reader, record));
    if (reader->opening.count)
        PROFDB_TRY(advance(reader, reader->time));
    int64_t left_open = (int64_t)reader->stack.count;
    while (reader->stack.count)
        pop_frame(reader);
    return profdb_sink_repair(
        reader->sink, "frame still open at the end: closed at its profile's last event", left_open);
}

/* Numbers without a unit are all kept to the finest fraction that any of them has. */
static profdb_error *find_fraction_power(struct reader *reader)
{
    bool needed = false;
    for (uint32_t i = 0; i < reader->profiles.count; i++)
        needed |= has_no_unit(reader, i);
    if (!needed)
        return NULL;
    for (PROFDB_EACH_RECORD(record, reader->spool))
        if (record->rank != STACK && has_no_unit(reader, record->group))
            reader->fraction_power =
                profdb_sampled_fraction_power(record->payload, reader->fraction_power);
    return NULL;
}

static profdb_error *read_speedscope(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {.sink = source->sink,
                            .json = {.input = source->input, .repairs_punctuation = true},
                            .sample = {.calls = PROFDB_UNKNOWN}};
    /* text 0, which a zeroed frame or profile refers to */
    PROFDB_TRY(profdb_intern_add(&reader.texts, profdb_text_of(""), NULL));
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(source->sink), &reader.spool));
    PROFDB_TRY(read_file(&reader));
    PROFDB_TRY(profdb_sampled_finish_json(source, &reader.json));
    PROFDB_TRY(add_functions(&reader));
    PROFDB_TRY(find_fraction_power(&reader));
    PROFDB_TRY(profdb_spool_sort(reader.spool));
    for (const struct profdb_record *first; (first = profdb_spool_peek(reader.spool));)
        PROFDB_TRY(replay_profile(&reader, first->group));
    return profdb_spool_check(reader.spool);
}

static enum profdb_match recognise(struct profdb_text head)
{
    if (profdb_head_has_key(head, "$schema") && profdb_text_contains(head, "speedscope.app"))
        return PROFDB_MATCH_CERTAIN;
    if (profdb_head_has_key(head, "profiles") ||
        (profdb_head_has_key(head, "shared") && profdb_text_contains(head, "\"frames\"")))
        return PROFDB_MATCH_LIKELY;
    return PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_speedscope = {.name = "speedscope",
                                                       .title = "speedscope JSON",
                                                       .recognise = recognise,
                                                       .read = read_speedscope};
