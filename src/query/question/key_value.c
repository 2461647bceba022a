/* Reading a key's value from a frame. */
#include "base/attrs.h"
#include "base/number.h"
#include "base/template_names.h"
#include "query/question/key.h"

#include <inttypes.h>
#include <math.h>

/* Takes off the bytes from `start` on, unless they spell that number. */
static bool keep_if_equal(struct profdb_buffer *value, size_t start, struct profdb_text number)
{
    struct profdb_text spelling = profdb_buffer_text(value);
    profdb_text_take(&spelling, start);
    if (spelling.length && profdb_number_compare(spelling, number) == 0)
        return true;
    profdb_buffer_truncate(value, start);
    return false;
}

/* Spells 1.0 as 1, and 1.50 as 1.5, where that is the very same number. */
static void append_number(struct profdb_buffer *value, struct profdb_text json)
{
    size_t start = value->length;
    int64_t integer;
    double real;
    if (profdb_number_integer(json, &integer) && (integer || json.length == 1)) {
        profdb_buffer_append(value, json);
        return;
    }
    if (profdb_number_scaled(json, 0, &integer)) {
        profdb_buffer_printf(value, "%" PRId64, integer);
        if (keep_if_equal(value, start, json))
            return;
    }
    if (profdb_number_real(json, &real)) {
        profdb_number_append_real(value, real);
        if (keep_if_equal(value, start, json))
            return;
    }
    profdb_buffer_append(value, json);
}

void profdb_key_append_respelt(struct profdb_buffer *value, struct profdb_text json)
{
    for (bool in_string = false; json.length;) {
        size_t length = 0;
        while (!in_string && length < json.length &&
               profdb_is_one_of(json.data[length], length ? "0123456789+-.eE" : "0123456789-"))
            length++;
        if (length) {
            append_number(value, profdb_text_take(&json, length));
            continue;
        }
        in_string ^= json.data[0] == '"';
        profdb_buffer_append(
            value, profdb_text_take(&json, json.data[0] == '\\' && json.length > 1 ? 2 : 1));
    }
}

void profdb_key_append_canonical(struct profdb_buffer *value, struct profdb_text json)
{
    if (json.length >= 2 && json.data[0] == '"') {
        profdb_buffer_put(value, '"');
        profdb_attrs_unescape(value, (struct profdb_text){json.data + 1, json.length - 2});
    } else if (profdb_number_is_decimal(json)) {
        append_number(value, json);
    } else {
        profdb_buffer_append(value, json);
    }
}

static const struct profdb_key_value absent = {.type = PROFDB_NULL};

static struct profdb_key_value read_attribute(const struct profdb_key *key,
                                              const struct profdb_frame *frame)
{
    struct profdb_key_state *state = key->state;
    if (frame->attrs.length && (!frame->template_id || frame->template_id != state->template_id)) {
        state->template_id = frame->template_id;
        state->found = profdb_attrs_find(frame->attrs, profdb_key_attribute(key), &state->value);
    }
    if (!frame->attrs.length || !state->found)
        return absent;
    int integer = profdb_template_placeholder(state->value);
    return integer < 0
               ? (struct profdb_key_value){PROFDB_JSON, .text = state->value}
               : (struct profdb_key_value){PROFDB_INTEGER, .integer = frame->integers[integer]};
}

profdb_error *profdb_key_enter(const struct profdb_key *key, const struct profdb_frame *frame)
{
    struct profdb_key_state *state = key->state;
    struct profdb_buffer *json = &state->inherited_json;
    while (state->inherited.count && PROFDB_LAST(&state->inherited).depth >= frame->depth)
        profdb_buffer_truncate(json, state->inherited.items[--state->inherited.count].offset);
    struct profdb_key_value own = read_attribute(key, frame);
    if (own.type == PROFDB_NULL)
        return NULL;
    PROFDB_TRY(PROFDB_PUSH(&state->inherited,
                           (struct profdb_inherited_value){frame->depth, json->length, frame->id}));
    if (own.type == PROFDB_INTEGER)
        profdb_number_append_integer(json, own.integer);
    else
        profdb_buffer_append(json, own.text);
    return profdb_buffer_check(json);
}

