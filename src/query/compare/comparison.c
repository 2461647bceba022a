#include "query/compare/comparison.h"

#include "query/compare/survey.h"
#include "sql/compare.h"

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
struct sample {
    uint32_t node; /* until the run is matched: its member of the kinship */
    uint32_t depth;
    int64_t figures[FIGURES];
    bool estimated;
    bool self_estimated;
};

struct side {
    PROFDB_ARRAY(struct sample) samples;
    size_t selecting;          /* how many of its runs have a selected call */
    size_t recording[FIGURES]; /* how many of its runs record each figure */
};

struct loader {
    struct profdb_comparison *comparison;
    struct profdb_query query;
    struct profdb_run_set among;
    struct profdb_survey survey;
    struct profdb_map children; /* (parent, kin) to node */
    struct side side;
    PROFDB_ARRAY(int64_t) values; /* of which a median is being taken */
};

static void profdb_loader_cleanup(struct loader *loader)
{
    free(loader->among.items);
    profdb_map_cleanup(&loader->children);
    free(loader->side.samples.items);
    free(loader->values.items);
}

static int compare_integers(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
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
    qsort(loader->values.items, count, sizeof(int64_t), compare_integers);
    int64_t low = value_at(loader->values.items, count, zeros, (count + zeros - 1) / 2);
    int64_t high = value_at(loader->values.items, count, zeros, (count + zeros) / 2);
    return (int64_t)(((uint64_t)high - (uint64_t)low) / 2) + low;
}

static profdb_error *add_value(struct loader *loader, int64_t value)
{
    return value == PROFDB_UNKNOWN ? NULL : PROFDB_PUSH(&loader->values, value);
}

/* Metrics */

static profdb_error *agree_on_metric(struct profdb_comparison *comparison, sqlite3_stmt *stmt,
                                     int64_t run)
{
    struct profdb_text name = profdb_sql_column_text(stmt, 1);
    struct profdb_text unit = profdb_sql_column_text(stmt, 2);
    if (!comparison->metric) {
        comparison->metric = strndup(name.length ? name.data : "", name.length);
        comparison->unit = strndup(unit.length ? unit.data : "", unit.length);
        if (!comparison->metric || !comparison->unit)
            return profdb_error_no_memory();
    }
    PROFDB_TRY(profdb_number_keep_smaller_unit(&comparison->unit, unit));
    if (profdb_text_is(name, comparison->metric) &&
        profdb_number_unit_factor(unit, profdb_text_of(comparison->unit)))
        return NULL;
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "the metrics differ: run %" PRId64 " measures %s (%s) and run %" PRId64
                            " measures %.*s (%.*s); choose other runs, or a --metric that all have",
                            comparison->runs[PROFDB_OLD].items[0].id, comparison->metric,
                            comparison->unit, run, PROFDB_SHOW(name), PROFDB_SHOW(unit));
}

static profdb_error *check_metrics(struct loader *loader, enum profdb_side side)
{
    struct profdb_comparison *comparison = loader->comparison;
    struct profdb_text wanted = profdb_text_of(loader->query.metric);
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(comparison->db, profdb_sql_compare_metric, &stmt));
    for (size_t i = 0; i < comparison->runs[side].count; i++) {
        int64_t run = comparison->runs[side].items[i].id;
        profdb_error *err;
        PROFDB_TRY(PROFDB_BIND(comparison->db, stmt, profdb_sql_integer(run),
                               profdb_sql_optional(wanted)));
        if (!profdb_sql_row(comparison->db, stmt, &err))
            return err ? err
                       : profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                          "run %" PRId64 " has no metric '%.*s'; 'profdb runs "
                                          "--wide' lists each run's metrics",
                                          run, PROFDB_SHOW(wanted));
        PROFDB_TRY(agree_on_metric(comparison, stmt, run));
    }
    return NULL;
}

/* One run */

