/* Reading an ELF file's symbol table, and finding its separate debug file. */
#include "import/symbols.h"

#include "import/demangle.h"

#ifdef PROFDB_HAVE_LIBDW

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct profdb_symbols {
    struct profdb_binary binary;
    struct profdb_buffer path;
    Elf *elf;
    Elf *debug_elf; /* NULL unless the debug information is in a file of its own */
    struct profdb_debuginfo *debuginfo; /* NULL if there is none */
    struct profdb_buffer name;          /* the last one given out */
};

static profdb_error *not_elf(const char *path)
{
    return PROFDB_BAD_INPUT("%s is not an ELF program or library", path);
}

static profdb_error *open_elf(const char *path, Elf **result)
{
    /* A trace can name any path, and merely opening a pipe or a device has effects. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return not_elf(path);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return profdb_error_from_errno("cannot open %s", path);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool usable = elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(descriptor);
    if (!usable) {
        elf_end(elf);
        return not_elf(path);
    }
    *result = elf;
    return NULL;
}

static struct profdb_text build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    return (struct profdb_text){bytes, length > 0 ? (size_t)length : 0};
}

/* Takes the file at `path` if it belongs to the same build, and clears `path`. */
static void try_debug_file(struct profdb_symbols *symbols, struct profdb_buffer *path)
{
    Elf *elf = NULL;
    if (!symbols->debug_elf)
        profdb_error_free(open_elf(profdb_buffer_string(path), &elf));
    if (elf && profdb_text_equal(build_id_of(elf), symbols->binary.build_id))
        symbols->debug_elf = elf;
    else
        elf_end(elf);
    profdb_buffer_clear(path);
}

/* Looks for a separate debug file in the places where gdb does. */
static profdb_error *find_debug_file(struct profdb_symbols *symbols)
{
    struct profdb_text id = symbols->binary.build_id;
    if (!id.length)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer path = {0};
    profdb_buffer_puts(&path, DEBUG_ROOT "/.build-id/");
    for (size_t i = 0; i < id.length; i++)
        profdb_buffer_printf(&path, i ? "%02x" : "%02x/", (unsigned char)id.data[i]);
    profdb_buffer_puts(&path, ".debug");
    try_debug_file(symbols, &path);

    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(symbols->elf, &checksum);
    const char *own = symbols->path.data;
    int folder_length = (int)(basename(own) - own);
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    for (size_t i = 0; link && i < PROFDB_COUNT(places); i++) {
        profdb_buffer_printf(&path, "%s%.*s%s%s", places[i][0], folder_length, own, places[i][1],
                             link);
        try_debug_file(symbols, &path);
    }
    return profdb_buffer_check(&path);
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

/* A symbol without a size reaches to the end of its section, until the next one cuts it short. */
static uint64_t end_of(Elf *elf, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    if (symbol->st_shndx == SHN_UNDEF) /* the stub that stands for a library's function */
        return symbol->st_value + 1;
    if (!symbol->st_size && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section))
        return section.sh_addr + section.sh_size;
    return symbol->st_value + symbol->st_size;
}

static void note_gprof_symbol(struct profdb_binary *binary, const char *name,
                              const GElf_Sym *symbol)
{
    if (name && strcmp(name, "etext") == 0)
        binary->text_end = symbol->st_value;
    binary->counts_calls |= name && (strstr(name, "mcount") || strstr(name, "__fentry__"));
}

static profdb_error *read_table(struct profdb_symbols *symbols, Elf *elf, Elf_Scn *table)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = table && gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        note_gprof_symbol(&symbols->binary, elf_strptr(elf, header.sh_link, symbol.st_name),
                          &symbol);
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_value)
            continue;
        struct profdb_symbol function = {symbol.st_value, end_of(elf, &symbol),
                                         elf_strptr(elf, header.sh_link, symbol.st_name)};
        if (function.name && function.name[0] && function.start < function.end)
            PROFDB_TRY(PROFDB_PUSH(&symbols->binary.functions, function));
    }
    return NULL;
}

/* Of several names for one address the shortest comes first: "read" before "__libc_read". */
static int compare_symbols(const void *left, const void *right)
{
    const struct profdb_symbol *a = left, *b = right;
    return PROFDB_ORDER(a->start, b->start) ?: PROFDB_ORDER(strlen(a->name), strlen(b->name)) ?: strcmp(a->name, b->name);
}

/* Sorts the functions, and leaves no two that overlap. */
static void order_functions(struct profdb_symbols *symbols)
{
    struct profdb_symbol *items = symbols->binary.functions.items;
    if (!items)
        return;
    qsort(items, symbols->binary.functions.count, sizeof *items, compare_symbols);
    size_t kept = 1;
    for (size_t i = 1; i < symbols->binary.functions.count; i++) {
        struct profdb_symbol *last = &items[kept - 1];
        if (items[i].start == last->start)
            continue;
        last->end = MIN(last->end, items[i].start);
        items[kept++] = items[i];
    }
    symbols->binary.functions.count = kept;
}

