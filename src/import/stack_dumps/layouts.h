/* The layouts in which bpftrace, bcc's tools and DTrace print their stacks. */
#pragma once

#include "import/stack_dumps/entry.h"

/* Each says whether the head of a file has its layout. */
bool profdb_dump_is_bpftrace(struct profdb_text head);
bool profdb_dump_is_bcc(struct profdb_text head);
bool profdb_dump_is_dtrace(struct profdb_text head);

/* Each reads the whole file. The frames of an entry that is cut short are left in `entry`. */
profdb_error *profdb_dump_read_bpftrace(struct profdb_dump_entry *entry,
                                        struct profdb_input *input);
profdb_error *profdb_dump_read_bcc(struct profdb_dump_entry *entry, struct profdb_input *input);
profdb_error *profdb_dump_read_dtrace(struct profdb_dump_entry *entry, struct profdb_input *input);
