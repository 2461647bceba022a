/* Python's cProfile and profile dumps: this dictionary, in the `marshal` encoding.
 *
 *     {(file, line, name): (outermost calls, calls, self, total, {caller: edge})}
 *
 * A caller is a key like the first. cProfile's edge is (calls, outermost calls, self, total), with
 * the counts the other way round; profile's is a count of calls. Times are seconds.
 * import/pstats/dump.h says what other producers put in the same places.
 */
#include "base/byte_order.h"
#include "base/intern.h"
#include "base/limits.h"
#include "base/number.h"
#include "import/format.h"
#include "import/pstats/dump.h"

enum {
    REMEMBER = 0x80, /* a bit of the type: a later reference may stand for this value */
    LONG_DIGIT_BITS = 15,
};

enum kind {
    END, /* of a dictionary */
    INTEGER,
    REAL,
    STRING,
    TUPLE,
    DICTIONARY,
};

struct value {
    enum kind kind;
    uint32_t slot; /* its place among the remembered values, or PROFDB_NONE */
    union {
        int64_t integer;
        double real;
        uint32_t string;
        struct {
            uint32_t length;
            uint32_t first; /* in `members`; PROFDB_NONE while they are still to be read */
        } tuple;
    };
};

struct reader {
    struct profdb_input *input;
    struct profdb_pstats_dump dump;
    struct profdb_intern strings;
    PROFDB_ARRAY(struct value) remembered, members;
    PROFDB_ARRAY(uint32_t) interned; /* Python 2's references, which are to strings alone */
    int64_t negative_times;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_pstats_cleanup(&reader->dump);
    profdb_intern_cleanup(&reader->strings);
    free(reader->remembered.items);
    free(reader->members.items);
    free(reader->interned.items);
}

static profdb_error *unexpected(const char *wanted)
{
    return PROFDB_BAD_INPUT("expected %s, as in a dump of Python's cProfile", wanted);
}

static profdb_error *take(struct reader *reader, uint64_t length, struct profdb_text *bytes)
{
    if (length > PROFDB_MAX_NAME)
        return profdb_name_too_long();
    reader->dump.cut = !profdb_input_take(reader->input, (size_t)length, bytes);
    return reader->dump.cut ? PROFDB_BAD_INPUT("the file ends early") : NULL;
}

static profdb_error *read_unsigned(struct reader *reader, size_t size, uint64_t *value)
{
    struct profdb_text bytes = {0};
    PROFDB_TRY(take(reader, size, &bytes));
    *value = profdb_little_endian(bytes.data, size);
    return NULL;
}

static profdb_error *read_long(struct reader *reader, uint64_t digits, int64_t *value)
{
    if (digits > 4)
        return unexpected("a count from 0 to 2^60");
    *value = 0;
    for (uint64_t i = 0, digit; i < digits; i++) {
        PROFDB_TRY(read_unsigned(reader, 2, &digit));
        *value |= (int64_t)(digit << (LONG_DIGIT_BITS * i));
    }
    return NULL;
}

/* The size of the number that follows a type: its value, its length or a reference. */
static size_t operand_size(char type)
{
    return strchr(")zZf", type) ? 1 : strchr("(ilrRsutaA", type) ? 4 : strchr("gI", type) ? 8 : 0;
}

static profdb_error *decode(struct reader *reader, char type, uint64_t operand, struct value *value)
{
    struct profdb_text text = {0};
    switch (type) {
    case '0':
    case '{':
        value->kind = type == '0' ? END : DICTIONARY;
        return NULL;
    case '(':
    case ')':
        *value = (struct value){TUPLE, .tuple = {(uint32_t)operand, PROFDB_NONE}};
        return NULL;
    case 'i':
    case 'I':
    case 'l':
        *value =
            (struct value){INTEGER, .integer = type == 'i' ? (int32_t)operand : (int64_t)operand};
        return type == 'l' ? read_long(reader, operand, &value->integer) : NULL;
    case 'T':
        *value = (struct value){INTEGER, .integer = 1};
        return NULL;
    case 'g':
        value->kind = REAL;
        memcpy(&value->real, &operand, sizeof value->real);
        return NULL;
    case 'f':
        value->kind = REAL;
        PROFDB_TRY(take(reader, operand, &text));
        return profdb_number_real(text, &value->real) ? NULL : unexpected("a number");
    case 'r':
        if (operand >= reader->remembered.count)
            return unexpected("a reference to an earlier value");
        *value = reader->remembered.items[operand];
        return value->kind == DICTIONARY ||
                       (value->kind == TUPLE && value->tuple.first == PROFDB_NONE)
                   ? unexpected("a reference to a name or a number")
                   : NULL;
    case 'R':
        if (operand >= reader->interned.count)
            return unexpected("a reference to an earlier name");
        *value = (struct value){STRING, .string = reader->interned.items[operand]};
        return NULL;
    case 'c': /* whose layout changes with each version of Python */
        return PROFDB_BAD_INPUT("a function is named by a code object, as `python -m profile` "
                                "does; use `python -m cProfile`");
    default:
        if (!type || !strchr("sutaAzZ", type))
            return unexpected("a name, a number or a tuple");
        value->kind = STRING;
        PROFDB_TRY(take(reader, operand, &text));
        PROFDB_TRY(profdb_intern_add(&reader->strings, text, &value->string));
        return type == 't' ? PROFDB_PUSH(&reader->interned, value->string) : NULL;
    }
}

