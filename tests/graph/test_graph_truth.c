/* Whatever an answer on a graph does not mark as an estimate is the truth.
 *
 * Each seed makes a random recording of calls. It is stored whole, as run 1, and then reduced to
 * what each kind of profiler records. The same random questions are put to every run.
 */
#include "support/reports.h"

#include "base/buffer.h"
#include "base/intern.h"
#include "store/database.h"
#include "store/run/graph.h"
#include "store/sink.h"

enum {
    SEEDS = 48,
    QUESTIONS = 40,
    FUNCTIONS =
        8, /* function 0 is main, which is never called, and has a file and library to itself */
    MOST_CALLS = 40,
    MOST_DEPTH = 7,
};

static const char *const names[FUNCTIONS] = {"main", "a", "b", "c", "d", "e", "f", "g"};
static const char *const files[FUNCTIONS] = {"m.c", "x.c", "x.c", "y.c",
                                             "z.c", "y.c", "w.c", "x.c"};
static const char *const libraries[FUNCTIONS] = {"top", "one", "one", "two",
                                                 "two", "two", "one", "one"};

struct call {
    int function, parent; /* -1 for a root */
    int64_t start, self, total;
    bool nested, edge_nested; /* beneath a call of the same function, or along the same edge */
};

struct recording {
    struct call calls[MOST_CALLS];
    int count, functions;
    bool recursive, many_roots;
    uint64_t random;
};

static int draw(struct recording *recording, int bound)
{
    recording->random = recording->random * 6364136223846793005U + 1442695040888963407U;
    return (int)((recording->random >> 33) % (uint64_t)bound);
}

static int caller_of(const struct recording *recording, const struct call *call)
{
    return call->parent < 0 ? -1 : recording->calls[call->parent].function;
}

static int64_t add_call(struct recording *recording, int function, int parent, int64_t start,
                        int depth)
{
    int index = recording->count++;
    struct call *call = &recording->calls[index];
    *call = (struct call){function, parent, start,
                          .self = draw(recording, 5) ? 1 + draw(recording, 999) : 0};
    for (int above = parent; above >= 0; above = recording->calls[above].parent) {
        const struct call *outer = &recording->calls[above];
        call->nested |= outer->function == function;
        call->edge_nested |= outer->function == function &&
                             caller_of(recording, outer) == caller_of(recording, call);
    }
    call->total = call->self;
    for (int n = draw(recording, 4) + !depth;
         n-- && depth < MOST_DEPTH && recording->count < MOST_CALLS;) {
        int least = recording->recursive && !draw(recording, 3) ? 1 : function + 1;
        if (least < recording->functions)
            call->total +=
                add_call(recording, least + draw(recording, recording->functions - least), index,
                         start + call->total, depth + 1);
    }
    return call->total;
}

static void make_recording(struct recording *recording, int seed)
{
    *recording = (struct recording){
        .random = (uint64_t)seed, .recursive = seed % 3, .many_roots = seed % 4 == 0};
    recording->functions = 3 + draw(recording, FUNCTIONS - 2);
    int64_t time = add_call(recording, 0, -1, 0, 0);
    for (int n = 0; recording->many_roots && n < 2 && recording->count < MOST_CALLS; n++)
        time += add_call(recording, 1 + draw(recording, recording->functions - 1), -1, time, 1);
}

/* ---- Storing a recording ---- */

enum reduction {
    EVERY_CALL,
    PSTATS,
    GPROF,
    CALLGRIND,
    VALGRIND, /* callgrind, with nested calls named f'2 */
    REDUCTIONS,
};

static uint32_t function_id(struct profdb_sink *sink, int function)
{
    struct profdb_identity frame = {profdb_text_of(names[function]),
                                    profdb_text_of(files[function]),
                                    profdb_text_of(libraries[function]), 0};
    uint32_t id;
    assert_ok(profdb_sink_function(sink, &frame, &id));
    return id;
}

static void add_events(struct profdb_sink *sink, uint32_t thread, const struct recording *recording,
                       int parent)
{
    for (int i = parent + 1; i < recording->count; i++) {
        const struct call *call = &recording->calls[i];
        if (call->parent != parent)
            continue;
        struct profdb_event event = {PROFDB_EVENT_BEGIN, thread, function_id(sink, call->function),
                                     .time = call->start};
        assert_ok(profdb_sink_event(sink, &event));
        add_events(sink, thread, recording, i);
        event.type = PROFDB_EVENT_END;
        event.time += call->total;
        assert_ok(profdb_sink_event(sink, &event));
    }
}

