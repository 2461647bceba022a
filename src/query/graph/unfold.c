#include "query/graph/unfold.h"

#define LARGEST ((int64_t)1 << 62)
enum {
    LARGEST_TANGLE = 2000 /* arcs */
};

/* A sum of parts of arcs. It is kept as an integer, too, for as long as it is exact. */
struct sum {
    double estimate;
    int64_t exact;
    bool estimated, known;
};

static void add_part(struct sum *sum, int sign, int64_t whole, bool exact, double part)
{
    if (whole == PROFDB_UNKNOWN)
        return;
    sum->known = true;
    sum->estimated |= !exact;
    sum->exact += exact ? sign * whole : 0;
    sum->estimate += sign * part;
}

static void add_cost(struct sum *sum, int sign, const struct profdb_arc *arc,
                     struct profdb_load load)
{
    add_part(sum, sign, arc->cost, load.whole && arc->cost_exact, load.cost);
}

static void add_calls(struct sum *sum, const struct profdb_arc *arc, struct profdb_load load)
{
    add_part(sum, 1, arc->calls, load.whole && arc->calls_exact, load.calls);
}

static void read_sum(const struct sum *sum, int64_t *figure, bool *estimated)
{
    *estimated = sum->estimated || sum->exact < 0;
    *figure = !sum->known  ? PROFDB_UNKNOWN
              : *estimated ? profdb_figure_round(sum->estimate, LARGEST)
                           : sum->exact;
}

static const struct profdb_arc *arc_of(const struct profdb_unfolding *unfolding, int flow,
                                       uint32_t arc)
{
    return &unfolding->flows[flow].network->arcs.items[arc];
}

static bool is_by_function(const struct profdb_unfolding *unfolding)
{
    return unfolding->scope->question->query.by == PROFDB_BY_FUNCTION;
}

static uint32_t component_of(const struct profdb_unfolding *unfolding, uint32_t label)
{
    return unfolding->merged.vertices.items[label + 1].component;
}

/* ---- Following a node's loads ---- */

/* A node takes in the neighbours of its file or library. Under folding, it takes in whatever comes
 * back to it, so the flow goes on through all that might. */
static bool is_in_node(const void *context, uint32_t vertex)
{
    const struct profdb_unfolding *unfolding = context;
    uint32_t label = unfolding->labels[vertex];
    const struct profdb_pending_node *node = unfolding->node;
    if (label == node->row.label)
        return node->folds || !is_by_function(unfolding);

    return node->folds && !unfolding->takes_returns[label] &&
           component_of(unfolding, label) == component_of(unfolding, node->row.label);
}

static void run_flows(struct profdb_unfolding *unfolding, const struct profdb_pending_node *node)
{
    unfolding->node = node;
    for (int k = 0; k < unfolding->flow_count; k++) {
        struct profdb_flow *flow = &unfolding->flows[k];
        profdb_flow_clear(flow);
        for (size_t i = node->first; i < node->end; i++) {
            const struct profdb_inflow *inflow = &unfolding->inflows.items[i];
            profdb_flow_feed(flow, arc_of(unfolding, k, inflow->arc), inflow->loads[k]);
        }
        profdb_flow_run(flow, is_in_node, unfolding);
    }
}

static struct profdb_inflow inflow_of(const struct profdb_unfolding *unfolding,
                                      const struct profdb_arc *arc)
{
    const struct profdb_flow *flow = unfolding->flows;
    struct profdb_inflow inflow = {.arc = (uint32_t)(arc - flow->network->arcs.items),
                                   .label = unfolding->labels[profdb_flow_target(flow, arc)]};
    for (int k = 0; k < unfolding->flow_count; k++)
        inflow.loads[k] = profdb_flow_load(&unfolding->flows[k], arc_of(unfolding, k, inflow.arc));
    return inflow;
}

/* ---- A node's figures ---- */

static void add_inflow(const struct profdb_unfolding *unfolding, struct sum *sums, int sign,
                       const struct profdb_inflow *inflow)
{
    for (int k = 0; k < unfolding->flow_count; k++)
        add_cost(&sums[k], sign, arc_of(unfolding, k, inflow->arc), inflow->loads[k]);
    if (!unfolding->upward && sign > 0)
        add_calls(&sums[PROFDB_CHARGE_CALLS], arc_of(unfolding, 0, inflow->arc), inflow->loads[0]);
}

