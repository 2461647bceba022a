#include "query/compare/comparison.h"

#include "query/compare/per_run.h"
#include "query/data/recorder_note.h"

#include <inttypes.h>

/* Trees of `graph` runs are unfolded only under a cut, so they need one even here. */
static const char graph_tree_cut[] = "0.1%";
static const char graph_tree_note[] = "the tree of a call graph is compared only down to 0.1%";

enum figure {
    CALLS,
    SELF,
    TOTAL,
    FIGURES
};

/* A row of one run's answer. */
struct run_row {
    uint32_t node; /* until the run is matched, the number of its identity instead */
    uint32_t depth;
    int64_t figures[FIGURES];
    bool estimated;
    bool self_estimated;
};

struct side {
    PROFDB_ARRAY(struct run_row) rows;
    size_t selecting;          /* how many of its runs have a selected call */
    size_t recording[FIGURES]; /* how many of its runs record each figure */
};

struct loader {
    struct profdb_comparison *comparison;
    struct profdb_query query;
    const char *const *selectors;
    struct profdb_run_set among;
    struct profdb_per_run asking;
    struct profdb_map children; /* (parent, matched_id) to node */
    struct side side;
    PROFDB_ARRAY(int64_t) values; /* of which a median is being taken */
};

static void profdb_loader_cleanup(struct loader *loader)
{
    free(loader->among.items);
    profdb_map_cleanup(&loader->children);
    free(loader->side.rows.items);
    free(loader->values.items);
}

/* The value at `rank` once `zeros` zeros are sorted in among the values. */
static int64_t value_at(const int64_t *sorted, size_t count, size_t zeros, size_t rank)
{
    if (rank < count && sorted[rank] < 0)
        return sorted[rank];
    return rank >= zeros && sorted[rank - zeros] > 0 ? sorted[rank - zeros] : 0;
}

/* Takes the median of the loader's values, made up to `population` with zeros, and clears them. */
static int64_t take_median(struct loader *loader, size_t population)
{
    size_t count = loader->values.count, zeros = population > count ? population - count : 0;
    loader->values.count = 0;
    if (!count)
        return zeros ? 0 : PROFDB_UNKNOWN;
    qsort(loader->values.items, count, sizeof(int64_t), profdb_compare_integers);
    int64_t low = value_at(loader->values.items, count, zeros, (count + zeros - 1) / 2);
    int64_t high = value_at(loader->values.items, count, zeros, (count + zeros) / 2);
    return (int64_t)(((uint64_t)high - (uint64_t)low) / 2) + low;
}

static profdb_error *add_value(struct loader *loader, int64_t value)
{
    return value == PROFDB_UNKNOWN ? NULL : PROFDB_PUSH(&loader->values, value);
}

/* Where the query names no metric, each run's first must be the same. */
static profdb_error *choose_metric(struct profdb_comparison *comparison,
                                   const struct profdb_query *query, enum profdb_side side)
{
    for (size_t i = 0; i < comparison->runs[side].count; i++) {
        struct profdb_run *run = &comparison->runs[side].items[i];
        PROFDB_AUTO(metric) struct profdb_metric own = {0};
        PROFDB_TRY(profdb_metric_find(comparison->db, run, query->metric, query->sum, &own));
        if (!own.name)
            return profdb_metric_missing(comparison->db, run, query->metric, query->sum);
        if (!profdb_metric_merge(&comparison->metric, &own))
            return profdb_error_new(
                PROFDB_ERROR_UNAVAILABLE,
                "the metrics differ: run %" PRId64 " measures %s (%s) and run %" PRId64
                " measures %s (%s); choose other runs, or a `metric` that all have",
                comparison->runs[PROFDB_OLD].items[0].id, comparison->metric.name,
                comparison->metric.unit, run->id, own.name, own.unit);
    }
    return profdb_metric_note_lacking(&comparison->metric, &comparison->runs[side],
                                      &comparison->notes);
}

/* ---- One run ---- */

