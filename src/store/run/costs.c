/* A sample is spooled as a record. Its group is the metric, its key the thread and the path, its
 * rank a hash of the attributes, and its tag the length of `attrs`. The payload is a struct amount,
 * then `attrs`, then `frame_attrs`.
 */
#include "store/run/costs.h"

#include "base/attrs.h"
#include "base/number.h"
#include "sql/store.h"
#include "store/run/rollup.h"

struct amount {
    int64_t calls, self;
};

struct summing {
    struct profdb_costs *costs;
    struct profdb_path_rows *rows;
    struct profdb_bulk inserts;
    struct profdb_buffer attrs;
    PROFDB_ARRAY(struct profdb_path_rollup) by_path;
    PROFDB_ARRAY(uint32_t) stack;
};

static void profdb_summing_cleanup(struct summing *summing)
{
    profdb_bulk_cleanup(&summing->inserts);
    profdb_buffer_cleanup(&summing->attrs);
    free(summing->by_path.items);
    free(summing->stack.items);
}

profdb_error *profdb_costs_init(struct profdb_costs *costs, const char *folder)
{
    PROFDB_TRY(profdb_spool_new(folder, &costs->samples));
    return profdb_spool_new(folder, &costs->keys.spool);
}

void profdb_costs_cleanup(struct profdb_costs *costs)
{
    profdb_paths_cleanup(&costs->paths);
    profdb_keys_cleanup(&costs->keys);
    profdb_spool_free(costs->samples);
}

static struct profdb_text attrs_of(struct profdb_text payload)
{
    return (struct profdb_text){payload.data + sizeof(struct amount),
                                payload.length - sizeof(struct amount)};
}

profdb_error *profdb_costs_add(struct profdb_costs *costs, const struct profdb_sample *sample)
{
    if (sample->attrs.length + sample->frame_attrs.length > PROFDB_MAX_ATTRS)
        return profdb_attrs_too_long();
    struct amount amount = {sample->calls, sample->self};
    struct profdb_text attrs = profdb_attrs_unless_empty(sample->attrs);
    profdb_spool_prefix(costs->samples, PROFDB_BYTES(amount));
    profdb_spool_prefix(costs->samples, attrs);
    struct profdb_record record = {.group = sample->metric,
                                   .tag = (uint32_t)attrs.length,
                                   .key = (int64_t)profdb_map_pair(sample->thread, sample->path),
                                   .payload = profdb_attrs_unless_empty(sample->frame_attrs)};
    if (attrs.length || record.payload.length)
        record.rank = (int64_t)(3 * profdb_text_hash(attrs) + profdb_text_hash(record.payload));
    costs->sample_count++;
    return profdb_spool_add(costs->samples, &record);
}

/* Takes the next sample, and all that differ from it only in amount. */
static profdb_error *take_sum(struct summing *summing, struct profdb_sample *sum)
{
    struct profdb_spool *spool = summing->costs->samples;
    struct profdb_record first = *profdb_spool_peek(spool);
    profdb_buffer_set(&summing->attrs, attrs_of(first.payload));
    PROFDB_TRY(profdb_buffer_check(&summing->attrs));
    struct profdb_text attrs = profdb_buffer_text(&summing->attrs);
    *sum =
        (struct profdb_sample){.thread = (uint32_t)(first.key >> 32),
                               .path = (uint32_t)first.key,
                               .metric = first.group,
                               .self = PROFDB_UNKNOWN,
                               .calls = PROFDB_UNKNOWN,
                               .attrs = {attrs.data, first.tag},
                               .frame_attrs = {attrs.data + first.tag, attrs.length - first.tag}};
    for (const struct profdb_record *next;
         (next = profdb_spool_peek_group(spool, first.group)) && next->key == first.key &&
         next->rank == first.rank && profdb_text_equal(attrs_of(next->payload), attrs);
         profdb_spool_pop(spool)) {
        struct amount amount;
        memcpy(&amount, next->payload.data, sizeof amount);
        PROFDB_TRY(profdb_number_add(&sum->calls, amount.calls));
        PROFDB_TRY(profdb_number_add(&sum->self, amount.self));
    }
    return NULL;
}

