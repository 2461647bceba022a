#include "base/unit.h"

enum profdb_scale profdb_unit_scale(struct profdb_text unit)
{
    if (profdb_text_is(unit, "ns"))
        return PROFDB_SCALE_TIME;
    return profdb_text_is(unit, "bytes") ? PROFDB_SCALE_BYTES : PROFDB_SCALE_COUNT;
}

const char *profdb_unit_of_counts(int power)
{
    static const char *const units[] = {"count", "thousandths", "millionths", "billionths"};
    return units[power / 3];
}

int profdb_unit_fraction_digits(struct profdb_text unit)
{
    for (int power = 0; power <= 9; power += 3)
        if (profdb_text_is(unit, profdb_unit_of_counts(power)))
            return power;
    return -1;
}

int64_t profdb_unit_factor(struct profdb_text from, struct profdb_text to)
{
    int power = profdb_unit_fraction_digits(from), wanted = profdb_unit_fraction_digits(to);
    if (power < 0 || wanted < power)
        return profdb_text_equal(from, to);
    int64_t factor = 1;
    for (; power < wanted; power++)
        factor *= 10;
    return factor;
}

/* "1.5 ms" is "1.5" and "ms". */
static struct profdb_text take_unit(struct profdb_text *text)
{
    *text = profdb_text_trim(*text);
    size_t length = text->length;
    while (length && !profdb_is_digit(text->data[length - 1]) && text->data[length - 1] != '.')
        length--;
    struct profdb_text unit = {text->data + length, text->length - length};
    text->length = length;
    return profdb_text_trim(unit);
}

bool profdb_unit_parse_time(struct profdb_text text, int64_t *nanoseconds)
{
    int power = 0;
    struct profdb_text unit = take_unit(&text);
    return (!unit.length || profdb_number_time_unit(unit, &power)) &&
           profdb_number_scaled(text, power, nanoseconds);
}

static bool parse_size(struct profdb_text text, int64_t *bytes)
{
    static const struct {
        const char *name;
        int64_t factor;
    } units[] = {{"", 1},          {"B", 1},           {"kB", 1000},
                 {"MB", 1000000},  {"GB", 1000000000}, {"KiB", 1 << 10},
                 {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    struct profdb_text unit = take_unit(&text);
    for (size_t i = 0; i < PROFDB_COUNT(units); i++) {
        int64_t thousandths;
        if (profdb_text_is_nocase(unit, units[i].name) &&
            profdb_number_scaled(text, 3, &thousandths) &&
            !__builtin_mul_overflow(thousandths, units[i].factor, &thousandths)) {
            *bytes = thousandths / 1000;
            return true;
        }
    }
    return false;
}

bool profdb_unit_parse_cost(struct profdb_text text, const char *unit, int64_t *cost)
{
    enum profdb_scale scale = profdb_unit_scale(profdb_text_of(unit));
    if (scale != PROFDB_SCALE_COUNT)
        return (scale == PROFDB_SCALE_TIME ? profdb_unit_parse_time : parse_size)(text, cost);
    int power = profdb_unit_fraction_digits(profdb_text_of(unit));
    return profdb_number_scaled(text, power > 0 ? power : 0, cost);
}
