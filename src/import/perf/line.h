/* Takes apart single lines of `perf script` output, in which every field is optional.
 *
 *     till one 27834 [002]  1013.941623:    2004008 cpu-clock:u:        a header
 *                 1160 burn+0x47 (/srv/shop/libprice.so)                a frame
 *
 * The texts that these functions give point into the line.
 */
#pragma once

#include "base/text.h"

struct profdb_perf_header {
    struct profdb_text command, pid, tid, period, event;
    struct profdb_text time; /* in seconds; empty if it is not printed */
    struct profdb_text rest; /* a frame with the fields around it, or a tracepoint's fields */
};

struct profdb_perf_frame {
    uint64_t address;
    struct profdb_text symbol; /* without its offset */
    struct profdb_text object; /* empty if it is not printed, is unknown or the frame is inlined */
    bool inlined;
    struct profdb_text file; /* from its source line; empty if there is none */
    int64_t line;
};

/* False if the line has no time, and then the header is not written. */
bool profdb_perf_timed_header(struct profdb_text line, struct profdb_perf_header *header);

/* Any line can be read as a header without a time. */
void profdb_perf_untimed_header(struct profdb_text line, struct profdb_perf_header *header);

/* Reads a line of a call graph. False unless it starts with an address. */
bool profdb_perf_frame(struct profdb_text line, struct profdb_perf_frame *frame);

/* Adds what -F +srcline prints under a frame: "  app.c:12", or "  app[4011a0]" if perf knows no
 * line. perf then puts an inlined frame's mark here, and not on the frame's own line. */
void profdb_perf_source_line(struct profdb_text line, struct profdb_perf_frame *frame);

/* Finds the frame in the `rest` of a header, which is where a sample without a call graph has it.
 */
bool profdb_perf_only_frame(struct profdb_text rest, struct profdb_perf_frame *frame);

/* Whether a line shows that its frame is whole: it ends in " (OBJECT)", or other fields follow. */
bool profdb_perf_is_whole(struct profdb_text line);

/* Whether the line holds only the registers, instruction bytes and other fields that perf prints
 * after a call graph. */
bool profdb_perf_is_trailer(struct profdb_text line);
