/* The list of targets, and the workspace that they run in. */
#include "fuzz/target.h"

#include <ftw.h>
#include <unistd.h>

const struct target targets[] = {
    {"callgrind", fuzz_file},
    {"chrome", fuzz_file},
    {"cpuprofile", fuzz_file},
    {"csv", fuzz_csv},
    {"folded", fuzz_file},
    {"gecko", fuzz_file},
    {"gmon", fuzz_gmon},
    {"gprof-text", fuzz_file},
    {"heapprofile", fuzz_file},
    {"jfr", fuzz_file},
    {"packs", fuzz_packs},
    {"perf-script", fuzz_file},
    {"perfetto", fuzz_file},
    {"pprof", fuzz_file},
    {"profiny", fuzz_file},
    {"pstats", fuzz_file},
    {"pyinstrument-json", fuzz_file},
    {"pyinstrument-session", fuzz_file},
    {"query", fuzz_query},
    {"recognition", fuzz_recognition},
    {"recorder", fuzz_recording},
    {"speedscope", fuzz_file},
    {"stack-dump", fuzz_file},
    {"uftrace", fuzz_folder},
    {"xdebug-trace", fuzz_file},
};
const size_t target_count = PROFDB_COUNT(targets);

const struct target *target_named(const char *name)
{
    for (size_t i = 0; i < target_count; i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    return NULL;
}

profdb_error *load_file(const char *path, struct profdb_buffer *bytes)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return profdb_error_from_errno("cannot open %s", path);
    char block[8192];
    for (size_t length; (length = fread(block, 1, sizeof block, file));)
        profdb_buffer_write(bytes, block, length);
    profdb_error *err =
        ferror(file) ? profdb_error_from_errno("cannot read %s", path) : profdb_buffer_check(bytes);
    fclose(file);
    return err;
}

profdb_error *save_file(const char *path, struct profdb_text bytes)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return profdb_error_from_errno("cannot open %s", path);
    bool written = !bytes.length || fwrite(bytes.data, bytes.length, 1, file) == 1;
    return fclose(file) == 0 && written ? NULL : profdb_error_from_errno("cannot write %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

profdb_error *workspace_open(struct workspace *space, const struct target *target)
{
    space->target = target;
    snprintf(space->folder, sizeof space->folder, "%s/profdb-fuzz-XXXXXX",
             access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp");
    if (!mkdtemp(space->folder) || !(space->discard = fopen("/dev/null", "w")))
        return profdb_error_from_errno("cannot make a workspace");
    snprintf(space->database, sizeof space->database, "%s/fuzz.pdb", space->folder);
    snprintf(space->input, sizeof space->input, "%s/input", space->folder);
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_CREATE};
    PROFDB_TRY(profdb_open(space->database, &options, &space->db));
    return load_file(space->database, &space->empty);
}

/* SQLite sees another change counter in the header, and drops the pages that it holds. */
profdb_error *workspace_reset(struct workspace *space)
{
    return save_file(space->database, profdb_buffer_text(&space->empty));
}

void profdb_workspace_cleanup(struct workspace *space)
{
    profdb_close(space->db);
    profdb_buffer_cleanup(&space->empty);
    if (space->discard)
        fclose(space->discard);
    remove_tree(space->folder);
}
