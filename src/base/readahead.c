#include "base/readahead.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

static ssize_t read_some(const struct profdb_readahead *reader, char *into, size_t size)
{
    if (!reader->has_range)
        return read(reader->descriptor, into, size);
    size_t left = (size_t)(reader->range.length - reader->file_offset);
    return pread(reader->descriptor, into, MIN(size, left),
                 reader->range.offset + reader->file_offset);
}

/* Fills `into` unless the file ends. Polling lets a close of the channel end a wait on a pipe. */
static profdb_error *read_file(struct profdb_readahead *reader, void *into, size_t size,
                               size_t *length)
{
    for (*length = 0; *length < size && !reader->file_ended;) {
        if (poll(&(struct pollfd){.fd = reader->descriptor, .events = POLLIN}, 1, 50) == 0) {
            reader->file_ended = profdb_channel_is_closed(&reader->channel);
            continue;
        }
        ssize_t got = read_some(reader, (char *)into + *length, size - *length);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return profdb_error_from_errno("cannot read the file");
        reader->file_ended = got == 0;
        if (got > 0) {
            *length += (size_t)got;
            reader->file_offset += got;
        }
    }
    return NULL;
}

static profdb_error *read_compressed(struct profdb_readahead *reader)
{
    reader->unused.data = reader->compressed;
    return read_file(reader, reader->compressed, sizeof reader->compressed, &reader->unused.length);
}

static profdb_error *decompress(struct profdb_readahead *reader, char *into, size_t size,
                                size_t *length)
{
    struct profdb_decompressor *state = &reader->decompressor;
    struct profdb_text *unused = &reader->unused;
    for (*length = 0; *length < size && !reader->stream_followed && !reader->stream_cut;) {
        if (!unused->length)
            PROFDB_TRY(read_compressed(reader));
        bool has_ended = !unused->length;
        size_t added = 0;
        if (state->within_member ||
            (!has_ended && profdb_compression_may_start(state->kind, *unused)))
            PROFDB_TRY(
                profdb_decompressor_run(state, unused, into + *length, size - *length, &added));
        else if (has_ended)
            break;
        else /* Zeros are padding, which gzip itself allows. */
            reader->stream_followed = *profdb_text_take(unused, 1).data;
        reader->stream_cut = has_ended && !added && state->within_member;
        *length += added;
    }
    return NULL;
}

static profdb_error *read_bytes(struct profdb_readahead *reader, char *into, size_t size,
                                size_t *length)
{
    if (reader->decompressor.kind != PROFDB_UNCOMPRESSED)
        return decompress(reader, into, size, length);
    /* What was read to look for a mark of compression comes first. */
    size_t held = reader->unused.length;
    memcpy(into, reader->compressed, held);
    reader->unused.length = 0;
    PROFDB_TRY(read_file(reader, into + held, size - held, length));
    *length += held;
    return NULL;
}

static profdb_error *read_utf16(struct profdb_readahead *reader, struct profdb_chunk *chunk)
{
    size_t added = 0, room = sizeof chunk->bytes;
    PROFDB_TRY(read_bytes(reader, reader->utf16_bytes + reader->utf16_length,
                          sizeof reader->utf16_bytes - reader->utf16_length, &added));
    reader->utf16_length += added;
    char *from = reader->utf16_bytes, *to = chunk->bytes;
    iconv(reader->utf16, &from, &reader->utf16_length, &to, &room);
    memmove(reader->utf16_bytes, from, reader->utf16_length);
    chunk->length = sizeof chunk->bytes - room;
    if (!chunk->length && reader->utf16_length)
        return PROFDB_BAD_INPUT("the UTF-16 text is damaged");
    return NULL;
}

static profdb_error *read_first_chunk(struct profdb_readahead *reader, struct profdb_chunk *chunk)
{
    PROFDB_TRY(read_compressed(reader));
    PROFDB_TRY(
        profdb_decompressor_start(&reader->decompressor, profdb_compression_of(reader->unused)));
    char *bytes = chunk->bytes;
    PROFDB_TRY(read_bytes(reader, bytes, sizeof reader->utf16_bytes, &chunk->length));
    if (chunk->length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0) {
        chunk->length -= 3;
        memmove(bytes, bytes + 3, chunk->length);
    } else if (chunk->length >= 2 &&
               (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        iconv_t utf16 = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)utf16 == -1)
            return profdb_error_from_errno("cannot read UTF-16");
        reader->utf16 = utf16;
        memcpy(reader->utf16_bytes, bytes, chunk->length);
        reader->utf16_length = chunk->length;
        return read_utf16(reader, chunk);
    }
    return NULL;
}

/* Byte-wide sums over fixed blocks, which compilers turn into vector instructions. */
static int64_t count_newlines(const char *bytes, size_t length)
{
    enum {
        BLOCK = 240
    };
    int64_t count = 0;
    for (; length >= BLOCK; bytes += BLOCK, length -= BLOCK) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block = (uint8_t)(in_block + (bytes[i] == '\n'));
        count += in_block;
    }
    for (size_t i = 0; i < length; i++)
        count += bytes[i] == '\n';
    return count;
}

static profdb_error *read_chunks(void *context)
{
    struct profdb_readahead *reader = context;
    size_t slot;
    for (bool first = true; profdb_channel_claim(&reader->channel, &slot); first = false) {
        struct profdb_chunk *chunk = &reader->chunks[slot];
        if (first && !reader->raw)
            PROFDB_TRY(read_first_chunk(reader, chunk));
        else if (reader->utf16)
            PROFDB_TRY(read_utf16(reader, chunk));
        else
            PROFDB_TRY(read_bytes(reader, chunk->bytes, sizeof chunk->bytes, &chunk->length));
        if (!chunk->length)
            break;
        chunk->newlines = reader->raw ? 0 : count_newlines(chunk->bytes, chunk->length);
        chunk->file_offset = reader->file_offset;
        profdb_channel_send(&reader->channel);
    }
    return NULL;
}

profdb_error *profdb_readahead_start(int descriptor, bool raw,
                                     const struct profdb_file_range *range,
                                     struct profdb_readahead **reader)
{
    PROFDB_AUTO(memory) struct profdb_readahead *started = malloc(sizeof *started);
    if (!started)
        return profdb_error_no_memory();
    memset(started, 0, offsetof(struct profdb_readahead, compressed));
    started->descriptor = descriptor;
    started->raw = raw;
    started->has_range = range;
    if (range)
        started->range = *range;
    PROFDB_TRY(profdb_channel_start(&started->channel, PROFDB_CHUNK_COUNT, read_chunks, started));
    *reader = PROFDB_MOVE(started);
    return NULL;
}

void profdb_readahead_free(struct profdb_readahead *reader)
{
    if (!reader)
        return;
    profdb_error_free(profdb_channel_finish(&reader->channel));
    profdb_decompressor_cleanup(&reader->decompressor);
    if (reader->utf16)
        iconv_close(reader->utf16);
    free(reader);
}
