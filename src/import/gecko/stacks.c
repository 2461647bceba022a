#include "import/gecko/stacks.h"

#include "base/number.h"
#include "import/sampled.h"

#include <sys/stat.h>

void profdb_gecko_stacks_cleanup(struct profdb_gecko_stacks *stacks)
{
    for (size_t i = 0; i < stacks->symbols.count; i++)
        profdb_symbols_close(stacks->symbols.items[i]);
    free(stacks->symbols.items);
    profdb_map_cleanup(&stacks->by_library);
    free(stacks->frames.items);
    free(stacks->stacks.items);
}

void profdb_gecko_stacks_use(struct profdb_gecko_stacks *stacks,
                             const struct profdb_gecko_tables *tables)
{
    if (tables->columns[PROFDB_GECKO_STACK_FRAME].count ||
        (stacks->tables && stacks->tables->columns[PROFDB_GECKO_STACK_FRAME].count))
        stacks->frames.count = stacks->stacks.count = 0;
    stacks->tables = tables;
}

/* ---- Cells ---- */

static int64_t stored_cell(const struct profdb_gecko_stacks *stacks,
                           enum profdb_gecko_column column, int64_t row)
{
    const struct profdb_gecko_tables *tables =
        stacks->tables->columns[column].count ? stacks->tables : &stacks->profile->shared;
    return (uint64_t)row < tables->columns[column].count ? tables->columns[column].items[row]
                                                         : PROFDB_UNKNOWN;
}

/* PROFDB_UNKNOWN for null, and for a row that the column lacks. Since version 71, a cell that would
 * be null holds 0, and a bit of its row's flags tells the two apart. */
static int64_t cell(const struct profdb_gecko_stacks *stacks, enum profdb_gecko_column column,
                    int64_t row)
{
    static const int bits[PROFDB_GECKO_COLUMNS] = {
        [PROFDB_GECKO_FRAME_LIBRARY] = 1 << 1,     [PROFDB_GECKO_FRAME_LINE] = 1 << 4,
        [PROFDB_GECKO_FUNCTION_RESOURCE] = 1 << 2, [PROFDB_GECKO_FUNCTION_SOURCE] = 1 << 3,
        [PROFDB_GECKO_FUNCTION_LINE] = 1 << 4,     [PROFDB_GECKO_FUNCTION_COLUMN] = 1 << 5};
    int64_t flags = stored_cell(stacks,
                                column < PROFDB_GECKO_FRAME_FLAGS ? PROFDB_GECKO_FRAME_FLAGS
                                                                  : PROFDB_GECKO_FUNCTION_FLAGS,
                                row);
    bool is_null = bits[column] && flags != PROFDB_UNKNOWN && !(flags & bits[column]);
    return is_null ? PROFDB_UNKNOWN : stored_cell(stacks, column, row);
}

/* Of a column of texts. Empty where the cell is unknown. */
static struct profdb_text text_in(const struct profdb_gecko_stacks *stacks,
                                  enum profdb_gecko_column column, int64_t row)
{
    return profdb_intern_text(&stacks->profile->texts,
                              (uint32_t)profdb_number_or_zero(cell(stacks, column, row)));
}

static struct profdb_text string_in(const struct profdb_gecko_stacks *stacks,
                                    enum profdb_gecko_column column, int64_t row)
{
    return text_in(stacks, PROFDB_GECKO_STRINGS, cell(stacks, column, row));
}

/* ---- Addresses ---- */

static bool is_address(struct profdb_text name, uint64_t *address)
{
    return profdb_text_starts(name, "0x") && profdb_number_hex(name, address);
}

static bool is_build(const struct profdb_binary *binary, struct profdb_text hex)
{
    if (!hex.length || hex.length != 2 * binary->build_id.length)
        return false;
    uint64_t byte;
    for (size_t i = 0; hex.length; i++)
        if (!profdb_number_hex(profdb_text_take(&hex, 2), &byte) ||
            byte != (uint8_t)binary->build_id.data[i])
            return false;
    return true;
}

static profdb_error *open_library(struct profdb_gecko_stacks *stacks, int64_t library,
                                  struct profdb_symbols **symbols)
{
    const char *path = text_in(stacks, PROFDB_GECKO_LIBRARY_PATH, library).data;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    PROFDB_AUTO(symbols) struct profdb_symbols *opened = NULL;
    PROFDB_AUTO(error) profdb_error *err = profdb_symbols_open(path, &opened);
    if (err)
        return profdb_error_code(err) == PROFDB_ERROR_MEMORY ? PROFDB_MOVE(err) : NULL;
    if (is_build(profdb_symbols_binary(opened),
                 text_in(stacks, PROFDB_GECKO_LIBRARY_BUILD_ID, library)))
        *symbols = PROFDB_MOVE(opened);
    return NULL;
}

