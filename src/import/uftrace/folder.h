/* The files of a uftrace.data folder.
 *
 *     PROFDB_TRY(profdb_uftrace_folder_list(&folder));
 *     PROFDB_TRY(profdb_uftrace_folder_load(&folder, "task.txt", &text));
 *
 * Only regular files that the listing holds are opened, whatever names the recording mentions.
 * Binary files do not go through base/input: one that starts with a timestamp can look like gzip,
 * or like a byte order mark.
 */
#pragma once

#include "base/intern.h"
#include "import/format.h"

#include <stdio.h>

struct profdb_uftrace_folder {
    const char *path;
    struct profdb_sink *sink; /* for progress and repairs */
    struct profdb_intern names;
    int64_t done, total; /* bytes of the .dat files */
};

PROFDB_MUST_CHECK profdb_error *profdb_uftrace_folder_list(struct profdb_uftrace_folder *folder);

static inline bool profdb_uftrace_folder_has(const struct profdb_uftrace_folder *folder,
                                             const char *name)
{
    return profdb_intern_find(&folder->names, profdb_text_of(name)) != PROFDB_NONE;
}

/* Replaces `text` with a whole file. One that is absent is empty. */
PROFDB_MUST_CHECK profdb_error *
profdb_uftrace_folder_load(const struct profdb_uftrace_folder *folder, const char *name,
                           struct profdb_buffer *text);

/* A buffered binary file. A failure looks like the end of the file, so check `error` afterwards. */
struct profdb_uftrace_stream {
    struct profdb_uftrace_folder *folder;
    FILE *file;
    char *window;
    size_t at, end;
    int64_t passed; /* bytes before the window */
    profdb_error *error;
};

PROFDB_MUST_CHECK profdb_error *profdb_uftrace_stream_open(struct profdb_uftrace_stream *stream,
                                                           struct profdb_uftrace_folder *folder,
                                                           const char *name);
void profdb_uftrace_stream_cleanup(struct profdb_uftrace_stream *stream);

bool profdb_uftrace_stream_refill(struct profdb_uftrace_stream *stream, size_t wanted);

/* Shows the next `length` bytes, about 64 KiB at most, which last until the next call. Gives NULL
 * if the file ends first. */
static inline const char *profdb_uftrace_stream_peek(struct profdb_uftrace_stream *stream,
                                                     size_t length)
{
    if (stream->end - stream->at < length && !profdb_uftrace_stream_refill(stream, length))
        return NULL;
    return stream->window + stream->at;
}

/* Likewise, and moves past them. */
static inline const char *profdb_uftrace_stream_take(struct profdb_uftrace_stream *stream,
                                                     size_t length)
{
    const char *bytes = profdb_uftrace_stream_peek(stream, length);
    stream->at += bytes ? length : 0;
    return bytes;
}

static inline int64_t profdb_uftrace_stream_offset(const struct profdb_uftrace_stream *stream)
{
    return stream->passed + (int64_t)stream->at;
}

/* Takes the next line off `rest`, but not a last one that has no line break, and so was cut. */
static inline bool profdb_uftrace_line(struct profdb_text *rest, struct profdb_text *line)
{
    return profdb_text_split(*rest, "\n", line, rest);
}

static inline struct profdb_text profdb_uftrace_base_name(struct profdb_text path)
{
    struct profdb_text folder;
    profdb_text_split_last(path, "/", &folder, &path);
    return path;
}
