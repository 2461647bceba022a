#include "import/uftrace/module.h"

#include "base/number.h"
#include "import/address_range.h"

static bool describes(const struct profdb_buffer *symbol_file, struct profdb_text path)
{
    struct profdb_text rest = profdb_buffer_text(symbol_file), line;
    while (profdb_uftrace_line(&rest, &line) && profdb_text_starts(line, "#"))
        if (profdb_text_strip_prefix(&line, "# path name: "))
            return profdb_text_equal(line, path);
    return false;
}

/* Of two modules with one base name, the second is saved as NAME-XXXX.sym. */
static profdb_error *load_files(struct profdb_uftrace_module *module,
                                const struct profdb_uftrace_folder *folder)
{
    struct profdb_text base = profdb_path_tail(module->path, 1), stem = base;
    for (uint32_t i = 0; i < profdb_intern_count(&folder->names); i++) {
        struct profdb_text name = profdb_intern_text(&folder->names, i);
        if (!profdb_text_strip_suffix(&name, ".sym") || name.length != base.length + 5 ||
            name.data[base.length] != '-' || memcmp(name.data, base.data, base.length) != 0)
            continue;
        PROFDB_TRY(profdb_uftrace_folder_load(folder, &module->symbol_file, "%.*s.sym",
                                              (int)name.length, name.data));
        if (describes(&module->symbol_file, module->path))
            stem = name;
    }
    PROFDB_TRY(profdb_uftrace_folder_load(folder, &module->symbol_file, "%.*s.sym",
                                          (int)stem.length, stem.data));
    return profdb_uftrace_folder_load(folder, &module->debug_file, "%.*s.dbg", (int)stem.length,
                                      stem.data);
}

/* "ADDRESS TYPE NAME", or in later versions "ADDRESS SIZE TYPE NAME". */
static bool parse_symbol(struct profdb_text line, struct profdb_uftrace_symbol *symbol)
{
    if (!profdb_number_hex(profdb_text_word(&line), &symbol->start))
        return false;
    struct profdb_text type = profdb_text_word(&line);
    uint64_t size = 0;
    if (type.length > 1 && profdb_number_hex(type, &size))
        type = profdb_text_word(&line);
    if (type.length != 1)
        return false;
    symbol->type = type.data[0];
    symbol->linkage = profdb_text_trim(line);
    return !size || !__builtin_add_overflow(symbol->start, size, &symbol->end);
}

static int by_address(const void *left, const void *right)
{
    const struct profdb_uftrace_symbol *a = left, *b = right;
    /* The mark that ends a section gives way to a symbol that starts the next. */
    return PROFDB_ORDER(a->start, b->start) ?: PROFDB_ORDER(b->type == '?', a->type == '?') ?: PROFDB_ORDER(b->linkage.data, a->linkage.data);
}

static profdb_error *read_symbols(struct profdb_uftrace_module *module)
{
    struct profdb_text rest = profdb_buffer_text(&module->symbol_file), line;
    for (int number = 1; profdb_uftrace_line(&rest, &line); number++) {
        struct profdb_uftrace_symbol symbol = {.callee = PROFDB_NONE};
        if (!line.length || line.data[0] == '#')
            continue;
        if (!parse_symbol(line, &symbol))
            return PROFDB_BAD_INPUT("%.*s.sym:%d: expected an address, a type and a name",
                                    PROFDB_SHOW(profdb_path_tail(module->path, 1)), number);
        PROFDB_TRY(PROFDB_PUSH(&module->symbols, symbol));
    }
    struct profdb_uftrace_symbol *symbols = module->symbols.items;
    size_t count = module->symbols.count;
    PROFDB_SORT(&module->symbols, by_address);
    for (size_t i = 0; i < count; i++) {
        if (!symbols[i].end)
            symbols[i].end = i + 1 < count ? symbols[i + 1].start : symbols[i].start;
        if (symbols[i].type == 'T' || symbols[i].type == 'w')
            PROFDB_TRY(profdb_map_put(&module->exports, profdb_text_hash(symbols[i].linkage),
                                      (uint32_t)i));
    }
    return NULL;
}

static void attach_debug(struct profdb_uftrace_module *module)
{
    struct profdb_text rest = profdb_buffer_text(&module->debug_file), line;
    while (profdb_uftrace_line(&rest, &line)) {
        const char *start = line.data;
        uint64_t address;
        if (profdb_text_starts(line, "E: ")) {
            module->enums =
                profdb_text_between(module->enums.data ? module->enums.data : start, rest.data);
        } else if (profdb_text_strip_prefix(&line, "F: ") &&
                   profdb_number_hex(profdb_text_word(&line), &address)) {
            struct profdb_uftrace_symbol *symbol = profdb_uftrace_module_at(module, address);
            if (symbol && symbol->start == address)
                symbol->debug = start;
        }
    }
}

profdb_error *profdb_uftrace_module_load(struct profdb_uftrace_module *module,
                                         const struct profdb_uftrace_folder *folder)
{
    if (module->loaded)
        return NULL;
    module->loaded = true;
    PROFDB_TRY(load_files(module, folder));
    PROFDB_TRY(read_symbols(module));
    attach_debug(module);
    return NULL;
}

void profdb_uftrace_module_cleanup(struct profdb_uftrace_module *module)
{
    profdb_buffer_cleanup(&module->symbol_file);
    profdb_buffer_cleanup(&module->debug_file);
    free(module->symbols.items);
    profdb_map_cleanup(&module->exports);
}

struct profdb_uftrace_symbol *profdb_uftrace_module_at(const struct profdb_uftrace_module *module,
                                                       uint64_t address)
{
    struct profdb_uftrace_symbol *symbol = PROFDB_RANGE_AT(&module->symbols, address);
    return symbol && symbol->type != '?' ? symbol : NULL;
}

struct profdb_uftrace_symbol *
profdb_uftrace_module_export(const struct profdb_uftrace_module *module, struct profdb_text linkage)
{
    uint32_t index = profdb_map_get(&module->exports, profdb_text_hash(linkage));
    if (index == PROFDB_NONE || !profdb_text_equal(module->symbols.items[index].linkage, linkage))
        return NULL;
    return &module->symbols.items[index];
}

struct profdb_uftrace_debug profdb_uftrace_module_debug(const struct profdb_uftrace_module *module,
                                                        const struct profdb_uftrace_symbol *symbol)
{
    struct profdb_uftrace_debug debug = {0};
    if (!symbol->debug)
        return debug;
    const char *end = module->debug_file.data + module->debug_file.length;
    struct profdb_text rest = profdb_text_between(symbol->debug + strlen("F: "), end), line = {0};
    profdb_uftrace_line(&rest, &line);
    profdb_text_word(&line);
    debug.identity.name = profdb_text_trim(line);
    while (profdb_uftrace_line(&rest, &line) && !profdb_text_starts(line, "F: ")) {
        if (profdb_text_strip_prefix(&line, "A: @"))
            debug.arguments = line;
        else if (profdb_text_strip_prefix(&line, "R: @"))
            debug.retval = line;
        else if (profdb_text_strip_prefix(&line, "L: ") &&
                 profdb_number_integer(profdb_text_word(&line), &debug.identity.line))
            debug.identity.file = profdb_text_trim(line);
    }
    return debug;
}
