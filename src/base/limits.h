/* The limits that docs/limits.md states. The recorder's own are in src/trace. */
#pragma once

#include "base/error.h"

/* Of any input, and of the file. */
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
    PROFDB_MAX_FUNCTIONS = 1 << 28, /* in one run: what an event's tag has room for */
};

/* Of single formats. */
enum {
    PROFDB_MAX_JSON_NUMBER = 4096, /* bytes */
    PROFDB_MAX_RECORD = 64 << 20,  /* bytes in a record of pprof, Perfetto or JFR */
    PROFDB_MAX_CSV_COLUMNS = 16384,
    PROFDB_MAX_PYINSTRUMENT_STACK = 32 << 20, /* bytes held for the open frames */
    PROFDB_MAX_XDEBUG_LINES = 100,            /* in a record; each means reading its values again */
    PROFDB_MAX_XDEBUG_NESTING = 64, /* Xdebug's default is 3; a deeper value is kept as text */
    PROFDB_MAX_DEMANGLE_STACK = 256 << 20, /* bytes of address space for one C++ symbol */
    PROFDB_MAX_DEMANGLE_SECONDS = 1,       /* of CPU time for one C++ symbol */
    PROFDB_MAX_UFTRACE_PATTERN = 4096,     /* bytes */
};

/* Of reports. */
enum {
    PROFDB_MAX_SELECTOR_NESTING = 100,
    PROFDB_MAX_ALTERNATIVES = 1000,    /* of a selector, once it is multiplied out */
    PROFDB_MAX_SPLITS = 200000,        /* pairs of a function and a value */
    PROFDB_MAX_SPLIT_BYTES = 16 << 20, /* of those values */
    PROFDB_MAX_SPLIT_NODES = 2000000,
    PROFDB_MAX_BUCKETS = 10000,
    PROFDB_MAX_ATTRIBUTE_COLUMNS = 1000,
    PROFDB_MAX_ESTIMATES = 100000, /* rows in the tree of a call graph */
    PROFDB_MAX_ESTIMATING_STEPS = 200 * 1000 * 1000,
    PROFDB_MAX_HIDING_EDGES = 5 * 1000 * 1000, /* that --hide adds to a call graph */
    PROFDB_MAX_HIDING_STEPS = 300 * 1000 * 1000,
};

/* The errors for the limits that several places enforce. */
PROFDB_NEVER_NULL profdb_error *profdb_name_too_long(void);
PROFDB_NEVER_NULL profdb_error *profdb_attrs_too_long(void);
PROFDB_NEVER_NULL profdb_error *profdb_stack_too_deep(void);
PROFDB_NEVER_NULL profdb_error *profdb_record_too_long(void);
