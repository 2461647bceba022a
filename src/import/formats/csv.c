/* A table with one call in each row, as CSV or TSV. docs/csv.md gives the rules.
 *
 *     function,start_ms,duration_ms,size
 *     main,0,10,
 *     parse,1,2.5,4096
 *
 * Rows go straight to the sink, until one has to wait for later rows to show how its numbers are
 * read. That row and all those after it go to a spool, so that they keep their order.
 */
#include "import/csv/call.h"
#include "import/format.h"
#include "import/head.h"

struct reader {
    struct profdb_sink *sink;
    struct profdb_input *input;
    struct profdb_csv_row row;
    struct profdb_csv_header header;
    struct profdb_csv_decimals decimals;
    struct profdb_csv_calls calls;
    struct profdb_buffer header_row; /* packed, to recognise a repeated header */
    struct profdb_spool
        *waiting;     /* packed rows, with their line as the key; the last has the tag 1 */
    bool omits_cells; /* an earlier row had fewer cells than the header */
    int64_t skipped;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    profdb_csv_row_cleanup(&reader->row);
    profdb_csv_header_cleanup(&reader->header);
    profdb_csv_decimals_cleanup(&reader->decimals);
    profdb_csv_calls_cleanup(&reader->calls);
    profdb_buffer_cleanup(&reader->header_row);
    profdb_spool_free(reader->waiting);
}

struct candidate {
    int score;
    char separator;
    const char *line;
};

/* The first line that is most like a header. */
static struct candidate find_header(struct profdb_text head)
{
    struct candidate best = {0};
    for (struct profdb_text line; best.score < 3 && profdb_head_line(&head, &line);) {
        struct candidate next = {.line = line.data};
        next.score = profdb_csv_header_score(line, &next.separator);
        if (next.score > best.score)
            best = next;
    }
    return best;
}

/* A header that lacks one column is accepted too, so that the error can name that column. */
static enum profdb_match recognise(struct profdb_text head)
{
    struct candidate header = find_header(head);
    bool binary = header.score && memchr(head.data, '\0', (size_t)(header.line - head.data));
    int score = binary ? 0 : header.score;
    return score == 3 ? PROFDB_MATCH_LIKELY : score == 2 ? PROFDB_MATCH_MAYBE : PROFDB_MATCH_NO;
}

/* Reads lines until the row that starts with `line` is whole, or the input ends. */
static profdb_error *read_row(struct reader *reader, struct profdb_text line)
{
    struct profdb_csv_row *row = &reader->row;
    int64_t first_line = reader->input->line;
    PROFDB_TRY(profdb_csv_row_add(row, line));
    while (row->open && !reader->input->line_unended) {
        /* An export keeps a cell's line breaks exactly. An editor may have changed other files'. */
        struct profdb_text line_break =
            profdb_text_between(line.data + line.length, reader->input->at);
        profdb_buffer_append(&row->packed,
                             reader->header.is_export ? line_break : profdb_text_of("\n"));
        if (!profdb_input_line(reader->input, &line))
            break;
        PROFDB_TRY(profdb_csv_row_add(row, line));
    }
    bool is_cut = reader->input->stream_cut ||
                  (reader->input->line_unended && reader->input->line == first_line);
    if (!row->open || is_cut)
        return NULL;
    reader->input->line = first_line;
    return PROFDB_BAD_INPUT("a quote is never closed; close it, or double it if it is text");
}

static profdb_error *read_header(struct reader *reader, const char *time_unit)
{
    struct profdb_input *input = reader->input;
    struct candidate header = find_header(profdb_format_head(input));
    if (!header.score)
        return PROFDB_BAD_INPUT("there is no header; a table of calls starts with one such as "
                                "function,start_ms,duration_ms");
    reader->row.separator = header.separator;
    int64_t offset = profdb_input_offset(input) + (header.line - input->at);
    struct profdb_text line = {0};
    while (profdb_input_line(input, &line) && profdb_input_offset(input) <= offset)
        reader->skipped += profdb_text_trim(line).length > 0;
    PROFDB_TRY(read_row(reader, line));
    PROFDB_TRY(profdb_csv_header_read(&reader->header, &reader->row, time_unit));
    reader->row.keeps_spaces = reader->header.is_export;
    profdb_buffer_append(&reader->header_row, profdb_buffer_text(&reader->row.packed));
    return profdb_buffer_check(&reader->header_row);
}