/* Reads a scalar, a reference, or just the start of a tuple or dictionary. */
static profdb_error *read_value(struct reader *reader, struct value *value)
{
    uint64_t code, operand;
    PROFDB_TRY(read_unsigned(reader, 1, &code));
    char type = (char)(code & (REMEMBER - 1));
    PROFDB_TRY(read_unsigned(reader, operand_size(type), &operand));
    *value = (struct value){0};
    PROFDB_TRY(decode(reader, type, operand, value));
    value->slot = code & REMEMBER ? (uint32_t)reader->remembered.count : PROFDB_NONE;
    return code & REMEMBER ? PROFDB_PUSH(&reader->remembered, *value) : NULL;
}

static profdb_error *read_scalars(struct reader *reader, size_t count, struct value *scalars)
{
    for (size_t i = 0; i < count; i++) {
        PROFDB_TRY(read_value(reader, &scalars[i]));
        if (scalars[i].kind != INTEGER && scalars[i].kind != REAL && scalars[i].kind != STRING)
            return unexpected("a name or a number");
    }
    return NULL;
}

static profdb_error *read_members(struct reader *reader, struct value tuple, size_t count,
                                  struct value *members)
{
    if (tuple.kind != TUPLE || tuple.tuple.length != count)
        return unexpected(count == 3 ? "(file, line, name)" : "the four figures of a caller");
    if (tuple.tuple.first != PROFDB_NONE) {
        memcpy(members, reader->members.items + tuple.tuple.first, count * sizeof *members);
        return NULL;
    }
    PROFDB_TRY(read_scalars(reader, count, members));
    if (tuple.slot == PROFDB_NONE)
        return NULL;
    reader->remembered.items[tuple.slot].tuple.first = (uint32_t)reader->members.count;
    for (size_t i = 0; i < count; i++)
        PROFDB_TRY(PROFDB_PUSH(&reader->members, members[i]));
    return NULL;
}

/* Python 3.15's sampling profiler adds the item ("__sampled__",): True. */
static profdb_error *read_mark(struct reader *reader, struct value key)
{
    struct value name = {0}, truth;
    PROFDB_TRY(read_members(reader, key, 1, &name));
    if (name.kind != STRING ||
        !profdb_text_is(profdb_intern_text(&reader->strings, name.string), "__sampled__"))
        return unexpected("(file, line, name)");
    reader->dump.sampled_lines = true;
    return read_scalars(reader, 1, &truth);
}

/* Reads the next key of a dictionary and gives its entry, or PROFDB_NONE at the end. */
static profdb_error *read_function(struct reader *reader, uint32_t *number)
{
    struct value key, parts[3] = {0};
    PROFDB_TRY(read_value(reader, &key));
    if (key.kind == TUPLE && key.tuple.length == 1) {
        PROFDB_TRY(read_mark(reader, key));
        PROFDB_TRY(read_value(reader, &key));
    }
    *number = PROFDB_NONE;
    if (key.kind == END)
        return NULL;
    PROFDB_TRY(read_members(reader, key, 3, parts));
    if (parts[0].kind != STRING || parts[1].kind != INTEGER || parts[2].kind != STRING)
        return unexpected("(file, line, name)");
    struct profdb_identity function = {
        .name = profdb_intern_text(&reader->strings, parts[2].string),
        .file = profdb_intern_text(&reader->strings, parts[0].string),
        .line = parts[1].integer > 0 ? parts[1].integer : 0};
    PROFDB_TRY(profdb_function_table_add(&reader->dump.functions, &function, number));
    struct profdb_vertex_costs entry = {PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN,
                                        .total = PROFDB_UNKNOWN};
    return *number < reader->dump.entries.count ? NULL : PROFDB_PUSH(&reader->dump.entries, entry);
}

/* pyinstrument writes -1, as it counts no calls. */
static profdb_error *to_count(struct value value, int64_t *count)
{
    *count = value.integer == -1 ? PROFDB_UNKNOWN : value.integer;
    return value.kind == INTEGER && value.integer >= -1 ? NULL : unexpected("a count of calls");
}

