#include "render/human_numbers.h"

#include "base/unit.h"

#include <profdb/database.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct scale {
    uint64_t step;        /* from each unit to the next */
    uint64_t exact_below; /* smaller numbers stay in the first unit */
    const char *suffixes[8];
};

static const struct scale time_scale = {1000, 1000, {" ns", " µs", " ms", " s"}};
static const struct scale byte_scale = {
    1024, 1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}};
static const struct scale count_scale = {1000, 10000000, {"", " k", " M", " G", " T", " P", " E"}};

static void append_grouped(struct profdb_buffer *out, uint64_t number)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, number);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            profdb_buffer_put(out, ',');
        profdb_buffer_put(out, digits[i]);
    }
}

/* Appends the sign and gives the magnitude. PROFDB_UNKNOWN is negative, and so gets its "-". */
static uint64_t append_sign(struct profdb_buffer *out, int64_t number)
{
    if (number < 0)
        profdb_buffer_put(out, '-');
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

void profdb_human_count(struct profdb_buffer *out, int64_t count)
{
    uint64_t magnitude = append_sign(out, count);
    if (count != PROFDB_UNKNOWN)
        append_grouped(out, magnitude);
}

static void append_three_digits(struct profdb_buffer *out, double number)
{
    long long hundredths = llround(number * 100), tenths = llround(number * 10);
    if (hundredths < 1000)
        profdb_buffer_printf(out, "%lld.%02lld", hundredths / 100, hundredths % 100);
    else if (tenths < 1000)
        profdb_buffer_printf(out, "%lld.%lld", tenths / 10, tenths % 10);
    else
        append_grouped(out, (uint64_t)llround(number));
}

/* `one` is 1, or for a unit such as thousandths, ten to the `digits`. */
static void append_fraction(struct profdb_buffer *out, uint64_t magnitude, int digits, uint64_t one)
{
    append_grouped(out, magnitude / one);
    int shown = digits;
    uint64_t fraction = magnitude % one;
    for (; fraction && fraction % 10 == 0; shown--)
        fraction /= 10;
    if (fraction)
        profdb_buffer_printf(out, ".%0*" PRIu64, shown, fraction);
}

/* Rounds a fraction to six significant digits, but never to more than a whole number. */
static uint64_t round_fraction(uint64_t magnitude, uint64_t one)
{
    uint64_t step = 1;
    while (step < one && magnitude / step >= 1000000)
        step *= 10;
    return (magnitude + step / 2) / step * step;
}

void profdb_human_cost(struct profdb_buffer *out, int64_t cost, const char *unit)
{
    static const struct scale *const scales[] = {[PROFDB_SCALE_COUNT] = &count_scale,
                                                 [PROFDB_SCALE_TIME] = &time_scale,
                                                 [PROFDB_SCALE_BYTES] = &byte_scale};
    const struct scale *scale = scales[profdb_unit_scale(profdb_text_of(unit))];
    uint64_t magnitude = append_sign(out, cost);
    if (cost == PROFDB_UNKNOWN)
        return;
    const char *const *suffix = scale->suffixes;
    int digits = MAX(profdb_unit_fraction_digits(profdb_text_of(unit)), 0);
    uint64_t one = (uint64_t)llround(pow(10, digits));
    if (magnitude / one < scale->exact_below) {
        append_fraction(out, round_fraction(magnitude, one), digits, one);
    } else {
        double scaled = (double)magnitude / (double)one;
        for (; scaled >= (double)scale->step - 0.5 && suffix[1]; suffix++)
            scaled /= (double)scale->step;
        append_three_digits(out, scaled);
    }
    profdb_buffer_puts(out, *suffix);
}

void profdb_human_share(struct profdb_buffer *out, int64_t part, int64_t whole)
{
    if (part == PROFDB_UNKNOWN || whole == PROFDB_UNKNOWN || !whole) {
        profdb_buffer_put(out, '-');
        return;
    }
    double tenths = round(1000.0 * (double)part / (double)whole);
    profdb_buffer_printf(out, "%s%.0f.%.0f%%", tenths < 0 ? "-" : "", floor(fabs(tenths) / 10),
                         fmod(fabs(tenths), 10));
}