static profdb_error *read_rows(struct loader *loader, profdb_result *result)
{
    struct side *side = &loader->side;
    bool recorded[FIGURES] = {0}, empty = true;
    for (const struct profdb_row *row;; empty = false) {
        PROFDB_TRY(profdb_result_next(result, &row));
        if (!row)
            break;
        struct run_row each = {PROFDB_NONE,
                               (uint32_t)row->depth,
                               {row->calls, row->self, row->total},
                               row->estimated,
                               profdb_result_value(result, "self_estimated").integer};
        if (!row->others)
            PROFDB_TRY(profdb_function_match_add(&loader->comparison->match, row, &each.node));
        for (size_t i = 0; i < FIGURES; i++)
            recorded[i] |= each.figures[i] != PROFDB_UNKNOWN;
        PROFDB_TRY(PROFDB_PUSH(&side->rows, each));
    }
    for (size_t i = 0; i < FIGURES; i++)
        side->recording[i] += recorded[i] || empty;
    side->selecting += !empty;
    return NULL;
}

static profdb_error *find_node(struct loader *loader, uint32_t parent, uint32_t matched_id,
                               uint32_t *node)
{
    return PROFDB_FIND_OR_PUSH(
        &loader->children, profdb_map_pair(parent, matched_id), &loader->comparison->nodes, node,
        (struct profdb_compared){.parent = parent, .matched_id = matched_id});
}

/* Finds the nodes of the rows from `first` on. */
static profdb_error *place_rows(struct loader *loader, size_t first)
{
    struct profdb_function_match *match = &loader->comparison->match;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) parents = {0};
    PROFDB_TRY(PROFDB_PUSH(&parents, PROFDB_WHOLE));
    PROFDB_TRY(profdb_function_match_run(match));
    for (size_t i = first; i < loader->side.rows.count; i++) {
        struct run_row *each = &loader->side.rows.items[i];
        uint32_t number = each->node;
        uint32_t matched_id =
            number == PROFDB_NONE ? PROFDB_NONE : match->matched_ids.items[number];
        parents.count = (size_t)each->depth + 1;
        PROFDB_TRY(find_node(loader, PROFDB_LAST(&parents), matched_id, &each->node));
        PROFDB_TRY(PROFDB_PUSH(&parents, each->node));
    }
    return NULL;
}

/* Gives the side the rows of one answer, and one for the whole. `run` says what unit they are in.
 */
static profdb_error *add_answer(struct loader *loader, profdb_result *result,
                                const struct profdb_run *run)
{
    struct profdb_comparison *comparison = loader->comparison;
    size_t first = loader->side.rows.count;
    PROFDB_TRY(read_rows(loader, result));
    PROFDB_TRY(place_rows(loader, first));

    const struct profdb_summary *summary = profdb_result_summary(result);
    if (comparison->is_tree && run->kind == PROFDB_RUN_GRAPH)
        PROFDB_TRY(profdb_intern_printf(&comparison->notes, "%s", graph_tree_note));
    for (size_t i = 0; i < summary->note_count; i++)
        if (!profdb_is_recorder_note(summary->notes[i]))
            PROFDB_TRY(profdb_intern_printf(&comparison->notes, "%s", summary->notes[i]));
    struct run_row whole = {.node = PROFDB_WHOLE, .figures = {0, summary->total, summary->total}};
    PROFDB_TRY(PROFDB_PUSH(&loader->side.rows, whole));
    for (size_t i = first; i < loader->side.rows.count; i++) {
        int64_t *figures = loader->side.rows.items[i].figures;
        PROFDB_TRY(profdb_metric_convert(&comparison->metric, run, &figures[SELF]));
        PROFDB_TRY(profdb_metric_convert(&comparison->metric, run, &figures[TOTAL]));
    }
    return NULL;
}

static struct profdb_query query_for(const struct loader *loader, const struct profdb_run *run)
{
    struct profdb_query query = loader->query;
    query.min =
        loader->comparison->is_tree && run->kind == PROFDB_RUN_GRAPH ? graph_tree_cut : NULL;
    return query;
}

static profdb_answer *answer_of(const struct loader *loader)
{
    return loader->comparison->is_tree ? profdb_answer_tree : profdb_answer_top;
}