/* Under folding, a node loses what returns to the nodes above it, and gains the calls that return
 * to it. Says whether anything returned from another label. */
static bool add_returns(struct profdb_unfolding *unfolding, const struct profdb_pending_node *node,
                        struct sum *sums)
{
    run_flows(unfolding, node);
    const struct profdb_flow *flow = unfolding->flows;
    const struct profdb_arc *arc;
    bool returned = false;
    for (size_t i = 0; i < flow->reached_count; i++) {
        bool own = unfolding->labels[flow->reached[i]] == node->row.label;
        for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, flow->reached[i])) {
            struct profdb_inflow inflow = inflow_of(unfolding, arc);
            bool to_path = inflow.label != PROFDB_NONE && unfolding->takes_returns[inflow.label];
            returned |= to_path || (inflow.label == node->row.label && !own);
            if (to_path)
                add_inflow(unfolding, sums, -1, &inflow);
            else if (inflow.label == node->row.label && !unfolding->upward &&
                     (!own || is_by_function(unfolding)))
                add_calls(&sums[PROFDB_CHARGE_CALLS], arc, inflow.loads[0]);
        }
    }
    return returned;
}

/* A function's direct callers are recorded with their calls, however the function recurses. */
static void count_direct_callers(const struct profdb_unfolding *unfolding,
                                 const struct profdb_pending_node *node, struct sum *sums)
{
    struct sum calls = {0}, self = {0};
    for (size_t i = node->first; i < node->end; i++) {
        const struct profdb_arc *arc = arc_of(unfolding, 0, unfolding->inflows.items[i].arc);
        add_calls(&calls, arc, profdb_load_of(arc));
        self.estimated |= arc->self == PROFDB_UNKNOWN;
        add_part(&self, 1, arc->self, true, (double)arc->self);
    }
    sums[PROFDB_CHARGE_CALLS] = calls;
    if (!self.estimated)
        sums[PROFDB_CHARGE_SELF] = self;
}

static void measure(struct profdb_unfolding *unfolding, struct profdb_pending_node *node)
{
    struct sum sums[PROFDB_CHARGE_COUNT] = {0};
    for (size_t i = node->first; i < node->end; i++)
        add_inflow(unfolding, sums, 1, &unfolding->inflows.items[i]);
    bool tangled = unfolding->tangles[component_of(unfolding, node->row.label)] > LARGEST_TANGLE;
    node->folds &= !tangled || unfolding->scope->question->query.fold_recursion;
    if (!node->folds && !tangled && unfolding->frames[node->row.label] &&
        (sums[PROFDB_CHARGE_TOTAL].estimated || sums[PROFDB_CHARGE_CALLS].estimated))
        node->folds = node->doubtful = unfolding->folded_estimates = true;
    const struct sum *total = &sums[PROFDB_CHARGE_TOTAL];
    if (node->folds && (tangled || total->estimated) && total->estimate < (double)unfolding->least)
        node->doubtful = true;
    /* Stacks are folded from the root, which a walk from the other end can only approach. */
    else if (node->folds)
        node->doubtful |= add_returns(unfolding, node, sums) && unfolding->upward;
    else if (unfolding->upward && node->row.depth == 1 && is_by_function(unfolding))
        count_direct_callers(unfolding, node, sums);
    struct profdb_marked_figures *marked = &node->row.marked;
    read_sum(&sums[PROFDB_CHARGE_TOTAL], &marked->figures.total, &marked->total_estimated);
    read_sum(&sums[PROFDB_CHARGE_CALLS], &marked->figures.calls, &marked->calls_estimated);
    read_sum(&sums[PROFDB_CHARGE_SELF], &marked->figures.self, &marked->self_estimated);
    if (unfolding->upward && unfolding->scope->selection.calls == PROFDB_UNKNOWN)
        marked->figures.calls = PROFDB_UNKNOWN;
    if (node->doubtful && node->row.depth)
        marked->calls_estimated = marked->self_estimated = marked->total_estimated = true;
}

static int compare_inflows(const void *left, const void *right)
{
    const struct profdb_inflow *a = left, *b = right;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    return (a->arc > b->arc) - (a->arc < b->arc);
}

