/* The source that adds single calls up, for reports that show only stacks and their costs.
 *
 * The scan finds the few calls that the question treats by their times or attributes. Each is a
 * marked node of a sum tree, and the ranges of ids between them are added up beneath those nodes.
 * The walk then rewrites one frame for each node, and not one for each call.
 *
 * The scan cannot tell what a call inherits. So the calls that have such a key are marked too, and
 * the walk decides conditions on it, as it does those on names.
 */
#include "query/source/marks.h"
#include "query/source/range_sums.h"
#include "query/source/source.h"

enum {
    MOST_TREE_BYTES = 16 << 20 /* a larger tree is given to the walk, and another is begun */
};

struct open_call {
    struct profdb_found_call call;
    uint32_t node;
    bool in_scope; /* it or a caller has the mark that can start the scope */
};

struct aggregate_source {
    struct profdb_frame_source base;
    const struct profdb_question *question;
    struct profdb_scan scan;
    uint32_t scope_mark;                    /* 0 if every call may be in the scope */
    uint32_t marks_in_scope, marks_outside; /* those that matter there */

    PROFDB_ARRAY(struct open_call) open; /* the first stands for the lane; none between lanes */
    int64_t next;                        /* the first call that is not yet dealt with */
    int64_t next_sought; /* calls before it have been looked at, if not dealt with */
    bool ended;

    struct profdb_sum_tree tree;
    struct profdb_range_sums sums;
    struct profdb_intern kinds; /* where marks alone do not tell calls apart */
    struct profdb_buffer kind;

    uint32_t node; /* the latest that was given to the walk, or 0 */
    struct profdb_frame frame;
};

/* ---- Filling the tree ---- */

/* Appends what the call gives to those beneath it, and what marks then cannot say of it: how it
 * fares in each condition. It is taken as a root, which inherits nothing. */
static profdb_error *append_outcomes(struct aggregate_source *source)
{
    const struct profdb_question *question = source->question;
    for (size_t i = 0; i < question->inherited.count; i++)
        profdb_buffer_put(&source->kind,
                          (char)profdb_key_read(question->inherited.items[i], &source->frame).type);
    for (size_t i = 0; i < question->selectors.count; i++) {
        struct profdb_selector *selector = question->selectors.items[i];
        for (size_t j = 0; question->inherited.count && j < selector->conditions.count; j++)
            profdb_buffer_put(&source->kind, (char)profdb_condition_is_met(
                                                 &selector->conditions.items[j], &source->frame));
    }
    return profdb_buffer_check(&source->kind);
}

/* Calls of one kind are alike to every selector, and to `split`. */
static profdb_error *find_kind(struct aggregate_source *source,
                               const struct profdb_found_call *call, uint32_t *kind)
{
    const struct profdb_question *question = source->question;
    *kind = call->marks;
    if (!(source->scan.matcher.marks & (PROFDB_MARK_SPLIT | PROFDB_MARK_KEY_HOLDER)))
        return NULL;
    PROFDB_TRY(profdb_scan_describe(&source->scan, call, &source->frame));
    source->frame.depth = 0;
    PROFDB_TRY(profdb_question_enter(question, &source->frame));
    profdb_buffer_clear(&source->kind);
    if (profdb_key_is_per_call(&question->split))
        PROFDB_TRY(profdb_key_canonical(&question->split, &source->frame, &source->kind));
    profdb_buffer_append(&source->kind, PROFDB_BYTES(call->marks));
    PROFDB_TRY(append_outcomes(source));
    return profdb_intern_add(&source->kinds, profdb_buffer_text(&source->kind), kind);
}

static profdb_error *find_node(struct aggregate_source *source, struct open_call *open)
{
    uint32_t kind;
    PROFDB_TRY(find_kind(source, &open->call, &kind));
    PROFDB_TRY(
        profdb_sum_tree_marked(&source->tree, open[-1].node, open->call.path, kind, &open->node));
    if (source->tree.nodes.items[open->node].example)
        return NULL;
    PROFDB_TRY(profdb_scan_describe(&source->scan, &open->call, &source->frame));
    return profdb_sum_tree_set_example(&source->tree, open->node, &source->frame);
}

