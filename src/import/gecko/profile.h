/* Reads the JSON of a Firefox profile, raw or processed, into tables and a spool of samples.
 *
 *     PROFDB_TRY(profdb_gecko_read(&profile, &json));
 *
 * The raw format has a row for each entry and a schema for each table, and nests its processes. The
 * processed one has an array for each column, and in later versions shares its tables among
 * threads. Both give the same columns here. Any member may come first, so nothing is looked up
 * until the end.
 */
#pragma once

#include "base/intern.h"
#include "base/json.h"
#include "base/spool.h"

/* Each holds numbers or indexes, with PROFDB_UNKNOWN for null. */
enum profdb_gecko_column {
    PROFDB_GECKO_SAMPLE_STACK, /* the columns of samples are spooled */
    PROFDB_GECKO_SAMPLE_TIME,  /* ns */
    PROFDB_GECKO_SAMPLE_TIME_DELTA,
    PROFDB_GECKO_SAMPLE_WEIGHT, /* in millionths */
    PROFDB_GECKO_SAMPLE_CPU,
    PROFDB_GECKO_STACK_PREFIX,
    PROFDB_GECKO_STACK_PREFIX_OFFSET,
    PROFDB_GECKO_STACK_FRAME,
    PROFDB_GECKO_FRAME_LOCATION,
    PROFDB_GECKO_FRAME_FUNCTION,
    PROFDB_GECKO_FRAME_LINE,
    PROFDB_GECKO_FRAME_LIBRARY,
    PROFDB_GECKO_FRAME_FLAGS,
    PROFDB_GECKO_FUNCTION_FLAGS,
    PROFDB_GECKO_FUNCTION_NAME,
    PROFDB_GECKO_FUNCTION_FILE,
    PROFDB_GECKO_FUNCTION_SOURCE,
    PROFDB_GECKO_FUNCTION_LINE,
    PROFDB_GECKO_FUNCTION_COLUMN,
    PROFDB_GECKO_FUNCTION_RESOURCE,
    PROFDB_GECKO_RESOURCE_LIBRARY,
    PROFDB_GECKO_SOURCE_FILE,
    PROFDB_GECKO_STRINGS, /* these last hold numbers in the profile's `texts` */
    PROFDB_GECKO_LIBRARY_NAME,
    PROFDB_GECKO_LIBRARY_PATH,
    PROFDB_GECKO_LIBRARY_BUILD_ID,
    PROFDB_GECKO_COLUMNS,
};

struct profdb_gecko_tables {
    PROFDB_ARRAY(int64_t) columns[PROFDB_GECKO_COLUMNS];
};

struct profdb_gecko_thread {
    struct profdb_gecko_tables tables;
    uint32_t process;
    uint32_t name, process_name, pid, tid, weight_type; /* in `texts` */
    bool is_whole;                                      /* the file does not end inside it */
};

struct profdb_gecko_process {
    int64_t start;     /* ns, which its samples' times count from */
    uint32_t cpu_unit; /* in `texts` */
};

/* Set `samples` to a new spool, and zero the rest. */
struct profdb_gecko_profile {
    struct profdb_intern texts; /* of which 0 is empty */
    struct profdb_gecko_tables shared;
    PROFDB_ARRAY(struct profdb_gecko_process) processes;
    PROFDB_ARRAY(struct profdb_gecko_thread) threads;
    /* A record's group is its thread, its key its sample, its rank its column, and its payload an
     * int64_t. */
    struct profdb_spool *samples;
};

/* The caller checks the parser. */
profdb_error *profdb_gecko_read(struct profdb_gecko_profile *profile, struct profdb_json *json);
void profdb_gecko_profile_cleanup(struct profdb_gecko_profile *profile);
