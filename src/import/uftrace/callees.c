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

/* A function without a symbol is named by its offset in its module. Outside every module there is
 * only its address, which changes from run to run, so all such functions share one name. */
static profdb_error *name_place(const struct profdb_uftrace_place *place,
                                struct profdb_buffer *name)
{
    profdb_buffer_clear(name);
    if (!place->symbol) {
        profdb_buffer_printf(name, place->module ? "0x%" PRIx64 : "[unknown]", place->offset);
        return profdb_buffer_check(name);
    }
    profdb_buffer_append(name,
                         profdb_uftrace_module_debug(place->module, place->symbol).identity.name);
    return name->length ? profdb_buffer_check(name)
                        : profdb_uftrace_name(place->symbol->linkage, name);
}

static profdb_error *add_callee(struct profdb_uftrace_callees *callees,
                                const struct profdb_uftrace_place *place, uint32_t *index)
{
    PROFDB_TRY(name_place(place, &callees->scratch));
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
    PROFDB_TRY(profdb_sink_repair(callees->sink,
                                  place->module
                                      ? "function without a symbol: named by its address"
                                      : "function outside every recorded library: named [unknown]",
                                  1));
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

/* Finds the library function of that name. The order of loading is not recorded, so the place is
 * left empty if several libraries export the name. */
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
        if (symbol && !profdb_text_starts(profdb_path_tail(module->path, 1), "libmcount")) {
            *place = (struct profdb_uftrace_place){module, symbol, symbol->start};
            found++;
        }
    }
    if (found != 1)
        *place = (struct profdb_uftrace_place){0};
    return NULL;
}

/* Finds the function behind a PLT stub. A constructor or destructor has two symbols, such as C1 and
 * C2, often at one address. The stub names the first, but the .sym file may list only the second.
 */
static profdb_error *follow_stub(struct profdb_uftrace_callees *callees,
                                 const struct profdb_uftrace_task *task,
                                 struct profdb_uftrace_place *place)
{
    static const char *const complete_codes[] = {"C1E", "C1I", "D1E"};
    struct profdb_text linkage = place->symbol->linkage, before, after;
    PROFDB_TRY(find_export(callees->tasks, task, linkage, place));
    for (size_t i = 0; !place->symbol && i < PROFDB_COUNT(complete_codes); i++) {
        if (!profdb_text_split(linkage, complete_codes[i], &before, &after))
            continue;
        struct profdb_buffer *alias = &callees->scratch;
        profdb_buffer_set(alias, linkage);
        PROFDB_TRY(profdb_buffer_check(alias));
        alias->data[before.length + 1] = '2';
        PROFDB_TRY(find_export(callees->tasks, task, profdb_buffer_text(alias), place));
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
        if (called->is_stub)
            PROFDB_TRY(follow_stub(callees, task, &place));
        struct profdb_identity frame = {0};
        if (place.symbol)
            frame = profdb_uftrace_module_debug(place.module, place.symbol).identity;
        if (place.module)
            frame.library = place.module->path;
        frame.name = profdb_uftrace_callee_name(callees, callee);
        frame.line = MAX(frame.line, 0);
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
