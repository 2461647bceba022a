/* What a report says about the recorder's own time in its metric. */
#pragma once

#include "query/data/metric.h"

#define PROFDB_NO_NET_NOTE "some of the runs lack net; wall includes the recorder's own time"

/* Leaves the note empty if there is nothing to say of these runs. */
profdb_error *profdb_recorder_note(profdb *db, const struct profdb_metric *metric,
                                   const struct profdb_run_set *runs, struct profdb_buffer *note);

/* Whether a note is one of those, which a report on more runs replaces with its own. */
bool profdb_is_recorder_note(const char *note);

/* Such a note without the figures of particular runs. Any other note stays as it is. */
const char *profdb_recorder_note_in_general(const char *note);
