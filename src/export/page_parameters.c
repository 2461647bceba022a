/* The HTML report's Parameters tab: each function's durations, and its calls by attribute. */
#include "export/page.h"
#include "query/groups/group_value.h"
#include "query/rewrite/labels.h"
#include "query/rewrite/walk.h"

#include <inttypes.h>

/* ---- Histograms: one pass over the calls fills them all ---- */

#define DECADE(ten) 10 * (ten), 15 * (ten), 20 * (ten), 30 * (ten), 50 * (ten), 70 * (ten)
#define THREE_DECADES(ten) DECADE(ten), DECADE(10 * (ten)), DECADE(100 * (ten))

/* Where each bucket starts, in ns: round numbers, about evenly spread on a log scale. */
static const int64_t buckets[] = {0,
                                  1,
                                  2,
                                  3,
                                  5,
                                  7,
                                  THREE_DECADES(1LL),
                                  THREE_DECADES(1000LL),
                                  THREE_DECADES(1000000LL),
                                  THREE_DECADES(1000000000LL),
                                  THREE_DECADES(1000000000000LL)};

enum {
    MOST_HISTOGRAMS = 5000
};

struct histogram {
    int64_t calls, min, max;
    int64_t counts[PROFDB_COUNT(buckets)];
};

struct durations {
    struct profdb_page_level *level;
    struct profdb_question *question;
    struct profdb_labels labels;
    PROFDB_ARRAY(uint32_t) frame_of_label;     /* plus one; 0 until it is looked up */
    PROFDB_ARRAY(struct histogram) histograms; /* by frame */
};

static void profdb_durations_cleanup(struct durations *durations)
{
    profdb_labels_cleanup(&durations->labels);
    profdb_question_free(durations->question);
    free(durations->frame_of_label.items);
    free(durations->histograms.items);
}

void profdb_page_add_buckets(struct profdb_buffer *json)
{
    for (size_t i = 0; i < PROFDB_COUNT(buckets); i++)
        profdb_json_put_integer(json, NULL, buckets[i]);
}

static size_t bucket_of(int64_t duration)
{
    size_t low = 0;
    for (size_t left = PROFDB_COUNT(buckets); left > 1; left -= left / 2)
        low += buckets[low + left / 2] <= duration ? left / 2 : 0;
    return low;
}

static profdb_error *look_up_label(struct durations *durations, uint32_t label)
{
    struct profdb_page_level *level = durations->level;
    struct profdb_value values[PROFDB_LABEL_COLUMNS];
    PROFDB_TRY(profdb_labels_values(&durations->labels, label, values));
    struct profdb_row row = {.name = values[0].text,
                             .file = values[1].text,
                             .line = values[2].integer,
                             .library = values[3].text};
    uint32_t identity;
    PROFDB_TRY(profdb_job_add_function(&level->identities, &row, &identity));
    PROFDB_TRY(PROFDB_EXTEND(&level->frame_of_identity, (size_t)identity + 1));
    uint32_t frame = level->frame_of_identity.items[identity];
    durations->frame_of_label.items[label] = frame ? frame : PROFDB_NONE;
    return NULL;
}

static profdb_error *count_call(struct durations *durations, const struct profdb_frame *call)
{
    uint32_t label;
    PROFDB_TRY(profdb_labels_find(&durations->labels, call, &label));
    PROFDB_TRY(PROFDB_EXTEND(&durations->frame_of_label, (size_t)label + 1));
    if (!durations->frame_of_label.items[label])
        PROFDB_TRY(look_up_label(durations, label));
    uint32_t frame = durations->frame_of_label.items[label] - 1;
    if (call->attrs.length && frame < durations->level->has_attrs.count)
        durations->level->has_attrs.items[frame] = true;
    if (frame >= durations->histograms.count || !call->calls) /* or it was inherited at a fork */
        return NULL;
    struct histogram *histogram = &durations->histograms.items[frame];
    if (!histogram->calls++ || call->duration < histogram->min)
        histogram->min = call->duration;
    histogram->max = MAX(histogram->max, call->duration);
    histogram->counts[bucket_of(call->duration)]++;
    return NULL;
}

