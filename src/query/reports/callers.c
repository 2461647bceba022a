/* The reverse tree, which is never built: it can be quadratic in the size of the forward one.
 *
 * The charged nodes are sorted by their chain of labels read upwards, as in a suffix array. A row
 * of the reverse tree is then one range of them, its figures are a difference of running sums, and
 * its children are found by bisection. So a row costs a few logarithms, however deep the recursion.
 */
#include "query/answers.h"
#include "query/rows/outline.h"

enum {
    FIGURES = 3
};

/* Skew-binary jump pointers, which reach any ancestor in a logarithmic number of steps. */
struct ladder {
    uint32_t level; /* 0 for node 0 */
    uint32_t jump;
};

/* Of calls, self and total, over the charged nodes before some place in the order. */
struct running_sum {
    int64_t sum[FIGURES];
    uint32_t known[FIGURES]; /* terms that were recorded */
};

struct chains {
    struct ladder *ladders; /* by node */
    uint32_t *order;        /* the charged nodes */
    uint32_t count;
    struct running_sum *sums; /* one more than that */
};

static void free_chains(void *state)
{
    struct chains *chains = state;
    if (!chains)
        return;
    free(chains->ladders);
    free(chains->order);
    free(chains->sums);
    free(chains);
}

static void set_ladders(const struct profdb_tree *tree, struct ladder *ladders)
{
    for (size_t node = 1; node < tree->nodes.count; node++) {
        uint32_t parent = tree->nodes.items[node].parent;
        struct ladder above = ladders[parent], far = ladders[above.jump];
        bool even = above.level - far.level == far.level - ladders[far.jump].level;
        ladders[node] = (struct ladder){above.level + 1, even ? far.jump : parent};
    }
}

/* The label `distance` frames above a node; PROFDB_NONE past the root. */
static uint32_t label_above(const struct profdb_tree *tree, const struct ladder *ladders,
                            uint32_t node, uint32_t distance)
{
    if (distance >= ladders[node].level)
        return PROFDB_NONE;
    for (uint32_t level = ladders[node].level - distance; ladders[node].level > level;) {
        uint32_t jump = ladders[node].jump;
        node = ladders[jump].level >= level ? jump : tree->nodes.items[node].parent;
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

/* Gives all the nodes, sorted by as many labels as the cut lets anyone see; NULL if there is no
 * memory. */
static uint32_t *sort_chains(const struct profdb_tree *tree)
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
        return NULL;
    for (uint32_t node = 1; node < count; node++) {
        sorting.order[node] = node;
        sorting.rank[node] = tree->nodes.items[node].label + 1;
        sorting.above[node] = tree->nodes.items[node].parent;
    }
    int64_t sorted_labels = 1;
    do {
        double_ranks(&sorting);
        sorted_labels *= 2;
    } while (sorting.ranks < count && sorted_labels <= tree->labels.question->cut.depth);
    return PROFDB_MOVE(sorting.order);
}

/* ---- Reading rows ---- */

static profdb_error *keep_charged(const struct profdb_tree *tree, struct chains *chains)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct profdb_figures *charge = &tree->nodes.items[chains->order[i]].figures;
        const int64_t terms[FIGURES] = {charge->calls, charge->self, charge->total};
        struct running_sum next = chains->sums[chains->count];
        bool charged = false;
        for (size_t figure = 0; figure < FIGURES; figure++) {
            PROFDB_TRY(profdb_number_add(&next.sum[figure], terms[figure]));
            next.known[figure] += terms[figure] != PROFDB_UNKNOWN;
            charged |= terms[figure] != PROFDB_UNKNOWN;
        }
        if (charged) {
            chains->order[chains->count++] = chains->order[i];
            chains->sums[chains->count] = next;
        }
    }
    return NULL;
}

static profdb_error *prepare(const struct profdb_tree *tree, void **state)
{
    struct chains *chains = *state = calloc(1, sizeof *chains);
    if (!chains)
        return profdb_error_no_memory();
    chains->order = sort_chains(tree);
    chains->ladders = calloc(tree->nodes.count, sizeof *chains->ladders);
    chains->sums = calloc(tree->nodes.count + 1, sizeof *chains->sums);
    if (!chains->order || !chains->ladders || !chains->sums)
        return profdb_error_no_memory();
    set_ladders(tree, chains->ladders);
    return keep_charged(tree, chains);
}

static profdb_error *set_figures(const struct chains *chains, struct profdb_branch *branch)
{
    const struct running_sum *before = &chains->sums[branch->first];
    const struct running_sum *after = &chains->sums[branch->end];
    int64_t figures[FIGURES];
    for (size_t i = 0; i < FIGURES; i++) {
        figures[i] = PROFDB_UNKNOWN;
        if (after->known[i] > before->known[i] &&
            __builtin_sub_overflow(after->sum[i], before->sum[i], &figures[i]))
            return profdb_number_overflow();
    }
    branch->figures = (struct profdb_figures){figures[0], figures[1], figures[2]};
    return NULL;
}

static profdb_error *unfold_callers(const struct profdb_tree *tree, const void *state,
                                    const struct profdb_branch *parent,
                                    struct profdb_branches *children)
{
    const struct chains *chains = state;
    uint32_t distance = parent ? parent->depth + 1 : 0, end = parent ? parent->end : chains->count;
    for (uint32_t first = parent ? parent->first : 0; first < end;) {
        struct profdb_branch child = {
            .label = label_above(tree, chains->ladders, chains->order[first], distance),
            .first = first,
        };
        first++;
        for (uint32_t high = end; first < high;) {
            uint32_t middle = first + (high - first) / 2;
            if (label_above(tree, chains->ladders, chains->order[middle], distance) == child.label)
                first = middle + 1;
            else
                high = middle;
        }
        child.end = first;
        if (child.label != PROFDB_NONE) {
            PROFDB_TRY(set_figures(chains, &child));
            PROFDB_TRY(PROFDB_PUSH(children, child));
        }
    }
    return NULL;
}

profdb_error *profdb_answer_callers(struct profdb_question **question, profdb_result **result)
{
    static const struct profdb_unfolder reverse = {"callers", PROFDB_TREE_CHARGES, prepare,
                                                   free_chains, unfold_callers};
    return profdb_outline_stream(question, &reverse, result);
}
