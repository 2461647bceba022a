#include "store/maintenance/check_calls.h"

#include "base/array.h"
#include "base/attrs.h"
#include "base/map.h"
#include "base/number.h"
#include "base/varint.h"
#include "sql/check.h"
#include "sql/runs.h"
#include "store/maintenance/check_packs.h"
#include "store/stored_calls.h"

#include <inttypes.h>

/* Wide enough that no sum or difference of stored numbers overflows. */
typedef __int128 wide;

struct open_call {
    struct profdb_stored_call call;
    int64_t next_start; /* the earliest that its next child may start */
    wide children;      /* their durations */
    wide children_net;
};

/* What one thread's calls add up to on one path. */
struct path_sums {
    int64_t parent, function;
    int64_t calls, self, self_cpu, self_net;
};

struct check {
    profdb *db;
    int64_t run;
    int64_t duration;
    struct profdb_task *task;
    sqlite3_stmt *path, *costs, *index;
    sqlite3_stmt *inherited; /* this and the next are NULL in format 1 */
    struct profdb_pack_check *packs;

    int64_t thread;
    int64_t first_counted;                /* the id after the thread's inherited calls */
    PROFDB_ARRAY(struct open_call) stack; /* the first stands for the whole thread */
    struct profdb_map sums_of_path;
    PROFDB_ARRAY(struct path_sums) all_sums;

    int64_t block;
    size_t block_calls;
    int64_t
        block_functions[PROFDB_BLOCK_SIZE]; /* by offset; PROFDB_UNKNOWN where there is no call */

    int64_t function; /* of the call whose attributes are being counted */
    uint64_t key_checksum;
    struct profdb_buffer dotted_key, scratch;
};

static void profdb_check_cleanup(struct check **scoped)
{
    struct check *check = *scoped;
    if (!check)
        return;
    sqlite3_finalize(check->path);
    sqlite3_finalize(check->costs);
    sqlite3_finalize(check->index);
    sqlite3_finalize(check->inherited);
    profdb_pack_check_free(check->packs);
    free(check->stack.items);
    profdb_map_cleanup(&check->sums_of_path);
    free(check->all_sums.items);
    profdb_buffer_cleanup(&check->dotted_key);
    profdb_buffer_cleanup(&check->scratch);
    free(check);
}

static profdb_error *bad_call(const struct check *check, int64_t id, const char *what)
{
    return profdb_run_damaged(check->db, check->run, "call %" PRId64 " %s", id, what);
}

/* ---- The index ---- */

/* How many calls the index's current row lists; 0 if any is not of its function. */
static size_t count_indexed(const struct check *check)
{
    int64_t function = sqlite3_column_int64(check->index, 0);
    uint64_t offset = (uint64_t)sqlite3_column_int64(check->index, 1);
    uint64_t last = (uint64_t)sqlite3_column_int64(check->index, 2);
    struct profdb_text gaps = profdb_sql_column_text(check->index, 3);
    const uint8_t *at = (const uint8_t *)(gaps.data ? gaps.data : "");
    const uint8_t *end = at + gaps.length;
    for (size_t count = 1; offset < PROFDB_BLOCK_SIZE && check->block_functions[offset] == function;
         count++) {
        if (at == end)
            return offset == last ? count : 0;
        uint64_t gap;
        if (!profdb_varint_get(&at, end, &gap) || !gap || gap >= PROFDB_BLOCK_SIZE)
            break;
        offset += gap;
    }
    return 0;
}

static profdb_error *check_block(struct check *check)
{
    PROFDB_TRY(PROFDB_BIND(check->db, check->index, profdb_sql_integer(check->block)));
    size_t listed = 0;
    bool valid = true;
    while (PROFDB_TRY_ROW(check->db, check->index)) {
        size_t count = count_indexed(check);
        valid &= count > 0;
        listed += count;
    }
    if (!valid || listed != check->block_calls)
        return profdb_run_damaged(check->db, check->run,
                                  "block %" PRId64 " of the index of calls is wrong", check->block);
    return profdb_task_advance(check->task, (int64_t)listed);
}

