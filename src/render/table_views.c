/* Which fields each report's table has. Figures come first, so that the name has the rest of the
 * line. A field whose column the result lacks is left out. */
#include "render/table.h"

#define FIELD(title_, column_, kind_, drop_order_)                            \
    {                                                                         \
        .title = (title_), .column = (column_), .kind = PROFDB_FIELD_##kind_, \
        .drop_order = (drop_order_)                                           \
    }

#define ESTIMATE(title_, column_, kind_, drop_order_)                         \
    {                                                                         \
        .title = (title_), .column = (column_), .kind = PROFDB_FIELD_##kind_, \
        .drop_order = (drop_order_), .is_estimate = true                      \
    }

static const struct profdb_field top[] = {
    FIELD("self", "self", VALUE, 0),
    FIELD("%", "self", SHARE, 0),
    FIELD("total", "total", VALUE, 0),
    FIELD("%", "total", SHARE, 1),
    FIELD("calls", "calls", VALUE, 0),
    FIELD("outermost", "outermost", PER_CALL, 3),
    FIELD("self/call", "self_per_call", PER_CALL, 4),
    FIELD("total/call", "total_per_call", PER_CALL, 2),
    FIELD("name", "name", NAME, 0),
    {0},
};

static const struct profdb_field tree[] = {
    FIELD("total", "total", VALUE, 0), FIELD("%", "total", SHARE, 0),
    FIELD("self", "self", VALUE, 0),   FIELD("calls", "calls", VALUE, 0),
    FIELD("name", "name", NAME, 0),    {0},
};

static const struct profdb_field breakdown[] = {
    FIELD("total", "total", VALUE, 0), FIELD("%", "total", SHARE, 0),
    FIELD("self", "self", VALUE, 5),   FIELD("calls", "calls", VALUE, 0),
    FIELD("min", "min", VALUE, 4),     FIELD("mean", "mean", VALUE, 3),
    FIELD("p50", "p50", VALUE, 0),     FIELD("p95", "p95", VALUE, 1),
    FIELD("p99", "p99", VALUE, 1),     FIELD("max", "max", VALUE, 0),
    FIELD("value", "name", NAME, 0),   {0},
};

/* A breakdown into buckets is a histogram. */
static const struct profdb_field ranges[] = {
    FIELD("total", "total", VALUE, 0),
    FIELD("%", "total", SHARE, 0),
    FIELD("self", "self", VALUE, 6),
    FIELD("min", "min", VALUE, 5),
    FIELD("mean", "mean", VALUE, 4),
    FIELD("p50", "p50", VALUE, 0),
    FIELD("p95", "p95", VALUE, 3),
    FIELD("p99", "p99", VALUE, 1),
    FIELD("max", "max", VALUE, 2),
    FIELD("calls", "calls", VALUE, 0),
    FIELD("", "calls", BAR, 0),
    FIELD("value", "name", NAME, 0),
    {0},
};

static const struct profdb_field keys[] = {
    FIELD("calls", "calls", VALUE, 0),
    FIELD("numeric", "numeric", VALUE, 0),
    FIELD("key", "name", NAME, 0),
    {0},
};

static const struct profdb_field calls[] = {
    FIELD("id", "id", VALUE, 0),         FIELD("thread", "thread", VALUE, 2),
    FIELD("start", "start", INSTANT, 0), FIELD("duration", "duration", VALUE, 0),
    FIELD("self", "self", VALUE, 0),     FIELD("total", "total", VALUE, 0),
    FIELD("name", "name", NAME, 0),      {0},
};

static const struct profdb_field graph[] = {
    FIELD("index", "index", INDEX, 2), FIELD("%", "total", SHARE, 0),
    FIELD("self", "self", VALUE, 0),   FIELD("children", "children", VALUE, 0),
    FIELD("total", "total", VALUE, 3), FIELD("calls", "calls", GRAPH_CALLS, 0),
    FIELD("name", "name", NAME, 0),    {0},
};

static const struct profdb_field diff[] = {
    FIELD("change", "total", CHANGE, 0),
    FIELD("%", "total", GROWTH, 0),
    FIELD("old", "old_total", VALUE, 0),
    FIELD("±", "spread", VALUE, 0),
    FIELD("new", "total", VALUE, 0),
    FIELD("in self", "self", CHANGE, 0),
    FIELD("in calls", "calls", CHANGE, 2),
    FIELD("name", "name", NAME, 0),
    {0},
};

static const struct profdb_field explain[] = {
    ESTIMATE("excess", "excess", VALUE, 0),   ESTIMATE("%", "excess", SHARE, 3),
    FIELD("calls", "calls", VALUE, 0),        FIELD("mean", "mean", VALUE, 0),
    FIELD("the rest", "rest_mean", VALUE, 0), FIELD("mostly in", "callee", VALUE, 0),
    FIELD("when", "selector", NAME, 0),       {0},
};

