#include "query/rows/row_list.h"

#include <inttypes.h>

void profdb_row_list_cleanup(struct profdb_row_list *list)
{
    profdb_buffer_cleanup(&list->pending);
    profdb_buffer_cleanup(&list->current);
    profdb_buffer_cleanup(&list->lone_name);
}

static size_t pending_count(const struct profdb_row_list *list)
{
    return list->pending.length / list->row_size;
}

static struct profdb_pending_row *pending_at(const struct profdb_row_list *list, size_t index)
{
    return (struct profdb_pending_row *)(list->pending.data + index * list->row_size);
}

/* Rows of one name are all on the branch. A share is then of the largest. */
static profdb_error *follow_branch(struct profdb_row_list *list, struct profdb_pending_row *row)
{
    struct profdb_cut *cut = list->cut;
    const char *name;
    PROFDB_TRY(list->name(list, row, &name));
    bool is_on_branch = !strcmp(name, cut->branch[row->depth]);
    row->pinned |= is_on_branch;
    row->too_small = true;
    int64_t total = imaxabs(profdb_number_or_zero(row->marked.figures.total));
    if (is_on_branch && row->depth + 1 == cut->branch_length && total >= list->branch_total)
        profdb_cut_set_total(cut, list->branch_total = total);
    return NULL;
}

profdb_error *profdb_row_list_add(struct profdb_row_list *list, struct profdb_pending_row *row)
{
    row->depth = list->depth;
    if (row->depth < list->cut->branch_length)
        PROFDB_TRY(follow_branch(list, row));
    row->too_small &= !row->pinned;
    profdb_buffer_write(&list->pending, row, list->row_size);
    return profdb_buffer_check(&list->pending);
}

int profdb_row_list_compare(const void *a, const void *b, void *context)
{
    const struct profdb_row_list *list = context;
    const struct profdb_pending_row *left = a, *right = b;
    int order = left->too_small - right->too_small;
    if (!order)
        order = profdb_figures_compare(&left->marked.figures, &right->marked.figures, list->sort);
    return order ? order : list->break_tie(list, a, b);
}

static int compare_reversed(const void *a, const void *b, void *list)
{
    return profdb_row_list_compare(b, a, list);
}

static void sort_from(struct profdb_row_list *list, size_t first)
{
    list->sorted = pending_count(list);
    if (list->sorted - first > 1)
        qsort_r(pending_at(list, first), list->sorted - first, list->row_size, compare_reversed,
                list);
}

/* Moves the rows from `first` on out of `pending`. */
static void drop_from(struct profdb_row_list *list, size_t first)
{
    profdb_buffer_truncate(&list->pending, first * list->row_size);
    list->sorted = first;
}

static bool is_kept(struct profdb_row_list *list, const struct profdb_pending_row *row)
{
    return row->pinned ||
           (!row->too_small && list->given < list->cut->limit && row->depth < list->cut->depth &&
            (!list->admit || list->admit(list, row)));
}

/* Once a row is cut, so are its later siblings, but any that are pinned go before the others row.
 * Gives the index of the last sibling. */
static size_t cut_siblings(struct profdb_row_list *list)
{
    size_t first = pending_count(list);
    uint32_t depth = pending_at(list, first - 1)->depth;
    bool any_pinned = false;
    for (; first && pending_at(list, first - 1)->depth == depth; first--) {
        struct profdb_pending_row *sibling = pending_at(list, first - 1);
        sibling->too_small = !sibling->pinned;
        any_pinned |= sibling->pinned;
    }
    if (any_pinned)
        sort_from(list, first);
    return first;
}

/* Gives the one row that was cut, which is the last pending, unless it has children. Then it gives
 * the name that the others row should have. */
static profdb_error *give_lone_row(struct profdb_row_list *list, struct profdb_value *values,
                                   const char **others)
{
    size_t count = pending_count(list);
    struct profdb_pending_row *current =
        memcpy(list->current.data, pending_at(list, count - 1), list->row_size);
    list->depth = current->depth + 1;
    if (list->expand)
        PROFDB_TRY(list->expand(list, current));
    bool is_leaf = pending_count(list) == count;
    drop_from(list, count);
    PROFDB_TRY(list->write(list, current, NULL, values));
    *others = NULL;
    if (is_leaf)
        return NULL;
    while (values->type != PROFDB_TEXT)
        values++;
    profdb_buffer_clear(&list->lone_name);
    profdb_buffer_printf(&list->lone_name, "%s …", values->text);
    *others = list->lone_name.data;
    return profdb_buffer_check(&list->lone_name);
}

/* Gives one row for those from `first` on. */
static profdb_error *give_others(struct profdb_row_list *list, size_t first,
                                 struct profdb_value *values)
{
    size_t count = pending_count(list) - first;
    const char *name = profdb_cut_others_name(&list->others_name, (int64_t)count);
    if (count == 1 && (!list->admit || list->admit(list, pending_at(list, first))))
        PROFDB_TRY(give_lone_row(list, values, &name));
    if (name) {
        struct profdb_pending_row *others = memset(list->current.data, 0, list->row_size);
        PROFDB_TRY(list->merge(list, pending_at(list, first), count, others));
        others->depth = pending_at(list, first)->depth;
        PROFDB_TRY(list->write(list, others, name, values));
    }
    drop_from(list, first);
    return NULL;
}

profdb_error *profdb_row_list_next(void *context, struct profdb_streamed_row *row)
{
    struct profdb_row_list *list = context;
    size_t count = pending_count(list);
    if ((row->ended = !count))
        return NULL;
    PROFDB_TRY(profdb_task_poll(list->task));
    if (!profdb_buffer_reserve(&list->current, list->row_size))
        return profdb_error_no_memory();
    sort_from(list, list->sorted);

    const struct profdb_pending_row *next = pending_at(list, count - 1);
    bool kept = is_kept(list, next);
    size_t first = kept ? count - 1 : cut_siblings(list);
    if (!kept && !next->pinned) {
        row->last_sibling = true;
        return give_others(list, first, row->values);
    }
    struct profdb_pending_row *current = memcpy(list->current.data, next, list->row_size);
    drop_from(list, count - 1);
    row->last_sibling = count == 1 || pending_at(list, count - 2)->depth != current->depth;
    list->given++;
    list->depth = current->depth + 1;
    if (list->expand)
        PROFDB_TRY(list->expand(list, current));
    return list->write(list, current, NULL, row->values);
}

profdb_error *profdb_row_list_append(struct profdb_row_list *list, profdb_result *result)
{
    return profdb_result_append_stream(
        result, (struct profdb_stream){.next = profdb_row_list_next, .context = list});
}