static profdb_error *read_functions(struct profdb_symbols *symbols)
{
    Elf *elf = find_section(symbols->debug_elf, SHT_SYMTAB) ? symbols->debug_elf : symbols->elf;
    Elf_Scn *table = find_section(elf, SHT_SYMTAB);
    symbols->binary.stripped = !table;
    PROFDB_TRY(read_table(symbols, elf, table));
    PROFDB_TRY(read_table(symbols, symbols->elf, find_section(symbols->elf, SHT_DYNSYM)));
    order_functions(symbols);
    return NULL;
}

profdb_error *profdb_symbols_open(const char *path, struct profdb_symbols **symbols)
{
    PROFDB_AUTO(symbols) struct profdb_symbols *opened = NULL;
    PROFDB_TRY(PROFDB_NEW(opened));
    profdb_buffer_puts(&opened->path, path);
    PROFDB_TRY(profdb_buffer_check(&opened->path));
    elf_version(EV_CURRENT);
    PROFDB_TRY(open_elf(path, &opened->elf));

    const char *identity = elf_getident(opened->elf, NULL);
    opened->binary.address_size = gelf_getclass(opened->elf) == ELFCLASS32 ? 4 : 8;
    opened->binary.big_endian = identity && identity[EI_DATA] == ELFDATA2MSB;
    opened->binary.build_id = build_id_of(opened->elf);

    PROFDB_TRY(profdb_debuginfo_open(opened->elf, &opened->debuginfo));
    if (!opened->debuginfo)
        PROFDB_TRY(find_debug_file(opened));
    if (opened->debug_elf)
        PROFDB_TRY(profdb_debuginfo_open(opened->debug_elf, &opened->debuginfo));
    PROFDB_TRY(read_functions(opened));
    *symbols = PROFDB_MOVE(opened);
    return NULL;
}

void profdb_symbols_close(struct profdb_symbols *symbols)
{
    if (!symbols)
        return;
    profdb_debuginfo_close(symbols->debuginfo);
    elf_end(symbols->debug_elf);
    elf_end(symbols->elf);
    free(symbols->binary.functions.items);
    profdb_buffer_cleanup(&symbols->name);
    profdb_buffer_cleanup(&symbols->path);
    free(symbols);
}

const struct profdb_binary *profdb_symbols_binary(const struct profdb_symbols *symbols)
{
    return &symbols->binary;
}

profdb_error *profdb_symbols_describe(struct profdb_symbols *symbols,
                                      const struct profdb_symbol *symbol,
                                      struct profdb_identity *frame)
{
    /* The table spells a versioned symbol "name@VERSION". */
    struct profdb_text name = {symbol->name, strcspn(symbol->name, "@")};
    PROFDB_TRY(profdb_demangle(name, PROFDB_DEMANGLE_SIGNATURE, &symbols->name));
    *frame = (struct profdb_identity){.name = profdb_buffer_text(&symbols->name),
                                      .library = profdb_text_of(basename(symbols->path.data))};
    return profdb_debuginfo_locate(symbols->debuginfo, symbol->start, frame);
}

profdb_error *profdb_symbols_source_path(struct profdb_symbols *symbols, uint64_t address,
                                         struct profdb_text *file)
{
    return profdb_debuginfo_source_path(symbols->debuginfo, address, file);
}

/* gcc moves the rare paths of a function to one named "NAME.cold". */
static struct profdb_text without_suffix(const struct profdb_symbol *symbol)
{
    return (struct profdb_text){symbol->name, strcspn(symbol->name, ".")};
}

profdb_error *profdb_symbols_position(struct profdb_symbols *symbols, uint64_t from,
                                      uint64_t address, enum profdb_position *position)
{
    PROFDB_TRY(profdb_debuginfo_position(symbols->debuginfo, from, address, position));
    const struct profdb_symbol *home = PROFDB_RANGE_AT(&symbols->binary.functions, from);
    const struct profdb_symbol *other = PROFDB_RANGE_AT(&symbols->binary.functions, address);
    if (*position == PROFDB_POSITION_UNKNOWN && home &&
        !(other && profdb_text_equal(without_suffix(home), without_suffix(other))))
        *position = PROFDB_POSITION_ELSEWHERE;
    return NULL;
}

#else /* No file can be opened, so the other functions have nothing to be called on. */

static profdb_error *unavailable(void)
{
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "this profdb was built without libdw, so it cannot turn addresses into "
                            "names; install elfutils (libdw-dev) and build profdb again");
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

profdb_error *profdb_symbols_open(const char *path, struct profdb_symbols **symbols)
{
    return unavailable();
}

void profdb_symbols_close(struct profdb_symbols *symbols)
{
}

const struct profdb_binary *profdb_symbols_binary(const struct profdb_symbols *symbols)
{
    return NULL;
}

profdb_error *profdb_symbols_describe(struct profdb_symbols *symbols,
                                      const struct profdb_symbol *symbol,
                                      struct profdb_identity *frame)
{
    return unavailable();
}

profdb_error *profdb_symbols_source_path(struct profdb_symbols *symbols, uint64_t address,
                                         struct profdb_text *file)
{
    return unavailable();
}

profdb_error *profdb_symbols_position(struct profdb_symbols *symbols, uint64_t from,
                                      uint64_t address, enum profdb_position *position)
{
    return unavailable();
}

/* NOLINTEND(misc-unused-parameters) */
#endif
