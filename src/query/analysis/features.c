/* Turning the values of a sample's keys into features, and tests of those into conditions. */
#include "query/analysis/call_sample.h"
#include "query/analysis/reals.h"
#include "query/question/selector_text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Where the codes of an ordered feature start, in 256ths. Rare causes lie in the tails. */
static const size_t quantiles[] = {0,   1,   4,   8,   16,  32,  48,  64,  80,  96,  112,
                                   128, 144, 160, 176, 192, 208, 224, 240, 248, 252, 255};

void profdb_feature_cleanup(struct profdb_feature *feature)
{
    free(feature->places);
    free(feature->sorted);
    free(feature->codes);
    free(feature->starts.items);
}

static profdb_error *keep_feature(struct profdb_call_sample *sample, struct profdb_feature *feature)
{
    PROFDB_TRY(PROFDB_PUSH(&sample->features, *feature));
    *feature = (struct profdb_feature){.key = 0};
    return NULL;
}

/* ---- By value ---- */

static bool is_absent(struct profdb_group_value value)
{
    return value.text && !value.number;
}

/* No condition selects the calls that lack a file, a library, a thread or a source. */
static bool has_condition(const struct profdb_call_sample *sample, uint32_t key, uint32_t number)
{
    struct profdb_group_value value = profdb_value_set_get(&sample->values.items[key], number);
    if (is_absent(value))
        return !profdb_key_is_built_in(profdb_intern_text(&sample->keys, key));
    return !value.text || (profdb_text_is_utf8(profdb_group_value_text(value)) &&
                           !memchr(value.text, 0, (size_t)value.number));
}

static profdb_error *add_by_value(struct profdb_call_sample *sample, uint32_t key,
                                  uint32_t **numbers)
{
    size_t calls = sample->calls.count, values = sample->values.items[key].members.count;
    PROFDB_AUTO(feature) struct profdb_feature feature = {key, .places = PROFDB_MOVE(*numbers)};
    PROFDB_AUTO(memory) uint32_t *counts = NULL; /* and then the codes */
    PROFDB_TRY(PROFDB_ALLOCATE(counts, values));
    PROFDB_TRY(PROFDB_ALLOCATE(feature.codes, calls));
    for (size_t i = 0; i < calls; i++)
        if (feature.places[i] != PROFDB_NONE)
            counts[feature.places[i]]++;
    for (uint32_t number = 0; number < values; number++) {
        bool is_tested = counts[number] >= PROFDB_FEWEST_CALLS && counts[number] < calls &&
                         feature.starts.count < UINT16_MAX && has_condition(sample, key, number);
        if (is_tested)
            PROFDB_TRY(PROFDB_PUSH(&feature.starts, number));
        counts[number] = is_tested ? (uint32_t)feature.starts.count : 0;
    }
    for (size_t i = 0; i < calls; i++)
        if (feature.places[i] != PROFDB_NONE)
            feature.codes[i] = (uint16_t)counts[feature.places[i]];
    return feature.starts.count ? keep_feature(sample, &feature) : NULL;
}

/* ---- By size ---- */

/* NaN for a value that does not read as a number. */
static double real_of(const struct profdb_value_set *values, uint32_t number)
{
    double real = NAN;
    struct profdb_group_value value = profdb_value_set_get(values, number);
    if (!value.text)
        return (double)value.number;
    profdb_number_real(profdb_key_plain(profdb_group_value_text(value)), &real);
    return real;
}

