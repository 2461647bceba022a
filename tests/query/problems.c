#include "problems.h"

#include "query/result.h"
#include "store/handle.h"
#include "support/reports.h"

#include <inttypes.h>

/* ---- Selectors ---- */

static bool n_is_one(const struct call *call)
{
    return call->n == 1;
}

static bool n_is_above_one(const struct call *call)
{
    return call->n > 1;
}

static bool n_is_not_two(const struct call *call)
{
    return call->n != ABSENT && call->n != 2;
}

static bool tag_is_x(const struct call *call)
{
    return call->tag == 'x';
}

static bool is_long(const struct call *call)
{
    return call->end - call->start >= 30;
}

static bool is_short(const struct call *call)
{
    return call->end - call->start < 6;
}

static bool is_very_long(const struct call *call)
{
    return call->end - call->start >= 20000;
}

static bool n_is_four(const struct call *call)
{
    return call->n == 4;
}

static bool has_n(const struct call *call)
{
    return call->n != ABSENT;
}

static bool n_is_odd(const struct call *call)
{
    return call->n == 1 || call->n == 3;
}

static bool n_is_one_and_is_long(const struct call *call)
{
    return n_is_one(call) && is_long(call);
}

static bool i0_is_minus_two(const struct call *call)
{
    return call->integers && call->start % 2;
}

static bool has_five_integers(const struct call *call)
{
    return call->integers == 5;
}

static bool note_ends_in_seven(const struct call *call)
{
    return call->note_length && call->serial % 10 == 7;
}

static bool serial_is_high(const struct call *call)
{
    return call->serial >= 9000;
}

static bool n_is_not_above_one(const struct call *call)
{
    return !n_is_above_one(call);
}

static bool is_a_or_tagged_x(const struct call *call)
{
    return call->function == 0 || tag_is_x(call);
}

static bool is_neither_odd_nor_tagged_x(const struct call *call)
{
    return !n_is_odd(call) && !tag_is_x(call);
}

static bool inherits_one(const struct call *call)
{
    return call->inherited_n == 1;
}

static bool inherits_no_high_n_or_is_four(const struct call *call)
{
    return (call->inherited_n <= 1 && call->function == 1) || n_is_four(call);
}

static bool is_in_thread_two(const struct call *call)
{
    return call->thread == 2;
}

static bool is_long_or_one_but_not_both(const struct call *call)
{
    return is_long(call) != n_is_one(call);
}

static bool has_long_self(const struct call *call)
{
    return call->self > 9;
}

static bool lacks_much_cpu(const struct call *call)
{
    return call->cpu < 2;
}

static bool starts_early(const struct call *call)
{
    return call->start >= 20 && call->start < 9000;
}

static bool has_chosen_id(const struct call *call)
{
    return call->id == 3 || (call->id > 8100 && call->id <= 8300);
}

static bool is_above_p90(const struct call *call)
{
    return call->end - call->start > call->p90_duration;
}

static bool has_median_self(const struct call *call)
{
    return call->self == call->p50_self;
}

