/* Looking up keys by name, and listing those that some runs have. */
#include "query/question/key.h"

#include "query/data/known_names.h"
#include "sql/stacks.h"

static const char *const builtin_keys[] = {"function", "file",  "library", "@thread", "@source",
                                           "duration", "@self", "@cpu",    "@start",  "@id"};

static enum profdb_key_kind kind_of(struct profdb_text name)
{
    enum profdb_key_kind kind = PROFDB_KEY_FUNCTION;
    while (kind < PROFDB_KEY_ATTRIBUTE && !profdb_text_is(name, builtin_keys[kind]))
        kind++;
    return kind;
}

bool profdb_key_is_built_in(struct profdb_text name)
{
    return kind_of(name) != PROFDB_KEY_ATTRIBUTE;
}

static void give_to_all_functions(const struct profdb_snapshot *snapshot, struct profdb_key *key)
{
    for (size_t i = 0; i < snapshot->functions.all.count; i++)
        key->holders[i] = true;
}

static profdb_error *find_holders(const struct profdb_snapshot *snapshot, struct profdb_key *key)
{
    profdb *db = snapshot->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_buffer_check(&key->name));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_key_holders, &stmt));
    for (size_t i = 0; i < snapshot->runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(snapshot->runs.items[i].id),
                               profdb_sql_text(profdb_buffer_text(&key->name))));
        while (PROFDB_TRY_ROW(db, stmt)) {
            uint32_t function;
            PROFDB_TRY(
                profdb_snapshot_function(snapshot, sqlite3_column_int64(stmt, 0), &function));
            key->holders[function] = true;
            bool numeric = sqlite3_column_int64(stmt, 2) > 0;
            key->some_numeric |= numeric;
            key->some_text |=
                !numeric || sqlite3_column_int64(stmt, 2) < sqlite3_column_int64(stmt, 1);
        }
    }
    const struct profdb_vocabulary *fleet = snapshot->vocabulary;
    uint32_t index =
        fleet ? profdb_intern_find(&fleet->keys, profdb_buffer_text(&key->name)) : PROFDB_NONE;
    if (index != PROFDB_NONE) {
        key->some_numeric |= fleet->values.items[index].some_numeric;
        key->some_text |= fleet->values.items[index].some_text;
    }
    return NULL;
}

/* Which stored keys to gather. A zeroed filter takes all. */
struct key_filter {
    bool only_numeric;
    const char *name;      /* in any letter case */
    const char *last_part; /* likewise, after a dot: func_args.n ends in n */
    const bool *functions; /* a flag for each function whose keys count */
};

static bool has_last_part(struct profdb_text key, const char *part)
{
    size_t length = strlen(part);
    const char *end = key.data + key.length;
    return key.length > length && *(end - length - 1) == '.' &&
           profdb_text_is_nocase(profdb_text_between(end - length, end), part);
}

static bool passes(struct key_filter filter, struct profdb_text key, bool some_numeric)
{
    return (!filter.only_numeric || some_numeric) &&
           (!filter.name || profdb_text_is_nocase(key, filter.name)) &&
           (!filter.last_part || has_last_part(key, filter.last_part));
}

static profdb_error *gather_keys(const struct profdb_snapshot *snapshot, struct key_filter filter,
                                 struct profdb_intern *keys)
{
    const struct profdb_vocabulary *fleet = filter.functions ? NULL : snapshot->vocabulary;
    for (uint32_t i = 0; fleet && i < fleet->values.count; i++) {
        struct profdb_text key = profdb_intern_text(&fleet->keys, i);
        if (passes(filter, key, fleet->values.items[i].some_numeric))
            PROFDB_TRY(profdb_known_names_add(keys, key));
    }
    profdb *db = snapshot->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_keys, &stmt));
    for (size_t i = 0; i < snapshot->runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(snapshot->runs.items[i].id)));
        while (PROFDB_TRY_ROW(db, stmt)) {
            struct profdb_text key = profdb_sql_column_text(stmt, 0);
            uint32_t function;
            PROFDB_TRY(
                profdb_snapshot_function(snapshot, sqlite3_column_int64(stmt, 1), &function));
            if (passes(filter, key, sqlite3_column_int64(stmt, 3) > 0) &&
                (!filter.functions || filter.functions[function]))
                PROFDB_TRY(profdb_known_names_add(keys, key));
        }
    }
    return NULL;
}

static profdb_error *list_keys(const struct profdb_snapshot *snapshot, struct key_filter filter,
                               struct profdb_buffer *list)
{
    PROFDB_AUTO(intern) struct profdb_intern keys = {0};
    PROFDB_TRY(gather_keys(snapshot, filter, &keys));
    return profdb_known_names_write(&keys, list);
}

profdb_error *profdb_key_list(const struct profdb_snapshot *snapshot, bool only_numeric,
                              struct profdb_buffer *list)
{
    return list_keys(snapshot, (struct key_filter){.only_numeric = only_numeric}, list);
}

profdb_error *profdb_key_list_nested(const struct profdb_snapshot *snapshot, const char *name,
                                     const bool *functions, struct profdb_buffer *list)
{
    return list_keys(snapshot, (struct key_filter){.last_part = name, .functions = functions},
                     list);
}