static void append_histogram(struct profdb_buffer *json, const struct histogram *histogram)
{
    size_t first = bucket_of(histogram->min);
    profdb_json_put_object(json, NULL);
    profdb_json_put_integer(json, "min", histogram->min);
    profdb_json_put_integer(json, "max", histogram->max);
    profdb_json_put_integer(json, "first", (int64_t)first);
    profdb_json_put_array(json, "counts");
    for (size_t i = first; i <= bucket_of(histogram->max); i++)
        profdb_json_put_integer(json, NULL, histogram->counts[i]);
    profdb_json_end_array(json);
    profdb_json_end_object(json);
}

profdb_error *profdb_page_add_histograms(struct profdb_page_level *level)
{
    PROFDB_AUTO(durations) struct durations durations = {.level = level};
    PROFDB_TRY(profdb_question_open(level->job->db, &level->query, NULL, &durations.question));
    if (durations.question->dataset.kind != PROFDB_RUN_CALLS)
        return NULL;
    durations.labels.question = durations.question;
    size_t count = MIN(level->totals.count, MOST_HISTOGRAMS);
    PROFDB_TRY(PROFDB_EXTEND(&durations.histograms, count));
    PROFDB_TRY(PROFDB_EXTEND(&level->has_attrs, level->totals.count));

    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(
        profdb_walk_open(durations.question, PROFDB_WALK_BENEATH | PROFDB_WALK_CALLS, &walk));
    for (PROFDB_EACH_STEP(step, walk))
        if (step->frame)
            PROFDB_TRY(count_call(&durations, step->frame));

    size_t frame = 0;
    for (size_t end = level->json->length + profdb_page_budget(level, PROFDB_BUDGET_HISTOGRAMS);
         frame < count && level->json->length < end; frame++) {
        if (!durations.histograms.items[frame].calls)
            continue;
        profdb_page_put_frame_key(level->json, (uint32_t)frame);
        append_histogram(level->json, &durations.histograms.items[frame]);
    }
    return frame == level->totals.count
               ? NULL
               : PROFDB_JOB_NOTE(level->job, "only the %zu largest totals have histograms", frame);
}

/* ---- Breakdowns ---- */

enum {
    MOST_QUESTIONS = 500, /* for a function's keys, or one key's values: each reads its calls */
    MOST_KEYS = 8,        /* of one function */
    MOST_VALUES = 20,
    MOST_RANGES = 12,   /* instead, where there are more values and all are numbers */
    MOST_PROBED = 2000, /* calls, in search of more than MOST_VALUES values */
    /* Calls are read by the block, so one key's values may take a pass over the whole run, even for
     * a function with few calls. All of them together may read this much. */
    MOST_PASSES = 8,
    LEAST_CALLS_READ = 50000000,
    CALLS_READ_FOR_ONE = 2000,
};

static void append_value(struct profdb_buffer *json, const profdb_result *result,
                         const struct profdb_row *row)
{
    static const char *const figures[] = {"calls", "self", "total", "min", "mean",
                                          "p50",   "p95",  "p99",   "max"};
    bool absent = profdb_result_value(result, "value").type == PROFDB_NULL &&
                  profdb_result_value(result, "low").type == PROFDB_NULL;
    profdb_json_put_array(json, NULL);
    profdb_page_put_string(json, NULL, row->name);
    profdb_json_put_integer(json, NULL, row->others || absent ? PROFDB_MARK_OTHERS : 0);
    for (size_t i = 0; i < PROFDB_COUNT(figures); i++) {
        struct profdb_value figure = profdb_result_value(result, figures[i]);
        profdb_json_put_integer(json, NULL,
                                figure.type == PROFDB_INTEGER ? figure.integer : PROFDB_UNKNOWN);
    }
    profdb_json_end_array(json);
}