static void add_graph(struct profdb_sink *sink, uint32_t thread, const struct recording *recording,
                      bool timed)
{
    struct profdb_graph *graph;
    uint32_t metric, vertices[MOST_CALLS];
    assert_ok(profdb_sink_graph(sink, &graph));
    assert_ok(profdb_sink_metric(sink, profdb_text_of("wall"), profdb_text_of("ns"), &metric));
    for (int i = 0; i < recording->count; i++) {
        const struct call *call = &recording->calls[i];
        struct profdb_vertex_costs own = {1, PROFDB_UNKNOWN, call->self, .total = PROFDB_UNKNOWN};
        struct profdb_edge_costs edge = {1, PROFDB_UNKNOWN, PROFDB_UNKNOWN, PROFDB_UNKNOWN};
        if (timed) {
            own.outermost = !call->nested;
            own.total = call->nested ? 0 : call->total;
            edge.self = call->self;
            edge.total = call->edge_nested ? 0 : call->total;
        }
        assert_ok(
            profdb_graph_vertex(graph, thread, function_id(sink, call->function), 0, &vertices[i]));
        assert_ok(profdb_graph_add_to_vertex(graph, vertices[i], metric, &own));
        if (call->parent >= 0)
            assert_ok(profdb_graph_add_to_edge(graph, vertices[call->parent], vertices[i], metric,
                                               &edge));
    }
}

static void write_place(struct profdb_buffer *text, const char *prefix, const struct call *call,
                        bool marked)
{
    profdb_buffer_printf(text, "%sob=%s\n%sfl=%s\n%sfn=%s%s\n", prefix, libraries[call->function],
                         prefix, files[call->function], prefix, names[call->function],
                         marked && call->nested ? "'2" : "");
}

static void import_callgrind(struct fixture *fixture, const struct recording *recording,
                             bool marked)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    int64_t total = 0;
    profdb_buffer_printf(&text, "creator: %s\nevents: Ir\n", marked ? "callgrind-3.19.0" : "other");
    for (const struct call *call = recording->calls; call < recording->calls + recording->count;
         call++) {
        write_place(&text, "", call, marked);
        profdb_buffer_printf(&text, "1 %lld\n", (long long)call->self);
        total += call->self;
        if (call->parent < 0)
            continue;
        write_place(&text, "", &recording->calls[call->parent], marked);
        write_place(&text, "c", call, marked);
        profdb_buffer_printf(&text, "calls=1 1\n1 %lld\n", (long long)call->total);
    }
    profdb_buffer_printf(&text, "totals: %lld\n", (long long)total);
    import_text(fixture, profdb_buffer_string(&text));
}

static void store(struct fixture *fixture, const struct recording *recording,
                  enum reduction reduction)
{
    if (reduction >= CALLGRIND) {
        import_callgrind(fixture, recording, reduction == VALGRIND);
        return;
    }
    PROFDB_AUTO(sink) struct profdb_sink *sink = NULL;
    uint32_t thread;
    int64_t run;
    assert_ok(profdb_sink_new(fixture->db, &fixture->options, &sink));
    assert_ok(profdb_sink_thread(sink, profdb_text_of("1"), profdb_text_of("1"), &thread));
    if (reduction == EVERY_CALL)
        add_events(sink, thread, recording, -1);
    else
        add_graph(sink, thread, recording, reduction == PSTATS);
    assert_ok(profdb_sink_commit(sink, &run));
}

/* ---- Asking ---- */

struct question {
    const char *report;
    report_function *ask;
    struct profdb_query query;
    const char *lists[3][2];
};

struct figures {
    int64_t calls, outermost, self, total, summed, depth;
    bool estimated, calls_estimated, self_estimated, others;
};

/* Rows, by a key that says which row of which entry or stack each is. */
struct answer {
    struct profdb_intern keys;
    PROFDB_ARRAY(struct figures) rows;
    int64_t total;
};

static void profdb_answer_cleanup(struct answer *answer)
{
    profdb_intern_cleanup(&answer->keys);
    free(answer->rows.items);
}

static const char *draw_name(struct recording *recording)
{
    int function = recording->calls[draw(recording, recording->count)].function,
        kind = draw(recording, 6);
    return (kind == 0 ? files : kind == 1 ? libraries : names)[function];
}

