/* How long work tells of its progress, and is cancelled. */
#ifndef PROFDB_PROGRESS_H
#define PROFDB_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each says what `done` and `total` count. */
enum profdb_stage {
    PROFDB_STAGE_READING,   /* bytes of the file */
    PROFDB_STAGE_STORING,   /* calls or samples; for a call graph, metrics */
    PROFDB_STAGE_CHECKING,  /* calls */
    PROFDB_STAGE_DELETING,  /* calls */
    PROFDB_STAGE_ANSWERING, /* calls of the current pass over them; 0 of 0 in other steps */
};

struct profdb_progress {
    enum profdb_stage stage;
    const char *path; /* the file being read; NULL in the other stages */
    int64_t done;
    int64_t total; /* 0 where unknown, as for a pipe */
};

/* Called between steps, often many times a second. `progress` lasts until it returns. Return true
 * to go on, or false to fail with PROFDB_ERROR_CANCELLED and leave the file as it was. */
typedef bool profdb_progress_callback(void *context, const struct profdb_progress *progress);

#ifdef __cplusplus
}
#endif
#endif
