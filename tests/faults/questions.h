/* Every report and export, with options that reach each way of answering, as questions about the
 * runs of import_every_kind. */
#pragma once

#include "support/reports.h"

struct question {
    const char *name;
    const char *kinds;       /* of the runs that can answer it, by their initials */
    report_function *report; /* NULL for an export */
    struct profdb_query query;
    enum profdb_layout layout;
    enum profdb_export_format format;
};

/* Ends with one that has no name. */
extern const struct question questions[];

/* `kind` is an initial. */
profdb_error *ask(profdb *db, const struct question *question, char kind, FILE *out);