/* Makes a node of each label among the inflows from `first` on. */
static profdb_error *add_nodes(struct profdb_unfolding *unfolding, size_t first,
                               struct profdb_pending_node model, struct profdb_pending_nodes *nodes)
{
    const struct profdb_inflow *inflows = unfolding->inflows.items;
    model.siblings_end = unfolding->inflows.count;
    if (first < model.siblings_end)
        qsort(unfolding->inflows.items + first, model.siblings_end - first, sizeof *inflows,
              compare_inflows);
    while (first < model.siblings_end) {
        struct profdb_pending_node node = model;
        node.row.label = inflows[first].label;
        for (node.first = first;
             first < model.siblings_end && inflows[first].label == node.row.label;)
            node.end = ++first;
        measure(unfolding, &node);
        PROFDB_TRY(PROFDB_PUSH(nodes, node));
    }
    return NULL;
}

/* ---- Making the parts add up ---- */

/* Scales the parts that are estimates, or else those that are not, to add up to `amount`. Each is
 * rounded together with those before it, so that nothing is lost. */
static void scale_parts(struct profdb_pending_node *parts, size_t count, bool estimates,
                        int64_t amount)
{
    double all = 0, passed = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].row.marked.total_estimated == estimates)
            all += (double)parts[i].row.marked.figures.total;
    int64_t given = 0;
    for (size_t i = 0; all > 0 && i < count; i++) {
        struct profdb_marked_figures *part = &parts[i].row.marked;
        if (part->total_estimated != estimates)
            continue;
        passed += (double)part->figures.total;
        int64_t due =
            passed >= all ? amount : profdb_figure_round((double)amount * passed / all, amount);
        part->total_estimated |= part->figures.total != due - given;
        part->figures.total = due - given;
        given = due;
    }
}

/* Fits the children into `total`, beside a rest of about `rest`, and gives the rest. Exact children
 * change only if the input contradicts itself. */
static int64_t apportion(struct profdb_pending_node *children, size_t count, int64_t total,
                         const struct sum *rest)
{
    int64_t room = total;
    double estimated = 0;
    for (size_t i = 0; i < count; i++) {
        if (children[i].row.marked.total_estimated)
            estimated += (double)children[i].row.marked.figures.total;
        else if (room >= 0)
            room -= children[i].row.marked.figures.total;
    }
    if (room < 0) {
        scale_parts(children, count, true, 0);
        scale_parts(children, count, false, total);
        return 0;
    }
    if (estimated <= 0)
        return room;
    int64_t kept = rest->estimated
                       ? profdb_figure_round(
                             (double)room * rest->estimate / (rest->estimate + estimated), room)
                       : profdb_figure_clamp(rest->exact, 0, room);
    scale_parts(children, count, true, room - kept);
    return kept;
}

/* What stays in a node: its self cost or, toward callers, the calls that are roots. */
struct rest {
    struct sum sum;
    bool inner; /* the node's vertices call each other */
    bool unbalanced, unknown;
};

/* Where the node is just the calls on some arcs, their own part may be known arc by arc. */
static void add_own_parts(const struct profdb_unfolding *unfolding,
                          const struct profdb_pending_node *node, struct sum *self)
{
    struct sum parts = {0};
    for (size_t i = node->first; i < node->end; i++) {
        const struct profdb_inflow *inflow = &unfolding->inflows.items[i];
        bool exact;
        int64_t own = profdb_network_arc_self(unfolding->flows->network,
                                              arc_of(unfolding, 0, inflow->arc), &exact);
        if (!inflow->loads[0].whole || !exact)
            return;
        add_part(&parts, 1, own, true, (double)own);
    }
    *self = parts;
}

static void set_self(struct profdb_pending_node *node, const struct rest *rest, int64_t self,
                     const struct profdb_pending_node *children, size_t count)
{
    bool follows = !node->row.marked.total_estimated && !rest->unbalanced;
    for (size_t i = 0; i < count; i++)
        follows &= !children[i].row.marked.total_estimated;
    node->row.marked.figures.self = self;
    node->row.marked.self_estimated = rest->unknown || node->doubtful ||
                                      (rest->sum.estimated ? !follows : self != rest->sum.exact);
}

/* ---- Growing ---- */

