#include "store/sink.h"

#include "base/attrs.h"
#include "base/json_writer.h"
#include "sql/store.h"
#include "store/calls/rows.h"
#include "store/run/graph.h"
#include "store/run/invariant.h"
#include "store/sample_times.h"
#include "store/upgrade.h"

#include <stdio.h>

enum {
    ID_DIGITS = 24
};

enum kind {
    UNDECIDED,
    CALLS,
    STACKS,
    GRAPH,
};

static const char *const kind_names[] = {[CALLS] = "calls", [STACKS] = "stacks", [GRAPH] = "graph"};

struct profdb_sink {
    profdb *db;
    struct profdb_import_options options; /* its strings are the caller's, and are not kept */
    struct profdb_buffer name, labels;
    enum kind kind;
    bool samples_beside_calls; /* in the current file */
    struct profdb_buffer line_attrs;
    struct profdb_task task;
    struct profdb_catalog catalog;
    struct profdb_events events;
    struct profdb_costs costs;
    struct profdb_sample_times sample_times;
    struct profdb_graph *graph;
};

profdb_error *profdb_labels_to_json(const char *const *labels, struct profdb_buffer *json)
{
    PROFDB_AUTO(buffer) struct profdb_buffer member = {0};
    for (; labels && *labels; labels++) {
        struct profdb_text key, value;
        if (!profdb_text_split(profdb_text_of(*labels), "=", &key, &value) || !key.length)
            return PROFDB_BAD_USAGE("the label \"%s\" is not KEY=VALUE, as in branch=main",
                                    *labels);
        profdb_buffer_clear(&member);
        profdb_json_put_key(&member, key);
        profdb_json_quote(&member, value);
        profdb_json_end_object(&member);
        PROFDB_TRY(profdb_buffer_check(&member));
        profdb_attrs_merge(json, profdb_buffer_text(&member));
    }
    if (!json->length)
        profdb_buffer_puts(json, "{}");
    return profdb_buffer_check(json);
}

profdb_error *profdb_sink_new(profdb *db, const struct profdb_import_options *options,
                              struct profdb_sink **sink)
{
    PROFDB_TRY(profdb_database_require_write(db));
    db->run_begun = true;
    PROFDB_AUTO(sink) struct profdb_sink *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .db = db));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&made->options, options));
    made->task = (struct profdb_task){.on_progress = made->options.on_progress,
                                      .context = made->options.context};
    made->catalog.repairs.strict = made->options.strict;
    profdb_buffer_append_utf8(&made->name, profdb_text_of(made->options.name));
    PROFDB_TRY(profdb_buffer_check(&made->name));
    PROFDB_TRY(profdb_labels_to_json(made->options.labels, &made->labels));
    PROFDB_TRY(profdb_events_init(&made->events, &made->catalog, db->folder));
    PROFDB_TRY(profdb_costs_init(&made->costs, db->folder));
    made->sample_times.events = &made->events;
    PROFDB_TRY(profdb_sink_exit_status(made, made->options.exit_status));
    *sink = PROFDB_MOVE(made);
    return NULL;
}

void profdb_sink_free(struct profdb_sink *sink)
{
    if (!sink)
        return;
    profdb_graph_free(sink->graph);
    profdb_sample_times_cleanup(&sink->sample_times);
    profdb_costs_cleanup(&sink->costs);
    profdb_events_cleanup(&sink->events);
    profdb_catalog_cleanup(&sink->catalog);
    profdb_buffer_cleanup(&sink->name);
    profdb_buffer_cleanup(&sink->labels);
    profdb_buffer_cleanup(&sink->line_attrs);
    free(sink);
}

const char *profdb_sink_folder(const struct profdb_sink *sink)
{
    return sink->db->folder;
}

profdb_error *profdb_sink_source(struct profdb_sink *sink, const char *path, const char *format)
{
    if (!sink->name.length) {
        struct profdb_text name = profdb_text_of(strcmp(path, "-") ? path : "stdin"), folder;
        while (profdb_text_strip_suffix(&name, "/"))
            continue;
        profdb_text_split_last(name, "/", &folder, &name);
        profdb_buffer_append_utf8(&sink->name, name);
        PROFDB_TRY(profdb_buffer_check(&sink->name));
    }
    sink->samples_beside_calls = false;
    return profdb_catalog_add_source(&sink->catalog, path, format);
}

