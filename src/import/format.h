/* What an input format provides. formats/NAME.c defines profdb_format_NAME, and the build finds it.
 *
 *     static profdb_error *read_counts(const struct profdb_source *source)
 *     {
 *         struct profdb_sample sample;
 *         PROFDB_TRY(profdb_sampled_start(source->sink, "samples", "count", &sample));
 *         for (struct profdb_text line; profdb_input_line(source->input, &line);) {
 *             ... set sample.path with profdb_sink_function and profdb_sink_path, and sample.self
 *             PROFDB_TRY(profdb_sampled_add(source->sink, &sample));
 *         }
 *         return NULL;
 *     }
 *
 *     const struct profdb_format profdb_format_counts = {
 *         .name = "counts", .title = "counts", .recognise = recognise, .read = read_counts};
 *
 * store/sink.h says what the sink takes. head.h helps to recognise a file, frame.h to name its
 * functions, and sampled.h to add its samples.
 *
 * A reader streams its input, and contains no SQL. Its errors give only the cause: import.c adds
 * the file and the position, and reports a failed read or a compressed stream that ends early.
 */
#pragma once

#include "base/input.h"
#include "import/frame.h"
#include "store/sink.h"

enum {
    PROFDB_HEAD_SIZE = 64 * 1024
};

/* How sure a format is that a file is its own. The surest one reads the file. */
enum profdb_match {
    PROFDB_MATCH_NO,
    PROFDB_MATCH_MAYBE,   /* nothing rules it out */
    PROFDB_MATCH_LIKELY,  /* it has the format's shape */
    PROFDB_MATCH_CERTAIN, /* it has a mark that no other format has */
};

/* One file or folder of an import. */
struct profdb_source {
    struct profdb_sink *sink;
    struct profdb_input *input; /* NULL for a folder */
    const char *path;
    const struct profdb_import_options *options; /* never NULL */
};

struct profdb_format {
    const char *name;  /* the value of the option `input_format` */
    const char *title; /* for the list of what is supported */
    bool binary;       /* positions are given in bytes, not lines */
    bool is_container; /* it holds other files, so its errors give their own positions */
    /* Is given the first PROFDB_HEAD_SIZE bytes, or all of a shorter file. */
    enum profdb_match (*recognise)(struct profdb_text head);
    /* Set instead by a format that is a folder. */
    enum profdb_match (*recognise_folder)(const char *path);
    profdb_error *(*read)(const struct profdb_source *source);
};

/* What `recognise` is given, which stays unread. */
static inline struct profdb_text profdb_format_head(struct profdb_input *input)
{
    bool is_long = profdb_input_need(input, PROFDB_HEAD_SIZE);
    return profdb_text_between(input->at, is_long ? input->at + PROFDB_HEAD_SIZE : input->end);
}

#define PROFDB_REPAIR_BACKSLASHES \
    "string whose backslashes are not escaped: kept them as they stand"

#define PROFDB_REPAIR_NO_ENTRY \
    "callee with no entry, as in a file that ends early: kept the calls of it"

/* Ends a JSON reader: gives the parser's failure, or counts what it had to repair. */
struct profdb_json;
profdb_error *profdb_source_finish_json(const struct profdb_source *source,
                                        struct profdb_json *json);

/* Takes the result of reading a line. Bad input on a last line without a line break is not an
 * error: the file was cut there, and this sets `*cut`. */
profdb_error *profdb_source_allow_cut(const struct profdb_source *source, profdb_error *error,
                                      bool *cut);

/* Counts a file that was cut as a repair, unless its compressed stream was cut and is counted
 * instead. */
profdb_error *profdb_source_count_cut(const struct profdb_source *source, bool cut);

/* Where the costs go, for a call graph with one thread and one metric. */
struct profdb_graph_target {
    struct profdb_graph *graph;
    uint32_t thread, metric;
};

profdb_error *profdb_graph_target_start(struct profdb_sink *sink, struct profdb_text metric,
                                        const char *unit, struct profdb_graph_target *target);
