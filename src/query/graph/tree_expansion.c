#include "query/graph/tree_expansion.h"

#define LARGEST_ESTIMATE ((int64_t)1 << 62)
enum {
    LARGEST_FOLDED_CYCLE = 2000 /* edges; a larger cycle is folded only if the query asks for it */
};

/* Adds or subtracts a term: `whole` if it is exact, and otherwise the estimate `part`. */
static void add_term(struct profdb_mixed_sum *sum, int sign, int64_t whole, bool exact, double part)
{
    if (whole == PROFDB_UNKNOWN)
        return;
    sum->known = true;
    sum->estimated |= !exact;
    sum->exact += exact ? sign * whole : 0;
    sum->estimate += sign * part;
}

static void add_cost(struct profdb_mixed_sum *sum, int sign, const struct profdb_edge *edge,
                     struct profdb_portion portion)
{
    add_term(sum, sign, edge->cost, portion.whole && edge->cost_exact, portion.cost);
}

static void add_calls(struct profdb_mixed_sum *sum, const struct profdb_edge *edge,
                      struct profdb_portion portion)
{
    add_term(sum, 1, edge->calls, portion.whole && edge->calls_exact, portion.calls);
}

/* A negative exact sum means that the input contradicts itself, so it counts as an estimate. */
static void read_sum(const struct profdb_mixed_sum *sum, int64_t *figure, bool *estimated)
{
    *estimated = sum->estimated || sum->exact < 0;
    *figure = !sum->known  ? PROFDB_UNKNOWN
              : *estimated ? profdb_figure_round(sum->estimate, LARGEST_ESTIMATE)
                           : sum->exact;
}

static const struct profdb_edge *edge_in_flow(const struct profdb_expansion *expansion, int flow,
                                              uint32_t edge)
{
    return &expansion->flows[flow].network->edges.items[edge];
}

static uint32_t component_of(const struct profdb_expansion *expansion, uint32_t label)
{
    return expansion->merged.vertices.items[label + 1].component;
}

/* ---- Following a node's portions ---- */

/* The region of a node's flows. By file or library, a node includes the calls that stay within its
 * label. A node that folds includes whatever comes back to its label, so the flow also goes through
 * the rest of its cycle, up to any label that folds above it. */
static bool is_in_node(const void *context, uint32_t vertex)
{
    const struct profdb_expansion *expansion = context;
    uint32_t label = expansion->labels[vertex];
    const struct profdb_pending_node *node = &expansion->node;
    if (label == node->row.label)
        return node->folds || !expansion->scope->by_function;

    return node->folds && !expansion->folds_on_path[label] &&
           component_of(expansion, label) == component_of(expansion, node->row.label);
}

static profdb_error *run_flows(struct profdb_expansion *expansion,
                               const struct profdb_pending_node *node)
{
    expansion->node = *node;
    for (int k = 0; k < expansion->flow_count; k++) {
        struct profdb_flow *flow = &expansion->flows[k];
        profdb_flow_clear(flow);
        for (size_t i = node->first; i < node->end; i++) {
            const struct profdb_incoming_edge *incoming = &expansion->incoming_edges.items[i];
            profdb_flow_send(flow, edge_in_flow(expansion, k, incoming->edge),
                             incoming->portions[k]);
        }
        PROFDB_TRY(profdb_flow_run(flow, is_in_node, expansion));
    }
    return NULL;
}

/* What the flows carry along an edge of the first network, after they have run. */
static struct profdb_incoming_edge incoming_of(const struct profdb_expansion *expansion,
                                               const struct profdb_edge *edge)
{
    const struct profdb_flow *flow = expansion->flows;
    uint32_t number = (uint32_t)(edge - flow->network->edges.items);
    uint32_t label = expansion->labels[profdb_flow_target(flow, edge)];
    struct profdb_incoming_edge incoming = {.edge = number, .label = label};
    for (int k = 0; k < expansion->flow_count; k++)
        incoming.portions[k] =
            profdb_flow_portion(&expansion->flows[k], edge_in_flow(expansion, k, number));
    return incoming;
}

/* ---- A node's figures ---- */

/* Adds an edge to a node's three sums or, with a sign of -1, subtracts its cost. Toward callees the
 * single flow carries the calls too. */
