#include "query/graph/network_scope.h"

#include "graph/rewrite.h"
#include "query/graph/load_network.h"

/* ---- Rewriting ---- */

/* Gives a new array that says which vertices match any of the selectors. */
static profdb_error *match(const struct profdb_network *network,
                           struct profdb_selector *const *selectors, size_t count, bool **matches)
{
    PROFDB_TRY(PROFDB_ALLOCATE(*matches, network->vertices.count));
    for (size_t v = 1; v < network->vertices.count; v++)
        for (size_t i = 0; i < count; i++)
            (*matches)[v] |= selectors[i]->admits[network->vertices.items[v].function];
    return NULL;
}

static profdb_error *split_at(struct profdb_network *network,
                              struct profdb_selector *const *selectors, size_t count)
{
    PROFDB_AUTO(memory) bool *matches = NULL;
    PROFDB_TRY(match(network, selectors, count, &matches));
    return profdb_network_split(network, matches);
}

/* Marks the selected vertices, and applies the options. `hide` comes last, so that `exclude` and
 * `under` can still match a hidden function. */
static profdb_error *rewrite(struct profdb_network *network, struct profdb_question *question)
{
    for (size_t v = 1; v < network->vertices.count; v++) {
        struct profdb_vertex *vertex = &network->vertices.items[v];
        vertex->selected = !question->selector || question->selector->admits[vertex->function];
    }
    if (question->exclude.count) {
        PROFDB_TRY(split_at(network, question->exclude.items, question->exclude.count));
        PROFDB_TRY(profdb_network_drop_beneath(network));
    }
    for (size_t i = 0; i < question->under.count; i++) {
        PROFDB_TRY(split_at(network, &question->under.items[i], 1));
        for (size_t v = 1; v < network->vertices.count; v++)
            network->vertices.items[v].selected &= network->vertices.items[v].beneath;
    }
    if (!question->hide.count)
        return NULL;
    PROFDB_AUTO(memory) bool *matches = NULL;
    PROFDB_TRY(match(network, question->hide.items, question->hide.count, &matches));
    PROFDB_TRY(profdb_network_hide(network, matches, &question->hid_roots));
    /* The self cost of a hidden root is missed only by a report on the entire run. */
    question->hid_roots &= !question->selector && !question->under.count;
    return NULL;
}

static profdb_error *total_selection(struct profdb_scope *scope)
{
    const struct profdb_network *network = &scope->network;
    PROFDB_AUTO(totals) struct profdb_totals totals = {.count = 1};
    PROFDB_TRY(PROFDB_ALLOCATE(totals.group_of, network->vertices.count));
    for (size_t v = 1; v < network->vertices.count; v++)
        totals.group_of[v] = network->vertices.items[v].selected ? 0 : PROFDB_NONE;
    PROFDB_TRY(profdb_totals_compute(&totals, network));
    scope->selection = totals.rows[0];
    scope->selection.total_exact |= !scope->selection.present;
    /* A stray flat row, such as mcount's, has no known total, but its own cost is in the scope. */
    if (scope->selection.total == PROFDB_UNKNOWN) {
        scope->selection.total = scope->selection.self;
        scope->selection.total_exact = false;
    }
    return NULL;
}

static bool is_flat(const struct profdb_network *network)
{
    for (size_t v = 1; v < network->vertices.count; v++)
        if (!network->vertices.items[v].flat)
            return false;
    return network->vertices.count > 1;
}

profdb_error *profdb_scope_open(struct profdb_scope *scope, struct profdb_question *question,
                                const char *needs)
{
    scope->question = question;
    scope->labels.question = question;
    scope->by_function = question->query.by == PROFDB_BY_FUNCTION;
    PROFDB_TRY(profdb_load_network(question, &scope->network));
    scope->unfiltered = !question->selector && !question->under.count && !question->exclude.count &&
                        !question->hide.count;
    if ((needs || !scope->unfiltered) && is_flat(&scope->network))
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "run %lld is a flat profile that does not say who called whom, so "
                                "it has no %s; use top alone, or import the profiler's call graph",
                                (long long)question->dataset.runs.items->id,
                                needs ? needs : "calls to select or leave out");
    PROFDB_TRY(rewrite(&scope->network, question));
    PROFDB_TRY(total_selection(scope));
    if (scope->unfiltered) {
        scope->selection.total = scope->network.total;
        scope->selection.total_exact = true;
    }
    /* A percentage in `min` needs a total. If the run has none, its largest function stands in. */
    int64_t total = scope->selection.total;
    for (size_t v = 1;
         scope->selection.total == PROFDB_UNKNOWN && v < scope->network.vertices.count; v++)
        total = MAX(total, scope->network.vertices.items[v].total);
    profdb_cut_set_total(&question->cut, total == PROFDB_UNKNOWN ? 0 : total);
    return NULL;
}

