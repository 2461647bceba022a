#include "oracle.h"

#include "base/intern.h"

#include <inttypes.h>

enum {
    DEEPEST = 64
};

/* A cost that was not recorded. It sorts last. */
#define NO_COST INT64_MIN

const char *const key_names[KEYS] = {NULL, "n", "in.tag", "^n", "@thread", "library", "serial"};

/* What the problem makes of one call. */
struct fact {
    bool under[2]; /* it or a caller matches */
    bool excluded; /* likewise */
    bool present, hidden, selected, in_scope;
    int within; /* one more than the nearest call at or above it that matches `within` */
    bool repeated;
    uint32_t label;
    int depth;           /* in an export */
    int64_t self, total; /* before any frame is hidden */
};

struct row {
    int parent, first_child, next_sibling; /* ABSENT where there is none */
    uint32_t label;
    int call; /* the one that it stands for, in `calls` */
    int64_t calls, self, total;
    PROFDB_ARRAY(int64_t) totals; /* of its single calls, in a breakdown */
    int last_added;               /* one more than the latest call whose cost is in its total */
    bool cut;
};

enum {
    OTHERS, /* on a second pass, this row takes what would go to the rows that were cut */
    ROOT,   /* the parent of a tree's roots, and of all rows of a flat report */
};

struct sheet {
    const struct history *history;
    const struct problem *problem;
    struct fact *facts;
    PROFDB_ARRAY(struct function) functions;
    struct profdb_intern labels;
    struct profdb_map label_by_call; /* by its function and its value */
    PROFDB_ARRAY(struct row) rows;
    struct profdb_map row_by_label; /* by its parent and its label */
    bool second_pass;
    int64_t scope_total;
    int shown;
    struct profdb_buffer *text, path;
};

static void profdb_sheet_cleanup(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->rows.count; i++)
        free(sheet->rows.items[i].totals.items);
    free(sheet->rows.items);
    free(sheet->facts);
    free(sheet->functions.items);
    profdb_intern_cleanup(&sheet->labels);
    profdb_map_cleanup(&sheet->label_by_call);
    profdb_map_cleanup(&sheet->row_by_label);
    profdb_buffer_cleanup(&sheet->path);
}

static void add(int64_t *sum, int64_t cost)
{
    if (cost != NO_COST)
        *sum = (*sum == NO_COST ? 0 : *sum) + cost;
}

/* ---- Single calls ---- */

static const struct call *call_at(const struct sheet *sheet, int index)
{
    return &sheet->history->calls[index];
}

static const struct function *function_of(struct sheet *sheet, const struct call *call)
{
    while (sheet->functions.count <= (size_t)call->function)
        assert_ok(PROFDB_PUSH(&sheet->functions, function_at((int)sheet->functions.count)));
    return &sheet->functions.items[call->function];
}

static bool matches(struct sheet *sheet, const struct meaning *meaning, const struct call *call)
{
    return meaning &&
           (!meaning->names || strchr(meaning->names, *function_of(sheet, call)->name)) &&
           (!meaning->test || meaning->test(call));
}

static int clipped(const struct problem *problem, const struct call *call)
{
    int end = problem->to ? MIN(problem->to, call->end) : call->end;
    return MAX(end - MAX(call->start, problem->from), 0);
}

static int64_t in_proportion(int64_t cost, int64_t part, int64_t whole)
{
    return part < whole ? cost * part / whole : cost;
}

static void match_selectors(struct sheet *sheet, int index)
{
    const struct problem *problem = sheet->problem;
    const struct call *call = call_at(sheet, index);
    struct fact *fact = &sheet->facts[index];
    if (call->parent != ABSENT)
        *fact = sheet->facts[call->parent];
    fact->hidden = false;
    for (int i = 0; i < 2; i++) {
        fact->under[i] |= !problem->under[i] || matches(sheet, problem->under[i], call);
        fact->excluded |= matches(sheet, problem->exclude[i], call);
        fact->hidden |= matches(sheet, problem->hide[i], call);
    }
    fact->selected = fact->under[0] && fact->under[1] && !fact->hidden &&
                     (!problem->selector || matches(sheet, problem->selector, call));
    fact->in_scope |= fact->selected;
    fact->within = matches(sheet, problem->within, call) ? index + 1 : fact->within;
    fact->total = NO_COST;
}