static profdb_error *add_to_block(struct check *check, int64_t id, int64_t function)
{
    if (id >> PROFDB_BLOCK_BITS != check->block) {
        if (check->block_calls)
            PROFDB_TRY(check_block(check));
        check->block = id >> PROFDB_BLOCK_BITS;
        check->block_calls = 0;
        for (size_t i = 0; i < PROFDB_BLOCK_SIZE; i++)
            check->block_functions[i] = PROFDB_UNKNOWN;
    }
    check->block_functions[id & (PROFDB_BLOCK_SIZE - 1)] = function;
    check->block_calls++;
    return NULL;
}

/* ---- Attributes ---- */

/* Every call may have keys of its own, so the counts are compared by sums of hashes. */
static uint64_t checksum_of(int64_t function, struct profdb_text key, int64_t count,
                            int64_t numeric)
{
    uint64_t hash = profdb_text_hash(PROFDB_BYTES(function));
    hash = (hash | 1) * (profdb_text_hash(key) | 1);
    return hash * ((uint64_t)count + ((uint64_t)numeric << 32));
}

static profdb_error *count_attribute(void *context, struct profdb_text key,
                                     struct profdb_text value)
{
    struct check *check = context;
    bool numeric = profdb_number_is_decimal(profdb_attrs_plain(value, &check->scratch));
    check->key_checksum += checksum_of(check->function, key, 1, numeric);
    return profdb_buffer_check(&check->scratch);
}

static profdb_error *check_attributes(struct check *check)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(check->db, profdb_sql_check_attributes, &stmt,
                             profdb_sql_integer(check->run)));
    uint64_t listed = 0;
    while (PROFDB_TRY_ROW(check->db, stmt))
        listed += checksum_of(sqlite3_column_int64(stmt, 0), profdb_sql_column_text(stmt, 1),
                              sqlite3_column_int64(stmt, 2), sqlite3_column_int64(stmt, 3));
    if (listed != check->key_checksum)
        return profdb_run_damaged(check->db, check->run,
                                  "table attribute does not count the keys that its calls have");
    return NULL;
}

/* ---- Costs ---- */

static profdb_error *add_path_sums(struct check *check, const struct profdb_stored_call *call)
{
    PROFDB_TRY(PROFDB_BIND(check->db, check->path, profdb_sql_integer(call->path)));
    if (!PROFDB_TRY_ROW(check->db, check->path))
        return bad_call(check, call->id, "has a path that does not exist");
    struct path_sums sums = {.parent = profdb_sql_column_integer(check->path, 0),
                             .function = sqlite3_column_int64(check->path, 1),
                             .self_cpu = PROFDB_UNKNOWN,
                             .self_net = PROFDB_UNKNOWN};
    PROFDB_TRY(PROFDB_PUSH(&check->all_sums, sums));
    return profdb_map_put(&check->sums_of_path, (uint64_t)call->path,
                          (uint32_t)check->all_sums.count - 1);
}

static profdb_error *check_costs(struct check *check)
{
    sqlite3_stmt *stmt = check->costs;
    PROFDB_TRY(PROFDB_BIND(check->db, stmt, profdb_sql_integer(check->run),
                           profdb_sql_integer(check->thread)));
    size_t unlisted = check->all_sums.count;
    for (size_t i = 0; i < check->all_sums.count; i++)
        unlisted += (size_t)(check->all_sums.items[i].self_cpu != PROFDB_UNKNOWN) +
                    (check->all_sums.items[i].self_net != PROFDB_UNKNOWN);

    bool valid = true;
    while (valid && PROFDB_TRY_ROW(check->db, stmt)) {
        uint32_t index =
            profdb_map_get(&check->sums_of_path, (uint64_t)sqlite3_column_int64(stmt, 1));
        const struct path_sums *sums = index == PROFDB_NONE ? NULL : &check->all_sums.items[index];
        int64_t self = profdb_sql_column_integer(stmt, 3);
        int metric = sqlite3_column_int(stmt, 0);
        valid = sums && sums->calls == profdb_sql_column_integer(stmt, 2) &&
                self == (!metric       ? sums->self
                         : metric == 1 ? sums->self_cpu
                                       : sums->self_net);
        unlisted -= self != PROFDB_UNKNOWN;
    }
    if (!valid || unlisted)
        return profdb_run_damaged(check->db, check->run,
                                  "the costs of thread %" PRId64 " do not follow from its calls",
                                  check->thread);
    return NULL;
}

