/* A result as a table for people.
 *
 * Rows are read a page at a time, and turned into cells of safe text. The page is then measured
 * and printed, so memory is bounded. Most tables are one page; on later ones columns only widen.
 * A field is a column of the table, which is made from one of the result's columns.
 *
 *     table_views.c   which fields each report shows
 *     table_cells.c   the text of a cell
 *     table_names.c   the name column: tree guides, shortening, telling equal names apart
 *     table_markdown.c  the same fields in markdown
 *     table_html.c    the same fields in HTML
 *     table.c         fitting the fields to the width, and printing
 */
#pragma once

#include "base/intern.h"
#include "render/render.h"

enum profdb_field_kind {
    PROFDB_FIELD_VALUE,  /* as its column's measure says */
    PROFDB_FIELD_SHARE,  /* of the summary's total */
    PROFDB_FIELD_CHANGE, /* since the column old_COLUMN */
    PROFDB_FIELD_GROWTH, /* the same, as a percentage */
    PROFDB_FIELD_BAR,
    PROFDB_FIELD_DECIMAL,     /* a real number, to two places */
    PROFDB_FIELD_FRACTION,    /* a real number from 0 to 1, as a percentage */
    PROFDB_FIELD_SHAPE,       /* a JSON array of numbers, as the heights of blocks */
    PROFDB_FIELD_PER_CALL,    /* a value that means nothing for a group of others */
    PROFDB_FIELD_INSTANT,     /* a time, to the microsecond */
    PROFDB_FIELD_DATE,        /* ISO 8601, to the minute */
    PROFDB_FIELD_PAIRS,       /* a JSON object, as KEY=VALUE */
    PROFDB_FIELD_INDEX,       /* graph: "[7]", on a function's own row */
    PROFDB_FIELD_GRAPH_CALLS, /* graph: "3/291" or "1+40" */
    PROFDB_FIELD_NAME,        /* always the last field */
};

/* The values are ANSI's. */
enum profdb_style {
    PROFDB_STYLE_PLAIN = 0,
    PROFDB_STYLE_BOLD = 1,
    PROFDB_STYLE_FAINT = 2,
    PROFDB_STYLE_RED = 31,
    PROFDB_STYLE_GREEN = 32,
    PROFDB_STYLE_YELLOW = 33,
    PROFDB_STYLE_CYAN = 36,
};

struct profdb_field {
    const char *title;
    const char *column;
    enum profdb_field_kind kind;
    int drop_order;   /* on a narrow line the highest goes first; 0 never does, and 1 last */
    bool is_estimate; /* in every row */

    bool is_text; /* so it is aligned left, and may be shortened */
    bool used;    /* some row has a value in it */
    bool hidden;
    size_t index; /* of the column */
    size_t width;
    uint64_t largest; /* in a field of bars */
};

/* Texts are ids in the page's `texts`. */
struct profdb_table_cell {
    uint32_t text;
    enum profdb_style style;
    int64_t number; /* a bar's */
};

struct profdb_table_row {
    uint32_t name, file, library;
    uint32_t place; /* the file, line or library that tells it from others of its name */
    uint32_t attrs;
    int64_t line;
    size_t depth;
    int64_t entry; /* graph: the entry that it is in, and the one that it names */
    int64_t index;
    bool is_edge; /* graph: a caller or a callee */
    bool last_sibling;
    bool others;
    bool has_cut_children; /* it is the others row for one row and its children */
    bool regressed;
};

struct profdb_table {
    struct profdb_render *render;
    const struct profdb_table_markup *markup; /* NULL for a terminal */
    PROFDB_ARRAY(struct profdb_field) fields;
    bool whole; /* one page, however long, as bars share a scale */

    struct profdb_intern texts; /* the first is the empty text */
    PROFDB_ARRAY(struct profdb_table_row) rows;
    PROFDB_ARRAY(struct profdb_table_cell) cells; /* for each row, one for each field */

    PROFDB_ARRAY(bool) branch_ends;  /* for each depth, whether the latest row was a last sibling */
    struct profdb_intern shown;      /* shortened names, alone and with the rows they stand for */
    PROFDB_ARRAY(uint32_t) ordinals; /* for each: how many rows share it, or which one this is */
    int64_t entry;                   /* of the latest row */
    bool fixed_estimates; /* some field always is an estimate, and no other field ever is */
    bool has_others, has_estimates, lost_to_width;
};

static inline struct profdb_text profdb_table_text(const struct profdb_table *table, uint32_t text)
{
    return profdb_intern_text(&table->texts, text);
}

/* Whether the name column holds the values of keys, not functions. */
static inline bool profdb_table_names_values(const struct profdb_table *table)
{
    return !strcmp(table->render->summary->report, "breakdown");
}

/* Whether it holds selectors, which are to be pasted, and so are never shortened. */
static inline bool profdb_table_names_selectors(const struct profdb_table *table)
{
    return !strcmp(table->render->summary->report, "explain");
}

/* Appends a text to the line, in a style. */
void profdb_table_put(struct profdb_table *table, enum profdb_style style, struct profdb_text text);

/* Appends a bar to the line, and gives its width. */
size_t profdb_table_put_bar(struct profdb_table *table, const struct profdb_field *field,
                            const struct profdb_table_cell *cell);

profdb_error *profdb_table_choose_fields(struct profdb_table *table);

/* Adds the result's current row to the page. */
profdb_error *profdb_table_add_row(struct profdb_table *table, const struct profdb_row *row);

/* Appends the line above the table, which is nothing unless the rows are costs. */
void profdb_table_heading(const struct profdb_summary *summary, struct profdb_buffer *out);

/* Sets the `place` of the page's rows that share a name with another function. */
profdb_error *profdb_table_locate_same_names(struct profdb_table *table);

/* The width of a row's name before it is shortened. */
size_t profdb_table_name_width(const struct profdb_table *table,
                               const struct profdb_table_row *row);

/* Appends a row's name, within `room` columns. Rows must come in order. */
profdb_error *profdb_table_put_name(struct profdb_table *table, const struct profdb_table_row *row,
                                    size_t room);

/* Replaces the scratch text with a row's name, where no line's width limits it. */
profdb_error *profdb_table_name_alone(struct profdb_table *table,
                                      const struct profdb_table_row *row);

/* A language in which a table's width is not ours to fit. Each function writes whole lines, and
 * any text must be safe for a terminal. `titles` and `after_rows` are left out if there are no
 * rows. */
struct profdb_table_markup {
    profdb_error *(*paragraph)(struct profdb_table *table, struct profdb_text text);
    profdb_error *(*command)(struct profdb_table *table, struct profdb_text text);
    profdb_error *(*titles)(struct profdb_table *table);
    profdb_error *(*row)(struct profdb_table *table, size_t index);
    const char *before, *after_rows, *after;
};

extern const struct profdb_table_markup profdb_table_markdown, profdb_table_html;
