/* The `callers` report. Its reverse tree is never built, as that can be quadratic in the size of
 * the forward one.
 *
 * A node's chain is its label, then its parent's, and so on up to the root. The nodes that have
 * selected calls are sorted by their chains, as in a suffix array. A row of the reverse tree is
 * then one range of them, its figures are a difference of running sums, and its children are found
 * by bisection. So a row costs a few logarithms, however deep the recursion.
 */
#include "query/answers.h"
#include "query/rewrite/stack_tree.h"
#include "query/rows/profile_rows.h"

enum {
    FIGURES = 3
};

/* Skew-binary jump pointers, which reach any ancestor in a logarithmic number of steps. */
struct shortcut {
    uint32_t level; /* 0 for node 0 */
    uint32_t jump;
};

/* Of calls, self and total, over the nodes with selected calls before some place in the order. */
struct running_sum {
    int64_t sum[FIGURES];
    uint32_t known[FIGURES]; /* terms that were recorded */
};

struct row {
    struct profdb_pending_row base;
    uint32_t first, end; /* its range of `order` */
};

struct chains {
    struct profdb_profile profile;
    struct profdb_tree tree;
    struct shortcut *shortcuts; /* by node */
    uint32_t *order;            /* the nodes with selected calls */
    uint32_t count;
    struct running_sum *sums; /* one more than that */
};

static void free_chains(void *state)
{
    struct chains *chains = state;
    if (!chains)
        return;
    free(chains->shortcuts);
    free(chains->order);
    free(chains->sums);
    profdb_row_list_cleanup(&chains->profile.list);
    profdb_tree_cleanup(&chains->tree);
    free(chains);
}

PROFDB_DEFINE_CLEANUP(chains, struct chains *, free_chains)

static void set_shortcuts(const struct profdb_tree *tree, struct shortcut *shortcuts)
{
    for (size_t node = 1; node < tree->nodes.count; node++) {
        uint32_t parent = tree->nodes.items[node].parent;
        struct shortcut above = shortcuts[parent], far = shortcuts[above.jump];
        bool even = above.level - far.level == far.level - shortcuts[far.jump].level;
        shortcuts[node] = (struct shortcut){above.level + 1, even ? far.jump : parent};
    }
}

/* The label `distance` frames above a node; PROFDB_NONE past the root. */
static uint32_t label_above(const struct profdb_tree *tree, const struct shortcut *shortcuts,
                            uint32_t node, uint32_t distance)
{
    if (distance >= shortcuts[node].level)
        return PROFDB_NONE;
    for (uint32_t level = shortcuts[node].level - distance; shortcuts[node].level > level;) {
        uint32_t jump = shortcuts[node].jump;
        node = shortcuts[jump].level >= level ? jump : tree->nodes.items[node].parent;
    }
    return tree->nodes.items[node].label;
}

/* ---- Sorting the chains, by twice as many labels in each round ---- */

struct sorting {
    size_t count, ranks; /* every rank is below `ranks` */
    uint32_t *order, *spare;
    uint32_t *rank;  /* of each node's first labels; 0 for node 0 alone */
    uint32_t *above; /* the ancestor at which its further labels start */
    uint32_t *starts;
};

static void profdb_sorting_cleanup(struct sorting *sorting)
{
    free(sorting->order);
    free(sorting->spare);
    free(sorting->rank);
    free(sorting->above);
    free(sorting->starts);
}

/* A stable counting sort by the rank of each node, or of the node `via` it. */
static void sort_by_rank(const struct sorting *sorting, const uint32_t *via, const uint32_t *from,
                         uint32_t *into)
{
    memset(sorting->starts, 0, (sorting->ranks + 1) * sizeof *sorting->starts);
    for (size_t node = 0; node < sorting->count; node++)
        sorting->starts[sorting->rank[via ? via[node] : node] + 1]++;
    for (size_t rank = 1; rank < sorting->ranks; rank++)
        sorting->starts[rank] += sorting->starts[rank - 1];
    for (size_t i = 0; i < sorting->count; i++)
        into[sorting->starts[sorting->rank[via ? via[from[i]] : from[i]]]++] = from[i];
}

static void double_ranks(struct sorting *sorting)
{
    uint32_t *order = sorting->order, *rank = sorting->rank, *above = sorting->above;
    sort_by_rank(sorting, above, order, sorting->spare);
    sort_by_rank(sorting, NULL, sorting->spare, order);
    sorting->rank = sorting->spare;
    sorting->spare = rank;
    sorting->ranks = 0;
    for (size_t i = 0; i < sorting->count; i++) {
        sorting->ranks += !i || rank[order[i]] != rank[order[i - 1]] ||
                          rank[above[order[i]]] != rank[above[order[i - 1]]];
        sorting->rank[order[i]] = (uint32_t)sorting->ranks - 1;
    }
    for (size_t node = sorting->count; node-- > 0;)
        above[node] = above[above[node]];
}

