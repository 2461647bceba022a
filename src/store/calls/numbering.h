/* Turns properly nested opens and closes into batches of rows and packs, lane by lane, and sums
 * their costs.
 *
 *     profdb_numbering_open(numbering, function, start, attrs);
 *     profdb_numbering_close(numbering, end, cpu, overhead, (struct profdb_text){0});
 *     profdb_numbering_end_lane(numbering);
 *
 * It runs no SQL. Give a call's attributes when it opens or when it closes, not both.
 */
#pragma once

#include "base/channel.h"
#include "store/calls/batch.h"
#include "store/packs/packer.h"
#include "store/run/costs.h"

struct profdb_numbered_call {
    int64_t id;
    int64_t start;
    int64_t children_wall, children_cpu, children_net;
    uint32_t path;
    uint32_t function;
};

struct profdb_lane_cost {
    int64_t calls, self, self_cpu, self_net;
    bool used;
};

/* A function's calls within the current block of ids, as a list linked by `next_call`. */
struct profdb_call_chain {
    uint16_t first, last;
    bool present;
};

struct profdb_numbering {
    /* Set by the owner. */
    struct profdb_storing *storing;
    struct profdb_costs *costs;
    struct profdb_channel *channel;
    struct profdb_batch *batches;
    bool has_net, has_cpu; /* the metrics are net, wall and cpu, or those of them that it has */
    int64_t next_id;
    int64_t origin; /* the run's time 0 on the lane's clock */
    uint32_t lane;  /* may change after profdb_numbering_end_lane */

    int64_t latest_end;    /* since the origin */
    int64_t thread;        /* the lane's row; 0 before its first call */
    int64_t first_counted; /* the id after the lane's inherited calls */
    uint32_t inherited;    /* how many of those have come */
    int64_t cpu_raised;    /* the lane's calls that had less CPU time than their children */
    struct profdb_batch *batch;
    struct profdb_packer *packer;
    PROFDB_ARRAY(struct profdb_numbered_call) stack;
    PROFDB_ARRAY(struct profdb_lane_cost) lane_costs; /* by path */
    PROFDB_ARRAY(uint32_t) lane_paths;                /* those that the lane has used */
    PROFDB_ARRAY(struct profdb_call_chain) chains;    /* by function */
    PROFDB_ARRAY(uint32_t) block_functions;           /* those that have a chain */
    uint16_t next_call[PROFDB_BLOCK_SIZE];
};

profdb_error *profdb_numbering_begin(struct profdb_numbering *numbering);
profdb_error *profdb_numbering_open(struct profdb_numbering *numbering, uint32_t function,
                                    int64_t start, struct profdb_text attrs);
profdb_error *profdb_numbering_close(struct profdb_numbering *numbering, int64_t end, int64_t cpu,
                                     int64_t overhead, struct profdb_text attrs);
profdb_error *profdb_numbering_end_lane(struct profdb_numbering *numbering);

/* Sends the last batch. */
profdb_error *profdb_numbering_finish(struct profdb_numbering *numbering);
void profdb_numbering_cleanup(struct profdb_numbering *numbering);
