#include "import/uftrace/callees.h"

#include "import/uftrace/names.h"

#include <inttypes.h>

void profdb_uftrace_callees_cleanup(struct profdb_uftrace_callees *callees)
{
    for (size_t i = 0; i < callees->all.count; i++) {
        profdb_uftrace_layout_cleanup(&callees->all.items[i].layouts[0]);
        profdb_uftrace_layout_cleanup(&callees->all.items[i].layouts[1]);
    }
    free(callees->all.items);
    profdb_intern_cleanup(&callees->names);
    profdb_buffer_cleanup(&callees->scratch);
    profdb_map_cleanup(&callees->nameless);
    profdb_map_cleanup(&callees->by_address);
}

static profdb_error *spell(const struct profdb_uftrace_place *place, struct profdb_buffer *name)
{
    profdb_buffer_clear(name);
    if (!place->symbol) {
        profdb_buffer_printf(name, "0x%" PRIx64, place->offset);
        return profdb_buffer_check(name);
    }
    profdb_buffer_append(name, profdb_uftrace_module_debug(place->module, place->symbol).name);
    return name->length ? profdb_buffer_check(name)
                        : profdb_uftrace_name(place->symbol->linkage, name);
}

static profdb_error *add_callee(struct profdb_uftrace_callees *callees,
                                const struct profdb_uftrace_place *place, uint32_t *index)
{
    PROFDB_TRY(spell(place, &callees->scratch));
    struct profdb_text name = profdb_buffer_text(&callees->scratch);
    struct profdb_uftrace_callee callee = {
        .place = *place,
        .function = PROFDB_NONE,
        .is_stub = place->symbol && place->symbol->type == 'P',
        .forks = profdb_text_is(name, "fork") || profdb_text_is(name, "vfork") ||
                 profdb_text_is(name, "daemon"),
    };
    PROFDB_TRY(profdb_intern_add(&callees->names, name, &callee.name));
    PROFDB_TRY(PROFDB_PUSH(&callees->all, callee));
    *index = (uint32_t)callees->all.count - 1;
    return NULL;
}

static profdb_error *callee_at(struct profdb_uftrace_callees *callees,
                               const struct profdb_uftrace_place *place, uint32_t *callee)
{
    if (place->symbol) {
        if (place->symbol->callee == PROFDB_NONE)
            PROFDB_TRY(add_callee(callees, place, &place->symbol->callee));
        *callee = place->symbol->callee;
        return NULL;
    }
    uint64_t module =
        place->module ? (uint64_t)(place->module - callees->tasks->modules.items) + 1 : 0;
    uint64_t key = module << 48 ^ place->offset;
    *callee = profdb_map_get(&callees->nameless, key);
    if (*callee != PROFDB_NONE)
        return NULL;
    PROFDB_TRY(
        profdb_sink_repair(callees->sink, "function without a symbol: named by its address", 1));
    PROFDB_TRY(add_callee(callees, place, callee));
    return profdb_map_put(&callees->nameless, key, *callee);
}

static void forget_addresses(struct profdb_uftrace_callees *callees,
                             const struct profdb_uftrace_task *task, int64_t time)
{
    const struct profdb_uftrace_session *session = &callees->tasks->sessions.items[task->session];
    size_t opened = task == callees->task ? callees->opened : 0;
    while (opened < session->opened.count && session->opened.items[opened].time <= time)
        opened++;
    callees->task = task;
    callees->opened = opened;
    callees->valid_until =
        opened < session->opened.count ? session->opened.items[opened].time : INT64_MAX;
    profdb_map_cleanup(&callees->by_address);
}

profdb_error *profdb_uftrace_callee_resolve(struct profdb_uftrace_callees *callees,
                                            const struct profdb_uftrace_task *task, int64_t time,
                                            uint64_t address, uint32_t *callee)
{
    if (task != callees->task || time >= callees->valid_until)
        forget_addresses(callees, task, time);
    struct profdb_uftrace_place place;
    PROFDB_TRY(profdb_uftrace_tasks_locate(callees->tasks, task, time, address, &place));
    PROFDB_TRY(callee_at(callees, &place, callee));
    return profdb_map_put(&callees->by_address, address, *callee);
}

