/* Handing a result to a data frame library, through Apache Arrow's C stream interface.
 *
 *     struct ArrowArrayStream stream;
 *     err = profdb_result_keep(result, NULL, &kept);
 *     err = profdb_result_arrow(kept, NULL, &stream);
 *
 * Integers are int64, reals float64, flags boolean, and text and JSON utf8. Any may be null.
 */
#ifndef PROFDB_ARROW_H
#define PROFDB_ARROW_H

#include "result.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these structs, and the guards that let other headers define them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *schema);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *array);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *stream, struct ArrowSchema *schema);
    int (*get_next)(struct ArrowArrayStream *stream, struct ArrowArray *batch);
    const char *(*get_last_error)(struct ArrowArrayStream *stream);
    void (*release)(struct ArrowArrayStream *stream);
    void *private_data;
};
#endif

struct profdb_arrow_options {
    size_t size; /* sizeof this struct, as the caller compiled it */
    /* Called before each batch, on the thread that asks for it. It counts rows. */
    profdb_progress_callback *on_progress;
    void *context; /* must outlive the stream */
};

/* Makes a stream of all the rows of a kept result, which the caller releases. The stream and its
 * batches may outlive the result. It reads one batch ahead, so memory stays flat. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_result_arrow(const profdb_result *kept, const struct profdb_arrow_options *options,
                    struct ArrowArrayStream *stream);

#ifdef __cplusplus
}
#endif
#endif
