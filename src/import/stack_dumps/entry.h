/* Gathers one entry of a stack dump: its stacks, innermost frame first, its keys and its count.
 *
 *     PROFDB_TRY(profdb_dump_frame(entry, name, library));      for each frame
 *     profdb_dump_end_stack(entry);                             between a kernel and a user stack
 *     PROFDB_TRY(profdb_dump_finish(entry, count));
 *
 * A script may print its two stacks in either order. The kernel's always ends up beneath the
 * user's, since that called it.
 */
#pragma once

#include "import/sampled.h"

/* Set the sink, prepare the sample, and zero the rest. */
struct profdb_dump_entry {
    struct profdb_sink *sink;
    struct profdb_sample sample;
    struct profdb_buffer attrs;
    PROFDB_ARRAY(uint32_t) frames;
    size_t first_length; /* of the first stack, once that has ended; else 0 */
    int kernel_signs[2]; /* of each stack: frames known to be the kernel's, less a program's */
    bool user_first;     /* in the latest entry that showed its order */
};

/* The name may end in an offset. */
profdb_error *profdb_dump_frame(struct profdb_dump_entry *entry, struct profdb_text name,
                                struct profdb_text library);

/* The same for a line that may be "ADDRESS NAME (OBJECT)", or lack the name or the object. */
profdb_error *profdb_dump_verbose_frame(struct profdb_dump_entry *entry, struct profdb_text line);

/* Gives an entry whose stacks are empty the frame "(no stack)", so that its count is kept. */
profdb_error *profdb_dump_mark_empty(struct profdb_dump_entry *entry);
void profdb_dump_end_stack(struct profdb_dump_entry *entry);

/* Makes a key of the entry an attribute of its samples. */
profdb_error *profdb_dump_key(struct profdb_dump_entry *entry, const char *name,
                              struct profdb_text value);

/* Both end the entry. */
profdb_error *profdb_dump_finish(struct profdb_dump_entry *entry, int64_t cost);
void profdb_dump_discard(struct profdb_dump_entry *entry);

void profdb_dump_entry_cleanup(struct profdb_dump_entry *entry);
