#include "query/groups/group_table.h"

#include "base/channel.h"
#include "base/chunk_file.h"

enum {
    MOST_GROUPS = 1 << 15, /* in memory, where they should fit in the processor's cache */
    MOST_TEXT_BYTES = 2 << 20,
    HASH_BITS = 19,
    MOST_PARTITIONS = 512,
    SPARE_TABLES = 2,
    CHUNK_BYTES = 15 * 1024, /* so that a buffer of 16 KB seldom has to grow */
};

struct partition {
    struct profdb_buffer filling;
    struct profdb_chunk_list chunks;
    size_t calls, bytes;
};

/* The calls for whose values there was no room. */
struct overflow {
    struct profdb_chunk_file file;
    size_t partition_count;
    struct partition *partitions; /* NULL until a call overflows */
    uint64_t level; /* how often these calls were split before, each time by another hash */
};

struct profdb_group_table {
    struct profdb_value_set values;
    struct profdb_statistics statistics; /* a group for each of the values */
    struct overflow overflow;
    struct profdb_buffer reading;
    bool is_full;
    /* A bit for the hash of each value. It is far smaller than the set, and so quicker to tell that
     * a value is not there. */
    uint64_t hashes[(1 << HASH_BITS) / 64];
};

static void profdb_overflow_cleanup(struct overflow *overflow)
{
    for (size_t i = 0; overflow->partitions && i < overflow->partition_count; i++) {
        profdb_buffer_cleanup(&overflow->partitions[i].filling);
        free(overflow->partitions[i].chunks.items);
    }
    free(overflow->partitions);
    profdb_chunk_file_cleanup(&overflow->file);
}

profdb_error *profdb_group_table_new(const char *folder, bool of_single_calls,
                                     struct profdb_group_table **table)
{
    return PROFDB_NEW(*table, .statistics = {folder, .of_single_calls = of_single_calls},
                      .overflow = {.file.folder = folder, .partition_count = MOST_PARTITIONS});
}

void profdb_group_table_free(struct profdb_group_table *table)
{
    if (!table)
        return;
    profdb_value_set_cleanup(&table->values);
    profdb_statistics_cleanup(&table->statistics);
    profdb_overflow_cleanup(&table->overflow);
    profdb_buffer_cleanup(&table->reading);
    free(table);
}

static profdb_error *write_chunk(struct overflow *overflow, struct partition *partition)
{
    PROFDB_TRY(profdb_call_chunk_end(&partition->filling));
    PROFDB_TRY(profdb_chunk_file_append(&overflow->file, &partition->chunks,
                                        profdb_buffer_text(&partition->filling)));
    /* If every partition kept the room for a long text, memory would be hundreds of times that. */
    if (partition->filling.length > (size_t)2 * CHUNK_BYTES)
        profdb_buffer_cleanup(&partition->filling);
    profdb_buffer_clear(&partition->filling);
    return NULL;
}

static profdb_error *set_aside(struct overflow *overflow, uint64_t hash, struct profdb_text encoded)
{
    if (!overflow->partitions)
        PROFDB_TRY(PROFDB_ALLOCATE(overflow->partitions, overflow->partition_count));
    struct partition *partition =
        &overflow->partitions[(hash >> 32) * overflow->partition_count >> 32];
    profdb_buffer_append(&partition->filling, encoded);
    partition->calls++;
    partition->bytes += encoded.length;
    return partition->filling.length < CHUNK_BYTES ? NULL : write_chunk(overflow, partition);
}

profdb_error *profdb_group_table_add(struct profdb_group_table *table, struct profdb_text chunk)
{
    struct profdb_value_set *values = &table->values;
    struct profdb_valued_call call;
    for (const char *start = chunk.data; profdb_call_chunk_take(&chunk, &call);
         start = chunk.data) {
        table->is_full =
            values->members.count == MOST_GROUPS || values->texts.bytes.length > MOST_TEXT_BYTES;
        uint64_t hash = profdb_group_value_hash(call.value, table->overflow.level);
        uint64_t *word = &table->hashes[hash >> 13 & (PROFDB_COUNT(table->hashes) - 1)];
        uint64_t bit = UINT64_C(1) << (hash >> 26) % 64;
        uint32_t group = *word & bit ? profdb_value_set_find(values, call.value) : PROFDB_NONE;
        if (group == PROFDB_NONE && table->is_full) {
            PROFDB_TRY(set_aside(&table->overflow, hash, profdb_text_between(start, chunk.data)));
            continue;
        }
        if (group == PROFDB_NONE) {
            *word |= bit;
            group = (uint32_t)values->members.count;
            PROFDB_TRY(profdb_value_set_add(values, call.value));
            PROFDB_TRY(profdb_statistics_add_group(&table->statistics));
        }
        PROFDB_TRY(profdb_statistics_add_call(&table->statistics, group, &call));
    }
    return NULL;
}

bool profdb_group_table_exceeds(const struct profdb_group_table *table, int64_t count)
{
    return (int64_t)table->values.members.count > count;
}