struct profdb_task *profdb_sink_start_reading(struct profdb_sink *sink, const char *path)
{
    sink->task.progress = (struct profdb_progress){PROFDB_STAGE_READING, path, 0, 0};
    return &sink->task;
}

profdb_error *profdb_sink_repair(struct profdb_sink *sink, const char *what, int64_t count)
{
    return profdb_repairs_add(&sink->catalog.repairs, what, count);
}

profdb_error *profdb_sink_routine(struct profdb_sink *sink, const char *what, int64_t count)
{
    return profdb_repairs_count(&sink->catalog.repairs, what, count, true);
}

/* The gate of `diff` looks for this wording. */
profdb_error *profdb_sink_exit_status(struct profdb_sink *sink, int status)
{
    char what[96];
    snprintf(what, sizeof what, "program that failed (exit status %d): kept what it recorded",
             status);
    return profdb_sink_routine(sink, what, status != 0);
}

/* ---- Names ---- */

profdb_error *profdb_sink_function(struct profdb_sink *sink, const struct profdb_identity *identity,
                                   uint32_t *function)
{
    return profdb_catalog_function(&sink->catalog, identity, function);
}

profdb_error *profdb_sink_thread(struct profdb_sink *sink, struct profdb_text pid,
                                 struct profdb_text tid, uint32_t *thread)
{
    uint32_t pid_text, tid_text;
    PROFDB_TRY(profdb_catalog_add_text(&sink->catalog, pid, &pid_text));
    PROFDB_TRY(profdb_catalog_add_text(&sink->catalog, tid, &tid_text));
    return profdb_catalog_thread(&sink->catalog, pid_text, tid_text, false, thread);
}

profdb_error *profdb_sink_lane(struct profdb_sink *sink, uint32_t beside, uint32_t *lane)
{
    return profdb_catalog_add_lane(&sink->catalog, beside, lane);
}

profdb_error *profdb_sink_name_thread(struct profdb_sink *sink, uint32_t thread,
                                      struct profdb_text name)
{
    return profdb_catalog_add_text(&sink->catalog, name, &sink->catalog.lanes.items[thread].name);
}

bool profdb_sink_has_name(const struct profdb_sink *sink, uint32_t thread)
{
    return sink->catalog.lanes.items[thread].name != PROFDB_NONE;
}

profdb_error *profdb_sink_name_process(struct profdb_sink *sink, struct profdb_text pid,
                                       struct profdb_text name)
{
    uint32_t pid_text, name_text, source = (uint32_t)sink->catalog.sources.count;
    PROFDB_TRY(profdb_catalog_add_text(&sink->catalog, pid, &pid_text));
    PROFDB_TRY(profdb_catalog_add_text(&sink->catalog, name, &name_text));
    if (name_text == PROFDB_NONE)
        return NULL;
    return profdb_map_put(&sink->catalog.process_names, profdb_map_pair(source, pid_text),
                          name_text);
}

static struct profdb_text spell(int64_t id, char digits[static ID_DIGITS])
{
    snprintf(digits, ID_DIGITS, "%lld", (long long)id);
    return profdb_text_of(id == PROFDB_UNKNOWN ? "" : digits);
}

profdb_error *profdb_sink_numbered_thread(struct profdb_sink *sink, int64_t pid, int64_t tid,
                                          uint32_t *thread)
{
    char digits[2][ID_DIGITS];
    return profdb_sink_thread(sink, spell(pid, digits[0]), spell(tid, digits[1]), thread);
}

profdb_error *profdb_sink_name_numbered_process(struct profdb_sink *sink, int64_t pid,
                                                struct profdb_text name)
{
    char digits[ID_DIGITS];
    return profdb_sink_name_process(sink, spell(pid, digits), name);
}

profdb_error *profdb_sink_metric(struct profdb_sink *sink, struct profdb_text name,
                                 struct profdb_text unit, uint32_t *metric)
{
    if (sink->samples_beside_calls && profdb_text_is(name, "wall"))
        name = profdb_text_of("sampled_wall");
    return profdb_catalog_metric(&sink->catalog, name, unit, metric);
}