/* Sums over the direct children of a call, or over the nearest calls that have a CPU time. */
struct beneath {
    int wall, clipped, cpu;
    bool in_window;
};

static void measure(struct sheet *sheet, int index, struct beneath *all)
{
    const struct problem *problem = sheet->problem;
    const struct call *call = call_at(sheet, index);
    struct fact *fact = &sheet->facts[index];
    const struct beneath *own = &all[index];
    int wall = call->end - call->start, inside = clipped(problem, call);
    bool in_window = own->in_window || inside ||
                     (call->start >= problem->from && (!problem->to || call->start < problem->to));
    fact->present =
        in_window && !fact->excluded && (!problem->thread || call->thread == problem->thread);
    fact->self = inside - own->clipped;
    if (problem->cpu)
        fact->self = call->cpu == ABSENT
                         ? NO_COST
                         : in_proportion(call->cpu - own->cpu, fact->self, wall - own->wall);
    if (problem->sum)
        fact->self = *problem->sum == 'n' ? MAX(call->n, 0)
                     : call->integers     ? -1 - call->start % 2
                                          : 0;
    if (fact->present)
        add(&fact->total, fact->self);
    if (call->parent == ABSENT)
        return;
    add(&sheet->facts[call->parent].total, fact->total);
    struct beneath *caller = &all[call->parent];
    caller->wall += wall;
    caller->clipped += inside;
    caller->cpu += call->cpu == ABSENT ? own->cpu : call->cpu;
    caller->in_window |= in_window;
}

static int number_of(const struct call *call, enum key key)
{
    return (int[KEYS]){ABSENT,       call->n, call->tag,   call->inherited_n,
                       call->thread, ABSENT,  call->serial}[key];
}

static bool has_value(struct sheet *sheet, const struct call *call, enum key key)
{
    return key == KEY_LIBRARY ? function_of(sheet, call)->library != NULL
                              : number_of(call, key) != ABSENT;
}

static void write_value(struct sheet *sheet, const struct call *call, enum key key,
                        struct profdb_buffer *label)
{
    if (!has_value(sheet, call, key))
        profdb_buffer_puts(label, "(absent)");
    else if (key == KEY_LIBRARY)
        profdb_buffer_puts(label, function_of(sheet, call)->library);
    else
        profdb_buffer_printf(label, key == KEY_TAG ? "%c" : "%d", number_of(call, key));
}

static void write_label(struct sheet *sheet, const struct call *call, struct profdb_buffer *label)
{
    const struct problem *problem = sheet->problem;
    if (problem->report == BREAKDOWN) {
        write_value(sheet, call, problem->key, label);
        for (int i = 0; i < 2 && problem->more_keys[i]; i++) {
            profdb_buffer_puts(label, ", ");
            write_value(sheet, call, problem->more_keys[i], label);
        }
        return;
    }
    const struct function *function = function_of(sheet, call);
    const char *names[] = {function->name, function->file, function->library};
    profdb_buffer_puts(label, names[problem->by] ?: "(unknown)");
    if (!has_value(sheet, call, problem->key))
        return;
    profdb_buffer_printf(label, "[%s=", key_names[problem->key]);
    write_value(sheet, call, problem->key, label);
    profdb_buffer_put(label, ']');
}

