#include "import/uftrace/values.h"

#include "base/byte_order.h"
#include "base/json_writer.h"
#include "import/uftrace/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static const char *take(struct profdb_uftrace_values *values, size_t size)
{
    struct profdb_text bytes = {0};
    values->cut = !profdb_input_take(values->input, size, &bytes);
    return bytes.data;
}

static void put_text(struct profdb_uftrace_values *values, struct profdb_text text)
{
    values->not_utf8 += profdb_json_quote(&values->attrs, text);
}

static profdb_error *put_scratch(struct profdb_uftrace_values *values)
{
    put_text(values, profdb_buffer_text(&values->scratch));
    return profdb_buffer_check(&values->scratch);
}

static int64_t with_sign(uint64_t bits, size_t size)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

/* Without a format a whole register is recorded, where a negative int has no upper half. Like
 * uftrace, take the 65,535 values below 2^32 for those. */
static int64_t untyped(uint64_t bits, size_t size)
{
    return with_sign(bits, bits > 0xffff0000 && bits <= 0xffffffff ? 4 : size);
}

/* The double that has the float's shortest decimal form: 0.1, not 0.10000000149011612. */
static double widen(float value)
{
    char text[32];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, (double)value);
        if (strtof(text, NULL) == value)
            break;
    }
    return strtod(text, NULL);
}

/* x87's format: 64 bits of significand, 15 of exponent, and the sign. */
static double extended(const char *bytes)
{
    uint64_t significand = profdb_little_endian(bytes, 8);
    int top = (int)profdb_little_endian(bytes + 8, 2), exponent = top & 0x7fff;
    if (exponent == 0x7fff && significand << 1)
        return NAN;
    double magnitude = ldexp((double)significand, exponent - 16383 - 63);
    return top >> 15 ? -magnitude : magnitude;
}

static double real(const char *bytes, size_t size)
{
    if (size > 8)
        return extended(bytes);
    union {
        uint64_t bits;
        double value;
    } wide = {profdb_little_endian(bytes, size)};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return size == 8 ? wide.value : widen(narrow.value);
}

/* The constant of that value, or the flags that make it up, or else the number. */
static profdb_error *put_enum(struct profdb_uftrace_values *values,
                              const struct profdb_uftrace_field *field, uint64_t bits)
{
    const struct profdb_uftrace_constant *constants = field->constants.items;
    uint32_t left = (uint32_t)bits;
    for (size_t i = 0; i < field->constants.count; i++) {
        if ((uint32_t)constants[i].value == left) {
            put_text(values, constants[i].name);
            return NULL;
        }
    }
    for (size_t i = 0; i < field->constants.count; i++) {
        uint32_t flag = (uint32_t)constants[i].value;
        if (constants[i].value <= 0 || !flag || (left & flag) != flag)
            continue;
        left &= ~flag;
        profdb_buffer_puts(&values->scratch, values->scratch.length ? "|" : "");
        profdb_buffer_append(&values->scratch, constants[i].name);
    }
    if (!left && values->scratch.length)
        return put_scratch(values);
    profdb_buffer_printf(&values->attrs, "%" PRId64, with_sign((uint32_t)bits, 4));
    return profdb_buffer_check(&values->scratch);
}

/* "&name" where a function or variable starts, since addresses differ from run to run. */
static profdb_error *put_pointer(struct profdb_uftrace_values *values,
                                 const struct profdb_uftrace_task *task, int64_t time,
                                 uint64_t address)
{
    struct profdb_uftrace_place place;
    PROFDB_TRY(profdb_uftrace_tasks_locate(values->tasks, task, time, address, &place));
    if (!place.symbol || place.symbol->start != place.offset) {
        profdb_buffer_printf(&values->attrs, address ? "\"0x%" PRIx64 "\"" : "%" PRIu64, address);
        return NULL;
    }
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    PROFDB_TRY(profdb_uftrace_name(place.symbol->linkage, &name));
    profdb_buffer_printf(&values->scratch, "&%s", profdb_buffer_string(&name));
    return put_scratch(values);
}

