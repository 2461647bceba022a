/* Describing new sites. */
#include "trace/sites.h"

#include <sys/mman.h>

enum {
    FIRST_CAPACITY = 64,
    NUMBERS_ROOM = 6 * PROFDB_VARINT_MAX,
};

bool profdb_trace_sites_grow(struct profdb_trace_sites *sites)
{
    struct profdb_trace_sites grown = *sites;
    grown.capacity = sites->capacity ? 2 * sites->capacity : FIRST_CAPACITY;
    grown.slots = profdb_trace_grow(NULL, 0, grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < sites->capacity; i++)
        if (sites->slots[i].place.address)
            *profdb_trace_sites_probe(&grown, sites->slots[i].place) = sites->slots[i];
    if (sites->slots)
        munmap(sites->slots, sites->capacity * sizeof *sites->slots);
    *sites = grown;
    return true;
}

void profdb_trace_sites_free(struct profdb_trace_sites *sites)
{
    if (sites->slots)
        munmap(sites->slots, sites->capacity * sizeof *sites->slots);
    if (sites->modules.items)
        munmap(sites->modules.items, sites->modules.capacity * sizeof *sites->modules.items);
}

static uint8_t *put_address(uint8_t *at, const struct profdb_trace_module *module,
                            const void *address)
{
    return profdb_varint_put(profdb_varint_put(at, module->id), (uintptr_t)address - module->bias);
}

/* Writes what every site starts with, and leaves `room` more. */
static uint8_t *begin_site(const struct profdb_trace_sites *sites,
                           struct profdb_trace_stream *stream, const struct profdb_trace_site *site,
                           enum profdb_trace_type type, size_t room)
{
    uint8_t *at = profdb_trace_record_other(stream, type, NUMBERS_ROOM + room);
    if (!at)
        return NULL;
    at = profdb_varint_put(at, site->id);
    at = put_address(at, &sites->modules.items[site->module], site->place.address);
    intptr_t distance = (intptr_t)((uintptr_t)site->place.caller - (uintptr_t)site->place.address);
    return profdb_varint_put(at, profdb_zigzag(distance));
}

static uint8_t *put_hook(struct profdb_trace_sites *sites, struct profdb_trace_stream *stream,
                         const struct profdb_trace_site *site)
{
    uint32_t module;
    if (!profdb_trace_modules_find(&sites->modules, stream, site->place.subject, &module))
        return NULL;
    uint8_t *at = begin_site(sites, stream, site, PROFDB_TRACE_HOOK_SITE, 0);
    return at ? put_address(at, &sites->modules.items[module], site->place.subject) : NULL;
}

static uint8_t *put_scope(const struct profdb_trace_sites *sites,
                          struct profdb_trace_stream *stream, const struct profdb_trace_site *site,
                          const struct profdb_trace_source *source)
{
    const char *texts[] = {site->place.subject, source->signature ? source->signature : "",
                           source->file};
    size_t count = sizeof texts / sizeof *texts, room = 0;
    for (size_t i = 0; i < count; i++)
        room += profdb_trace_text_room(strlen(texts[i]));
    uint8_t *at = begin_site(sites, stream, site, PROFDB_TRACE_SCOPE_SITE, room);
    if (!at)
        return NULL;
    for (size_t i = 0; i < count; i++)
        at = profdb_trace_put_text(at, texts[i], strlen(texts[i]));
    return profdb_varint_put(at, source->line);
}

struct profdb_trace_site *profdb_trace_sites_define(struct profdb_trace_sites *sites,
                                                    struct profdb_trace_stream *stream,
                                                    struct profdb_trace_place place,
                                                    struct profdb_trace_registers registers,
                                                    const struct profdb_trace_source *source)
{
    PROFDB_TRACE_QUIETLY();
    struct profdb_trace_site site = {.place = place,
                                     .id = profdb_trace_file_next_id(),
                                     .frame = profdb_trace_frame_measure(registers, place.caller)};
    uint8_t *end = NULL;
    if ((2 * sites->count < sites->capacity || profdb_trace_sites_grow(sites)) &&
        profdb_trace_modules_find(&sites->modules, stream, place.address, &site.module))
        end = source          ? put_scope(sites, stream, &site, source)
              : place.subject ? put_hook(sites, stream, &site)
                              : begin_site(sites, stream, &site, PROFDB_TRACE_ATTRIBUTE_SITE, 0);
    if (!end) {
        stream->stopped = true;
        return NULL;
    }
    profdb_trace_commit(stream, end);
    struct profdb_trace_site *slot = profdb_trace_sites_probe(sites, place);
    sites->count += !slot->place.address;
    *slot = site;
    return slot;
}
