/* What an input format provides. formats/NAME.c defines profdb_format_NAME.
 *
 *     const struct profdb_format profdb_format_folded = {
 *         .name = "folded", .title = "folded stacks", .recognise = recognise, .read = read_folded};
 *
 * A reader streams its input into the sink, and contains no SQL. Its errors give the cause alone:
 * the file and the position are added for it. A failure of the input itself takes the place of
 * whatever the reader returns, and a gzip stream that was cut short is counted for it.
 */
#pragma once

#include "base/input.h"
#include "store/sink.h"

enum {
    PROFDB_HEAD_SIZE = 64 * 1024
};

/* The surest format reads the file. */
enum profdb_match {
    PROFDB_MATCH_NO,
    PROFDB_MATCH_MAYBE,   /* nothing rules it out */
    PROFDB_MATCH_LIKELY,  /* it has the format's shape */
    PROFDB_MATCH_CERTAIN, /* it has a mark that no other format has */
};

struct profdb_source {
    struct profdb_sink *sink;
    struct profdb_input *input; /* NULL for a folder */
    const char *path;
    const struct profdb_import_options *options; /* never NULL */
};

struct profdb_format {
    const char *name;  /* as --input-format spells it */
    const char *title; /* for the list of what is supported */
    bool binary;       /* positions are given in bytes, not lines */
    /* Judges the first PROFDB_HEAD_SIZE bytes, or all of a shorter file. NULL for a folder. */
    enum profdb_match (*recognise)(struct profdb_text head);
    /* Set instead by a format that is a folder. */
    enum profdb_match (*recognise_folder)(const char *path);
    profdb_error *(*read)(const struct profdb_source *source);
};

/* For errors in the input: profdb_error_new with PROFDB_ERROR_INPUT. */
#define PROFDB_BAD_INPUT(...) profdb_error_new(PROFDB_ERROR_INPUT, __VA_ARGS__)

#define PROFDB_REPAIR_BACKSLASHES \
    "string whose backslashes are not escaped: kept them as they stand"

#define PROFDB_REPAIR_NO_ENTRY \
    "callee with no entry, as in a file that ends early: kept the calls of it"

/* Ends a JSON reader: gives the parser's failure, or counts what it had to mend. */
struct profdb_json;
PROFDB_MUST_CHECK profdb_error *profdb_source_finish_json(const struct profdb_source *source,
                                                          struct profdb_json *json);

/* Splits the file and line out of "parse (app.py:12)", "app.py(12): parse" or "app.py:12(parse)".
 * Any other text is all name. */
struct profdb_identity profdb_frame_unpack(struct profdb_text packed);

/* Splits "NAME(FILE:LINE:COLUMN)". That is where a sample fell, so the line is left out. */
bool profdb_frame_unpack_sampled(struct profdb_text packed, struct profdb_identity *frame);
