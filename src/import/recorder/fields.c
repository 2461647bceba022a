#include "import/recorder/fields.h"

#include "base/json_writer.h"
#include "trace/layout.h"

#include <inttypes.h>

#define REPAIR_LONG_TEXT "text of more than 64 KiB: kept its start"

struct profdb_text profdb_fields_text(struct profdb_fields *fields)
{
    uint64_t length = profdb_fields_number(fields);
    if (length > (size_t)(fields->end - fields->at)) {
        fields->overrun = true;
        length = 0;
    }
    fields->at += length;
    return (struct profdb_text){(const char *)fields->at - length, (size_t)length};
}

/* Cuts a text that the recorder marked as too long, between characters. */
static profdb_error *shorten(struct profdb_sink *sink, struct profdb_text *text)
{
    if (text->length <= PROFDB_TRACE_MAX_TEXT)
        return NULL;
    text->length = PROFDB_TRACE_MAX_TEXT;
    for (int i = 0; i < 3 && (text->data[text->length] & 0xc0) == 0x80; i++)
        text->length--;
    return profdb_sink_repair(sink, REPAIR_LONG_TEXT, 1);
}

static profdb_error *append_value(struct profdb_sink *sink, struct profdb_buffer *object,
                                  uint64_t type, uint64_t number, struct profdb_text text)
{
    double real;
    switch (type) {
    case PROFDB_TRACE_VALUE_NULL:
        profdb_buffer_puts(object, "null");
        return NULL;
    case PROFDB_TRACE_VALUE_POSITIVE:
    case PROFDB_TRACE_VALUE_NEGATIVE:
        profdb_buffer_printf(object, "%s%" PRIu64, type == PROFDB_TRACE_VALUE_NEGATIVE ? "-" : "",
                             number);
        return NULL;
    case PROFDB_TRACE_VALUE_REAL:
        memcpy(&real, &number, sizeof real);
        profdb_json_put_real(object, NULL, real);
        return NULL;
    case PROFDB_TRACE_VALUE_TEXT:
        PROFDB_TRY(shorten(sink, &text));
        return profdb_sink_repair(sink, PROFDB_REPAIR_NOT_UTF8, profdb_json_quote(object, text));
    default:
        return PROFDB_BAD_INPUT("an attribute has the unknown type %" PRIu64, type);
    }
}

profdb_error *profdb_fields_attribute(struct profdb_fields *fields, struct profdb_sink *sink,
                                      struct profdb_buffer *object, size_t *text_bytes)
{
    struct profdb_text key = profdb_fields_text(fields), text = {0};
    uint64_t type = profdb_fields_number(fields), number = 0;
    if (type == PROFDB_TRACE_VALUE_TEXT)
        text = profdb_fields_text(fields);
    else
        number = profdb_fields_number(fields);
    *text_bytes = text.length;
    if (fields->overrun)
        return NULL;
    PROFDB_TRY(shorten(sink, &key));
    profdb_buffer_clear(object);
    profdb_json_put_key(object, key);
    PROFDB_TRY(append_value(sink, object, type, number, text));
    profdb_json_end_object(object);
    return profdb_buffer_check(object);
}
