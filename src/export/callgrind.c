/* The callgrind format, for KCachegrind and callgrind_annotate: an event for each metric.
 *
 *     fn=(1) main
 *     12 20
 *     cfn=(2) f
 *     calls=1 30
 *     12 40
 *
 * Readers take the calls into a function for its total. So, as Valgrind does, frames of f that lie
 * beneath another f are the function f'2, and no total counts recursion twice. And the
 * function (root) makes the calls that have no caller. A run of kind `graph` cannot be split
 * in that way, so its known totals go in comments, for the importer.
 *
 * Counters are unsigned. So a stack with a negative cost is left out of every figure, with a note.
 */
#include "export/job.h"
#include "render/terminal.h"

#include <inttypes.h>

/* A function's number times two, plus one for its frames beneath another of its own. */
typedef uint32_t vertex;

/* A function's own cost, or that of its calls to another. */
struct item {
    vertex caller;
    vertex callee; /* PROFDB_NONE for the caller's own cost */
    int64_t calls;
    size_t costs; /* where they start in the graph's array: one for each metric */
};

/* A function's calls that are beneath no other of its own. */
struct outermost {
    int64_t calls;
    size_t costs;   /* as in an item */
    size_t metrics; /* in which their cost is known */
};

struct graph {
    struct profdb_job *job;
    struct profdb_intern metrics;
    struct profdb_buffer events; /* the header's line for each metric read so far */
    uint32_t metric;             /* being read */
    struct profdb_function_table functions;
    struct profdb_map items_by_pair;
    PROFDB_ARRAY(struct item) items;
    PROFDB_ARRAY(int64_t) costs;
    PROFDB_ARRAY(struct outermost) outermost; /* by function */
    bool has_edges; /* read from a call graph, which cannot tell f from f'2 */
    bool estimated;

    /* For writing. */
    PROFDB_ARRAY(bool) needs_line; /* by function: another differs from it only by its line */
    struct profdb_intern names[3]; /* by enum name_kind */
    struct profdb_buffer name;
};

/* A name that was written before is given by number, and each kind has its own numbers. */
enum name_kind {
    OBJECTS,
    FILES,
    FUNCTIONS
};

static void profdb_callgrind_cleanup(struct graph *graph)
{
    profdb_intern_cleanup(&graph->metrics);
    profdb_buffer_cleanup(&graph->events);
    profdb_function_table_cleanup(&graph->functions);
    profdb_map_cleanup(&graph->items_by_pair);
    free(graph->items.items);
    free(graph->costs.items);
    free(graph->outermost.items);
    free(graph->needs_line.items);
    for (size_t i = 0; i < PROFDB_COUNT(graph->names); i++)
        profdb_intern_cleanup(&graph->names[i]);
    profdb_buffer_cleanup(&graph->name);
}

/* ---- Gathering the graph ---- */

static profdb_error *add_item(struct graph *graph, vertex caller, vertex callee, int64_t calls,
                              int64_t cost)
{
    uint32_t index;
    PROFDB_TRY(profdb_map_number(&graph->items_by_pair, profdb_map_pair(caller, callee), &index));
    if (index == graph->items.count) {
        struct item item = {caller, callee, PROFDB_UNKNOWN, graph->costs.count};
        PROFDB_TRY(PROFDB_EXTEND(&graph->costs, item.costs + profdb_intern_count(&graph->metrics)));
        PROFDB_TRY(PROFDB_PUSH(&graph->items, item));
    }
    struct item *item = &graph->items.items[index];
    if (graph->metric == 0)
        PROFDB_TRY(profdb_number_add(&item->calls, calls));
    return profdb_number_add(&graph->costs.items[item->costs + graph->metric], cost);
}

/* A row of the tree whose descendants are still being read. */
struct open_row {
    vertex at;
    int64_t negative_before; /* what is left out from here to its end must leave its total too */
};

