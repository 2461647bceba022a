/* A sample is spooled as a record. Its group is the metric, its key the thread, its rank the time
 * and its tag the path. The payload is a struct header, then `attrs`, then `frame_attrs`.
 */
#include "store/sample_times.h"

#include "base/attrs.h"
#include "base/number.h"
#include "sql/store.h"

struct header {
    int64_t self;
    uint32_t attrs_length;
    uint32_t lasts;
};

struct writing {
    struct profdb_sample_times *times;
    const struct profdb_path_rows *paths;
    struct profdb_bulk inserts;
    struct profdb_buffer attrs;
    int64_t position;   /* of the next sample, among those of the same time */
    int64_t latest_end; /* since the origin */
};

static void profdb_writing_cleanup(struct writing *writing)
{
    profdb_bulk_cleanup(&writing->inserts);
    profdb_buffer_cleanup(&writing->attrs);
}

void profdb_sample_times_cleanup(struct profdb_sample_times *times)
{
    profdb_spool_free(PROFDB_MOVE(times->spool));
}

static profdb_error *add_tick(struct profdb_sample_times *times, uint32_t thread, int64_t time)
{
    return profdb_events_add(
        times->events,
        &(struct profdb_event){.type = PROFDB_EVENT_TICK, .thread = thread, .time = time});
}

profdb_error *profdb_sample_times_add(struct profdb_sample_times *times,
                                      const struct profdb_sample *sample)
{
    if (sample->timing == PROFDB_SAMPLE_UNTIMED) {
        times->some_lack_time = true;
        return NULL;
    }
    struct profdb_text attrs = profdb_attrs_unless_empty(sample->attrs);
    struct header header = {sample->self, (uint32_t)attrs.length,
                            sample->timing == PROFDB_SAMPLE_LASTING && sample->self > 0};
    PROFDB_TRY(add_tick(times, sample->thread, sample->time));
    if (header.lasts) {
        int64_t end = sample->time;
        PROFDB_TRY(profdb_number_add(&end, sample->self));
        PROFDB_TRY(add_tick(times, sample->thread, end));
    }
    if (!times->spool)
        PROFDB_TRY(profdb_spool_new(times->events->folder, &times->spool));
    profdb_spool_prefix(times->spool, PROFDB_BYTES(header));
    profdb_spool_prefix(times->spool, attrs);
    struct profdb_record record = {.group = sample->metric,
                                   .tag = sample->path,
                                   .key = sample->thread,
                                   .rank = sample->time,
                                   .payload = profdb_attrs_unless_empty(sample->frame_attrs)};
    return profdb_spool_add(times->spool, &record);
}

profdb_error *profdb_sample_times_prepare(struct profdb_sample_times *times)
{
    if (!times->spool || !times->some_lack_time)
        return NULL;
    profdb_sample_times_cleanup(times);
    return profdb_repairs_count(&times->events->catalog->repairs,
                                "run in which only some samples have times: kept no times", 1,
                                true);
}

/* Takes the next sample off the spool, and inserts it. */
static profdb_error *write_sample(struct writing *writing)
{
    struct profdb_spool *spool = writing->times->spool;
    struct profdb_storing *storing = writing->paths->storing;
    struct profdb_record sample = *profdb_spool_peek(spool);
    struct header header;
    profdb_buffer_set(&writing->attrs, profdb_record_split(&sample, &header, sizeof header));
    PROFDB_TRY(profdb_buffer_check(&writing->attrs));
    profdb_spool_pop(spool);

    const struct profdb_record *next = profdb_spool_peek_group(spool, sample.group);
    int64_t gap = next && next->key == sample.key ? next->rank - sample.rank : INT64_MAX;
    /* A window looks back at one time only, so a sample that overlaps the next is an instant. */
    bool lasts = header.lasts && header.self <= gap;
    int64_t position = writing->position;
    writing->position = gap ? 0 : position + 1;

    uint32_t thread = (uint32_t)sample.key, source = storing->catalog->lanes.items[thread].source;
    int64_t time = sample.rank - writing->times->events->stats.items[source].origin;
    writing->latest_end = MAX(writing->latest_end, time + (header.lasts ? header.self : 0));
    PROFDB_TRY(profdb_number_multiply(
        &header.self, profdb_catalog_factor(storing->catalog, thread, sample.group)));
    const char *attrs = profdb_buffer_string(&writing->attrs);
    const char *frame_attrs = attrs + header.attrs_length;
    return PROFDB_BULK_ADD(
        &writing->inserts, profdb_sql_integer(storing->run),
        profdb_sql_integer(profdb_storing_metric(storing, sample.group)),
        profdb_sql_integer(profdb_storing_thread(storing, thread)), profdb_sql_integer(time),
        profdb_sql_integer(position), profdb_sql_integer(writing->paths->ids.items[sample.tag]),
        profdb_sql_integer(header.self), profdb_sql_integer(lasts),
        profdb_sql_optional(profdb_text_between(attrs, frame_attrs)),
        profdb_sql_optional(profdb_text_between(frame_attrs, attrs + writing->attrs.length)));
}

profdb_error *profdb_sample_times_store(struct profdb_sample_times *times,
                                        const struct profdb_path_rows *paths)
{
    if (!times->spool)
        return NULL;
    struct profdb_storing *storing = paths->storing;
    PROFDB_AUTO(writing)
    struct writing writing = {
        times, paths, .inserts = {.db = storing->db, .sql = profdb_sql_store_insert_sample}};
    PROFDB_TRY(profdb_spool_sort(times->spool));
    while (profdb_spool_peek(times->spool)) {
        PROFDB_TRY(write_sample(&writing));
        PROFDB_TRY(profdb_task_poll(storing->task));
    }
    PROFDB_TRY(profdb_spool_check(times->spool));
    PROFDB_TRY(profdb_bulk_flush(&writing.inserts));
    return PROFDB_EXECUTE(storing->db, profdb_sql_store_set_run_times,
                          profdb_sql_integer(times->events->earliest),
                          profdb_sql_integer(writing.latest_end), profdb_sql_integer(storing->run));
}