static profdb_error *load_run(struct loader *loader, const struct profdb_run *run)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    struct profdb_query query = query_for(loader, run);
    PROFDB_TRY(profdb_per_run_ask(&loader->asking, answer_of(loader), &query, run, &result));
    return add_answer(loader, result, run);
}

static profdb_error *load_selection(struct loader *loader, enum profdb_side side)
{
    struct profdb_comparison *comparison = loader->comparison;
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_AUTO(result) profdb_result *result = NULL;
    struct profdb_run like = comparison->runs[side].items[0];
    struct profdb_query query = query_for(loader, &like);
    query.selector = loader->selectors[side];
    PROFDB_TRY(profdb_question_open(comparison->db, &query, NULL, &question));
    PROFDB_TRY(answer_of(loader)(question, &result));
    like.fraction_digits = question->dataset.metric.fraction_digits;
    return add_answer(loader, result, &like);
}

/* ---- One side ---- */

static int compare_rows(const void *first, const void *second)
{
    const struct run_row *a = first, *b = second;
    return PROFDB_ORDER(a->node, b->node);
}

/* Gives a node's medians. `rows` are all the rows that the side has of it. */
static profdb_error *take_medians(struct loader *loader, const struct run_row *rows, size_t count,
                                  struct profdb_figures *figures)
{
    int64_t medians[FIGURES];
    for (size_t figure = 0; figure < FIGURES; figure++) {
        for (size_t i = 0; i < count; i++)
            PROFDB_TRY(add_value(loader, rows[i].figures[figure]));
        bool unrecorded = count && !loader->values.count;
        medians[figure] = take_median(loader, unrecorded ? 0 : loader->side.recording[figure]);
    }
    *figures = (struct profdb_figures){medians[CALLS], medians[SELF], medians[TOTAL]};
    return NULL;
}

static profdb_error *load_side(struct loader *loader, enum profdb_side side,
                               struct profdb_figures *absent)
{
    struct profdb_comparison *comparison = loader->comparison;
    loader->side.rows.count = loader->side.selecting = 0;
    memset(loader->side.recording, 0, sizeof loader->side.recording);
    size_t answers = loader->selectors ? 1 : comparison->runs[side].count;
    for (size_t i = 0; i < answers; i++)
        PROFDB_TRY(loader->selectors ? load_selection(loader, side)
                                     : load_run(loader, &comparison->runs[side].items[i]));
    comparison->selects[side] = 2 * loader->side.selecting >= answers;

    struct run_row *rows = loader->side.rows.items;
    size_t count = loader->side.rows.count, end = 0;
    if (count)
        qsort(rows, count, sizeof *rows, compare_rows);
    for (size_t index = 0; index < comparison->nodes.count; index++) {
        struct profdb_compared *node = &comparison->nodes.items[index];
        size_t start = end;
        node->first_run[side] = comparison->by_run.count;
        for (; end < count && rows[end].node == index; end++) {
            node->estimated |= rows[end].estimated;
            node->self_estimated |= rows[end].self_estimated;
            const int64_t *figures = rows[end].figures;
            if (!comparison->is_tree)
                PROFDB_TRY(PROFDB_PUSH(
                    &comparison->by_run,
                    (struct profdb_figures){figures[CALLS], figures[SELF], figures[TOTAL]}));
        }
        node->run_count[side] = comparison->by_run.count - node->first_run[side];
        PROFDB_TRY(take_medians(loader, rows + start, end - start, &node->sides[side]));
    }
    return take_medians(loader, NULL, 0, absent);
}

/* Names are looked up in the runs of both sides, so that a function may come or go. */
static profdb_error *unite_sides(const struct profdb_run_set *sides, struct profdb_run_set *all)
{
    const struct profdb_run_set *old = &sides[PROFDB_OLD], *now = &sides[PROFDB_NEW];
    for (size_t i = 0, j = 0; i < old->count || j < now->count;) {
        bool from_old = j == now->count || (i < old->count && old->items[i].id < now->items[j].id);
        struct profdb_run run = from_old ? old->items[i++] : now->items[j++];
        if (!all->count || PROFDB_LAST(all).id != run.id)
            PROFDB_TRY(PROFDB_PUSH(all, run));
    }
    return NULL;
}