static profdb_error *put_fixed(struct profdb_uftrace_values *values,
                               const struct profdb_uftrace_field *field, const char *bytes,
                               const struct profdb_uftrace_task *task, int64_t time)
{
    uint64_t bits = profdb_little_endian(bytes, field->size < 8 ? field->size : 8);
    profdb_buffer_clear(&values->scratch);
    switch (field->format) {
    case 'd':
        profdb_buffer_printf(&values->attrs, "%" PRId64, untyped(bits, field->size));
        return NULL;
    case 'i':
        profdb_buffer_printf(&values->attrs, "%" PRId64, with_sign(bits, field->size));
        return NULL;
    case 'f':
        profdb_json_put_real(&values->attrs, NULL, real(bytes, field->size));
        return NULL;
    case 'c':
        /* A char is a byte, and one that is not a character is no fault of the recording. */
        profdb_json_quote(&values->attrs, (struct profdb_text){bytes, 1});
        return NULL;
    case 'e':
        return put_enum(values, field, bits);
    case 'p':
        return put_pointer(values, task, time, bits);
    case 't':
        profdb_buffer_append(&values->scratch, field->type);
        profdb_buffer_puts(&values->scratch, field->size ? "{...}" : "{}");
        return put_scratch(values);
    default:
        profdb_buffer_printf(&values->attrs, "%" PRIu64, bits);
        return NULL;
    }
}

/* Two bytes of length and then the data, padded to a multiple. NULL data if it is cut. */
static struct profdb_text take_counted(struct profdb_uftrace_values *values, size_t multiple)
{
    const char *count = take(values, 2);
    if (!count)
        return (struct profdb_text){0};
    size_t length = (size_t)profdb_little_endian(count, 2);
    return (struct profdb_text){take(values, roundup(2 + length, multiple) - 2), length};
}

/* Each value is padded to four bytes, and all of them to eight. */
profdb_error *profdb_uftrace_values_read(struct profdb_uftrace_values *values,
                                         const struct profdb_uftrace_layout *layout,
                                         const struct profdb_uftrace_task *task, int64_t time)
{
    profdb_buffer_clear(&values->attrs);
    for (size_t i = 0; i < layout->fields.count; i++) {
        const struct profdb_uftrace_field *field = &layout->fields.items[i];
        profdb_json_put_key(&values->attrs, profdb_text_of(field->key));
        if (field->format == 's' || field->format == 'S') {
            struct profdb_text text = take_counted(values, 4);
            if (!text.data)
                return NULL;
            put_text(values, text);
        } else {
            const char *bytes = take(values, roundup(field->size, 4));
            if (!bytes)
                return NULL;
            PROFDB_TRY(put_fixed(values, field, bytes, task, time));
        }
    }
    take(values, (size_t)(profdb_input_offset(values->input) % 8));
    profdb_json_end_object(&values->attrs);
    return profdb_buffer_check(&values->attrs);
}

profdb_error *profdb_uftrace_values_read_event(struct profdb_uftrace_values *values, uint64_t event)
{
    /* The differences that the trigger `read=NAME` records as a call returns. */
    static const struct {
        uint64_t event;
        const char *name, *counters[3];
    } differences[] = {
        {100003, "statm", {"vmsize", "vmrss", "shared"}},
        {100004, "page_fault", {"major", "minor"}},
        {100006, "pmu_cycle", {"cycles", "instructions"}},
        {100008, "pmu_cache", {"refers", "misses"}},
        {100010, "pmu_branch", {"branch", "misses"}},
    };
    profdb_buffer_clear(&values->attrs);
    struct profdb_text data = take_counted(values, 8);
    for (size_t i = 0; data.data && i < PROFDB_COUNT(differences); i++) {
        const char *const *counters = differences[i].counters;
        if (differences[i].event != event || data.length < 8)
            continue;
        profdb_json_put_object(&values->attrs, differences[i].name);
        for (size_t j = 0; j < 3 && counters[j] && j < data.length / 8; j++)
            profdb_json_put_integer(&values->attrs, counters[j],
                                    (int64_t)profdb_little_endian(data.data + 8 * j, 8));
        profdb_json_end_object(&values->attrs);
        profdb_json_end_object(&values->attrs);
    }
    return profdb_buffer_check(&values->attrs);
}