void profdb_scope_cleanup(struct profdb_scope *scope)
{
    profdb_labels_cleanup(&scope->labels);
    profdb_network_cleanup(&scope->network);
}

profdb_error *profdb_scope_mark_beneath(struct profdb_scope *scope)
{
    PROFDB_AUTO(memory) bool *selected = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(selected, scope->network.vertices.count));
    bool all = true;
    for (size_t v = 1; v < scope->network.vertices.count; v++) {
        struct profdb_vertex *vertex = &scope->network.vertices.items[v];
        selected[v] = vertex->beneath = vertex->selected;
        all &= selected[v];
    }
    if (all)
        return NULL;
    PROFDB_TRY(profdb_network_split(&scope->network, selected));
    /* An estimate of the selection's total must not be less than any self cost within it. */
    for (size_t v = 1; !scope->selection.total_exact && v < scope->network.vertices.count; v++) {
        const struct profdb_vertex *vertex = &scope->network.vertices.items[v];
        if (vertex->beneath && vertex->self > scope->selection.total)
            scope->selection.total = vertex->self;
    }
    return NULL;
}

profdb_error *profdb_scope_attribute(const struct profdb_scope *scope,
                                     struct profdb_attribution *attribution)
{
    PROFDB_AUTO(memory) uint32_t *labels = NULL;
    if (!scope->by_function)
        PROFDB_TRY(profdb_scope_label(scope, &scope->network, false, &labels));
    return profdb_attribution_build(attribution, &scope->network, labels);
}

/* ---- Rows ---- */

profdb_error *profdb_scope_note(const struct profdb_scope *scope, profdb_result *result)
{
    const struct profdb_group_total *selection = &scope->selection;
    if (!selection->total_exact)
        return profdb_result_note(result, "the total of the selection is an estimate");
    if (!scope->unfiltered || selection->self == PROFDB_UNKNOWN ||
        selection->total - selection->self <= selection->total / 1000)
        return NULL;
    return profdb_result_note(result,
                              "%.1f%% of the total is recorded for calls but is no function's self "
                              "cost, as with waiting for another thread",
                              100 * (double)(selection->total - selection->self) /
                                  (double)selection->total);
}

profdb_error *profdb_scope_label(const struct profdb_scope *scope,
                                 const struct profdb_network *network, bool only_beneath,
                                 uint32_t **labels)
{
    PROFDB_TRY(PROFDB_ALLOCATE(*labels, network->vertices.count));
    for (size_t v = 0; v < network->vertices.count; v++) {
        const struct profdb_vertex *vertex = &network->vertices.items[v];
        (*labels)[v] = v == PROFDB_OUTSIDE || (only_beneath && !vertex->beneath)
                           ? PROFDB_NONE
                           : profdb_labels_plain(&scope->labels, vertex->function);
    }
    return NULL;
}

struct profdb_marked_figures profdb_scope_figures(const struct profdb_scope *scope,
                                                  const struct profdb_group_total *row)
{
    struct profdb_marked_figures marked = {
        {scope->by_function ? row->calls : row->entries, row->self, row->total},
        .calls_estimated = !(scope->by_function ? row->calls_exact : row->entries_exact),
        .self_estimated = !row->self_exact,
        .total_estimated = !row->total_exact,
    };
    struct profdb_figures *figures = &marked.figures;
    if (scope->selection.total != PROFDB_UNKNOWN && figures->total > scope->selection.total) {
        figures->total = scope->selection.total;
        marked.total_estimated = true;
    }
    if (marked.self_estimated && figures->total != PROFDB_UNKNOWN && figures->self > figures->total)
        figures->self = figures->total;
    return marked;
}
