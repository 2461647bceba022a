/* A negative cost is drawn in blue, as wide as a positive one of its size. A frame is then as wide
 * as the sizes of all the self costs at and beneath it.
 *
 * Lengths are whole tenths of a pixel, since printf's decimal point follows the locale.
 */
#include "render/flame_graph.h"

#include "base/number.h"
#include "query/result.h"
#include "render/human_numbers.h"
#include "render/markup.h"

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
};

/* A page that the picture is part of would take these rules for its own, but for the class. */
static const char style[] =
    "<style>.flame text{font:110px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;"
    "fill:#1b1f27;white-space:pre}.flame .heading{font-size:150px;font-weight:bold}"
    ".flame .estimated rect{stroke:#1b1f27;stroke-width:5;stroke-dasharray:30}"
    ".flame g:hover rect{stroke:#1b1f27;stroke-width:10}</style>\n";

struct picture {
    const struct profdb_summary *summary;
    struct profdb_buffer frames; /* held back, since the picture's height comes first */
    struct profdb_buffer text;   /* scratch */
    PROFDB_ARRAY(double) starts; /* by depth: the cost to the left of the next frame */
    /* What a frame's width has beyond its total: twice the size of the negative costs in it. */
    PROFDB_ARRAY(double) extra; /* by row; empty unless there are such costs */
    double whole_extra;         /* the same for the whole picture */
    int64_t depth;
    bool estimated;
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
    if (profdb_number_or_zero(row->total) < 0)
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
    profdb_buffer_printf(text, "), self %s",
                         profdb_result_value(tree, "self_estimated").integer ? "~" : "");
    profdb_human_cost(text, row->self, summary->unit);
    if (row->calls != PROFDB_UNKNOWN) {
        profdb_buffer_printf(text, ", calls %s",
                             profdb_result_value(tree, "calls_estimated").integer ? "~" : "");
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
    if (width <= 0)
        return NULL;
    picture->estimated |= row->estimated;
    if (row->depth >= picture->depth)
        picture->depth = row->depth + 1;

    struct profdb_buffer *out = &picture->frames, *text = &picture->text;
    int64_t top = HEADING + row->depth * ROW;
    profdb_buffer_puts(out, row->estimated ? "<g class=\"estimated\"><title>" : "<g><title>");
    profdb_buffer_clear(text);
    profdb_buffer_puts(text, row->others ? "(others)" : row->name);
    if (row->file && !row->others)
        profdb_buffer_printf(text, " (%s:%" PRId64 ")", row->file,
                             profdb_number_or_zero(row->line));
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

static profdb_error *add_frames(struct picture *picture, const profdb_result *kept)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_result_copy(kept, &tree));
    PROFDB_TRY(PROFDB_EXTEND(&picture->starts, 1));
    size_t i = 0;
    for (PROFDB_EACH_ROW(row, tree))
        PROFDB_TRY(add_frame(picture, tree, row,
                             i < picture->extra.count ? picture->extra.items[i++] : 0));
    return NULL;
}

/* A frame's width depends on the rows after it, so the tree is read once before it is drawn. */
static profdb_error *measure_negative(struct picture *picture, const profdb_result *kept)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_AUTO(array) PROFDB_ARRAY(size_t) stack = {0}; /* numbers of the open rows */
    PROFDB_TRY(profdb_result_copy(kept, &tree));
    size_t number = 0;
    for (PROFDB_EACH_ROW(row, tree)) {
        double extra = -2 * (double)MIN(profdb_number_or_zero(row->self), 0);
        stack.count = MIN(stack.count, (size_t)row->depth);
        PROFDB_TRY(PROFDB_PUSH(&stack, number++));
        if (extra > 0)
            PROFDB_TRY(PROFDB_EXTEND(&picture->extra, number));
        for (size_t i = 0; extra > 0 && i < stack.count; i++)
            picture->extra.items[stack.items[i]] += extra;
        picture->whole_extra += extra;
    }
    return NULL;
}

static void write_line(struct profdb_buffer *out, const char *class, int64_t y,
                       struct profdb_text text)
{
    profdb_buffer_printf(out, "<text class=\"%s\" x=\"%d\" y=\"%" PRId64 "\">", class, MARGIN, y);
    profdb_markup_append(out, PROFDB_MARKUP_XML, text, LINE_COLUMNS);
    profdb_buffer_puts(out, "</text>\n");
}

static profdb_error *write_picture(struct picture *picture, const char *subject,
                                   struct profdb_buffer *out)
{
    const struct profdb_summary *summary = picture->summary;
    struct profdb_buffer *heading = &picture->text;
    int64_t bottom = HEADING + picture->depth * ROW,
            height = bottom + ((int64_t)summary->note_count + 1) * ROW;
    profdb_buffer_printf(out,
                         "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRId64
                         "\" viewBox=\"0 0 %d %" PRId64 "\" class=\"flame\">\n%s"
                         "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                         WIDTH / 10, height / 10, WIDTH, height, style);
    profdb_buffer_set(heading, profdb_text_of(subject));
    profdb_human_cost(heading, summary->total, summary->unit);
    profdb_buffer_printf(heading, " %s", summary->metric);
    write_line(out, "heading", HEADING * 2 / 3, profdb_buffer_text(heading));
    profdb_buffer_append(out, profdb_buffer_text(&picture->frames));
    for (size_t i = 0; i < summary->note_count; i++)
        write_line(out, "note", bottom + (int64_t)(i + 1) * ROW, profdb_text_of(summary->notes[i]));
    profdb_buffer_puts(out, "</svg>\n");
    return profdb_buffer_check(heading);
}

profdb_error *profdb_flame_graph(profdb_result *tree, const char *subject,
                                 struct profdb_buffer *out)
{
    PROFDB_AUTO(picture) struct picture picture = {.summary = profdb_result_summary(tree)};
    bool is_tree = !strcmp(picture.summary->report, "tree");
    if (!picture.summary->is_tree || (!is_tree && strcmp(picture.summary->report, "callers") != 0))
        return PROFDB_BAD_USAGE("only the trees of `tree` and `callers` have a flame graph");
    if (is_tree)
        PROFDB_TRY(measure_negative(&picture, tree));
    PROFDB_TRY(add_frames(&picture, tree));
    if (picture.extra.count)
        PROFDB_TRY(profdb_result_note(
            tree, "a blue frame has a negative total; widths count costs without their signs"));
    if (picture.estimated)
        PROFDB_TRY(profdb_result_note(tree, "a dashed outline marks an estimate"));
    return write_picture(&picture, subject, out);
}