/* Appends a breakdown of the query's key, and says whether some of its values were cut. */
static profdb_error *try_breakdown(const struct profdb_page_level *level, uint32_t frame,
                                   const struct profdb_query *query, const char *key, bool *cut)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(profdb_page_ask_about(level, frame, profdb_report_breakdown, query, &result));
    if (!result)
        return NULL;
    struct profdb_buffer *json = level->json;
    profdb_json_put_object(json, NULL);
    profdb_page_put_string(json, "key", key);
    profdb_json_put_array(json, "rows");
    for (PROFDB_EACH_ROW(row, result)) {
        append_value(json, result, row);
        *cut |= row->others;
    }
    profdb_json_end_array(json);
    profdb_json_put_array(json, "notes");
    const struct profdb_summary *summary = profdb_result_summary(result);
    /* A note that holds for the whole page is shown once, at its foot. */
    for (size_t i = 0; i < summary->note_count; i++)
        if (profdb_intern_find(&level->job->notes, profdb_text_of(summary->notes[i])) ==
            PROFDB_NONE)
            profdb_page_put_string(json, NULL, summary->notes[i]);
    profdb_json_end_array(json);
    profdb_json_end_object(json);
    return NULL;
}

/* Says whether the first few calls already have too many values to list, which spares a breakdown
 * by value that would be thrown away. */
static profdb_error *probe_values(profdb *db, const struct profdb_query *query, bool *too_many)
{
    PROFDB_AUTO(question) struct profdb_question *question = NULL;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_AUTO(value_set) struct profdb_value_set values = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer scratch = {0};
    PROFDB_AUTO(error) profdb_error *error = profdb_question_open(db, query, NULL, &question);
    if (error) /* profdb_page_ask_about passes over a key that cannot be named */
        return profdb_error_code(error) == PROFDB_ERROR_NOT_FOUND ? NULL : PROFDB_MOVE(error);
    PROFDB_TRY(profdb_walk_open(question, PROFDB_WALK_ATTRS, &walk));
    int probed = 0;
    for (PROFDB_EACH_STEP(step, walk)) {
        if (!step->frame)
            continue;
        struct profdb_group_value value;
        PROFDB_TRY(profdb_group_value_read(&question->key, step->frame, &scratch, &value));
        if (profdb_value_set_find(&values, value) == PROFDB_NONE)
            PROFDB_TRY(profdb_value_set_add(&values, value));
        if (values.members.count > MOST_VALUES || ++probed == MOST_PROBED)
            break;
    }
    *too_many = values.members.count > MOST_VALUES;
    return NULL;
}

static profdb_error *add_breakdown(const struct profdb_page_level *level, uint32_t frame,
                                   struct profdb_query query, const char *key, int64_t calls,
                                   bool numeric)
{
    /* The prefix keeps an attribute called `file` from being taken for the function's. */
    PROFDB_AUTO(buffer) struct profdb_buffer attribute = {0};
    profdb_buffer_printf(&attribute, "%s%s",
                         profdb_text_starts(profdb_text_of(key), "$.") ? "" : "$.", key);
    PROFDB_TRY(profdb_buffer_check(&attribute));
    query.key = attribute.data;
    query.limit = MOST_VALUES;
    size_t start = level->json->length;
    bool cut = false;
    if (numeric && calls > MOST_PROBED)
        PROFDB_TRY(probe_values(level->job->db, &query, &cut));
    if (!cut)
        PROFDB_TRY(try_breakdown(level, frame, &query, key, &cut));
    if (!cut || !numeric)
        return NULL;
    profdb_buffer_truncate(level->json, start);
    query.limit = 0;
    query.buckets = MOST_RANGES;
    return try_breakdown(level, frame, &query, key, &cut);
}

