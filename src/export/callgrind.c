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
 */
#include "export/job.h"
#include "export/subjects.h"
#include "render/terminal.h"

#include <inttypes.h>

/* A subject's number times two, plus one for its frames beneath another of its own. */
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
    struct profdb_intern metrics, units;
    PROFDB_ARRAY(uint32_t) unit_of_metric;
    uint32_t metric; /* being read */
    struct profdb_subjects subjects;
    struct profdb_map items_by_pair;
    PROFDB_ARRAY(struct item) items;
    PROFDB_ARRAY(int64_t) costs;
    PROFDB_ARRAY(struct outermost) outermost; /* by subject */
    bool has_edges; /* read from a call graph, which cannot tell f from f'2 */
    bool estimated;

    /* For writing. */
    PROFDB_ARRAY(bool) has_namesake; /* by subject: another differs from it only by its line */
    struct profdb_intern names[3];   /* by enum space */
    struct profdb_buffer name;
};

/* Each has its own numbers for names that were written before. */
enum space {
    OBJECTS,
    FILES,
    FUNCTIONS
};

static void profdb_callgrind_cleanup(struct graph *graph)
{
    profdb_intern_cleanup(&graph->metrics);
    profdb_intern_cleanup(&graph->units);
    free(graph->unit_of_metric.items);
    profdb_subjects_cleanup(&graph->subjects);
    profdb_map_cleanup(&graph->items_by_pair);
    free(graph->items.items);
    free(graph->costs.items);
    free(graph->outermost.items);
    free(graph->has_namesake.items);
    for (size_t i = 0; i < PROFDB_COUNT(graph->names); i++)
        profdb_intern_cleanup(&graph->names[i]);
    profdb_buffer_cleanup(&graph->name);
}

/* ---- Gathering the graph ---- */

static profdb_error *add_item(struct graph *graph, vertex caller, vertex callee, int64_t calls,
                              int64_t cost)
{
    uint64_t pair = profdb_map_pair(caller, callee);
    uint32_t index = profdb_map_get(&graph->items_by_pair, pair);
    if (index == PROFDB_NONE) {
        index = (uint32_t)graph->items.count;
        struct item item = {caller, callee, PROFDB_UNKNOWN, graph->costs.count};
        PROFDB_TRY(PROFDB_EXTEND(&graph->costs, item.costs + profdb_intern_count(&graph->metrics)));
        PROFDB_TRY(PROFDB_PUSH(&graph->items, item));
        PROFDB_TRY(profdb_map_put(&graph->items_by_pair, pair, index));
    }
    struct item *item = &graph->items.items[index];
    if (graph->metric == 0)
        PROFDB_TRY(profdb_number_add(&item->calls, calls));
    return profdb_number_add(&graph->costs.items[item->costs + graph->metric], cost);
}

static profdb_error *read_tree(struct graph *graph, profdb_result *tree)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(vertex) stack = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) open = {0}; /* by subject: frames on the stack */
    profdb_error *error;
    for (const struct profdb_row *row; profdb_job_row(tree, &row, &error);) {
        for (; stack.count > (size_t)row->depth; stack.count--)
            open.items[PROFDB_LAST(&stack) / 2]--;
        uint32_t subject;
        PROFDB_TRY(profdb_subjects_add(&graph->subjects, profdb_subject_of(row), &subject));
        PROFDB_TRY(PROFDB_EXTEND(&open, (size_t)subject + 1));
        vertex callee = 2 * subject + (open.items[subject]++ > 0);
        PROFDB_TRY(add_item(graph, callee, PROFDB_NONE, row->calls, row->self));
        if (stack.count)
            PROFDB_TRY(add_item(graph, PROFDB_LAST(&stack), callee, row->calls, row->total));
        PROFDB_TRY(PROFDB_PUSH(&stack, callee));
        graph->estimated |= row->estimated || profdb_job_self_estimated(tree);
    }
    return error;
}

static profdb_error *read_entries(struct graph *graph, profdb_result *entries)
{
    vertex function = 0;
    profdb_error *error;
    for (const struct profdb_row *row; profdb_job_row(entries, &row, &error);) {
        const char *relation = profdb_result_value(entries, "relation").text;
        uint32_t subject;
        PROFDB_TRY(profdb_subjects_add(&graph->subjects, profdb_subject_of(row), &subject));
        graph->estimated |= profdb_job_calls_estimated(entries);
        if (strcmp(relation, "function") == 0) {
            function = 2 * subject;
            PROFDB_TRY(add_item(graph, function, PROFDB_NONE, row->calls, row->self));
            graph->estimated |= profdb_job_self_estimated(entries);
        } else if (strcmp(relation, "callee") == 0) {
            int64_t summed = profdb_result_value(entries, "summed").integer;
            PROFDB_TRY(add_item(graph, function, 2 * subject, row->calls, summed));
            graph->estimated |= row->estimated;
        }
    }
    return error;
}