static profdb_error *read_tree(struct graph *graph, profdb_result *tree)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(struct open_row) stack = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) open = {0}; /* by function: frames on the stack */
    int64_t negative = 0; /* the sum of the negative self costs so far */
    for (const struct profdb_row *row;;) {
        PROFDB_TRY(profdb_result_next(tree, &row));
        while (stack.count > (row ? (size_t)row->depth : 0)) {
            struct open_row ended = stack.items[--stack.count];
            open.items[ended.at / 2]--;
            if (stack.count && ended.negative_before != negative)
                PROFDB_TRY(add_item(graph, PROFDB_LAST(&stack).at, ended.at, PROFDB_UNKNOWN,
                                    ended.negative_before - negative));
        }
        if (!row)
            return profdb_job_note_negative(graph->job, tree, negative);
        uint32_t function;
        PROFDB_TRY(profdb_job_add_function(&graph->functions, row, &function));
        PROFDB_TRY(PROFDB_EXTEND(&open, (size_t)function + 1));
        vertex callee = 2 * function + (open.items[function]++ > 0);
        bool left_out = profdb_job_is_negative(row->self);
        PROFDB_TRY(add_item(graph, callee, PROFDB_NONE, row->calls, left_out ? 0 : row->self));
        if (stack.count)
            PROFDB_TRY(add_item(graph, PROFDB_LAST(&stack).at, callee, row->calls, row->total));
        PROFDB_TRY(PROFDB_PUSH(&stack, (struct open_row){callee, negative}));
        PROFDB_TRY(profdb_number_add(&negative, left_out ? row->self : 0));
        graph->estimated |= row->estimated || profdb_job_flag(tree, "self_estimated");
    }
}

static profdb_error *read_entries(struct graph *graph, profdb_result *entries)
{
    vertex entry = 0;
    for (PROFDB_EACH_ROW(row, entries)) {
        const char *relation = profdb_result_value(entries, "relation").text;
        uint32_t function;
        PROFDB_TRY(profdb_job_add_function(&graph->functions, row, &function));
        graph->estimated |= profdb_job_flag(entries, "calls_estimated");
        if (strcmp(relation, "function") == 0) {
            entry = 2 * function;
            PROFDB_TRY(add_item(graph, entry, PROFDB_NONE, row->calls, row->self));
            graph->estimated |= profdb_job_flag(entries, "self_estimated");
        } else if (strcmp(relation, "callee") == 0) {
            int64_t summed = profdb_result_value(entries, "summed").integer;
            PROFDB_TRY(add_item(graph, entry, 2 * function, row->calls, summed));
            graph->estimated |= row->estimated;
        }
    }
    return NULL;
}

static profdb_error *read_outermost(struct graph *graph, const struct profdb_query *query)
{
    PROFDB_AUTO(result) profdb_result *top = NULL;
    PROFDB_TRY(profdb_report_top(graph->job->db, query, &top));
    for (PROFDB_EACH_ROW(row, top)) {
        int64_t calls = profdb_result_value(top, "outermost").integer;
        if (calls <= 0 || row->estimated || row->total == PROFDB_UNKNOWN)
            continue;
        uint32_t function;
        PROFDB_TRY(profdb_job_add_function(&graph->functions, row, &function));
        PROFDB_TRY(PROFDB_EXTEND(&graph->outermost, (size_t)function + 1));
        struct outermost *outermost = &graph->outermost.items[function];
        if (!outermost->metrics++) {
            *outermost = (struct outermost){calls, graph->costs.count, 1};
            PROFDB_TRY(PROFDB_EXTEND(&graph->costs,
                                     outermost->costs + profdb_intern_count(&graph->metrics)));
        }
        graph->costs.items[outermost->costs + graph->metric] = row->total;
    }
    return NULL;
}

/* An event's name is one word of letters, digits and a few signs. */
static void append_event(struct profdb_buffer *out, const char *metric)
{
    for (const char *c = metric; *c; c++) {
        bool letter = (*c | 0x20) >= 'a' && (*c | 0x20) <= 'z';
        profdb_buffer_write(out, letter || profdb_is_digit(*c) || *c == '-' ? c : "_", 1);
    }
}

static profdb_error *read_metric(struct graph *graph)
{
    struct profdb_job *job = graph->job;
    struct profdb_query query = job->query;
    query.metric = profdb_intern_text(&graph->metrics, graph->metric).data;
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(profdb_job_ask(job, graph->has_edges ? profdb_report_graph : profdb_report_tree,
                              &query, &result));
    profdb_buffer_puts(&graph->events, "event: ");
    append_event(&graph->events, query.metric);
    profdb_buffer_puts(&graph->events, " : ");
    profdb_terminal_append(&graph->events, profdb_text_of(query.metric));
    profdb_buffer_puts(&graph->events, " (");
    profdb_terminal_append(&graph->events, profdb_text_of(profdb_result_summary(result)->unit));
    profdb_buffer_puts(&graph->events, ")\n");
    if (!graph->has_edges)
        return read_tree(graph, result);
    PROFDB_TRY(read_entries(graph, result));
    return read_outermost(graph, &query);
}

/* The calls and cost of a function beyond what its callers account for, which (root) makes. */
struct surplus {
    int64_t calls, cost;
    bool counted, called;
};