/* The name of the call's row, as a number. In `calls`, each call has a row of its own. */
static uint32_t find_label(struct sheet *sheet, int index)
{
    if (sheet->problem->report >= CALLS && sheet->problem->report != REPEATS)
        return (uint32_t)index;
    const struct call *call = call_at(sheet, index);
    uint64_t key =
        profdb_map_pair((uint32_t)call->function, (uint32_t)number_of(call, sheet->problem->key));
    uint32_t label = profdb_map_get(&sheet->label_by_call, key);
    if (label == PROFDB_NONE || sheet->problem->more_keys[0]) {
        PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
        write_label(sheet, call, &text);
        assert_ok(profdb_intern_add(&sheet->labels, profdb_buffer_text(&text), &label));
        assert_ok(profdb_map_put(&sheet->label_by_call, key, label));
    }
    return label;
}

static void find_facts(struct sheet *sheet)
{
    int count = sheet->history->count;
    PROFDB_AUTO(memory) struct beneath *beneath = calloc((size_t)count, sizeof *beneath);
    sheet->facts = calloc((size_t)count, sizeof *sheet->facts);
    if (!beneath || !sheet->facts)
        abort();
    for (int i = 0; i < count; i++)
        match_selectors(sheet, i);
    for (int i = count; i-- > 0;) {
        measure(sheet, i, beneath);
        if (sheet->facts[i].present)
            sheet->facts[i].label = find_label(sheet, i);
    }
}

/* ---- Stacks ---- */

struct stack {
    int calls[DEEPEST]; /* outermost first, without those that are hidden */
    int count;
    int first, last; /* the outermost and innermost that are selected */
};

/* The call must be in the scope. */
static void find_stack(const struct sheet *sheet, int index, struct stack *stack)
{
    stack->count = stack->first = 0;
    for (int at = index; at != ABSENT; at = call_at(sheet, at)->parent)
        stack->count += !sheet->facts[at].hidden;
    if (stack->count > DEEPEST)
        abort();
    stack->last = ABSENT;
    for (int at = index, place = stack->count; at != ABSENT; at = call_at(sheet, at)->parent) {
        if (!sheet->facts[at].hidden)
            stack->calls[--place] = at;
        if (sheet->facts[at].selected) {
            stack->first = place;
            stack->last = MAX(stack->last, place);
        }
    }
    if (stack->last < 0)
        abort();
}

/* Gives the labels of frames `from` to `to`, merged and folded, and says how many there are. */
static int rewrite(const struct sheet *sheet, const struct stack *stack, int from, int to,
                   uint32_t *labels)
{
    const struct problem *problem = sheet->problem;
    int count = 0;
    for (int i = from; i <= to; i++) {
        labels[count] = sheet->facts[stack->calls[i]].label;
        int same = problem->fold ? 0 : problem->by && count ? count - 1 : count;
        while (labels[same] != labels[count])
            same++;
        count = same + 1;
    }
    return count;
}

/* Whether the frame at `place` counts as a call. */
static bool is_entry(const struct sheet *sheet, const struct stack *stack, int place, bool upward)
{
    if (sheet->problem->by == PROFDB_BY_FUNCTION || place == stack->first)
        return true;
    const struct fact *above = &sheet->facts[stack->calls[place - 1]];
    return (upward && !above->selected) || above->label != sheet->facts[stack->calls[place]].label;
}

/* ---- Adding up ---- */

static void add_row(struct sheet *sheet, int parent, uint32_t label)
{
    struct row row = {parent, ABSENT, ABSENT, label, .self = NO_COST, .total = NO_COST};
    if (parent != ABSENT) {
        row.next_sibling = sheet->rows.items[parent].first_child;
        sheet->rows.items[parent].first_child = (int)sheet->rows.count;
    }
    assert_ok(PROFDB_PUSH(&sheet->rows, row));
}

/* It lasts until the next is asked for. On the second pass, it is NULL for a row that is shown. */
static struct row *row_for(struct sheet *sheet, int parent, uint32_t label)
{
    uint64_t key = profdb_map_pair((uint32_t)parent, label);
    uint32_t index = profdb_map_get(&sheet->row_by_label, key);
    if (index == PROFDB_NONE) {
        index = (uint32_t)sheet->rows.count;
        add_row(sheet, parent, label);
        assert_ok(profdb_map_put(&sheet->row_by_label, key, index));
    }
    struct row *row = &sheet->rows.items[index];
    return !sheet->second_pass ? row : row->cut ? &sheet->rows.items[OTHERS] : NULL;
}