static struct profdb_key_value read_inherited(const struct profdb_key_state *state)
{
    if (!state->inherited.count)
        return absent;
    const struct profdb_buffer *json = &state->inherited_json;
    return (struct profdb_key_value){
        PROFDB_JSON, .text = profdb_text_between(json->data + PROFDB_LAST(&state->inherited).offset,
                                                 json->data + json->length)};
}

static struct profdb_key_value of_integer(int64_t integer)
{
    return integer == PROFDB_UNKNOWN
               ? absent
               : (struct profdb_key_value){PROFDB_INTEGER, .integer = integer};
}

static struct profdb_key_value of_text(const struct profdb_intern *texts, uint32_t text,
                                       uint32_t alias)
{
    struct profdb_key_value value = {PROFDB_TEXT, .text = profdb_intern_text(texts, text),
                                     .alias = profdb_intern_text(texts, alias)};
    return value.text.length ? value : absent;
}

struct profdb_key_value profdb_key_read(const struct profdb_key *key,
                                        const struct profdb_frame *frame)
{
    if (key->kind == PROFDB_KEY_ATTRIBUTE)
        return key->own_holders ? read_inherited(key->state) : read_attribute(key, frame);
    if (!profdb_key_is_per_call(key)) {
        uint32_t text = profdb_key_text(&key->functions->all.items[frame->function], key->kind);
        return of_text(&key->functions->texts, text, text);
    }
    if (!frame->described)
        return absent;
    if (key->kind >= PROFDB_KEY_DURATION) {
        const struct profdb_recorded *call = &frame->recorded;
        const int64_t integers[] = {call->duration, call->self, call->cpu, call->start, frame->id};
        return of_integer(integers[key->kind - PROFDB_KEY_DURATION]);
    }
    const struct profdb_lane_value *lane = profdb_lane_values_find(&key->lanes, frame->thread);
    return lane ? of_text(&key->lanes.texts, lane->text, lane->alias) : absent;
}

bool profdb_key_integer(const struct profdb_key *key, const struct profdb_frame *frame,
                        int64_t *integer)
{
    struct profdb_key_value value = profdb_key_read(key, frame);
    *integer = value.integer;
    return value.type == PROFDB_INTEGER ||
           (value.type == PROFDB_JSON && profdb_number_integer(value.text, integer));
}

/* Text that reads as a number has no escapes. */
static struct profdb_text without_quotes(struct profdb_text json)
{
    if (profdb_text_strip_prefix(&json, "\""))
        profdb_text_strip_suffix(&json, "\"");
    return json;
}

double profdb_key_real(const struct profdb_key *key, const struct profdb_frame *frame)
{
    struct profdb_key_value value = profdb_key_read(key, frame);
    double real = value.type == PROFDB_INTEGER ? (double)value.integer : NAN;
    if (value.type == PROFDB_JSON)
        profdb_number_real(without_quotes(value.text), &real);
    return real;
}

profdb_error *profdb_key_scaled(const struct profdb_key *key, const struct profdb_frame *frame,
                                int places, int64_t *scaled)
{
    struct profdb_key_value value = read_attribute(key, frame);
    *scaled = value.integer;
    for (int i = 0; value.type == PROFDB_INTEGER && i < places; i++)
        PROFDB_TRY(profdb_number_multiply(scaled, 10));
    if (value.type != PROFDB_JSON)
        return NULL;
    value.text = without_quotes(value.text);
    return profdb_number_scaled(value.text, places, scaled) || !profdb_number_is_decimal(value.text)
               ? NULL
               : profdb_number_overflow();
}

profdb_error *profdb_key_canonical(const struct profdb_key *key, const struct profdb_frame *frame,
                                   struct profdb_buffer *canonical)
{
    struct profdb_key_value value = profdb_key_read(key, frame);
    profdb_buffer_clear(canonical);
    if (value.type == PROFDB_JSON) {
        profdb_key_append_canonical(canonical, value.text);
    } else if (value.type == PROFDB_INTEGER) {
        profdb_number_append_integer(canonical, value.integer);
    } else if (value.type == PROFDB_TEXT) {
        profdb_buffer_put(canonical, '"');
        profdb_buffer_append(canonical, value.text);
    }
    if (key->merges_templates && profdb_text_starts(profdb_buffer_text(canonical), "\""))
        profdb_name_drop_template_arguments(canonical);
    return profdb_buffer_check(canonical);
}