/* ---- Costs ---- */

static inline profdb_error *require_kind(struct profdb_sink *sink, enum kind kind)
{
    if (sink->kind != kind && sink->kind != UNDECIDED)
        return PROFDB_BAD_INPUT("this input is of kind `%s`, and what came before it of kind `%s`; "
                                "import them as separate runs",
                                kind_names[kind], kind_names[sink->kind]);
    sink->kind = kind;
    return NULL;
}

profdb_error *profdb_sink_event(struct profdb_sink *sink, const struct profdb_event *event)
{
    if (event->type != PROFDB_EVENT_TICK)
        PROFDB_TRY(require_kind(sink, CALLS));
    return profdb_events_add(&sink->events, event);
}

profdb_error *profdb_sink_expect_overhead(struct profdb_sink *sink)
{
    PROFDB_TRY(PROFDB_EXTEND(&sink->events.stats, sink->catalog.sources.count + 1));
    sink->events.stats.items[sink->catalog.sources.count].has_overhead = true;
    sink->events.has_net = true;
    return NULL;
}

profdb_error *profdb_sink_calibration(struct profdb_sink *sink, struct profdb_text json)
{
    return profdb_catalog_add_text(&sink->catalog, json,
                                   &PROFDB_LAST(&sink->catalog.sources).calibration);
}

void profdb_sink_inherit(struct profdb_sink *sink, uint32_t lane)
{
    sink->catalog.lanes.items[lane].inherited++;
}

profdb_error *profdb_sink_call_kind(struct profdb_sink *sink, uint32_t function,
                                    enum profdb_call_kind kind)
{
    PROFDB_TRY(PROFDB_EXTEND(&sink->events.call_kinds, (size_t)function + 1));
    sink->events.call_kinds.items[function] = kind;
    return NULL;
}

profdb_error *profdb_sink_async_event(struct profdb_sink *sink, const struct profdb_event *event,
                                      struct profdb_text id)
{
    PROFDB_TRY(require_kind(sink, CALLS));
    return profdb_events_add_async(&sink->events, event, id);
}

void profdb_sink_allow_samples(struct profdb_sink *sink)
{
    sink->samples_beside_calls = sink->kind == CALLS;
}

profdb_error *profdb_sink_path(struct profdb_sink *sink, uint32_t parent, uint32_t function,
                               uint32_t *path)
{
    if (!sink->samples_beside_calls)
        PROFDB_TRY(require_kind(sink, STACKS));
    return profdb_paths_child(&sink->costs.paths, parent, function, path);
}

profdb_error *profdb_sink_sample(struct profdb_sink *sink, const struct profdb_sample *sample)
{
    struct profdb_sample stored = *sample;
    if (sample->line > 0) {
        struct profdb_buffer *json = &sink->line_attrs;
        profdb_buffer_set(json, profdb_attrs_unless_empty(sample->frame_attrs));
        profdb_buffer_truncate(json, json->length - 1); /* reopens the object, if there is one */
        profdb_buffer_puts(json, json->length ? ",\"" : "{\"");
        profdb_number_append_integer(json, sink->costs.paths.nodes.items[sample->path].depth);
        profdb_buffer_puts(json, "\":{\"line\":");
        profdb_number_append_integer(json, sample->line);
        profdb_buffer_puts(json, "}}");
        PROFDB_TRY(profdb_buffer_check(json));
        stored.frame_attrs = profdb_buffer_text(json);
    }
    PROFDB_TRY(profdb_costs_add(&sink->costs, &stored));
    return profdb_sample_times_add(&sink->sample_times, &stored);
}

bool profdb_sink_has_samples(const struct profdb_sink *sink)
{
    return sink->costs.sample_count;
}

profdb_error *profdb_sink_graph(struct profdb_sink *sink, struct profdb_graph **graph)
{
    PROFDB_TRY(require_kind(sink, GRAPH));
    if (!sink->graph)
        PROFDB_TRY(profdb_graph_new(&sink->graph));
    *graph = sink->graph;
    return NULL;
}

/* ---- The commit ---- */