/* ---- Nesting ---- */

/* Closes the open calls whose subtrees end before this id. */
static profdb_error *close_before(struct check *check, int64_t id)
{
    for (; check->stack.count > 1; check->stack.count--) {
        const struct open_call *open = &PROFDB_LAST(&check->stack);
        if (open->call.id + open->call.descendant_count >= id)
            break;
        if (open->call.self != open->call.duration - open->children ||
            (open->call.net != PROFDB_UNKNOWN &&
             open->call.self_net != open->call.net - open->children_net))
            return bad_call(check, open->call.id, "has a self time that its children contradict");
    }
    return NULL;
}

/* What is wrong with a call's place under its caller, or NULL. */
static const char *nesting_fault(const struct check *check, const struct profdb_stored_call *call,
                                 const struct path_sums *sums)
{
    const struct open_call *open = &PROFDB_LAST(&check->stack);
    const struct profdb_stored_call *caller = &open->call;
    if (call->thread != check->thread)
        return "lies among the calls of another thread";
    if (call->parent_offset != (check->stack.count > 1 ? call->id - caller->id : PROFDB_UNKNOWN))
        return "names a caller other than the call whose range holds it";
    if (call->descendant_count < 0 ||
        call->descendant_count > caller->id + caller->descendant_count - call->id)
        return "has descendants outside its caller's, or its thread's";
    if (sums->parent != caller->path)
        return "has a path that does not extend its caller's";
    if (call->start < open->next_start)
        return "starts before its caller does, or before the previous call ends";
    if (call->duration < 0 ||
        (wide)call->start + call->duration > (wide)caller->start + caller->duration)
        return "ends before it starts, or after its caller or its run";
    if ((call->cpu == PROFDB_UNKNOWN) != (call->self_cpu == PROFDB_UNKNOWN) ||
        (call->cpu != PROFDB_UNKNOWN && (call->self_cpu < 0 || call->self_cpu > call->cpu)))
        return "has an impossible CPU time";
    if ((call->net == PROFDB_UNKNOWN) != (call->self_net == PROFDB_UNKNOWN) ||
        (call->net != PROFDB_UNKNOWN && (call->self_net < 0 || call->self_net > call->self)))
        return "has an impossible net time";
    if (call->id < check->first_counted && call->id != caller->id + 1)
        return "is inherited, but not the first call of its caller";
    return NULL;
}

static profdb_error *check_place(struct check *check, const struct profdb_stored_call *call)
{
    PROFDB_TRY(close_before(check, call->id));
    uint32_t index = profdb_map_get(&check->sums_of_path, (uint64_t)call->path);
    if (index == PROFDB_NONE) {
        index = (uint32_t)check->all_sums.count;
        PROFDB_TRY(add_path_sums(check, call));
    }
    struct path_sums *sums = &check->all_sums.items[index];
    const char *fault = nesting_fault(check, call, sums);
    if (fault)
        return bad_call(check, call->id, fault);

    struct open_call *caller = &PROFDB_LAST(&check->stack);
    caller->next_start = call->start + call->duration;
    caller->children += call->duration;
    caller->children_net += profdb_number_or_zero(call->net);
    PROFDB_TRY(PROFDB_PUSH(&check->stack, (struct open_call){*call, .next_start = call->start}));

    sums->calls += call->id >= check->first_counted;
    if (__builtin_add_overflow(sums->self, call->self, &sums->self))
        return bad_call(check, call->id, "has an impossible self time");
    PROFDB_TRY(profdb_number_add(&sums->self_cpu, call->self_cpu));
    PROFDB_TRY(profdb_number_add(&sums->self_net, call->self_net));
    check->function = sums->function;
    return add_to_block(check, call->id, sums->function);
}