static uint32_t count_smaller(const struct profdb_feature *feature, double real)
{
    size_t low = 0;
    for (size_t high = feature->numbers; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (feature->sorted[middle] < real)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

static profdb_error *choose_codes(struct profdb_feature *feature, size_t calls)
{
    for (size_t i = 0; i < PROFDB_COUNT(quantiles); i++) {
        /* A quantile among equal numbers gives a range before them and one after. */
        double real = feature->sorted[feature->numbers * quantiles[i] / 256];
        uint32_t first = count_smaller(feature, real),
                 end = count_smaller(feature, nextafter(real, INFINITY));
        if (!feature->starts.count || first > PROFDB_LAST(&feature->starts))
            PROFDB_TRY(PROFDB_PUSH(&feature->starts, first));
        if (end - first > feature->numbers / 16 && end < feature->numbers &&
            end > PROFDB_LAST(&feature->starts))
            PROFDB_TRY(PROFDB_PUSH(&feature->starts, end));
    }
    PROFDB_TRY(PROFDB_ALLOCATE(feature->codes, calls));
    for (size_t i = 0; i < calls; i++)
        for (size_t code = 0; feature->places[i] != PROFDB_NONE && code < feature->starts.count;
             code++)
            feature->codes[i] =
                (uint16_t)(feature->codes[i] + (feature->starts.items[code] <= feature->places[i]));
    return NULL;
}

/* Two values need no order: a condition on either says as much. */
static profdb_error *make_ordered(const struct profdb_call_sample *sample, const uint32_t *numbers,
                                  struct profdb_feature *feature)
{
    const struct profdb_value_set *values = &sample->values.items[feature->key];
    size_t calls = sample->calls.count, distinct = 0;
    PROFDB_AUTO(memory) double *reals = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(reals, values->members.count));
    for (uint32_t number = 0; number < values->members.count; number++)
        distinct += isnan(reals[number] = real_of(values, number)) ? 0U : 1U;
    if (distinct <= 2 || profdb_key_is_built_in(profdb_intern_text(&sample->keys, feature->key)))
        return NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(feature->sorted, calls));
    PROFDB_TRY(PROFDB_ALLOCATE(feature->places, calls));
    for (size_t i = 0; i < calls; i++)
        if (numbers[i] != PROFDB_NONE && !isnan(reals[numbers[i]]))
            feature->sorted[feature->numbers++] = reals[numbers[i]];
    qsort(feature->sorted, feature->numbers, sizeof(double), profdb_compare_reals);
    for (size_t i = 0; i < calls; i++) {
        bool is_number = numbers[i] != PROFDB_NONE && !isnan(reals[numbers[i]]);
        feature->places[i] = is_number ? count_smaller(feature, reals[numbers[i]]) : PROFDB_NONE;
    }
    return feature->numbers ? choose_codes(feature, calls) : NULL;
}

profdb_error *profdb_features_add(struct profdb_call_sample *sample, uint32_t key,
                                  uint32_t **numbers)
{
    PROFDB_AUTO(feature) struct profdb_feature ordered = {key, .ordered = true};
    if (!sample->calls.count)
        return NULL;
    PROFDB_TRY(make_ordered(sample, *numbers, &ordered));
    PROFDB_TRY(add_by_value(sample, key, numbers));
    return ordered.starts.count > 1 ? keep_feature(sample, &ordered) : NULL;
}

/* ---- Conditions ---- */

/* The number from `low` to `high` that has the fewest digits. */
static double roundest(double low, double high)
{
    int exponent = (int)ceil(log10(fmax(fabs(low), fabs(high))));
    for (int digits = 0; digits < 17; digits++, exponent--) {
        char spelling[48];
        double real = NAN;
        snprintf(spelling, sizeof spelling, "%.0fe%d", floor(high / pow(10, exponent)) + 0.0,
                 exponent);
        profdb_number_real(profdb_text_of(spelling), &real);
        if (low <= real && real <= high)
            return real;
    }
    return high;
}

static void append_bound(struct profdb_text key, const struct profdb_test *test, bool is_lower,
                         struct profdb_buffer *out)
{
    const double *above = &test->feature->sorted[is_lower ? test->low : test->high];
    double bound = roundest(above[-1], *above);
    profdb_selector_append_literal(out, key);
    if (is_lower)
        profdb_buffer_puts(out, bound > above[-1] ? ">=" : ">");
    else
        profdb_buffer_puts(out, bound > above[-1] ? "<" : "<=");
    profdb_number_append_real(out, bound);
}

profdb_error *profdb_test_append(const struct profdb_call_sample *sample,
                                 const struct profdb_test *test, struct profdb_buffer *out)
{
    const struct profdb_feature *feature = test->feature;
    struct profdb_text key = profdb_intern_text(&sample->keys, feature->key);
    if (feature->ordered) {
        append_bound(key, test, test->low > 0, out);
        if (profdb_test_is_band(test)) {
            profdb_buffer_puts(out, " and ");
            append_bound(key, test, false, out);
        }
        return profdb_buffer_check(out);
    }
    struct profdb_group_value value =
        profdb_value_set_get(&sample->values.items[feature->key], test->low);
    profdb_buffer_puts(out, test->negated != is_absent(value) ? "not " : "");
    profdb_selector_append_literal(out, key);
    if (is_absent(value)) {
        profdb_buffer_puts(out, "~*");
    } else if (value.text) {
        profdb_buffer_put(out, '=');
        profdb_selector_append_literal(out, profdb_key_plain(profdb_group_value_text(value)));
    } else {
        profdb_buffer_printf(out, "=%" PRId64, value.number);
    }
    return profdb_buffer_check(out);
}
