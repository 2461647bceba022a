/* Numbers as people read them: "1,234,567", "12.3 ms", "4.50 MiB", "99.9%".
 *
 *     profdb_human_cost(&label, row->total, summary->unit);
 *
 * Each appends "-" for PROFDB_UNKNOWN, and none depends on the locale.
 */
#pragma once

#include "base/buffer.h"

/* Every digit, in groups of three. */
void profdb_human_count(struct profdb_buffer *out, int64_t count);

/* "ns" and "bytes" are scaled to three digits and a unit. Costs in other units are bare counts,
 * scaled with M, G and so on from ten million. */
void profdb_human_cost(struct profdb_buffer *out, int64_t cost, const char *unit);

/* A percentage to one decimal place; "-" if the whole is 0. */
void profdb_human_share(struct profdb_buffer *out, int64_t part, int64_t whole);
