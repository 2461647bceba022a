/* One level of the HTML report: its flat table and its trees, each cut until it fits its budget. */
#include "export/page.h"

#include <inttypes.h>
#include <math.h>

/* A tree that does not fit gets the least of these as its `min`, and failing that a `limit`. */
static const struct {
    const char *min;
    double share;
} cuts[] = {{"0.0001%", 1e-6}, {"0.0003%", 3e-6}, {"0.001%", 1e-5}, {"0.003%", 3e-5},
            {"0.01%", 1e-4},   {"0.03%", 3e-4},   {"0.1%", 1e-3},   {"0.3%", 3e-3},
            {"1%", 0.01},      {"3%", 0.03}};

enum {
    FIRST_GRAPH_CUT = 4, /* the tree of a call graph may be endless, so it is always cut */
    FIRST_BRANCH_CUT = 7,
    CUT_DEPTH = 1000,
    SHORTEST_ROW = 16, /* bytes */
    /* How many frames get their own subtree and callers. Each costs two passes over the run. */
    MOST_FOLDED_BRANCHES = 8,
    MOST_GRAPH_BRANCHES = 100,
};

/* A part of a level is the rows of one report. The last members say what was written. */
struct part {
    profdb_job_report *report;
    bool is_tree;
    size_t budget;
    uint32_t about; /* the frame that the query selects, plus one; 0 for the level's own query */
    struct profdb_query query; /* gains the cuts that were needed */
    size_t next_cut;
    bool too_deep;

    bool written;
    bool cut, negative;
    unsigned marks; /* of any row */
};

static void profdb_page_level_cleanup(struct profdb_page_level *level)
{
    profdb_function_table_cleanup(&level->identities);
    free(level->frame_of_identity.items);
    free(level->identity_of_frame.items);
    profdb_buffer_cleanup(&level->frames);
    free(level->totals.items);
    free(level->has_attrs.items);
}

/* ---- Questions about one frame ---- */

static void select_group(struct profdb_buffer *selector, const char *level, const char *name)
{
    profdb_buffer_printf(selector, "%s=\"", level);
    for (name = strcmp(name, "(unknown)") == 0 ? "" : name; *name; name++) {
        if (*name == '"' || *name == '\\')
            profdb_buffer_put(selector, '\\');
        profdb_buffer_put(selector, *name);
    }
    profdb_buffer_put(selector, '"');
}

/* Selects by id, since functions may share a name and a file. A frame that `split` made is no
 * stored function, and gets the id 0, which selects nothing. */
static void select_function(struct profdb_buffer *selector, const struct profdb_snapshot *snapshot,
                            struct profdb_identity wanted)
{
    uint32_t function = profdb_function_table_find(&snapshot->functions, &wanted);
    profdb_buffer_printf(selector, "function=#%" PRId64,
                         function == PROFDB_NONE ? 0 : snapshot->function_ids.items[function]);
}

profdb_error *profdb_page_frame_query(const struct profdb_page_level *level, uint32_t frame,
                                      struct profdb_frame_query *about)
{
    struct profdb_identity identity =
        profdb_function_table_get(&level->identities, level->identity_of_frame.items[frame]);
    if (level->query.by == PROFDB_BY_FUNCTION)
        select_function(&about->selector, level->job->question->snapshot, identity);
    else
        select_group(&about->selector, level->name, identity.name.data);
    for (const char *const *under = level->query.under; under && *under; under++)
        PROFDB_TRY(PROFDB_PUSH(&about->under, *under));
    PROFDB_TRY(PROFDB_PUSH(&about->under, level->query.selector));
    PROFDB_TRY(PROFDB_PUSH(&about->under, NULL));
    about->query = level->query;
    about->query.selector = about->selector.data;
    about->query.under = about->under.items;
    about->query.min = NULL;
    return profdb_buffer_check(&about->selector);
}

void profdb_frame_query_cleanup(struct profdb_frame_query *about)
{
    profdb_buffer_cleanup(&about->selector);
    free(about->under.items);
}

