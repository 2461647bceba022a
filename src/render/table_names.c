/* The name column of a table.
 *
 *     main                          Equal names get as much of their file as tells them apart.
 *     ├─init (net.c:12)             Names that shortening has made alike are numbered. A tree too
 *     │ └─sort<…>(…) #2             deep for its column starts again at the left, after the
 *     12┆ └─parse                   number of levels that are not drawn.
 */
#include "base/file_path.h"
#include "render/shorten.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>

enum {
    GUIDE_WIDTH = 2,
    LEAST_NAME_WIDTH = 20, /* the lines of a tree leave the name at least this much */
    MOST_LEVELS = 64,
    FOLD_WIDTH = 4,
    EDGE_INDENT = 4,
    MOST_PLACE_DETAIL = 16,
};

/* Detail 0 is "a.c:12", 1 is "a.c:12 in libz.so", 2 is "src/a.c:12", and so on to all of both. */
static void append_place(const struct profdb_table *table, const struct profdb_table_row *row,
                         size_t detail, struct profdb_buffer *out)
{
    size_t components = detail == MOST_PLACE_DETAIL ? SIZE_MAX : 1 + detail / 2;
    profdb_buffer_append(out, profdb_path_tail(profdb_table_text(table, row->file), components));
    if (row->line != PROFDB_UNKNOWN)
        profdb_buffer_printf(out, "%s%" PRId64, row->file ? ":" : "line ", row->line);
    if (row->library && (!row->file || detail % 2 || detail == MOST_PLACE_DETAIL)) {
        profdb_buffer_puts(out, out->length ? " in " : "");
        profdb_buffer_append(out,
                             profdb_path_tail(profdb_table_text(table, row->library), components));
    }
}

static bool in_same_place(const struct profdb_table_row *a, const struct profdb_table_row *b)
{
    return a->file == b->file && a->line == b->line && a->library == b->library;
}

/* Sets ambiguous[NAME] to `round` where different functions still have one name and place. */
static profdb_error *find_ambiguous(const struct profdb_table *table, size_t round,
                                    size_t *ambiguous, bool *any)
{
    PROFDB_AUTO(map) struct profdb_map first_rows = {0};
    *any = false;
    for (uint32_t i = 0; i < table->rows.count; i++) {
        const struct profdb_table_row *row = &table->rows.items[i];
        uint32_t first = profdb_map_get(&first_rows, profdb_map_pair(row->name, row->place));
        if (first == PROFDB_NONE) {
            PROFDB_TRY(profdb_map_put(&first_rows, profdb_map_pair(row->name, row->place), i));
        } else if (!in_same_place(row, &table->rows.items[first])) {
            ambiguous[row->name] = round;
            *any = true;
        }
    }
    return NULL;
}

profdb_error *profdb_table_locate_same_names(struct profdb_table *table)
{
    struct profdb_buffer *place = &table->render->scratch;
    PROFDB_AUTO(memory) size_t *ambiguous = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(ambiguous, profdb_intern_count(&table->texts)));
    bool any = true;
    for (size_t detail = 0; any && detail <= MOST_PLACE_DETAIL; detail++) {
        PROFDB_TRY(find_ambiguous(table, detail + 1, ambiguous, &any));
        for (size_t i = 0; i < table->rows.count; i++) {
            struct profdb_table_row *row = &table->rows.items[i];
            if (ambiguous[row->name] != detail + 1)
                continue;
            append_place(table, row, detail, place);
            PROFDB_TRY(profdb_intern_add(&table->texts, profdb_buffer_text(place), &row->place));
            profdb_buffer_clear(place);
        }
    }
    return profdb_buffer_check(place);
}

/* What follows the name and its place. */
static struct profdb_text format_tag(const struct profdb_table_row *row, char *tag, size_t size)
{
    if (row->index > 0)
        snprintf(tag, size, " [%" PRId64 "]", row->index);
    else
        snprintf(tag, size, "%s%s", row->has_cut_children ? " …" : "", row->regressed ? " !" : "");
    return profdb_text_of(tag);
}

static size_t place_width(const struct profdb_table *table, const struct profdb_table_row *row)
{
    return row->place ? profdb_terminal_width(profdb_table_text(table, row->place)) + 3 : 0;
}

size_t profdb_table_name_width(const struct profdb_table *table, const struct profdb_table_row *row)
{
    char tag[32];
    return row->depth * GUIDE_WIDTH + (row->is_edge ? EDGE_INDENT : 0) +
           profdb_terminal_width(profdb_table_text(table, row->name)) + place_width(table, row) +
           profdb_terminal_width(format_tag(row, tag, sizeof tag));
}

/* How many of a row's levels are not drawn. They go in groups, so that neighbours stay aligned. */
static size_t folded_levels(size_t depth, size_t room)
{
    size_t levels = room > LEAST_NAME_WIDTH ? (room - LEAST_NAME_WIDTH) / GUIDE_WIDTH : 0;
    levels = levels < 6 ? 6 : levels > MOST_LEVELS ? MOST_LEVELS : levels;
    size_t band = levels - FOLD_WIDTH / GUIDE_WIDTH;
    return depth <= levels ? 0 : levels + (depth - levels - 1) / band * band;
}