/* samply saves addresses that count from the start of their library. */
static profdb_error *name_address(struct profdb_gecko_stacks *stacks, int64_t library,
                                  uint64_t address, struct profdb_identity *identity, int64_t *line)
{
    uint64_t key = profdb_map_pair((uint32_t)cell(stacks, PROFDB_GECKO_LIBRARY_PATH, library),
                                   (uint32_t)cell(stacks, PROFDB_GECKO_LIBRARY_BUILD_ID, library));
    size_t known = stacks->symbols.count;
    uint32_t index;
    PROFDB_TRY(PROFDB_FIND_OR_PUSH(&stacks->by_library, key, &stacks->symbols, &index, NULL));
    if (index == known)
        PROFDB_TRY(open_library(stacks, library, &stacks->symbols.items[index]));
    struct profdb_symbols *symbols = stacks->symbols.items[index];
    if (!symbols)
        return NULL;
    address += profdb_symbols_binary(symbols)->first_address;
    const struct profdb_symbol *symbol =
        PROFDB_RANGE_AT(&profdb_symbols_binary(symbols)->functions, address);
    if (!symbol)
        return NULL;
    PROFDB_TRY(profdb_symbols_line(symbols, address, line));
    return profdb_symbols_describe(symbols, symbol, identity);
}

/* ---- Frames ---- */

/* A script's frame is "NAME (URL:LINE:COLUMN)", or the place alone, perhaps with "[SOURCE]" after
 * it. A native one is "NAME (in LIBRARY) + OFFSET". Any other is a label. */
static struct profdb_identity unpack(struct profdb_text location, int64_t *column)
{
    struct profdb_identity frame = {.name = location};
    struct profdb_text text = location, name, place, rest;
    int64_t last_number;
    if (profdb_text_split_last(location, " (in ", &name, &place) &&
        profdb_text_split_last(place, ")", &frame.library, &rest)) {
        frame.name = name;
        return frame;
    }
    if (profdb_text_split_last(location, "[", &name, &rest) &&
        profdb_text_strip_suffix(&rest, "]") && profdb_number_integer(rest, &last_number))
        text = name;
    if (profdb_text_contains(text, "://"))
        frame.name = text;
    bool has_name =
        profdb_frame_split_parentheses(text, &name, &place) && profdb_text_strip_suffix(&name, " ");
    if (!has_name)
        place = text;
    if (!profdb_frame_take_line(&place, &last_number) ||
        !(profdb_text_contains(place, "/") || profdb_text_starts(place, "self-hosted")) ||
        (!has_name && profdb_text_contains(place, " ")))
        return frame;
    frame.line = last_number;
    *column = profdb_frame_take_line(&place, &frame.line) ? last_number : 0;
    frame.name = has_name ? name : (struct profdb_text){0};
    frame.file = place;
    return frame;
}

static profdb_error *describe_function(struct profdb_gecko_stacks *stacks, int64_t frame,
                                       struct profdb_identity *identity, int64_t *line)
{
    int64_t function = cell(stacks, PROFDB_GECKO_FRAME_FUNCTION, frame);
    int64_t library = cell(stacks, PROFDB_GECKO_FRAME_LIBRARY, frame);
    if (library < 0)
        library = cell(stacks, PROFDB_GECKO_RESOURCE_LIBRARY,
                       cell(stacks, PROFDB_GECKO_FUNCTION_RESOURCE, function));
    identity->file = string_in(stacks, PROFDB_GECKO_FUNCTION_FILE, function);
    if (!identity->file.length)
        identity->file = string_in(stacks, PROFDB_GECKO_SOURCE_FILE,
                                   cell(stacks, PROFDB_GECKO_FUNCTION_SOURCE, function));
    identity->line = cell(stacks, PROFDB_GECKO_FUNCTION_LINE, function);
    identity->library = text_in(stacks, PROFDB_GECKO_LIBRARY_NAME, library);
    uint64_t address;
    return is_address(identity->name, &address) && library >= 0
               ? name_address(stacks, library, address, identity, line)
               : NULL;
}

