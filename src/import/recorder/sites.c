#include "import/recorder/sites.h"

#include "import/recorder/signature.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define REPAIR_CHANGED                                                                    \
    "function whose program or library has been rebuilt or removed since the recording: " \
    "named by its address"
#define REPAIR_STRIPPED "function without a symbol, as in a stripped program: named by its address"

struct profdb_recorded_binary {
    uint32_t library;                           /* in `names` */
    struct profdb_symbols *symbols;             /* NULL if the recorded build cannot be found */
    profdb_error *unavailable;                  /* set in a build without libdw */
    PROFDB_ARRAY(struct profdb_symbol) resumes; /* the resumable parts of coroutines */
};

void profdb_recorded_sites_cleanup(struct profdb_recorded_sites *sites)
{
    for (size_t i = 0; i < sites->modules.count; i++) {
        profdb_symbols_close(sites->modules.items[i].symbols);
        profdb_error_free(sites->modules.items[i].unavailable);
        free(sites->modules.items[i].resumes.items);
    }
    free(sites->modules.items);
    free(sites->sites.items);
    profdb_map_cleanup(&sites->module_by_id);
    profdb_map_cleanup(&sites->site_by_id);
    profdb_map_cleanup(&sites->positions);
    profdb_intern_cleanup(&sites->module_keys);
    profdb_intern_cleanup(&sites->site_keys);
    profdb_intern_cleanup(&sites->names);
    profdb_intern_cleanup(&sites->code_names);
    profdb_coroutines_cleanup(&sites->coroutines);
    profdb_recorded_forks_cleanup(&sites->forks);
    profdb_intern_cleanup(&sites->filter.matched);
    profdb_buffer_cleanup(&sites->scratch);
}

static bool is_recorded_build(const struct profdb_recorded_module *module, const char *path,
                              const struct profdb_symbols *symbols)
{
    if (module->build_id.length)
        return profdb_text_equal(module->build_id, profdb_symbols_binary(symbols)->build_id);
    struct stat status;
    return stat(path, &status) == 0 && (uint64_t)status.st_size == module->size &&
           (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec ==
               module->modified;
}

/* A file that cannot be read is no error yet: scopes carry their own names. */
static profdb_error *try_binary(struct profdb_recorded_binary *binary,
                                const struct profdb_recorded_module *module, const char *path)
{
    if (!path || binary->symbols || binary->unavailable)
        return NULL;
    PROFDB_AUTO(symbols) struct profdb_symbols *symbols = NULL;
    PROFDB_AUTO(error) profdb_error *err = profdb_symbols_open(path, &symbols);
    if (profdb_error_code(err) == PROFDB_ERROR_MEMORY)
        return PROFDB_MOVE(err);
    if (profdb_error_code(err) == PROFDB_ERROR_UNAVAILABLE)
        binary->unavailable = PROFDB_MOVE(err);
    else if (!err && is_recorded_build(module, path, symbols))
        binary->symbols = PROFDB_MOVE(symbols);
    return NULL;
}

/* gcc moves a coroutine's body to NAME.actor, and clang copies it to the other three. */
static bool is_resumable(const struct profdb_symbol *symbol)
{
    static const char *const suffixes[] = {".actor", ".resume", ".destroy", ".cleanup"};
    for (size_t i = 0; symbol && i < PROFDB_COUNT(suffixes); i++)
        if (strstr(symbol->name, suffixes[i]))
            return true;
    return false;
}

static profdb_error *find_resumes(struct profdb_recorded_binary *binary)
{
    const struct profdb_binary *file =
        binary->symbols ? profdb_symbols_binary(binary->symbols) : NULL;
    for (size_t i = 0; file && i < file->functions.count; i++)
        if (is_resumable(&file->functions.items[i]))
            PROFDB_TRY(PROFDB_PUSH(&binary->resumes, file->functions.items[i]));
    return NULL;
}

profdb_error *profdb_recorded_sites_add_module(struct profdb_recorded_sites *sites, uint64_t id,
                                               const struct profdb_recorded_module *module)
{
    /* The path is followed by a NUL, so the key also serves as the path. */
    struct profdb_buffer *key = &sites->scratch;
    profdb_buffer_set(key, module->path);
    profdb_buffer_printf(key, "%c%" PRIu64 " %" PRIu64 " ", '\0', module->size, module->modified);
    profdb_buffer_append(key, module->build_id);
    PROFDB_TRY(profdb_buffer_check(key));
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&sites->module_keys, profdb_buffer_text(key), &index));
    if (index == sites->modules.count) {
        PROFDB_TRY(PROFDB_EXTEND(&sites->modules, index + (size_t)1));
        struct profdb_recorded_binary *binary = &sites->modules.items[index];
        PROFDB_TRY(profdb_intern_add(&sites->names, profdb_text_of(basename(key->data)),
                                     &binary->library));
        PROFDB_TRY(try_binary(binary, module, key->data));
        PROFDB_TRY(try_binary(binary, module, sites->source->options->executable));
        PROFDB_TRY(find_resumes(binary));
    }
    return profdb_map_put(&sites->module_by_id, id, index);
}

