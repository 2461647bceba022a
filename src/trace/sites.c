/* Describing new sites. */
#include "trace/sites.h"

#define FIRST_CAPACITY 128

bool profdb_trace_sites_grow(struct profdb_trace_sites *sites)
{
    struct profdb_trace_sites grown = *sites;
    grown.capacity = sites->capacity ? 2 * sites->capacity : FIRST_CAPACITY;
    grown.entries = profdb_trace_allocate(grown.capacity * sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t i = 0; i < sites->capacity; i++)
        if (sites->entries[i].key.address)
            *profdb_trace_sites_probe(&grown, sites->entries[i].key) = sites->entries[i];
    profdb_trace_free(sites->entries, sites->capacity * sizeof *sites->entries);
    *sites = grown;
    return true;
}

/* Finds the site's module, and writes the record that describes the site. */
static bool describe(struct profdb_trace_modules *modules, struct profdb_trace_stream *stream,
                     struct profdb_trace_site *site, const struct profdb_trace_source *source)
{
    struct profdb_trace_site_key key = site->key;
    bool is_hook = !source && key.callee;
    uint32_t callee_index = 0;
    if (!profdb_trace_modules_find(modules, stream, key.address, &site->module) ||
        (is_hook && !profdb_trace_modules_find(modules, stream, key.callee, &callee_index)))
        return false;
    const struct profdb_trace_module *own = &modules->items[site->module];
    const struct profdb_trace_module *callee = &modules->items[callee_index];
    const struct profdb_trace_field id = {.number = site->id}, module = {.number = own->id};
    const struct profdb_trace_field address = {.number = (uintptr_t)key.address - own->bias};
    const struct profdb_trace_field distance = {
        .number = profdb_zigzag((intptr_t)((uintptr_t)key.caller - (uintptr_t)key.address))};
    if (source)
        return PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_SCOPE_SITE, id, module, address, distance,
                                  profdb_trace_text_field(key.callee),
                                  profdb_trace_text_field(source->signature),
                                  profdb_trace_text_field(source->file), {.number = source->line});
    if (is_hook)
        return PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_HOOK_SITE, id, module, address, distance,
                                  {.number = callee->id},
                                  {.number = (uintptr_t)key.callee - callee->bias});
    return PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_ATTRIBUTE_SITE, id, module, address, distance);
}

struct profdb_trace_site *profdb_trace_sites_define(struct profdb_trace_sites *sites,
                                                    struct profdb_trace_stream *stream,
                                                    struct profdb_trace_site_key key,
                                                    struct profdb_trace_registers registers,
                                                    const struct profdb_trace_source *source)
{
    PROFDB_TRACE_PAUSE(stream);
    struct profdb_trace_site site = {.key = key,
                                     .id = profdb_trace_file_next_id(),
                                     .frame = profdb_trace_frame_measure(registers, key.caller)};
    bool has_room = 4 * sites->count < sites->capacity || profdb_trace_sites_grow(sites);
    if (!has_room || !describe(&sites->modules, stream, &site, source)) {
        stream->stopped = true;
        return NULL;
    }
    struct profdb_trace_site *entry = profdb_trace_sites_probe(sites, key);
    sites->count += !entry->key.address;
    *entry = site;
    return entry;
}
