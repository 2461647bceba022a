/* An ELF file's DWARF: where a function is defined, and which block of code holds an address.
 *
 *     PROFDB_TRY(profdb_debuginfo_open(elf, &info));
 *     PROFDB_TRY(profdb_debuginfo_locate(info, address, &identity));
 *
 * Missing or damaged information gives no answer, and no error. A NULL `info` is a file without
 * any. These functions exist only in a build with libdw, so readers use import/symbols.h.
 */
#pragma once

#include "base/identity.h"

struct Elf;
struct profdb_debuginfo;

/* Close `*result` even after a failure. */
profdb_error *profdb_debuginfo_open(struct Elf *elf, struct profdb_debuginfo **result);
void profdb_debuginfo_close(struct profdb_debuginfo *info);

/* Sets the file and line to those of the definition of the function at the address. */
profdb_error *profdb_debuginfo_locate(struct profdb_debuginfo *info, uint64_t address,
                                      struct profdb_identity *frame);

/* Makes `file` absolute, from the folder in which the code at the address was compiled. */
profdb_error *profdb_debuginfo_source_path(struct profdb_debuginfo *info, uint64_t address,
                                           struct profdb_text *file);

/* Where an address lies, seen from the innermost block or inlined call around the address `from`.
 */
enum profdb_position {
    PROFDB_POSITION_INSIDE,
    PROFDB_POSITION_OUTSIDE,   /* outside the block, but in the same function */
    PROFDB_POSITION_UNKNOWN,   /* perhaps in the same function; the file does not tell */
    PROFDB_POSITION_ELSEWHERE, /* in another function */
};

profdb_error *profdb_debuginfo_position(struct profdb_debuginfo *info, uint64_t from,
                                        uint64_t address, enum profdb_position *position);