static const struct profdb_symbol *symbol_at(const struct profdb_recorded_binary *binary,
                                             uint64_t address)
{
    return binary->symbols
               ? PROFDB_RANGE_AT(&profdb_symbols_binary(binary->symbols)->functions, address)
               : NULL;
}

/* The address is the file's own, so the name is the same in every run. The repair is counted once
 * for each function, although each thread and caller brings it again. */
static profdb_error *name_by_address(struct profdb_recorded_sites *sites,
                                     struct profdb_recorded_binary *binary, uint64_t address)
{
    if (binary->unavailable)
        return PROFDB_MOVE(binary->unavailable);
    profdb_buffer_append(&sites->scratch, profdb_intern_text(&sites->names, binary->library));
    profdb_buffer_printf(&sites->scratch, "+0x%" PRIx64, address);
    bool is_new =
        profdb_intern_find(&sites->names, profdb_buffer_text(&sites->scratch)) == PROFDB_NONE;
    return profdb_sink_repair(sites->source->sink,
                              binary->symbols ? REPAIR_STRIPPED : REPAIR_CHANGED, is_new);
}

/* The function's name must be in `scratch`. */
static profdb_error *add_function(struct profdb_recorded_sites *sites,
                                  struct profdb_recorded_site *site, struct profdb_identity frame)
{
    const struct profdb_import_options *options = sites->source->options;
    PROFDB_TRY(profdb_buffer_check(&sites->scratch));
    frame.name = profdb_buffer_text(&sites->scratch);
    char empty[] = "", *name = frame.name.length ? sites->scratch.data : empty;
    PROFDB_TRY(profdb_call_filter_judge(&sites->filter, options, name, &site->verdict));
    PROFDB_TRY(profdb_sink_function(sites->source->sink, &frame, &site->function));
    return PROFDB_EXTEND(&sites->coroutines.scopes, (size_t)site->function + 1);
}

static profdb_error *name_hook(struct profdb_recorded_sites *sites,
                               struct profdb_recorded_site *site, uint32_t module, uint64_t address)
{
    struct profdb_recorded_binary *binary = &sites->modules.items[module];
    const struct profdb_symbol *symbol = symbol_at(binary, address);
    if (symbol && symbol->start != address)
        symbol = NULL;
    /* A library function's address may be that of its stub in the program, so prefer the symbol of
     * the code that ran. */
    const struct profdb_symbol *running =
        symbol_at(&sites->modules.items[site->module], site->address);
    if (symbol && running && strcmp(symbol->name, running->name) == 0) {
        binary = &sites->modules.items[site->module];
        symbol = running;
    }

    struct profdb_identity frame = {0};
    PROFDB_TRY(symbol ? profdb_symbols_describe(binary->symbols, symbol, &frame)
                      : name_by_address(sites, binary, address));
    profdb_signature_append_name(&sites->scratch, frame.name);
    PROFDB_TRY(profdb_buffer_check(&sites->scratch));
    PROFDB_TRY(profdb_intern_add(&sites->names, profdb_buffer_text(&sites->scratch), &site->name));
    frame.library = profdb_intern_text(&sites->names, binary->library);
    return add_function(sites, site, frame);
}

static profdb_error *name_scope(struct profdb_recorded_sites *sites,
                                struct profdb_recorded_site *site,
                                const struct profdb_recorded_place *place)
{
    const struct profdb_recorded_binary *binary = &sites->modules.items[site->module];
    struct profdb_identity frame = place->scope;
    if (place->signature.length) {
        PROFDB_TRY(profdb_intern_add(&sites->names, place->scope.name, &site->name));
        profdb_signature_append_name(&sites->scratch, place->signature);
    } else {
        profdb_buffer_append(&sites->scratch, frame.name);
    }
    if (binary->symbols)
        PROFDB_TRY(profdb_symbols_source_path(binary->symbols, site->address, &frame.file));
    frame.library = profdb_intern_text(&sites->names, binary->library);
    return add_function(sites, site, frame);
}

static struct profdb_text code_name(const struct profdb_symbol *symbol)
{
    const char *name = symbol ? symbol->name : "";
    return (struct profdb_text){name, strcspn(name, ".")};
}

/* A coroutine's first stretch may be in the function that makes it. clang names the other parts
 * after that function, and gcc ends their names with its name. If it has been inlined elsewhere,
 * only `scope`, the __func__ of the macro, tells: a mangled name has that after its length. */
