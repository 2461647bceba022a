/* pprof's profile.proto: each sample type is a metric, and a sample's labels are its attributes.
 *
 * Samples refer to locations, those to functions and mappings, and all of them to strings, but
 * they may come in any order. So they are spooled, and read back with each table before its users.
 */
#include "base/intern.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/pprof_fields.h"
#include "base/spool.h"
#include "base/varint.h"
#include "import/protobuf.h"
#include "import/sampled.h"

#include <inttypes.h>
#include <stdio.h>

/* The order in which records are read back. */
enum stage {
    STAGE_TABLES,
    STAGE_INLINED_LINES,
    STAGE_LOCATIONS,
    STAGE_SAMPLES,
};

struct mapping {
    struct profdb_text file;
    uint64_t base; /* the address that the start of the file has */
};

struct function {
    struct profdb_identity frame;
    uint32_t namesakes; /* index into the reader's `namesakes` */
};

/* What the locations show of the functions that share a name, a system name and a file. */
struct namesakes {
    int64_t line; /* of the first */
    bool lines_differ;
    bool inlined;
    bool inlined_past_start; /* a location in one of them is not on its start line */
};

/* A frame of a location. */
struct frame {
    uint32_t function; /* PROFDB_NONE before the first frame of each location */
    bool nameless;
    uint64_t address; /* within its file, if the mapping is known */
    int64_t line;
};

struct sample_type {
    uint64_t name, unit; /* indexes into `strings` */
    uint32_t metric;
    int64_t scale; /* to nanoseconds, or 1 */
    bool has_cost;
    bool may_fall; /* it measures what is in use, so a profile of some seconds holds the change */
};

struct label {
    uint64_t fields[LABEL_UNIT + 1];
    bool is_number;
    size_t position;
};

struct reader {
    struct profdb_sink *sink;
    struct profdb_spool *spool;
    bool cut_short;
    PROFDB_ARRAY(struct sample_type) types;
    uint64_t default_type; /* index into `strings` */
    struct profdb_intern texts;
    PROFDB_ARRAY(uint32_t) strings; /* in `texts` */
    PROFDB_ARRAY(struct function) functions;
    PROFDB_ARRAY(struct mapping) mappings;
    struct profdb_map function_ids, mapping_ids; /* from ids to indexes in those two */
    struct profdb_intern namesake_keys;
    PROFDB_ARRAY(struct namesakes) namesakes;
    bool inlined_past_start;           /* true of any of `namesakes` */
    PROFDB_ARRAY(struct frame) frames; /* of each location, innermost first */
    struct profdb_map locations;       /* from an id to its last index in `frames` */
    struct profdb_sample sample;       /* the one being read, and its parts */
    profdb_protobuf_numbers stack, values;
    PROFDB_ARRAY(struct label) labels;
    struct profdb_buffer scratch, addresses;
    uint32_t last_path;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_spool_free(reader->spool);
    free(reader->types.items);
    profdb_intern_cleanup(&reader->texts);
    free(reader->strings.items);
    free(reader->functions.items);
    free(reader->mappings.items);
    profdb_map_cleanup(&reader->function_ids);
    profdb_map_cleanup(&reader->mapping_ids);
    profdb_intern_cleanup(&reader->namesake_keys);
    free(reader->namesakes.items);
    free(reader->frames.items);
    profdb_map_cleanup(&reader->locations);
    free(reader->stack.items);
    free(reader->values.items);
    free(reader->labels.items);
    profdb_buffer_cleanup(&reader->scratch);
    profdb_buffer_cleanup(&reader->addresses);
}

/* ---- Reading the file ---- */

