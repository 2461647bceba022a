#include "base/input.h"

#include "base/buffer.h"
#include "base/limits.h"
#include "base/readahead.h"
#include "base/temporary_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct stream {
    struct profdb_input input; /* first, so that one pointer serves as both */
    struct profdb_buffer window;
    struct profdb_readahead *reader;
    int descriptor;
    struct profdb_task *task;
    int64_t file_offset;
    int64_t newlines; /* up to the window's end */
    char line_break;  /* chosen at the first line */
    bool ended;
    profdb_error *error;
};

/* Takes over the descriptor, which is negative if it could not be opened. */
static profdb_error *open_stream(int descriptor, const char *name, bool raw,
                                 const struct profdb_file_range *range, struct profdb_task *task,
                                 struct profdb_input **input)
{
    static const char empty_window[PROFDB_INPUT_PADDING];
    PROFDB_AUTO(descriptor) int file = descriptor;
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        return profdb_error_from_errno("cannot open %s", name);
    struct stream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return profdb_error_no_memory();
    PROFDB_AUTO(input) struct profdb_input *opened = &stream->input;
    opened->at = opened->end = empty_window;
    stream->task = task;
    stream->descriptor = file;
    file = -1;
    if (task && !raw)
        task->progress.total = S_ISREG(status.st_mode) ? status.st_size : 0;
    if (S_ISFIFO(status.st_mode))
        fcntl(stream->descriptor, F_SETPIPE_SZ, 1 << 20); /* fewer switches to the producer */
    PROFDB_TRY(profdb_readahead_start(stream->descriptor, raw, range, &stream->reader));
    *input = PROFDB_MOVE(opened);
    return NULL;
}

static int open_path(const char *path)
{
    return strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : open(path, O_RDONLY | O_CLOEXEC);
}

profdb_error *profdb_input_open(const char *path, struct profdb_task *task,
                                struct profdb_input **input)
{
    return open_stream(open_path(path), path, false, NULL, task, input);
}

profdb_error *profdb_input_open_raw(const char *path, struct profdb_task *task,
                                    struct profdb_input **input)
{
    return open_stream(open_path(path), path, true, NULL, task, input);
}

profdb_error *profdb_input_of_descriptor(int descriptor, const struct profdb_file_range *range,
                                         struct profdb_task *task, struct profdb_input **input)
{
    return open_stream(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "another descriptor", true, range,
                       task, input);
}

void profdb_input_close(struct profdb_input *input)
{
    struct stream *stream = (struct stream *)input;
    if (!stream)
        return;
    profdb_readahead_free(stream->reader);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    profdb_buffer_cleanup(&stream->window);
    profdb_error_free(stream->error);
    free(stream);
}

static void end_with(struct stream *stream, profdb_error *error)
{
    stream->ended = true;
    if (stream->error)
        profdb_error_free(error);
    else
        stream->error = error;
}

/* Moves the unread bytes to the front of the window, and adds the chunk behind them. */
static profdb_error *slide(struct stream *stream, const struct profdb_chunk *chunk)
{
    struct profdb_input *input = &stream->input;
    struct profdb_buffer *window = &stream->window;
    size_t unread = (size_t)(input->end - input->at);
    if (unread && input->at != window->data)
        memmove(window->data, input->at, unread);
    window->length = unread;
    if (profdb_buffer_reserve(window, chunk->length + PROFDB_INPUT_PADDING)) {
        profdb_buffer_write(window, chunk->bytes, chunk->length);
        input->end_offset += (int64_t)chunk->length;
        stream->newlines += chunk->newlines;
        if (stream->task)
            stream->task->progress.done += chunk->file_offset - stream->file_offset;
        stream->file_offset = chunk->file_offset;
    }
    if (window->data) {
        memset(window->data + window->length, 0, PROFDB_INPUT_PADDING);
        input->at = window->data;
        input->end = window->data + window->length;
    }
    return profdb_buffer_check(window);
}

