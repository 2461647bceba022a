/* Reads and decompresses a file on a thread of its own, for base/input.c. */
#pragma once

#include "base/channel.h"
#include "base/decompressor.h"

#include <iconv.h>

enum {
    PROFDB_CHUNK_SIZE = 256 * 1024,
    PROFDB_CHUNK_COUNT = 8,
};

struct profdb_chunk {
    size_t length;
    int64_t newlines;
    int64_t file_offset; /* how much of the file had been read when it was full */
    char bytes[PROFDB_CHUNK_SIZE];
};

/* Some bytes of a regular file. */
struct profdb_file_range {
    int64_t offset, length;
};

struct profdb_readahead {
    struct profdb_channel channel; /* its slots are the chunks */
    int descriptor;
    bool raw, has_range;
    struct profdb_file_range range;
    bool stream_cut, stream_followed; /* to be read once the channel has finished */

    /* Only the worker thread uses these. */
    int64_t file_offset;
    bool file_ended;
    struct profdb_decompressor decompressor; /* its kind may be read once a chunk has come */
    struct profdb_text unused;               /* of `compressed` */
    iconv_t utf16;                           /* NULL unless a byte order mark announced it */
    size_t utf16_length;

    /* Left uninitialised, so that a small file touches few pages. */
    char compressed[PROFDB_CHUNK_SIZE / 4];
    char utf16_bytes[PROFDB_CHUNK_SIZE / 2];
    struct profdb_chunk chunks[PROFDB_CHUNK_COUNT];
};

/* The descriptor stays the caller's. With `raw`, the bytes are given as they are in the file.
 * Without a `range`, it reads on from the descriptor's position. */
profdb_error *profdb_readahead_start(int descriptor, bool raw,
                                     const struct profdb_file_range *range,
                                     struct profdb_readahead **reader);
void profdb_readahead_free(struct profdb_readahead *reader);