static profdb_error *refuse_if_empty(const struct profdb_sink *sink)
{
    if (sink->graph || (sink->kind == CALLS ? sink->events.call_count : sink->costs.sample_count))
        return NULL;
    const struct profdb_catalog *catalog = &sink->catalog;
    const struct profdb_intern *left_out = &catalog->repairs.descriptions;
    bool has_reason = profdb_intern_count(left_out);
    profdb_error *err = PROFDB_BAD_INPUT(
        "there are no calls or samples to store%s%s%s", has_reason ? " (" : "",
        has_reason ? profdb_intern_text(left_out, 0).data : "", has_reason ? ")" : "");
    if (catalog->sources.count != 1)
        return err;
    const char *path = profdb_catalog_text(catalog, catalog->sources.items[0].path).data;
    return profdb_error_at(err, "%s", strcmp(path, "-") ? path : "standard input");
}

static profdb_error *store_costs(struct profdb_sink *sink, struct profdb_storing *storing)
{
    if (sink->kind == GRAPH)
        return profdb_graph_store(sink->graph, storing);
    PROFDB_AUTO(path_rows) struct profdb_path_rows paths = {0};
    PROFDB_TRY(profdb_path_rows_begin(&paths, storing));
    if (sink->kind == CALLS)
        PROFDB_TRY(profdb_calls_store(&sink->events, &sink->costs, &paths));
    profdb_events_free_spools(&sink->events);
    PROFDB_TRY(profdb_costs_store(&sink->costs, &paths));
    return profdb_sample_times_store(&sink->sample_times, &paths);
}

static profdb_error *store_run(struct profdb_sink *sink, int64_t *run)
{
    profdb *db = sink->db;
    struct profdb_text name =
        sink->name.length ? profdb_buffer_text(&sink->name) : profdb_text_of("run");
    PROFDB_TRY(PROFDB_EXECUTE(db, profdb_sql_store_insert_run, profdb_sql_text(name),
                              profdb_sql_text(profdb_text_of(kind_names[sink->kind])),
                              profdb_sql_text(profdb_buffer_text(&sink->labels))));
    *run = sqlite3_last_insert_rowid(db->sqlite);
    PROFDB_AUTO(storing) struct profdb_storing storing = {.db = db, .run = *run};
    sink->task.progress = (struct profdb_progress){.stage = PROFDB_STAGE_STORING};
    PROFDB_TRY(profdb_storing_begin(&storing, &sink->catalog, &sink->task));
    PROFDB_TRY(store_costs(sink, &storing));
    PROFDB_TRY(profdb_storing_finish(&storing));
    PROFDB_TRY(profdb_invariant_check(db, *run, true));
    return profdb_task_report(&sink->task); /* the last chance to cancel */
}

profdb_error *profdb_sink_may_commit(const struct profdb_sink *sink)
{
    return profdb_database_require_idle(sink->db);
}

static profdb_error *prepare(struct profdb_sink *sink)
{
    /* An earlier file may have declared metrics, and then had no sample. */
    if (sink->kind == CALLS && !sink->costs.sample_count) {
        sink->catalog.metrics.count = 0;
        profdb_map_cleanup(&sink->catalog.source_units);
    }
    if (sink->kind == CALLS)
        PROFDB_TRY(profdb_calls_prepare(&sink->events));
    PROFDB_TRY(profdb_sample_times_prepare(&sink->sample_times));
    bool has_times = sink->kind == CALLS || sink->sample_times.spool;
    return has_times ? profdb_events_find_origins(&sink->events) : NULL;
}

profdb_error *profdb_sink_commit(struct profdb_sink *sink, int64_t *run)
{
    PROFDB_TRY(prepare(sink));
    PROFDB_TRY(refuse_if_empty(sink));
    int64_t stored;
    PROFDB_AUTO(transaction) struct profdb_transaction change = {0};
    PROFDB_TRY(profdb_transaction_write(sink->db, &change));
    PROFDB_TRY(profdb_upgrade_within(sink->db, &sink->task));
    PROFDB_TRY(store_run(sink, &stored));
    PROFDB_TRY(profdb_transaction_commit(&change));
    const struct profdb_repairs *repairs = &sink->catalog.repairs;
    for (size_t i = 0; sink->options.on_repair && i < repairs->all.count; i++)
        sink->options.on_repair(sink->options.context, &repairs->all.items[i]);
    if (run)
        *run = stored;
    return NULL;
}