static profdb_error *add_roots(struct graph *graph, vertex root)
{
    size_t vertices = 2 * graph->functions.all.count;
    PROFDB_AUTO(memory) struct surplus *surpluses = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(surpluses, vertices));
    for (size_t i = 0; i < graph->items.count; i++) {
        const struct item *item = &graph->items.items[i];
        int64_t cost = graph->costs.items[item->costs + graph->metric];
        if (item->caller == root)
            continue;
        struct surplus *caller = &surpluses[item->caller];
        PROFDB_TRY(profdb_number_add(&caller->cost, cost));
        if (item->callee == PROFDB_NONE) {
            caller->counted = item->calls != PROFDB_UNKNOWN;
            PROFDB_TRY(profdb_number_add(&caller->calls, item->calls));
        } else {
            struct surplus *callee = &surpluses[item->callee];
            callee->called = true;
            PROFDB_TRY(profdb_number_add(&callee->cost, -cost));
            PROFDB_TRY(profdb_number_add(&callee->calls, -profdb_number_or_zero(item->calls)));
        }
    }
    for (vertex at = 0; at < vertices; at++) {
        const struct surplus *left = &surpluses[at];
        if (left->counted ? left->calls > 0 : left->called && left->cost > 0)
            PROFDB_TRY(add_item(graph, root, at, left->counted ? left->calls : PROFDB_UNKNOWN,
                                left->cost > 0 ? left->cost : 0));
    }
    return NULL;
}

/* The format knows a function by name, file and object alone, so where two functions differ only
 * by their lines, those go in their names. */
static profdb_error *find_needed_lines(struct graph *graph)
{
    PROFDB_AUTO(function_table) struct profdb_function_table lineless = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) firsts = {0}; /* by number in `lineless` */
    for (uint32_t i = 0, id; i < graph->functions.all.count; i++) {
        struct profdb_identity function = profdb_function_table_get(&graph->functions, i);
        function.line = 0;
        PROFDB_TRY(profdb_function_table_add(&lineless, &function, &id));
        PROFDB_TRY(PROFDB_PUSH(&graph->needs_line, id < firsts.count));
        if (id < firsts.count)
            graph->needs_line.items[firsts.items[id]] = true;
        else
            PROFDB_TRY(PROFDB_PUSH(&firsts, i));
    }
    return NULL;
}

/* ---- Writing it ---- */

static profdb_error *write_header(const struct graph *graph)
{
    struct profdb_job *job = graph->job;
    struct profdb_buffer *out = &job->output.text;
    size_t metrics = profdb_intern_count(&graph->metrics);
    profdb_buffer_puts(out, "# callgrind format\nversion: 1\ncreator: profdb " PROFDB_VERSION "\n");
    bool counted = false;
    for (size_t i = 0; i < graph->items.count; i++)
        counted |= graph->items.items[i].calls != PROFDB_UNKNOWN;
    if (graph->items.count && !counted) {
        profdb_buffer_puts(out, "desc: Calls: not recorded\n");
        PROFDB_TRY(PROFDB_JOB_NOTE(job, "calls were not counted, so each pair of functions has 1"));
    }
    if (graph->has_edges)
        profdb_buffer_puts(out, "desc: Recursion: not marked\n");
    if (graph->estimated)
        profdb_buffer_puts(out, "desc: Costs: estimated\n");
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++) {
        profdb_buffer_puts(out, "desc: Note: ");
        profdb_terminal_append(out, profdb_intern_text(&job->notes, i));
        profdb_buffer_put(out, '\n');
    }
    PROFDB_TRY(profdb_buffer_check(&graph->events));
    profdb_buffer_printf(out, "positions: line\n%sevents:", profdb_buffer_string(&graph->events));
    for (uint32_t i = 0; i < metrics; i++) {
        profdb_buffer_put(out, ' ');
        append_event(out, profdb_intern_text(&graph->metrics, i).data);
    }
    profdb_buffer_puts(out, "\nsummary:");
    for (size_t metric = 0; metric < metrics; metric++) {
        int64_t total = 0;
        for (size_t i = 0; i < graph->items.count; i++) {
            const struct item *item = &graph->items.items[i];
            if (item->callee == PROFDB_NONE)
                PROFDB_TRY(profdb_number_add(&total, graph->costs.items[item->costs + metric]));
        }
        profdb_buffer_printf(out, " %" PRId64, total);
    }
    profdb_buffer_put(out, '\n');
    return NULL;
}

/* Writes "KEY=(7) name" the first time, and "KEY=(7)" after that. */
static profdb_error *write_name(struct graph *graph, const char *key, enum name_kind kind,
                                struct profdb_text name)
{
    struct profdb_buffer *out = &graph->job->output.text;
    struct profdb_text text = name.length ? name : profdb_text_of("???");
    size_t known = profdb_intern_count(&graph->names[kind]);
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&graph->names[kind], text, &id));
    profdb_buffer_printf(out, "%s=(%" PRIu32 ")", key, id + 1);
    if (id == known) {
        profdb_buffer_put(out, ' ');
        profdb_terminal_append(out, text);
    }
    profdb_buffer_put(out, '\n');
    return NULL;
}

