#include "query/graph/network_scope.h"

#include "graph/rewrite.h"
#include "sql/graph.h"

/* ---- Loading ---- */

struct loader {
    const struct profdb_question *question;
    struct profdb_network *network;
    struct profdb_intern keys; /* vertex v is number v - 1 */
};

static void profdb_loader_cleanup(struct loader *loader)
{
    profdb_intern_cleanup(&loader->keys);
}

struct key {
    int64_t lane, function, context;
};

static struct key key_at(sqlite3_stmt *row, const struct profdb_lane *lane, int column)
{
    return (struct key){lane->id, sqlite3_column_int64(row, column),
                        sqlite3_column_int64(row, column + 1)};
}

static struct profdb_text bytes_of(const struct key *key)
{
    return (struct profdb_text){(const char *)key, sizeof *key};
}

static profdb_error *read_figures(const struct loader *loader, sqlite3_stmt *row, int first,
                                  int64_t figures[4])
{
    for (int i = 0; i < 4; i++) {
        figures[i] = profdb_sql_column_integer(row, first + i);
        if (figures[i] < 0 && figures[i] != PROFDB_UNKNOWN)
            return profdb_database_damaged(loader->question->db,
                                           "a call graph has a negative figure");
    }
    return NULL;
}

static profdb_error *load_vertex(struct loader *loader, const struct profdb_lane *lane,
                                 sqlite3_stmt *row)
{
    struct key key = key_at(row, lane, 0);
    int64_t root = profdb_sql_column_integer(row, 2), figures[4] = {0};
    uint32_t function, number, vertex;
    PROFDB_TRY(read_figures(loader, row, 3, figures));
    PROFDB_TRY(profdb_snapshot_function(loader->question->snapshot, key.function, &function));
    PROFDB_TRY(profdb_intern_add(&loader->keys, bytes_of(&key), &number));
    struct profdb_vertex_costs costs = {figures[0],       figures[1],
                                        figures[2],       figures[3],
                                        .root = root > 0, .flat = root == PROFDB_UNKNOWN};
    return profdb_network_record_vertex(loader->network, (uint32_t)lane->id, function, &costs,
                                        &vertex);
}

static profdb_error *load_edge(struct loader *loader, const struct profdb_lane *lane,
                               sqlite3_stmt *row)
{
    struct key from = key_at(row, lane, 0), to = key_at(row, lane, 2);
    uint32_t caller = profdb_intern_find(&loader->keys, bytes_of(&from));
    uint32_t callee = profdb_intern_find(&loader->keys, bytes_of(&to));
    if (caller == PROFDB_NONE || callee == PROFDB_NONE)
        return profdb_database_damaged(loader->question->db, "an edge has no vertex");
    int64_t figures[4] = {0};
    PROFDB_TRY(read_figures(loader, row, 4, figures));
    struct profdb_edge_costs costs = {figures[0], figures[1], figures[2], figures[3]};
    return profdb_network_record_edge(loader->network, caller + 1, callee + 1, &costs);
}

static profdb_error *load_rows(struct loader *loader, const char *sql,
                               profdb_error *(*load)(struct loader *, const struct profdb_lane *,
                                                     sqlite3_stmt *))
{
    profdb *db = loader->question->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *rows = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, sql, &rows));
    for (size_t i = 0; i < loader->question->dataset.lanes.count; i++) {
        const struct profdb_lane *lane = &loader->question->dataset.lanes.items[i];
        PROFDB_TRY(profdb_lane_bind(db, rows, lane));
        profdb_error *err;
        while (profdb_sql_row(db, rows, &err)) {
            PROFDB_TRY(profdb_task_poll(&db->task));
            PROFDB_TRY(load(loader, lane, rows));
        }
        PROFDB_TRY(err);
    }
    return NULL;
}

static profdb_error *load_network(struct profdb_scope *scope)
{
    PROFDB_AUTO(loader) struct loader loader = {scope->question, .network = &scope->network};
    PROFDB_TRY(load_rows(&loader, profdb_sql_graph_vertices, load_vertex));
    PROFDB_TRY(load_rows(&loader, profdb_sql_graph_edges, load_edge));
    return profdb_network_infer(&scope->network);
}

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
    PROFDB_AUTO(heap) bool *matches = NULL;
    PROFDB_TRY(match(network, selectors, count, &matches));
    return profdb_network_split(network, matches);
}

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
    PROFDB_AUTO(heap) bool *matches = NULL;
    PROFDB_TRY(match(network, question->hide.items, question->hide.count, &matches));
    PROFDB_TRY(profdb_network_hide(network, matches, &question->hid_roots));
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
    PROFDB_TRY(load_network(scope));
    scope->whole = !question->selector && !question->under.count && !question->exclude.count &&
                   !question->hide.count;
    if ((needs || !scope->whole) && is_flat(&scope->network))
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "run %lld is a flat profile that does not say who called whom, so "
                                "it has no %s; use top alone, or import the profiler's call graph",
                                (long long)question->dataset.runs.items->id,
                                needs ? needs : "calls to select or leave out");
    PROFDB_TRY(rewrite(&scope->network, question));
    PROFDB_TRY(total_selection(scope));
    if (scope->whole) {
        scope->selection.total = scope->network.total;
        scope->selection.total_exact = true;
    }
    int64_t total = scope->selection.total;
    for (size_t v = 1;
         scope->selection.total == PROFDB_UNKNOWN && v < scope->network.vertices.count; v++)
        if (scope->network.vertices.items[v].total > total)
            total = scope->network.vertices.items[v].total;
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
    PROFDB_AUTO(heap) bool *selected = NULL;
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
    /* An estimate of the whole must hold each of its parts. */
    for (size_t v = 1; !scope->selection.total_exact && v < scope->network.vertices.count; v++) {
        const struct profdb_vertex *vertex = &scope->network.vertices.items[v];
        if (vertex->beneath && vertex->self > scope->selection.total)
            scope->selection.total = vertex->self;
    }
    return NULL;
}

profdb_error *profdb_scope_charge(const struct profdb_scope *scope, struct profdb_charges *charges)
{
    PROFDB_AUTO(heap) uint32_t *labels = NULL;
    if (scope->question->query.by != PROFDB_BY_FUNCTION)
        PROFDB_TRY(profdb_scope_label(scope, &scope->network, false, &labels));
    return profdb_charges_build(charges, &scope->network, labels);
}

/* ---- Rows ---- */

profdb_error *profdb_scope_note(const struct profdb_scope *scope, profdb_result *result)
{
    const struct profdb_group_total *selection = &scope->selection;
    if (!selection->total_exact)
        return profdb_result_note(result, "the total of the selection is an estimate");
    if (!scope->whole || selection->self == PROFDB_UNKNOWN ||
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
    bool by_function = scope->question->query.by == PROFDB_BY_FUNCTION;
    struct profdb_marked_figures marked = {
        {by_function ? row->calls : row->entries, row->self, row->total},
        .calls_estimated = !(by_function ? row->calls_exact : row->entries_exact),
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
