#include "query/compare/diff_rows.h"

#include "query/compare/spread.h"
#include "query/rows/row_list.h"

enum {
    DEPTH_COLUMNS = 1,
    PLACE_COLUMNS = 3
};

/* A flat diff lacks the depth, and one above function level lacks the place. Only one with
 * many old runs has the spread. */
static const struct profdb_column all_columns[] = {
    PROFDB_COLUMN("depth", INTEGER),     PROFDB_COLUMN("name", TEXT),
    PROFDB_COLUMN("file", TEXT),         PROFDB_COLUMN("line", INTEGER),
    PROFDB_COLUMN("library", TEXT),      PROFDB_FIGURE("old_calls", COUNT),
    PROFDB_FIGURE("calls", COUNT),       PROFDB_FIGURE("old_self", COST),
    PROFDB_FIGURE("self", COST),         PROFDB_FIGURE("old_total", COST),
    PROFDB_FIGURE("total", COST),        PROFDB_FIGURE("change", COST),
    PROFDB_COLUMN("regressed", BOOLEAN), PROFDB_COLUMN("self_estimated", BOOLEAN),
    PROFDB_COLUMN("estimated", BOOLEAN), PROFDB_COLUMN("others", BOOLEAN),
    PROFDB_FIGURE("spread", COST),
};

struct links {
    uint32_t first_child, next_sibling; /* 0 at the end */
    bool matters;                       /* it, or something beneath it, changed by enough */
};

/* A row's label is its node, and its figures are the sizes of its changes. */
struct lister {
    struct profdb_row_list list;
    const struct profdb_comparison *comparison;
    struct profdb_cut cut;
    PROFDB_ARRAY(struct links) links; /* by node */
    struct profdb_compared others;    /* the sum of the nodes that were last cut */
    bool uncounted;                   /* one of those already stood for several */
    profdb_result *result;
};

static void profdb_lister_cleanup(struct lister *lister)
{
    profdb_row_list_cleanup(&lister->list);
    free(lister->links.items);
    profdb_result_free(lister->result);
}

static bool has_column(const struct profdb_comparison *comparison, size_t column)
{
    if (column < DEPTH_COLUMNS)
        return comparison->is_tree;
    if (column == PROFDB_COUNT(all_columns) - 1)
        return profdb_spread_is_known(comparison);
    bool is_place = column > DEPTH_COLUMNS && column <= DEPTH_COLUMNS + PLACE_COLUMNS;
    return !is_place || !comparison->match.of_paths;
}

static int64_t size_of(int64_t change)
{
    return change == PROFDB_UNKNOWN ? 0 : change < 0 ? -change : change;
}

static struct profdb_figures sizes_of_change(const struct profdb_compared *node)
{
    const struct profdb_figures *old = &node->sides[PROFDB_OLD], *now = &node->sides[PROFDB_NEW];
    return (struct profdb_figures){size_of(profdb_change(old->calls, now->calls)),
                                   size_of(profdb_change(old->self, now->self)),
                                   size_of(profdb_compared_change(node))};
}

static int compare_new_sides(const struct profdb_row_list *list, const void *a, const void *b)
{
    const struct profdb_compared *nodes = ((const struct lister *)list)->comparison->nodes.items;
    uint32_t i = ((const struct profdb_pending_row *)a)->label,
             j = ((const struct profdb_pending_row *)b)->label;
    int order = profdb_figures_compare(&nodes[i].sides[PROFDB_NEW], &nodes[j].sides[PROFDB_NEW],
                                       list->sort);
    return order ? order : PROFDB_ORDER(i, j);
}