static const struct profdb_field growth[] = {
    ESTIMATE("at 10×", "projected", FRACTION, 0),
    FIELD("now", "total", SHARE, 0),
    FIELD("self", "total", VALUE, 1),
    ESTIMATE("exponent", "exponent", DECIMAL, 0),
    ESTIMATE("fit", "fit", DECIMAL, 0),
    FIELD("shape", "shape", SHAPE, 0),
    FIELD("name", "name", NAME, 0),
    {0},
};

static const struct profdb_field repeats[] = {
    FIELD("in repeats", "total", VALUE, 0),
    FIELD("%", "total", SHARE, 0),
    FIELD("calls", "calls", VALUE, 0),
    FIELD("distinct", "distinct", VALUE, 0),
    FIELD("repeated", "repeated", VALUE, 0),
    FIELD("name", "name", NAME, 0),
    {0},
};

static const struct profdb_field timeline[] = {
    FIELD("id", "id", PER_CALL, 2),
    FIELD("start", "start", INSTANT, 0),
    FIELD("duration", "duration", VALUE, 0),
    FIELD("total", "total", VALUE, 0),
    FIELD("", "total", BAR, 0),
    FIELD("name", "name", NAME, 0),
    {0},
};

static const struct profdb_field threads[] = {
    FIELD("run", "run", VALUE, 3),
    FIELD("tid", "tid", VALUE, 0),
    FIELD("pid", "pid", VALUE, 2),
    FIELD("calls", "calls", VALUE, 0),
    FIELD("name", "name", VALUE, 0),
    FIELD("process", "process", VALUE, 0),
    {0},
};

static const struct profdb_field history[] = {
    FIELD("run", "id", VALUE, 0),
    FIELD("imported (UTC)", "imported", DATE, 3),
    FIELD("calls", "calls", VALUE, 0),
    FIELD("self", "self", VALUE, 2),
    FIELD("total", "total", VALUE, 0),
    FIELD("", "total", BAR, 0),
    FIELD("name", "name", VALUE, 0),
    FIELD("labels", "labels", PAIRS, 0),
    {0},
};

static const struct profdb_field runs[] = {
    FIELD("run", "id", VALUE, 0),          FIELD("name", "name", VALUE, 0),
    FIELD("kind", "kind", VALUE, 0),       FIELD("imported (UTC)", "imported", DATE, 1),
    FIELD("calls", "calls", VALUE, 0),     FIELD("total", "total", VALUE, 0),
    FIELD("metrics", "metrics", VALUE, 3), FIELD("duration", "duration", VALUE, 5),
    FIELD("threads", "threads", VALUE, 4), FIELD("repairs", "repairs", VALUE, 2),
    FIELD("labels", "labels", PAIRS, 0),   {0},
};

static const struct {
    const char *report;
    const struct profdb_field *fields;
} views[] = {
    {"top", top},       {"tree", tree},       {"callers", tree},      {"breakdown", breakdown},
    {"keys", keys},     {"calls", calls},     {"backtrace", calls},   {"graph", graph},
    {"diff", diff},     {"runs", runs},       {"history", history},   {"explain", explain},
    {"growth", growth}, {"repeats", repeats}, {"timeline", timeline}, {"threads", threads},
};

static bool find_column(const struct profdb_summary *summary, const char *name, size_t *index)
{
    for (*index = 0; *index < summary->column_count; ++*index)
        if (!strcmp(summary->columns[*index].name, name))
            return true;
    return false;
}

static profdb_error *add_view(struct profdb_table *table, const struct profdb_field *view)
{
    const struct profdb_summary *summary = table->render->summary;
    /* A call's total wall time is its duration. */
    bool total_repeats = view == calls && profdb_text_is(profdb_text_of(summary->metric), "wall");
    for (; view->title; view++) {
        struct profdb_field field = *view;
        if (!find_column(summary, field.column, &field.index) ||
            (total_repeats && !strcmp(field.column, "total")))
            continue;
        if (field.kind == PROFDB_FIELD_NAME && summary->keys)
            field.title = summary->keys;
        table->fixed_estimates |= field.is_estimate;
        table->whole |= field.kind == PROFDB_FIELD_BAR;
        PROFDB_TRY(PROFDB_PUSH(&table->fields, field));
    }
    return NULL;
}

profdb_error *profdb_table_choose_fields(struct profdb_table *table)
{
    const struct profdb_summary *summary = table->render->summary;
    bool has_ranges = profdb_text_is(profdb_text_of(summary->report), "breakdown") &&
                      find_column(summary, "low", &(size_t){0});
    for (size_t i = 0; i < PROFDB_COUNT(views); i++)
        if (profdb_text_is(profdb_text_of(summary->report), views[i].report))
            return add_view(table, has_ranges ? ranges : views[i].fields);

    for (size_t i = 0; i < summary->column_count; i++) {
        const char *name = summary->columns[i].name;
        struct profdb_field field = {.title = name, .column = name, .index = i, .used = true};
        PROFDB_TRY(PROFDB_PUSH(&table->fields, field));
    }
    return NULL;
}
