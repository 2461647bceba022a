/* The functions of an ELF program or library: their ranges, names and places in the source.
 *
 *     PROFDB_AUTO(symbols) struct profdb_symbols *symbols = NULL;
 *     PROFDB_TRY(profdb_symbols_open(path, &symbols));
 *     symbol = PROFDB_RANGE_AT(&profdb_symbols_binary(symbols)->functions, address);
 *     if (symbol)
 *         PROFDB_TRY(profdb_symbols_describe(symbols, symbol, &frame));
 *
 * Addresses are the file's own, as nm prints them: subtract the load bias first. Separate debug
 * files are looked for on this machine only. Nothing here uses libdwfl, which is the part of
 * elfutils that asks debuginfod servers.
 */
#pragma once

#include "import/address_range.h"
#include "import/debuginfo.h"

struct profdb_symbols;

struct profdb_symbol {
    uint64_t start;
    uint64_t end;     /* the address after its last byte */
    const char *name; /* still mangled */
};

/* What is known of the whole file, until it is closed. PROFDB_RANGE_AT finds a function in it. */
struct profdb_binary {
    PROFDB_ARRAY(struct profdb_symbol) functions; /* by address, one name for each */
    struct profdb_text build_id;                  /* raw bytes; empty if it has none */
    size_t address_size;                          /* 4 or 8 */
    uint64_t text_end; /* the symbol etext, which -pg links in; 0 without it */
    bool counts_calls; /* it has or uses mcount, as code built with -pg does */
    bool big_endian;
    bool stripped; /* only exported functions are listed */
};

/* Fails with PROFDB_ERROR_UNAVAILABLE in a build without libdw. */
profdb_error *profdb_symbols_open(const char *path, struct profdb_symbols **symbols);
void profdb_symbols_close(struct profdb_symbols *symbols);
PROFDB_DEFINE_CLEANUP(symbols, struct profdb_symbols *, profdb_symbols_close)

const struct profdb_binary *profdb_symbols_binary(const struct profdb_symbols *symbols);

/* Gives the demangled name, the ELF file's base name as the library and, with debug information,
 * the file and line of the definition. The texts last until the next call. */
profdb_error *profdb_symbols_describe(struct profdb_symbols *symbols,
                                      const struct profdb_symbol *symbol,
                                      struct profdb_identity *frame);

/* Makes `file`, as the compiler of the code at `address` was given it, the absolute path that
 * profdb_symbols_describe would give. The text lasts until the next call. */
profdb_error *profdb_symbols_source_path(struct profdb_symbols *symbols, uint64_t address,
                                         struct profdb_text *file);

/* Like profdb_debuginfo_position, but without debug information the symbol table answers. */
profdb_error *profdb_symbols_position(struct profdb_symbols *symbols, uint64_t from,
                                      uint64_t address, enum profdb_position *position);