/* Adds a call's self cost to a row's total, and says false if it was there already. */
static bool add_once(const struct sheet *sheet, struct row *row, int index)
{
    if (row->last_added == index + 1)
        return false;
    row->last_added = index + 1;
    add(&row->total, sheet->facts[index].self);
    return true;
}

static void add_to_profile(struct sheet *sheet, int index, const struct stack *stack)
{
    enum report report = sheet->problem->report;
    bool upward = report == CALLERS || report == FLAT_CALLERS;
    uint32_t labels[DEEPEST + 1];
    int end = upward ? stack->last : stack->count - 1;
    int count = rewrite(sheet, stack, upward ? 0 : stack->first, end, labels);
    for (int i = 0, parent = ROOT; i < count; i++) {
        struct row *row = row_for(sheet, parent, labels[upward ? count - 1 - i : i]);
        if (!row)
            continue;
        if (report == TREE || report == CALLERS)
            parent = (int)(row - sheet->rows.items);
        bool is_new = add_once(sheet, row, index);
        if (upward ? is_new : i == count - 1) {
            add(&row->self, end == stack->count - 1 ? sheet->facts[index].self : NO_COST);
            row->calls += stack->calls[end] == index && is_entry(sheet, stack, end, upward);
        }
    }
}

/* A breakdown has a row for each value, and `calls` one for each call. */
static void add_to_selected(struct sheet *sheet, int index, const struct stack *stack)
{
    for (int i = stack->first; i <= stack->last; i++) {
        const struct fact *fact = &sheet->facts[stack->calls[i]];
        struct row *row = fact->selected ? row_for(sheet, ROOT, fact->label) : NULL;
        if (!row)
            continue;
        add_once(sheet, row, index);
        if (i == stack->count - 1)
            add(&row->self, sheet->facts[index].self);
        if (stack->calls[i] != index)
            continue;
        row->call = index;
        row->calls++;
        if (sheet->problem->report == BREAKDOWN && fact->total != NO_COST)
            assert_ok(PROFDB_PUSH(&row->totals, fact->total));
    }
}

static bool is_compared(const struct sheet *sheet, int index, struct profdb_buffer *attrs)
{
    const struct fact *fact = &sheet->facts[index];
    write_attrs(call_at(sheet, index), attrs);
    return fact->present && fact->in_scope && !fact->hidden && attrs->length;
}

static int compare_starts(const void *left, const void *right)
{
    const struct call *a = *(const struct call *const *)left,
                      *b = *(const struct call *const *)right;
    return PROFDB_ORDER(a->run, b->run) ?: PROFDB_ORDER(a->start, b->start) ?: PROFDB_ORDER(a->id, b->id);
}

/* Runs the calls through a cache, in order of time. */
static void find_repeated(struct sheet *sheet)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(const struct call *) calls = {0};
    PROFDB_AUTO(intern) struct profdb_intern cache = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = {0};
    for (int i = 0; i < sheet->history->count; i++)
        assert_ok(PROFDB_PUSH(&calls, call_at(sheet, i)));
    PROFDB_SORT(&calls, compare_starts);
    for (size_t i = 0; i < calls.count; i++) {
        int index = (int)(calls.items[i] - sheet->history->calls);
        size_t before = profdb_intern_count(&cache);
        bool compared = is_compared(sheet, index, &attrs);
        if (compared)
            assert_ok(profdb_intern_printf(&cache, "%d %d %s", calls.items[i]->function,
                                           sheet->facts[index].within, attrs.data));
        sheet->facts[index].repeated = compared && profdb_intern_count(&cache) == before;
    }
}

