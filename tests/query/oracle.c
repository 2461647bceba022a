#include "oracle.h"

#include "base/buffer.h"

#include <stdio.h>

enum {
    MOST_ROWS = 2048,
    LONGEST_LABEL = 32,
};

struct row {
    int parent; /* ABSENT for a root, and in flat reports */
    char label[LONGEST_LABEL];
    int calls, self, total;
    int order;              /* breaks ties before the label does */
    int totals[MOST_CALLS]; /* of its single calls, in a breakdown */
    bool cut;
};

struct sheet {
    const struct history *history;
    const struct problem *problem;
    struct row rows[MOST_ROWS];
    int count;
    int scope_total;
    int shown;
    struct row *others; /* on a second pass: takes what would go to the rows that were cut */
    struct profdb_buffer text;
};

/* ---- Single calls ---- */

static const struct call *call_at(const struct sheet *sheet, int index)
{
    return &sheet->history->calls[index];
}

static bool matches(const struct meaning *meaning, const struct call *call)
{
    return meaning && strstr(meaning->names, functions[call->function].name) &&
           (!meaning->test || meaning->test(call));
}

static bool matches_at_or_above(const struct sheet *sheet, const struct meaning *meaning, int index)
{
    for (; index != ABSENT; index = call_at(sheet, index)->parent)
        if (matches(meaning, call_at(sheet, index)))
            return true;
    return false;
}

static int clipped(const struct problem *problem, const struct call *call)
{
    int start = call->start > problem->from ? call->start : problem->from;
    int end = problem->to && problem->to < call->end ? problem->to : call->end;
    return end > start ? end - start : 0;
}

static bool is_present(const struct sheet *sheet, int index)
{
    const struct problem *problem = sheet->problem;
    const struct call *call = call_at(sheet, index);
    bool starts_within =
        call->start >= problem->from && (!problem->to || call->start < problem->to);
    return (starts_within || clipped(problem, call)) &&
           (!problem->thread || call->thread == problem->thread) &&
           !matches_at_or_above(sheet, problem->exclude[0], index) &&
           !matches_at_or_above(sheet, problem->exclude[1], index);
}

static int self_of(const struct sheet *sheet, int index)
{
    int self = 0;
    for (int i = 0; i < sheet->history->count; i++) {
        const struct call *call = call_at(sheet, i);
        int cost = sheet->problem->cpu ? call->cpu : clipped(sheet->problem, call);
        self += i == index ? cost : call->parent == index ? -cost : 0;
    }
    return self;
}

static bool is_hidden(const struct sheet *sheet, int index)
{
    return matches(sheet->problem->hide[0], call_at(sheet, index)) ||
           matches(sheet->problem->hide[1], call_at(sheet, index));
}

static bool is_selected(const struct sheet *sheet, int index)
{
    const struct problem *problem = sheet->problem;
    for (int i = 0; i < 2; i++)
        if (problem->under[i] && !matches_at_or_above(sheet, problem->under[i], index))
            return false;
    return !is_hidden(sheet, index) &&
           (!problem->selector || matches(problem->selector, call_at(sheet, index)));
}

static int total_of(const struct sheet *sheet, int index)
{
    int total = 0;
    for (int i = index; i < sheet->history->count; i++)
        for (int at = i; at != ABSENT; at = call_at(sheet, at)->parent)
            if (at == index && is_present(sheet, i))
                total += self_of(sheet, i);
    return total;
}

/* Empty where the call has none. */
static void write_value(enum key key, const struct call *call, char *value)
{
    const char *library = functions[call->function].library;
    *value = '\0';
    if (key == KEY_N && call->n != ABSENT)
        sprintf(value, "%d", call->n);
    else if (key == KEY_TAG && call->tag != ABSENT)
        sprintf(value, "%c", call->tag);
    else if (key == KEY_LIBRARY && library)
        sprintf(value, "%s", library);
}

static void write_label(const struct problem *problem, const struct call *call, char *label)
{
    static const char *const keys[KEYS] = {"", "n", "in.tag", "library"};
    const struct function *function = &functions[call->function];
    const char *names[] = {function->name, function->file, function->library};
    char value[12];
    write_value(problem->key, call, value);
    int length = sprintf(label, "%s", names[problem->by] ? names[problem->by] : "(unknown)");
    if (*value)
        sprintf(label + length, "[%s=%s]", keys[problem->key], value);
}

/* ---- Stacks ---- */

struct stack {
    int calls[MOST_CALLS]; /* outermost first, without those that are hidden */
    int count;
    int first, last; /* the outermost and innermost that are selected; ABSENT if none is */
};