static profdb_error *step_onto(struct profdb_unfolding *unfolding,
                               const struct profdb_pending_node *node)
{
    while (unfolding->path.count > node->row.depth) {
        uint32_t label = unfolding->path.items[--unfolding->path.count];
        unfolding->frames[label]--;
        unfolding->takes_returns[label] = false;
    }
    unfolding->inflows.count = node->siblings_end;
    run_flows(unfolding, node);
    unfolding->frames[node->row.label]++;
    unfolding->takes_returns[node->row.label] = node->folds;
    return PROFDB_PUSH(&unfolding->path, node->row.label);
}

/* Appends the loads that leave the node for its children. */
static profdb_error *collect_inflows(struct profdb_unfolding *unfolding, struct rest *rest)
{
    const struct profdb_flow *flow = unfolding->flows;
    const struct profdb_arc *arc;
    for (size_t i = 0; i < flow->reached_count; i++) {
        uint32_t v = flow->reached[i];
        if (unfolding->labels[v] != unfolding->node->row.label)
            continue;
        rest->unbalanced |= flow->network->vertices.items[v].unbalanced;
        rest->unknown |= flow->network->vertices.items[v].self_unknown;
        for (PROFDB_ARCS_ON(arc, flow->network, flow->onward, v)) {
            struct profdb_inflow inflow = inflow_of(unfolding, arc);
            if (inflow.label == PROFDB_NONE)
                add_cost(&rest->sum, 1, arc, inflow.loads[0]);
            else if (unfolding->takes_returns[inflow.label] ||
                     (inflow.label == unfolding->node->row.label && !is_by_function(unfolding)))
                rest->inner = true;
            else
                PROFDB_TRY(PROFDB_PUSH(&unfolding->inflows, inflow));
        }
    }
    return NULL;
}

static void fit_callers(const struct profdb_pending_node *node, const struct rest *rest,
                        struct profdb_pending_node *callers, size_t count)
{
    const struct profdb_figures *most = &node->row.marked.figures;
    for (size_t i = 0; i < count; i++) {
        struct profdb_marked_figures *caller = &callers[i].row.marked;
        /* With one way up, all of the node's calls went that way. */
        if (count == 1 && !rest->sum.known && !node->folds && !callers->folds)
            *caller = node->row.marked;
        if (caller->calls_estimated && caller->figures.calls > most->calls)
            caller->figures.calls = most->calls;
        if (caller->self_estimated)
            caller->figures.self = profdb_figure_clamp(
                caller->figures.self, 0,
                most->self < caller->figures.total ? most->self : caller->figures.total);
    }
}

/* Leaves out estimates of nothing, at which a cycle ends. */
static void drop_empty(struct profdb_pending_nodes *nodes, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < nodes->count; i++) {
        const struct profdb_marked_figures *marked = &nodes->items[i].row.marked;
        if (!marked->total_estimated || marked->figures.total || marked->figures.calls > 0)
            nodes->items[kept++] = nodes->items[i];
    }
    nodes->count = kept;
}

profdb_error *profdb_unfolding_expand(struct profdb_unfolding *unfolding,
                                      struct profdb_pending_node *node,
                                      struct profdb_pending_nodes *children)
{
    struct rest rest = {0};
    size_t first = children->count;
    PROFDB_TRY(step_onto(unfolding, node));
    PROFDB_TRY(collect_inflows(unfolding, &rest));
    if (!unfolding->upward && rest.sum.estimated && !rest.inner && !node->folds)
        add_own_parts(unfolding, node, &rest.sum);
    struct profdb_pending_node model = {
        .row.depth = node->row.depth + 1, .folds = node->folds, .doubtful = node->doubtful};
    PROFDB_TRY(add_nodes(unfolding, node->siblings_end, model, children));

    struct profdb_pending_node *added = children->items + first;
    size_t count = children->count - first;
    int64_t kept = apportion(added, count, node->row.marked.figures.total, &rest.sum);
    if (unfolding->upward)
        fit_callers(node, &rest, added, count);
    else
        set_self(node, &rest, kept, added, count);
    drop_empty(children, first);
    return NULL;
}

/* ---- Starting ---- */

