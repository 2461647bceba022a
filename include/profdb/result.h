/* Results: the one kind of answer that every report gives, read a row at a time.
 *
 *     const struct profdb_row *row;
 *     while (!(err = profdb_result_next(result, &row)) && row)
 *         printf("%*s%s\n", 2 * (int)row->depth, "", row->name);
 *     profdb_result_free(result);
 *
 * A report's result holds no lock on the database, so it may be read at any pace. The exception is
 * that of profdb_report_sql, which inspect.h describes.
 */
#ifndef PROFDB_RESULT_H
#define PROFDB_RESULT_H

#include "database.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct profdb_result profdb_result;

enum profdb_type {
    PROFDB_NULL, /* not recorded, or absent */
    PROFDB_INTEGER,
    PROFDB_REAL,
    PROFDB_BOOLEAN, /* in `integer` */
    PROFDB_TEXT,
    PROFDB_JSON, /* an object, an array or a number too long for the others, in `text` */
};

struct profdb_value {
    enum profdb_type type;
    int64_t integer;
    double real;
    const char *text;
};

/* What a column's numbers measure, so that they can be shown to people. */
enum profdb_measure {
    PROFDB_MEASURE_NONE, /* ids, lines, text */
    PROFDB_MEASURE_COUNT,
    PROFDB_MEASURE_COST, /* in the result's unit */
    PROFDB_MEASURE_TIME, /* nanoseconds, whatever the metric */
};

struct profdb_column {
    const char *name; /* as in JSON and CSV output */
    enum profdb_measure measure;
    /* That of its values, where they are not null; PROFDB_NULL if it depends on the data. In a kept
     * result it is never that, and can hold them all: PROFDB_REAL integers too, PROFDB_TEXT any. */
    enum profdb_type type;
};

/* `values` is the whole row. The other members repeat the columns of the same name, and are NULL,
 * PROFDB_UNKNOWN or false where the report has no such column or the input no such figure. */
struct profdb_row {
    const struct profdb_value *values; /* one for each column */
    const char *name;
    const char *file;
    const char *library;
    int64_t line;
    int64_t id;
    int64_t depth; /* in a tree, where it is 0 for a root; 0 in flat reports */
    int64_t calls;
    int64_t self;
    int64_t total;
    bool estimated;    /* some of its figures are fitted, or shared out in proportion */
    bool others;       /* stands for everything that a cut left out here */
    bool last_sibling; /* in a tree, no later row has the same parent */
};

struct profdb_summary {
    const char *report; /* "top", "tree", "callers", ... */
    const char *metric; /* NULL where the rows are not costs, as in `runs` */
    const char *unit;   /* "ns", "bytes", "count", or the input's own word */
    int64_t total;      /* the cost of the whole scope */
    bool is_tree;       /* rows are in pre-order, with a depth */
    const struct profdb_column *columns;
    size_t column_count;
    const char *const *notes; /* what a reader must know, such as that async spans are left out */
    size_t note_count;
    int64_t old_total;   /* diff: the old side's total */
    int64_t regressions; /* diff: how many totals grew past the gate */
    bool per_call;       /* diff of two selections: figures are for each outermost selected call */
    const char *command; /* NULL, or a command line with which another report shows the first row */
    const char *keys;    /* breakdown by several keys: their names, as "region, codec"; else NULL */
    int64_t row_count;   /* of a kept result; else PROFDB_UNKNOWN */
};

/* Lasts as long as the result. */
PROFDB_API const struct profdb_summary *profdb_result_summary(const profdb_result *result);

/* Gives the next row, or NULL after the last. The row and its strings last until the next call. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_result_next(profdb_result *result,
                                                              const struct profdb_row **row);

/* The value in the named column of the current row: of type PROFDB_NULL if there is none. */
PROFDB_API struct profdb_value profdb_result_value(const profdb_result *result, const char *column);

struct profdb_keep_options {
    size_t size; /* sizeof this struct, as the caller compiled it */
    /* For single calls: keys of attributes, ending with NULL, that each get a column. One whose
     * name is taken is named as in "$.file". If there are calls, some must have each key. */
    const char *const *attributes;
    bool all_attributes; /* every key that the calls have gets a column too */
};

/* Gives a *kept* result with the rows of one that has not been read, and may then only be freed. A
 * kept result needs no database, holds what does not fit in memory in a temporary file, and can be
 * copied. A tree gains the columns `position`, from 1, and `parent`, which is its parent's. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *
profdb_result_keep(profdb_result *result, const struct profdb_keep_options *options,
                   profdb_result **kept);

/* Gives another kept result, at its first row. The two share their rows, and may be used by
 * different threads and freed in any order. Several threads may copy one result at once. */
PROFDB_API PROFDB_MUST_CHECK profdb_error *profdb_result_copy(const profdb_result *result,
                                                              profdb_result **copy);

PROFDB_API void profdb_result_free(profdb_result *result);

#ifdef __cplusplus
}
#endif
#endif
