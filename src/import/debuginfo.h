/* The DWARF half of import/symbols.h. Missing or damaged information gives no answer, and no error.
 * A zeroed struct is a file without any. */
#pragma once
#ifdef PROFDB_HAVE_LIBDW

#include "base/array.h"
#include "base/buffer.h"
#include "import/symbols.h"

#include <elfutils/libdw.h>

struct profdb_code_range;
typedef PROFDB_ARRAY(struct profdb_code_range) profdb_code_ranges;

struct profdb_debuginfo {
    Dwarf *dwarf;
    profdb_code_ranges units;
    PROFDB_ARRAY(struct profdb_unit_index) indexes; /* one for each unit, filled on first use */
    struct profdb_buffer path;                      /* the last one given out */
};

PROFDB_MUST_CHECK profdb_error *profdb_debuginfo_load(struct profdb_debuginfo *info, Elf *elf);
void profdb_debuginfo_cleanup(struct profdb_debuginfo *info);

/* Sets the frame's file and line to the definition of the function at the address. */
PROFDB_MUST_CHECK profdb_error *profdb_debuginfo_locate(struct profdb_debuginfo *info,
                                                        uint64_t address,
                                                        struct profdb_identity *frame);

/* See profdb_symbols_source_path and profdb_symbols_reach. */
PROFDB_MUST_CHECK profdb_error *profdb_debuginfo_source_path(struct profdb_debuginfo *info,
                                                             uint64_t address,
                                                             struct profdb_text *file);
PROFDB_MUST_CHECK profdb_error *profdb_debuginfo_reach(struct profdb_debuginfo *info, uint64_t from,
                                                       uint64_t address, enum profdb_reach *reach);

#endif
