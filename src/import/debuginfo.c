/* Finding functions in DWARF. The indexes by address are our own: libdw's needs .debug_aranges,
 * which clang does not write. */
#include "import/debuginfo.h"

#ifdef PROFDB_HAVE_LIBDW

#include "base/file_path.h"
#include "import/address_range.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct code_range {
    uint64_t start;
    uint64_t end;
    Dwarf_Die die;
    size_t unit;
};

typedef PROFDB_ARRAY(struct code_range) code_ranges;

struct unit_index {
    code_ranges functions;
    bool filled;
};

struct profdb_debuginfo {
    Dwarf *dwarf;
    code_ranges units;
    PROFDB_ARRAY(struct unit_index) indexes; /* one for each unit, filled on first use */
    struct profdb_buffer path;               /* the last one given out */
};

static profdb_error *add_ranges(code_ranges *ranges, Dwarf_Die *covering, Dwarf_Die *die,
                                size_t unit)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(covering, at, &base, &start, &end)) > 0;) {
        /* Code that the linker discarded is left at address 0. */
        if (start && start < end)
            PROFDB_TRY(PROFDB_PUSH(ranges, (struct code_range){start, end, *die, unit}));
    }
    return NULL;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct code_range *a = left, *b = right;
    return PROFDB_ORDER(a->start, b->start);
}

profdb_error *profdb_debuginfo_open(Elf *elf, struct profdb_debuginfo **result)
{
    struct profdb_debuginfo *info;
    PROFDB_TRY(PROFDB_NEW(info));
    info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!info->dwarf) {
        free(info);
        return NULL;
    }
    *result = info;
    Dwarf_CU *unit = NULL;
    Dwarf_Die die, split;
    uint8_t type;
    size_t count = 0;
    while (dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, &split) == 0) {
        if (type == DW_UT_compile)
            PROFDB_TRY(add_ranges(&info->units, &die, &die, count++));
        else if (type == DW_UT_skeleton && split.addr)
            PROFDB_TRY(add_ranges(&info->units, &die, &split, count++));
    }
    PROFDB_SORT(&info->units, compare_ranges);
    return PROFDB_EXTEND(&info->indexes, count);
}

void profdb_debuginfo_close(struct profdb_debuginfo *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->indexes.count; i++)
        free(info->indexes.items[i].functions.items);
    free(info->indexes.items);
    free(info->units.items);
    profdb_buffer_cleanup(&info->path);
    dwarf_end(info->dwarf);
    free(info);
}

/* Visits the whole unit, since lambdas and local classes put functions at any depth. */
static profdb_error *fill_index(struct unit_index *index, Dwarf_Die *unit)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(Dwarf_Die) pending = {0};
    Dwarf_Die next;
    if (dwarf_child(unit, &next) == 0)
        PROFDB_TRY(PROFDB_PUSH(&pending, next));
    while (pending.count) {
        Dwarf_Die die = pending.items[--pending.count];
        if (dwarf_tag(&die) == DW_TAG_subprogram)
            PROFDB_TRY(add_ranges(&index->functions, &die, &die, 0));
        if (dwarf_siblingof(&die, &next) == 0)
            PROFDB_TRY(PROFDB_PUSH(&pending, next));
        if (dwarf_child(&die, &next) == 0)
            PROFDB_TRY(PROFDB_PUSH(&pending, next));
    }
    PROFDB_SORT(&index->functions, compare_ranges);
    index->filled = true;
    return NULL;
}

/* Gives NULL where no function is described. */
static profdb_error *find_function(struct profdb_debuginfo *info, uint64_t address,
                                   Dwarf_Die **function)
{
    *function = NULL;
    struct code_range *unit = info ? PROFDB_RANGE_AT(&info->units, address) : NULL;
    if (!unit)
        return NULL;
    struct unit_index *index = &info->indexes.items[unit->unit];
    if (!index->filled)
        PROFDB_TRY(fill_index(index, &unit->die));
    struct code_range *range = PROFDB_RANGE_AT(&index->functions, address);
    if (range)
        *function = &range->die;
    return NULL;
}

/* Resolves "." and "..", so that a header has one name however it was reached. */
static profdb_error *make_absolute(struct profdb_debuginfo *info, Dwarf_Die *unit,
                                   struct profdb_text *file)
{
    profdb_buffer_clear(&info->path);
    if (!profdb_text_starts(*file, "/")) {
        Dwarf_Attribute attribute;
        const char *folder =
            dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
        if (!folder || folder[0] != '/')
            return NULL;
        profdb_path_extend(&info->path, profdb_text_of(folder));
    }
    profdb_path_extend(&info->path, *file);
    *file = profdb_buffer_text(&info->path);
    return profdb_buffer_check(&info->path);
}

profdb_error *profdb_debuginfo_source_path(struct profdb_debuginfo *info, uint64_t address,
                                           struct profdb_text *file)
{
    struct code_range *unit = info ? PROFDB_RANGE_AT(&info->units, address) : NULL;
    return unit ? make_absolute(info, &unit->die, file) : NULL;
}

static bool read_declaration(Dwarf_Die *function, Dwarf_Die *unit, const char **file, int *line)
{
    /* dwarf_decl_file takes file 0 for "none", but in DWARF 5 it is the unit's own. */
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) ||
        !dwarf_cu_die(attribute.cu, unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(unit, &files, NULL))
        return false;
    *file = dwarf_filesrc(files, number, NULL, NULL);
    dwarf_decl_line(function, line);
    return *file;
}

profdb_error *profdb_debuginfo_locate(struct profdb_debuginfo *info, uint64_t address,
                                      struct profdb_identity *frame)
{
    Dwarf_Die *function, unit;
    PROFDB_TRY(find_function(info, address, &function));
    if (!function)
        return NULL;
    const char *file = NULL;
    int line = 0;
    /* gcc declares no place for a lambda, so take that of its first instruction. */
    if (!read_declaration(function, &unit, &file, &line)) {
        Dwarf_Line *first = dwarf_getsrc_die(dwarf_diecu(function, &unit, NULL, NULL), address);
        file = dwarf_linesrc(first, NULL, NULL);
        dwarf_lineno(first, &line);
    }
    frame->file = profdb_text_of(file);
    frame->line = line;
    return file ? make_absolute(info, &unit, &frame->file) : NULL;
}

/* Moves to the child block or inlined call that holds the address, if there is one. */
static bool descend(Dwarf_Die *block, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(block, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) > 0) {
            *block = child;
            return true;
        }
    }
    return false;
}

profdb_error *profdb_debuginfo_position(struct profdb_debuginfo *info, uint64_t from,
                                        uint64_t address, enum profdb_position *position)
{
    Dwarf_Die *function;
    PROFDB_TRY(find_function(info, from, &function));
    if (!function) {
        *position = PROFDB_POSITION_UNKNOWN;
    } else if (dwarf_haspc(function, address) <= 0) {
        *position = PROFDB_POSITION_ELSEWHERE;
    } else {
        Dwarf_Die block = *function;
        while (descend(&block, from))
            continue;
        *position =
            dwarf_haspc(&block, address) > 0 ? PROFDB_POSITION_INSIDE : PROFDB_POSITION_OUTSIDE;
    }
    return NULL;
}

#endif