static void draw_question(struct recording *recording, struct question *question)
{
    static const struct question reports[] = {
        {"top", .ask = profdb_report_top},
        {"graph", .ask = profdb_report_graph},
        {"callers --flat", .ask = profdb_report_callers, .query.flat = true},
        {"callers", .ask = profdb_report_callers},
        {"tree", .ask = profdb_report_tree}};
    int report = draw(recording, (int)PROFDB_COUNT(reports));
    *question = reports[report];
    struct profdb_query *query = &question->query;
    query->size = sizeof *query;
    query->selector =
        question->ask == profdb_report_callers || draw(recording, 2) ? draw_name(recording) : NULL;
    query->by =
        draw(recording, 2) ? PROFDB_BY_FUNCTION : (enum profdb_level)(1 + draw(recording, 2));
    query->fold_recursion = report >= 3 && !draw(recording, 3);
    for (int i = 0; i < 3; i++)
        question->lists[i][0] = draw(recording, 5) ? NULL : draw_name(recording);
    query->under = question->lists[0];
    query->exclude = question->lists[1];
    query->hide = question->lists[2];
}

static int64_t integer_in(const profdb_result *result, const char *column)
{
    struct profdb_value value = profdb_result_value(result, column);
    return value.type == PROFDB_NULL ? PROFDB_UNKNOWN : value.integer;
}

/* A graph's entries are numbered by their totals, so its rows get their keys in a second pass. */
static void name_entries(struct fixture *fixture, const struct question *question,
                         struct profdb_intern *entries)
{
    profdb_result *result;
    const struct profdb_row *row;
    uint32_t id;
    assert_ok(question->ask(fixture->db, &question->query, &result));
    while (!profdb_result_next(result, &row) && row)
        if (!strcmp(profdb_result_value(result, "relation").text, "function"))
            assert_ok(profdb_intern_add(entries, profdb_text_of(row->name), &id));
    profdb_result_free(result);
}

static void ask(struct fixture *fixture, struct question *question, int run, struct answer *answer)
{
    question->query.run = format_text(fixture, "%d", run);
    PROFDB_AUTO(intern) struct profdb_intern entries = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    size_t ends[128] = {0};
    if (question->ask == profdb_report_graph)
        name_entries(fixture, question, &entries);
    profdb_result *result;
    const struct profdb_row *row;
    assert_ok(question->ask(fixture->db, &question->query, &result));
    answer->total = profdb_result_summary(result)->total;
    while (!profdb_result_next(result, &row) && row) {
        profdb_buffer_truncate(&key, ends[row->depth]);
        if (entries.ends.items)
            profdb_buffer_printf(
                &key, "%s's %s%s",
                profdb_intern_text(&entries, (uint32_t)integer_in(result, "entry") - 1).data,
                profdb_result_value(result, "relation").text,
                integer_in(result, "index") == PROFDB_UNKNOWN ? " outside" : "");
        profdb_buffer_printf(&key, "/%s", row->name);
        ends[row->depth + 1] = key.length;
        uint32_t id;
        assert_ok(profdb_intern_add(&answer->keys, profdb_buffer_text(&key), &id));
        assert_int_equal(id, answer->rows.count);
        assert_ok(
            PROFDB_PUSH(&answer->rows,
                        (struct figures){row->calls, integer_in(result, "outermost"), row->self,
                                         row->total, integer_in(result, "summed"), row->depth,
                                         row->estimated, integer_in(result, "calls_estimated") == 1,
                                         integer_in(result, "self_estimated") == 1, row->others}));
    }
    profdb_result_free(result);
}

/* ---- Judging ---- */

struct counts {
    int64_t rows, exact;
};

static bool agrees(int64_t figure, int64_t truth)
{
    return figure == PROFDB_UNKNOWN || figure == truth;
}

/* The cause of a row's fault, or NULL. */
static const char *judge_row(const struct figures *row, const struct figures *truth, bool counted)
{
    static const struct figures nothing = {0};
    truth = truth ? truth : &nothing;
    if (!row->estimated && row->total != truth->total)
        return "the total is wrong";
    if (!row->calls_estimated && counted && !agrees(row->calls, truth->calls))
        return "the calls are wrong";
    if (counted && !agrees(row->outermost, truth->outermost))
        return "the outermost calls are wrong";
    if (!row->self_estimated && row->self != truth->self)
        return "the self cost is wrong";
    return NULL;
}