/* A row's `self` is its number of repeated calls. */
static void add_to_repeats(struct sheet *sheet, int index, const struct stack *stack)
{
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = {0};
    for (int i = stack->first; i < stack->count; i++) {
        const struct fact *fact = &sheet->facts[stack->calls[i]];
        bool is_own = stack->calls[i] == index && is_compared(sheet, index, &attrs);
        struct row *row = is_own || fact->repeated ? row_for(sheet, ROOT, fact->label) : NULL;
        if (!row)
            continue;
        row->calls += is_own;
        add(&row->self, is_own && fact->repeated);
        add(&row->total, 0);
        if (fact->repeated)
            add_once(sheet, row, index);
    }
}

static void add_up(struct sheet *sheet)
{
    enum report report = sheet->problem->report;
    struct stack stack = {0};
    sheet->scope_total = 0;
    for (int i = 0; i < sheet->history->count; i++) {
        if (!sheet->facts[i].present || !sheet->facts[i].in_scope)
            continue;
        find_stack(sheet, i, &stack);
        add(&sheet->scope_total, sheet->facts[i].self);
        if (report == CSV_EXPORT)
            sheet->facts[i].depth = stack.count - 1 - stack.first;
        else if (report == BREAKDOWN || report == CALLS)
            add_to_selected(sheet, i, &stack);
        else if (report == REPEATS)
            add_to_repeats(sheet, i, &stack);
        else if (report != BACKTRACE)
            add_to_profile(sheet, i, &stack);
    }
}

/* ---- Writing ---- */

static const char *label_of(const struct sheet *sheet, const struct row *row)
{
    return profdb_intern_text(&sheet->labels, row->label).data;
}

/* The row's totals must be sorted. */
static int64_t statistic_of(const struct sheet *sheet, const struct row *row,
                            enum profdb_sort column)
{
    int64_t count = (int64_t)row->totals.count, sum = 0, *totals = row->totals.items;
    if (sheet->problem->sampled || !count)
        return NO_COST;
    if (column != PROFDB_SORT_MEAN) {
        int percent = (int[]){0, 0, 50, 95, 99, 100}[column - PROFDB_SORT_MIN];
        return totals[MAX((count * percent + 99) / 100, 1) - 1];
    }
    for (int i = 0; i < count; i++)
        sum += totals[i];
    return (2 * sum + (sum < 0 ? -count : count)) / (2 * count);
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sheet *sheet = context;
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    enum profdb_sort sort = sheet->problem->sort;
    if (sort == PROFDB_SORT_DEFAULT)
        sort = sheet->problem->report == TOP ? PROFDB_SORT_SELF : PROFDB_SORT_TOTAL;
    const int by_sort[] = {0, PROFDB_ORDER(b->total, a->total), PROFDB_ORDER(b->self, a->self),
                           PROFDB_ORDER(b->calls, a->calls)};
    int order = sort < PROFDB_SORT_MIN
                    ? by_sort[sort]
                    : PROFDB_ORDER(statistic_of(sheet, b, sort), statistic_of(sheet, a, sort));
    if (order)
        return order;
    if (sheet->problem->report == CALLS)
        return PROFDB_ORDER(call_at(sheet, a->call)->id, call_at(sheet, b->call)->id);
    return by_sort[1] ?: by_sort[2] ?: by_sort[3] ?: strcmp(label_of(sheet, a), label_of(sheet, b));
}

static void write_cost(struct sheet *sheet, int64_t cost, const char *after)
{
    if (cost == NO_COST)
        profdb_buffer_printf(sheet->text, "-%s", after);
    else
        profdb_buffer_printf(sheet->text, "%" PRId64 "%s", cost, after);
}

static void write_statistics(struct sheet *sheet, struct row *row)
{
    PROFDB_SORT(&row->totals, profdb_compare_integers);
    profdb_buffer_put(sheet->text, ' ');
    for (enum profdb_sort column = PROFDB_SORT_MIN; column <= PROFDB_SORT_MAX; column++)
        write_cost(sheet, statistic_of(sheet, row, column), column < PROFDB_SORT_MAX ? "/" : "");
}