static const struct meaning meanings[] = {
    {"a", "a", NULL},
    {"b", "b", NULL},
    {"c", "c", NULL},
    {"f", "f", NULL},
    {"two.c", "cd", NULL},
    {"lib", "de", NULL},
    {"function~[ae]", "ae", NULL},
    {"library!=lib", "abcrg", NULL},
    {"n=1", NULL, n_is_one},
    {"function=a and n>1", "a", n_is_above_one},
    {"one.c and n!=2", "ab", n_is_not_two},
    {"in.tag=x", NULL, tag_is_x},
    {"n>=4", NULL, n_is_four},
    {"n>-1", NULL, has_n},
    {"n>1.5", NULL, n_is_above_one},
    {"n~[13]", NULL, n_is_odd},
    {"a or c or e", "ace", NULL},
    {"not (lib or a) and not f", "bcrg", NULL},
    {"not n>1", NULL, n_is_not_above_one},
    {"a or in.tag=x", NULL, is_a_or_tagged_x},
    {"not (n~[13] or in.tag=x)", NULL, is_neither_odd_nor_tagged_x},
    {"^n=1", NULL, inherits_one},
    {"c and ^n=1", "c", inherits_one},
    {"b and not ^n>1 or n=4", NULL, inherits_no_high_n_or_is_four},
    {"@thread=2", NULL, is_in_thread_two},
    /* Only single calls have these. */
    {"duration>=30ns", NULL, is_long},
    {"(duration>=30 or n=1) and not (duration>=30 and n=1)", NULL, is_long_or_one_but_not_both},
    {"@self>9ns", NULL, has_long_self},
    {"not @cpu>=2", NULL, lacks_much_cpu},
    {"@start>=20 and @start<9us", NULL, starts_early},
    {"@id=3 or @id>8100 and @id<=8300", NULL, has_chosen_id},
    {"duration>p90", NULL, is_above_p90},
    {"one.c and @self=p50", "ab", has_median_self},
    {"function!=a and duration<6", "bcdefrg", is_short},
    {"n=1.0 and duration>29", NULL, n_is_one_and_is_long},
    /* Only long histories have these. */
    {"r", "r", NULL},
    {"function~[br] and n>1", "br", n_is_above_one},
    {"many.c", "g", NULL},
    {"many.c and n=1", "g", n_is_one},
    {"duration>=20us", NULL, is_very_long},
    {"f and duration>=20us", "f", is_very_long},
    {"i0=-2", NULL, i0_is_minus_two},
    {"i4<0", NULL, has_five_integers},
    {"note~*7", NULL, note_ends_in_seven},
    {"serial>=9000", NULL, serial_is_high},
};

const struct meaning *meaning_at(size_t index)
{
    return index < PROFDB_COUNT(meanings) ? &meanings[index] : NULL;
}

const struct meaning *meaning_of(const char *text)
{
    for (size_t i = 0; i < PROFDB_COUNT(meanings); i++)
        if (strcmp(meanings[i].text, text) == 0)
            return &meanings[i];
    abort();
}

/* ---- Drawing ---- */

/* Once in `odds`, a number from 1 to `most`; otherwise 0. */
static int sometimes(uint64_t *seed, int odds, int most)
{
    return draw(seed, odds) ? 0 : 1 + draw(seed, most);
}

static void draw_selectors(uint64_t *seed, const struct history *history, struct problem *problem)
{
    enum report report = problem->report;
    int usable = history->is_long
                     ? (int)PROFDB_COUNT(meanings)
                     : (int)(meaning_of(problem->sampled ? "duration>=30ns" : "r") - meanings);
    if (report == CALLERS || report == FLAT_CALLERS || report == BACKTRACE || draw(seed, 3))
        problem->selector = &meanings[draw(seed, usable)];
    const struct meaning **lists[] = {problem->under, problem->exclude, problem->hide};
    for (size_t i = 0; i < PROFDB_COUNT(lists); i++)
        for (int count = sometimes(seed, 4, 2); count > 0; count--)
            lists[i][count - 1] = &meanings[draw(seed, usable)];
    if (report == REPEATS && draw(seed, 2))
        problem->within = &meanings[draw(seed, usable)];
    /* The engine has a bit for each of 24 conditions, and another way for more. */
    if (problem->under[0] && !draw(seed, 4))
        problem->repeats = 22 + draw(seed, 3);
}

/* Often the start or end of a call, and often of one that is next to the end of a block. */
static int draw_time(uint64_t *seed, const struct history *history)
{
    if (draw(seed, 2))
        return draw(seed, history->end);
    int index = draw(seed, history->count);
    if (index > PROFDB_BLOCK_SIZE && draw(seed, 2))
        index = index / PROFDB_BLOCK_SIZE * PROFDB_BLOCK_SIZE - draw(seed, 3);
    return draw(seed, 2) ? history->calls[index].start : history->calls[index].end;
}

static void draw_window(uint64_t *seed, const struct history *history, struct problem *problem)
{
    int one = draw_time(seed, history);
    int other = draw(seed, 5) ? draw_time(seed, history) : one + draw(seed, 100);
    problem->from = draw(seed, 8) ? MIN(one, other) : 0;
    problem->to = draw(seed, 8) ? MAX(one, other) + (one == other) : history->end + 1;
}