profdb_error *profdb_page_ask_about(const struct profdb_page_level *level, uint32_t frame,
                                    profdb_job_report *report, const struct profdb_query *query,
                                    profdb_result **result)
{
    PROFDB_AUTO(result) profdb_result *answer = NULL;
    PROFDB_AUTO(error) profdb_error *error = report(level->job->db, query, &answer);
    enum profdb_code code = profdb_error_code(error);
    if (error && code != PROFDB_ERROR_NOT_FOUND && code != PROFDB_ERROR_UNAVAILABLE)
        return PROFDB_MOVE(error);
    const struct profdb_summary *summary = error ? NULL : profdb_result_summary(answer);
    bool same_calls = summary && (!summary->metric || summary->total == level->totals.items[frame]);
    *result = same_calls ? PROFDB_MOVE(answer) : NULL;
    return NULL;
}

/* ---- Rows ---- */

void profdb_page_put_frame_key(struct profdb_buffer *json, uint32_t frame)
{
    char key[16];
    snprintf(key, sizeof key, "%" PRIu32, frame);
    profdb_json_start_value(json, key);
}

static profdb_error *find_frame(struct profdb_page_level *level, const struct profdb_row *row,
                                uint32_t *frame)
{
    uint32_t identity;
    PROFDB_TRY(profdb_job_add_function(&level->identities, row, &identity));
    PROFDB_TRY(PROFDB_EXTEND(&level->frame_of_identity, (size_t)identity + 1));
    if (!level->frame_of_identity.items[identity]) {
        PROFDB_TRY(PROFDB_PUSH(&level->identity_of_frame, identity));
        level->frame_of_identity.items[identity] = (uint32_t)level->identity_of_frame.count;
        struct profdb_buffer *json = &level->frames;
        profdb_json_put_array(json, NULL);
        profdb_page_put_string(json, NULL, row->name);
        if (row->file || row->library) {
            profdb_page_put_string(json, NULL, row->file);
            profdb_json_put_integer(json, NULL, row->line);
            profdb_page_put_string(json, NULL, row->library);
        }
        profdb_json_end_array(json);
    }
    *frame = level->frame_of_identity.items[identity] - 1;
    return NULL;
}

static profdb_error *add_row(struct profdb_page_level *level, struct part *part,
                             const profdb_result *result, const struct profdb_row *row)
{
    uint32_t frame = 0;
    if (!row->others)
        PROFDB_TRY(find_frame(level, row, &frame));
    if (!row->others && part->report == profdb_report_top) {
        level->totals.count = frame;
        PROFDB_TRY(PROFDB_PUSH(&level->totals, row->total));
    }
    unsigned marks =
        (row->estimated ? PROFDB_MARK_ESTIMATED : 0U) |
        (profdb_job_flag(result, "self_estimated") ? PROFDB_MARK_SELF_ESTIMATED : 0U) |
        (profdb_job_flag(result, "calls_estimated") ? PROFDB_MARK_CALLS_ESTIMATED : 0U) |
        (row->others ? PROFDB_MARK_OTHERS : 0U);
    struct profdb_value summed = profdb_result_value(result, "summed");
    if (summed.type == PROFDB_INTEGER && summed.integer != row->total)
        marks |= PROFDB_MARK_RECURSIVE;
    part->marks |= marks;
    part->negative |= profdb_job_is_negative(row->total);

    struct profdb_value old = profdb_result_value(result, "old_total");
    const int64_t figures[] = {
        row->depth, row->others ? -1 : (int64_t)frame, row->calls, row->self, row->total, marks,
        old.integer};
    profdb_json_put_array(level->json, NULL);
    for (size_t i = 0; i < PROFDB_COUNT(figures) - (old.type != PROFDB_INTEGER); i++)
        profdb_json_put_integer(level->json, NULL, figures[i]);
    profdb_json_end_array(level->json);
    return NULL;
}

/* Counts a row for each cut that would keep it. Asking again is costly, so the counts are used to
 * skip the cuts that cannot be enough. */
static void count_kept(size_t kept[], const profdb_result *result, const struct profdb_row *row)
{
    struct profdb_value change = profdb_result_value(result, "change");
    double cost = fabs((double)(change.type == PROFDB_INTEGER ? change.integer : row->total));
    double whole = fabs((double)profdb_number_or_zero(profdb_result_summary(result)->total));
    for (size_t i = 0; i < PROFDB_COUNT(cuts) && cost >= cuts[i].share * whole; i++)
        kept[i] += row->depth < CUT_DEPTH;
}