static void add_incoming(const struct profdb_expansion *expansion, struct profdb_mixed_sum *sums,
                         int sign, const struct profdb_incoming_edge *incoming)
{
    for (int k = 0; k < expansion->flow_count; k++)
        add_cost(&sums[k], sign, edge_in_flow(expansion, k, incoming->edge), incoming->portions[k]);
    if (!expansion->upward && sign > 0)
        add_calls(&sums[PROFDB_FIGURE_CALLS], edge_in_flow(expansion, 0, incoming->edge),
                  incoming->portions[0]);
}

/* Corrects the sums of a node that folds, after its flows have run. It loses the cost that calls
 * back to a folding node above it, and gains the calls that come back to its own label. Says
 * whether there was any such recursion through another label. */
static bool fold_recursive_calls(const struct profdb_expansion *expansion,
                                 const struct profdb_pending_node *node,
                                 struct profdb_mixed_sum *sums)
{
    const struct profdb_flow *flow = expansion->flows;
    const struct profdb_edge *edge;
    bool returned = false;
    for (size_t i = 0; i < flow->reached_count; i++) {
        bool own = expansion->labels[flow->reached[i]] == node->row.label;
        for (PROFDB_ONWARD_EDGES(edge, flow, flow->reached[i])) {
            struct profdb_incoming_edge incoming = incoming_of(expansion, edge);
            bool to_path =
                incoming.label != PROFDB_NONE && expansion->folds_on_path[incoming.label];
            returned |= to_path || (incoming.label == node->row.label && !own);
            if (to_path)
                add_incoming(expansion, sums, -1, &incoming);
            else if (incoming.label == node->row.label && !expansion->upward &&
                     (!own || expansion->scope->by_function))
                add_calls(&sums[PROFDB_FIGURE_CALLS], edge, incoming.portions[0]);
        }
    }
    return returned;
}

/* The calls from a function's direct callers are recorded on their edges, so they need no estimate,
 * however the function recurses. */
static void count_direct_callers(const struct profdb_expansion *expansion,
                                 const struct profdb_pending_node *node,
                                 struct profdb_mixed_sum *sums)
{
    struct profdb_mixed_sum calls = {0}, self = {0};
    for (size_t i = node->first; i < node->end; i++) {
        const struct profdb_edge *edge =
            edge_in_flow(expansion, 0, expansion->incoming_edges.items[i].edge);
        add_calls(&calls, edge, profdb_whole_portion(edge));
        self.estimated |= edge->self == PROFDB_UNKNOWN;
        add_term(&self, 1, edge->self, true, (double)edge->self);
    }
    sums[PROFDB_FIGURE_CALLS] = calls;
    if (!self.estimated)
        sums[PROFDB_FIGURE_SELF] = self;
}

/* Decides whether a new node folds, and sets its figures. */
static profdb_error *set_figures(struct profdb_expansion *expansion,
                                 struct profdb_pending_node *node)
{
    PROFDB_TRY(profdb_task_poll(expansion->scope->network.task));
    struct profdb_mixed_sum sums[PROFDB_FIGURE_COUNT] = {0};
    for (size_t i = node->first; i < node->end; i++)
        add_incoming(expansion, sums, 1, &expansion->incoming_edges.items[i]);
    const struct profdb_mixed_sum *total = &sums[PROFDB_FIGURE_TOTAL];
    bool in_large_cycle =
        expansion->cycle_sizes[component_of(expansion, node->row.label)] > LARGEST_FOLDED_CYCLE;
    node->folds &= !in_large_cycle || expansion->scope->question->query.fold_recursion;
    /* An estimate that repeats a label above it starts folding, or the tree would never end. */
    if (!node->folds && !in_large_cycle && expansion->times_on_path[node->row.label] &&
        (total->estimated || sums[PROFDB_FIGURE_CALLS].estimated))
        node->folds = node->all_estimated = expansion->folded_estimates = true;

