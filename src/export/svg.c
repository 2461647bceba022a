/* A flame graph as a still SVG picture, drawn from the top down. It has no script, so it shows
 * wherever an image does. Each frame's figures are its tooltip.
 *
 * A negative cost is drawn in blue, as wide as a positive one of its size. A frame is then as wide
 * as the sizes of all the self costs at and beneath it.
 *
 * Lengths are whole tenths of a pixel, since printf's decimal point follows the locale.
 */
#include "export/job.h"
#include "export/markup.h"
#include "render/human_numbers.h"

#include <inttypes.h>
#include <math.h>

enum {
    WIDTH = 12000,
    MARGIN = 100,
    HEADING = 400,
    ROW = 180,
    CHARACTER = 67, /* the width of one, in the labels' font */
    PADDING = 30,
    LINE_COLUMNS = (WIDTH - 2 * MARGIN) / CHARACTER,
    TOOLTIP_COLUMNS = 500,
    DEFAULT_DEPTH = 500,
};

static const char default_min[] = "0.02%"; /* a quarter of a pixel */

static const char style[] =
    "<style>text{font:110px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;"
    "fill:#1b1f27;white-space:pre}.heading{font-size:150px;font-weight:bold}"
    ".estimated rect{stroke:#1b1f27;stroke-width:5;stroke-dasharray:30}"
    "g:hover rect{stroke:#1b1f27;stroke-width:10}</style>\n";

struct picture {
    const struct profdb_summary *summary;
    struct profdb_buffer frames; /* held back, since the picture's height comes first */
    struct profdb_buffer text;   /* scratch */
    PROFDB_ARRAY(double) starts; /* by depth: the cost to the left of the next frame */
    /* What a frame's width has beyond its total: twice the size of the negative costs in it. */
    PROFDB_ARRAY(double) extra; /* by row; empty unless there are such costs */
    double whole_extra;         /* the same for the whole picture */
    int64_t depth;
    bool cut, estimated, negative;
};

static void profdb_picture_cleanup(struct picture *picture)
{
    profdb_buffer_cleanup(&picture->frames);
    profdb_buffer_cleanup(&picture->text);
    free(picture->starts.items);
    free(picture->extra.items);
}

static long position(const struct picture *picture, double cost)
{
    double share = fmin(1, cost / fmax(1, (double)picture->summary->total + picture->whole_extra));
    return MARGIN + lround(share * (WIDTH - 2 * MARGIN));
}

/* A warm colour that a name has in every picture. */
static unsigned colour(const struct profdb_row *row)
{
    if (row->others)
        return 0xe2e4e9;
    if (profdb_job_is_negative(row->total))
        return 0x9cc4f5;
    uint64_t hash = profdb_text_hash(profdb_text_of(row->name));
    return (unsigned)((245 + hash % 11) << 16 | (150 + (hash >> 8) % 75) << 8 |
                      (95 + (hash >> 16) % 45));
}

static void describe(struct profdb_buffer *text, const profdb_result *tree,
                     const struct profdb_row *row)
{
    const struct profdb_summary *summary = profdb_result_summary(tree);
    profdb_buffer_printf(text, "\ntotal %s", row->estimated ? "~" : "");
    profdb_human_cost(text, row->total, summary->unit);
    profdb_buffer_puts(text, " (");
    profdb_human_share(text, row->total, summary->total);
    profdb_buffer_printf(text, "), self %s", profdb_job_flag(tree, "self_estimated") ? "~" : "");
    profdb_human_cost(text, row->self, summary->unit);
    if (row->calls != PROFDB_UNKNOWN) {
        profdb_buffer_printf(text, ", calls %s",
                             profdb_job_flag(tree, "calls_estimated") ? "~" : "");
        profdb_human_count(text, row->calls);
    }
}

static profdb_error *add_frame(struct picture *picture, const profdb_result *tree,
                               const struct profdb_row *row, double extra)
{
    picture->starts.count = (size_t)row->depth + 1;
    double start = PROFDB_LAST(&picture->starts),
           end = start + (double)profdb_number_or_zero(row->total) + extra;
    PROFDB_LAST(&picture->starts) = end;
    PROFDB_TRY(PROFDB_PUSH(&picture->starts, start));
    long left = position(picture, start), width = position(picture, end) - left;
    picture->cut |= row->others;
    picture->negative |= profdb_job_is_negative(row->self);
    if (width <= 0)
        return NULL;
    picture->estimated |= row->estimated;
    if (row->depth >= picture->depth)
        picture->depth = row->depth + 1;

    struct profdb_buffer *out = &picture->frames, *text = &picture->text;
    int64_t top = HEADING + row->depth * ROW;
    profdb_buffer_puts(out, row->estimated ? "<g class=\"estimated\"><title>" : "<g><title>");
    profdb_buffer_clear(text);
    profdb_job_append_name(text, profdb_job_identity(row));
    profdb_markup_append(out, PROFDB_MARKUP_XML, profdb_buffer_text(text), TOOLTIP_COLUMNS);
    describe(out, tree, row);
    profdb_buffer_printf(out,
                         "</title><rect x=\"%ld\" y=\"%" PRId64
                         "\" width=\"%ld\" height=\"%d\" fill=\"#%06x\"/>",
                         left, top, width > 30 ? width - 10 : width, ROW - 10, colour(row));
    long columns = (width - 2 * PADDING) / CHARACTER;
    if (columns >= 3) {
        profdb_buffer_printf(out, "<text x=\"%ld\" y=\"%" PRId64 "\">", left + PADDING,
                             top + ROW * 2 / 3);
        profdb_markup_append(out, PROFDB_MARKUP_XML, profdb_text_of(row->name), (size_t)columns);
        profdb_buffer_puts(out, "</text>");
    }
    profdb_buffer_puts(out, "</g>\n");
    PROFDB_TRY(profdb_buffer_check(text));
    return profdb_buffer_check(out);
}