/* Many whole files lack their last line break, so it takes another sign, such as missing cells. */
static bool is_cut_short(struct reader *reader)
{
    bool is_short = reader->row.cells.count && reader->row.cells.count < reader->header.roles.count;
    if (!reader->input->line_unended)
        reader->omits_cells |= is_short;
    return reader->row.open || (reader->input->line_unended &&
                                (reader->input->stream_cut || (is_short && !reader->omits_cells)));
}

/* The header is repeated where files were joined. */
static bool is_comment_or_header(const struct reader *reader)
{
    const struct profdb_csv_row *row = &reader->row;
    return (row->cells.count == 1 && profdb_text_starts(row->cells.items[0], "#")) ||
           profdb_text_equal(profdb_buffer_text(&row->packed),
                             profdb_buffer_text(&reader->header_row));
}

/* Whether no further row has a number. Only empty rows and notes can follow a row of totals. */
static bool is_last_row(struct profdb_input *input)
{
    return !profdb_input_need(input, PROFDB_HEAD_SIZE) && !strpbrk(input->at, "0123456789");
}

static profdb_error *add_row(struct reader *reader)
{
    bool waits;
    PROFDB_TRY(profdb_csv_decimals_decide(&reader->decimals, &reader->row, &waits));
    if (waits && !reader->waiting)
        PROFDB_TRY(profdb_spool_new(profdb_sink_folder(reader->sink), &reader->waiting));
    bool is_last = is_last_row(reader->input);
    if (!reader->waiting)
        return profdb_csv_calls_add(&reader->calls, is_last);
    struct profdb_record record = {.tag = is_last,
                                   .key = reader->input->line,
                                   .payload = profdb_buffer_text(&reader->row.packed)};
    return profdb_spool_add(reader->waiting, &record);
}

static profdb_error *add_waiting_rows(struct reader *reader)
{
    reader->decimals.at_end = true;
    for (PROFDB_EACH_RECORD(record, reader->waiting)) {
        bool waits;
        reader->input->line = record->key; /* for the position in an error */
        PROFDB_TRY(profdb_csv_row_unpack(&reader->row, record->payload));
        PROFDB_TRY(profdb_csv_decimals_decide(&reader->decimals, &reader->row, &waits));
        PROFDB_TRY(profdb_csv_calls_add(&reader->calls, record->tag));
    }
    return NULL;
}

static profdb_error *read_csv(const struct profdb_source *source)
{
    PROFDB_AUTO(reader)
    struct reader reader = {
        .sink = source->sink,
        .input = source->input,
        .decimals = {.header = &reader.header},
        .calls = {.sink = source->sink,
                  .header = &reader.header,
                  .row = &reader.row,
                  .decimals = &reader.decimals,
                  .nesting = {.sink = source->sink}},
    };
    PROFDB_TRY(read_header(&reader, source->options->time_unit));
    for (struct profdb_text line; profdb_input_line(reader.input, &line);) {
        PROFDB_TRY(read_row(&reader, line));
        if (is_comment_or_header(&reader))
            reader.skipped++;
        else if (is_cut_short(&reader))
            PROFDB_TRY(profdb_sink_repair(reader.sink, PROFDB_REPAIR_CUT_SHORT,
                                          !reader.input->stream_cut));
        else if (reader.row.cells.count)
            PROFDB_TRY(add_row(&reader));
    }
    if (reader.waiting)
        PROFDB_TRY(add_waiting_rows(&reader));
    PROFDB_TRY(profdb_csv_calls_finish(&reader.calls));
    return profdb_sink_routine(reader.sink, "title, comment or repeated header: left out",
                               reader.skipped);
}

const struct profdb_format profdb_format_csv = {
    .name = "csv",
    .title = "CSV of calls",
    .recognise = recognise,
    .read = read_csv,
};