static bool adds_up(const struct answer *answer, size_t node)
{
    const struct figures *rows = answer->rows.items;
    int64_t sum = rows[node].self;
    for (size_t i = node + 1; i < answer->rows.count && rows[i].depth > rows[node].depth; i++)
        sum += rows[i].depth == rows[node].depth + 1 ? rows[i].total : 0;
    return sum == rows[node].total;
}

static void judge(const char *asked, const struct question *question, const struct answer *answer,
                  const struct answer *truth, bool counted, struct counts *counts)
{
    for (uint32_t i = 0; i < answer->rows.count; i++) {
        const struct figures *row = &answer->rows.items[i];
        struct profdb_text key = profdb_intern_text(&answer->keys, i);
        uint32_t twin = profdb_intern_find(&truth->keys, key);
        const char *fault =
            row->others
                ? NULL
                : judge_row(row, twin == PROFDB_NONE ? NULL : &truth->rows.items[twin], counted);
        if (row->calls_estimated && !row->estimated)
            fault = "the row is not marked";
        if (row->total > answer->total || row->self < 0)
            fault = "a figure is out of range";
        if (question->ask == profdb_report_tree && !adds_up(answer, i))
            fault = "self and children do not add up to the total";
        if (fault)
            fail_msg("%s: in %s, %lld/%lld/%lld, %s", asked, key.data, (long long)row->calls,
                     (long long)row->self, (long long)row->total, fault);
        counts->rows++;
        counts->exact += !row->estimated;
    }
    for (uint32_t i = 0; question->ask != profdb_report_tree &&
                         !(question->ask == profdb_report_callers && !question->query.flat) &&
                         i < truth->rows.count;
         i++)
        if (profdb_intern_find(&answer->keys, profdb_intern_text(&truth->keys, i)) == PROFDB_NONE)
            fail_msg("%s: %s is missing", asked, profdb_intern_text(&truth->keys, i).data);
}

static const char *describe(struct fixture *fixture, const struct question *question, int seed,
                            int reduction)
{
    const struct profdb_query *query = &question->query;
    const char *words[] = {query->selector, query->under[0], query->exclude[0], query->hide[0]};
    for (size_t i = 0; i < PROFDB_COUNT(words); i++)
        words[i] = words[i] ? words[i] : "-";
    return format_text(
        fixture, "seed %d, reduction %d: %s %s, under %s, exclude %s, hide %s, by %d, fold %d",
        seed, reduction, question->report, words[0], words[1], words[2], words[3], query->by,
        query->fold_recursion);
}

static bool has_free_root(const struct recording *recording)
{
    for (int i = 0; i < recording->count; i++)
        if (recording->calls[i].parent < 0 && !recording->calls[i].total)
            return true;
    return false;
}

static void check_seed(struct fixture *fixture, int seed, struct counts all_counts[REDUCTIONS])
{
    struct recording recording;
    make_recording(&recording, seed);
    for (int reduction = 0; reduction < REDUCTIONS; reduction++)
        store(fixture, &recording, (enum reduction)reduction);
    for (int n = 0; n < QUESTIONS; n++) {
        struct question question;
        draw_question(&recording, &question);
        PROFDB_AUTO(answer) struct answer truth = {0};
        ask(fixture, &question, seed * REDUCTIONS + 1, &truth);
        for (int reduction = 1; reduction < REDUCTIONS; reduction++) {
            /* callgrind does not count the calls of roots, and cannot show one that cost nothing.
             */
            bool counted = reduction < CALLGRIND || !recording.many_roots;
            if (!counted && has_free_root(&recording))
                continue;
            PROFDB_AUTO(answer) struct answer answer = {0};
            ask(fixture, &question, seed * REDUCTIONS + 1 + reduction, &answer);
            judge(describe(fixture, &question, seed, reduction), &question, &answer, &truth,
                  counted, &all_counts[reduction]);
        }
    }
}

static void unmarked_figures_are_true(void **state)
{
    struct counts all_counts[REDUCTIONS] = {0};
    assert_ok(profdb_sql_script(((struct fixture *)*state)->db, "PRAGMA synchronous = OFF"));
    for (int seed = 0; seed < SEEDS; seed++)
        check_seed(*state, seed, all_counts);
    /* Marking every row would pass too, so see that a good part of them are not. */
    for (int reduction = 1; reduction < REDUCTIONS; reduction++)
        assert_true(all_counts[reduction].exact >
                    all_counts[reduction].rows / (reduction == GPROF ? 30 : 6));
}

int main(void)
{
    const struct CMUnitTest tests[] = {FIXTURE_TEST(unmarked_figures_are_true)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
