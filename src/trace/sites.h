/* Sites: the places from which a thread has called the recorder. Each is described in the file
 * once, so that a call costs only a small number. */
#pragma once

#include "trace/frame.h"
#include "trace/modules.h"

struct profdb_trace_place {
    const void *address; /* that the recorder returns to */
    const void *caller;  /* that the function at `address` returns to */
    const void *subject; /* a hook's function, or a scope's name; NULL for an attribute */
};

/* What a scope's macro knows. */
struct profdb_trace_source {
    const char *signature; /* NULL for a named scope */
    const char *file;
    unsigned line;
};

struct profdb_trace_site {
    struct profdb_trace_place place; /* zeroed in a free slot */
    uint32_t id;
    uint32_t module; /* an index */
    uint32_t parent; /* the id of a site whose call is known to make this one itself */
    struct profdb_trace_frame frame;
};

struct profdb_trace_sites {
    struct profdb_trace_site *slots;
    size_t capacity; /* a power of two */
    size_t count;
    struct profdb_trace_modules modules;
};

/* The place's slot, or the free one where it belongs. */
PROFDB_TRACE_HOT struct profdb_trace_site *
profdb_trace_sites_probe(const struct profdb_trace_sites *sites, struct profdb_trace_place place)
{
    uint64_t key = (uintptr_t)place.address ^ (uint64_t)(uintptr_t)place.caller << 17;
    for (size_t at = (size_t)(key * 0x9e3779b97f4a7c15U >> 40);; at++) {
        struct profdb_trace_site *site = &sites->slots[at & (sites->capacity - 1)];
        if ((site->place.address == place.address && site->place.caller == place.caller &&
             site->place.subject == place.subject) ||
            !site->place.address)
            return site;
    }
}

/* Makes the first slots, or twice as many. */
bool profdb_trace_sites_grow(struct profdb_trace_sites *sites);
void profdb_trace_sites_free(struct profdb_trace_sites *sites);

/* Describes a site in the stream, anew if its library was replaced. `source` is NULL unless it is
 * a scope. The result lasts until the next call, and is NULL once the recording has stopped. */
struct profdb_trace_site *profdb_trace_sites_define(struct profdb_trace_sites *sites,
                                                    struct profdb_trace_stream *stream,
                                                    struct profdb_trace_place place,
                                                    struct profdb_trace_registers registers,
                                                    const struct profdb_trace_source *source);