/* Children come after their parents, so going backwards finishes each before its parent. */
static profdb_error *link_nodes(struct lister *lister)
{
    const struct profdb_compared *nodes = lister->comparison->nodes.items;
    PROFDB_TRY(PROFDB_EXTEND(&lister->links, lister->comparison->nodes.count));
    for (uint32_t node = (uint32_t)lister->links.count - 1; node != PROFDB_WHOLE; node--) {
        struct links *own = &lister->links.items[node],
                     *parent = &lister->links.items[nodes[node].parent];
        own->matters |= profdb_cut_keeps(&lister->cut, profdb_compared_change(&nodes[node]));
        parent->matters |= own->matters;
        own->next_sibling = parent->first_child;
        parent->first_child = node;
    }
    return NULL;
}

static profdb_error *name_row(struct profdb_row_list *list, const void *row, const char **name)
{
    *name = profdb_comparison_identity(((struct lister *)list)->comparison,
                                       ((const struct profdb_pending_row *)row)->label)
                .name.data;
    return NULL;
}

/* The whole, or the node that the cut's branch leads to. A parent comes before its children. */
static const struct profdb_compared *end_of_branch(const struct lister *lister)
{
    const struct profdb_comparison *comparison = lister->comparison;
    uint32_t end = PROFDB_WHOLE;
    for (uint32_t node = 1, depth = 0;
         node < comparison->nodes.count && depth < lister->cut.branch_length; node++) {
        if (comparison->nodes.items[node].parent == end &&
            profdb_text_is(profdb_comparison_identity(comparison, node).name,
                           lister->cut.branch[depth])) {
            end = node;
            depth++;
        }
    }
    return &comparison->nodes.items[end];
}

static profdb_error *add_children(struct profdb_row_list *list, void *parent)
{
    const struct lister *lister = (struct lister *)list;
    const struct links *links = lister->links.items;
    for (uint32_t i = links[((struct profdb_pending_row *)parent)->label].first_child; i;
         i = links[i].next_sibling) {
        const struct profdb_compared *node = &lister->comparison->nodes.items[i];
        struct profdb_pending_row row = {.marked.figures = sizes_of_change(node),
                                         .label = i,
                                         .too_small =
                                             !links[i].matters || node->matched_id == PROFDB_NONE,
                                         .pinned = node->regressed};
        PROFDB_TRY(profdb_row_list_add(list, &row));
    }
    return NULL;
}

/* In a tree, the others row is a leaf, whose self is its total. The totals of a flat profile
 * overlap, and so have no sum. */
static profdb_error *merge_rows(struct profdb_row_list *list, const void *rows, size_t count,
                                void *others)
{
    (void)others;
    struct lister *lister = (struct lister *)list;
    bool is_tree = lister->comparison->is_tree;
    lister->others = (struct profdb_compared){.sides = {PROFDB_NO_FIGURES, PROFDB_NO_FIGURES}};
    lister->uncounted = false;
    for (const struct profdb_pending_row *row = rows; count--; row++) {
        const struct profdb_compared *node = &lister->comparison->nodes.items[row->label];
        for (size_t side = 0; side < PROFDB_SIDES; side++) {
            struct profdb_figures term = node->sides[side];
            if (is_tree)
                term.self = term.total;
            else
                term.total = PROFDB_UNKNOWN;
            PROFDB_TRY(profdb_figures_add(&lister->others.sides[side], &term));
        }
        lister->others.estimated |= node->estimated;
        lister->others.self_estimated |= is_tree ? node->estimated : node->self_estimated;
        lister->uncounted |= node->matched_id == PROFDB_NONE;
    }
    return NULL;
}

static struct profdb_value optional_text(struct profdb_text text)
{
    return profdb_value_text(text.length ? text.data : NULL);
}

static struct profdb_value calls_value(const struct lister *lister, int64_t calls)
{
    if (!lister->comparison->per_call || calls == PROFDB_UNKNOWN)
        return profdb_value_integer(calls);
    return calls % 1000 ? profdb_value_real((double)calls / 1000)
                        : profdb_value_integer(calls / 1000);
}

