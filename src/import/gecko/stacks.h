/* Turns the stacks of a Firefox profile's tables into the sink's paths.
 *
 *     profdb_gecko_stacks_use(&stacks, &thread->tables);
 *     PROFDB_TRY(profdb_gecko_stack(&stacks, index, &sample));
 *
 * A frame may be a bare address. It is looked up if its library is on this machine, and is the very
 * build that was profiled. Otherwise, at the leaf, it is charged to the named frame above it.
 */
#pragma once

#include "import/gecko/profile.h"
#include "import/symbols.h"
#include "store/sink.h"

struct profdb_gecko_frame {
    bool is_resolved, is_named;
    uint32_t function; /* PROFDB_NONE for "(root)" */
    int64_t line;
};

struct profdb_gecko_stack {
    bool is_resolved;
    uint32_t path, function; /* with its unnamed frames, and the last of all */
    uint32_t named_path;     /* up to its last named frame, or PROFDB_NONE */
    int64_t line;            /* of that frame */
};

/* Set the first three, and zero the rest. */
struct profdb_gecko_stacks {
    struct profdb_sink *sink;
    const struct profdb_gecko_profile *profile;
    bool cut; /* the file ends early */
    const struct profdb_gecko_tables *tables;
    PROFDB_ARRAY(struct profdb_gecko_frame) frames;
    PROFDB_ARRAY(struct profdb_gecko_stack) stacks;
    struct profdb_map by_library; /* from the texts of a path and a build id, to one of `symbols` */
    PROFDB_ARRAY(struct profdb_symbols *) symbols; /* NULL for a library that is not here */
};

/* A column that these tables lack is taken from the profile's shared ones. */
void profdb_gecko_stacks_use(struct profdb_gecko_stacks *stacks,
                             const struct profdb_gecko_tables *tables);

/* Sets the sample's path, which is PROFDB_NONE for an empty stack, and its line. */
profdb_error *profdb_gecko_stack(struct profdb_gecko_stacks *stacks, int64_t index,
                                 struct profdb_sample *sample);
void profdb_gecko_stacks_cleanup(struct profdb_gecko_stacks *stacks);