static profdb_error *check_call(void *context, const struct profdb_stored_call *call)
{
    struct check *check = context;
    PROFDB_TRY(check_place(check, call));
    if (!call->attrs_valid)
        return bad_call(check, call->id, "has attributes that are not a JSON object");
    if (call->attrs.length)
        PROFDB_TRY(profdb_attrs_walk(call->attrs, &check->dotted_key, count_attribute, check));
    return check->packs ? profdb_pack_check_add(check->packs, call, check->function) : NULL;
}

static profdb_error *check_thread(struct check *check, int64_t first, int64_t last)
{
    struct profdb_stored_call whole = {.id = first - 1,
                                       .path = PROFDB_UNKNOWN,
                                       .descendant_count = last - first + 1,
                                       .duration = check->duration};
    int64_t inherited = 0;
    if (check->inherited) {
        PROFDB_TRY(PROFDB_BIND(check->db, check->inherited, profdb_sql_integer(check->thread)));
        PROFDB_TRY(profdb_sql_first(check->db, check->inherited, &inherited));
    }
    if (inherited < 0 || inherited > whole.descendant_count)
        return profdb_run_damaged(check->db, check->run, "a thread inherits calls that it lacks");
    check->first_counted = first + inherited;
    check->stack.count = check->all_sums.count = 0;
    profdb_map_cleanup(&check->sums_of_path);
    PROFDB_TRY(PROFDB_PUSH(&check->stack, (struct open_call){.call = whole}));
    PROFDB_TRY(profdb_stored_calls_visit(check->db, first, last, check_call, check));
    PROFDB_TRY(close_before(check, last + 1));
    return check_costs(check);
}

/* The threads' ranges must follow one another, from the run's first call to its last. */
static profdb_error *check_threads(struct check *check)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(
        PROFDB_SELECT(check->db, profdb_sql_check_threads, &stmt, profdb_sql_integer(check->run)));
    int64_t walked = 0;
    bool complete = false;
    while (PROFDB_TRY_ROW(check->db, stmt)) {
        int64_t first = sqlite3_column_int64(stmt, 1);
        int64_t last = sqlite3_column_int64(stmt, 2);
        int64_t run_last = sqlite3_column_int64(stmt, 4);
        complete = false;
        if (first != sqlite3_column_int64(stmt, 3) + walked || last < first || last > run_last)
            break;
        check->thread = sqlite3_column_int64(stmt, 0);
        check->duration = sqlite3_column_int64(stmt, 5);
        PROFDB_TRY(check_thread(check, first, last));
        walked += last - first + 1;
        complete = last == run_last;
    }
    if (!complete)
        return profdb_run_damaged(check->db, check->run, "its threads do not share out its calls");
    return NULL;
}

profdb_error *profdb_check_calls(profdb *db, int64_t run, struct profdb_task *task)
{
    PROFDB_AUTO(check) struct check *check = NULL;
    PROFDB_TRY(PROFDB_NEW(check, .db = db, .run = run, .task = task, .block = -1));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_path, &check->path));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_costs, &check->costs));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_index, &check->index));
    if (db->format > 1) {
        PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_inherited, &check->inherited));
        PROFDB_TRY(profdb_pack_check_new(db, run, &check->packs));
    }

    PROFDB_TRY(check_threads(check));
    PROFDB_TRY(check_block(check));
    PROFDB_TRY(check_attributes(check));
    return check->packs ? profdb_pack_check_finish(check->packs) : NULL;
}
