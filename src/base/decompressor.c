#include "base/decompressor.h"

#ifdef PROFDB_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

const char *profdb_compression_name(enum profdb_compression kind)
{
    return kind == PROFDB_ZSTD ? "zstd" : "gzip";
}

static bool agrees(struct profdb_text bytes, const char *mark)
{
    return memcmp(bytes.data, mark, MIN(bytes.length, strlen(mark))) == 0;
}

bool profdb_compression_may_start(enum profdb_compression kind, struct profdb_text bytes)
{
    if (!bytes.length)
        return true;
    if (kind == PROFDB_GZIP)
        return agrees(bytes, "\x1f\x8b");
    /* pzstd starts with a frame that decoders skip, whose mark has sixteen forms. */
    return agrees(bytes, "\x28\xb5\x2f\xfd") ||
           ((*profdb_text_take(&bytes, 1).data & 0xf0) == 0x50 && agrees(bytes, "\x2a\x4d\x18"));
}

enum profdb_compression profdb_compression_of(struct profdb_text head)
{
    if (head.length >= 2 && profdb_compression_may_start(PROFDB_GZIP, head))
        return PROFDB_GZIP;
    return head.length >= 4 && profdb_compression_may_start(PROFDB_ZSTD, head)
               ? PROFDB_ZSTD
               : PROFDB_UNCOMPRESSED;
}

static profdb_error *run_gzip(struct profdb_decompressor *state, struct profdb_text *compressed,
                              char *into, size_t size, size_t *length)
{
    z_stream *gzip = &state->gzip;
    gzip->next_in = (Bytef *)compressed->data;
    gzip->avail_in = (uInt)compressed->length;
    gzip->next_out = (Bytef *)into;
    gzip->avail_out = (uInt)size;
    int status = inflate(gzip, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR)
        return profdb_error_no_memory();
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return PROFDB_BAD_INPUT("the gzip data is damaged (%s)",
                                gzip->msg ? gzip->msg : "not a gzip stream");
    profdb_text_take(compressed, compressed->length - gzip->avail_in);
    *length = size - gzip->avail_out;
    state->within_member = status != Z_STREAM_END;
    if (!state->within_member)
        inflateReset(gzip);
    return NULL;
}

#ifdef PROFDB_HAVE_ZSTD
static profdb_error *run_zstd(struct profdb_decompressor *state, struct profdb_text *compressed,
                              char *into, size_t size, size_t *length)
{
    ZSTD_inBuffer in = {compressed->data, compressed->length, 0};
    ZSTD_outBuffer out = {.size = size};
    out.dst = into;
    size_t status = ZSTD_decompressStream(state->zstd, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        return profdb_error_no_memory();
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        return PROFDB_PAST_LIMIT("the zstd data needs a window larger than the limit of 128 MB; "
                                 "pipe it in from `zstd -dc --long=31`");
    if (ZSTD_isError(status))
        return PROFDB_BAD_INPUT("the zstd data is damaged (%s)", ZSTD_getErrorName(status));
    profdb_text_take(compressed, in.pos);
    *length = out.pos;
    state->within_member = status != 0;
    return NULL;
}
#endif

profdb_error *profdb_decompressor_start(struct profdb_decompressor *state,
                                        enum profdb_compression kind)
{
    if (kind == PROFDB_GZIP && inflateInit2(&state->gzip, 32 + MAX_WBITS) != Z_OK)
        return profdb_error_no_memory();
#ifdef PROFDB_HAVE_ZSTD
    if (kind == PROFDB_ZSTD && !(state->zstd = ZSTD_createDCtx()))
        return profdb_error_no_memory();
#else
    if (kind == PROFDB_ZSTD)
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "this is zstd data, and profdb was built without libzstd; install "
                                "libzstd-dev and build it again");
#endif
    state->kind = kind;
    return NULL;
}

profdb_error *profdb_decompressor_run(struct profdb_decompressor *state,
                                      struct profdb_text *compressed, char *into, size_t size,
                                      size_t *length)
{
#ifdef PROFDB_HAVE_ZSTD
    if (state->kind == PROFDB_ZSTD)
        return run_zstd(state, compressed, into, size, length);
#endif
    return run_gzip(state, compressed, into, size, length);
}

void profdb_decompressor_cleanup(struct profdb_decompressor *state)
{
    if (state->kind == PROFDB_GZIP)
        inflateEnd(&state->gzip);
#ifdef PROFDB_HAVE_ZSTD
    ZSTD_freeDCtx(state->zstd);
#endif
    *state = (struct profdb_decompressor){0};
}
