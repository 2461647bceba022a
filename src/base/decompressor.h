/* Decompresses a stream of gzip, zlib or zstd data piece by piece.
 *
 *     PROFDB_AUTO(decompressor) struct profdb_decompressor state = {0};
 *     PROFDB_TRY(profdb_decompressor_start(&state, PROFDB_ZSTD));
 *     PROFDB_TRY(profdb_decompressor_run(&state, &compressed, bytes, sizeof bytes, &length));
 *
 * A stream may have several members, which zstd calls frames.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <zlib.h>

enum profdb_compression {
    PROFDB_UNCOMPRESSED,
    PROFDB_GZIP, /* or the zlib format, which has no mark to know it by */
    PROFDB_ZSTD,
};

struct profdb_decompressor {
    enum profdb_compression kind;
    bool within_member; /* so the stream must not end here */
    z_stream gzip;
    struct ZSTD_DCtx_s *zstd;
};

/* "gzip" or "zstd". */
const char *profdb_compression_name(enum profdb_compression kind);

/* Whether the bytes start with the mark of a member, or with as much of it as they hold. */
bool profdb_compression_may_start(enum profdb_compression kind, struct profdb_text bytes);

/* Judges by the first bytes of a file. */
enum profdb_compression profdb_compression_of(struct profdb_text head);

/* Fails with PROFDB_ERROR_UNAVAILABLE for zstd in a build without libzstd. */
profdb_error *profdb_decompressor_start(struct profdb_decompressor *state,
                                        enum profdb_compression kind);

/* Takes bytes off `compressed` until those run out, `into` is full or a member ends. */
profdb_error *profdb_decompressor_run(struct profdb_decompressor *state,
                                      struct profdb_text *compressed, char *into, size_t size,
                                      size_t *length);
void profdb_decompressor_cleanup(struct profdb_decompressor *state);