static profdb_error *read_rows(struct loader *loader, profdb_result *result)
{
    struct side *side = &loader->side;
    bool recorded[FIGURES] = {0}, empty = true;
    for (const struct profdb_row *row;; empty = false) {
        PROFDB_TRY(profdb_result_next(result, &row));
        if (!row)
            break;
        struct sample sample = {PROFDB_NONE,
                                (uint32_t)row->depth,
                                {row->calls, row->self, row->total},
                                row->estimated,
                                profdb_result_value(result, "self_estimated").integer};
        if (!row->others)
            PROFDB_TRY(profdb_kinship_add(&loader->comparison->kinship, row, &sample.node));
        for (size_t i = 0; i < FIGURES; i++)
            recorded[i] |= sample.figures[i] != PROFDB_UNKNOWN;
        PROFDB_TRY(PROFDB_PUSH(&side->samples, sample));
    }
    for (size_t i = 0; i < FIGURES; i++)
        side->recording[i] += recorded[i] || empty;
    side->selecting += !empty;
    return NULL;
}

static profdb_error *find_node(struct loader *loader, uint32_t parent, uint32_t kin, uint32_t *node)
{
    struct profdb_comparison *comparison = loader->comparison;
    *node = profdb_map_get(&loader->children, profdb_map_pair(parent, kin));
    if (*node != PROFDB_NONE)
        return NULL;
    *node = (uint32_t)comparison->nodes.count;
    PROFDB_TRY(
        PROFDB_PUSH(&comparison->nodes, (struct profdb_compared){.parent = parent, .kin = kin}));
    return profdb_map_put(&loader->children, profdb_map_pair(parent, kin), *node);
}

/* Gives the samples from `first` on their nodes. */
static profdb_error *place_samples(struct loader *loader, size_t first)
{
    struct profdb_kinship *kinship = &loader->comparison->kinship;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) parents = {0};
    PROFDB_TRY(PROFDB_PUSH(&parents, PROFDB_WHOLE));
    PROFDB_TRY(profdb_kinship_match(kinship));
    for (size_t i = first; i < loader->side.samples.count; i++) {
        struct sample *sample = &loader->side.samples.items[i];
        uint32_t member = sample->node;
        uint32_t kin = member == PROFDB_NONE ? PROFDB_NONE : kinship->members.items[member].kin;
        parents.count = (size_t)sample->depth + 1;
        PROFDB_TRY(find_node(loader, PROFDB_LAST(&parents), kin, &sample->node));
        PROFDB_TRY(PROFDB_PUSH(&parents, sample->node));
    }
    profdb_kinship_next_run(kinship);
    return NULL;
}

static profdb_error *load_run(struct loader *loader, const struct profdb_run *run)
{
    struct profdb_comparison *comparison = loader->comparison;
    PROFDB_AUTO(result) profdb_result *result = NULL;
    struct profdb_query query = loader->query;
    query.min = comparison->is_tree && run->kind == PROFDB_RUN_GRAPH ? graph_tree_cut : NULL;
    PROFDB_TRY(profdb_survey_ask(
        &loader->survey, comparison->is_tree ? profdb_report_tree_among : profdb_report_top_among,
        query, run, &result));

    size_t first = loader->side.samples.count;
    PROFDB_TRY(read_rows(loader, result));
    PROFDB_TRY(place_samples(loader, first));

    const struct profdb_summary *summary = profdb_result_summary(result);
    uint32_t note;
    if (query.min)
        PROFDB_TRY(profdb_intern_add(&comparison->notes, profdb_text_of(graph_tree_note), &note));
    for (size_t i = 0; i < summary->note_count; i++)
        PROFDB_TRY(profdb_intern_add(&comparison->notes, profdb_text_of(summary->notes[i]), &note));
    struct sample whole = {.node = PROFDB_WHOLE, .figures = {0, summary->total, summary->total}};
    PROFDB_TRY(PROFDB_PUSH(&loader->side.samples, whole));
    int64_t factor =
        profdb_number_unit_factor(profdb_text_of(summary->unit), profdb_text_of(comparison->unit));
    for (size_t i = first; i < loader->side.samples.count; i++) {
        int64_t *figures = loader->side.samples.items[i].figures;
        PROFDB_TRY(profdb_number_multiply(&figures[SELF], factor));
        PROFDB_TRY(profdb_number_multiply(&figures[TOTAL], factor));
    }
    return NULL;
}

