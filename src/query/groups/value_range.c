#include "query/groups/value_range.h"

#include "query/groups/group_value.h"
#include "query/rewrite/walk.h"

#include <math.h>

void profdb_value_range_cleanup(struct profdb_value_range *range)
{
    profdb_buffer_cleanup(&range->least);
    profdb_buffer_cleanup(&range->most);
}

bool profdb_value_range_read(struct profdb_text value, double *number)
{
    int64_t integer;
    if (!profdb_number_integer(value, &integer))
        return profdb_number_real(value, number) && fabs(*number) < pow(10, PROFDB_WIDEST_EXPONENT);
    *number = (double)integer;
    return true;
}

/* Says whether the value is a number. */
static bool note_extreme(struct profdb_value_range *range, struct profdb_text value, double *number)
{
    if (!profdb_value_range_read(value, number))
        return false;
    bool first = !range->least.length;
    if (first || profdb_number_compare(value, profdb_buffer_text(&range->least)) < 0) {
        profdb_buffer_set(&range->least, value);
        range->low = *number;
    }
    if (first || profdb_number_compare(value, profdb_buffer_text(&range->most)) > 0) {
        profdb_buffer_set(&range->most, value);
        range->high = *number;
    }
    return true;
}

static void note_positive(struct profdb_value_range *range, double number)
{
    if (number > 0 && (range->least_positive <= 0 || number < range->least_positive))
        range->least_positive = number;
}

static profdb_error *check(const struct profdb_value_range *range)
{
    return profdb_buffer_check(&range->least) ?: profdb_buffer_check(&range->most);
}

/* Integers are compared as they are, and only the least and the greatest are written out. */
static void note_value(struct profdb_value_range *range, struct profdb_group_value value,
                       struct profdb_group_value ends[2])
{
    double number = (double)value.number;
    if (!value.text) {
        ends[0].number = MIN(ends[0].number, value.number);
        ends[1].number = MAX(ends[1].number, value.number);
    } else if (note_extreme(range, profdb_key_plain(profdb_group_value_text(value)), &number)) {
        range->fractions |= number != floor(number);
    } else {
        return;
    }
    note_positive(range, number);
    range->sum += number;
    range->count++;
}

profdb_error *profdb_value_range_measure(struct profdb_question *question,
                                         struct profdb_value_range *range)
{
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer scratch = {0};
    struct profdb_group_value ends[] = {{NULL, INT64_MAX}, {NULL, INT64_MIN}};
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    for (PROFDB_EACH_STEP(step, walk)) {
        if (step->frame) {
            struct profdb_group_value value;
            PROFDB_TRY(profdb_group_value_read(&question->key, step->frame, &scratch, &value));
            note_value(range, value, ends);
        }
    }
    for (size_t i = 0; ends[0].number <= ends[1].number && i < PROFDB_COUNT(ends); i++)
        note_extreme(range, profdb_group_value_canonical(ends[i], &scratch), &(double){0});
    return profdb_buffer_check(&scratch) ?: check(range);
}

void profdb_value_range_put(const struct profdb_value_range *range, struct profdb_buffer *out)
{
    profdb_message_put_text(out, profdb_buffer_text(&range->least));
    profdb_message_put_text(out, profdb_buffer_text(&range->most));
    profdb_message_put_real(out, range->least_positive);
    profdb_message_put_real(out, range->sum);
    profdb_message_put_real(out, range->count);
    profdb_message_put(out, range->fractions);
}

profdb_error *profdb_value_range_take(struct profdb_value_range *range,
                                      struct profdb_message *message)
{
    for (int end = 0; end < 2; end++)
        note_extreme(range, profdb_message_take_text(message), &(double){0});
    note_positive(range, profdb_message_take_real(message));
    range->sum += profdb_message_take_real(message);
    range->count += profdb_message_take_real(message);
    range->fractions |= profdb_message_take(message) != 0;
    return profdb_message_check(message) ?: check(range);
}
