/* The targets that import their input. What is accepted must pass profdb_check and give reports;
 * what is refused must be refused as bad input. */
#include "base/decompressor.h"
#include "fuzz/target.h"
#include "trace/layout.h"

#include <ctype.h>
#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

/* The program that the seeds of gmon.out and of the recorder hold addresses in. */
#define EXECUTABLE SOURCE_DIR "/tests/data/gprof/shop.elf"

static bool is_refusal(enum profdb_code code)
{
    return code == PROFDB_ERROR_INPUT || code == PROFDB_ERROR_LIMIT || code == PROFDB_ERROR_USAGE ||
           code == PROFDB_ERROR_UNAVAILABLE;
}

static profdb_error *import(struct workspace *space, struct profdb_import_options options)
{
    options.size = sizeof options;
    return profdb_import(space->db, (const char *[]){space->input, NULL}, &options, NULL);
}

/* Imports what was made of `input`. */
static profdb_error *examine(struct workspace *space, struct profdb_text input,
                             struct profdb_import_options options)
{
    PROFDB_AUTO(error) profdb_error *err = import(space, options);
    if (err)
        return is_refusal(profdb_error_code(err)) ? NULL : PROFDB_MOVE(err);
    space->accepted++;
    err = profdb_check(space->db, NULL);
    if (!err)
        err = report_on_import(space, profdb_text_hash(input));
    PROFDB_TRY(workspace_reset(space));
    return PROFDB_MOVE(err);
}

static profdb_error *examine_file(struct workspace *space, struct profdb_text input,
                                  struct profdb_import_options options)
{
    /* A database would be copied, whatever the format, and its parser is SQLite's. */
    if (profdb_text_starts(input, "SQLite format 3"))
        return NULL;
    PROFDB_TRY(save_file(space->input, input));
    return examine(space, input, options);
}

profdb_error *fuzz_file(struct workspace *space, struct profdb_text input)
{
    return examine_file(space, input,
                        (struct profdb_import_options){.format = space->target->name});
}

/* Half of all inputs are given a time unit. */
profdb_error *fuzz_csv(struct workspace *space, struct profdb_text input)
{
    const char *unit = input.length % 2 ? "us" : NULL;
    return examine_file(space, input,
                        (struct profdb_import_options){.format = "csv", .time_unit = unit});
}

profdb_error *fuzz_gmon(struct workspace *space, struct profdb_text input)
{
    return examine_file(space, input,
                        (struct profdb_import_options){.format = "gmon", .executable = EXECUTABLE});
}

static profdb_error *save_member(const char *folder, struct profdb_text name,
                                 struct profdb_text bytes)
{
    char path[PATH_MAX];
    if (!name.length || name.length > NAME_MAX || !isalnum((unsigned char)*name.data) ||
        memchr(name.data, '/', name.length))
        return NULL;
    snprintf(path, sizeof path, "%s/%.*s", folder, (int)name.length, name.data);
    return save_file(path, bytes);
}

/* The input is a folder's files, each after "\n==> NAME\n". */
profdb_error *fuzz_folder(struct workspace *space, struct profdb_text input)
{
    remove_tree(space->input);
    if (mkdir(space->input, 0700) != 0)
        return profdb_error_from_errno("cannot make %s", space->input);
    struct profdb_text rest = input, member, name, bytes;
    while (rest.length) {
        if (!profdb_text_split(rest, "\n==> ", &member, &rest)) {
            member = rest;
            rest.length = 0;
        }
        if (profdb_text_split(member, "\n", &name, &bytes))
            PROFDB_TRY(save_member(space->input, name, bytes));
    }
    return examine(space, input, (struct profdb_import_options){.format = space->target->name});
}

/* Pads the chunk that starts at `start`, first filling in a `used` of 0 with its length. */
static void end_chunk(struct profdb_buffer *file, size_t start)
{
    static const char zeros[PROFDB_TRACE_BLOCK];
    struct profdb_trace_chunk chunk;
    if (start && file->length - start >= sizeof chunk) {
        memcpy(&chunk, file->data + start, sizeof chunk);
        chunk.used = chunk.used ? chunk.used : (uint32_t)(file->length - start);
        memcpy(file->data + start, &chunk, sizeof chunk);
    }
    profdb_buffer_write(file, zeros, -file->length % sizeof zeros);
}

/* A recording names files for the importer to open. Without slashes, none lies outside the
 * current folder. */
static void put_without_slash(struct profdb_buffer *file, char byte)
{
    profdb_buffer_put(file, (char)(byte == '/' ? '_' : byte));
}

/* The input is a recording without the zeros between chunks, so that a byte more or less does not
 * put every later chunk out of place. */
profdb_error *fuzz_recording(struct workspace *space, struct profdb_text input)
{
    const uint32_t mark = PROFDB_TRACE_CHUNK_MARK;
    PROFDB_AUTO(buffer) struct profdb_buffer file = {0};
    size_t start = 0;
    for (size_t i = 0; i < input.length; i++) {
        if (input.length - i >= sizeof mark && memcmp(input.data + i, &mark, sizeof mark) == 0) {
            end_chunk(&file, start);
            start = file.length;
        }
        put_without_slash(&file, input.data[i]);
    }
    end_chunk(&file, start);
    PROFDB_TRY(profdb_buffer_check(&file));
    return examine_file(
        space, profdb_buffer_text(&file),
        (struct profdb_import_options){.format = "recorder", .executable = EXECUTABLE});
}

static profdb_error *save_gzipped(const char *path, struct profdb_text bytes)
{
    gzFile file = gzopen(path, "wb1");
    if (!file)
        return profdb_error_from_errno("cannot open %s", path);
    bool written = gzwrite(file, bytes.data, (unsigned)bytes.length) == (int)bytes.length;
    return gzclose(file) == Z_OK && written ? NULL
                                            : profdb_error_from_errno("cannot write %s", path);
}

/* No format is named. Mutation seldom leaves gzip data whole, so a quarter of plain inputs are
 * compressed too, and must meet the same fate. */
profdb_error *fuzz_recognition(struct workspace *space, struct profdb_text input)
{
    struct profdb_import_options options = {0};
    if (profdb_text_contains(input, "PERFILE2") || profdb_text_contains(input, "2ELIFREP"))
        return NULL; /* its parser is perf's */
    if (profdb_text_contains(input, PROFDB_TRACE_MAGIC))
        return NULL; /* see put_without_slash */
    size_t accepted = space->accepted;
    PROFDB_TRY(examine_file(space, input, options));
    if (profdb_compression_of(input) != PROFDB_UNCOMPRESSED ||
        (input.length % 4 && !space->thorough))
        return NULL;
    PROFDB_TRY(save_gzipped(space->input, input));
    PROFDB_AUTO(error) profdb_error *err = import(space, options);
    if (err)
        return space->accepted == accepted && is_refusal(profdb_error_code(err))
                   ? NULL
                   : profdb_error_at(PROFDB_MOVE(err), "once gzipped");
    PROFDB_TRY(workspace_reset(space));
    return space->accepted > accepted
               ? NULL
               : profdb_error_new(PROFDB_ERROR_INPUT, "the input is accepted only once gzipped");
}
