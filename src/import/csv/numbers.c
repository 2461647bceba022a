#include "import/csv/numbers.h"

struct parts {
    bool negative;
    struct profdb_text whole; /* with its thousands separators */
    struct profdb_text fraction, exponent;
};

static bool take_byte(struct profdb_text *rest, char byte)
{
    if (!rest->length || *rest->data != byte)
        return false;
    profdb_text_take(rest, 1);
    return true;
}

/* Takes groups of three digits, all with one separator. */
static bool take_thousands(struct profdb_text *rest, char mark)
{
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"};
    for (size_t i = 0; rest->length > 3 && i < PROFDB_COUNT(separators); i++) {
        if (*rest->data != *separators[i] || !profdb_text_starts(*rest, separators[i]))
            continue;
        while (profdb_text_strip_prefix(rest, separators[i]))
            if (profdb_text_take_digits(rest).length != 3)
                return false;
        break;
    }
    return true;
}

static bool parse(struct profdb_text rest, char mark, struct parts *parts)
{
    *parts = (struct parts){0};
    if (rest.length && !profdb_is_digit(*rest.data) && !take_byte(&rest, '+'))
        parts->negative = take_byte(&rest, '-') || profdb_text_strip_prefix(&rest, "\u2212");
    struct profdb_text first = profdb_text_take_digits(&rest);
    if (first.length && first.length <= 3 && *first.data != '0' && !take_thousands(&rest, mark))
        return false;
    parts->whole = profdb_text_between(first.data, rest.data);
    if (take_byte(&rest, mark))
        parts->fraction = profdb_text_take_digits(&rest);
    if (!first.length && !parts->fraction.length)
        return false;
    parts->exponent = rest;
    if (!take_byte(&rest, 'e') && !take_byte(&rest, 'E'))
        return !rest.length;
    if (!take_byte(&rest, '-'))
        take_byte(&rest, '+');
    /* Text such as the hash 12e4567 is no number: an exponent is short, and follows plain digits.
     */
    size_t digits = profdb_text_take_digits(&rest).length;
    return parts->whole.length == first.length && digits >= 1 && digits <= 3 && !rest.length;
}

static bool is_digits(struct profdb_text cell)
{
    return profdb_text_take_digits(&cell).length && !cell.length;
}

enum profdb_csv_marks profdb_csv_number_marks(struct profdb_text cell)
{
    if (is_digits(cell))
        return PROFDB_CSV_UNMARKED;
    struct parts parts;
    enum profdb_csv_marks marks = (parse(cell, '.', &parts) ? PROFDB_CSV_POINT : 0) |
                                  (parse(cell, ',', &parts) ? PROFDB_CSV_COMMA : 0);
    if (marks == PROFDB_CSV_EITHER && !memchr(cell.data, '.', cell.length) &&
        !memchr(cell.data, ',', cell.length))
        return PROFDB_CSV_UNMARKED;
    return marks;
}

void profdb_csv_number_append(struct profdb_buffer *out, struct profdb_text cell,
                              enum profdb_csv_marks mark)
{
    if (is_digits(cell) && *cell.data != '0') {
        profdb_buffer_append(out, cell);
        return;
    }
    struct parts parts;
    parse(cell, mark == PROFDB_CSV_COMMA ? ',' : '.', &parts);
    if (parts.negative)
        profdb_buffer_put(out, '-');
    size_t start = out->length;
    for (size_t i = 0; i < parts.whole.length; i++) {
        char byte = parts.whole.data[i];
        if (profdb_is_digit(byte) && (byte != '0' || out->length > start))
            profdb_buffer_put(out, byte);
    }
    if (out->length == start)
        profdb_buffer_put(out, '0');
    if (parts.fraction.length)
        profdb_buffer_put(out, '.');
    profdb_buffer_append(out, parts.fraction);
    profdb_buffer_append(out, parts.exponent);
}