static profdb_error *visit_in_memory(struct profdb_group_table *table, struct profdb_task *task,
                                     const struct profdb_group_visitor *visitor)
{
    struct profdb_statistics *statistics = &table->statistics;
    struct profdb_group_sums *groups = statistics->groups.items;
    for (uint32_t i = 0; i < statistics->groups.count; i++)
        PROFDB_TRY(visitor->choose(visitor->context, profdb_value_set_get(&table->values, i),
                                   &groups[i], &groups[i].wanted));
    PROFDB_TRY(profdb_statistics_sort(statistics));
    for (uint32_t i = 0; i < statistics->groups.count; i++) {
        if (!groups[i].wanted)
            continue;
        int64_t numbers[PROFDB_STATISTICS];
        PROFDB_TRY(profdb_statistics_read(statistics, i, task, numbers));
        PROFDB_TRY(
            visitor->take(visitor->context, profdb_value_set_get(&table->values, i), numbers));
    }
    profdb_value_set_clear(&table->values);
    memset(table->hashes, 0, sizeof table->hashes);
    profdb_statistics_clear(statistics);
    return NULL;
}

static profdb_error *end_partitions(struct overflow *overflow)
{
    for (size_t i = 0; i < overflow->partition_count; i++) {
        struct partition *partition = &overflow->partitions[i];
        if (partition->calls)
            PROFDB_TRY(write_chunk(overflow, partition));
        profdb_buffer_cleanup(&partition->filling);
    }
    return NULL;
}

/* Fills the empty table. Should it overflow again, its partitions will be about half a table. */
static profdb_error *load_partition(struct profdb_group_table *table, struct profdb_task *task,
                                    const struct overflow *from, const struct partition *partition)
{
    size_t halves =
        MAX(partition->calls / (MOST_GROUPS / 2), partition->bytes / (MOST_TEXT_BYTES / 2));
    table->overflow.partition_count = MIN(halves + 1, MOST_PARTITIONS);
    table->overflow.level = from->level + 1;
    for (size_t i = 0; i < partition->chunks.count; i++) {
        PROFDB_TRY(profdb_task_report(task));
        PROFDB_TRY(
            profdb_chunk_file_read(&from->file, partition->chunks.items[i], &table->reading));
        PROFDB_TRY(profdb_group_table_add(table, profdb_buffer_text(&table->reading)));
    }
    return NULL;
}

/* Another thread, which fills tables of its own from some of the partitions. */
struct loader {
    const struct overflow *from;
    struct profdb_channel channel;
    struct profdb_group_table *tables[SPARE_TABLES];
};

static void profdb_loader_cleanup(struct loader *loader)
{
    profdb_error_free(profdb_channel_finish(&loader->channel));
    for (size_t i = 0; i < SPARE_TABLES; i++)
        profdb_group_table_free(loader->tables[i]);
}

/* It takes two in three, since the caller's thread also visits them all. */
static bool is_for_loader(size_t partition)
{
    return partition % (SPARE_TABLES + 1);
}

static profdb_error *load_ahead(void *context)
{
    struct loader *loader = context;
    for (size_t i = 0, slot; i < loader->from->partition_count; i++) {
        if (!is_for_loader(i))
            continue;
        if (!profdb_channel_claim(&loader->channel, &slot))
            break;
        PROFDB_TRY(
            load_partition(loader->tables[slot], NULL, loader->from, &loader->from->partitions[i]));
        profdb_channel_send(&loader->channel);
    }
    return NULL;
}

static profdb_error *start_loader(struct loader *loader, const struct profdb_statistics *like)
{
    for (size_t i = 0; i < SPARE_TABLES; i++)
        PROFDB_TRY(profdb_group_table_new(like->folder, like->of_single_calls, &loader->tables[i]));
    return profdb_channel_start(&loader->channel, SPARE_TABLES, load_ahead, loader);
}

/* Each level of this recursion has hundreds of times fewer values, until they fit in memory. */
profdb_error *profdb_group_table_visit(struct profdb_group_table *table, struct profdb_task *task,
                                       const struct profdb_group_visitor *visitor)
{
    PROFDB_TRY(visit_in_memory(table, task, visitor));
    if (!table->overflow.partitions)
        return NULL;
    PROFDB_AUTO(overflow) struct overflow overflow = table->overflow;
    PROFDB_AUTO(loader) struct loader loader = {.from = &overflow};
    table->overflow = (struct overflow){.file.folder = overflow.file.folder};
    PROFDB_TRY(end_partitions(&overflow));
    if (!overflow.level)
        PROFDB_TRY(start_loader(&loader, &table->statistics));
    for (size_t i = 0, slot; i < overflow.partition_count; i++) {
        if (overflow.level || !is_for_loader(i)) {
            PROFDB_TRY(load_partition(table, task, &overflow, &overflow.partitions[i]));
            PROFDB_TRY(profdb_group_table_visit(table, task, visitor));
            continue;
        }
        if (!profdb_channel_take(&loader.channel, &slot))
            return profdb_channel_finish(&loader.channel);
        PROFDB_TRY(profdb_group_table_visit(loader.tables[slot], task, visitor));
        profdb_channel_release(&loader.channel);
    }
    return NULL;
}
