/* The events and samples that readers give to the sink. Their threads, functions, paths and metrics
 * are ids that the sink gave out. */
#pragma once

#include "base/text.h"

enum profdb_event_type {
    PROFDB_EVENT_BEGIN,
    PROFDB_EVENT_END,      /* of the innermost open call of that function, or of any if NONE */
    PROFDB_EVENT_ANNOTATE, /* adds attributes to the innermost open call */
    PROFDB_EVENT_WHOLE,    /* a call with its duration */
    PROFDB_EVENT_TICK,     /* shows only that the thread was alive at this time */
};

struct profdb_event {
    enum profdb_event_type type;
    uint32_t thread;
    uint32_t function;
    bool has_cpu;
    bool goes_first;          /* of an end: it comes before the other events of its time */
    int64_t time;             /* ns, on any clock */
    int64_t duration;         /* ns, of a whole event; PROFDB_UNKNOWN if it never ended */
    int64_t cpu;              /* ns: the thread's CPU clock, or a whole event's CPU time */
    int64_t overhead;         /* ns so far: see profdb_sink_expect_overhead */
    struct profdb_text attrs; /* a compact, valid JSON object, or empty */
};

/* What a reader knows of a function's calls. It decides what happens to a call that starts inside
 * another and ends after it. */
enum profdb_call_kind {
    PROFDB_CALL_UNSPECIFIED, /* the size of the overlap decides whether it is real */
    PROFDB_CALL_FRAME,       /* is on its thread's stack, so it cannot outlast its caller */
    PROFDB_CALL_REGION,      /* marks part of a thread's work, and may cut across its frames */
    PROFDB_CALL_CONCURRENT,  /* may run beside others, as a GPU's kernels do */
};

/* A sample that has a time must have a cost, and count no calls. */
enum profdb_sample_timing {
    PROFDB_SAMPLE_UNTIMED,
    PROFDB_SAMPLE_INSTANT, /* all of its cost falls at its time */
    PROFDB_SAMPLE_LASTING, /* its cost is the ns that it lasts from its time, so a window clips it
                            */
};

struct profdb_sample {
    uint32_t thread;
    uint32_t path;
    uint32_t metric;
    int64_t self;  /* cost in the innermost frame */
    int64_t calls; /* PROFDB_UNKNOWN where the format counts none; give it with every metric */
    struct profdb_text attrs;       /* JSON object of labels that hold for the whole stack */
    struct profdb_text frame_attrs; /* for single frames, by depth: {"0":{"id":7},"2":{"id":1}} */
    int64_t line; /* if above 0, the attribute `line` of the innermost frame, which has no others */
    enum profdb_sample_timing timing;
    int64_t time; /* ns, on any clock; not read if it is untimed */
};
