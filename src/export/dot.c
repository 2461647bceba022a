/* The call graph for Graphviz: a box for each function, redder the larger its total, and an arrow
 * for each caller and callee, thicker the more cost goes along it. Negative costs are blue.
 */
#include "export/job.h"
#include "render/human_numbers.h"
#include "render/markup.h"

#include <inttypes.h>
#include <math.h>

enum {
    DEFAULT_LIMIT = 80,
    ARROW_CUT = 5, /* an arrow may be this many times smaller than the smallest box */
    NAME_COLUMNS = 72,
    NOTE_COLUMNS = 200,
};

static const char default_min[] = "0.5%";

struct arrow {
    int64_t caller, callee; /* numbers of entries */
    int64_t calls, total;
    bool estimated, calls_estimated;
};

struct drawing {
    struct profdb_job *job;
    const struct profdb_summary *summary;
    PROFDB_ARRAY(struct arrow) arrows; /* by callee, the smallest first */
    int64_t boxes;
    double smallest; /* size of a box's total */
    bool cut, estimated;
};

static void profdb_drawing_cleanup(struct drawing *drawing)
{
    free(drawing->arrows.items);
}

static double size_of(int64_t cost)
{
    return fabs((double)profdb_number_or_zero(cost));
}

/* From 0 to 1. The square root spreads out the many small shares. */
static double heat(const struct drawing *drawing, int64_t cost)
{
    return sqrt(fmin(1, size_of(cost) / fmax(1, size_of(drawing->summary->total))));
}

static unsigned blend(unsigned cold, unsigned hot, double heat)
{
    unsigned colour = 0;
    for (int shift = 0; shift < 24; shift += 8)
        colour |=
            (unsigned)lround((cold >> shift & 0xff) * (1 - heat) + (hot >> shift & 0xff) * heat)
            << shift;
    return colour;
}

static void append_cost(const struct drawing *drawing, const char *title, int64_t cost,
                        bool estimated)
{
    struct profdb_buffer *out = &drawing->job->output.text;
    profdb_buffer_printf(out, "\\n%s %s", title, estimated ? "~" : "");
    profdb_human_cost(out, cost, drawing->summary->unit);
    profdb_buffer_puts(out, " (");
    profdb_human_share(out, cost, drawing->summary->total);
    profdb_buffer_put(out, ')');
}

static void append_calls(struct profdb_buffer *out, int64_t calls, bool estimated)
{
    if (calls == PROFDB_UNKNOWN)
        return;
    profdb_buffer_puts(out, estimated ? "\\n~" : "\\n");
    profdb_human_count(out, calls);
    profdb_buffer_puts(out, "×");
}

static void write_box(struct drawing *drawing, const struct profdb_row *row, int64_t entry,
                      const profdb_result *entries)
{
    struct profdb_buffer *out = &drawing->job->output.text;
    profdb_buffer_printf(out, "  n%" PRId64 " [label=\"", entry);
    profdb_markup_append(out, PROFDB_MARKUP_DOT, profdb_text_of(row->name), NAME_COLUMNS);
    if (row->file) {
        const char *slash = strrchr(row->file, '/');
        profdb_buffer_puts(out, "\\n");
        profdb_markup_append(out, PROFDB_MARKUP_DOT, profdb_text_of(slash ? slash + 1 : row->file),
                             NAME_COLUMNS);
    }
    append_cost(drawing, "total", row->total, row->estimated);
    append_cost(drawing, "self", row->self, profdb_job_flag(entries, "self_estimated"));
    append_calls(out, row->calls, profdb_job_flag(entries, "calls_estimated"));
    profdb_buffer_printf(out, "\", fillcolor=\"#%06x\", fontsize=%ld%s];\n",
                         blend(0xfff8e8, profdb_job_is_negative(row->total) ? 0x6ea8f0 : 0xf4694c,
                               heat(drawing, row->total)),
                         11 + lround(14 * heat(drawing, row->self)),
                         row->estimated ? ", style=\"filled,rounded,dashed\"" : "");
    drawing->boxes = entry;
    drawing->smallest = fmin(drawing->smallest, size_of(row->total));
}

static void write_arrow(const struct drawing *drawing, const struct arrow *arrow)
{
    struct profdb_buffer *out = &drawing->job->output.text;
    double weight = heat(drawing, arrow->total);
    profdb_buffer_printf(out, "  n%" PRId64 " -> n%" PRId64 " [label=\" %s", arrow->caller,
                         arrow->callee, arrow->estimated ? "~" : "");
    profdb_human_cost(out, arrow->total, drawing->summary->unit);
    append_calls(out, arrow->calls, arrow->calls_estimated);
    profdb_buffer_printf(
        out, "\", color=\"#%06x\", penwidth=%ld, weight=%ld%s];\n",
        blend(0xa9adb5, profdb_job_is_negative(arrow->total) ? 0x1f5fc2 : 0xc2301f, weight),
        1 + lround(4 * weight), 1 + lround(20 * weight), arrow->estimated ? ", style=dashed" : "");
}