static struct stack stack_of(const struct sheet *sheet, int index)
{
    struct stack stack = {.first = ABSENT, .last = ABSENT};
    for (int i = 0; i <= index; i++) {
        int at = index;
        while (at > i)
            at = call_at(sheet, at)->parent;
        if (at != i || is_hidden(sheet, i))
            continue;
        if (is_selected(sheet, i)) {
            stack.first = stack.first == ABSENT ? stack.count : stack.first;
            stack.last = stack.count;
        }
        stack.calls[stack.count++] = i;
    }
    return stack;
}

/* Gives the labels of frames `from` to `to`, merged and folded, and says how many there are. */
static int rewrite(const struct sheet *sheet, const struct stack *stack, int from, int to,
                   char labels[][LONGEST_LABEL])
{
    const struct problem *problem = sheet->problem;
    int count = 0;
    for (int i = from; i <= to; i++) {
        write_label(problem, call_at(sheet, stack->calls[i]), labels[count]);
        int same = problem->fold ? 0 : problem->by && count ? count - 1 : count;
        while (strcmp(labels[same], labels[count]) != 0)
            same++;
        count = same + 1;
    }
    return count;
}

/* Whether the frame at `place` counts as a call. */
static bool is_entry(const struct sheet *sheet, const struct stack *stack, int place, bool upward)
{
    if (sheet->problem->by == PROFDB_BY_FUNCTION || place == stack->first ||
        (upward && !is_selected(sheet, stack->calls[place - 1])))
        return true;
    char label[LONGEST_LABEL], above[LONGEST_LABEL];
    write_label(sheet->problem, call_at(sheet, stack->calls[place]), label);
    write_label(sheet->problem, call_at(sheet, stack->calls[place - 1]), above);
    return strcmp(label, above) != 0;
}

/* ---- Adding up ---- */

/* On the second pass, NULL for a row that is shown. */
static struct row *row_for(struct sheet *sheet, int parent, const char *label)
{
    struct row *row = sheet->rows;
    while (row < sheet->rows + sheet->count &&
           (row->parent != parent || strcmp(row->label, label) != 0))
        row++;
    if (row == sheet->rows + sheet->count) {
        assert_in_range(++sheet->count, 1, MOST_ROWS - 1);
        row->parent = parent;
        snprintf(row->label, sizeof row->label, "%s", label);
    }
    return !sheet->others ? row : row->cut ? sheet->others : NULL;
}

static bool is_new(struct row *const *rows, int count)
{
    for (int i = 0; i < count; i++)
        if (rows[i] == rows[count])
            return false;
    return rows[count] != NULL;
}

static void add_to_profile(struct sheet *sheet, int index, const struct stack *stack)
{
    enum report report = sheet->problem->report;
    bool upward = report == CALLERS || report == FLAT_CALLERS;
    bool is_tree = report == TREE || report == CALLERS;
    char labels[MOST_CALLS + 1][LONGEST_LABEL];
    int end = upward ? stack->last : stack->count - 1;
    int count = rewrite(sheet, stack, upward ? 0 : stack->first, end, labels);
    int cost = self_of(sheet, index);
    struct row *rows[MOST_CALLS];
    for (int i = 0; i < count; i++) {
        rows[i] = row_for(sheet, is_tree && i ? (int)(rows[i - 1] - sheet->rows) : ABSENT,
                          labels[upward ? count - 1 - i : i]);
        if (is_new(rows, i))
            rows[i]->total += cost;
        if (upward ? is_new(rows, i) : rows[i] && i == count - 1) {
            rows[i]->self += end == stack->count - 1 ? cost : 0;
            rows[i]->calls += stack->calls[end] == index && is_entry(sheet, stack, end, upward);
        }
    }
}

/* A breakdown has a row for each value, and `calls` one for each call. */
static void add_to_selected(struct sheet *sheet, int index, const struct stack *stack)
{
    struct row *rows[MOST_CALLS];
    int cost = self_of(sheet, index);
    for (int i = 0; i < stack->count; i++) {
        const struct call *call = call_at(sheet, stack->calls[i]);
        char label[LONGEST_LABEL];
        write_value(sheet->problem->key, call, label);
        if (sheet->problem->report == CALLS)
            sprintf(label, "%d", (int)call->id);
        rows[i] = is_selected(sheet, stack->calls[i]) ? row_for(sheet, ABSENT, label) : NULL;
        if (is_new(rows, i))
            rows[i]->total += cost;
        if (rows[i] && i == stack->count - 1)
            rows[i]->self += cost;
        if (rows[i] && stack->calls[i] == index)
            rows[i]->totals[rows[i]->calls++] = total_of(sheet, index);
        if (rows[i] && sheet->problem->report == CALLS)
            rows[i]->order = (int)call->id;
    }
}

static void add_up(struct sheet *sheet)
{
    sheet->scope_total = 0;
    for (int i = 0; i < sheet->history->count; i++) {
        struct stack stack = stack_of(sheet, i);
        if (!is_present(sheet, i) || stack.first == ABSENT)
            continue;
        sheet->scope_total += self_of(sheet, i);
        if (sheet->problem->report >= BREAKDOWN)
            add_to_selected(sheet, i, &stack);
        else
            add_to_profile(sheet, i, &stack);
    }
}