/* Deals with the calls up to `last`, which are all directly in the innermost open context. */
static profdb_error *add_range(struct aggregate_source *source, int64_t last)
{
    const struct open_call *open = &PROFDB_LAST(&source->open);
    const struct profdb_window *window = &source->scan.window;
    int64_t first = MAX(source->next, window->first);
    source->next = MAX(source->next, last + 1);
    last = MIN(last, window->last);
    for (; open->in_scope && first <= last; first += PROFDB_STRIPE_SIZE) {
        int64_t end = MIN(last, first + PROFDB_STRIPE_SIZE - 1);
        PROFDB_TRY(profdb_range_sums_add(&source->sums, first, end, open->node));
        PROFDB_TRY(profdb_scan_note_progress(&source->scan, end));
    }
    return NULL;
}

/* Adds the call's attribute to the node where its range will count it. */
static profdb_error *add_value(struct aggregate_source *source,
                               const struct profdb_found_call *call)
{
    const struct open_call *open = &PROFDB_LAST(&source->open);
    uint32_t node;
    if (!open->in_scope)
        return NULL;
    PROFDB_TRY(profdb_scan_describe(&source->scan, call, &source->frame));
    PROFDB_TRY(profdb_sum_tree_plain(&source->tree, open->node, call->path, &node));
    return profdb_sum_tree_add(&source->tree, node, 0, source->frame.self);
}

static profdb_error *enter(struct aggregate_source *source, const struct profdb_found_call *call)
{
    source->next_sought = call->id + 1;
    if (call->marks == PROFDB_MARK_SUMMED && call->clipped_self == PROFDB_UNKNOWN)
        return add_value(source, call);
    PROFDB_TRY(add_range(source, call->id - 1));
    if (call->marks & PROFDB_MARK_EXCLUDED) {
        source->next = call->last + 1;
        return NULL;
    }
    bool in_scope = PROFDB_LAST(&source->open).in_scope || call->marks & source->scope_mark;
    PROFDB_TRY(PROFDB_PUSH(&source->open, (struct open_call){*call, .in_scope = in_scope}));
    PROFDB_TRY(find_node(source, &PROFDB_LAST(&source->open)));
    if (call->clipped_self == PROFDB_UNKNOWN)
        return source->question->query.sum ? add_value(source, call) : NULL;
    /* What is stored of a clipped call is not its cost here, so it is in no range. */
    source->next = call->id + 1;
    PROFDB_TRY(profdb_scan_describe(&source->scan, call, &source->frame));
    return profdb_sum_tree_add(&source->tree, PROFDB_LAST(&source->open).node, source->frame.calls,
                               source->frame.self);
}

static profdb_error *take_step(struct aggregate_source *source)
{
    struct profdb_scan *scan = &source->scan;
    if (!source->open.count) {
        source->next = source->next_sought = 0;
        source->ended = !PROFDB_TRY_NEXT(profdb_scan_next_lane, scan);
        struct open_call lane = {.call = {.id = -1, .last = scan->window.last},
                                 .in_scope = !source->scope_mark};
        return source->ended ? NULL : PROFDB_PUSH(&source->open, lane);
    }
    const struct open_call *open = &PROFDB_LAST(&source->open);
    uint32_t wanted = open->in_scope ? source->marks_in_scope : source->marks_outside;
    struct profdb_found_call call;
    int64_t first = MAX(source->next, source->next_sought);
    if (first <= open->call.last &&
        PROFDB_TRY_NEXT(profdb_scan_find, scan, first, open->call.last, wanted, &call))
        return enter(source, &call);
    PROFDB_TRY(add_range(source, open->call.last));
    source->open.count--;
    return NULL;
}

static size_t bytes_used(const struct aggregate_source *source)
{
    return profdb_sum_tree_bytes(&source->tree) + source->kinds.bytes.length;
}

/* Begins a tree with the calls that are still open, and fills it. */
static profdb_error *fill_tree(struct aggregate_source *source)
{
    PROFDB_TRY(profdb_sum_tree_clear(&source->tree));
    profdb_intern_cleanup(&source->kinds);
    for (size_t i = 1; i < source->open.count; i++) {
        source->open.items[i].call.list = NULL;
        PROFDB_TRY(find_node(source, &source->open.items[i]));
    }
    for (size_t most = 2 * bytes_used(source) + MOST_TREE_BYTES;
         !source->ended && bytes_used(source) < most;)
        PROFDB_TRY(take_step(source));
    return profdb_range_sums_flush(&source->sums);
}