static profdb_error *read_outermost(struct graph *graph, const struct profdb_query *query)
{
    PROFDB_AUTO(result) profdb_result *top = NULL;
    PROFDB_TRY(profdb_report_top(graph->job->db, query, &top));
    profdb_error *error;
    for (const struct profdb_row *row; profdb_job_row(top, &row, &error);) {
        int64_t calls = profdb_result_value(top, "outermost").integer;
        if (calls <= 0 || row->estimated || row->total == PROFDB_UNKNOWN)
            continue;
        uint32_t subject;
        PROFDB_TRY(profdb_subjects_add(&graph->subjects, profdb_subject_of(row), &subject));
        PROFDB_TRY(PROFDB_EXTEND(&graph->outermost, (size_t)subject + 1));
        struct outermost *outermost = &graph->outermost.items[subject];
        if (!outermost->metrics++) {
            *outermost = (struct outermost){calls, graph->costs.count, 1};
            PROFDB_TRY(PROFDB_EXTEND(&graph->costs,
                                     outermost->costs + profdb_intern_count(&graph->metrics)));
        }
        graph->costs.items[outermost->costs + graph->metric] = row->total;
    }
    return error;
}

static profdb_error *read_metric(struct graph *graph)
{
    struct profdb_job *job = graph->job;
    struct profdb_query query = job->query;
    query.metric = profdb_intern_text(&graph->metrics, graph->metric).data;
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(profdb_job_ask(job, graph->has_edges ? profdb_report_graph : profdb_report_tree,
                              &query, &result));
    uint32_t unit;
    PROFDB_TRY(profdb_intern_add(&graph->units, profdb_text_of(profdb_result_summary(result)->unit),
                                 &unit));
    PROFDB_TRY(PROFDB_PUSH(&graph->unit_of_metric, unit));
    if (!graph->has_edges)
        return read_tree(graph, result);
    PROFDB_TRY(read_entries(graph, result));
    return read_outermost(graph, &query);
}

/* What each function has, beyond what its callers account for. */
struct surplus {
    int64_t calls, cost;
    bool counted, called;
};

static profdb_error *add_roots(struct graph *graph, vertex root)
{
    size_t vertices = 2 * profdb_subjects_count(&graph->subjects);
    PROFDB_AUTO(heap) struct surplus *surpluses = calloc(vertices, sizeof *surpluses);
    if (!surpluses)
        return profdb_error_no_memory();
    for (size_t i = 0; i < graph->items.count; i++) {
        const struct item *item = &graph->items.items[i];
        int64_t cost = profdb_job_cost(graph->costs.items[item->costs + graph->metric]);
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
            PROFDB_TRY(profdb_number_add(&callee->calls, -profdb_job_cost(item->calls)));
        }
    }
    for (vertex at = 0; at < vertices; at++) {
        const struct surplus *left = &surpluses[at];
        if (left->counted ? left->calls > 0 : left->called && left->cost > 0)
            PROFDB_TRY(add_item(graph, root, at, left->counted ? left->calls : PROFDB_UNKNOWN,
                                left->cost));
    }
    return NULL;
}

/* The format knows a function by name, file and object alone. */
static profdb_error *find_namesakes(struct graph *graph)
{
    PROFDB_AUTO(subjects) struct profdb_subjects lineless = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) firsts = {0};
    for (uint32_t i = 0; i < profdb_subjects_count(&graph->subjects); i++) {
        struct profdb_subject subject = profdb_subjects_get(&graph->subjects, i);
        subject.line = 0;
        uint32_t id;
        PROFDB_TRY(profdb_subjects_add(&lineless, subject, &id));
        PROFDB_TRY(PROFDB_PUSH(&graph->has_namesake, id < firsts.count));
        if (id < firsts.count)
            graph->has_namesake.items[firsts.items[id]] = true;
        else
            PROFDB_TRY(PROFDB_PUSH(&firsts, i));
    }
    return NULL;
}

/* ---- Writing it ---- */

/* An event's name is one word of letters, digits and a few signs. */
static void append_event(struct profdb_buffer *out, struct profdb_text metric)
{
    for (size_t i = 0; i < metric.length; i++) {
        char c = metric.data[i];
        bool letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        profdb_buffer_write(out, letter || profdb_is_digit(c) || c == '-' ? &c : "_", 1);
    }
}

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
        PROFDB_TRY(profdb_job_note(job, "calls were not counted, so each pair of functions has 1"));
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
    profdb_buffer_puts(out, "positions: line\n");
    for (uint32_t i = 0; i < metrics; i++) {
        profdb_buffer_puts(out, "event: ");
        append_event(out, profdb_intern_text(&graph->metrics, i));
        profdb_buffer_puts(out, " : ");
        profdb_terminal_append(out, profdb_intern_text(&graph->metrics, i));
        profdb_buffer_puts(out, " (");
        profdb_terminal_append(out,
                               profdb_intern_text(&graph->units, graph->unit_of_metric.items[i]));
        profdb_buffer_puts(out, ")\n");
    }
    profdb_buffer_puts(out, "events:");
    for (uint32_t i = 0; i < metrics; i++) {
        profdb_buffer_put(out, ' ');
        append_event(out, profdb_intern_text(&graph->metrics, i));
    }
    profdb_buffer_puts(out, "\nsummary:");
    for (size_t metric = 0; metric < metrics; metric++) {
        int64_t total = 0;
        for (size_t i = 0; i < graph->items.count; i++) {
            const struct item *item = &graph->items.items[i];
            if (item->callee == PROFDB_NONE)
                PROFDB_TRY(profdb_number_add(
                    &total, profdb_job_cost(graph->costs.items[item->costs + metric])));
        }
        profdb_buffer_printf(out, " %" PRId64, total);
    }
    profdb_buffer_put(out, '\n');
    return NULL;
}