static profdb_error *to_nanoseconds(struct reader *reader, struct value value, int64_t *time)
{
    double nanoseconds = (value.kind == INTEGER ? (double)value.integer : value.real) * 1e9;
    if (value.kind == STRING || !(nanoseconds > -9e18 && nanoseconds < 9e18))
        return unexpected("a time in seconds");
    reader->negative_times += nanoseconds <= -0.5;
    *time = nanoseconds > 0 ? (int64_t)(nanoseconds + 0.5) : 0;
    return NULL;
}

static profdb_error *read_edge(struct reader *reader, uint32_t caller, uint32_t callee)
{
    struct profdb_edge_costs costs = {0, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN};
    struct value edge, figures[4] = {0};
    PROFDB_TRY(read_value(reader, &edge));
    if (edge.kind == INTEGER) {
        PROFDB_TRY(to_count(edge, &costs.calls));
    } else {
        int64_t outermost;
        PROFDB_TRY(read_members(reader, edge, 4, figures));
        PROFDB_TRY(to_count(figures[0], &costs.calls));
        PROFDB_TRY(to_count(figures[1], &outermost));
        PROFDB_TRY(to_nanoseconds(reader, figures[2], &costs.self));
        PROFDB_TRY(to_nanoseconds(reader, figures[3], &costs.total));
        if (outermost == costs.calls)
            costs.summed = costs.total;
    }
    return PROFDB_PUSH(&reader->dump.edges, (struct profdb_pstats_edge){caller, callee, costs});
}

static profdb_error *read_entry(struct reader *reader, uint32_t number)
{
    struct value entry, figures[4] = {0};
    PROFDB_TRY(read_value(reader, &entry));
    if (entry.kind != TUPLE || entry.tuple.length != 5 || entry.tuple.first != PROFDB_NONE)
        return unexpected("the five figures of a function");
    PROFDB_TRY(read_scalars(reader, 4, figures));
    struct profdb_vertex_costs costs = {0};
    PROFDB_TRY(to_count(figures[0], &costs.outermost));
    PROFDB_TRY(to_count(figures[1], &costs.calls));
    PROFDB_TRY(to_nanoseconds(reader, figures[2], &costs.self));
    PROFDB_TRY(to_nanoseconds(reader, figures[3], &costs.total));
    struct profdb_vertex_costs *sums = &reader->dump.entries.items[number];
    PROFDB_TRY(profdb_number_add(&sums->outermost, costs.outermost));
    PROFDB_TRY(profdb_number_add(&sums->calls, costs.calls));
    PROFDB_TRY(profdb_number_add(&sums->self, costs.self));
    PROFDB_TRY(profdb_number_add(&sums->total, costs.total));
    PROFDB_TRY(read_value(reader, &entry));
    if (entry.kind != DICTIONARY)
        return unexpected("a dictionary of callers");
    for (;;) {
        uint32_t caller;
        PROFDB_TRY(read_function(reader, &caller));
        if (caller == PROFDB_NONE)
            return NULL;
        PROFDB_TRY(read_edge(reader, caller, number));
    }
}

static profdb_error *read_entries(struct reader *reader)
{
    struct value all;
    PROFDB_TRY(read_value(reader, &all));
    if (all.kind != DICTIONARY)
        return unexpected("a dictionary of functions");
    for (;;) {
        uint32_t number;
        PROFDB_TRY(read_function(reader, &number));
        if (number == PROFDB_NONE)
            return profdb_input_need(reader->input, 1) ? unexpected("the end of the file") : NULL;
        PROFDB_TRY(read_entry(reader, number));
    }
}

static profdb_error *read_pstats(const struct profdb_source *source)
{
    PROFDB_AUTO(reader) struct reader reader = {.input = source->input};
    profdb_error *error = read_entries(&reader);
    if (error && !reader.dump.cut)
        return error;
    profdb_error_free(error);
    PROFDB_TRY(profdb_source_count_cut(source, reader.dump.cut));
    PROFDB_TRY(
        profdb_sink_repair(source->sink, "negative cost: counted as 0", reader.negative_times));
    return profdb_pstats_store(&reader.dump, source->sink);
}

/* There is no magic number: look for a dictionary whose first key is a tuple of three. */
static enum profdb_match recognise(struct profdb_text head)
{
    if (head.length < 2 || (head.data[0] & (REMEMBER - 1)) != '{')
        return PROFDB_MATCH_NO;
    int second = head.data[1] & (REMEMBER - 1);
    if (head.length == 2 && second == '0')
        return PROFDB_MATCH_LIKELY;
    return head.length > 2 && (second == '(' || second == ')') && head.data[2] == 3
               ? PROFDB_MATCH_CERTAIN
               : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_pstats = {
    .name = "pstats",
    .title = "cProfile dumps",
    .binary = true,
    .recognise = recognise,
    .read = read_pstats,
};
