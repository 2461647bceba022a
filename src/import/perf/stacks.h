/* Turns the frames of perf's samples into the paths of a run.
 *
 *     PROFDB_TRY(profdb_perf_stacks_push(&stacks, &frame));      for each frame, innermost first
 *     PROFDB_TRY(profdb_perf_stacks_close(&stacks));
 *     PROFDB_TRY(profdb_perf_stacks_add(&stacks, sample));      for each metric
 *     profdb_perf_stacks_clear(&stacks);
 *     PROFDB_TRY(profdb_perf_stacks_finish(&stacks));            after the last sample
 *
 * perf prints "(inlined)" in place of an object. Such a frame gets the object of the frame that it
 * is part of, which has the same address. But perf also calls a compiler's clone or an alias
 * inlined, and then no frame at that address has an object. These samples are held until the end
 * of the file, where the symbol gets the object that it has in other samples, if there is just one.
 *
 * Samples with source lines are held too. A line may be in code that was inlined from another file,
 * so only all of a symbol's lines together show which file is its own.
 */
#pragma once

#include "base/intern.h"
#include "base/spool.h"
#include "import/perf/line.h"
#include "store/sink.h"

/* A distinct pair of a symbol and an object. */
struct profdb_perf_symbol {
    uint32_t function; /* PROFDB_NONE until a path needs it */
    uint32_t same_as;  /* the symbol that has the object of this inlined one, or itself */
    uint32_t file;     /* in `files`, or PROFDB_NONE */
    uint64_t address;  /* at which it had that file */
    bool awaits_object;
    bool seen;      /* an earlier sample has it */
    bool outermost; /* an earlier sample has it as its outermost frame */
};

/* An inlined frame of the open sample, which waits for an object. */
struct profdb_perf_inlined {
    uint64_t address;
    uint32_t name, file; /* in `names` and `files` */
};

/* Set the sink, and zero the rest. */
struct profdb_perf_stacks {
    struct profdb_sink *sink;
    struct profdb_intern keys; /* of `symbols`: the name, a line break, the object */
    PROFDB_ARRAY(struct profdb_perf_symbol) symbols;
    struct profdb_intern names, files;
    bool has_source_lines; /* the reader sets this at the first, even one that names no file */
    struct profdb_buffer scratch;
    /* The open sample. */
    PROFDB_ARRAY(uint32_t) stack; /* indexes into `symbols`, innermost first */
    PROFDB_ARRAY(struct profdb_perf_inlined) inlined;
    uint32_t file;       /* of its innermost frame */
    int64_t line;        /* likewise */
    uint32_t path;       /* once it is closed, unless it is held */
    uint32_t held_stack; /* its id in `held_stacks`, or PROFDB_NONE */
    /* The samples that are held. */
    struct profdb_intern held_stacks;
    struct profdb_spool *held;
};

void profdb_perf_stacks_cleanup(struct profdb_perf_stacks *stacks);

static inline bool profdb_perf_stacks_has_frames(const struct profdb_perf_stacks *stacks)
{
    return stacks->stack.count || stacks->inlined.count;
}

profdb_error *profdb_perf_stacks_push(struct profdb_perf_stacks *stacks,
                                      const struct profdb_perf_frame *frame);

/* Gives what earlier stacks show of the open sample's outermost frame. It must have one. */
profdb_error *profdb_perf_stacks_outermost(struct profdb_perf_stacks *stacks,
                                           struct profdb_perf_symbol *symbol);

/* Ends the frames of the open sample, which must have some. */
profdb_error *profdb_perf_stacks_close(struct profdb_perf_stacks *stacks);

/* Adds a cost to the closed stack. The sample's own path is not used. */
profdb_error *profdb_perf_stacks_add(struct profdb_perf_stacks *stacks,
                                     struct profdb_sample sample);

void profdb_perf_stacks_clear(struct profdb_perf_stacks *stacks);
profdb_error *profdb_perf_stacks_finish(struct profdb_perf_stacks *stacks);