/* Appends the rows, or nothing if they and their new frames would not fit. */
static profdb_error *try_rows(struct profdb_page_level *level, struct part *part,
                              profdb_result *result)
{
    struct profdb_buffer *json = level->json;
    size_t start = json->length, frames_start = level->frames.length;
    size_t frames = level->identity_of_frame.count;
    size_t rows = 0, kept[PROFDB_COUNT(cuts)] = {0};
    part->marks = 0;
    part->written = true;
    for (PROFDB_EACH_ROW(row, result)) {
        count_kept(kept, result, row);
        part->too_deep |= row->depth > CUT_DEPTH;
        if (!part->written)
            continue;
        PROFDB_TRY(add_row(level, part, result, row));
        rows++;
        part->written = json->length - start + level->frames.length - frames_start <= part->budget;
    }
    if (!part->written) {
        /* A cut adds up to one `others` row for each row that it keeps. */
        while (part->next_cut + 1 < PROFDB_COUNT(cuts) && 2 * kept[part->next_cut] > rows)
            part->next_cut++;
        if (!part->is_tree)
            part->query.limit = (int64_t)rows;
        profdb_buffer_truncate(json, start);
        profdb_buffer_truncate(&level->frames, frames_start);
        for (; level->identity_of_frame.count > frames; level->identity_of_frame.count--)
            level->frame_of_identity.items[PROFDB_LAST(&level->identity_of_frame)] = 0;
        level->totals.count = MIN(level->totals.count, frames);
    }
    return NULL;
}

/* Says whether there is a further cut to try. */
static bool cut_further(struct part *part)
{
    struct profdb_query *query = &part->query;
    part->cut = true;
    if (part->too_deep && (!query->depth || query->depth > CUT_DEPTH))
        query->depth = CUT_DEPTH;
    else if (part->is_tree && part->next_cut < PROFDB_COUNT(cuts))
        query->min = cuts[part->next_cut++].min;
    else
        query->limit =
            query->limit ? query->limit * 9 / 10 : (int64_t)(part->budget / SHORTEST_ROW);
    return query->limit > 1 || (part->is_tree && !query->limit);
}

static profdb_error *report_diff(profdb *db, const struct profdb_query *query,
                                 profdb_result **result)
{
    return profdb_report(db, "diff", query, result);
}

static profdb_error *ask(const struct profdb_page_level *level, const struct part *part,
                         profdb_result **result)
{
    struct profdb_job *job = level->job;
    if (part->about)
        return profdb_page_ask_about(level, part->about - 1, part->report, &part->query, result);
    PROFDB_AUTO(error)
    profdb_error *error = profdb_job_ask(job, part->report, &part->query, result);
    /* A flat profile has no trees, but its table is still worth showing. */
    if (part->is_tree && profdb_error_code(error) == PROFDB_ERROR_UNAVAILABLE)
        return PROFDB_JOB_NOTE(job, "%s", profdb_error_message(error));
    return PROFDB_MOVE(error);
}

/* Appends a member whose value is the part's rows. */
static profdb_error *add_part(struct profdb_page_level *level, const char *key, struct part *part)
{
    if (!part->is_tree)
        part->query.depth = 0;
    profdb_json_put_array(level->json, key);
    do {
        PROFDB_AUTO(result) profdb_result *result = NULL;
        PROFDB_TRY(ask(level, part, &result));
        if (!result)
            break;
        PROFDB_TRY(try_rows(level, part, result));
    } while (!part->written && cut_further(part));
    profdb_json_end_array(level->json);
    return NULL;
}

/* ---- The parts ---- */

size_t profdb_page_budget(const struct profdb_page_level *level, size_t budget)
{
    return (size_t)((double)budget * level->share /
                    (level->query.by == PROFDB_BY_FUNCTION ? 1 : 10));
}