static profdb_error *resolve_frame(struct profdb_gecko_stacks *stacks, int64_t index,
                                   struct profdb_gecko_frame *frame)
{
    int64_t location = cell(stacks, PROFDB_GECKO_FRAME_LOCATION, index);
    int64_t string = location != PROFDB_UNKNOWN
                         ? location
                         : cell(stacks, PROFDB_GECKO_FUNCTION_NAME,
                                cell(stacks, PROFDB_GECKO_FRAME_FUNCTION, index));
    if (cell(stacks, PROFDB_GECKO_STRINGS, string) == PROFDB_UNKNOWN)
        return profdb_sampled_undefined("the name of frame", (uint64_t)index, stacks->cut);
    struct profdb_identity identity = {.name = text_in(stacks, PROFDB_GECKO_STRINGS, string)};
    *frame = (struct profdb_gecko_frame){true, .function = PROFDB_NONE,
                                         .line = cell(stacks, PROFDB_GECKO_FRAME_LINE, index)};
    int64_t column = cell(stacks, PROFDB_GECKO_FUNCTION_COLUMN,
                          cell(stacks, PROFDB_GECKO_FRAME_FUNCTION, index));
    if (location != PROFDB_UNKNOWN)
        identity = unpack(identity.name, &column);
    else
        PROFDB_TRY(describe_function(stacks, index, &identity, &frame->line));
    if (profdb_text_is(identity.name, "(root)"))
        return NULL;
    if (column != PROFDB_UNKNOWN) {
        frame->is_named = true;
        return profdb_frame_add_script(stacks->sink, identity, column, &frame->function);
    }
    frame->is_named = identity.name.length && !is_address(identity.name, &(uint64_t){0});
    return profdb_frame_add_native(stacks->sink, &identity, &frame->function);
}

/* ---- Stacks ---- */

/* -1 for a root. */
static int64_t prefix_of(const struct profdb_gecko_stacks *stacks, int64_t stack)
{
    int64_t offset = cell(stacks, PROFDB_GECKO_STACK_PREFIX_OFFSET, stack);
    int64_t prefix = offset > 0 ? stack - offset : cell(stacks, PROFDB_GECKO_STACK_PREFIX, stack);
    return MAX(prefix, -1);
}

/* Extends its prefix, which `stack` holds. Unnamed frames in a row are one. */
static profdb_error *add_frame(struct profdb_gecko_stacks *stacks, int64_t index,
                               struct profdb_gecko_stack *stack)
{
    if (cell(stacks, PROFDB_GECKO_FRAME_LOCATION, index) == PROFDB_UNKNOWN &&
        cell(stacks, PROFDB_GECKO_FRAME_FUNCTION, index) == PROFDB_UNKNOWN)
        return profdb_sampled_undefined("frame", (uint64_t)index, stacks->cut);
    PROFDB_TRY(PROFDB_EXTEND(&stacks->frames, (size_t)index + 1));
    struct profdb_gecko_frame *frame = &stacks->frames.items[index];
    if (!frame->is_resolved)
        PROFDB_TRY(resolve_frame(stacks, index, frame));
    if (frame->function == PROFDB_NONE || (!frame->is_named && frame->function == stack->function))
        return NULL;
    stack->function = frame->function;
    PROFDB_TRY(profdb_sink_path(stacks->sink, stack->path, frame->function, &stack->path));
    if (frame->is_named) {
        stack->named_path = stack->path;
        stack->line = frame->line;
    }
    return NULL;
}

profdb_error *profdb_gecko_stack(struct profdb_gecko_stacks *stacks, int64_t index,
                                 struct profdb_sample *sample)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(int64_t) pending = {0};
    struct profdb_gecko_stack stack = {true, PROFDB_NONE, PROFDB_NONE, PROFDB_NONE, 0};
    for (int64_t at = index; at >= 0; at = prefix_of(stacks, at)) {
        if (cell(stacks, PROFDB_GECKO_STACK_FRAME, at) == PROFDB_UNKNOWN)
            return profdb_sampled_undefined("stack", (uint64_t)at, stacks->cut);
        PROFDB_TRY(PROFDB_EXTEND(&stacks->stacks, (size_t)at + 1));
        if (stacks->stacks.items[at].is_resolved) {
            stack = stacks->stacks.items[at];
            break;
        }
        if (pending.count == stacks->stacks.count)
            return PROFDB_BAD_INPUT("stack %lld is its own prefix", (long long)at);
        PROFDB_TRY(PROFDB_PUSH(&pending, at));
    }
    for (; pending.count; pending.count--) {
        PROFDB_TRY(add_frame(stacks, cell(stacks, PROFDB_GECKO_STACK_FRAME, PROFDB_LAST(&pending)),
                             &stack));
        stacks->stacks.items[PROFDB_LAST(&pending)] = stack;
    }
    sample->path = stack.named_path != PROFDB_NONE ? stack.named_path : stack.path;
    sample->line = stack.line;
    return NULL;
}
