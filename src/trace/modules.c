/* Asking the dynamic loader what is at an address. */
#include "trace/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct loaded {
    struct link_map *map;
    const char *start; /* a library's ELF header */
};

struct build_id {
    const char *bytes;
    size_t length;
};

static struct {
    char path[PATH_MAX];
    uintptr_t bias;
    struct build_id build_id;
} program;

/* False for the program itself, which the loader leaves unnamed. */
static bool find_library(const void *address, struct loaded *library)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE /* glibc 2.35 can answer without a lock */
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return false;
    *library = (struct loaded){found.dlfo_link_map, found.dlfo_map_start};
#else
    Dl_info found;
    if (!dladdr1(address, &found, (void **)&library->map, RTLD_DL_LINKMAP))
        return false;
    library->start = found.dli_fbase;
#endif
    return library->map->l_name[0];
}

static const char *tail_of(const char *name)
{
    size_t length = strlen(name), most = sizeof((struct profdb_trace_module){0}.name_tail) - 1;
    return length > most ? name + length - most : name;
}

static bool is_module(const struct profdb_trace_module *module, const struct loaded *library)
{
    return module->start == library->start &&
           strcmp(module->name_tail, tail_of(library->map->l_name)) == 0 &&
           (!module->build_id ||
            memcmp(module->build_id, module->build_id_head, sizeof module->build_id_head) == 0);
}

bool profdb_trace_module_contains(const struct profdb_trace_module *module, const void *address)
{
    struct loaded library;
    return find_library(address, &library) && is_module(module, &library);
}

static struct build_id find_build_id(const ElfW(Phdr) * segments, size_t count, uintptr_t bias)
{
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const char *notes = (const char *)(bias + segment->p_vaddr);
        size_t alignment = segment->p_align == 8 ? 8 : 4;
        ElfW(Nhdr) note;
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof note <= segment->p_memsz;) {
            memcpy(&note, notes + at, sizeof note);
            size_t content = roundup(at + sizeof note + note.n_namesz, alignment);
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
                memcmp(notes + at + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return (struct build_id){notes + content, note.n_descsz};
            at = roundup(content + note.n_descsz, alignment);
        }
    }
    return (struct build_id){0};
}

/* The loader lists the program first, so this ends the iteration at once. */
static int read_program_headers(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    program.bias = info->dlpi_addr;
    program.build_id = find_build_id(info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr);
    return 1;
}

void profdb_trace_modules_prepare(void)
{
    (void)!readlink("/proc/self/exe", program.path, sizeof program.path - 1);
    dl_iterate_phdr(read_program_headers, NULL);
}

static bool define(struct profdb_trace_module *module, struct profdb_trace_stream *stream,
                   const char *path, struct build_id build_id)
{
    struct stat status = {0};
    stat(path, &status);
    uint64_t modified =
        (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
    module->id = profdb_trace_file_next_id();
    return PROFDB_TRACE_WRITE(stream, PROFDB_TRACE_MODULE, {.number = module->id},
                              profdb_trace_text_field(path), {build_id.length, build_id.bytes},
                              {.number = (uint64_t)status.st_size}, {.number = modified});
}

/* Reads a line without its end, and cuts it to fit. stdio would allocate. */
struct line_reader {
    int file;
    char bytes[256];
    ssize_t at, length;
};

static bool read_line(struct line_reader *reader, char *line, size_t size)
{
    for (size_t length = 0;;) {
        if (reader->at == reader->length) {
            reader->at = 0;
            reader->length = read(reader->file, reader->bytes, sizeof reader->bytes);
        }
        if (reader->length <= 0)
            return false;
        line[length] = reader->bytes[reader->at++];
        if (line[length] == '\n') {
            line[length] = '\0';
            return true;
        }
        length += length + 1 < size;
    }
}

/* The program may have changed its folder since it loaded "./plugin.so", so the kernel is asked for
 * the library's path. This is not inlined, since a signal handler's stack may have no room for
 * the path. */
__attribute__((noinline)) static bool define_relative(struct profdb_trace_module *module,
                                                      struct profdb_trace_stream *stream,
                                                      const char *name, struct build_id build_id)
{
    char line[PATH_MAX];
    PROFDB_TRACE_DESCRIPTOR maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (struct line_reader reader = {.file = maps}; read_line(&reader, line, sizeof line);)
        if (strtoull(line, NULL, 16) == (uintptr_t)module->start && strchr(line, '/'))
            return define(module, stream, strchr(line, '/'), build_id);
    return define(module, stream, name, build_id);
}

static bool define_library(struct profdb_trace_module *module, struct profdb_trace_stream *stream,
                           const struct loaded *library)
{
    const ElfW(Ehdr) *elf = (const void *)library->start;
    *module = (struct profdb_trace_module){.bias = library->map->l_addr, .start = library->start};
    const char *name = library->map->l_name;
    memcpy(module->name_tail, tail_of(name), strlen(tail_of(name)) + 1);

    struct build_id id = {0};
    if (memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0)
        id = find_build_id((const void *)(library->start + elf->e_phoff), elf->e_phnum,
                           module->bias);
    if (id.length >= sizeof module->build_id_head &&
        id.bytes + id.length <= library->start + getpagesize()) {
        module->build_id = id.bytes;
        memcpy(module->build_id_head, id.bytes, sizeof module->build_id_head);
    }
    return name[0] == '/' ? define(module, stream, name, id)
                          : define_relative(module, stream, name, id);
}

bool profdb_trace_modules_find(struct profdb_trace_modules *modules,
                               struct profdb_trace_stream *stream, const void *address,
                               uint32_t *index)
{
    /* There must be room for the program and one new library. */
    if (modules->count + 2 > modules->capacity) {
        void *items = profdb_trace_grow(modules->items, &modules->capacity, sizeof *modules->items);
        if (!items)
            return false;
        modules->items = items;
    }
    if (!modules->count) {
        modules->items[0].bias = program.bias;
        if (!define(&modules->items[0], stream, program.path, program.build_id))
            return false;
        modules->count++;
    }
    struct loaded library;
    *index = PROFDB_TRACE_PROGRAM;
    if (!find_library(address, &library))
        return true;
    for (++*index; *index < modules->count; ++*index)
        if (is_module(&modules->items[*index], &library))
            return true;
    if (!define_library(&modules->items[*index], stream, &library))
        return false;
    modules->count++;
    return true;
}