static void write_call(struct sheet *sheet, const struct call *call)
{
    PROFDB_AUTO(buffer) struct profdb_buffer attrs = {0};
    write_attrs(call, &attrs);
    int depth = 0;
    for (int at = call->parent; at != ABSENT; at = call_at(sheet, at)->parent)
        depth++;
    write_cost(sheet, depth ? call_at(sheet, call->parent)->id : NO_COST, " ");
    profdb_buffer_printf(sheet->text, "%d %" PRId64 " %d %d %s ", depth, call->id,
                         MAX(call->start, sheet->problem->from), clipped(sheet->problem, call),
                         attrs.length ? attrs.data : "-");
}

/* The row's name must be at the end of `path`. */
static void write_row(struct sheet *sheet, struct row *row, bool is_others)
{
    enum report report = sheet->problem->report;
    profdb_buffer_puts(sheet->text, sheet->text->length ? ", " : "");
    if (report != CALLS)
        profdb_buffer_printf(sheet->text, "%s %" PRId64 "/", sheet->path.data, row->calls);
    else if (is_others)
        profdb_buffer_printf(sheet->text, "- - - - - - %s ", sheet->path.data);
    else {
        write_call(sheet, call_at(sheet, row->call));
        profdb_buffer_printf(sheet->text, "%s ", sheet->path.data);
    }
    write_cost(sheet, row->self, "/");
    write_cost(sheet, row->total, "");
    if (report == BREAKDOWN)
        write_statistics(sheet, row);
}

static bool is_cut(const struct sheet *sheet, const struct row *row, int depth)
{
    const struct problem *problem = sheet->problem;
    int64_t total = row->total == NO_COST ? 0 : imaxabs(row->total);
    return total * 100 < imaxabs(sheet->scope_total) * problem->percent || total < problem->least ||
           (problem->depth && depth >= problem->depth) ||
           (problem->limit && sheet->shown >= problem->limit);
}

static void write_children(struct sheet *sheet, const struct row *parent, int depth)
{
    enum report report = sheet->problem->report;
    PROFDB_AUTO(array) PROFDB_ARRAY(struct row *) children = {0};
    for (int i = parent->first_child; i != ABSENT; i = sheet->rows.items[i].next_sibling) {
        PROFDB_SORT(&sheet->rows.items[i].totals, profdb_compare_integers);
        assert_ok(PROFDB_PUSH(&children, &sheet->rows.items[i]));
    }
    PROFDB_SORT_WITH(&children, compare_rows, sheet);
    struct row others = {.self = NO_COST, .total = NO_COST};
    size_t above = sheet->path.length;
    int cut = 0, kept = 0;
    bool is_flat = report != TREE && report != CALLERS;
    for (size_t i = 0; is_flat && i < children.count; i++)
        kept += !is_cut(sheet, children.items[i], depth);
    kept = MIN(kept, sheet->problem->limit ?: kept);
    /* These two reports keep their order where a lone row is not cut. */
    bool shows_all = (report == BREAKDOWN || report == CALLS) && (size_t)kept + 1 == children.count;
    struct row *last_cut = NULL;
    for (size_t i = 0; i < children.count; i++) {
        struct row *row = children.items[i];
        if ((row->cut = !shows_all && is_cut(sheet, row, depth))) {
            cut++;
            last_cut = row;
            others.calls += row->calls;
            add(&others.self, report == TREE ? row->total : row->self);
            add(&others.total, row->total);
            continue;
        }
        sheet->shown++;
        profdb_buffer_puts(&sheet->path, report == CALLS
                                             ? function_of(sheet, call_at(sheet, row->call))->name
                                             : label_of(sheet, row));
        write_row(sheet, row, false);
        profdb_buffer_put(&sheet->path, report == TREE ? '>' : '<');
        write_children(sheet, row, depth + 1);
        profdb_buffer_truncate(&sheet->path, above);
    }
    if (!last_cut)
        return;
    if (cut == 1) {
        bool is_leaf = last_cut->first_child == ABSENT;
        profdb_buffer_printf(&sheet->path, "%s%s", label_of(sheet, last_cut), is_leaf ? "" : " …");
        write_row(sheet, is_leaf ? last_cut : &others, !is_leaf);
        return;
    }
    if (is_flat) {
        sheet->second_pass = true;
        add_up(sheet);
    }
    profdb_buffer_printf(&sheet->path, "(others: %d)", cut);
    write_row(sheet, is_flat ? &sheet->rows.items[OTHERS] : &others, true);
}

