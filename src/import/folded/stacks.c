#include "import/folded/stacks.h"

#include "base/unit.h"
#include "import/sampled.h"

void profdb_folded_stacks_cleanup(struct profdb_folded_stacks *stacks)
{
    free(stacks->sums.items);
    profdb_intern_cleanup(&stacks->frames);
    free(stacks->parsed.items);
    profdb_map_cleanup(&stacks->sum_of);
}

static profdb_error *find_place(struct profdb_folded_stacks *stacks, struct profdb_folded_line line,
                                struct profdb_folded_sum *sum)
{
    struct profdb_text stack = line.stack;
    while (line.stack.length) {
        struct profdb_text written = profdb_folded_take_frame(&line);
        uint32_t id;
        PROFDB_TRY(profdb_intern_add(&stacks->frames, written, &id));
        if (id == stacks->parsed.count) {
            PROFDB_TRY(PROFDB_EXTEND(&stacks->parsed, (size_t)id + 1));
            PROFDB_TRY(
                profdb_folded_frame(stacks->sink, stack, written, &stacks->parsed.items[id]));
        }
        const struct profdb_folded_frame *frame = &stacks->parsed.items[id];
        PROFDB_TRY(profdb_sink_path(stacks->sink, sum->path, frame->function, &sum->path));
        sum->line = frame->line > 0 && frame->line <= UINT32_MAX ? (uint32_t)frame->line : 0;
    }
    return NULL;
}

profdb_error *profdb_folded_stacks_add(struct profdb_folded_stacks *stacks,
                                       const struct profdb_folded_line *line)
{
    int power = profdb_sampled_fraction_power(line->count, stacks->power);
    for (; stacks->power < power; stacks->power += 3)
        for (size_t i = 0; i < stacks->sums.count; i++)
            PROFDB_TRY(profdb_number_multiply(&stacks->sums.items[i].count, 1000));
    int64_t count;
    if (!profdb_number_scaled(line->count, power, &count))
        return profdb_number_overflow();
    if (count < 0)
        return PROFDB_BAD_INPUT("the count %.*s is negative", PROFDB_SHOW(line->count));
    if (!line->stack.length)
        return profdb_sink_routine(stacks->sink, PROFDB_ROUTINE_EMPTY_STACK, 1);
    struct profdb_folded_sum place = {.path = PROFDB_NONE};
    PROFDB_TRY(find_place(stacks, *line, &place));
    uint32_t sum;
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&stacks->sum_of, profdb_map_pair(place.path, place.line),
                                   &stacks->sums, &sum, place));
    return profdb_number_add(&stacks->sums.items[sum].count, count);
}

profdb_error *profdb_folded_stacks_finish(struct profdb_folded_stacks *stacks)
{
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(stacks->sink, "samples", profdb_unit_of_counts(stacks->power),
                                    &sample));
    for (size_t i = 0; i < stacks->sums.count; i++) {
        sample.path = stacks->sums.items[i].path;
        sample.line = stacks->sums.items[i].line;
        sample.self = stacks->sums.items[i].count;
        PROFDB_TRY(profdb_sink_sample(stacks->sink, &sample));
    }
    return NULL;
}
