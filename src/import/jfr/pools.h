/* One chunk's constant pools, and the threads, functions and stacks that they stand for.
 *
 *     PROFDB_TRY(profdb_jfr_checkpoint(&pools, event));      for each checkpoint, in any order
 *     PROFDB_TRY(profdb_jfr_stack(&pools, record.fields[PROFDB_JFR_STACK], &sample));
 *
 * An entry is kept as it was written, and is given to the sink when an event first needs it.
 */
#pragma once

#include "import/jfr/types.h"
#include "store/sink.h"

struct profdb_jfr_constant {
    size_t start, length; /* in `bytes` */
    bool is_resolved;
    uint32_t resolved; /* the sink's thread, function or path */
    int64_t line;      /* of a stack's innermost frame */
};

/* Set the first two, and zero the rest. */
struct profdb_jfr_pools {
    struct profdb_sink *sink;
    const struct profdb_jfr_types *types;
    PROFDB_ARRAY(struct profdb_map) by_key; /* for each type, to an index in `constants` */
    PROFDB_ARRAY(struct profdb_jfr_constant) constants;
    struct profdb_buffer bytes;
};

/* Is given what follows the event's size and type. */
profdb_error *profdb_jfr_checkpoint(struct profdb_jfr_pools *pools, struct profdb_text bytes);
void profdb_jfr_pools_cleanup(struct profdb_jfr_pools *pools);

profdb_error *profdb_jfr_thread(struct profdb_jfr_pools *pools, struct profdb_jfr_value value,
                                uint32_t *thread);

/* Sets the sample's path, which is PROFDB_NONE for an empty stack, and its line. */
profdb_error *profdb_jfr_stack(struct profdb_jfr_pools *pools, struct profdb_jfr_value value,
                               struct profdb_sample *sample);

/* Appends a string, or the name of a constant such as a symbol. Null gives nothing. */
profdb_error *profdb_jfr_append_name(const struct profdb_jfr_pools *pools,
                                     struct profdb_jfr_value value, struct profdb_buffer *out);

/* Appends a class as Java source spells it: java.lang.String, or byte[]. */
profdb_error *profdb_jfr_append_class(const struct profdb_jfr_pools *pools,
                                      struct profdb_jfr_value value, struct profdb_buffer *out);
