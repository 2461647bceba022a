/* Subjects: the functions, files or libraries that rows are about, numbered from 0 as they come.
 *
 *     PROFDB_TRY(profdb_subjects_add(&subjects, profdb_subject_of(row), &id));
 *     puts(profdb_subjects_get(&subjects, id).name);
 *
 * This is how rows of different reports are matched. A zeroed table is empty.
 */
#pragma once

#include "query/data/snapshot.h"

#include <profdb/result.h>

/* What is not recorded is "", or 0. */
struct profdb_subject {
    const char *name;
    const char *file;
    const char *library;
    int64_t line;
};

struct profdb_subjects {
    struct profdb_intern keys;
    struct profdb_buffer key; /* scratch */
};

/* All that cuts leave out is one subject, "(others)". */
struct profdb_subject profdb_subject_of(const struct profdb_row *row);

struct profdb_subject profdb_subject_of_function(const struct profdb_function_table *functions,
                                                 uint32_t function);

/* Appends "parse (app.py:12)", which importers take apart again, or the name if it has no file. */
void profdb_subject_pack(struct profdb_buffer *out, struct profdb_subject subject);

PROFDB_MUST_CHECK profdb_error *profdb_subjects_add(struct profdb_subjects *subjects,
                                                    struct profdb_subject subject, uint32_t *id);

/* Its strings last until the next add. */
struct profdb_subject profdb_subjects_get(const struct profdb_subjects *subjects, uint32_t id);

static inline size_t profdb_subjects_count(const struct profdb_subjects *subjects)
{
    return profdb_intern_count(&subjects->keys);
}

void profdb_subjects_cleanup(struct profdb_subjects *subjects);
