/* The bytes of a file or of standard input, as a sliding window.
 *
 *     struct profdb_text line;
 *     while (profdb_input_line(input, &line))
 *         PROFDB_TRY(read_line(reader, line));
 *     PROFDB_TRY(profdb_input_check(input));
 *
 * Another thread reads and decompresses ahead. A byte order mark is removed, and the UTF-16 that it
 * may announce becomes UTF-8. A failure looks like the end of input until it is checked for.
 */
#pragma once

#include "base/task.h"
#include "base/text.h"

enum {
    PROFDB_INPUT_PADDING = 64 /* zero bytes that follow the window, for scanning in blocks */
};

struct profdb_input {
    const char *at;       /* the next byte; readers advance it */
    const char *end;      /* of the window */
    bool line_unended;    /* the last line given had no line break, so the file may be cut short */
    bool stream_cut;      /* the compressed stream ended early; known once the input has ended */
    bool stream_followed; /* other bytes came after that stream; known likewise */
    const char *compression; /* "gzip", "zstd" or NULL; known once bytes have been asked for */
    int64_t line;            /* how many lines have been given */
    int64_t end_offset;      /* how many bytes precede `end`, after decompressing */
};

/* "-" is standard input. The task, which may be NULL, counts the bytes that are read towards the
 * size of the file, and can cancel. */
profdb_error *profdb_input_open(const char *path, struct profdb_task *task,
                                struct profdb_input **input);

/* For one of several binary files, whose first bytes could look like gzip or a byte order mark by
 * chance. Nothing is decoded, and the task's total is left to the caller. */
profdb_error *profdb_input_open_raw(const char *path, struct profdb_task *task,
                                    struct profdb_input **input);

/* Likewise for a descriptor, which stays the caller's: a pipe, or with a `range`, a regular file.
 */
struct profdb_file_range;
profdb_error *profdb_input_of_descriptor(int descriptor, const struct profdb_file_range *range,
                                         struct profdb_task *task, struct profdb_input **input);

/* An input over a copy of the text. */
profdb_error *profdb_input_of_text(struct profdb_text text, struct profdb_input **input);
void profdb_input_close(struct profdb_input *input);
PROFDB_DEFINE_CLEANUP(input, struct profdb_input *, profdb_input_close)

bool profdb_input_refill(struct profdb_input *input, size_t wanted);

/* Whether the window holds `wanted` bytes, after reading more if need be, which moves it. */
static inline bool profdb_input_need(struct profdb_input *input, size_t wanted)
{
    return (size_t)(input->end - input->at) >= wanted || profdb_input_refill(input, wanted);
}

/* Takes exactly `length` bytes, which last until the next call. Bound the length first. */
static inline bool profdb_input_take(struct profdb_input *input, size_t length,
                                     struct profdb_text *bytes)
{
    if (!profdb_input_need(input, length))
        return false;
    *bytes = (struct profdb_text){input->at, length};
    input->at += length;
    return true;
}

/* Takes a line, without its LF, CRLF or CR. It lasts until the next call. */
bool profdb_input_line(struct profdb_input *input, struct profdb_text *line);

/* Gives the failure that ended the input, once. */
profdb_error *profdb_input_check(struct profdb_input *input);

static inline int64_t profdb_input_offset(const struct profdb_input *input)
{
    return input->end_offset - (input->end - input->at);
}

/* The line that `at` is in, counted from 1. */
int64_t profdb_input_line_number(const struct profdb_input *input);