static profdb_error *keep_field(struct reader *reader, const struct profdb_protobuf_field *field)
{
    if (field->number == PROFILE_DEFAULT_TYPE)
        reader->default_type = field->value;
    if (field->number > PROFILE_STRING)
        return NULL;
    if (!field->delimited)
        return PROFDB_BAD_INPUT("field %" PRIu64 " of the profile is a number", field->number);
    if (field->number == PROFILE_STRING) {
        uint32_t text;
        PROFDB_TRY(profdb_intern_add(&reader->texts, field->bytes, &text));
        return PROFDB_PUSH(&reader->strings, text);
    }
    if (field->number == PROFILE_SAMPLE_TYPE) {
        uint64_t type[TYPE_UNIT + 1];
        PROFDB_TRY(profdb_protobuf_scalars(field->bytes, type, PROFDB_COUNT(type)));
        if (reader->types.count == PROFDB_MAX_METRICS)
            return PROFDB_PAST_LIMIT("there are more than %d sample types", PROFDB_MAX_METRICS);
        return PROFDB_PUSH(&reader->types,
                           (struct sample_type){.name = type[TYPE_NAME], .unit = type[TYPE_UNIT]});
    }
    struct profdb_record record = {.group = field->number == PROFILE_SAMPLE ? STAGE_SAMPLES
                                                                            : STAGE_TABLES,
                                   .tag = (uint32_t)field->number,
                                   .payload = field->bytes};
    if (field->number == PROFILE_LOCATION) {
        record.group = STAGE_INLINED_LINES;
        PROFDB_TRY(profdb_spool_add(reader->spool, &record));
        record.group = STAGE_LOCATIONS;
    }
    return profdb_spool_add(reader->spool, &record);
}

static profdb_error *read_fields(struct reader *reader, struct profdb_input *input)
{
    while (!reader->cut_short && profdb_input_need(input, 1)) {
        struct profdb_protobuf_field field;
        PROFDB_TRY(profdb_protobuf_read(input, &field, &reader->cut_short));
        if (!reader->cut_short)
            PROFDB_TRY(keep_field(reader, &field));
    }
    return NULL;
}

/* ---- The tables ---- */

static profdb_error *find_string(const struct reader *reader, uint64_t index,
                                 struct profdb_text *text)
{
    *text = (struct profdb_text){0};
    if (index >= reader->strings.count)
        return profdb_sampled_undefined("string", index, reader->cut_short);
    *text = profdb_intern_text(&reader->texts, reader->strings.items[index]);
    return NULL;
}

static profdb_error *define(struct profdb_map *table, const char *what, uint64_t id, size_t index)
{
    if (profdb_map_get(table, id) != PROFDB_NONE)
        return PROFDB_BAD_INPUT("%s %" PRIu64 " is defined twice", what, id);
    if (index >= PROFDB_NONE)
        return profdb_number_overflow();
    return profdb_map_put(table, id, (uint32_t)index);
}

static profdb_error *declare_metric(struct reader *reader, struct sample_type *type)
{
    struct profdb_text name, unit;
    PROFDB_TRY(find_string(reader, type->name, &name));
    PROFDB_TRY(find_string(reader, type->unit, &unit));
    profdb_buffer_set(&reader->scratch, name.length ? name : profdb_text_of("samples"));
    /* Some producers tell their types apart by the unit alone. */
    for (size_t i = 0; i < reader->types.count; i++) {
        if (&reader->types.items[i] != type && reader->types.items[i].name == type->name) {
            if (reader->types.items[i].unit == type->unit)
                return PROFDB_BAD_INPUT("two sample types are called '%.*s'", PROFDB_SHOW(name));
            profdb_buffer_printf(&reader->scratch, "_%.*s", PROFDB_SHOW(unit));
            break;
        }
    }
    PROFDB_TRY(profdb_buffer_check(&reader->scratch));
    type->may_fall = profdb_text_starts(name, "inuse_") || profdb_text_starts(name, "goroutine");
    int power = 0;
    if (profdb_number_time_unit(unit, &power))
        unit = profdb_text_of("ns");
    for (type->scale = 1; power > 0; power--)
        type->scale *= 10;
    return profdb_sink_metric(reader->sink, profdb_buffer_text(&reader->scratch),
                              unit.length ? unit : profdb_text_of("count"), &type->metric);
}