static void draw_cuts(uint64_t *seed, const struct history *history, struct problem *problem)
{
    enum report report = problem->report;
    if (report != REPEATS)
        problem->sort = (enum profdb_sort)sometimes(seed, 2, report == CALLS ? 2 : 3);
    if (report == BREAKDOWN && !problem->sampled && draw(seed, 2))
        problem->sort = (enum profdb_sort)(PROFDB_SORT_MIN + draw(seed, 6));
    problem->percent = sometimes(seed, 5, history->is_long ? 3 : 30);
    problem->least = problem->percent ? 0 : sometimes(seed, 5, 60);
    problem->limit = sometimes(seed, 4, report == TREE ? 12 : 4);
    if (report == CALLS && history->is_long && draw(seed, history->count / 5000 + 1))
        problem->limit = 1 + draw(seed, draw(seed, 2) ? 30 : 3000);
    if (report == TREE || report == CALLERS)
        problem->depth = sometimes(seed, 4, 5);
}

struct problem draw_problem(uint64_t *seed, const struct history *history, bool sampled)
{
    struct problem problem = {.sampled = sampled};
    /* `calls` has the most ways of answering, so it is drawn twice as often. */
    int drawn = draw(seed, sampled ? CALLS : REPORTS + 1);
    enum report report = problem.report = drawn == REPORTS ? CALLS : (enum report)drawn;
    draw_selectors(seed, history, &problem);
    if (report < BREAKDOWN) {
        problem.by = (enum profdb_level)sometimes(seed, 3, 2);
        problem.fold = sometimes(seed, 3, 1);
    }
    if (report < CALLS)
        problem.key = (enum key)sometimes(seed, report == BREAKDOWN ? 1 : 4, KEY_LIBRARY);
    for (int i = 0; report == BREAKDOWN && i < 2 && draw(seed, 2); i++)
        problem.more_keys[i] = (enum key)sometimes(seed, 1, KEY_LIBRARY);
    problem.thread = sometimes(seed, 5, history->threads);
    problem.cpu = !sampled && report != CSV_EXPORT && sometimes(seed, 4, 1);
    if (!sampled && !problem.cpu && !draw(seed, 4))
        problem.sum = history->is_long && draw(seed, 2) ? "i0" : "n";
    if (!sampled && sometimes(seed, 3, 1))
        draw_window(seed, history, &problem);
    if (report <= CALLS || report == REPEATS)
        draw_cuts(seed, history, &problem);
    return problem;
}

/* ---- Asking ---- */

static const char *const report_names[REPORTS] = {
    "top",   "tree",      "callers", "callers --flat", "breakdown",
    "calls", "backtrace", "export",  "repeats"};

static report_function *const reports[REPORTS] = {
    profdb_report_top,       profdb_report_tree,
    profdb_report_callers,   profdb_report_callers,
    profdb_report_breakdown, profdb_report_calls,
    profdb_report_backtrace, [REPEATS] = profdb_report_repeats};

void profdb_asking_cleanup(struct asking *asking)
{
    profdb_query_clear(&asking->query);
    profdb_buffer_cleanup(&asking->words);
}

static void set_text(struct asking *asking, const char *option, const char *value)
{
    if (!value)
        return;
    assert_ok(profdb_query_set(&asking->query, option, value));
    profdb_buffer_printf(&asking->words, " --%s '%s'", option, value);
}

void set_number(struct asking *asking, const char *option, int number, const char *unit)
{
    char text[24];
    snprintf(text, sizeof text, "%d%s", number, unit);
    set_text(asking, option, number ? text : NULL);
}

static void set_selector(struct asking *asking, const char *option, const struct meaning *meaning)
{
    set_text(asking, option, meaning ? meaning->text : NULL);
}

