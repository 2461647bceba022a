#include "query/compare/diff_rows.h"

#include "query/result.h"

enum {
    DEPTH_COLUMNS = 1,
    PLACE_COLUMNS = 3
};

/* A flat diff lacks the depth, and one above function level lacks the place. */
static const struct profdb_column all_columns[] = {
    {"depth", PROFDB_MEASURE_NONE},     {"name", PROFDB_MEASURE_NONE},
    {"file", PROFDB_MEASURE_NONE},      {"line", PROFDB_MEASURE_NONE},
    {"library", PROFDB_MEASURE_NONE},   {"old_calls", PROFDB_MEASURE_COUNT},
    {"calls", PROFDB_MEASURE_COUNT},    {"old_self", PROFDB_MEASURE_COST},
    {"self", PROFDB_MEASURE_COST},      {"old_total", PROFDB_MEASURE_COST},
    {"total", PROFDB_MEASURE_COST},     {"change", PROFDB_MEASURE_COST},
    {"regressed", PROFDB_MEASURE_NONE}, {"self_estimated", PROFDB_MEASURE_NONE},
    {"estimated", PROFDB_MEASURE_NONE}, {"others", PROFDB_MEASURE_NONE},
};

/* A parent whose children are being written. */
struct level {
    uint32_t parent;
    size_t next;                   /* in `order` */
    struct profdb_compared others; /* the sum of the children cut so far */
    int64_t cut_count;
    bool uncounted; /* one of them already stood for several */
};

struct lister {
    const struct profdb_comparison *comparison;
    enum profdb_sort sort;
    struct profdb_cut cut;
    PROFDB_ARRAY(uint32_t) order;     /* the nodes by parent, and then as they are shown */
    PROFDB_ARRAY(size_t) first_child; /* in `order` */
    PROFDB_ARRAY(bool) matters;       /* it, or something beneath it, changed by enough */
    PROFDB_ARRAY(struct level) levels;
    int64_t rows;
    profdb_result *result;
};

static void profdb_lister_cleanup(struct lister *lister)
{
    free(lister->order.items);
    free(lister->first_child.items);
    free(lister->matters.items);
    free(lister->levels.items);
    profdb_result_free(lister->result);
}

