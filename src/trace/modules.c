/* Asking the dynamic loader what is at an address. */
#include "trace/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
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

bool profdb_trace_module_holds(const struct profdb_trace_module *module, const void *address)
{
    struct loaded library;
    return find_library(address, &library) && is_module(module, &library);
}

static const void *pointer_to(uintptr_t address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr): the loader gives numbers */
}

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static struct build_id find_build_id(const ElfW(Phdr) * segments, size_t count, uintptr_t bias)
{
    for (const ElfW(Phdr) *segment = segments; segment < segments + count; segment++) {
        const char *notes = pointer_to(bias + segment->p_vaddr);
        size_t alignment = segment->p_align == 8 ? 8 : 4;
        ElfW(Nhdr) note;
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof note <= segment->p_memsz;) {
            memcpy(&note, notes + at, sizeof note);
            size_t content = round_up(at + sizeof note + note.n_namesz, alignment);
            if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
                memcmp(notes + at + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return (struct build_id){notes + content, note.n_descsz};
            at = round_up(content + note.n_descsz, alignment);
        }
    }
    return (struct build_id){0};
}

/* The program comes first, so this stops at once. */
static int note_program(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    program.bias = info->dlpi_addr;
    program.build_id = find_build_id(info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr);
    return 1;
}

void profdb_trace_modules_prepare(void)
{
    (void)!readlink("/proc/self/exe", program.path, sizeof program.path - 1);
    dl_iterate_phdr(note_program, NULL);
}

static bool define(struct profdb_trace_module *module, struct profdb_trace_stream *stream,
                   const char *path, struct build_id build_id)
{
    struct stat status = {0};
    stat(path, &status);
    uint8_t *at = profdb_trace_record_other(stream, PROFDB_TRACE_MODULE,
                                            5 * PROFDB_VARINT_MAX + strlen(path) + build_id.length);
    if (!at)
        return false;
    module->id = profdb_trace_file_next_id();
    at = profdb_varint_put(at, module->id);
    at = profdb_trace_put_text(at, path, strlen(path));
    at = profdb_trace_put_text(at, build_id.bytes, build_id.length);
    at = profdb_varint_put(at, (uint64_t)status.st_size);
    at = profdb_varint_put(at, (uint64_t)status.st_mtim.tv_sec * 1000000000 +
                                   (uint64_t)status.st_mtim.tv_nsec);
    profdb_trace_commit(stream, at);
    return true;
}

static bool define_program(struct profdb_trace_module *module, struct profdb_trace_stream *stream)
{
    module->bias = program.bias;
    return define(module, stream, program.path, program.build_id);
}

/* The program may have changed its folder since it loaded "./plugin.so", but the loader remembers.
 * Not inlined, since a signal handler's stack may have no room for the path. */
__attribute__((noinline)) static bool define_relative(struct profdb_trace_module *module,
                                                      struct profdb_trace_stream *stream,
                                                      struct link_map *map,
                                                      struct build_id build_id)
{
    char path[PATH_MAX + NAME_MAX + 2] = ".";
    dlinfo(map, RTLD_DI_ORIGIN, path);
    strncat(stpcpy(path + strlen(path), "/"), basename(map->l_name), NAME_MAX);
    return define(module, stream, path, build_id);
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
                          : define_relative(module, stream, library->map, id);
}

/* Gives the place after the last module. */
static struct profdb_trace_module *make_room(struct profdb_trace_modules *modules)
{
    if (modules->count == modules->capacity) {
        size_t capacity = modules->capacity ? 2 * modules->capacity : 16;
        void *items = profdb_trace_grow(modules->items, modules->capacity * sizeof *modules->items,
                                        capacity * sizeof *modules->items);
        if (!items)
            return NULL;
        modules->items = items;
        modules->capacity = capacity;
    }
    return &modules->items[modules->count];
}

bool profdb_trace_modules_find(struct profdb_trace_modules *modules,
                               struct profdb_trace_stream *stream, const void *address,
                               uint32_t *index)
{
    if (!modules->count) {
        struct profdb_trace_module *first = make_room(modules);
        if (!first || !define_program(first, stream))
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
    struct profdb_trace_module *added = make_room(modules);
    if (!added || !define_library(added, stream, &library))
        return false;
    modules->count++;
    return true;
}
