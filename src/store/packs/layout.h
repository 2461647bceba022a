/* How packs and stripes are laid out, for those who write them and those who read them.
 * docs/packs.md explains why.
 *
 * A pack is a header and then its columns, in the order below. Each of those parts ends with a
 * checksum, unless it is empty.
 */
#pragma once

#include "base/attrs_template.h"
#include "base/varint.h"
#include "store/handle.h"

enum {
    PROFDB_STRIPE_BLOCKS = 32,
    PROFDB_STRIPE_SIZE = PROFDB_STRIPE_BLOCKS * PROFDB_BLOCK_SIZE,
};

/* What a pack holds. All but the first are stored under the last block of their stripe. */
enum profdb_pack_list {
    PROFDB_LIST_BLOCK,    /* a call that outlasts the block has only its path and start here */
    PROFDB_LIST_CROSSING, /* those calls, whole; no other list counts their costs */
    PROFDB_LIST_SUMS,     /* an entry for each path */
    PROFDB_LIST_FUNCTION, /* plus a function's id; it has no entries if the calls are too many */
};

/* The columns that sums read come last, where they share pages with the paths. */
enum profdb_pack_column {
    PROFDB_PACK_ID,
    PROFDB_PACK_START,
    PROFDB_PACK_DESCENDANTS,
    PROFDB_PACK_TEMPLATES, /* the distinct templates, each followed by a NUL */
    PROFDB_PACK_TEMPLATE,  /* of enum profdb_pack_template */
    PROFDB_PACK_INTEGER,   /* one column for each integer of a template */
    PROFDB_PACK_DURATION = PROFDB_PACK_INTEGER + PROFDB_TEMPLATE_INTEGERS,
    PROFDB_PACK_CPU,
    PROFDB_PACK_SELF_CPU,
    PROFDB_PACK_SELF,
    PROFDB_PACK_NET,
    PROFDB_PACK_SELF_NET,
    PROFDB_PACK_CALLS, /* only in sums */
    PROFDB_PACK_PATH,  /* an index into the next; sums have none, as theirs would count up */
    PROFDB_PACK_PATHS, /* the distinct ids in table `path`, in order of first use */
    PROFDB_PACK_COLUMNS,
};

enum profdb_pack_template {
    PROFDB_TEMPLATE_NONE,     /* the call has no attributes */
    PROFDB_TEMPLATE_IN_TABLE, /* they are too long to repeat, and are read from table `call` */
    PROFDB_TEMPLATE_FIRST,    /* plus an index into the templates */
};

/* The greatest values of the columns DURATION to SELF among some calls, or -1. */
struct profdb_maxima {
    int64_t of[PROFDB_PACK_SELF - PROFDB_PACK_DURATION + 1];
};

#define PROFDB_NO_MAXIMA ((struct profdb_maxima){{-1, -1, -1, -1}})

/* Net times have no maxima of their own, and never exceed wall times. */
static inline int64_t profdb_maximum(const struct profdb_maxima *maxima,
                                     enum profdb_pack_column column)
{
    if (column > PROFDB_PACK_SELF)
        column = column == PROFDB_PACK_NET ? PROFDB_PACK_DURATION : PROFDB_PACK_SELF;
    return maxima->of[column - PROFDB_PACK_DURATION];
}

/* A row of table `_stripe`, in the order of its columns. */
struct profdb_stripe {
    int64_t last_call, first_call;
    int64_t self;
    int64_t lacks_cpu, by_function;
    struct profdb_maxima most;
};

struct profdb_bounds {
    int64_t least, most;
};

/* It is stored as a varint for each number, in this order, with their signs folded in. */
struct profdb_pack_header {
    /* These two tell a reader if a pack is in the wrong row, or if a function's is missing. */
    int64_t id;        /* in table `_pack` */
    int64_t next_list; /* from the sums on, the stripe's next; 0 for the last, and for the others */
    int64_t count, path_count;
    int64_t first_id, first_start;
    struct profdb_maxima most;
    int64_t without_attrs,
        in_table; /* how many of the calls; a block's crossing ones are neither */
    struct profdb_bounds integers[PROFDB_TEMPLATE_INTEGERS]; /* among the calls that have each */
    int64_t sizes[PROFDB_PACK_PATHS]; /* in bytes; the paths take what is left */
};

enum {
    PROFDB_CHECKSUM_SIZE = 4,
    PROFDB_STRIPE_NUMBERS = sizeof(struct profdb_stripe) / sizeof(int64_t),
    PROFDB_HEADER_NUMBERS = sizeof(struct profdb_pack_header) / sizeof(int64_t),
    PROFDB_LONGEST_HEADER = PROFDB_HEADER_NUMBERS * PROFDB_VARINT_MAX + PROFDB_CHECKSUM_SIZE,
};

/* The id in table `_pack`. Only a damaged file has a block or a list too large for it. */
static inline int64_t profdb_pack_id(int64_t call, int64_t list)
{
    return (int64_t)(((uint64_t)call >> PROFDB_BLOCK_BITS << 32) + (uint64_t)list) & INT64_MAX;
}

/* Appends the checksum of the bytes from `start` on, if there are any. */
void profdb_pack_seal(struct profdb_buffer *bytes, size_t start);

/* Takes the checksum off the end of a part, and says whether it was right. */
bool profdb_pack_unseal(struct profdb_text *part);

void profdb_pack_header_append(struct profdb_buffer *out, const struct profdb_pack_header *header);

/* Reads the header at the front of the bytes, and gives its size; 0 if it is damaged. */
size_t profdb_pack_header_parse(struct profdb_text bytes, struct profdb_pack_header *header);