void make_query(const struct history *history, const struct problem *problem, struct asking *asking)
{
    profdb_buffer_puts(&asking->words, report_names[problem->report]);
    asking->query.flat = problem->report == FLAT_CALLERS;
    set_selector(asking, "selector", problem->selector);
    set_selector(asking, "within", problem->within);
    for (int i = 0; i < problem->repeats; i++)
        set_selector(asking, "under", problem->under[0]);
    for (int i = 0; i < 2; i++) {
        set_selector(asking, "under", problem->under[i]);
        set_selector(asking, "exclude", problem->exclude[i]);
        set_selector(asking, "hide", problem->hide[i]);
    }
    set_text(asking, "run", history->runs > 1 ? "all" : NULL);
    set_text(asking, "metric", problem->cpu ? "cpu" : NULL);
    set_text(asking, "sum", problem->sum);
    set_text(asking, problem->report == BREAKDOWN ? "key" : "split", key_names[problem->key]);
    for (int i = 0; i < 2; i++)
        set_text(asking, "more_keys", key_names[problem->more_keys[i]]);
    set_text(asking, "by", (const char *[]){NULL, "file", "library"}[problem->by]);
    set_text(asking, "sort",
             (const char *[]){NULL, "total", "self", "calls", "min", "mean", "p50", "p95", "p99",
                              "max"}[problem->sort]);
    set_number(asking, "fold-recursion", problem->fold, "");
    set_number(asking, "thread", problem->thread, "");
    set_number(asking, "from", problem->from, "ns");
    set_number(asking, "to", problem->to, "ns");
    set_number(asking, "min", problem->percent, "%");
    set_number(asking, "min", problem->least, problem->sum ? "" : "ns");
    set_number(asking, "depth", problem->depth, "");
    set_number(asking, "limit", problem->limit, "");
}

/* Keeps the id, the times, the depth and the parent, which is last. Only the attributes before it
 * can have a comma in them. */
static void shorten_line(struct profdb_text line, struct profdb_buffer *out)
{
    const char *end = line.data + line.length;
    const char *parent = (const char *)memrchr(line.data, ',', line.length) + 1;
    struct profdb_text cell;
    for (int column = 0; column < 10 && profdb_text_field(&line, ',', &cell); column++)
        if (column == 0 || column == 6 || column == 7 || column == 9)
            profdb_buffer_printf(out, "%.*s ", PROFDB_SHOW(cell));
    profdb_buffer_printf(out, "%.*s\n", (int)(end - parent) ?: 1, parent < end ? parent : "-");
}

static void export_lines(struct fixture *fixture, const struct profdb_query *query,
                         struct profdb_buffer *out)
{
    PROFDB_AUTO(memory) char *csv = NULL;
    size_t length;
    struct profdb_export_options options = {sizeof options, PROFDB_EXPORT_CSV,
                                            .stream = open_memstream(&csv, &length)};
    profdb_error *err = profdb_export(fixture->db, query, &options);
    assert_int_equal(fclose(options.stream), 0);
    if (profdb_error_code(err) == PROFDB_ERROR_NOT_FOUND)
        profdb_error_free(err); /* no call is selected */
    else
        assert_ok(err);
    struct profdb_text rest = {csv, length}, line;
    for (bool is_header = true; profdb_text_field(&rest, '\n', &line); is_header = false)
        if (!is_header && line.length)
            shorten_line(line, out);
}

void check_problem(struct fixture *fixture, const struct history *history,
                   const struct problem *problem)
{
    PROFDB_AUTO(asking) struct asking asking = {.query.size = sizeof asking.query};
    PROFDB_AUTO(buffer) struct profdb_buffer expected = {0}, lines = {0};
    make_query(history, problem, &asking);
    int64_t total;
    bool is_ordered = solve(history, problem, &expected, &total);
    report_function *report = reports[problem->report];
    if (problem->report == CSV_EXPORT) {
        export_lines(fixture, &asking.query, &lines);
    } else if (problem->report == BACKTRACE && !expected.length) {
        assert_fails(try_report(fixture, report, &asking.query), PROFDB_ERROR_NOT_FOUND, "");
    } else {
        PROFDB_AUTO(result) profdb_result *result = NULL;
        assert_ok(
            profdb_error_at(report(fixture->db, &asking.query, &result), "%s", asking.words.data));
        int64_t got = profdb_result_summary(result)->total;
        if (problem->report != BACKTRACE && got != total)
            fail_msg("%s: the total is %" PRId64 ", not %" PRId64, asking.words.data, got, total);
        write_columns(result, columns_of(problem->report), &lines);
    }
    if (is_ordered)
        assert_same_text(asking.words.data, profdb_buffer_string(&lines),
                         profdb_buffer_string(&expected));
}

void check_random_problems(struct fixture *fixture, uint64_t *seed, const struct history *history,
                           bool sampled, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        struct problem problem = draw_problem(seed, history, sampled);
        check_problem(fixture, history, &problem);
    }
}