/* The order of loading is not recorded, so a name that several libraries export has no place. */
static profdb_error *find_export(struct profdb_uftrace_tasks *tasks,
                                 const struct profdb_uftrace_task *task, struct profdb_text linkage,
                                 struct profdb_uftrace_place *place)
{
    const struct profdb_uftrace_session *session = &tasks->sessions.items[task->session];
    int found = 0;
    for (size_t i = 0; i < session->mappings.count; i++) {
        struct profdb_uftrace_module *module =
            &tasks->modules.items[session->mappings.items[i].module];
        PROFDB_TRY(profdb_uftrace_module_load(module, tasks->folder));
        struct profdb_uftrace_symbol *symbol = profdb_uftrace_module_export(module, linkage);
        /* uftrace's own library wraps dlopen, pthread_exit and others, and passes them on. */
        if (symbol && !profdb_text_starts(profdb_uftrace_base_name(module->path), "libmcount")) {
            *place = (struct profdb_uftrace_place){module, symbol, symbol->start};
            found++;
        }
    }
    if (found != 1)
        *place = (struct profdb_uftrace_place){0};
    return NULL;
}

/* A module lists one name for an address, and of a constructor's two that may be the other. */
static profdb_error *follow_stub(struct profdb_uftrace_callees *callees,
                                 const struct profdb_uftrace_task *task,
                                 struct profdb_uftrace_place *place)
{
    static const char *const twins[] = {"C1E", "C1I", "D1E"};
    struct profdb_text linkage = place->symbol->linkage, before, after;
    PROFDB_TRY(find_export(callees->tasks, task, linkage, place));
    for (size_t i = 0; !place->symbol && i < PROFDB_COUNT(twins); i++) {
        if (!profdb_text_split(linkage, twins[i], &before, &after))
            continue;
        struct profdb_buffer *twin = &callees->scratch;
        profdb_buffer_clear(twin);
        profdb_buffer_append(twin, linkage);
        PROFDB_TRY(profdb_buffer_check(twin));
        twin->data[before.length + 1] = '2';
        PROFDB_TRY(find_export(callees->tasks, task, profdb_buffer_text(twin), place));
    }
    return NULL;
}

profdb_error *profdb_uftrace_callee_function(struct profdb_uftrace_callees *callees,
                                             const struct profdb_uftrace_task *task,
                                             uint32_t callee, uint32_t *function)
{
    struct profdb_uftrace_callee *called = &callees->all.items[callee];
    if (called->function == PROFDB_NONE) {
        struct profdb_uftrace_place place = called->place;
        struct profdb_frame frame = {.name = profdb_uftrace_callee_name(callees, callee)};
        if (called->is_stub)
            PROFDB_TRY(follow_stub(callees, task, &place));
        if (place.module)
            frame.library = place.module->path;
        if (place.symbol) {
            struct profdb_uftrace_debug debug =
                profdb_uftrace_module_debug(place.module, place.symbol);
            frame.file = debug.file;
            frame.line = debug.line > 0 ? debug.line : 0;
        }
        PROFDB_TRY(profdb_sink_function(callees->sink, &frame, &called->function));
    }
    *function = called->function;
    return NULL;
}

profdb_error *profdb_uftrace_callee_layout(struct profdb_uftrace_callees *callees, uint32_t callee,
                                           bool returning,
                                           const struct profdb_uftrace_layout **layout)
{
    struct profdb_uftrace_callee *called = &callees->all.items[callee];
    struct profdb_uftrace_layout *own = &called->layouts[returning];
    struct profdb_text name = profdb_uftrace_callee_name(callees, callee);
    if (!own->fields.count && called->place.symbol)
        PROFDB_TRY(profdb_uftrace_specs_layout(callees->specs, called->place.module,
                                               called->place.symbol, name.data, returning, own));
    if (!own->fields.count)
        return PROFDB_BAD_INPUT("values follow a record of %.*s, and nothing says which; keep the "
                                ".sym and .dbg files, and record without --demangle",
                                PROFDB_SHOW(name));
    *layout = own;
    return NULL;
}

bool profdb_uftrace_callee_is_behind(const struct profdb_uftrace_callees *callees, uint32_t stub,
                                     uint32_t callee)
{
    const struct profdb_uftrace_callee *outer = &callees->all.items[stub];
    const struct profdb_uftrace_callee *inner = &callees->all.items[callee];
    /* Linkage names can differ: a constructor has two, and a module lists one of them. */
    return !inner->is_stub && inner->name == outer->name && inner->place.symbol &&
           (inner->place.module != outer->place.module ||
            profdb_text_equal(inner->place.symbol->linkage, outer->place.symbol->linkage));
}
