/* The recorder's file, as the library writes it and the importer reads it.
 *
 * A header is followed by chunks, each starting at a multiple of PROFDB_TRACE_BLOCK, with zeros
 * between. Every process and thread shares the file. A chunk belongs to one stream, which is a
 * thread's records in order; a signal handler that interrupts the recorder gets a second stream.
 * The structs are in the machine's byte order.
 *
 * A record starts with the number (ns since the stream's last record) << 2 | kind. In a stream with
 * CPU time, the CPU ns since the last record follow. Numbers are LEB128, and a text is its length
 * and its bytes. Processes, streams, modules and sites take their ids, from 1, from one counter;
 * each is defined earlier in the file than it is used. So do forks, and fibers, which need no
 * definition.
 *
 * A process that is recording holds a read lock on the file, of the kind F_OFD_SETLK.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PROFDB_TRACE_MAGIC "\x89profdb\n"

enum {
    PROFDB_TRACE_VERSION = 2, /* version 1 lacks the types from PROFDB_TRACE_INHERIT on */
    PROFDB_TRACE_CHUNK_MARK = 0x4b4e4843,
    PROFDB_TRACE_BLOCK = 4096,
    PROFDB_TRACE_MAX_CHUNK = 1 << 20,
    PROFDB_TRACE_MAX_TEXT = 1 << 16, /* bytes; a longer text is written with one more, and cut */
    PROFDB_TRACE_KIND_BITS = 2,
};

static inline bool profdb_trace_knows_version(uint32_t version)
{
    return version >= 1 && version <= PROFDB_TRACE_VERSION;
}

struct profdb_trace_header {
    char magic[8];
    uint32_t version;
    uint32_t failure; /* the errno that stopped the recording; 0 if none did */
    uint64_t end;     /* the offset after the last chunk */
    uint64_t last_id;
};

struct profdb_trace_chunk {
    uint32_t mark; /* written last, so it is 0 if the writer died first */
    uint32_t size; /* in bytes, counting this struct */
    uint32_t used; /* bytes that hold this struct and whole records */
    uint32_t stream;
    uint64_t time; /* CLOCK_MONOTONIC ns that the first record counts from */
    uint64_t cpu;
};

/* The comment on each kind and type lists the numbers and texts that follow it in the record. */
enum profdb_trace_kind {
    PROFDB_TRACE_LEAVE,
    PROFDB_TRACE_ENTER,        /* site */
    PROFDB_TRACE_ENTER_INLINE, /* site; the call shares its parent's stack frame */
    PROFDB_TRACE_OTHER,        /* one of the types below */
};

enum profdb_trace_type {
    /* Begins a stream, and has no CPU time. Process, pid, tid, whether it has CPU time, the
     * program's name. */
    PROFDB_TRACE_START,
    PROFDB_TRACE_NAME,   /* the thread's name */
    PROFDB_TRACE_MODULE, /* id, path, build id, file size, modification time in ns */
    /* A site is a place that calls the recorder. Each starts: id, module, the address that the
     * recorder returns to, and the zigzag distance from there to where its function returns. */
    PROFDB_TRACE_HOOK_SITE,  /* ..., the function's module and address */
    PROFDB_TRACE_SCOPE_SITE, /* ..., name, signature (empty for a named scope), file, line */
    PROFDB_TRACE_ATTRIBUTE_SITE,
    PROFDB_TRACE_ATTRIBUTE, /* site, whether in its call's stack frame, key, value type, value */
    PROFDB_TRACE_UNWIND,    /* the depth that is left; calls above it were jumped out of */
    PROFDB_TRACE_THREAD_END,
    PROFDB_TRACE_PROCESS_END,
    /* Site, whether inline, and the id of the parent's FORK or 0; a call that was open when the
     * process forked. */
    PROFDB_TRACE_INHERIT,
    /* The fiber that runs from now on, or 0 for the thread's own stack; and how often it has run
     * before, on any thread. Depths and calls are of that stack. */
    PROFDB_TRACE_SWITCH,
    PROFDB_TRACE_LATE_END,    /* site; its scope ends, but is not open, as a coroutine's does */
    PROFDB_TRACE_CALIBRATION, /* each profdb_trace_cost, from now on */
    PROFDB_TRACE_PAUSE,       /* the ns that a slow path of the recorder took after this time */
    /* A number that each exec changes. Recorders that share it and a pid are in one program, as a
     * plugin's own copy is. */
    PROFDB_TRACE_IMAGE,
    PROFDB_TRACE_FORK, /* an id, by which the child finds the attributes of the calls open now */
};

/* What the recorder adds, in ps. The part in a call lies between its two times, and the part around
 * it falls on its caller. */
enum profdb_trace_cost {
    PROFDB_TRACE_COST_IN_HOOK,
    PROFDB_TRACE_COST_AROUND_HOOK,
    PROFDB_TRACE_COST_IN_SCOPE,
    PROFDB_TRACE_COST_AROUND_SCOPE,
    PROFDB_TRACE_COST_OF_ATTRIBUTE,
    PROFDB_TRACE_COST_OF_BYTE, /* of an attribute's text */
    PROFDB_TRACE_COSTS,
};

enum profdb_trace_value_type {
    PROFDB_TRACE_VALUE_NULL,     /* the number 0 */
    PROFDB_TRACE_VALUE_POSITIVE, /* the number */
    PROFDB_TRACE_VALUE_NEGATIVE, /* its magnitude */
    PROFDB_TRACE_VALUE_REAL,     /* a double's bits */
    PROFDB_TRACE_VALUE_TEXT,
};
