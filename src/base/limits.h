/* The limits that docs/limits.md states. Input past one fails with PROFDB_ERROR_LIMIT. */
#ifndef PROFDB_BASE_LIMITS_H
#define PROFDB_BASE_LIMITS_H

enum {
    PROFDB_MAX_NAME = 1 << 20,     /* bytes in a function, file, library or thread name */
    PROFDB_MAX_ATTRS = 4 << 20,    /* bytes of JSON in one call's attributes */
    PROFDB_MAX_LINE = 16 << 20,    /* bytes in a line of text, or in a JSON string that is kept */
    PROFDB_MAX_VALUE = 64 << 20,   /* bytes in any value that SQLite makes or reads for us */
    PROFDB_MAX_JSON_NESTING = 256, /* within an attribute, or a value that is passed over */
    PROFDB_MAX_DEPTH = 1000000,
    PROFDB_MAX_DISTINCT_ON_STACK = 5000, /* the closure grows with its square */
    PROFDB_MAX_CLOSURE = 1000000000, /* rows for one run: those functions, over all its stacks */
    PROFDB_MAX_THREADS = 1000000,    /* in one run, lanes included */
    PROFDB_MAX_METRICS = 64,
};

#endif
