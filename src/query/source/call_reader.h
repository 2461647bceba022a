/* Reading one row of table `call`. */
#pragma once

#include "query/data/dataset.h"
#include "query/data/id_cursor.h"

struct profdb_call {
    int64_t id;
    int64_t last; /* of the calls beneath it; its own id if there are none */
    int64_t path;
    int64_t start;
    int64_t duration;
    int64_t self;
    int64_t cpu; /* this and the next are PROFDB_UNKNOWN if not recorded */
    int64_t self_cpu;
    struct profdb_text attrs; /* until the cursor moves */
};

/* A cursor for the functions below. */
struct profdb_id_cursor profdb_call_cursor(profdb *db);

/* Also checks that the call's subtree lies within the lane, and that its end does not overflow. */
profdb_error *profdb_call_read(struct profdb_id_cursor *cursor, const struct profdb_lane *lane,
                               int64_t id, struct profdb_call *call);

/* The same for the row that a cursor with those columns is on. */
profdb_error *profdb_call_decode(const struct profdb_id_cursor *cursor,
                                 const struct profdb_lane *lane, struct profdb_call *call);

/* The id of a call's caller, which is always lower; PROFDB_UNKNOWN for a root. */
profdb_error *profdb_call_parent(struct profdb_id_cursor *cursor, const struct profdb_lane *lane,
                                 int64_t id, int64_t *parent);