profdb_error *profdb_input_of_text(struct profdb_text text, struct profdb_input **input)
{
    static const char padding[PROFDB_INPUT_PADDING];
    struct stream *stream = malloc(sizeof *stream);
    if (!stream)
        return profdb_error_no_memory();
    *stream =
        (struct stream){.descriptor = -1, .input.end_offset = (int64_t)text.length, .ended = true};
    PROFDB_AUTO(input) struct profdb_input *made = &stream->input;
    profdb_buffer_append(&stream->window, text);
    profdb_buffer_write(&stream->window, padding, sizeof padding);
    PROFDB_TRY(profdb_buffer_check(&stream->window));
    made->at = stream->window.data;
    made->end = made->at + text.length;
    *input = PROFDB_MOVE(made);
    return NULL;
}

static profdb_error *add_chunk(struct stream *stream)
{
    struct profdb_channel *channel = &stream->reader->channel;
    do {
        if (stream->task)
            PROFDB_TRY(profdb_task_report(stream->task));
    } while (!profdb_channel_await(channel));

    size_t slot;
    bool has_chunk = profdb_channel_take(channel, &slot);
    enum profdb_compression kind = stream->reader->decompressor.kind;
    stream->input.compression = kind == PROFDB_UNCOMPRESSED ? NULL : profdb_compression_name(kind);
    if (!has_chunk) {
        end_with(stream, profdb_channel_finish(channel));
        stream->input.stream_cut = stream->reader->stream_cut;
        stream->input.stream_followed = stream->reader->stream_followed;
        return NULL;
    }
    PROFDB_TRY(slide(stream, &stream->reader->chunks[slot]));
    profdb_channel_release(channel);
    return NULL;
}

bool profdb_input_refill(struct profdb_input *input, size_t wanted)
{
    struct stream *stream = (struct stream *)input;
    while ((size_t)(input->end - input->at) < wanted && !stream->ended) {
        profdb_error *err = add_chunk(stream);
        if (err)
            end_with(stream, err);
    }
    return (size_t)(input->end - input->at) >= wanted;
}

/* A lone CR breaks lines only in a file that has no LF, so elsewhere it stays part of a name. */
static char choose_line_break(struct profdb_input *input)
{
    profdb_input_need(input, PROFDB_CHUNK_SIZE / 4);
    size_t length = (size_t)(input->end - input->at);
    return !memchr(input->at, '\n', length) && memchr(input->at, '\r', length) ? '\r' : '\n';
}

bool profdb_input_line(struct profdb_input *input, struct profdb_text *line)
{
    struct stream *stream = (struct stream *)input;
    if (!stream->line_break)
        stream->line_break = choose_line_break(input);
    const char *found;
    size_t searched = 0;
    do {
        size_t held = (size_t)(input->end - input->at);
        found = memchr(input->at + searched, stream->line_break, held - searched);
        searched = found ? (size_t)(found - input->at) : held;
    } while (!found && searched <= PROFDB_MAX_LINE && profdb_input_refill(input, searched + 1));

    if (searched > PROFDB_MAX_LINE) {
        input->line++;
        end_with(stream, PROFDB_PAST_LIMIT("a line is longer than the limit of %d MB",
                                           PROFDB_MAX_LINE >> 20));
        return false;
    }
    if (!found && (!searched || stream->error))
        return false;
    *line = (struct profdb_text){input->at, searched};
    while (line->length && line->data[line->length - 1] == '\r')
        line->length--;
    input->at += searched + (found != NULL);
    input->line_unended = !found;
    input->line++;
    return true;
}

profdb_error *profdb_input_check(struct profdb_input *input)
{
    return PROFDB_MOVE(((struct stream *)input)->error);
}

int64_t profdb_input_line_number(const struct profdb_input *input)
{
    int64_t number = ((const struct stream *)input)->newlines + 1;
    for (const char *at = input->at; at < input->end; at++)
        number -= *at == '\n';
    return number;
}
