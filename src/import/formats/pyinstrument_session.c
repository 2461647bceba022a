/* A profile that pyinstrument saved (.pyisession): records of a stack and its seconds.
 *
 *     [["MainThread\0<thread>\0001", "add\0shop.py\00025\1l27\1cMoney"], 0.001]
 *
 * A frame is a name, a file and a line of definition, then attributes, of which "c" is the class
 * and "l" the sampled line. As in pyinstrument's own reports, the frames of its launcher are not
 * part of the profile.
 */
#include "base/array.h"
#include "base/json.h"
#include "base/number.h"
#include "import/head.h"
#include "import/sampled.h"

/* Which part of pyinstrument's launcher a stack has reached: its main, the "<string>" that
 * this executes, and runpy, whose _run_code calls the program. With -c, there is no runpy, and the
 * "<string>" is the program. */
enum launch {
    NOT_LAUNCHED,
    IN_MAIN,
    IN_STRING,
    FINDING_SCRIPT,
    IN_PROGRAM,
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_json json;
    struct profdb_sample sample;
    enum launch launch;
    PROFDB_ARRAY(uint32_t) stack;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_json_cleanup(&reader->json);
    free(reader->stack.items);
}

/* Gives how far the launcher has come once the frame is added to the stack. */
static enum launch follow_launcher(enum launch launch, const struct profdb_identity *frame)
{
    bool runpy =
        profdb_text_is(frame->file, "<frozen runpy>") || profdb_text_ends(frame->file, "runpy.py");
    switch (launch) {
    case NOT_LAUNCHED:
        return profdb_text_ends(frame->file, "pyinstrument/__main__.py") ||
                       profdb_text_ends(frame->file, "pyinstrument\\__main__.py")
                   ? IN_MAIN
                   : NOT_LAUNCHED;
    case IN_MAIN:
        return profdb_text_is(frame->file, "<string>") ? IN_STRING : IN_MAIN;
    case IN_STRING:
        return runpy ? FINDING_SCRIPT : IN_PROGRAM;
    case FINDING_SCRIPT:
        /* To find a module, runpy imports the program's own packages. */
        return runpy && (profdb_text_is(frame->name, "_run_code") ||
                         profdb_text_is(frame->name, "_get_module_details"))
                   ? IN_PROGRAM
                   : FINDING_SCRIPT;
    default:
        return IN_PROGRAM;
    }
}

static profdb_error *read_frame(struct reader *reader, struct profdb_text text)
{
    struct profdb_identity frame = {0};
    struct profdb_text identifier = {0}, line = {0}, class = {0};
    profdb_text_field(&text, '\1', &identifier);
    profdb_text_field(&identifier, '\0', &frame.name);
    profdb_text_field(&identifier, '\0', &frame.file);
    profdb_text_field(&identifier, '\0', &line);
    reader->sample.line = 0;
    for (struct profdb_text attribute; profdb_text_field(&text, '\1', &attribute);)
        if (profdb_text_strip_prefix(&attribute, "c"))
            class = attribute;
        else if (profdb_text_strip_prefix(&attribute, "l"))
            profdb_number_integer(attribute, &reader->sample.line);
    if (!frame.name.length)
        return PROFDB_BAD_INPUT("a frame has no name");
    if (profdb_text_is(frame.file, "<thread>")) {
        PROFDB_TRY(profdb_sink_thread(reader->sink, (struct profdb_text){0}, line,
                                      &reader->sample.thread));
        return profdb_sink_name_thread(reader->sink, reader->sample.thread, frame.name);
    }
    bool in_runpy = reader->launch == FINDING_SCRIPT;
    reader->launch = follow_launcher(reader->launch, &frame);
    if (in_runpy || reader->launch == IN_MAIN || reader->launch == FINDING_SCRIPT) {
        reader->stack.count = 0;
        return NULL;
    }
    uint32_t function;
    profdb_number_integer(line, &frame.line);
    PROFDB_TRY(profdb_frame_add_python(reader->sink, class, frame, &function));
    PROFDB_TRY(profdb_sampled_check_depth(reader->stack.count));
    return PROFDB_PUSH(&reader->stack, function);
}

static profdb_error *add_sample(struct reader *reader)
{
    struct profdb_sample *sample = &reader->sample;
    if (sample->self < 0)
        return PROFDB_BAD_INPUT("a record needs a stack, and a time that is not negative");
    if (reader->launch == IN_MAIN || reader->launch == FINDING_SCRIPT)
        return profdb_sink_routine(reader->sink, "sample of pyinstrument's launcher: left out", 1);
    if (sample->thread == PROFDB_NONE)
        PROFDB_TRY(profdb_sink_thread(reader->sink, (struct profdb_text){0},
                                      (struct profdb_text){0}, &sample->thread));
    sample->path = PROFDB_NONE;
    for (size_t i = 0; i < reader->stack.count; i++)
        PROFDB_TRY(
            profdb_sink_path(reader->sink, sample->path, reader->stack.items[i], &sample->path));
    return profdb_sampled_add(reader->sink, sample);
}

static profdb_error *read_record(struct reader *reader)
{
    struct profdb_json *json = &reader->json;
    reader->launch = NOT_LAUNCHED;
    reader->stack.count = 0;
    reader->sample.thread = PROFDB_NONE;
    reader->sample.self = PROFDB_UNKNOWN;
    profdb_json_array(json);
    for (int position = 0; profdb_json_element(json); position++) {
        if (position == 2)
            return PROFDB_BAD_INPUT("a record has more than a stack and a time");
        if (position == 1) {
            reader->sample.self = profdb_json_scaled(json, 9);
            continue;
        }
        for (profdb_json_array(json); profdb_json_element(json);) {
            struct profdb_text frame = profdb_json_scalar(json);
            if (!json->error)
                PROFDB_TRY(read_frame(reader, frame));
        }
    }
    return json->error ? NULL : add_sample(reader);
}

static profdb_error *read_pyinstrument_session(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {.sink = source->sink,
                            .json = {.input = source->input},
                            .sample = {.calls = PROFDB_UNKNOWN}};
    struct profdb_json *json = &reader.json;
    PROFDB_TRY(profdb_sampled_metric(source->sink, "wall", "ns", &reader.sample.metric));
    for (PROFDB_EACH_MEMBER(key, json)) {
        if (profdb_text_is(key, "frame_records"))
            for (profdb_json_array(json); profdb_json_element(json);)
                PROFDB_TRY(read_record(&reader));
        else
            profdb_json_skip(json);
    }
    return profdb_sampled_finish_json(source, json);
}

static enum profdb_match recognise(struct profdb_text head)
{
    return profdb_head_has_key(head, "frame_records") ||
                   profdb_head_has_key(head, "start_call_stack")
               ? PROFDB_MATCH_CERTAIN
               : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_pyinstrument_session = {
    .name = "pyinstrument-session",
    .title = "pyinstrument's saved profiles",
    .recognise = recognise,
    .read = read_pyinstrument_session};
