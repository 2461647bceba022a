#include "import/folded/stacks.h"

#include "base/unit.h"
#include "import/folded/frames.h"
#include "import/sampled.h"

void profdb_folded_stacks_cleanup(struct profdb_folded_stacks *stacks)
{
    free(stacks->sums.items);
    profdb_intern_cleanup(&stacks->frames);
    free(stacks->functions.items);
}

static profdb_error *find_path(struct profdb_folded_stacks *stacks, struct profdb_folded_line line,
                               uint32_t *path)
{
    struct profdb_text stack = line.stack;
    *path = PROFDB_NONE;
    while (line.stack.length) {
        struct profdb_text written = profdb_folded_take_frame(&line);
        uint32_t frame;
        PROFDB_TRY(profdb_intern_add(&stacks->frames, written, &frame));
        if (frame == stacks->functions.count) {
            PROFDB_TRY(PROFDB_PUSH(&stacks->functions, PROFDB_NONE));
            PROFDB_TRY(profdb_folded_function(stacks->sink, stack, written,
                                              &stacks->functions.items[frame]));
        }
        PROFDB_TRY(profdb_sink_path(stacks->sink, *path, stacks->functions.items[frame], path));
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
    uint32_t path;
    PROFDB_TRY(find_path(stacks, *line, &path));
    PROFDB_TRY(PROFDB_EXTEND(&stacks->sums, (size_t)path + 1));
    stacks->sums.items[path].has_line = true;
    return profdb_number_add(&stacks->sums.items[path].count, count);
}

profdb_error *profdb_folded_stacks_finish(struct profdb_folded_stacks *stacks)
{
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(stacks->sink, "samples", profdb_unit_of_counts(stacks->power),
                                    &sample));
    for (sample.path = 0; sample.path < stacks->sums.count; sample.path++) {
        sample.self = stacks->sums.items[sample.path].count;
        if (stacks->sums.items[sample.path].has_line)
            PROFDB_TRY(profdb_sink_sample(stacks->sink, &sample));
    }
    return NULL;
}
