/* gmon.out, as a program built with -pg writes it: see <sys/gmon_out.h>.
 *
 * After the header come tagged records: histograms of the sampled program counter, and counts of
 * calls from one address to another. Sizes and byte order are the program's, and so are the names.
 * The file gives no cost to a call, so edges carry counts alone.
 */
#include "base/byte_order.h"
#include "base/number.h"
#include "import/format.h"
#include "import/symbols.h"
#include "store/run/graph.h"

enum {
    HEADER_SIZE = 20,
    TAG_HISTOGRAM = 0,
    TAG_ARC = 1,
    TAG_BLOCK_COUNTS = 2,
    DIMENSION_SIZE = 15,
    LONGEST_PROLOGUE = 256, /* bytes from a function's start to its call of mcount */
    CALLER_ROUNDING = 16,   /* glibc rounds a caller's address down by less than this */
    END_ROUNDING = 16,      /* and the histogram's end up */
};

struct function {
    uint32_t vertex;
    bool known;
    uint64_t counted_at; /* the one address in it that calls are counted at */
    int64_t calls, self;
};

struct reader {
    const struct profdb_source *source;
    struct profdb_symbols *symbols;
    const struct profdb_binary *binary;
    struct profdb_graph_target target;
    struct function *functions; /* one for each symbol, and a last for code outside them */
    bool cut;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_symbols_close(reader->symbols);
    free(reader->functions);
}

/* Gives 0 once the file has ended. */
static uint64_t read_number(struct reader *reader, size_t size)
{
    struct profdb_text bytes;
    reader->cut = reader->cut || !profdb_input_take(reader->source->input, size, &bytes);
    if (reader->cut)
        return 0;
    return reader->binary->big_endian ? profdb_big_endian(bytes.data, size)
                                      : profdb_little_endian(bytes.data, size);
}

static uint64_t read_address(struct reader *reader)
{
    return read_number(reader, reader->binary->address_size);
}

static profdb_error *wrong_program(const struct reader *reader)
{
    return PROFDB_BAD_INPUT("its addresses do not fit %s; give `exe` the very build that wrote it",
                            reader->source->options->executable);
}

/* A NULL symbol stands for code that has none, such as the stubs that call shared libraries. */
static profdb_error *find_function(struct reader *reader, const struct profdb_symbol *symbol,
                                   struct function **found)
{
    struct function *function =
        &reader->functions[symbol ? (size_t)(symbol - reader->binary->functions.items)
                                  : reader->binary->functions.count];
    *found = function;
    if (function->known)
        return NULL;
    struct profdb_identity frame = {.name = profdb_text_of("(no symbol)")};
    uint32_t id;
    if (symbol)
        PROFDB_TRY(profdb_symbols_describe(reader->symbols, symbol, &frame));
    PROFDB_TRY(profdb_sink_function(reader->source->sink, &frame, &id));
    *function = (struct function){.known = true, .calls = PROFDB_UNKNOWN};
    return profdb_graph_vertex(reader->target.graph, reader->target.thread, id, 0,
                               &function->vertex);
}

static profdb_error *add_self_cost(struct reader *reader, const struct profdb_symbol *symbol,
                                   int64_t cost)
{
    struct function *function;
    PROFDB_TRY(find_function(reader, symbol, &function));
    return profdb_number_add(&function->self, cost);
}

static uint64_t overlap(const struct profdb_symbol *symbol, uint64_t low, uint64_t high)
{
    uint64_t start = MAX(symbol->start, low);
    uint64_t end = MIN(symbol->end, high);
    return end > start ? end - start : 0;
}

/* Shares a bin among the functions in it, by their bytes. `*next` is the first that it can hold. */
static profdb_error *share_bin(struct reader *reader, uint64_t low, uint64_t high, int64_t cost,
                               size_t *next)
{
    const struct profdb_symbol *symbols = reader->binary->functions.items;
    size_t count = reader->binary->functions.count, end;
    while (*next < count && symbols[*next].end <= low)
        ++*next;
    uint64_t bytes = 0;
    for (end = *next; end < count && symbols[end].start < high; end++)
        bytes += overlap(&symbols[end], low, high);
    if (!bytes)
        return add_self_cost(reader, NULL, cost);
    for (size_t i = *next; i < end && bytes; i++) {
        uint64_t own = overlap(&symbols[i], low, high);
        int64_t share = own == bytes ? cost : (int64_t)((double)cost * (double)own / (double)bytes);
        PROFDB_TRY(add_self_cost(reader, &symbols[i], share));
        cost -= share;
        bytes -= own;
    }
    return NULL;
}

/* Bins hold a whole number of two-byte units, and so differ in size by one unit. */
static uint64_t bin_start(uint64_t low, uint64_t high, uint64_t bins, uint64_t bin)
{
    uint64_t units = (high - low) / 2;
    return low + 2 * (units / bins * bin + units % bins * bin / bins);
}

static profdb_error *read_histogram(struct reader *reader)
{
    uint64_t low = read_address(reader), high = read_address(reader);
    uint64_t bins = read_number(reader, 4), rate = read_number(reader, 4);
    struct profdb_text dimension;
    if (reader->cut || !profdb_input_take(reader->source->input, DIMENSION_SIZE + 1, &dimension)) {
        reader->cut = true;
        return NULL;
    }
    /* gmon.out has no build id, but the histogram ends where the program's code does. */
    uint64_t text_end = reader->binary->text_end;
    if (high < low || !rate || (text_end && (high < text_end || high - text_end >= END_ROUNDING)))
        return wrong_program(reader);
    dimension.length = strnlen(dimension.data, DIMENSION_SIZE);
    if (!profdb_text_is(dimension, "seconds"))
        return PROFDB_BAD_INPUT("the histogram does not count seconds, or the program given with "
                                "`exe` is for another machine; import gprof's text instead");
    size_t next = 0;
    for (uint64_t bin = 0; bin < bins && !reader->cut; bin++) {
        uint64_t samples = read_number(reader, 2);
        if (!samples)
            continue;
        uint64_t start = bin_start(low, high, bins, bin), end = bin_start(low, high, bins, bin + 1);
        PROFDB_TRY(share_bin(reader, start, end > start ? end : start + 1,
                             (int64_t)(samples * 1000000000 / rate), &next));
    }
    return NULL;
}