static profdb_error *note_empty_side(struct loader *loader)
{
    struct profdb_comparison *comparison = loader->comparison;
    struct profdb_run_choice choice = {&PROFDB_LAST(&comparison->runs[PROFDB_NEW]),
                                       .among = &loader->among};
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_TRY(profdb_question_open(comparison->db, &loader->query, &choice, &question));
    comparison->by_duration = question->selector && question->selector->least_duration > 0;
    return profdb_intern_printf(&comparison->notes, "no call is selected on the new side");
}

static profdb_error *choose_common_metric(struct profdb_comparison *comparison,
                                          struct profdb_query *query)
{
    PROFDB_AUTO(array) struct profdb_run_set all = {0};
    PROFDB_TRY(unite_sides(comparison->runs, &all));
    if (!query->metric && !query->sum)
        PROFDB_TRY(profdb_metric_in_common(comparison->db, &all, &query->metric));
    PROFDB_TRY(choose_metric(comparison, query, PROFDB_OLD));
    return choose_metric(comparison, query, PROFDB_NEW);
}

/* One note stands for those of each run. */
static profdb_error *note_estimate(struct profdb_comparison *comparison,
                                   const struct profdb_run_set *runs)
{
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    PROFDB_TRY(profdb_recorder_note(comparison->db, &comparison->metric, runs, &note));
    return note.length ? profdb_intern_printf(&comparison->notes, "%s", note.data) : NULL;
}

profdb_error *profdb_comparison_load(struct profdb_comparison *comparison,
                                     const struct profdb_query *query, const char *const *selectors)
{
    PROFDB_AUTO(loader) struct loader loader = {comparison, *query, .selectors = selectors};
    comparison->of_selections = selectors;
    loader.asking = (struct profdb_per_run){.db = comparison->db, .runs = &loader.among};
    loader.query.depth = loader.query.limit = 0;
    loader.query.branch = NULL;
    comparison->match.of_paths = query->by != PROFDB_BY_FUNCTION;
    PROFDB_TRY(choose_common_metric(comparison, &loader.query));
    PROFDB_TRY(unite_sides(comparison->runs, &loader.among));
    PROFDB_TRY(note_estimate(comparison, &loader.among));
    PROFDB_TRY(
        PROFDB_PUSH(&comparison->nodes, (struct profdb_compared){.matched_id = PROFDB_NONE}));

    struct profdb_figures absent[PROFDB_SIDES];
    PROFDB_TRY(load_side(&loader, PROFDB_OLD, &absent[PROFDB_OLD]));
    size_t first_new = comparison->nodes.count;
    PROFDB_TRY(load_side(&loader, PROFDB_NEW, &absent[PROFDB_NEW]));
    if (!comparison->selects[PROFDB_NEW])
        PROFDB_TRY(note_empty_side(&loader));
    for (size_t i = first_new; i < comparison->nodes.count; i++)
        comparison->nodes.items[i].sides[PROFDB_OLD] = absent[PROFDB_OLD];
    return NULL;
}

struct profdb_identity profdb_comparison_identity(const struct profdb_comparison *comparison,
                                                  uint32_t node)
{
    const struct profdb_function_match *match = &comparison->match;
    uint32_t id = comparison->nodes.items[node].matched_id;
    if (id == PROFDB_NONE)
        return (struct profdb_identity){
            .name = profdb_text_of(node == PROFDB_WHOLE ? "the total" : "(others)")};
    struct profdb_identity identity =
        profdb_function_table_get(&match->functions, match->latest.items[id]);
    return match->of_paths ? (struct profdb_identity){.name = identity.file} : identity;
}

void profdb_comparison_cleanup(struct profdb_comparison *comparison)
{
    profdb_function_match_cleanup(&comparison->match);
    profdb_intern_cleanup(&comparison->notes);
    free(comparison->nodes.items);
    free(comparison->by_run.items);
    profdb_metric_cleanup(&comparison->metric);
}