static bool starts_coroutine(const struct profdb_recorded_binary *binary, struct profdb_text code,
                             struct profdb_text scope)
{
    char mangled[256] = "";
    if (scope.length)
        snprintf(mangled, sizeof mangled, "%zu%.*s", scope.length, (int)scope.length, scope.data);
    for (size_t i = 0; i < binary->resumes.count; i++) {
        const struct profdb_symbol *resume = &binary->resumes.items[i];
        struct profdb_text name = code_name(resume);
        bool is_part = code.length && code.length <= name.length &&
                       memcmp(name.data + name.length - code.length, code.data, code.length) == 0;
        if (is_part || (mangled[0] && strstr(resume->name, mangled)))
            return true;
    }
    return false;
}

static profdb_error *find_code(struct profdb_recorded_sites *sites,
                               struct profdb_recorded_site *site,
                               const struct profdb_recorded_place *place)
{
    const struct profdb_recorded_binary *binary = &sites->modules.items[site->module];
    const struct profdb_symbol *own = symbol_at(binary, site->address);
    const struct profdb_symbol *caller = symbol_at(binary, site->caller);
    site->resumable = is_resumable(own);
    site->caller_is_resumable = is_resumable(caller);
    site->in_actor = site->resumable && strstr(own->name, ".actor");
    struct profdb_text scope =
        place->signature.length ? place->scope.name : (struct profdb_text){0};
    site->in_coroutine = site->resumable || starts_coroutine(binary, code_name(own), scope);
    PROFDB_TRY(profdb_intern_add(&sites->code_names, code_name(own), &site->code));
    PROFDB_TRY(profdb_intern_add(&sites->code_names, code_name(caller), &site->callers_code));
    return PROFDB_EXTEND(&sites->coroutines.last_suspended,
                         profdb_intern_count(&sites->code_names));
}

profdb_error *profdb_recorded_sites_add(struct profdb_recorded_sites *sites, uint64_t id,
                                        const struct profdb_recorded_place *place)
{
    bool is_hook = place->type == PROFDB_TRACE_HOOK_SITE;
    uint32_t module = profdb_map_get(&sites->module_by_id, place->module);
    uint32_t owner =
        is_hook ? profdb_map_get(&sites->module_by_id, place->function_module) : module;
    if (module == PROFDB_NONE || owner == PROFDB_NONE)
        return PROFDB_BAD_INPUT("a site is in a module that was never described");

    uint64_t key[] = {place->type, profdb_map_pair(module, owner), place->address, place->caller,
                      is_hook ? place->function : profdb_text_hash(place->scope.name)};
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&sites->site_keys, PROFDB_BYTES(key), &index));
    if (index == sites->sites.count) {
        /* Return addresses follow their call, which may be the last thing in its block. */
        struct profdb_recorded_site site = {.type = place->type,
                                            .module = module,
                                            .address = place->address - 1,
                                            .caller = place->caller - 1,
                                            .function = PROFDB_NONE,
                                            .name = PROFDB_NONE};
        PROFDB_TRY(find_code(sites, &site, place));
        profdb_buffer_clear(&sites->scratch);
        if (is_hook)
            PROFDB_TRY(name_hook(sites, &site, owner, place->function));
        else if (place->type == PROFDB_TRACE_SCOPE_SITE)
            PROFDB_TRY(name_scope(sites, &site, place));
        PROFDB_TRY(PROFDB_PUSH(&sites->sites, site));
    }
    return profdb_map_put(&sites->site_by_id, id, index);
}

bool profdb_recorded_sites_repeats(const struct profdb_recorded_sites *sites, uint32_t parent,
                                   uint32_t site)
{
    const struct profdb_recorded_site *hook = &sites->sites.items[parent];
    const struct profdb_recorded_site *scope = &sites->sites.items[site];
    return scope->type == PROFDB_TRACE_SCOPE_SITE && scope->name != PROFDB_NONE &&
           hook->type == PROFDB_TRACE_HOOK_SITE &&
           profdb_signature_has_name(profdb_intern_text(&sites->names, hook->name),
                                     profdb_intern_text(&sites->names, scope->name));
}

profdb_error *profdb_recorded_sites_position(struct profdb_recorded_sites *sites, uint32_t from,
                                             uint32_t site, bool inlined,
                                             enum profdb_position *position)
{
    uint64_t key = profdb_map_pair(from, site << 1 | inlined);
    uint32_t known = profdb_map_get(&sites->positions, key);
    if (known != PROFDB_NONE) {
        *position = known;
        return NULL;
    }
    const struct profdb_recorded_site *origin = &sites->sites.items[from];
    const struct profdb_recorded_site *target = &sites->sites.items[site];
    struct profdb_symbols *symbols = sites->modules.items[origin->module].symbols;
    *position =
        origin->module == target->module ? PROFDB_POSITION_UNKNOWN : PROFDB_POSITION_ELSEWHERE;
    if (symbols && origin->module == target->module)
        PROFDB_TRY(profdb_symbols_position(symbols, origin->address,
                                           inlined ? target->address : target->caller, position));
    return profdb_map_put(&sites->positions, key, *position);
}