static profdb_error *add_frames(struct picture *picture, profdb_result *tree)
{
    profdb_buffer_clear(&picture->frames);
    picture->depth = 0;
    PROFDB_TRY(PROFDB_EXTEND(&picture->starts, 1));
    picture->starts.items[0] = 0;
    size_t i = 0;
    for (PROFDB_EACH_ROW(row, tree))
        PROFDB_TRY(add_frame(picture, tree, row,
                             i < picture->extra.count ? picture->extra.items[i++] : 0));
    return NULL;
}

/* A frame's width depends on the rows after it, so the tree is read once to measure and once more
 * to draw. Few profiles have negative costs, and the others are spared that. */
static profdb_error *redraw_with_negative(struct profdb_job *job, const struct profdb_query *query,
                                          struct picture *picture)
{
    PROFDB_AUTO(result) profdb_result *measured = NULL, *drawn = NULL;
    PROFDB_AUTO(array)
    PROFDB_ARRAY(size_t) stack = {0}; /* numbers of the open rows */
    PROFDB_TRY(profdb_report_tree(job->db, query, &measured));
    for (PROFDB_EACH_ROW(row, measured)) {
        double extra = profdb_job_is_negative(row->self) ? -2 * (double)row->self : 0;
        while (stack.count > (size_t)row->depth)
            stack.count--;
        PROFDB_TRY(PROFDB_PUSH(&stack, picture->extra.count));
        PROFDB_TRY(PROFDB_PUSH(&picture->extra, 0));
        for (size_t i = 0; extra > 0 && i < stack.count; i++)
            picture->extra.items[stack.items[i]] += extra;
        picture->whole_extra += extra;
    }
    PROFDB_TRY(profdb_report_tree(job->db, query, &drawn));
    PROFDB_TRY(add_frames(picture, drawn));
    return PROFDB_JOB_NOTE(
        job, "a blue frame has a negative total; widths count costs without their signs");
}

static void write_line(struct profdb_buffer *out, const char *class, int64_t y,
                       struct profdb_text text)
{
    profdb_buffer_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%" PRId64 "\">", class, MARGIN, y);
    profdb_markup_append(out, PROFDB_MARKUP_XML, text, LINE_COLUMNS);
    profdb_buffer_puts(out, "</text>\n");
}

static profdb_error *write_picture(struct profdb_job *job, struct picture *picture)
{
    struct profdb_buffer *out = &job->output.text, *heading = &picture->text;
    int64_t notes = (int64_t)profdb_intern_count(&job->notes);
    int64_t bottom = HEADING + picture->depth * ROW, height = bottom + (notes + 1) * ROW;
    profdb_buffer_printf(out,
                         "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRId64
                         "\" viewBox=\"0 0 %d %" PRId64 "\">\n%s"
                         "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                         WIDTH / 10, height / 10, WIDTH, height, style);
    profdb_buffer_clear(heading);
    profdb_job_append_heading(job, picture->summary, heading);
    write_line(out, "heading", HEADING * 2 / 3, profdb_buffer_text(heading));
    profdb_buffer_append(out, profdb_buffer_text(&picture->frames));
    for (uint32_t i = 0; i < notes; i++)
        write_line(out, "note", bottom + (int64_t)(i + 1) * ROW,
                   profdb_intern_text(&job->notes, i));
    profdb_buffer_puts(out, "</svg>\n");
    return profdb_buffer_check(heading);
}

profdb_error *profdb_export_svg(struct profdb_job *job)
{
    struct profdb_query query = job->query;
    query.min = query.min ? query.min : default_min;
    query.depth = query.depth ? query.depth : DEFAULT_DEPTH;
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_job_ask(job, profdb_report_tree, &query, &tree));
    PROFDB_AUTO(picture) struct picture picture = {.summary = profdb_result_summary(tree)};
    PROFDB_TRY(add_frames(&picture, tree));
    if (picture.negative)
        PROFDB_TRY(redraw_with_negative(job, &query, &picture));
    if (picture.cut)
        PROFDB_TRY(PROFDB_JOB_NOTE(
            job, "frames below %s, or deeper than %" PRId64 ", are gathered as grey others",
            query.min, query.depth));
    if (picture.estimated)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "a dashed outline marks an estimate"));
    return write_picture(job, &picture);
}