static bool has_column(const struct profdb_comparison *comparison, size_t column)
{
    if (column < DEPTH_COLUMNS)
        return comparison->is_tree;
    bool is_place = column > DEPTH_COLUMNS && column <= DEPTH_COLUMNS + PLACE_COLUMNS;
    return !is_place || !comparison->kinship.of_paths;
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

static int compare_nodes(const void *first, const void *second, void *context)
{
    const struct lister *lister = context;
    uint32_t i = *(const uint32_t *)first, j = *(const uint32_t *)second;
    const struct profdb_compared *a = &lister->comparison->nodes.items[i];
    const struct profdb_compared *b = &lister->comparison->nodes.items[j];
    if (a->parent != b->parent)
        return a->parent < b->parent ? -1 : 1;
    struct profdb_figures a_sizes = sizes_of_change(a), b_sizes = sizes_of_change(b);
    int order = profdb_figures_compare(&a_sizes, &b_sizes, lister->sort);
    if (!order)
        order = profdb_figures_compare(&a->sides[PROFDB_NEW], &b->sides[PROFDB_NEW], lister->sort);
    return order ? order : (i > j) - (i < j);
}

static profdb_error *arrange(struct lister *lister)
{
    const struct profdb_compared *nodes = lister->comparison->nodes.items;
    size_t count = lister->comparison->nodes.count;
    PROFDB_TRY(PROFDB_RESERVE(&lister->order, count));
    PROFDB_TRY(PROFDB_EXTEND(&lister->first_child, count));
    PROFDB_TRY(PROFDB_EXTEND(&lister->matters, count));
    /* Children come after their parents, so backwards each is settled before its parent is. */
    bool *matters = lister->matters.items;
    for (size_t node = count - 1; node != PROFDB_WHOLE; node--) {
        matters[node] |= profdb_cut_keeps(&lister->cut, profdb_compared_change(&nodes[node]));
        matters[nodes[node].parent] |= matters[node];
        lister->order.items[lister->order.count++] = (uint32_t)node;
    }
    qsort_r(lister->order.items, lister->order.count, sizeof(uint32_t), compare_nodes, lister);
    for (size_t at = lister->order.count; at--;)
        lister->first_child.items[nodes[lister->order.items[at]].parent] = at;
    return NULL;
}

static profdb_error *append_row(struct lister *lister, const char *name,
                                const struct profdb_compared *node)
{
    const struct profdb_kinship *kinship = &lister->comparison->kinship;
    const struct profdb_figures *old = &node->sides[PROFDB_OLD], *now = &node->sides[PROFDB_NEW];
    const struct profdb_known *identity =
        node->kin == PROFDB_NONE ? NULL : &kinship->known.items[node->kin];
    struct profdb_value values[PROFDB_COUNT(all_columns)] = {
        profdb_value_integer((int64_t)lister->levels.count - 1),
        profdb_value_text(name),
        profdb_value_text(identity ? profdb_kinship_text(kinship, identity->file) : NULL),
        profdb_value_integer(identity ? identity->line : PROFDB_UNKNOWN),
        profdb_value_text(identity ? profdb_kinship_text(kinship, identity->library) : NULL),
        profdb_value_integer(old->calls),
        profdb_value_integer(now->calls),
        profdb_value_integer(old->self),
        profdb_value_integer(now->self),
        profdb_value_integer(old->total),
        profdb_value_integer(now->total),
        profdb_value_integer(profdb_change(old->total, now->total)),
        profdb_value_boolean(node->regressed),
        profdb_value_boolean(node->self_estimated),
        profdb_value_boolean(node->estimated),
        profdb_value_boolean(!identity),
    };
    for (size_t column = 0, kept = 0; column < PROFDB_COUNT(all_columns); column++)
        if (has_column(lister->comparison, column))
            values[kept++] = values[column];
    return profdb_result_append(lister->result, values);
}

static profdb_error *enter(struct lister *lister, uint32_t parent)
{
    struct level level = {
        .parent = parent,
        .next = lister->first_child.items[parent],
        .others = {.kin = PROFDB_NONE, .sides = {PROFDB_NO_FIGURES, PROFDB_NO_FIGURES}}};
    return PROFDB_PUSH(&lister->levels, level);
}

/* In a tree, what is cut is a leaf, whose self is its total. The totals of a flat profile overlap,
 * and so have no sum. */
static profdb_error *cut_node(struct lister *lister, const struct profdb_compared *node)
{
    struct level *level = &PROFDB_LAST(&lister->levels);
    for (size_t side = 0; side < PROFDB_SIDES; side++) {
        struct profdb_figures term = node->sides[side];
        if (lister->comparison->is_tree)
            term.self = term.total;
        else
            term.total = PROFDB_UNKNOWN;
        PROFDB_TRY(profdb_figures_add(&level->others.sides[side], &term));
    }
    level->others.estimated |= node->estimated;
    level->others.self_estimated |=
        lister->comparison->is_tree ? node->estimated : node->self_estimated;
    level->uncounted |= node->kin == PROFDB_NONE;
    level->cut_count++;
    return NULL;
}

static profdb_error *leave(struct lister *lister)
{
    const struct level *level = &PROFDB_LAST(&lister->levels);
    struct profdb_others_name name;
    if (level->cut_count)
        PROFDB_TRY(append_row(
            lister, level->uncounted ? "(others)" : profdb_cut_others_name(&name, level->cut_count),
            &level->others));
    lister->levels.count--;
    return NULL;
}

static profdb_error *visit(struct lister *lister, uint32_t index)
{
    const struct profdb_compared *node = &lister->comparison->nodes.items[index];
    bool kept = lister->matters.items[index] && node->kin != PROFDB_NONE &&
                lister->rows < lister->cut.limit &&
                (int64_t)lister->levels.count <= lister->cut.depth;
    if (!kept && !node->regressed)
        return cut_node(lister, node);
    lister->rows++;
    PROFDB_TRY(append_row(lister, profdb_comparison_name(lister->comparison, index), node));
    return enter(lister, index);
}

static profdb_error *append_rows(struct lister *lister)
{
    PROFDB_TRY(enter(lister, PROFDB_WHOLE));
    while (lister->levels.count) {
        struct level *level = &PROFDB_LAST(&lister->levels);
        if (level->next < lister->order.count &&
            lister->comparison->nodes.items[lister->order.items[level->next]].parent ==
                level->parent)
            PROFDB_TRY(visit(lister, lister->order.items[level->next++]));
        else
            PROFDB_TRY(leave(lister));
    }
    return NULL;
}

profdb_error *profdb_diff_rows(const struct profdb_comparison *comparison,
                               const struct profdb_query *query, int64_t regressions,
                               profdb_result **result)
{
    PROFDB_AUTO(lister) struct lister lister = {.comparison = comparison, .sort = query->sort};
    const struct profdb_compared *whole = &comparison->nodes.items[PROFDB_WHOLE];
    struct profdb_column columns[PROFDB_COUNT(all_columns)];
    struct profdb_summary summary = {.report = "diff",
                                     .metric = comparison->metric,
                                     .unit = comparison->unit,
                                     .total = whole->sides[PROFDB_NEW].total,
                                     .old_total = whole->sides[PROFDB_OLD].total,
                                     .regressions = regressions,
                                     .is_tree = comparison->is_tree,
                                     .columns = columns};
    for (size_t column = 0; column < PROFDB_COUNT(all_columns); column++)
        if (has_column(comparison, column))
            columns[summary.column_count++] = all_columns[column];

    PROFDB_TRY(profdb_cut_parse(query, comparison->unit, &lister.cut));
    profdb_cut_settle(&lister.cut, summary.old_total > 0 ? summary.old_total : summary.total);
    PROFDB_TRY(arrange(&lister));
    PROFDB_TRY(profdb_result_new(&summary, &lister.result));
    PROFDB_TRY(append_rows(&lister));
    *result = PROFDB_MOVE(lister.result);
    return NULL;
}