static profdb_error *write_row(struct profdb_row_list *list, const void *pending,
                               const char *others, struct profdb_value *values)
{
    const struct lister *lister = (struct lister *)list;
    const struct profdb_pending_row *row = pending;
    const struct profdb_compared *node =
        others ? &lister->others : &lister->comparison->nodes.items[row->label];
    const struct profdb_figures *old = &node->sides[PROFDB_OLD], *now = &node->sides[PROFDB_NEW];
    struct profdb_identity identity = {.name =
                                           profdb_text_of(lister->uncounted ? "(others)" : others)};
    if (!others)
        identity = profdb_comparison_identity(lister->comparison, row->label);
    const struct profdb_value all[PROFDB_COUNT(all_columns)] = {
        profdb_value_integer(row->depth),
        profdb_value_text(identity.name.data),
        optional_text(identity.file),
        profdb_value_line(identity.line),
        optional_text(identity.library),
        calls_value(lister, old->calls),
        calls_value(lister, now->calls),
        profdb_value_integer(old->self),
        profdb_value_integer(now->self),
        profdb_value_integer(old->total),
        profdb_value_integer(now->total),
        profdb_value_integer(profdb_change(old->total, now->total)),
        profdb_value_boolean(node->regressed),
        profdb_value_boolean(node->self_estimated),
        profdb_value_boolean(node->estimated),
        profdb_value_boolean(others || node->matched_id == PROFDB_NONE),
        profdb_value_integer(!others && profdb_spread_is_known(lister->comparison)
                                 ? profdb_spread_of(lister->comparison, row->label)
                                 : PROFDB_UNKNOWN),
    };
    for (size_t column = 0; column < PROFDB_COUNT(all_columns); column++)
        if (has_column(lister->comparison, column))
            *values++ = all[column];
    return NULL;
}

profdb_error *profdb_diff_rows(const struct profdb_comparison *comparison,
                               const struct profdb_query *query, int64_t regressions,
                               profdb_result **result)
{
    PROFDB_AUTO(lister) struct lister lister = {.comparison = comparison};
    lister.list = (struct profdb_row_list){sizeof(struct profdb_pending_row),
                                           &lister.cut,
                                           query->sort,
                                           &comparison->db->task,
                                           compare_new_sides,
                                           add_children,
                                           .merge = merge_rows,
                                           .write = write_row,
                                           .name = name_row};
    const struct profdb_compared *whole = &comparison->nodes.items[PROFDB_WHOLE];
    struct profdb_column columns[PROFDB_COUNT(all_columns)];
    struct profdb_summary summary = {.report = "diff",
                                     .metric = comparison->metric.name,
                                     .unit = comparison->metric.unit,
                                     .total = whole->sides[PROFDB_NEW].total,
                                     .old_total = whole->sides[PROFDB_OLD].total,
                                     .regressions = regressions,
                                     .is_tree = comparison->is_tree,
                                     .per_call = comparison->per_call,
                                     .columns = columns};
    for (size_t column = 0; column < PROFDB_COUNT(all_columns); column++)
        if (has_column(comparison, column))
            columns[summary.column_count++] = all_columns[column];

    PROFDB_TRY(profdb_cut_parse(query, &comparison->metric, &lister.cut));
    const struct profdb_figures *scope = end_of_branch(&lister)->sides;
    profdb_cut_set_total(&lister.cut,
                         scope[scope[PROFDB_OLD].total > 0 ? PROFDB_OLD : PROFDB_NEW].total);
    lister.cut.share = 0; /* or the list would take it of a change */
    PROFDB_TRY(link_nodes(&lister));
    PROFDB_TRY(add_children(&lister.list, &(struct profdb_pending_row){.label = PROFDB_WHOLE}));
    PROFDB_TRY(profdb_result_new(&summary, &lister.result));
    PROFDB_TRY(profdb_row_list_append(&lister.list, lister.result));
    *result = PROFDB_MOVE(lister.result);
    return NULL;
}
