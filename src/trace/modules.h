/* The programs and libraries that a thread has run code in, and what identifies their files. */
#pragma once

#include "trace/stream.h"

enum {
    PROFDB_TRACE_PROGRAM = 0 /* the index of the program itself, which is never unloaded */
};

struct profdb_trace_module {
    uint32_t id;
    uintptr_t bias;
    /* What tells it from a library loaded in its place. */
    const char *start;
    const char *build_id; /* NULL unless it is in the first page, which stays readable */
    char build_id_head[8];
    char name_tail[216];
};

struct profdb_trace_modules {
    struct profdb_trace_module *items;
    size_t count;
    size_t capacity;
};

/* Learns about the program itself. Call it once, first. */
void profdb_trace_modules_prepare(void);

/* Gives the index of the module that holds the address, defining it in the stream if it is new.
 * Code in no module counts as the program's. Call it quietly. */
bool profdb_trace_modules_find(struct profdb_trace_modules *modules,
                               struct profdb_trace_stream *stream, const void *address,
                               uint32_t *index);

/* Whether the address still belongs to the module, which dlclose may have changed. */
bool profdb_trace_module_holds(const struct profdb_trace_module *module, const void *address);
