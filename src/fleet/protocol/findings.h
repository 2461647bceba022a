/* What every round finds besides its figures: how many files it read, their faults, and notes. */
#pragma once

#include "base/message.h"
#include "query/result.h"

struct profdb_fault {
    size_t file;
    profdb_error *error;
};

/* A zeroed struct has none. */
struct profdb_findings {
    size_t files;
    bool selected_any;
    struct profdb_buffer reason; /* why no call is selected in one file; may be empty */
    size_t reason_file;          /* the first that has given a reason */
    PROFDB_ARRAY(struct profdb_fault) faults;
    struct profdb_intern notes;
};

/* Frees everything, and leaves it zeroed. */
void profdb_findings_cleanup(struct profdb_findings *findings);

/* Takes an error, which may be NULL, and gives one whose message names the file. */
profdb_error *profdb_error_naming(profdb_error *error, const char *path);

/* Takes the error. */
profdb_error *profdb_findings_add_fault(struct profdb_findings *findings, size_t file,
                                        profdb_error *error);

/* Whether a reason from this file would be kept. */
static inline bool profdb_findings_want_reason(const struct profdb_findings *findings, size_t file)
{
    return !findings->selected_any && (!findings->reason.length || file < findings->reason_file);
}

/* An empty reason changes nothing. */
profdb_error *profdb_findings_add_reason(struct profdb_findings *findings, size_t file,
                                         struct profdb_text reason);

/* Adds the notes of one file's result, less the figures that hold only for that file. */
profdb_error *profdb_findings_add_notes(struct profdb_findings *findings,
                                        const profdb_result *result);

/* Gives the fleet's result the notes that it lacks. */
profdb_error *profdb_findings_note(const struct profdb_findings *findings, profdb_result *result);

/* Writes them for another process, which adds them to those that it has. */
void profdb_findings_put(const struct profdb_findings *findings, struct profdb_buffer *out);
profdb_error *profdb_findings_take(struct profdb_findings *findings, size_t files,
                                   struct profdb_message *message);