/* Writes "KEY=(7) name" the first time, and "KEY=(7)" after that. */
static profdb_error *write_name(struct graph *graph, const char *key, enum space space,
                                const char *name)
{
    struct profdb_buffer *out = &graph->job->output.text;
    struct profdb_text text = profdb_text_of(*name ? name : "???");
    size_t known = profdb_intern_count(&graph->names[space]);
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&graph->names[space], text, &id));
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
    struct profdb_subject subject = profdb_subjects_get(&graph->subjects, at / 2);
    profdb_buffer_clear(&graph->name);
    profdb_buffer_puts(&graph->name, subject.name);
    if (graph->has_namesake.items[at / 2] && subject.line > 0)
        profdb_buffer_printf(&graph->name, ":%" PRId64, subject.line);
    profdb_buffer_puts(&graph->name, at % 2 ? "'2" : "");
    PROFDB_TRY(profdb_buffer_check(&graph->name));
    PROFDB_TRY(write_name(graph, called ? "cob" : "ob", OBJECTS, subject.library));
    PROFDB_TRY(write_name(graph, called ? "cfl" : "fl", FILES, subject.file));
    return write_name(graph, called ? "cfn" : "fn", FUNCTIONS, profdb_buffer_string(&graph->name));
}

static void write_costs(const struct graph *graph, int64_t first, size_t costs)
{
    struct profdb_buffer *out = &graph->job->output.text;
    profdb_job_append_integer(out, first);
    for (size_t i = 0; i < profdb_intern_count(&graph->metrics); i++) {
        profdb_buffer_put(out, ' ');
        profdb_job_append_integer(out, profdb_job_cost(graph->costs.items[costs + i]));
    }
    profdb_buffer_put(out, '\n');
}

static void write_outermost(const struct graph *graph, uint32_t subject)
{
    if (subject >= graph->outermost.count)
        return;
    const struct outermost *outermost = &graph->outermost.items[subject];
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
                             profdb_subjects_get(&graph->subjects, item->callee / 2).line);
    }
    write_costs(graph, profdb_subjects_get(&graph->subjects, item->caller / 2).line, item->costs);
    if (item->callee == PROFDB_NONE)
        write_outermost(graph, item->caller / 2);
    return profdb_output_drain(&graph->job->output);
}

/* By function, with its own cost first: adding one wraps PROFDB_NONE round to 0. */
static int compare_items(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    uint64_t first = profdb_map_pair(a->caller, a->callee + 1);
    uint64_t second = profdb_map_pair(b->caller, b->callee + 1);
    return (first > second) - (first < second);
}

profdb_error *profdb_export_callgrind(struct profdb_job *job)
{
    PROFDB_AUTO(callgrind) struct graph graph = {.job = job};
    /* Going through a tree would only blur the edges that a run of kind `graph` has. */
    graph.has_edges = job->question->dataset.kind == PROFDB_RUN_GRAPH && !job->query.min &&
                      !job->query.depth && !job->query.fold_recursion;
    PROFDB_TRY(profdb_job_metrics(job, &graph.metrics));
    for (; graph.metric < profdb_intern_count(&graph.metrics); graph.metric++)
        PROFDB_TRY(read_metric(&graph));
    uint32_t root;
    PROFDB_TRY(profdb_subjects_add(&graph.subjects,
                                   (struct profdb_subject){"(root)", "", "(profdb)", 0}, &root));
    for (graph.metric = 0; graph.metric < profdb_intern_count(&graph.metrics); graph.metric++)
        PROFDB_TRY(add_roots(&graph, 2 * root));
    PROFDB_TRY(find_namesakes(&graph));
    PROFDB_TRY(write_header(&graph));

    struct item *items = graph.items.items;
    if (items)
        qsort(items, graph.items.count, sizeof *items, compare_items);
    for (size_t i = 0; items && i < graph.items.count; i++)
        PROFDB_TRY(write_item(&graph, &items[i], !i || items[i].caller != items[i - 1].caller));
    return NULL;
}