/* The stack of the selected call with the greatest total, or with the least id among several. */
static void write_backtrace(struct sheet *sheet)
{
    const struct fact *facts = sheet->facts;
    int best = ABSENT;
    for (int i = 0; i < sheet->history->count; i++)
        if (facts[i].present && facts[i].selected &&
            (best == ABSENT ||
             (PROFDB_ORDER(facts[i].total, facts[best].total)
                  ?: PROFDB_ORDER(call_at(sheet, best)->id, call_at(sheet, i)->id)) > 0))
            best = i;
    for (int at = best; at != ABSENT; at = call_at(sheet, at)->parent)
        if (!facts[at].hidden)
            profdb_buffer_printf(sheet->text, "%s%" PRId64, at == best ? "" : ", ",
                                 call_at(sheet, at)->id);
}

static int compare_ids(const void *left, const void *right)
{
    return PROFDB_ORDER((*(const struct call *const *)left)->id,
                        (*(const struct call *const *)right)->id);
}

static void write_export(struct sheet *sheet)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(const struct call *) calls = {0};
    for (int i = 0; i < sheet->history->count; i++)
        if (sheet->facts[i].present && sheet->facts[i].in_scope && !sheet->facts[i].hidden)
            assert_ok(PROFDB_PUSH(&calls, call_at(sheet, i)));
    PROFDB_SORT(&calls, compare_ids);
    for (size_t i = 0; i < calls.count; i++) {
        const struct call *call = calls.items[i];
        int depth = sheet->facts[call - sheet->history->calls].depth, parent = call->parent;
        while (depth && sheet->facts[parent].hidden)
            parent = call_at(sheet, parent)->parent;
        profdb_buffer_printf(sheet->text, "%" PRId64 " %d %d %d ", call->id,
                             MAX(call->start, sheet->problem->from), clipped(sheet->problem, call),
                             depth);
        write_cost(sheet, depth ? call_at(sheet, parent)->id : NO_COST, "\n");
    }
}

static bool has_ties(const struct sheet *sheet)
{
    const struct row *rows = sheet->rows.items;
    for (size_t i = ROOT + 1; i < sheet->rows.count; i++)
        for (size_t j = ROOT + 1; j < i; j++)
            if (rows[i].total == rows[j].total)
                return true;
    return false;
}

const char *columns_of(enum report report)
{
    if (report == BREAKDOWN)
        return "name calls/self/total min/mean/p50/p95/p99/max";
    if (report == CALLS)
        return "parent depth id start duration attrs name self/total";
    if (report == REPEATS)
        return "name calls/repeated/total";
    return report == BACKTRACE ? "id" : "name calls/self/total";
}

bool solve(const struct history *history, const struct problem *problem, struct profdb_buffer *text,
           int64_t *scope_total)
{
    PROFDB_AUTO(sheet) struct sheet sheet = {history, problem, .text = text};
    add_row(&sheet, ABSENT, 0);
    add_row(&sheet, ABSENT, 0);
    find_facts(&sheet);
    if (problem->report == REPEATS)
        find_repeated(&sheet);
    add_up(&sheet);
    *scope_total = sheet.scope_total;
    if (problem->report == BREAKDOWN && has_ties(&sheet))
        return false;
    if (problem->report == BACKTRACE)
        write_backtrace(&sheet);
    else if (problem->report == CSV_EXPORT)
        write_export(&sheet);
    else
        write_children(&sheet, &sheet.rows.items[ROOT], 0);
    return true;
}