static profdb_error *note_cut(const struct profdb_page_level *level, const char *what,
                              const struct part *part)
{
    const struct profdb_query *query = &part->query;
    if (!(part->marks & PROFDB_MARK_OTHERS) && !part->cut)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer options = {0};
    if (query->min)
        profdb_buffer_printf(&options, " --min %s", query->min);
    if (query->depth)
        profdb_buffer_printf(&options, " --depth %" PRId64, query->depth);
    if (query->limit)
        profdb_buffer_printf(&options, " --limit %" PRId64, query->limit);
    PROFDB_TRY(profdb_buffer_check(&options));
    if (!part->cut)
        return PROFDB_JOB_NOTE(level->job, "%s: (others) is what%s cuts", what,
                               profdb_buffer_string(&options));
    return PROFDB_JOB_NOTE(level->job,
                           "%s by %s: cut with%s to keep the page small; the rest is (others)",
                           what, level->name, profdb_buffer_string(&options));
}

/* Adds a part that answers the level's own query, and says how it was cut. */
static profdb_error *add_own(struct profdb_page_level *level, const char *key, const char *what,
                             struct part *part)
{
    part->budget = profdb_page_budget(level, part->budget);
    part->query = level->query;
    if (part->report == profdb_report_top)
        part->query.sort = PROFDB_SORT_TOTAL;
    if (part->report == report_diff) {
        part->query.old_run = level->job->options.base;
        part->query.new_run = level->job->new_run;
        part->query.run = NULL;
        part->query.tree = part->is_tree;
    }
    if (part->is_tree && level->job->question->dataset.kind == PROFDB_RUN_GRAPH) {
        part->query.min = part->query.min ? part->query.min : cuts[FIRST_GRAPH_CUT].min;
        part->next_cut = FIRST_GRAPH_CUT + 1;
    }
    PROFDB_TRY(add_part(level, key, part));
    if (part->marks & ~(unsigned)PROFDB_MARK_OTHERS)
        PROFDB_TRY(PROFDB_JOB_NOTE(level->job,
                                   "~ marks an estimate, as does a dashed line under a frame"));
    if (part->negative)
        PROFDB_TRY(PROFDB_JOB_NOTE(
            level->job,
            "a pale frame has a negative total; widths count costs without their signs"));
    return note_cut(level, what, part);
}

static profdb_error *add_changes(struct profdb_page_level *level)
{
    struct part flat = {report_diff, .budget = PROFDB_BUDGET_TREE / 6};
    struct part tree = {report_diff, .is_tree = true, .budget = PROFDB_BUDGET_TREE / 3};
    profdb_json_put_object(level->json, "changes");
    PROFDB_TRY(add_own(level, "flat", "table of changes", &flat));
    PROFDB_TRY(add_own(level, "tree", "flame graph of changes", &tree));
    profdb_json_end_object(level->json);
    return NULL;
}

static profdb_error *add_branch(struct profdb_page_level *level, uint32_t frame, size_t budget)
{
    PROFDB_AUTO(frame_query) struct profdb_frame_query about = {0};
    PROFDB_TRY(profdb_page_frame_query(level, frame, &about));
    struct part subtree = {.report = profdb_report_tree,
                           .is_tree = true,
                           .budget = budget,
                           .about = frame + 1,
                           .query = about.query,
                           .next_cut = FIRST_BRANCH_CUT + 1};
    subtree.query.min = cuts[FIRST_BRANCH_CUT].min;
    subtree.query.depth = about.query.depth ? about.query.depth : CUT_DEPTH;
    struct part callers = subtree;
    callers.report = profdb_report_callers;

    profdb_page_put_frame_key(level->json, frame);
    profdb_json_put_object(level->json, NULL);
    PROFDB_TRY(add_part(level, "subtree", &subtree));
    PROFDB_TRY(add_part(level, "callers", &callers));
    profdb_json_end_object(level->json);
    return NULL;
}

/* The page derives a frame's subtree and callers from the whole tree. That is inexact if the tree
 * is estimated or folded, so the costliest frames then carry the reports' own answers: "branches".
 */
