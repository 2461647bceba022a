#include "import/perfetto/sequence.h"

#include "import/sampled.h"

enum {
    ENTRY_ID = 1,
    ENTRY_TEXT = 2,
    DEFAULTS_TRACK_EVENT = 11,
    DEFAULTS_CLOCK = 58,
    EVENT_DEFAULTS_TRACK = 11,
    EVENT_DEFAULTS_COUNTERS = 31,
};

static const struct {
    uint64_t field; /* of InternedData */
    const char *noun;
} kinds[PROFDB_INTERNED_KINDS] = {
    [PROFDB_INTERNED_CATEGORY] = {1, "interned category"},
    [PROFDB_INTERNED_NAME] = {2, "interned name"},
    [PROFDB_INTERNED_KEY] = {3, "interned annotation name"},
    [PROFDB_INTERNED_LOCATION] = {4, "interned source location"},
    [PROFDB_INTERNED_STRING] = {29, "interned string"},
};

void profdb_perfetto_sequence_cleanup(struct profdb_perfetto_sequence *sequence)
{
    profdb_intern_cleanup(&sequence->texts);
    for (size_t kind = 0; kind < PROFDB_INTERNED_KINDS; kind++)
        profdb_map_cleanup(&sequence->interned[kind]);
    profdb_map_cleanup(&sequence->functions);
    free(sequence->default_counters.items);
}

void profdb_perfetto_sequence_clear(struct profdb_perfetto_sequence *sequence)
{
    profdb_perfetto_sequence_cleanup(sequence);
    *sequence = (struct profdb_perfetto_sequence){sequence->id, .is_whole = true};
}

static profdb_error *add_entry(struct profdb_perfetto_sequence *sequence, size_t kind,
                               struct profdb_text bytes)
{
    struct profdb_protobuf_field entry[ENTRY_TEXT + 1];
    uint32_t text;
    PROFDB_TRY(profdb_protobuf_fields(bytes, entry, PROFDB_COUNT(entry)));
    PROFDB_TRY(profdb_intern_add(&sequence->texts,
                                 kind == PROFDB_INTERNED_LOCATION ? bytes : entry[ENTRY_TEXT].bytes,
                                 &text));
    return profdb_map_put(&sequence->interned[kind], entry[ENTRY_ID].value, text);
}

profdb_error *profdb_perfetto_interned_data(struct profdb_perfetto_sequence *sequence,
                                            struct profdb_text bytes)
{
    struct profdb_protobuf message = profdb_protobuf_of(bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        for (size_t kind = 0; kind < PROFDB_INTERNED_KINDS; kind++)
            if (field.number == kinds[kind].field)
                PROFDB_TRY(add_entry(sequence, kind, field.bytes));
    return profdb_protobuf_check(&message);
}

profdb_error *profdb_perfetto_packet_defaults(struct profdb_perfetto_sequence *sequence,
                                              struct profdb_text bytes)
{
    struct profdb_protobuf_field defaults[DEFAULTS_CLOCK + 1];
    PROFDB_TRY(profdb_protobuf_fields(bytes, defaults, PROFDB_COUNT(defaults)));
    sequence->default_clock = defaults[DEFAULTS_CLOCK].value;
    sequence->default_track = sequence->default_counters.count = 0;
    struct profdb_protobuf message = profdb_protobuf_of(defaults[DEFAULTS_TRACK_EVENT].bytes);
    for (struct profdb_protobuf_field field; profdb_protobuf_next(&message, &field);)
        if (field.number == EVENT_DEFAULTS_TRACK)
            sequence->default_track = field.value;
        else if (field.number == EVENT_DEFAULTS_COUNTERS)
            PROFDB_TRY(profdb_protobuf_repeated(&field, &sequence->default_counters));
    return profdb_protobuf_check(&message);
}

profdb_error *profdb_perfetto_lookup(const struct profdb_perfetto_sequence *sequence,
                                     enum profdb_interned_kind kind, uint64_t id, uint32_t *text)
{
    *text = profdb_map_get(&sequence->interned[kind], id);
    return *text == PROFDB_NONE ? profdb_sampled_undefined(kinds[kind].noun, id, false) : NULL;
}

profdb_error *profdb_perfetto_text(const struct profdb_perfetto_sequence *sequence,
                                   enum profdb_interned_kind kind, uint64_t id,
                                   struct profdb_text *text)
{
    uint32_t number;
    PROFDB_TRY(profdb_perfetto_lookup(sequence, kind, id, &number));
    *text = profdb_intern_text(&sequence->texts, number);
    return NULL;
}
