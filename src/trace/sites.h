/* Sites: the places from which a thread has called the recorder. Each is described in the file
 * once, so that a call costs only a small number.
 *
 *     struct profdb_trace_site *site = profdb_trace_sites_probe(sites, key);
 *     if (!site->key.address)
 *         site = profdb_trace_sites_define(sites, stream, key, registers, NULL);
 *
 * The table is a hash table that always has free entries, so a probe ends.
 */
#pragma once

#include "trace/frame.h"
#include "trace/modules.h"

struct profdb_trace_site_key {
    const void *address; /* where the recorder returns to */
    const void *caller;  /* where the function at `address` returns to */
    const void *callee;  /* a hook's function, or a scope's name; NULL for an attribute */
};

/* What a scope's macro knows. */
struct profdb_trace_source {
    const char *signature; /* NULL for a named scope */
    const char *file;
    unsigned line;
};

struct profdb_trace_site {
    struct profdb_trace_site_key key; /* zeroed in a free entry */
    uint32_t id;
    uint32_t module;    /* an index into `modules` */
    const void *parent; /* the address of the site last verified to lead directly to this one */
    bool inlined;       /* whether the two then shared a stack frame */
    struct profdb_trace_frame frame;
};

struct profdb_trace_sites {
    struct profdb_trace_site *entries;
    size_t capacity; /* a power of two */
    size_t count;
    struct profdb_trace_modules modules;
};

/* The key's entry, or the free one where it belongs. */
PROFDB_TRACE_INLINE struct profdb_trace_site *
profdb_trace_sites_probe(const struct profdb_trace_sites *sites, struct profdb_trace_site_key key)
{
    uint64_t bits = (uintptr_t)key.address ^ (uint64_t)(uintptr_t)key.caller << 17;
    for (size_t at = (size_t)(bits * 0x9e3779b97f4a7c15U >> 40);; at++) {
        struct profdb_trace_site *site = &sites->entries[at & (sites->capacity - 1)];
        if ((site->key.address == key.address && site->key.caller == key.caller &&
             site->key.callee == key.callee) ||
            !site->key.address)
            return site;
    }
}

/* Makes the first entries, or twice as many. Call it before the first probe. */
bool profdb_trace_sites_grow(struct profdb_trace_sites *sites);

/* Describes a site in the stream, again if its library was replaced. `source` is NULL unless it is
 * a scope. The result lasts until the next call, and is NULL once the recording has stopped. */
struct profdb_trace_site *profdb_trace_sites_define(struct profdb_trace_sites *sites,
                                                    struct profdb_trace_stream *stream,
                                                    struct profdb_trace_site_key key,
                                                    struct profdb_trace_registers registers,
                                                    const struct profdb_trace_source *source);
