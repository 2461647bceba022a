/* The programs and libraries that a thread has run code in, and what identifies their files.
 *
 *     if (profdb_trace_modules_find(modules, stream, address, &index))
 *         offset = address - modules->items[index].bias;
 *
 * Modules are only added. A library that is loaded in the place of another gets a new index.
 */
#pragma once

#include "trace/stream.h"

/* The index of the program itself, which is never unloaded. */
#define PROFDB_TRACE_PROGRAM 0

struct profdb_trace_module {
    uint32_t id;
    uintptr_t bias; /* what the loader added to the addresses in its file */
    /* The rest tells it from a library that is later loaded at the same address. */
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

/* Reads the program's path, bias and build id. Call it once, before the other functions. */
void profdb_trace_modules_prepare(void);

/* Gives the index of the module that holds the address, defining it in the stream if it is new.
 * Code in no module counts as the program's. Call it in a critical section. */
bool profdb_trace_modules_find(struct profdb_trace_modules *modules,
                               struct profdb_trace_stream *stream, const void *address,
                               uint32_t *index);

/* Whether the address still belongs to the module, which dlclose may have changed. */
bool profdb_trace_module_contains(const struct profdb_trace_module *module, const void *address);
