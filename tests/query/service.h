/* Seeded histories of a service, with noise, keys that mean nothing, and causes that a test plants.
 *
 * Each request is a call to `handle` beneath one to `session`, which has its `tenant`. It has the
 * attributes `size`, `region`, `codec` and `serial`, and calls `parse` and `send`.
 */
#pragma once

#include "support/fixture.h"

struct request {
    int size;           /* from 50 to 5,000, with small ones more common */
    int region, codec;  /* from 0 to 6, and recorded as "r0", "c3" and so on */
    int tenant;         /* from 0 to 4, and recorded as "t2" */
    double chance;      /* from 0 to 1, and not recorded */
    bool has_error;     /* one in fifty has the attribute `error` */
    double parse, send; /* their microseconds, before noise */
    double extra;       /* those of a call to `extra`, unless 0 */
};

struct service {
    uint64_t seed;
    int requests, decoys;
    double noise;  /* the standard deviation of the logarithm of each cost */
    double stalls; /* the share of requests that call `gc`, for about half a second */
    /* A session has one request unless this says more. All its costs share a further noise. */
    int requests_in_session;
    double session_noise;
    bool without_serial;
    int64_t
        tick; /* unless 0, each call to `parse`, `send` or `extra` is timed in these nanoseconds */
    void (*plant)(struct request *request); /* may be NULL */
};

/* Adds a run. */
void record_service(struct fixture *fixture, struct service service);