    if (node->folds && (in_large_cycle || total->estimated) &&
        total->estimate < (double)expansion->least) {
        /* The node will be cut, so it is not worth a walk round its cycle. */
        node->all_estimated = true;
    } else if (node->folds) {
        PROFDB_TRY(run_flows(expansion, node));
        /* Folding is defined from the root down, so toward callers it can only be estimated. */
        node->all_estimated |= fold_recursive_calls(expansion, node, sums) && expansion->upward;
    } else if (expansion->upward && node->row.depth == 1 && expansion->scope->by_function) {
        count_direct_callers(expansion, node, sums);
    }
    struct profdb_marked_figures *marked = &node->row.marked;
    read_sum(&sums[PROFDB_FIGURE_TOTAL], &marked->figures.total, &marked->total_estimated);
    read_sum(&sums[PROFDB_FIGURE_CALLS], &marked->figures.calls, &marked->calls_estimated);
    read_sum(&sums[PROFDB_FIGURE_SELF], &marked->figures.self, &marked->self_estimated);
    if (expansion->upward && expansion->scope->selection.calls == PROFDB_UNKNOWN)
        marked->figures.calls = PROFDB_UNKNOWN;
    if (node->all_estimated && node->row.depth)
        marked->calls_estimated = marked->self_estimated = marked->total_estimated = true;
    return NULL;
}

static int compare_incoming(const void *left, const void *right)
{
    const struct profdb_incoming_edge *a = left, *b = right;
    return PROFDB_ORDER(a->label, b->label) ?: PROFDB_ORDER(a->edge, b->edge);
}

static int compare_first_edges(const void *left, const void *right, void *incoming_edges)
{
    const struct profdb_pending_node *a = left, *b = right;
    const struct profdb_incoming_edge *incoming = incoming_edges;
    return PROFDB_ORDER(incoming[a->first].edge, incoming[b->first].edge);
}

/* Groups the incoming edges from `first` on by label, and appends a copy of `model` for each. They
 * are in the order of their edges, so that rounding does not depend on how labels are numbered. */
static profdb_error *add_nodes(struct profdb_expansion *expansion, size_t first,
                               struct profdb_pending_node model, struct profdb_pending_nodes *nodes)
{
    const struct profdb_incoming_edge *incoming_edges = expansion->incoming_edges.items;
    size_t first_node = nodes->count;
    model.siblings_end = expansion->incoming_edges.count;
    if (first < model.siblings_end)
        qsort(expansion->incoming_edges.items + first, model.siblings_end - first,
              sizeof *incoming_edges, compare_incoming);
    while (first < model.siblings_end) {
        struct profdb_pending_node node = model;
        node.row.label = incoming_edges[first].label;
        for (node.first = first;
             first < model.siblings_end && incoming_edges[first].label == node.row.label;)
            node.end = ++first;
        PROFDB_TRY(set_figures(expansion, &node));
        PROFDB_TRY(PROFDB_PUSH(nodes, node));
    }
    if (first_node < nodes->count)
        qsort_r(nodes->items + first_node, nodes->count - first_node, sizeof *nodes->items,
                compare_first_edges, expansion->incoming_edges.items);
    return NULL;
}

/* ---- A node's self cost ---- */

/* The part of a node's total that goes to no child. Toward callees that is its self cost, and
 * toward callers it is the cost of its calls that have no caller. */
struct rest {
    struct profdb_mixed_sum sum;
    bool inner; /* some of the node's calls are merged or folded into it, or into a node above */
    bool unbalanced, unknown; /* one of its vertices is unbalanced, or has no recorded self cost */
};

/* If a node consists of whole edges, and the self cost on each is exact, then their sum replaces
 * the estimate `self`. */
static void use_self_of_edges(const struct profdb_expansion *expansion,
                              const struct profdb_pending_node *node, struct profdb_mixed_sum *self)
{
    struct profdb_mixed_sum parts = {0};
    for (size_t i = node->first; i < node->end; i++) {
        const struct profdb_incoming_edge *incoming = &expansion->incoming_edges.items[i];
        bool exact;
        int64_t own = profdb_network_edge_self(expansion->flows->network,
                                               edge_in_flow(expansion, 0, incoming->edge), &exact);
        if (!incoming->portions[0].whole || !exact)
            return;
        add_term(&parts, 1, own, true, (double)own);
    }
    *self = parts;
}