static profdb_error *write_boxes(struct drawing *drawing, profdb_result *entries)
{
    for (PROFDB_EACH_ROW(row, entries)) {
        const char *relation = profdb_result_value(entries, "relation").text;
        int64_t entry = profdb_result_value(entries, "entry").integer;
        struct arrow arrow = {profdb_result_value(entries, "index").integer,
                              entry,
                              row->calls,
                              row->total,
                              row->estimated,
                              profdb_job_flag(entries, "calls_estimated")};
        drawing->estimated |= row->estimated || arrow.calls_estimated;
        if (row->others)
            drawing->cut = true;
        else if (strcmp(relation, "function") == 0)
            write_box(drawing, row, entry, entries);
        else if (strcmp(relation, "caller") == 0 && arrow.caller) /* 0 is outside the selection */
            PROFDB_TRY(PROFDB_PUSH(&drawing->arrows, arrow));
        PROFDB_TRY(profdb_output_flush_if_full(&drawing->job->output));
    }
    return NULL;
}

/* Where boxes were cut, so are small arrows. But a box keeps the largest arrow from another. */
static profdb_error *write_arrows(const struct drawing *drawing)
{
    int64_t reached = 0;
    for (size_t i = drawing->arrows.count; i-- > 0;) {
        const struct arrow *arrow = &drawing->arrows.items[i];
        bool small = drawing->cut && size_of(arrow->total) < floor(drawing->smallest / ARROW_CUT);
        bool loop = arrow->caller == arrow->callee;
        if (arrow->caller > drawing->boxes || (small && !loop && reached == arrow->callee))
            continue;
        reached = loop ? reached : arrow->callee;
        write_arrow(drawing, arrow);
        PROFDB_TRY(profdb_output_flush_if_full(&drawing->job->output));
    }
    return NULL;
}

static profdb_error *write_caption(const struct drawing *drawing)
{
    struct profdb_job *job = drawing->job;
    struct profdb_buffer *out = &job->output.text;
    PROFDB_AUTO(buffer) struct profdb_buffer heading = {0};
    if (drawing->cut)
        PROFDB_TRY(PROFDB_JOB_NOTE(job,
                                   "only the %" PRId64 " largest totals are drawn, without their "
                                   "smallest arrows; --min and --limit set the cut",
                                   drawing->boxes));
    if (drawing->estimated)
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "~ and a dashed line mark an estimate"));
    profdb_job_append_subject(job, &heading);
    profdb_human_cost(&heading, drawing->summary->total, drawing->summary->unit);
    profdb_buffer_printf(&heading, " %s", drawing->summary->metric);
    profdb_buffer_puts(out, "  label=\"");
    profdb_markup_append(out, PROFDB_MARKUP_DOT, profdb_buffer_text(&heading), NOTE_COLUMNS);
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++) {
        profdb_buffer_puts(out, "\\n");
        profdb_markup_append(out, PROFDB_MARKUP_DOT, profdb_intern_text(&job->notes, i),
                             NOTE_COLUMNS);
    }
    profdb_buffer_puts(out, "\";\n");
    return profdb_buffer_check(&heading);
}

profdb_error *profdb_export_dot(struct profdb_job *job)
{
    struct profdb_query query = job->query;
    if (!query.min && !query.limit) {
        query.min = default_min;
        query.limit = DEFAULT_LIMIT;
    }
    PROFDB_AUTO(result) profdb_result *entries = NULL;
    PROFDB_TRY(profdb_job_ask(job, profdb_report_graph, &query, &entries));
    PROFDB_AUTO(drawing)
    struct drawing drawing = {
        .job = job, .summary = profdb_result_summary(entries), .smallest = INFINITY};
    profdb_buffer_puts(
        &job->output.text,
        "digraph profile {\n"
        "  graph [fontname=Helvetica, labelloc=t];\n"
        "  node [fontname=Helvetica, shape=box, style=\"filled,rounded\", color=\"#626b7a\"];\n"
        "  edge [fontname=Helvetica, fontsize=10];\n");
    PROFDB_TRY(write_boxes(&drawing, entries));
    PROFDB_TRY(write_arrows(&drawing));
    PROFDB_TRY(write_caption(&drawing));
    profdb_buffer_puts(&job->output.text, "}\n");
    return NULL;
}