/* ---- Giving frames ---- */

static profdb_error *next_frame(struct profdb_frame_source *base, enum profdb_descent descent,
                                const struct profdb_frame **frame)
{
    struct aggregate_source *source = (struct aggregate_source *)base;
    if (source->node)
        source->node =
            profdb_sum_tree_successor(&source->tree, source->node, descent != PROFDB_DESCEND_NONE);
    while (!source->node && !source->ended) {
        PROFDB_TRY(fill_tree(source));
        source->node = profdb_sum_tree_successor(&source->tree, 0, true);
    }
    *frame = source->node ? &source->frame : NULL;
    if (source->node)
        profdb_sum_tree_describe(&source->tree, source->node, &source->frame);
    return NULL;
}

static void free_source(struct profdb_frame_source *base)
{
    struct aggregate_source *source = (struct aggregate_source *)base;
    profdb_scan_cleanup(&source->scan);
    free(source->open.items);
    profdb_sum_tree_cleanup(&source->tree);
    profdb_range_sums_cleanup(&source->sums);
    profdb_intern_cleanup(&source->kinds);
    profdb_buffer_cleanup(&source->kind);
    free(source);
}

/* Only a mark that is sure lets the calls beneath an excluded one be skipped. */
static profdb_error *seek_excluded(struct profdb_scan *scan, const struct profdb_selectors *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->by_own_values)
            PROFDB_TRY(profdb_matcher_add(&scan->matcher, list->items[i], NULL,
                                          list->items[i]->inherits ? PROFDB_MARK_HIDDEN
                                                                   : PROFDB_MARK_EXCLUDED));
    return NULL;
}

static profdb_error *choose_marks(struct aggregate_source *source,
                                  struct profdb_aggregate_plan plan)
{
    const struct profdb_question *question = source->question;
    struct profdb_selector *selector = question->selector;
    struct profdb_scan *scan = &source->scan;
    for (size_t i = 0; i < question->under.count; i++) {
        if (question->under.items[i]->by_own_values) {
            source->scope_mark = (uint32_t)PROFDB_MARK_UNDER << i;
            PROFDB_TRY(profdb_matcher_add(&scan->matcher, question->under.items[i], NULL,
                                          source->scope_mark));
        }
    }
    PROFDB_TRY(seek_excluded(scan, &question->exclude));
    PROFDB_TRY(profdb_scan_seek_all(scan, &question->hide, false, PROFDB_MARK_HIDDEN));
    PROFDB_TRY(profdb_scan_seek_keys(scan, PROFDB_MARK_SPLIT));
    /* With nothing else to find, adding up every call costs less than finding those of a name. */
    if (selector && (selector->by_own_values || (scan->matcher.marks && !selector->inherits))) {
        source->scope_mark = PROFDB_MARK_SELECTED;
        PROFDB_TRY(profdb_matcher_add(&scan->matcher, selector, NULL, PROFDB_MARK_SELECTED));
    }
    PROFDB_TRY(profdb_scan_seek_keys(scan, PROFDB_MARK_KEY_HOLDER | PROFDB_MARK_SUMMED));
    source->marks_in_scope = scan->matcher.marks;
    source->marks_outside =
        scan->matcher.marks & ~(PROFDB_MARK_SUMMED | (plan.above ? 0U : PROFDB_MARK_SPLIT));
    /* Then a call with that mark is sure to start the scope, and those beneath it add nothing. */
    if (plan.only_scope && !question->hide.count && !question->inherited.count &&
        question->under.count + !!selector == 1)
        source->marks_in_scope &= ~source->scope_mark;
    return NULL;
}

profdb_error *profdb_aggregate_source_open(const struct profdb_question *question,
                                           struct profdb_aggregate_plan plan,
                                           struct profdb_frame_source **source)
{
    struct aggregate_source *made;
    PROFDB_TRY(PROFDB_NEW(made, .base = {next_frame, free_source}, .question = question,
                          .scan = profdb_scan_of(question), .tree.snapshot = question->snapshot));
    *source = &made->base;
    made->sums = (struct profdb_range_sums){
        .tree = &made->tree,
        .cursor = profdb_stripe_cursor(question->snapshot),
        .column = profdb_metric_self_column(&question->dataset.metric),
        .only_counts = question->query.sum != NULL,
    };
    return choose_marks(made, plan);
}