/* The default comes first: the type that the profile names, or else its last. */
static profdb_error *declare_metrics(struct reader *reader)
{
    if (!reader->types.count)
        return PROFDB_BAD_INPUT("the profile has no sample types");
    size_t first = reader->types.count - 1;
    for (size_t i = 0; reader->default_type && i < reader->types.count; i++)
        if (reader->types.items[i].name == reader->default_type)
            first = i;
    PROFDB_TRY(declare_metric(reader, &reader->types.items[first]));
    for (size_t i = 0; i < reader->types.count; i++)
        if (i != first)
            PROFDB_TRY(declare_metric(reader, &reader->types.items[i]));
    return NULL;
}

static profdb_error *read_mapping(struct reader *reader, struct profdb_text bytes)
{
    uint64_t mapping[MAPPING_FILE + 1];
    PROFDB_TRY(profdb_protobuf_scalars(bytes, mapping, PROFDB_COUNT(mapping)));
    struct mapping added = {.base = mapping[MAPPING_START] - mapping[MAPPING_OFFSET]};
    PROFDB_TRY(find_string(reader, mapping[MAPPING_FILE], &added.file));
    PROFDB_TRY(
        define(&reader->mapping_ids, "mapping", mapping[MAPPING_ID], reader->mappings.count));
    return PROFDB_PUSH(&reader->mappings, added);
}

static profdb_error *read_function(struct reader *reader, struct profdb_text bytes)
{
    uint64_t function[FUNCTION_LINE + 1];
    PROFDB_TRY(profdb_protobuf_scalars(bytes, function, PROFDB_COUNT(function)));
    int64_t line = (int64_t)function[FUNCTION_LINE];
    struct profdb_identity frame = {.line = line > 0 ? line : 0};
    PROFDB_TRY(find_string(reader, function[FUNCTION_NAME], &frame.name));
    if (!frame.name.length)
        PROFDB_TRY(find_string(reader, function[FUNCTION_SYSTEM_NAME], &frame.name));
    PROFDB_TRY(find_string(reader, function[FUNCTION_FILE], &frame.file));
    struct function added = {.frame = frame};
    uint64_t key[] = {function[FUNCTION_NAME], function[FUNCTION_SYSTEM_NAME],
                      function[FUNCTION_FILE]};
    PROFDB_TRY(profdb_intern_add(&reader->namesake_keys, PROFDB_BYTES(key), &added.namesakes));
    if (added.namesakes == reader->namesakes.count)
        PROFDB_TRY(PROFDB_PUSH(&reader->namesakes, (struct namesakes){.line = frame.line}));
    struct namesakes *namesakes = &reader->namesakes.items[added.namesakes];
    namesakes->lines_differ |= namesakes->line != frame.line;
    PROFDB_TRY(
        define(&reader->function_ids, "function", function[FUNCTION_ID], reader->functions.count));
    return PROFDB_PUSH(&reader->functions, added);
}

/* Every line of a location but the last is in a function that was inlined into the next. */
static profdb_error *note_inlined_lines(struct reader *reader, struct profdb_text bytes)
{
    uint64_t line[LINE_NUMBER + 1] = {0};
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        if (field.number != LOCATION_LINE)
            continue;
        uint32_t inlined = profdb_map_get(&reader->function_ids, line[LINE_FUNCTION]);
        if (inlined != PROFDB_NONE) {
            const struct function *function = &reader->functions.items[inlined];
            struct namesakes *namesakes = &reader->namesakes.items[function->namesakes];
            namesakes->inlined = true;
            if (line[LINE_NUMBER] != (uint64_t)function->frame.line)
                namesakes->inlined_past_start = reader->inlined_past_start = true;
        }
        PROFDB_TRY(profdb_protobuf_scalars(field.bytes, line, PROFDB_COUNT(line)));
    }
    return NULL;
}