/* The query that lists the keys of some calls. It drops the options that only trees take. */
static struct profdb_query keys_query(struct profdb_query query)
{
    query.min = query.split = NULL;
    query.fold_recursion = false;
    query.depth = 0;
    query.limit = MOST_KEYS;
    return query;
}

struct budget {
    size_t end; /* the length of the JSON at which the breakdowns stop */
    int questions;
    int64_t calls_to_read, calls_in_pass;
};

static bool is_spent(const struct profdb_page_level *level, const struct budget *budget)
{
    return budget->questions <= 0 || budget->calls_to_read <= 0 ||
           level->json->length >= budget->end;
}

static profdb_error *add_function(const struct profdb_page_level *level, uint32_t frame,
                                  struct budget *budget)
{
    PROFDB_AUTO(frame_query) struct profdb_frame_query about = {0};
    PROFDB_TRY(profdb_page_frame_query(level, frame, &about));
    struct profdb_query query = keys_query(about.query);
    PROFDB_AUTO(result) profdb_result *keys = NULL;
    PROFDB_TRY(profdb_page_ask_about(level, frame, profdb_report_breakdown, &query, &keys));
    budget->questions--;
    if (!keys)
        return NULL;
    profdb_page_put_frame_key(level->json, frame);
    profdb_json_put_array(level->json, NULL);
    for (PROFDB_EACH_ROW(key, keys)) {
        if (key->others || is_spent(level, budget)) {
            PROFDB_TRY(PROFDB_JOB_NOTE(level->job, "some functions show only their commonest "
                                                   "parameters; `profdb breakdown` has the rest"));
            break;
        }
        budget->questions--;
        budget->calls_to_read -=
            MIN(MAX(key->calls, 0), budget->calls_in_pass / CALLS_READ_FOR_ONE) *
            CALLS_READ_FOR_ONE;
        bool numeric = profdb_result_value(keys, "numeric").integer == key->calls;
        PROFDB_TRY(add_breakdown(level, frame, query, key->name, key->calls, numeric));
    }
    profdb_json_end_array(level->json);
    return NULL;
}

/* A sample's labels hold for all its frames, so any function may have them if the scope does. */
static profdb_error *find_labels(const struct profdb_page_level *level, bool *labelled)
{
    struct profdb_query query = keys_query(level->query);
    PROFDB_AUTO(result) profdb_result *keys = NULL;
    const struct profdb_row *key;
    PROFDB_TRY(profdb_report_breakdown(level->job->db, &query, &keys));
    PROFDB_TRY(profdb_result_next(keys, &key));
    *labelled = key;
    return NULL;
}

profdb_error *profdb_page_add_breakdowns(struct profdb_page_level *level)
{
    bool labelled = false;
    bool of_single_calls = level->has_attrs.count == level->totals.count;
    if (!of_single_calls && level->job->question->dataset.kind != PROFDB_RUN_GRAPH)
        PROFDB_TRY(find_labels(level, &labelled));
    struct budget budget = {.end = level->json->length +
                                   profdb_page_budget(level, PROFDB_BUDGET_BREAKDOWNS),
                            .questions = MOST_QUESTIONS};
    const struct profdb_dataset *dataset = &level->job->question->dataset;
    for (size_t i = 0; i < dataset->lanes.count; i++)
        budget.calls_in_pass += profdb_lane_calls(&dataset->lanes.items[i]);
    budget.calls_to_read = MAX(MOST_PASSES * budget.calls_in_pass, LEAST_CALLS_READ);
    for (uint32_t frame = 0; frame < level->totals.count; frame++) {
        if (frame < level->has_attrs.count ? !level->has_attrs.items[frame] : !labelled)
            continue;
        if (is_spent(level, &budget))
            return PROFDB_JOB_NOTE(
                level->job, "only the %" PRIu32 " largest totals show their parameters", frame);
        PROFDB_TRY(add_function(level, frame, &budget));
    }
    return NULL;
}
