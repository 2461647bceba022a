#include "query/graph/tree_fitting.h"

#include "graph/network.h"

/* Scales either the estimated totals or the exact ones, so that they add up to `amount`. Rounding
 * the running sum, and not each part, makes sure that they do. */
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

int64_t profdb_nodes_fit_totals(struct profdb_pending_node *children, size_t count, int64_t total,
                                const struct profdb_mixed_sum *rest)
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

void profdb_nodes_fit_callers(struct profdb_pending_node *callers, size_t count,
                              const struct profdb_pending_node *node, bool has_roots)
{
    const struct profdb_figures *most = &node->row.marked.figures;
    for (size_t i = 0; i < count; i++) {
        struct profdb_marked_figures *caller = &callers[i].row.marked;
        /* With one way up, all of the node's calls went that way. */
        if (count == 1 && !has_roots && !node->folds && !callers->folds)
            *caller = node->row.marked;
        if (caller->calls_estimated && caller->figures.calls > most->calls)
            caller->figures.calls = most->calls;
        if (caller->self_estimated)
            caller->figures.self = profdb_figure_clamp(
                caller->figures.self, 0,
                most->self < caller->figures.total ? most->self : caller->figures.total);
    }
}

void profdb_nodes_drop_empty(struct profdb_pending_nodes *nodes, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < nodes->count; i++) {
        const struct profdb_marked_figures *marked = &nodes->items[i].row.marked;
        if (!marked->total_estimated || marked->figures.total || marked->figures.calls > 0)
            nodes->items[kept++] = nodes->items[i];
    }
    nodes->count = kept;
}
