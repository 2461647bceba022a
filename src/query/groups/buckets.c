#include "query/groups/buckets.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    BOUND_DIGITS = 13, /* so that a double holds a bound exactly */
};

/* `digits` times ten to the `exponent`. */
struct bound {
    int64_t digits;
    int exponent;
};

struct spelling {
    char text[40];
};

static struct profdb_text spell(struct bound bound, struct spelling *spelling)
{
    snprintf(spelling->text, sizeof spelling->text, "%" PRId64 "e%d", bound.digits, bound.exponent);
    return profdb_text_of(spelling->text);
}

static bool is_above(struct bound bound, const struct profdb_buffer *value)
{
    struct spelling spelling;
    return profdb_number_compare(spell(bound, &spelling), profdb_buffer_text(value)) > 0;
}

static profdb_error *add_bound(struct profdb_intern *bounds, struct bound bound)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    struct spelling spelling;
    double number = 0;
    profdb_number_real(spell(bound, &spelling), &number);
    profdb_number_append_real(&text, number);
    PROFDB_TRY(profdb_buffer_check(&text));
    return profdb_intern_add(bounds, profdb_buffer_text(&text), NULL);
}

static int exponent_of(double number)
{
    return number > pow(10, -PROFDB_WIDEST_EXPONENT) ? (int)floor(log10(number))
                                                     : -PROFDB_WIDEST_EXPONENT;
}

/* How many steps make the greatest multiple of `step` that is not above a value. */
static int64_t steps_to(struct bound step, const struct profdb_buffer *value, double roughly)
{
    int64_t steps = (int64_t)floor(roughly / pow(10, step.exponent) / (double)step.digits) + 1;
    while (is_above((struct bound){steps * step.digits, step.exponent}, value))
        steps--;
    return steps;
}

static struct bound next_round(struct bound bound)
{
    if (bound.digits == 5)
        return (struct bound){1, bound.exponent + 1};
    return (struct bound){bound.digits == 1 ? 2 : 5, bound.exponent};
}

static profdb_error *choose_even(const struct profdb_value_range *values, int64_t most,
                                 struct profdb_intern *bounds)
{
    double size = fmax(fabs(values->low), fabs(values->high)), span = values->high - values->low;
    double finest = span > 0 ? span / (double)most : values->fractions ? size / 10 : 1;
    finest = fmax(finest, fmax(size / pow(10, BOUND_DIGITS), values->fractions ? 0 : 1));
    struct bound step = {1, exponent_of(finest)};
    int64_t first, end;
    /* Zero is always a bound, so values of both signs take two steps however long those are. */
    for (;; step = next_round(step)) {
        first = steps_to(step, &values->least, values->low);
        end = steps_to(step, &values->most, values->high) + 1;
        if (end - first <= (most > 1 ? most : 2))
            break;
    }
    for (int64_t steps = first; steps <= end; steps += most > 1 ? 1 : end - first)
        PROFDB_TRY(add_bound(bounds, (struct bound){steps * step.digits, step.exponent}));
    return NULL;
}

/* Takes every `stride`-th of the bounds 1, 2, 5, 10...; a stride of 3 gives powers of ten. */
static profdb_error *try_widening(const struct profdb_value_range *values, int stride,
                                  struct profdb_intern *bounds)
{
    struct bound bound = {1, exponent_of(values->least_positive)};
    while (stride == 1 && !is_above(next_round(bound), &values->least))
        bound = next_round(bound);
    if (is_above(bound, &values->least))
        PROFDB_TRY(add_bound(bounds, (struct bound){0}));
    for (;;) {
        PROFDB_TRY(add_bound(bounds, bound));
        if (is_above(bound, &values->most))
            return NULL;
        for (int i = 0; i < stride; i++)
            bound = next_round(bound);
    }
}

static bool is_skewed(const struct profdb_value_range *values)
{
    return !is_above((struct bound){0}, &values->least) && values->least_positive > 0 &&
           values->high >= 100 * values->least_positive &&
           values->sum / values->count < values->high / 10;
}

static profdb_error *choose_bounds(const struct profdb_value_range *values, int64_t most,
                                   struct profdb_intern *bounds)
{
    static const int strides[] = {1, 3, 6, 9};
    if (values->count == 0)
        return NULL;
    for (size_t i = 0; is_skewed(values) && i < PROFDB_COUNT(strides); i++) {
        PROFDB_TRY(try_widening(values, strides[i], bounds));
        if (profdb_intern_count(bounds) <= (size_t)most + 1)
            return NULL;
        profdb_intern_cleanup(bounds);
    }
    return choose_even(values, most, bounds);
}

static int64_t integer_below(struct profdb_text bound)
{
    int64_t nearest;
    struct spelling spelling;
    if (!profdb_number_scaled(bound, 0, &nearest))
        return bound.data[0] == '-' ? INT64_MIN : INT64_MAX;
    bool is_less = profdb_number_compare(spell((struct bound){nearest, 0}, &spelling), bound) < 0;
    return is_less ? nearest : nearest - 1;
}

profdb_error *profdb_buckets_choose(const struct profdb_value_range *values, int64_t most,
                                    struct profdb_buckets *buckets)
{
    PROFDB_TRY(choose_bounds(values, most, &buckets->bounds));
    for (uint32_t i = 0; i < profdb_intern_count(&buckets->bounds); i++)
        PROFDB_TRY(
            PROFDB_PUSH(&buckets->below, integer_below(profdb_intern_text(&buckets->bounds, i))));
    return NULL;
}

void profdb_buckets_cleanup(struct profdb_buckets *buckets)
{
    profdb_intern_cleanup(&buckets->bounds);
    free(buckets->below.items);
}

static bool reaches(const struct profdb_buckets *buckets, struct profdb_group_value value,
                    uint32_t bound)
{
    if (!value.text)
        return value.number > buckets->below.items[bound];
    return profdb_number_compare(profdb_key_plain(profdb_group_value_text(value)),
                                 profdb_intern_text(&buckets->bounds, bound)) >= 0;
}

uint32_t profdb_buckets_find(const struct profdb_buckets *buckets, struct profdb_group_value value)
{
    double number;
    if (buckets->below.count < 2 ||
        (value.text &&
         !profdb_value_range_read(profdb_key_plain(profdb_group_value_text(value)), &number)))
        return PROFDB_NONE;
    uint32_t range = 0;
    for (uint32_t left = (uint32_t)buckets->below.count - 1; left > 1; left -= left / 2)
        range += reaches(buckets, value, range + left / 2) ? left / 2 : 0;
    return range;
}