/* ---- Writing ---- */

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct problem *problem = context;
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    enum profdb_sort sort = problem->sort;
    if (sort == PROFDB_SORT_DEFAULT)
        sort = problem->report == TOP ? PROFDB_SORT_SELF : PROFDB_SORT_TOTAL;
    const int by_sort[] = {0, b->total - a->total, b->self - a->self, b->calls - a->calls};
    const int orders[] = {by_sort[sort], a->order - b->order, by_sort[1], by_sort[2], by_sort[3]};
    for (size_t i = 0; i < PROFDB_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(a->label, b->label);
}

static int compare_integers(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void write_statistics(struct sheet *sheet, struct row *row)
{
    int count = row->calls, sum = 0, *totals = row->totals;
    qsort(totals, (size_t)count, sizeof *totals, compare_integers);
    for (int i = 0; i < count; i++)
        sum += totals[i];
    if (sheet->problem->sampled || !count)
        profdb_buffer_puts(&sheet->text, " -/-/-/-/-/-");
    else
        profdb_buffer_printf(&sheet->text, " %d/%d/%d/%d/%d/%d", totals[0],
                             (2 * sum + count) / (2 * count), totals[(count * 50 + 99) / 100 - 1],
                             totals[(count * 95 + 99) / 100 - 1],
                             totals[(count * 99 + 99) / 100 - 1], totals[count - 1]);
}

static void write_row(struct sheet *sheet, const char *path, struct row *row)
{
    enum report report = sheet->problem->report;
    profdb_buffer_printf(&sheet->text, "%s%s ", sheet->text.length ? ", " : "",
                         report == CALLS && *path == '(' ? "-"
                         : *path                         ? path
                                                         : "(absent)");
    if (report != CALLS)
        profdb_buffer_printf(&sheet->text, "%d/", row->calls);
    profdb_buffer_printf(&sheet->text, "%d/%d", row->self, row->total);
    if (report == BREAKDOWN)
        write_statistics(sheet, row);
}

static void write_children(struct fixture *fixture, struct sheet *sheet, int parent, int depth,
                           const char *above)
{
    const struct problem *problem = sheet->problem;
    struct row *children[MOST_CALLS], others = {0};
    size_t count = 0;
    int cut = 0;
    for (int i = 0; i < sheet->count; i++)
        if (sheet->rows[i].parent == parent)
            children[count++] = &sheet->rows[i];
    qsort_r(children, count, sizeof *children, compare_rows, (void *)problem);
    for (size_t i = 0; i < count; i++) {
        struct row *row = children[i];
        row->cut = row->total * 100 < sheet->scope_total * problem->percent ||
                   (problem->depth && depth >= problem->depth) ||
                   (problem->limit && sheet->shown >= problem->limit);
        if (row->cut) {
            cut++;
            others.calls += row->calls;
            others.self += problem->report == TREE ? row->total : row->self;
            others.total += row->total;
            continue;
        }
        const char *path = format_text(fixture, "%s%s", above, row->label);
        sheet->shown++;
        write_row(sheet, path, row);
        write_children(fixture, sheet, (int)(row - sheet->rows), depth + 1,
                       format_text(fixture, "%s%c", path, problem->report == TREE ? '>' : '<'));
    }
    if (cut && problem->report != TREE && problem->report != CALLERS) {
        others = (struct row){0};
        sheet->others = &others;
        add_up(sheet);
        sheet->others = NULL;
    }
    if (cut)
        write_row(sheet, format_text(fixture, "%s(others: %d)", above, cut), &others);
}

static bool has_ties(const struct sheet *sheet)
{
    for (int i = 0; i < sheet->count; i++)
        for (int j = 0; j < i; j++)
            if (sheet->rows[i].total == sheet->rows[j].total)
                return true;
    return false;
}

const char *columns_of(enum report report)
{
    if (report == BREAKDOWN)
        return "name calls/self/total min/mean/p50/p95/p99/max";
    return report == CALLS ? "id self/total" : "name calls/self/total";
}

const char *solve(struct fixture *fixture, const struct history *history,
                  const struct problem *problem, int *scope_total)
{
    PROFDB_AUTO(memory) struct sheet *sheet = calloc(1, sizeof *sheet);
    if (!sheet)
        abort();
    sheet->history = history;
    sheet->problem = problem;
    add_up(sheet);
    *scope_total = sheet->scope_total;
    if (problem->report == BREAKDOWN && has_ties(sheet))
        return NULL;
    write_children(fixture, sheet, ABSENT, 0, "");
    const char *text = format_text(fixture, "%s", profdb_buffer_string(&sheet->text));
    profdb_buffer_cleanup(&sheet->text);
    return text;
}