/* Julia does not know where an inlined function starts, so it makes a function for each sampled
 * line, and gives that as the start line. A real function of one line looks the same, but then the
 * profile has no namesake of it, and has other inlined functions that are longer. */
static bool start_line_was_sampled(const struct reader *reader, const struct function *function)
{
    const struct namesakes *namesakes = &reader->namesakes.items[function->namesakes];
    return namesakes->inlined && !namesakes->inlined_past_start &&
           (namesakes->lines_differ || !reader->inlined_past_start);
}

/* Adds a frame to the location being read. */
static profdb_error *add_frame(struct reader *reader, const uint64_t *location,
                               const uint64_t *line)
{
    uint64_t id = line[LINE_FUNCTION];
    struct profdb_identity frame = {0};
    struct frame added = {.address = location[LOCATION_ADDRESS]};
    uint32_t function = profdb_map_get(&reader->function_ids, id);
    uint32_t mapping = profdb_map_get(&reader->mapping_ids, location[LOCATION_MAPPING]);
    if (function != PROFDB_NONE) {
        frame = reader->functions.items[function].frame;
        if (start_line_was_sampled(reader, &reader->functions.items[function]))
            frame.line = 0;
    } else if (id) {
        return profdb_sampled_undefined("function", id, reader->cut_short);
    }
    /* Like pprof, take a mapping that is not there for an unknown one. */
    if (mapping != PROFDB_NONE) {
        frame.library = reader->mappings.items[mapping].file;
        added.address -= reader->mappings.items[mapping].base;
    }
    added.nameless = !frame.name.length;
    added.line = added.nameless ? 0 : (int64_t)line[LINE_NUMBER];
    PROFDB_TRY(profdb_frame_add_native(reader->sink, &frame, &added.function));
    return PROFDB_PUSH(&reader->frames, added);
}

static profdb_error *read_location(struct reader *reader, struct profdb_text bytes)
{
    uint64_t location[LOCATION_ADDRESS + 1], line[LINE_NUMBER + 1] = {0};
    PROFDB_TRY(profdb_protobuf_scalars(bytes, location, PROFDB_COUNT(location)));
    PROFDB_TRY(PROFDB_PUSH(&reader->frames, (struct frame){.function = PROFDB_NONE}));
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        if (field.number == LOCATION_LINE) {
            PROFDB_TRY(profdb_protobuf_scalars(field.bytes, line, PROFDB_COUNT(line)));
            PROFDB_TRY(add_frame(reader, location, line));
        }
    }
    if (PROFDB_LAST(&reader->frames).function == PROFDB_NONE)
        PROFDB_TRY(add_frame(reader, location, line));
    return define(&reader->locations, "location", location[LOCATION_ID], reader->frames.count - 1);
}

/* ---- The samples ---- */

static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    return PROFDB_ORDER(a->fields[LABEL_KEY], b->fields[LABEL_KEY])
               ?: PROFDB_ORDER(a->position, b->position);
}

static profdb_error *write_label_text(struct reader *reader, uint64_t string, bool is_key)
{
    struct profdb_text text;
    PROFDB_TRY(find_string(reader, string, &text));
    if (reader->scratch.length > PROFDB_MAX_ATTRS)
        return PROFDB_PAST_LIMIT("a sample has more than %d bytes of labels", PROFDB_MAX_ATTRS);
    bool not_utf8 = is_key ? profdb_json_put_key(&reader->scratch, text)
                           : profdb_json_put_text(&reader->scratch, NULL, text);
    return profdb_sink_repair(reader->sink, PROFDB_REPAIR_NOT_UTF8, not_utf8);
}