/* Each function counts its calls at one place, in its prologue, which another build is unlikely to
 * match. */
static profdb_error *read_arc(struct reader *reader)
{
    uint64_t from = read_address(reader), to = read_address(reader);
    int64_t calls = (int64_t)read_number(reader, 4);
    if (reader->cut)
        return NULL;
    struct function *caller, *callee;
    const struct profdb_symbol *symbol = PROFDB_RANGE_AT(&reader->binary->functions, to - 1);
    if (!symbol || to - symbol->start > LONGEST_PROLOGUE)
        return wrong_program(reader);
    PROFDB_TRY(find_function(reader, symbol, &callee));
    if (callee->counted_at && callee->counted_at != to)
        return wrong_program(reader);
    callee->counted_at = to;
    PROFDB_TRY(profdb_number_add(&callee->calls, calls));

    symbol = PROFDB_RANGE_AT(&reader->binary->functions, from);
    if (!symbol)
        symbol = PROFDB_RANGE_AT(&reader->binary->functions, from + CALLER_ROUNDING - 1);
    if (!symbol)
        return NULL;
    PROFDB_TRY(find_function(reader, symbol, &caller));
    struct profdb_edge_costs costs = {calls, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN};
    return profdb_graph_add_to_edge(reader->target.graph, caller->vertex, callee->vertex,
                                    reader->target.metric, &costs);
}

static profdb_error *skip_block_counts(struct reader *reader)
{
    uint64_t count = read_number(reader, 4);
    for (uint64_t i = 0; i < 2 * count && !reader->cut; i++)
        read_address(reader);
    return profdb_sink_routine(reader->source->sink, "count of a basic block: left out",
                               reader->cut ? 0 : (int64_t)count);
}

static profdb_error *read_records(struct reader *reader)
{
    struct profdb_text bytes;
    if (!profdb_input_need(reader->source->input, HEADER_SIZE) ||
        !profdb_input_take(reader->source->input, 4, &bytes) || !profdb_text_is(bytes, "gmon"))
        return PROFDB_BAD_INPUT("there is no gmon.out header");
    if (read_number(reader, 4) != 1)
        return PROFDB_BAD_INPUT("this is not version 1 of gmon.out in the program's byte order");
    reader->source->input->at += HEADER_SIZE - 8;
    while (!reader->cut && profdb_input_need(reader->source->input, 1)) {
        uint64_t tag = read_number(reader, 1);
        if (tag > TAG_BLOCK_COUNTS)
            return PROFDB_BAD_INPUT("a record has the unknown tag %d", (int)tag);
        PROFDB_TRY(tag == TAG_HISTOGRAM ? read_histogram(reader)
                   : tag == TAG_ARC     ? read_arc(reader)
                                        : skip_block_counts(reader));
    }
    return profdb_source_count_cut(reader->source, reader->cut);
}

static profdb_error *open_program(struct reader *reader)
{
    const char *path = reader->source->options->executable;
    if (!path)
        return PROFDB_BAD_USAGE(
            "gmon.out holds addresses and no names; give the program that wrote it with `exe`");
    PROFDB_TRY(profdb_symbols_open(path, &reader->symbols));
    reader->binary = profdb_symbols_binary(reader->symbols);
    if (reader->binary->stripped)
        return PROFDB_BAD_INPUT("%s is stripped; give `exe` a copy that has its symbols", path);
    if (!reader->binary->counts_calls && !reader->binary->text_end)
        return PROFDB_BAD_INPUT("%s was not built with -pg; give `exe` the build that wrote it",
                                path);
    return PROFDB_ALLOCATE(reader->functions, reader->binary->functions.count);
}

static profdb_error *read_gmon(const struct profdb_source *source)
{
    PROFDB_AUTO(reader) struct reader reader = {.source = source};
    PROFDB_TRY(open_program(&reader));
    PROFDB_TRY(
        profdb_graph_target_start(source->sink, profdb_text_of("cpu"), "ns", &reader.target));
    PROFDB_TRY(read_records(&reader));
    for (size_t i = 0; i <= reader.binary->functions.count; i++) {
        const struct function *function = &reader.functions[i];
        struct profdb_vertex_costs costs = {function->calls, PROFDB_UNKNOWN, function->self,
                                            .total = PROFDB_UNKNOWN};
        if (function->known)
            PROFDB_TRY(profdb_graph_add_to_vertex(reader.target.graph, function->vertex,
                                                  reader.target.metric, &costs));
    }
    return NULL;
}

static enum profdb_match recognise(struct profdb_text head)
{
    bool header = head.length >= 8 &&
                  (!memcmp(head.data, "gmon\1\0\0\0", 8) || !memcmp(head.data, "gmon\0\0\0\1", 8));
    return header ? PROFDB_MATCH_CERTAIN : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_gmon = {
    .name = "gmon",
    .title = "gmon.out",
    .binary = true,
    .recognise = recognise,
    .read = read_gmon,
};