static profdb_error *count_keys(struct summing *summing, const struct profdb_sample *sum)
{
    struct profdb_keys *keys = &summing->costs->keys;
    const struct profdb_path *nodes = summing->costs->paths.nodes.items;
    PROFDB_TRY(profdb_keys_count(keys, nodes[sum->path].function, sum->attrs));
    if (!sum->frame_attrs.length)
        return NULL;
    PROFDB_TRY(PROFDB_EXTEND(&summing->stack, (size_t)nodes[sum->path].depth + 1));
    for (uint32_t at = sum->path; at != PROFDB_NONE; at = nodes[at].parent)
        summing->stack.items[nodes[at].depth] = nodes[at].function;
    struct profdb_text rest = sum->frame_attrs, key, attrs;
    for (int64_t depth; profdb_attrs_next(&rest, &key, &attrs);)
        if (profdb_number_integer(key, &depth) && depth >= 0 && depth <= nodes[sum->path].depth)
            PROFDB_TRY(profdb_keys_count(keys, summing->stack.items[depth], attrs));
    return NULL;
}

static struct profdb_sql_value object_value(struct profdb_text object)
{
    return profdb_sql_text(object.length ? object : profdb_text_of("{}"));
}

static profdb_error *store_sum(struct summing *summing, const struct profdb_sample *sum)
{
    struct profdb_storing *storing = summing->rows->storing;
    int64_t thread = profdb_storing_thread(storing, sum->thread);
    PROFDB_TRY(count_keys(summing, sum));
    if (!storing->catalog->lanes.items[sum->thread].async) {
        struct profdb_path_rollup *cost =
            profdb_path_cost_touch(&summing->by_path.items[sum->path], PROFDB_UNKNOWN);
        PROFDB_TRY(profdb_number_add(&cost->calls, sum->calls));
        PROFDB_TRY(profdb_number_add(&cost->self, sum->self));
    }
    return PROFDB_BULK_ADD(&summing->inserts, profdb_sql_integer(storing->run),
                           profdb_sql_integer(profdb_storing_metric(storing, sum->metric)),
                           profdb_sql_integer(thread),
                           profdb_sql_integer(summing->rows->ids.items[sum->path]),
                           object_value(sum->attrs), object_value(sum->frame_attrs),
                           profdb_sql_integer(sum->calls), profdb_sql_integer(sum->self));
}

static profdb_error *store_metric(struct summing *summing, uint32_t metric)
{
    struct profdb_costs *costs = summing->costs;
    struct profdb_storing *storing = summing->rows->storing;
    summing->by_path.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&summing->by_path, costs->paths.nodes.count));
    while (profdb_spool_peek_group(costs->samples, metric)) {
        struct profdb_sample sum;
        PROFDB_TRY(take_sum(summing, &sum));
        PROFDB_TRY(profdb_number_multiply(
            &sum.self, profdb_catalog_factor(storing->catalog, sum.thread, metric)));
        PROFDB_TRY(store_sum(summing, &sum));
        PROFDB_TRY(profdb_task_poll(storing->task));
    }
    PROFDB_TRY(profdb_spool_check(costs->samples));
    return profdb_rollup_store(storing, &costs->paths, metric, summing->by_path.items);
}

profdb_error *profdb_costs_store(struct profdb_costs *costs, struct profdb_path_rows *rows)
{
    struct profdb_storing *storing = rows->storing;
    PROFDB_AUTO(summing)
    struct summing summing = {.costs = costs,
                              .rows = rows,
                              .inserts = {.db = storing->db, .sql = profdb_sql_store_insert_cost}};
    profdb_map_cleanup(&costs->paths.children);
    PROFDB_TRY(profdb_spool_sort(costs->samples));
    PROFDB_TRY(profdb_path_rows_finish(rows, &costs->paths));
    for (uint32_t metric = 0; metric < storing->catalog->metrics.count; metric++)
        PROFDB_TRY(store_metric(&summing, metric));
    PROFDB_TRY(profdb_bulk_flush(&summing.inserts));
    return profdb_keys_store(&costs->keys, storing);
}
