#include "import/csv/row.h"

#include "base/limits.h"
#include "import/format.h"

static void start_cell(struct profdb_csv_row *row)
{
    profdb_buffer_write(&row->packed, &(uint32_t){0}, sizeof(uint32_t));
    row->cell_start = row->packed.length;
}

static void end_cell(struct profdb_csv_row *row)
{
    uint32_t length = (uint32_t)(row->packed.length - row->cell_start);
    if (!row->packed.failed)
        memcpy(row->packed.data + row->cell_start - sizeof length, &length, sizeof length);
}

/* Copies up to the closing quote, and gives what follows it. NULL if the line ends first. */
static const char *copy_quoted(struct profdb_csv_row *row, const char *at, const char *end)
{
    for (const char *quote; (quote = memchr(at, '"', (size_t)(end - at))); at = quote + 2) {
        bool doubled = quote + 1 < end && quote[1] == '"';
        profdb_buffer_append(&row->packed, profdb_text_between(at, quote + doubled));
        if (!doubled)
            return quote + 1;
    }
    profdb_buffer_append(&row->packed, profdb_text_between(at, end));
    return NULL;
}

static const char *cell_end(const struct profdb_csv_row *row, const char *at, const char *end)
{
    while (at < end && *at != row->separator)
        at++;
    return at;
}

/* Reads a cell, or the rest of one that is open, and moves `at` to its end. */
static profdb_error *add_cell(struct profdb_csv_row *row, const char **at, const char *end)
{
    const char *start = *at, *next = start;
    bool continued = row->open;
    if (!continued) {
        start_cell(row);
        while (next < end && *next == ' ')
            next++;
        row->open = next < end && *next == '"';
        next += row->open;
    }
    bool quoted = row->open;
    if (quoted && !(next = copy_quoted(row, next, end)))
        return NULL;
    row->open = false;
    *at = cell_end(row, next, end);
    if (!quoted || profdb_text_trim(profdb_text_between(next, *at)).length) {
        if (continued)
            return PROFDB_BAD_INPUT("text follows the end of a quoted cell that began on an "
                                    "earlier line; close that quote, or double it");
        struct profdb_text text = profdb_text_between(start, *at);
        profdb_buffer_truncate(&row->packed, row->cell_start);
        profdb_buffer_append(&row->packed, row->keeps_spaces ? text : profdb_text_trim(text));
    }
    end_cell(row);
    return NULL;
}

profdb_error *profdb_csv_row_add(struct profdb_csv_row *row, struct profdb_text line)
{
    if (!row->open)
        profdb_buffer_clear(&row->packed);
    row->cells.count = 0;
    if (!line.length)
        return NULL;
    for (const char *at = line.data, *end = at + line.length;; at++) {
        PROFDB_TRY(add_cell(row, &at, end));
        if (row->packed.length > PROFDB_MAX_LINE)
            return PROFDB_PAST_LIMIT("a row is past the limit of %d MiB; is a quote not closed?",
                                     PROFDB_MAX_LINE >> 20);
        if (row->open || at == end)
            break;
    }
    PROFDB_TRY(profdb_buffer_check(&row->packed));
    return row->open ? NULL : profdb_csv_row_unpack(row, profdb_buffer_text(&row->packed));
}

profdb_error *profdb_csv_row_unpack(struct profdb_csv_row *row, struct profdb_text packed)
{
    bool blank = true;
    row->cells.count = 0;
    for (const char *at = packed.data, *end = at + packed.length; at < end;) {
        uint32_t length;
        memcpy(&length, at, sizeof length);
        at += sizeof length;
        PROFDB_TRY(PROFDB_PUSH(&row->cells, (struct profdb_text){at, length}));
        at += length;
        blank &= !length;
    }
    if (blank)
        row->cells.count = 0;
    return NULL;
}

void profdb_csv_row_cleanup(struct profdb_csv_row *row)
{
    profdb_buffer_cleanup(&row->packed);
    free(row->cells.items);
}