/* Writes labels that share a key as one member: an array, if there are several. */
static profdb_error *write_member(struct reader *reader, const struct label *labels, size_t count)
{
    struct profdb_buffer *attrs = &reader->scratch;
    PROFDB_TRY(write_label_text(reader, labels->fields[LABEL_KEY], true));
    if (count > 1)
        profdb_json_put_array(attrs, NULL);
    for (size_t i = 0; i < count; i++) {
        if (labels[i].is_number) { /* written whole even if it equals PROFDB_UNKNOWN */
            profdb_json_start_value(attrs, NULL);
            profdb_number_append_integer(attrs, (int64_t)labels[i].fields[LABEL_NUMBER]);
        } else {
            PROFDB_TRY(write_label_text(reader, labels[i].fields[LABEL_TEXT], false));
        }
    }
    if (count > 1)
        profdb_json_end_array(attrs);
    return NULL;
}

static profdb_error *write_labels(struct reader *reader)
{
    struct label *labels = reader->labels.items;
    size_t count = reader->labels.count;
    PROFDB_SORT(&reader->labels, compare_labels);
    profdb_buffer_clear(&reader->scratch);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && labels[end].fields[LABEL_KEY] == labels[first].fields[LABEL_KEY])
            end++;
        PROFDB_TRY(write_member(reader, &labels[first], end - first));
    }
    profdb_json_end_object(&reader->scratch);
    reader->sample.attrs = profdb_buffer_text(&reader->scratch);
    return profdb_buffer_check(&reader->scratch);
}

/* An address is no part of a function's identity, so a nameless frame has it as an attribute. */
static profdb_error *find_path(struct reader *reader)
{
    uint32_t *path = &reader->sample.path;
    struct profdb_buffer *addresses = &reader->addresses;
    *path = PROFDB_NONE;
    profdb_buffer_clear(addresses);
    for (size_t i = reader->stack.count, depth = 0; i-- > 0;) {
        uint32_t last = profdb_map_get(&reader->locations, reader->stack.items[i]);
        if (last == PROFDB_NONE)
            return profdb_sampled_undefined("location", reader->stack.items[i], reader->cut_short);
        for (const struct frame *frame = &reader->frames.items[last];
             frame->function != PROFDB_NONE; frame--, depth++) {
            PROFDB_TRY(profdb_sink_path(reader->sink, *path, frame->function, path));
            reader->sample.line = frame->line;
            if (frame->nameless) {
                char key[24], address[24];
                snprintf(key, sizeof key, "%zu", depth);
                snprintf(address, sizeof address, "0x%" PRIx64, frame->address);
                profdb_json_put_object(addresses, key);
                profdb_json_put_string(addresses, "address", address);
                profdb_json_end_object(addresses);
            }
        }
    }
    profdb_json_end_object(addresses);
    reader->sample.frame_attrs = profdb_buffer_text(addresses);
    return profdb_buffer_check(addresses);
}

static profdb_error *add_values(struct reader *reader)
{
    if (reader->values.count != reader->types.count)
        return PROFDB_BAD_INPUT("a sample has %zu values, but there are %zu sample types",
                                reader->values.count, reader->types.count);
    if (reader->sample.path == PROFDB_NONE)
        return profdb_sampled_add(reader->sink, &reader->sample);
    for (size_t i = 0; i < reader->types.count; i++) {
        int64_t value = (int64_t)reader->values.items[i];
        if (value < 0 && !reader->types.items[i].may_fall)
            return PROFDB_BAD_INPUT("a sample is negative, as in a difference of two profiles; "
                                    "import each of them, and use 'profdb diff'");
        if (__builtin_mul_overflow(value, reader->types.items[i].scale, &reader->sample.self) ||
            reader->sample.self == PROFDB_UNKNOWN)
            return profdb_number_overflow();
        reader->sample.metric = reader->types.items[i].metric;
        reader->types.items[i].has_cost |= value != 0;
        if (value)
            PROFDB_TRY(profdb_sink_sample(reader->sink, &reader->sample));
    }
    reader->last_path = reader->sample.path;
    return NULL;
}

