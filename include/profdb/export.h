/* Writing a selection for other tools, or as an HTML report. docs/exports.md has the formats.
 *
 *     struct profdb_export_options options = {
 *         .size = sizeof options, .format = PROFDB_EXPORT_SVG, .path = "flame.svg"};
 *     err = profdb_export(db, &query, &options);
 */
#ifndef PROFDB_EXPORT_H
#define PROFDB_EXPORT_H

#include "report.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum profdb_export_format {
    PROFDB_EXPORT_JSON,      /* the merged tree, nested */
    PROFDB_EXPORT_CALLGRIND, /* for KCachegrind */
    PROFDB_EXPORT_FOLDED,    /* a line for each stack */
    PROFDB_EXPORT_PPROF,     /* gzipped profile.proto */
    PROFDB_EXPORT_CHROME,    /* single calls, as trace events */
    PROFDB_EXPORT_CSV,       /* single calls, a row each */
    PROFDB_EXPORT_DOT,       /* a call graph for Graphviz */
    PROFDB_EXPORT_SVG,       /* a flame graph */
    PROFDB_EXPORT_HTML,      /* the interactive report, in one file */
};

/* Give either `path` or `stream`. */
struct profdb_export_options {
    size_t size; /* sizeof this struct, as the caller compiled it */
    enum profdb_export_format format;
    /* The file to make or replace. It appears whole or not at all, and is never a database. */
    const char *path;
    /* Flushed and left open. After a failure it may hold part of the output. */
    FILE *stream;
    const char *base; /* HTML: runs to compare the query's with, named as in its `run` */
    /* Told what a reader must know, such as what was cut. The note lasts until it returns. */
    void (*on_note)(void *context, const char *note);
    void *context;
};

/* `options` is required, since it says where to write. An option of the query that the format
 * cannot honour is an error. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_export(profdb *db, const struct profdb_query *query,
              const struct profdb_export_options *options);

/* Writes the explorer's page: the HTML report's, but with no profile in it. It asks for api/REPORT
 * beside its own address, as docs/explorer.md describes. Its scripts and its style carry `nonce`,
 * which must be of letters and digits, for the server's content security policy. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_explorer_page(profdb *db, const char *nonce,
                                                                FILE *out);

#ifdef __cplusplus
}
#endif
#endif
