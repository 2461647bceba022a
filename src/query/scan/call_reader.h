/* Reads one row of table `call`, for what packs leave out: a call's caller, and long attributes. */
#pragma once

#include "query/data/dataset.h"
#include "query/data/id_cursor.h"

struct profdb_call {
    int64_t id;
    int64_t last;   /* of the calls beneath it; its own id if there are none */
    int64_t parent; /* always lower than its id; PROFDB_UNKNOWN for a root */
    int64_t path;
    int64_t start;
    int64_t duration;
    int64_t self;
    int64_t cpu; /* this and the next are PROFDB_UNKNOWN if not recorded */
    int64_t self_cpu;
    int64_t net, self_net;    /* 0 if not recorded */
    struct profdb_text attrs; /* until the cursor moves */
};

/* A call's costs in the columns that metric.h names. */
static inline void profdb_call_costs(const struct profdb_call *call,
                                     const struct profdb_metric *metric, int64_t *self,
                                     int64_t *total)
{
    bool by_cpu = metric->source == PROFDB_METRIC_OF_CPU;
    bool by_net = metric->source == PROFDB_METRIC_OF_NET;
    *self = by_cpu ? call->self_cpu : by_net ? call->self_net : call->self;
    *total = by_cpu ? call->cpu : by_net ? call->net : call->duration;
}

/* A cursor for the functions below. */
struct profdb_id_cursor profdb_call_cursor(profdb *db);

/* Also checks that the call's caller and subtree lie within the lane, and its times. */
profdb_error *profdb_call_read(struct profdb_id_cursor *cursor, const struct profdb_lane *lane,
                               int64_t id, struct profdb_call *call);

/* The id of the caller of a call that has one. */
profdb_error *profdb_call_read_parent(struct profdb_id_cursor *cursor, int64_t id, int64_t *parent);

profdb_error *profdb_call_read_attrs(struct profdb_id_cursor *cursor, int64_t id,
                                     struct profdb_text *attrs);

/* Gives the last id beneath a call, which must be in the lane too. */
static inline profdb_error *profdb_call_last(const profdb *db, const struct profdb_lane *lane,
                                             int64_t id, int64_t descendants, int64_t *last)
{
    if (id < lane->first_call || descendants < 0 || descendants > lane->last_call - id)
        return profdb_database_damaged(db, "a call reaches outside its thread");
    *last = id + descendants;
    return NULL;
}

static inline profdb_error *profdb_call_check_times(const profdb *db, int64_t start,
                                                    int64_t duration)
{
    return start < 0 || duration < 0 || duration > INT64_MAX - start
               ? profdb_database_damaged(db, "a call has impossible times")
               : NULL;
}