/* Zeros are not stored, but a metric that has nothing else was still recorded: its total is 0. */
static profdb_error *add_zero_totals(struct reader *reader)
{
    struct profdb_sample zero = {
        .thread = reader->sample.thread, .path = reader->last_path, .calls = PROFDB_UNKNOWN};
    for (size_t i = 0; zero.path != PROFDB_NONE && i < reader->types.count; i++) {
        zero.metric = reader->types.items[i].metric;
        if (!reader->types.items[i].has_cost)
            PROFDB_TRY(profdb_sink_sample(reader->sink, &zero));
    }
    return NULL;
}

/* An encoder leaves out fields that are 0, so a label with neither a number nor a unit is an empty
 * text. */
static profdb_error *read_label(struct reader *reader, struct profdb_text bytes)
{
    struct label label = {.position = reader->labels.count};
    PROFDB_TRY(profdb_protobuf_scalars(bytes, label.fields, PROFDB_COUNT(label.fields)));
    label.is_number =
        !label.fields[LABEL_TEXT] && (label.fields[LABEL_NUMBER] || label.fields[LABEL_UNIT]);
    return PROFDB_PUSH(&reader->labels, label);
}

static profdb_error *read_sample(struct reader *reader, struct profdb_text bytes)
{
    reader->stack.count = reader->values.count = reader->labels.count = 0;
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        if (field.number == SAMPLE_LOCATION) {
            PROFDB_TRY(profdb_protobuf_repeated(&field, &reader->stack));
        } else if (field.number == SAMPLE_VALUE) {
            PROFDB_TRY(profdb_protobuf_repeated(&field, &reader->values));
        } else if (field.number == SAMPLE_LABEL) {
            PROFDB_TRY(read_label(reader, field.bytes));
        }
    }
    PROFDB_TRY(profdb_protobuf_check(&message));
    PROFDB_TRY(find_path(reader));
    PROFDB_TRY(write_labels(reader));
    return add_values(reader);
}

static profdb_error *read_pprof(const struct profdb_source *source)
{
    static profdb_error *(*const readers[])(struct reader *, struct profdb_text) = {
        [PROFILE_SAMPLE] = read_sample,
        [PROFILE_MAPPING] = read_mapping,
        [PROFILE_LOCATION] = read_location,
        [PROFILE_FUNCTION] = read_function,
    };
    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink, .last_path = PROFDB_NONE};
    PROFDB_TRY(profdb_spool_new(profdb_sink_folder(source->sink), &reader.spool));
    PROFDB_TRY(read_fields(&reader, source->input));
    reader.cut_short |= source->input->stream_cut;
    PROFDB_TRY(declare_metrics(&reader));
    PROFDB_TRY(profdb_sampled_start(source->sink, NULL, NULL, &reader.sample));
    for (PROFDB_EACH_RECORD(record, reader.spool))
        PROFDB_TRY((record->group == STAGE_INLINED_LINES
                        ? note_inlined_lines
                        : readers[record->tag])(&reader, record->payload));
    PROFDB_TRY(add_zero_totals(&reader));
    return profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, reader.cut_short);
}

/* ---- Recognising it: the format has no mark, so every field must be one of a profile's ---- */

static bool is_sample_type(struct profdb_text bytes)
{
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        if (field.number > TYPE_UNIT || field.delimited)
            return false;
    return message.at == message.end;
}

static enum profdb_match recognise(struct profdb_text head)
{
    struct profdb_protobuf message = profdb_protobuf_of(head);
    int types = 0, records = 0;
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);) {
        if (field.number > PROFILE_LAST || (field.number <= PROFILE_STRING && !field.delimited) ||
            (field.number == PROFILE_SAMPLE_TYPE && !is_sample_type(field.bytes)))
            break;
        types += field.number == PROFILE_SAMPLE_TYPE && field.bytes.length;
        records += field.number <= PROFILE_STRING;
    }
    /* Large tables may come before the sample types. Regular text can pass for such records. */
    bool binary = !profdb_text_is_utf8(head);
    return types || (records > 100 && binary) ? PROFDB_MATCH_LIKELY : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_pprof = {
    .name = "pprof", .title = "pprof", .binary = true, .recognise = recognise, .read = read_pprof};