static profdb_error *add_branches(struct profdb_page_level *level, size_t most)
{
    size_t count = MIN(level->totals.count, most);
    size_t end = level->json->length + level->frames.length +
                 profdb_page_budget(level, PROFDB_BUDGET_BRANCHES);
    for (uint32_t frame = 0; frame < count; frame++) {
        size_t used = level->json->length + level->frames.length;
        if (used < end)
            PROFDB_TRY(add_branch(level, frame, (end - used) / (count - frame) / 2));
    }
    return NULL;
}

/* A graph's trees are estimates and are cut, but the file records each direct call exactly. So
 * each function follows its callers here, the costliest function first. */
static profdb_error *add_edges(struct profdb_page_level *level)
{
    struct profdb_query query = level->query;
    query.min = NULL;
    query.depth = query.limit = 0;
    query.fold_recursion = false;
    query.sort = PROFDB_SORT_TOTAL;
    PROFDB_AUTO(result) profdb_result *graph = NULL;
    PROFDB_TRY(profdb_report_graph(level->job->db, &query, &graph));
    struct part part = {.report = profdb_report_graph};
    size_t end =
        level->json->length + level->frames.length + profdb_page_budget(level, PROFDB_BUDGET_EDGES);
    for (PROFDB_EACH_ROW(row, graph)) {
        const char *relation = profdb_result_value(graph, "relation").text;
        struct profdb_row edge = *row;
        edge.depth = !strcmp(relation, "caller");
        if (edge.depth || !strcmp(relation, "function"))
            PROFDB_TRY(add_row(level, &part, graph, &edge));
        if (level->json->length + level->frames.length > end)
            return PROFDB_JOB_NOTE(level->job, "only the largest totals list all their direct "
                                               "callers; `profdb graph` has the rest");
    }
    return NULL;
}

profdb_error *profdb_page_add_level(struct profdb_page_level start)
{
    static const char *const names[] = {"function", "file", "library"};
    PROFDB_AUTO(page_level) struct profdb_page_level level = start;
    struct profdb_job *job = level.job;
    struct profdb_buffer *json = level.json;
    enum profdb_level by = level.query.by;
    level.name = names[by];
    struct part flat = {.report = profdb_report_top, .budget = PROFDB_BUDGET_FLAT};
    struct part tree = {profdb_report_tree, true,
                        .budget = job->options.base ? PROFDB_BUDGET_TREE / 2 : PROFDB_BUDGET_TREE};
    struct part callers = {profdb_report_callers, true, .budget = PROFDB_BUDGET_CALLERS};

    profdb_json_put_object(json, NULL);
    profdb_json_put_string(json, "name", level.name);
    PROFDB_TRY(add_own(&level, "flat", "table", &flat));
    PROFDB_TRY(add_own(&level, "tree", "flame graph", &tree));
    if (job->query.selector)
        PROFDB_TRY(add_own(&level, "callers", "callers of the selection", &callers));
    if (job->options.base)
        PROFDB_TRY(add_changes(&level));

    bool is_graph = job->question->dataset.kind == PROFDB_RUN_GRAPH;
    bool whole = tree.written && !tree.marks && !job->query.fold_recursion && !is_graph;
    profdb_json_put_boolean(json, "whole", whole);
    profdb_json_put_object(json, "branches");
    if (tree.written && (is_graph || (job->query.fold_recursion && !tree.cut)))
        PROFDB_TRY(add_branches(&level, is_graph ? MOST_GRAPH_BRANCHES : MOST_FOLDED_BRANCHES));
    profdb_json_end_object(json);
    profdb_json_put_array(json, "edges");
    if (tree.written && is_graph)
        PROFDB_TRY(add_edges(&level));
    profdb_json_end_array(json);
    profdb_json_put_object(json, "histograms");
    if (by == PROFDB_BY_FUNCTION)
        PROFDB_TRY(profdb_page_add_histograms(&level));
    profdb_json_end_object(json);
    profdb_json_put_object(json, "breakdowns");
    if (by == PROFDB_BY_FUNCTION)
        PROFDB_TRY(profdb_page_add_breakdowns(&level));
    profdb_json_end_object(json);
    profdb_json_put_array(json, "frames");
    profdb_json_put_raw(json, NULL, profdb_buffer_text(&level.frames));
    profdb_json_end_array(json);
    profdb_json_end_object(json);
    return profdb_buffer_check(&level.frames);
}