static profdb_error *append_guides(struct profdb_table *table, const struct profdb_table_row *row,
                                   size_t room, struct profdb_buffer *out)
{
    PROFDB_TRY(PROFDB_EXTEND(&table->branch_ends, row->depth + 1));
    table->branch_ends.items[row->depth] = row->last_sibling;
    size_t folded = folded_levels(row->depth, room);
    if (folded)
        profdb_buffer_printf(out, "%*zu┆", FOLD_WIDTH - 1, folded);
    for (size_t depth = folded + 1; depth < row->depth; depth++)
        profdb_buffer_puts(out, table->branch_ends.items[depth] ? "  " : "│ ");
    if (row->depth)
        profdb_buffer_puts(out, row->last_sibling ? "└─" : "├─");
    if (row->is_edge)
        profdb_buffer_printf(out, "%*s", EDGE_INDENT, "");
    return NULL;
}

/* Which of the names that shorten to `brief` this row has, counting from 1. */
static profdb_error *find_ordinal(struct profdb_table *table, const struct profdb_table_row *row,
                                  struct profdb_text brief, uint32_t *ordinal)
{
    uint32_t shared, own;
    PROFDB_TRY(profdb_intern_add(&table->shown, brief, &shared));
    const uint32_t key[] = {0, shared, row->name}; /* no text has a NUL */
    PROFDB_TRY(profdb_intern_add(&table->shown, (struct profdb_text){(const char *)key, sizeof key},
                                 &own));
    PROFDB_TRY(PROFDB_EXTEND(&table->ordinals, profdb_intern_count(&table->shown)));
    if (!table->ordinals.items[own])
        table->ordinals.items[own] = ++table->ordinals.items[shared];
    *ordinal = table->ordinals.items[own];
    return NULL;
}

static size_t room_after(size_t room, size_t used)
{
    return room > used ? room - used : 1;
}

static profdb_error *append_name(struct profdb_table *table, const struct profdb_table_row *row,
                                 size_t room, struct profdb_buffer *out)
{
    struct profdb_text name = profdb_table_text(table, row->name);
    __typeof__(profdb_shorten_name) *shorten =
        profdb_table_names_values(table) ? profdb_shorten_value : profdb_shorten_name;
    if (!shorten(out, name, profdb_table_names_selectors(table) ? SIZE_MAX / 2 : room))
        return NULL;
    table->lost_to_width = true;
    uint32_t ordinal = 1;
    if (row->index <= 0)
        PROFDB_TRY(find_ordinal(table, row, profdb_buffer_text(out), &ordinal));
    if (ordinal > 1) {
        profdb_buffer_clear(out);
        shorten(out, name, room_after(room, (size_t)snprintf(NULL, 0, " #%u", ordinal)));
        profdb_buffer_printf(out, " #%u", ordinal);
    }
    return NULL;
}

/* Moves the scratch text to the line, and gives its width. */
static size_t put_scratch(struct profdb_table *table, enum profdb_style style)
{
    struct profdb_buffer *scratch = &table->render->scratch;
    size_t width = profdb_terminal_width(profdb_buffer_text(scratch));
    profdb_table_put(table, style, profdb_buffer_text(scratch));
    profdb_buffer_clear(scratch);
    return width;
}

profdb_error *profdb_table_put_name(struct profdb_table *table, const struct profdb_table_row *row,
                                    size_t room)
{
    struct profdb_buffer *scratch = &table->render->scratch;
    char tag_text[32];
    struct profdb_text tag = format_tag(row, tag_text, sizeof tag_text);
    PROFDB_TRY(append_guides(table, row, room, scratch));
    room = room_after(room, put_scratch(table, PROFDB_STYLE_FAINT) + profdb_terminal_width(tag));

    size_t for_place = place_width(table, row);
    PROFDB_TRY(append_name(table, row,
                           room_after(room, for_place < room / 2 ? for_place : room / 2), scratch));
    bool heads_entry = row->entry > 0 && !row->is_edge;
    room = room_after(room, put_scratch(table, row->others   ? PROFDB_STYLE_FAINT
                                               : heads_entry ? PROFDB_STYLE_BOLD
                                                             : PROFDB_STYLE_PLAIN));
    if (row->place) {
        profdb_buffer_puts(scratch, " (");
        table->lost_to_width |=
            profdb_shorten_text(scratch, profdb_table_text(table, row->place), room_after(room, 3));
        profdb_buffer_put(scratch, ')');
        put_scratch(table, PROFDB_STYLE_FAINT);
    }
    profdb_table_put(table, row->regressed ? PROFDB_STYLE_RED : PROFDB_STYLE_FAINT, tag);
    return NULL;
}

profdb_error *profdb_table_name_alone(struct profdb_table *table,
                                      const struct profdb_table_row *row)
{
    struct profdb_render *render = table->render;
    size_t start = render->line.length;
    PROFDB_TRY(profdb_table_put_name(table, row, render->options.width ?: SIZE_MAX / 2));
    PROFDB_TRY(profdb_buffer_check(&render->line));
    profdb_buffer_set(
        &render->scratch,
        profdb_text_between(render->line.data + start, render->line.data + render->line.length));
    profdb_buffer_truncate(&render->line, start);
    return NULL;
}
