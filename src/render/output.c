#include "render/output.h"

#include "base/temporary_file.h"
#include "render/terminal.h"
#include "store/file.h"

#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PENDING = 8 << 20,
    WAIT_MS = 50 /* between checks for a writer, and for a cancel */
};

static profdb_error *cannot_write(const struct profdb_output *output)
{
    return profdb_error_from_errno("cannot write %s", output->name);
}

static profdb_error *overflow_failed(const struct profdb_output *output)
{
    return profdb_error_from_errno("cannot keep %s in a temporary file in %s", output->name,
                                   output->locked->folder);
}

void profdb_output_open(struct profdb_output *output, FILE *stream, const char *name, profdb *db)
{
    struct stat file;
    output->stream = stream;
    output->name = name;
    output->task = db ? &db->task : NULL;
    output->locked = fstat(fileno(stream), &file) == 0 && !S_ISREG(file.st_mode) ? db : NULL;
}

void profdb_output_cleanup(struct profdb_output *output)
{
    profdb_buffer_cleanup(&output->text);
    profdb_buffer_cleanup(&output->pending);
    if (output->overflow)
        fclose(output->overflow);
}

static void escape_controls(struct profdb_buffer *text)
{
    struct profdb_buffer shown = {.failed = text->failed};
    struct profdb_text rest = profdb_buffer_text(text), line;
    while (profdb_text_split(rest, "\n", &line, &rest)) {
        profdb_terminal_append(&shown, line);
        profdb_buffer_put(&shown, '\n');
    }
    profdb_terminal_append(&shown, rest);
    profdb_buffer_cleanup(text);
    *text = shown;
}

static profdb_error *write_bytes(struct profdb_output *output, const char *bytes, size_t length)
{
    return fwrite(bytes, 1, length, output->stream) == length ? NULL : cannot_write(output);
}

static profdb_error *open_overflow(struct profdb_output *output)
{
    int file;
    PROFDB_TRY(profdb_temporary_file(output->locked->folder, 0600, &file));
    if ((output->overflow = fdopen(file, "w+")))
        return NULL;
    close(file);
    return profdb_error_no_memory();
}

/* Writes what the reader takes at once, and waits for it while more than `most_left` bytes remain.
 * A pipe that is ready takes PIPE_BUF bytes without blocking, but perhaps no more. Only the end of
 * the output, which has no lock to release, waits for all to be sent. */
static profdb_error *send_pending(struct profdb_output *output, size_t most_left)
{
    struct profdb_buffer *pending = &output->pending;
    struct pollfd reader = {.fd = fileno(output->stream), .events = POLLOUT};
    PROFDB_TRY(profdb_buffer_check(pending));
    for (size_t left; (left = pending->length - output->sent);) {
        if (poll(&reader, 1, left > most_left ? WAIT_MS : 0) > 0) {
            size_t length = MIN(left, PIPE_BUF);
            PROFDB_TRY(write_bytes(output, pending->data + output->sent, length));
            if (fflush(output->stream) != 0)
                return cannot_write(output);
            output->sent += length;
        } else if (left <= most_left) {
            break;
        }
        PROFDB_TRY(profdb_task_report(output->task));
        if (most_left && left > most_left && profdb_file_has_writer(output->locked->sqlite))
            return open_overflow(output);
    }
    if (output->sent > pending->length / 2) {
        memmove(pending->data, pending->data + output->sent, pending->length - output->sent);
        profdb_buffer_truncate(pending, pending->length - output->sent);
        output->sent = 0;
    }
    return NULL;
}

profdb_error *profdb_output_flush(struct profdb_output *output)
{
    if (output->terminal)
        escape_controls(&output->text);
    PROFDB_TRY(profdb_buffer_check(&output->text));
    struct profdb_text text = profdb_buffer_text(&output->text);
    if (!output->locked) {
        PROFDB_TRY(write_bytes(output, text.data, text.length));
    } else if (!output->overflow) {
        profdb_buffer_append(&output->pending, text);
        PROFDB_TRY(send_pending(output, MOST_PENDING));
    } else if (fwrite(text.data, 1, text.length, output->overflow) != text.length) {
        return overflow_failed(output);
    }
    profdb_buffer_clear(&output->text);
    return profdb_task_report(output->task);
}

static profdb_error *send_overflow(struct profdb_output *output)
{
    if (fseek(output->overflow, 0, SEEK_SET) != 0)
        return overflow_failed(output);
    char block[BUFSIZ];
    for (size_t length; (length = fread(block, 1, sizeof block, output->overflow));) {
        profdb_buffer_write(&output->pending, block, length);
        PROFDB_TRY(send_pending(output, 0));
    }
    return ferror(output->overflow) ? overflow_failed(output) : NULL;
}

profdb_error *profdb_output_finish(struct profdb_output *output)
{
    PROFDB_TRY(profdb_output_flush(output));
    PROFDB_TRY(send_pending(output, 0));
    if (output->overflow)
        PROFDB_TRY(send_overflow(output));
    return fflush(output->stream) == 0 ? NULL : cannot_write(output);
}