profdb_error *profdb_key_is_attribute(const struct profdb_snapshot *snapshot, const char *name,
                                      bool *stored)
{
    PROFDB_AUTO(intern) struct profdb_intern alike = {0};
    PROFDB_TRY(gather_keys(snapshot, (struct key_filter){.name = name}, &alike));
    *stored = profdb_intern_count(&alike) > 0;
    return NULL;
}

static profdb_error *no_such_key(const struct profdb_snapshot *snapshot, const char *name)
{
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    PROFDB_TRY(profdb_key_list_nested(snapshot, name, NULL, &list));
    if (list.length)
        return profdb_error_new(PROFDB_ERROR_NOT_FOUND,
                                "no call has the attribute '%s'; it is spelt %s", name, list.data);
    PROFDB_TRY(profdb_key_list(snapshot, false, &list));
    bool timed = profdb_run_set_least_detailed(&snapshot->runs)->kind == PROFDB_RUN_CALLS;
    return profdb_error_new(
        PROFDB_ERROR_NOT_FOUND, "no call has the attribute '%s'; %s%s%s function, file%s", name,
        list.length ? "the keys are " : "the run has none, so the only keys are",
        profdb_buffer_string(&list), list.length ? ", and also" : "",
        timed ? ", library, duration, @self, @cpu, @start, @id, @thread and @source"
              : ", library, @thread and @source");
}

static profdb_error *resolve_attribute(const struct profdb_snapshot *snapshot,
                                       struct profdb_key *key)
{
    const struct profdb_run *least_detailed = profdb_run_set_least_detailed(&snapshot->runs);
    if (least_detailed->kind == PROFDB_RUN_GRAPH)
        return profdb_run_lacks(least_detailed, "attributes");
    PROFDB_TRY(PROFDB_NEW(key->state, 0));
    PROFDB_TRY(find_holders(snapshot, key));
    if (!key->some_numeric && !key->some_text) {
        const char *name = profdb_buffer_string(&key->name);
        PROFDB_AUTO(intern) struct profdb_intern alike = {0};
        PROFDB_TRY(gather_keys(snapshot, (struct key_filter){.name = name}, &alike));
        if (profdb_intern_count(&alike) != 1)
            return no_such_key(snapshot, name);
        profdb_buffer_set(&key->name, profdb_intern_text(&alike, 0));
        PROFDB_TRY(find_holders(snapshot, key));
    }
    /* A sample's labels hold for all its frames, but are listed under its last alone. */
    if (least_detailed->kind == PROFDB_RUN_STACKS)
        give_to_all_functions(snapshot, key);
    return NULL;
}

static profdb_error *resolve_inherited(const struct profdb_snapshot *snapshot,
                                       struct profdb_key *key)
{
    PROFDB_TRY(resolve_attribute(snapshot, key));
    PROFDB_AUTO(buffer) struct profdb_buffer attribute = key->name;
    key->name = (struct profdb_buffer){0};
    profdb_buffer_put(&key->name, '^');
    profdb_buffer_append(&key->name, profdb_buffer_text(&attribute));
    key->own_holders = PROFDB_MOVE(key->holders);
    PROFDB_TRY(PROFDB_ALLOCATE(key->holders, snapshot->functions.all.count));
    give_to_all_functions(snapshot, key);
    return profdb_buffer_check(&key->name);
}

static profdb_error *resolve_builtin(const struct profdb_snapshot *snapshot, struct profdb_key *key)
{
    const struct profdb_run *least_detailed = profdb_run_set_least_detailed(&snapshot->runs);
    give_to_all_functions(snapshot, key);
    key->some_numeric = key->kind >= PROFDB_KEY_DURATION;
    if (key->some_numeric && least_detailed->kind != PROFDB_RUN_CALLS)
        return profdb_run_lacks(least_detailed,
                                key->kind == PROFDB_KEY_DURATION ? "durations" : "single calls");
    if (key->kind != PROFDB_KEY_THREAD && key->kind != PROFDB_KEY_SOURCE)
        return NULL;
    key->some_text = true;
    if (least_detailed->kind == PROFDB_RUN_GRAPH)
        return profdb_run_lacks(least_detailed, "threads or sources to tell apart");
    return profdb_lane_values_load(&key->lanes, snapshot->db, &snapshot->runs,
                                   key->kind == PROFDB_KEY_SOURCE);
}

profdb_error *profdb_key_resolve(const struct profdb_snapshot *snapshot, struct profdb_text text,
                                 struct profdb_key *key)
{
    key->functions = &snapshot->functions;
    key->kind = kind_of(text);
    bool inherited = profdb_text_strip_prefix(&text, "^");
    profdb_text_strip_prefix(&text, "$.");
    profdb_buffer_append(&key->name, text);
    PROFDB_TRY(profdb_buffer_check(&key->name));
    PROFDB_TRY(PROFDB_ALLOCATE(key->holders, snapshot->functions.all.count));
    if (key->kind != PROFDB_KEY_ATTRIBUTE)
        return resolve_builtin(snapshot, key);
    return inherited ? resolve_inherited(snapshot, key) : resolve_attribute(snapshot, key);
}

void profdb_key_cleanup(struct profdb_key *key)
{
    profdb_buffer_cleanup(&key->name);
    free(key->holders);
    free(key->own_holders);
    if (key->state) {
        free(key->state->inherited.items);
        profdb_buffer_cleanup(&key->state->inherited_json);
    }
    free(key->state);
    profdb_lane_values_cleanup(&key->lanes);
}
