#include "store/run/keys.h"

#include "base/attrs.h"
#include "base/number.h"
#include "sql/store.h"

enum {
    MOST_KEYS = 32 * 1024,
    MOST_BYTES = 2 << 20,
};

/* Empties the table into the spool. A record's payload is the counts, the function and the key. */
static profdb_error *spill(struct profdb_keys *keys)
{
    for (uint32_t i = 0; i < keys->counts.count; i++) {
        profdb_spool_prefix(keys->spool, PROFDB_BYTES(keys->counts.items[i]));
        struct profdb_record record = {.payload = profdb_intern_text(&keys->seen, i)};
        PROFDB_TRY(profdb_spool_add(keys->spool, &record));
    }
    keys->counts.count = 0;
    profdb_intern_cleanup(&keys->seen);
    return NULL;
}

static profdb_error *count_key(void *context, struct profdb_text key, struct profdb_text value)
{
    struct profdb_keys *keys = context;
    uint32_t id;
    profdb_buffer_set(&keys->entry, PROFDB_BYTES(keys->function));
    profdb_buffer_append(&keys->entry, key);
    PROFDB_TRY(profdb_intern_add(&keys->seen, profdb_buffer_text(&keys->entry), &id));
    PROFDB_TRY(PROFDB_EXTEND(&keys->counts, (size_t)id + 1));
    keys->counts.items[id].all++;
    keys->counts.items[id].numeric +=
        profdb_number_is_decimal(profdb_attrs_plain(value, &keys->entry));
    PROFDB_TRY(profdb_buffer_check(&keys->entry));
    bool full = keys->counts.count >= MOST_KEYS || keys->seen.bytes.length >= MOST_BYTES;
    return full ? spill(keys) : NULL;
}

profdb_error *profdb_keys_count(struct profdb_keys *keys, uint32_t function,
                                struct profdb_text attrs)
{
    keys->function = function;
    return profdb_attrs_walk(attrs, &keys->key, count_key, keys);
}

profdb_error *profdb_keys_store(struct profdb_keys *keys, struct profdb_storing *storing)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *add = NULL;
    PROFDB_TRY(profdb_sql_prepare(storing->db, profdb_sql_store_add_attribute, &add));
    PROFDB_TRY(spill(keys));
    for (PROFDB_EACH_RECORD(record, keys->spool)) {
        struct __attribute__((packed)) {
            struct profdb_key_count count;
            uint32_t function;
        } entry;
        struct profdb_text key = profdb_record_split(record, &entry, sizeof entry);
        int64_t function;
        PROFDB_TRY(profdb_storing_function(storing, entry.function, &function));
        PROFDB_TRY(PROFDB_RUN(storing->db, add, profdb_sql_integer(storing->run),
                              profdb_sql_text(key), profdb_sql_integer(function),
                              profdb_sql_integer(entry.count.all),
                              profdb_sql_integer(entry.count.numeric)));
        PROFDB_TRY(profdb_task_poll(storing->task));
    }
    return NULL;
}

void profdb_keys_cleanup(struct profdb_keys *keys)
{
    profdb_spool_free(keys->spool);
    profdb_intern_cleanup(&keys->seen);
    free(keys->counts.items);
    profdb_buffer_cleanup(&keys->key);
    profdb_buffer_cleanup(&keys->entry);
}