/* A self cost is exact if fitting the children left it as it was, or if it is an exact total less
 * exact children. */
static void set_self(struct profdb_pending_node *node, const struct rest *rest, int64_t self,
                     const struct profdb_pending_node *children, size_t count)
{
    bool follows = !node->row.marked.total_estimated && !rest->unbalanced;
    for (size_t i = 0; i < count; i++)
        follows &= !children[i].row.marked.total_estimated;
    node->row.marked.figures.self = self;
    node->row.marked.self_estimated = rest->unknown || node->all_estimated ||
                                      (rest->sum.estimated ? !follows : self != rest->sum.exact);
}

/* ---- Expanding ---- */

/* Makes a node the end of the path, forgets the subtrees that came before it, and runs its
 * flows. */
static profdb_error *enter_node(struct profdb_expansion *expansion,
                                const struct profdb_pending_node *node)
{
    while (expansion->path.count > node->row.depth) {
        uint32_t label = expansion->path.items[--expansion->path.count];
        expansion->times_on_path[label]--;
        expansion->folds_on_path[label] = false;
    }
    expansion->incoming_edges.count = node->siblings_end;
    PROFDB_TRY(run_flows(expansion, node));
    expansion->times_on_path[node->row.label]++;
    expansion->folds_on_path[node->row.label] = node->folds;
    return PROFDB_PUSH(&expansion->path, node->row.label);
}

/* Appends the edges that lead from the current node to its children, and adds up the rest. */
static profdb_error *collect_child_edges(struct profdb_expansion *expansion, struct rest *rest)
{
    const struct profdb_flow *flow = expansion->flows;
    const struct profdb_edge *edge;
    for (size_t i = 0; i < flow->reached_count; i++) {
        uint32_t v = flow->reached[i];
        if (expansion->labels[v] != expansion->node.row.label)
            continue;
        rest->unbalanced |= flow->network->vertices.items[v].unbalanced;
        rest->unknown |= flow->network->vertices.items[v].self_unknown;
        for (PROFDB_ONWARD_EDGES(edge, flow, v)) {
            struct profdb_incoming_edge incoming = incoming_of(expansion, edge);
            if (incoming.label == PROFDB_NONE)
                add_cost(&rest->sum, 1, edge, incoming.portions[0]);
            else if (expansion->folds_on_path[incoming.label] ||
                     (incoming.label == expansion->node.row.label &&
                      !expansion->scope->by_function))
                rest->inner = true;
            else
                PROFDB_TRY(PROFDB_PUSH(&expansion->incoming_edges, incoming));
        }
    }
    return NULL;
}

profdb_error *profdb_expansion_expand(struct profdb_expansion *expansion,
                                      struct profdb_pending_node *node,
                                      struct profdb_pending_nodes *children)
{
    struct rest rest = {0};
    size_t first = children->count;
    PROFDB_TRY(enter_node(expansion, node));
    PROFDB_TRY(collect_child_edges(expansion, &rest));
    if (!expansion->upward && rest.sum.estimated && !rest.inner && !node->folds)
        use_self_of_edges(expansion, node, &rest.sum);
    struct profdb_pending_node model = {.row.depth = node->row.depth + 1,
                                        .folds = node->folds,
                                        .all_estimated = node->all_estimated};
    PROFDB_TRY(add_nodes(expansion, node->siblings_end, model, children));

    struct profdb_pending_node *added = children->items + first;
    size_t count = children->count - first;
    int64_t kept = profdb_nodes_fit_totals(added, count, node->row.marked.figures.total, &rest.sum);
    if (expansion->upward)
        profdb_nodes_fit_callers(added, count, node, rest.sum.known);
    else
        set_self(node, &rest, kept, added, count);
    profdb_nodes_drop_empty(children, first);
    return NULL;
}

/* ---- Starting ---- */

/* Appends the incoming edges of the tree's roots. Those are the edges into the scope or, toward
 * callers, the edges that hold the selected vertices' own figures. */