/* Gives all the nodes, sorted by as many labels of their chains as the cut lets anyone see. */
static profdb_error *sort_chains(const struct profdb_tree *tree, uint32_t **order)
{
    size_t count = tree->nodes.count, ranks = profdb_labels_count(&tree->labels) + 1;
    PROFDB_AUTO(sorting)
    struct sorting sorting = {
        .count = count,
        .ranks = ranks,
        .order = calloc(count, sizeof(uint32_t)),
        .spare = calloc(count, sizeof(uint32_t)),
        .rank = calloc(count, sizeof(uint32_t)),
        .above = calloc(count, sizeof(uint32_t)),
        .starts = calloc((ranks > count ? ranks : count) + 1, sizeof(uint32_t)),
    };
    if (!sorting.order || !sorting.spare || !sorting.rank || !sorting.above || !sorting.starts)
        return profdb_error_no_memory();
    for (uint32_t node = 1; node < count; node++) {
        sorting.order[node] = node;
        sorting.rank[node] = tree->nodes.items[node].label + 1;
        sorting.above[node] = tree->nodes.items[node].parent;
    }
    int64_t sorted_labels = 1;
    do {
        PROFDB_TRY(profdb_task_report(&tree->labels.question->db->task));
        double_ranks(&sorting);
        sorted_labels *= 2;
    } while (sorting.ranks < count && sorted_labels - 1 <= tree->labels.question->cut.depth);
    *order = PROFDB_MOVE(sorting.order);
    return NULL;
}

/* ---- Reading rows ---- */

static profdb_error *keep_selected(const struct profdb_tree *tree, struct chains *chains)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct profdb_figures *figures = &tree->nodes.items[chains->order[i]].figures;
        const int64_t terms[FIGURES] = {figures->calls, figures->self, figures->total};
        struct running_sum next = chains->sums[chains->count];
        bool selected = false;
        for (size_t figure = 0; figure < FIGURES; figure++) {
            PROFDB_TRY(profdb_number_add(&next.sum[figure], terms[figure]));
            next.known[figure] += terms[figure] != PROFDB_UNKNOWN;
            selected |= terms[figure] != PROFDB_UNKNOWN;
        }
        if (selected) {
            chains->order[chains->count++] = chains->order[i];
            chains->sums[chains->count] = next;
        }
    }
    return NULL;
}

static profdb_error *set_figures(const struct chains *chains, struct row *row)
{
    const struct running_sum *before = &chains->sums[row->first];
    const struct running_sum *after = &chains->sums[row->end];
    int64_t figures[FIGURES];
    for (size_t i = 0; i < FIGURES; i++) {
        figures[i] = PROFDB_UNKNOWN;
        if (after->known[i] > before->known[i] &&
            __builtin_sub_overflow(after->sum[i], before->sum[i], &figures[i]))
            return profdb_number_overflow();
    }
    row->base.marked.figures = (struct profdb_figures){figures[0], figures[1], figures[2]};
    return NULL;
}

/* Adds a row for each label that the chains in a range have at this distance from their start. */
static profdb_error *add_rows(struct chains *chains, uint32_t first, uint32_t end,
                              uint32_t distance)
{
    const struct profdb_tree *tree = &chains->tree;
    while (first < end) {
        uint32_t label = label_above(tree, chains->shortcuts, chains->order[first], distance);
        struct row row = {.base.label = label, .first = first++};
        for (uint32_t high = end; first < high;) {
            uint32_t middle = first + (high - first) / 2;
            if (label_above(tree, chains->shortcuts, chains->order[middle], distance) == label)
                first = middle + 1;
            else
                high = middle;
        }
        row.end = first;
        if (label != PROFDB_NONE) {
            PROFDB_TRY(set_figures(chains, &row));
            PROFDB_TRY(profdb_profile_add(&chains->profile, &row.base));
        }
    }
    return NULL;
}

static profdb_error *add_callers(struct profdb_row_list *list, void *parent)
{
    const struct row *row = parent;
    return add_rows((struct chains *)list, row->first, row->end, row->base.depth + 1);
}

profdb_error *profdb_answer_callers(struct profdb_question *question, profdb_result **result)
{
    if (!question->selector)
        return PROFDB_BAD_USAGE("callers needs a selector; name a function, file or library");
    if (question->query.flat)
        return profdb_answer_flat_callers(question, result);
    if (question->dataset.kind == PROFDB_RUN_GRAPH)
        return profdb_graph_answer_callers(question, result);
    PROFDB_AUTO(chains) struct chains *chains = NULL;
    PROFDB_TRY(PROFDB_NEW(chains));
    struct profdb_tree *tree = &chains->tree;
    PROFDB_TRY(profdb_tree_build(question, PROFDB_TREE_CALLERS, tree));
    PROFDB_TRY(sort_chains(tree, &chains->order));
    PROFDB_TRY(PROFDB_ALLOCATE(chains->shortcuts, tree->nodes.count));
    PROFDB_TRY(PROFDB_ALLOCATE(chains->sums, tree->nodes.count));
    set_shortcuts(tree, chains->shortcuts);
    PROFDB_TRY(keep_selected(tree, chains));

    profdb_profile_init(&chains->profile, &tree->labels, PROFDB_PROFILE_CALLERS,
                        sizeof(struct row));
    chains->profile.list.expand = add_callers;
    PROFDB_TRY(add_rows(chains, 0, chains->count, 0));
    PROFDB_TRY(profdb_profile_result(&chains->profile, tree->total, result));
    profdb_result_stream(*result, (struct profdb_stream){profdb_row_list_next, free_chains,
                                                         .context = PROFDB_MOVE(chains)});
    return NULL;
}