/* The arcs into the scope or, toward callers, the selected vertices' own charges. */
static profdb_error *feed_roots(struct profdb_unfolding *unfolding)
{
    const struct profdb_flow *flow = unfolding->flows;
    for (uint32_t i = 0; i < flow->network->arcs.count; i++) {
        const struct profdb_arc *arc = arc_of(unfolding, 0, i);
        struct profdb_inflow inflow = {i,
                                       .label = unfolding->labels[profdb_flow_target(flow, arc)]};
        if (inflow.label == PROFDB_NONE ||
            unfolding->labels[profdb_flow_source(flow, arc)] != PROFDB_NONE)
            continue;
        for (int k = 0; k < unfolding->flow_count; k++)
            inflow.loads[k] = profdb_load_of(arc_of(unfolding, k, i));
        PROFDB_TRY(PROFDB_PUSH(&unfolding->inflows, inflow));
    }
    return NULL;
}

/* More may be known of the selection as a whole than of each way into it. */
static void fit_roots(const struct profdb_unfolding *unfolding, struct profdb_pending_nodes *roots)
{
    const struct profdb_group_total *selection = &unfolding->scope->selection;
    if (selection->total == PROFDB_UNKNOWN)
        return;
    apportion(roots->items, roots->count, selection->total, &(struct sum){0});
    if (roots->count != 1)
        return;
    struct profdb_marked_figures *root = &roots->items->row.marked;
    if (root->total_estimated) {
        root->figures.total = selection->total;
        root->total_estimated = !selection->total_exact;
    }
    if (root->calls_estimated && selection->outermost != PROFDB_UNKNOWN && !unfolding->upward &&
        !roots->items->folds) {
        root->figures.calls = selection->outermost;
        root->calls_estimated = false;
    }
}

profdb_error *profdb_unfolding_start(struct profdb_unfolding *unfolding, struct profdb_scope *scope,
                                     bool upward, struct profdb_pending_nodes *roots)
{
    unfolding->scope = scope;
    unfolding->upward = upward;
    unfolding->flow_count = upward ? PROFDB_CHARGE_COUNT : 1;
    PROFDB_TRY(upward ? profdb_scope_charge(scope, &unfolding->charges)
                      : profdb_scope_mark_beneath(scope));
    const struct profdb_network *networks = upward ? unfolding->charges.of : &scope->network;
    for (int k = 0; k < unfolding->flow_count; k++)
        PROFDB_TRY(profdb_flow_init(&unfolding->flows[k], &networks[k], upward));
    size_t label_count = profdb_labels_count(&scope->labels);
    PROFDB_TRY(profdb_scope_label(scope, networks, !upward, &unfolding->labels));
    PROFDB_TRY(PROFDB_ALLOCATE(unfolding->takes_returns, label_count));
    PROFDB_TRY(PROFDB_ALLOCATE(unfolding->frames, label_count));
    PROFDB_TRY(profdb_network_merge(networks, unfolding->labels, label_count, &unfolding->merged));
    PROFDB_TRY(PROFDB_ALLOCATE(unfolding->tangles, unfolding->merged.vertices.count));
    for (size_t i = 0; i < networks->arcs.count; i++) {
        uint32_t label = unfolding->labels[networks->arcs.items[i].from];
        if (label != PROFDB_NONE && profdb_network_in_cycle(&unfolding->merged, label + 1))
            unfolding->tangles[component_of(unfolding, label)]++;
    }
    PROFDB_TRY(feed_roots(unfolding));
    PROFDB_TRY(add_nodes(
        unfolding, 0, (struct profdb_pending_node){.folds = scope->question->query.fold_recursion},
        roots));
    fit_roots(unfolding, roots);
    drop_empty(roots, 0);
    return NULL;
}

int64_t profdb_unfolding_work(const struct profdb_unfolding *unfolding)
{
    return unfolding->flows[0].work * unfolding->flow_count;
}

void profdb_unfolding_cleanup(struct profdb_unfolding *unfolding)
{
    for (int k = 0; k < PROFDB_CHARGE_COUNT; k++)
        profdb_flow_cleanup(&unfolding->flows[k]);
    profdb_charges_cleanup(&unfolding->charges);
    profdb_network_cleanup(&unfolding->merged);
    free(unfolding->labels);
    free(unfolding->inflows.items);
    free(unfolding->path.items);
    free(unfolding->tangles);
    free(unfolding->frames);
    free(unfolding->takes_returns);
}