static profdb_error *collect_root_edges(struct profdb_expansion *expansion)
{
    const struct profdb_flow *flow = expansion->flows;
    for (uint32_t i = 0; i < flow->network->edges.count; i++) {
        const struct profdb_edge *edge = edge_in_flow(expansion, 0, i);
        struct profdb_incoming_edge incoming = {
            i, .label = expansion->labels[profdb_flow_target(flow, edge)]};
        if (incoming.label == PROFDB_NONE ||
            expansion->labels[profdb_flow_source(flow, edge)] != PROFDB_NONE)
            continue;
        for (int k = 0; k < expansion->flow_count; k++)
            incoming.portions[k] = profdb_whole_portion(edge_in_flow(expansion, k, i));
        PROFDB_TRY(PROFDB_PUSH(&expansion->incoming_edges, incoming));
    }
    return NULL;
}

/* The selection's total may be exact even where the edges into it are not, so the roots are fitted
 * to that. */
static void fit_roots(const struct profdb_expansion *expansion, struct profdb_pending_nodes *roots)
{
    const struct profdb_group_total *selection = &expansion->scope->selection;
    if (selection->total == PROFDB_UNKNOWN)
        return;
    profdb_nodes_fit_totals(roots->items, roots->count, selection->total,
                            &(struct profdb_mixed_sum){0});
    if (roots->count != 1)
        return;
    struct profdb_marked_figures *root = &roots->items->row.marked;
    if (root->total_estimated) {
        root->figures.total = selection->total;
        root->total_estimated = !selection->total_exact;
    }
    if (root->calls_estimated && selection->outermost != PROFDB_UNKNOWN && !expansion->upward &&
        !roots->items->folds) {
        root->figures.calls = selection->outermost;
        root->calls_estimated = false;
    }
}

profdb_error *profdb_expansion_start(struct profdb_expansion *expansion, struct profdb_scope *scope,
                                     bool upward, struct profdb_pending_nodes *roots)
{
    expansion->scope = scope;
    expansion->upward = upward;
    expansion->flow_count = upward ? PROFDB_FIGURE_COUNT : 1;
    PROFDB_TRY(upward ? profdb_scope_attribute(scope, &expansion->attribution)
                      : profdb_scope_mark_beneath(scope));
    const struct profdb_network *networks = upward ? expansion->attribution.of : &scope->network;
    for (int k = 0; k < expansion->flow_count; k++)
        PROFDB_TRY(profdb_flow_init(&expansion->flows[k], &networks[k], upward));
    size_t label_count = profdb_labels_count(&scope->labels);
    PROFDB_TRY(profdb_scope_label(scope, networks, !upward, &expansion->labels));
    PROFDB_TRY(PROFDB_ALLOCATE(expansion->folds_on_path, label_count));
    PROFDB_TRY(PROFDB_ALLOCATE(expansion->times_on_path, label_count));
    PROFDB_TRY(profdb_network_merge(networks, expansion->labels, label_count, &expansion->merged));
    PROFDB_TRY(PROFDB_ALLOCATE(expansion->cycle_sizes, expansion->merged.vertices.count));
    for (size_t i = 0; i < networks->edges.count; i++) {
        uint32_t label = expansion->labels[networks->edges.items[i].from];
        if (label != PROFDB_NONE && profdb_network_in_cycle(&expansion->merged, label + 1))
            expansion->cycle_sizes[component_of(expansion, label)]++;
    }
    PROFDB_TRY(collect_root_edges(expansion));
    PROFDB_TRY(add_nodes(
        expansion, 0, (struct profdb_pending_node){.folds = scope->question->query.fold_recursion},
        roots));
    fit_roots(expansion, roots);
    profdb_nodes_drop_empty(roots, 0);
    return NULL;
}

int64_t profdb_expansion_steps(const struct profdb_expansion *expansion)
{
    return expansion->flows[0].steps * expansion->flow_count;
}

void profdb_expansion_cleanup(struct profdb_expansion *expansion)
{
    for (int k = 0; k < PROFDB_FIGURE_COUNT; k++)
        profdb_flow_cleanup(&expansion->flows[k]);
    profdb_attribution_cleanup(&expansion->attribution);
    profdb_network_cleanup(&expansion->merged);
    free(expansion->labels);
    free(expansion->incoming_edges.items);
    free(expansion->path.items);
    free(expansion->cycle_sizes);
    free(expansion->times_on_path);
    free(expansion->folds_on_path);
}