/* One side */

static int compare_samples(const void *first, const void *second)
{
    const struct sample *a = first, *b = second;
    return (a->node > b->node) - (a->node < b->node);
}

/* `samples` are all that the side has of the node. */
static profdb_error *settle_node(struct loader *loader, const struct sample *samples, size_t count,
                                 struct profdb_figures *figures)
{
    int64_t medians[FIGURES];
    for (size_t figure = 0; figure < FIGURES; figure++) {
        for (size_t i = 0; i < count; i++)
            PROFDB_TRY(add_value(loader, samples[i].figures[figure]));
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
    loader->side.samples.count = loader->side.selecting = 0;
    memset(loader->side.recording, 0, sizeof loader->side.recording);
    for (size_t i = 0; i < comparison->runs[side].count; i++)
        PROFDB_TRY(load_run(loader, &comparison->runs[side].items[i]));
    comparison->selects[side] = 2 * loader->side.selecting >= comparison->runs[side].count;

    struct sample *samples = loader->side.samples.items;
    size_t count = loader->side.samples.count, end = 0;
    if (count)
        qsort(samples, count, sizeof *samples, compare_samples);
    for (size_t index = 0; index < comparison->nodes.count; index++) {
        struct profdb_compared *node = &comparison->nodes.items[index];
        size_t start = end;
        for (; end < count && samples[end].node == index; end++) {
            node->estimated |= samples[end].estimated;
            node->self_estimated |= samples[end].self_estimated;
        }
        PROFDB_TRY(settle_node(loader, samples + start, end - start, &node->sides[side]));
    }
    return settle_node(loader, NULL, 0, absent);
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
    struct profdb_run_choice choice = {&PROFDB_LAST(&comparison->runs[PROFDB_NEW]), &loader->among};
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_TRY(profdb_question_open(comparison->db, &loader->query, &choice, &question));
    comparison->by_duration = question->selector && question->selector->least_duration > 0;
    return profdb_intern_printf(&comparison->notes, "no call is selected on the new side");
}

profdb_error *profdb_comparison_load(struct profdb_comparison *comparison,
                                     const struct profdb_query *query)
{
    PROFDB_AUTO(loader) struct loader loader = {.comparison = comparison, .query = *query};
    loader.survey = (struct profdb_survey){.db = comparison->db, .runs = &loader.among};
    loader.query.depth = loader.query.limit = 0;
    comparison->kinship.of_paths = query->by != PROFDB_BY_FUNCTION;
    PROFDB_TRY(check_metrics(&loader, PROFDB_OLD));
    PROFDB_TRY(check_metrics(&loader, PROFDB_NEW));
    PROFDB_TRY(unite_sides(comparison->runs, &loader.among));
    PROFDB_TRY(PROFDB_PUSH(&comparison->nodes, (struct profdb_compared){.kin = PROFDB_NONE}));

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

const char *profdb_comparison_name(const struct profdb_comparison *comparison, uint32_t node)
{
    const struct profdb_kinship *kinship = &comparison->kinship;
    uint32_t kin = comparison->nodes.items[node].kin;
    if (kin == PROFDB_NONE)
        return node == PROFDB_WHOLE ? "the total" : "(others)";
    const struct profdb_known *identity = &kinship->known.items[kin];
    return profdb_intern_text(&kinship->texts, kinship->of_paths ? identity->file : identity->name)
        .data;
}

void profdb_comparison_cleanup(struct profdb_comparison *comparison)
{
    profdb_kinship_cleanup(&comparison->kinship);
    profdb_intern_cleanup(&comparison->notes);
    free(comparison->nodes.items);
    free(comparison->metric);
    free(comparison->unit);
}
