/* Listing the attribute keys that functions have, for the reports that try them all. */
#include "query/question/key.h"
#include "sql/stacks.h"

enum {
    MOST_COUNTED = 1 << 16 /* keys; a history in which each call has its own could fill memory */
};

struct usage {
    uint32_t key;
    int64_t calls;
};

struct key_counts {
    struct profdb_intern keys;
    PROFDB_ARRAY(struct usage) usages;
};

static void profdb_key_counts_cleanup(struct key_counts *counts)
{
    profdb_intern_cleanup(&counts->keys);
    free(counts->usages.items);
}

static profdb_error *count_key(struct key_counts *counts, sqlite3_stmt *row)
{
    struct profdb_text name = profdb_sql_column_text(row, 0);
    uint32_t key = profdb_intern_find(&counts->keys, name);
    if (key < counts->usages.count)
        return profdb_number_add(&counts->usages.items[key].calls, sqlite3_column_int64(row, 2));
    /* Past the bound, only a key that many calls have is worth a place. */
    int64_t calls = sqlite3_column_int64(row, 2);
    if ((uint64_t)calls <= counts->usages.count / MOST_COUNTED ||
        (name.length && memchr(name.data, 0, name.length)))
        return NULL;
    PROFDB_TRY(profdb_intern_add(&counts->keys, name, &key));
    return PROFDB_PUSH(&counts->usages, (struct usage){key, calls});
}

/* Counts the keys of the flagged functions or, given `holders`, flags those that have any. */
static profdb_error *read_keys(const struct profdb_snapshot *snapshot, const bool *functions,
                               struct key_counts *counts, bool *holders)
{
    profdb *db = snapshot->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_keys, &stmt));
    for (size_t i = 0; i < snapshot->runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(snapshot->runs.items[i].id)));
        while (PROFDB_TRY_ROW(db, stmt)) {
            uint32_t function;
            PROFDB_TRY(
                profdb_snapshot_function(snapshot, sqlite3_column_int64(stmt, 1), &function));
            if (holders)
                holders[function] = true;
            else if (functions[function])
                PROFDB_TRY(count_key(counts, stmt));
        }
    }
    return NULL;
}

profdb_error *profdb_key_find_all_holders(const struct profdb_snapshot *snapshot, bool *holders)
{
    return read_keys(snapshot, NULL, NULL, holders);
}

static int compare_usages(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;
    return PROFDB_ORDER(b->calls, a->calls) ?: PROFDB_ORDER(a->key, b->key);
}

profdb_error *profdb_key_spellings(const struct profdb_snapshot *snapshot, const bool *functions,
                                   bool inherited, size_t most, struct profdb_intern *spellings,
                                   bool *cut)
{
    PROFDB_AUTO(key_counts) struct key_counts counts = {0};
    PROFDB_TRY(read_keys(snapshot, functions, &counts, NULL));
    PROFDB_SORT(&counts.usages, compare_usages);
    size_t i = 0;
    for (; i < counts.usages.count && profdb_intern_count(spellings) < most; i++) {
        struct profdb_text name = profdb_intern_text(&counts.keys, counts.usages.items[i].key);
        bool collides =
            !name.length || profdb_text_starts(name, "$.") ||
            (!inherited && (profdb_key_is_built_in(name) || profdb_text_starts(name, "^")));
        PROFDB_TRY(profdb_intern_printf(spellings, "%s%s%s", inherited ? "^" : "",
                                        collides ? "$." : "", name.data));
    }
    if (cut)
        *cut |= i < counts.usages.count;
    return NULL;
}