static profdb_error *write_vertex(struct graph *graph, vertex at, bool called)
{
    struct profdb_identity function = profdb_function_table_get(&graph->functions, at / 2);
    profdb_buffer_set(&graph->name, function.name);
    if (graph->needs_line.items[at / 2] && function.line > 0)
        profdb_buffer_printf(&graph->name, ":%" PRId64, function.line);
    profdb_buffer_puts(&graph->name, at % 2 ? "'2" : "");
    PROFDB_TRY(profdb_buffer_check(&graph->name));
    PROFDB_TRY(write_name(graph, called ? "cob" : "ob", OBJECTS, function.library));
    PROFDB_TRY(write_name(graph, called ? "cfl" : "fl", FILES, function.file));
    return write_name(graph, called ? "cfn" : "fn", FUNCTIONS, profdb_buffer_text(&graph->name));
}

static void write_costs(const struct graph *graph, int64_t first, size_t costs)
{
    struct profdb_buffer *out = &graph->job->output.text;
    profdb_number_append_integer(out, first);
    for (size_t i = 0; i < profdb_intern_count(&graph->metrics); i++) {
        profdb_buffer_put(out, ' ');
        profdb_number_append_integer(out, graph->costs.items[costs + i]);
    }
    profdb_buffer_put(out, '\n');
}

static void write_outermost(const struct graph *graph, uint32_t function)
{
    if (function >= graph->outermost.count)
        return;
    const struct outermost *outermost = &graph->outermost.items[function];
    if (outermost->metrics != profdb_intern_count(&graph->metrics))
        return;
    profdb_buffer_puts(&graph->job->output.text, "# outermost: ");
    write_costs(graph, outermost->calls, outermost->costs);
}

static profdb_error *write_item(struct graph *graph, const struct item *item, bool opens_function)
{
    struct profdb_buffer *out = &graph->job->output.text;
    if (opens_function) {
        profdb_buffer_put(out, '\n');
        PROFDB_TRY(write_vertex(graph, item->caller, false));
    }
    if (item->callee != PROFDB_NONE) {
        PROFDB_TRY(write_vertex(graph, item->callee, true));
        /* After calls=0, callgrind_annotate would take the cost for the caller's own. */
        profdb_buffer_printf(out, "calls=%" PRId64 " %" PRId64 "\n",
                             item->calls > 0 ? item->calls : 1,
                             profdb_function_table_get(&graph->functions, item->callee / 2).line);
    }
    write_costs(graph, profdb_function_table_get(&graph->functions, item->caller / 2).line,
                item->costs);
    if (item->callee == PROFDB_NONE)
        write_outermost(graph, item->caller / 2);
    return profdb_output_flush_if_full(&graph->job->output);
}

/* By function, with its own cost first: adding one wraps PROFDB_NONE round to 0. */
static int compare_items(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return PROFDB_ORDER(a->caller, b->caller) ?: PROFDB_ORDER(a->callee + 1, b->callee + 1);
}

profdb_error *profdb_export_callgrind(struct profdb_job *job)
{
    PROFDB_AUTO(callgrind) struct graph graph = {.job = job};
    /* A run of kind `graph` has exact edges, whereas its tree is an estimate. */
    graph.has_edges = job->question->dataset.kind == PROFDB_RUN_GRAPH && !job->query.min &&
                      !job->query.depth && !job->query.fold_recursion;
    PROFDB_TRY(profdb_job_metrics(job, &graph.metrics));
    for (; graph.metric < profdb_intern_count(&graph.metrics); graph.metric++)
        PROFDB_TRY(read_metric(&graph));
    uint32_t root;
    struct profdb_identity root_identity = {.name = profdb_text_of("(root)"),
                                            .library = profdb_text_of("(profdb)")};
    PROFDB_TRY(profdb_function_table_add(&graph.functions, &root_identity, &root));
    for (graph.metric = 0; graph.metric < profdb_intern_count(&graph.metrics); graph.metric++)
        PROFDB_TRY(add_roots(&graph, 2 * root));
    PROFDB_TRY(find_needed_lines(&graph));
    PROFDB_TRY(write_header(&graph));

    struct item *items = graph.items.items;
    PROFDB_SORT(&graph.items, compare_items);
    for (size_t i = 0; i < graph.items.count; i++)
        PROFDB_TRY(write_item(&graph, &items[i], !i || items[i].caller != items[i - 1].caller));
    return NULL;
}
