/* Checking a run's calls in one pass: that they nest, and that the costs, the index and the list
 * of attributes are what they give. Memory follows the paths and the depth, not the calls. */
#include "base/array.h"
#include "base/attrs.h"
#include "base/map.h"
#include "base/number.h"
#include "base/varint.h"
#include "store/maintenance/maintenance.h"

#include "sql/check.h"

#include <inttypes.h>

enum {
    BLOCK_SIZE = 1 << PROFDB_BLOCK_BITS
};

/* Wide enough that no sum or difference of stored numbers overflows. */
typedef __int128 wide;

struct call {
    int64_t id, thread, path, parent_offset, descendant_count;
    int64_t start, duration, self, cpu, self_cpu;
};

struct open_call {
    struct call call;
    int64_t free_from; /* the end of its latest child */
    wide children;     /* their durations */
};

/* What one thread's calls add up to on one path. */
struct tally {
    int64_t parent, function;
    int64_t calls, self, self_cpu;
};

struct walk {
    profdb *db;
    int64_t run;
    int64_t duration;
    struct profdb_task *task;
    sqlite3_stmt *calls, *path, *costs, *index;

    int64_t thread;
    PROFDB_ARRAY(struct open_call) stack; /* the first stands for the whole thread */
    struct profdb_map tally_of_path;
    PROFDB_ARRAY(struct tally) tallies;

    int64_t block;
    size_t block_calls;
    int64_t block_functions[BLOCK_SIZE]; /* by offset; PROFDB_UNKNOWN where there is no call */

    int64_t function; /* of the call whose attributes are being counted */
    uint64_t key_weight;
    struct profdb_buffer dotted_key, scratch;
};

static void profdb_walk_cleanup(struct walk **scoped)
{
    struct walk *walk = *scoped;
    if (!walk)
        return;
    sqlite3_finalize(walk->calls);
    sqlite3_finalize(walk->path);
    sqlite3_finalize(walk->costs);
    sqlite3_finalize(walk->index);
    free(walk->stack.items);
    profdb_map_cleanup(&walk->tally_of_path);
    free(walk->tallies.items);
    profdb_buffer_cleanup(&walk->dotted_key);
    profdb_buffer_cleanup(&walk->scratch);
    free(walk);
}

static profdb_error *bad_call(const struct walk *walk, int64_t id, const char *what)
{
    return profdb_check_fault(walk->db, walk->run, "call %" PRId64 " %s", id, what);
}

/* ---- The index ---- */

static void start_block(struct walk *walk, int64_t block)
{
    walk->block = block;
    walk->block_calls = 0;
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        walk->block_functions[i] = PROFDB_UNKNOWN;
}

/* How many calls the index's current row lists; 0 if any is not of its function. */
static size_t count_indexed(const struct walk *walk)
{
    int64_t function = sqlite3_column_int64(walk->index, 0);
    uint64_t offset = (uint64_t)sqlite3_column_int64(walk->index, 1);
    uint64_t last = (uint64_t)sqlite3_column_int64(walk->index, 2);
    struct profdb_text gaps = profdb_sql_column_text(walk->index, 3);
    const uint8_t *at = (const uint8_t *)(gaps.data ? gaps.data : "");
    const uint8_t *end = at + gaps.length;
    for (size_t count = 1; offset < BLOCK_SIZE && walk->block_functions[offset] == function;
         count++) {
        if (at == end)
            return offset == last ? count : 0;
        uint64_t gap;
        if (!profdb_varint_get(&at, end, &gap) || !gap || gap >= BLOCK_SIZE)
            break;
        offset += gap;
    }
    return 0;
}

static profdb_error *check_block(struct walk *walk)
{
    PROFDB_TRY(PROFDB_BIND(walk->db, walk->index, profdb_sql_integer(walk->block)));
    size_t listed = 0;
    bool sound = true;
    profdb_error *err;
    while (profdb_sql_row(walk->db, walk->index, &err)) {
        size_t count = count_indexed(walk);
        sound &= count > 0;
        listed += count;
    }
    PROFDB_TRY(err);
    if (!sound || listed != walk->block_calls)
        return profdb_check_fault(walk->db, walk->run,
                                  "block %" PRId64 " of the index of calls is wrong", walk->block);
    return profdb_task_advance(walk->task, (int64_t)listed);
}

static profdb_error *note_in_block(struct walk *walk, int64_t id, int64_t function)
{
    if (id >> PROFDB_BLOCK_BITS != walk->block) {
        if (walk->block_calls)
            PROFDB_TRY(check_block(walk));
        start_block(walk, id >> PROFDB_BLOCK_BITS);
    }
    walk->block_functions[id & (BLOCK_SIZE - 1)] = function;
    walk->block_calls++;
    return NULL;
}

/* ---- Attributes ---- */

/* Every call may have keys of its own, so the counts are compared by sums of hashes. */
static uint64_t weigh_key(int64_t function, struct profdb_text key, int64_t count, int64_t numeric)
{
    uint64_t hash = profdb_text_hash((struct profdb_text){(char *)&function, sizeof function});
    hash = (hash | 1) * (profdb_text_hash(key) | 1);
    return hash * ((uint64_t)count + ((uint64_t)numeric << 32));
}

static profdb_error *count_attribute(void *context, struct profdb_text key,
                                     struct profdb_text value)
{
    struct walk *walk = context;
    bool numeric = profdb_number_is_decimal(profdb_attrs_plain(value, &walk->scratch));
    walk->key_weight += weigh_key(walk->function, key, 1, numeric);
    return profdb_buffer_check(&walk->scratch);
}

static profdb_error *check_attributes(struct walk *walk)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(walk->db, profdb_sql_check_attributes, &stmt));
    PROFDB_TRY(PROFDB_BIND(walk->db, stmt, profdb_sql_integer(walk->run)));
    uint64_t listed = 0;
    profdb_error *err;
    while (profdb_sql_row(walk->db, stmt, &err))
        listed += weigh_key(sqlite3_column_int64(stmt, 0), profdb_sql_column_text(stmt, 1),
                            sqlite3_column_int64(stmt, 2), sqlite3_column_int64(stmt, 3));
    if (!err && listed != walk->key_weight)
        return profdb_check_fault(walk->db, walk->run,
                                  "table attribute does not count the keys that its calls have");
    return err;
}

/* ---- Costs ---- */

static profdb_error *add_tally(struct walk *walk, const struct call *call)
{
    PROFDB_TRY(PROFDB_BIND(walk->db, walk->path, profdb_sql_integer(call->path)));
    profdb_error *err;
    if (!profdb_sql_row(walk->db, walk->path, &err))
        return err ? err : bad_call(walk, call->id, "has a path that does not exist");
    struct tally tally = {.parent = profdb_sql_column_integer(walk->path, 0),
                          .function = sqlite3_column_int64(walk->path, 1),
                          .self_cpu = PROFDB_UNKNOWN};
    PROFDB_TRY(PROFDB_PUSH(&walk->tallies, tally));
    return profdb_map_put(&walk->tally_of_path, (uint64_t)call->path,
                          (uint32_t)walk->tallies.count - 1);
}

static profdb_error *check_costs(struct walk *walk)
{
    sqlite3_stmt *stmt = walk->costs;
    PROFDB_TRY(PROFDB_BIND(walk->db, stmt, profdb_sql_integer(walk->run),
                           profdb_sql_integer(walk->thread)));
    size_t unlisted = walk->tallies.count;
    for (size_t i = 0; i < walk->tallies.count; i++)
        unlisted += walk->tallies.items[i].self_cpu != PROFDB_UNKNOWN;

    bool sound = true;
    profdb_error *err = NULL;
    while (sound && profdb_sql_row(walk->db, stmt, &err)) {
        uint32_t index =
            profdb_map_get(&walk->tally_of_path, (uint64_t)sqlite3_column_int64(stmt, 1));
        const struct tally *tally = index == PROFDB_NONE ? NULL : &walk->tallies.items[index];
        int64_t self = profdb_sql_column_integer(stmt, 3);
        sound = tally && tally->calls == profdb_sql_column_integer(stmt, 2) &&
                self == (sqlite3_column_int(stmt, 0) ? tally->self_cpu : tally->self);
        unlisted -= self != PROFDB_UNKNOWN;
    }
    if (!err && (!sound || unlisted))
        return profdb_check_fault(walk->db, walk->run,
                                  "the costs of thread %" PRId64 " do not follow from its calls",
                                  walk->thread);
    return err;
}

/* ---- Nesting ---- */

/* Closes the open calls whose subtrees end before this id. */
static profdb_error *close_before(struct walk *walk, int64_t id)
{
    for (; walk->stack.count > 1; walk->stack.count--) {
        const struct open_call *open = &PROFDB_LAST(&walk->stack);
        if (open->call.id + open->call.descendant_count >= id)
            break;
        if (open->call.self != open->call.duration - open->children)
            return bad_call(walk, open->call.id, "has a self time that its children contradict");
    }
    return NULL;
}

/* What is wrong with a call's place under its caller, or NULL. */
static const char *misplacement(const struct walk *walk, const struct call *call,
                                const struct tally *tally)
{
    const struct open_call *open = &PROFDB_LAST(&walk->stack);
    const struct call *caller = &open->call;
    if (call->thread != walk->thread)
        return "lies among the calls of another thread";
    if (call->parent_offset != (walk->stack.count > 1 ? call->id - caller->id : PROFDB_UNKNOWN))
        return "names a caller other than the call whose range holds it";
    if (call->descendant_count < 0 ||
        call->descendant_count > caller->id + caller->descendant_count - call->id)
        return "has descendants outside its caller's, or its thread's";
    if (tally->parent != caller->path)
        return "has a path that does not extend its caller's";
    if (call->start < open->free_from)
        return "starts before its caller does, or before the previous call ends";
    if (call->duration < 0 ||
        (wide)call->start + call->duration > (wide)caller->start + caller->duration)
        return "ends before it starts, or after its caller or its run";
    if ((call->cpu == PROFDB_UNKNOWN) != (call->self_cpu == PROFDB_UNKNOWN) ||
        (call->cpu != PROFDB_UNKNOWN && (call->self_cpu < 0 || call->self_cpu > call->cpu)))
        return "has an impossible CPU time";
    return NULL;
}

static profdb_error *visit(struct walk *walk, const struct call *call)
{
    PROFDB_TRY(close_before(walk, call->id));
    uint32_t index = profdb_map_get(&walk->tally_of_path, (uint64_t)call->path);
    if (index == PROFDB_NONE) {
        index = (uint32_t)walk->tallies.count;
        PROFDB_TRY(add_tally(walk, call));
    }
    struct tally *tally = &walk->tallies.items[index];
    const char *fault = misplacement(walk, call, tally);
    if (fault)
        return bad_call(walk, call->id, fault);

    struct open_call *caller = &PROFDB_LAST(&walk->stack);
    caller->free_from = call->start + call->duration;
    caller->children += call->duration;
    PROFDB_TRY(PROFDB_PUSH(&walk->stack, (struct open_call){*call, .free_from = call->start}));

    tally->calls++;
    if (__builtin_add_overflow(tally->self, call->self, &tally->self))
        return bad_call(walk, call->id, "has an impossible self time");
    PROFDB_TRY(profdb_number_add(&tally->self_cpu, call->self_cpu));
    walk->function = tally->function;
    return note_in_block(walk, call->id, tally->function);
}

static struct call read_call(sqlite3_stmt *stmt)
{
    return (struct call){
        .id = sqlite3_column_int64(stmt, 0),
        .thread = sqlite3_column_int64(stmt, 1),
        .path = sqlite3_column_int64(stmt, 2),
        .parent_offset = profdb_sql_column_integer(stmt, 3),
        .descendant_count = sqlite3_column_int64(stmt, 4),
        .start = sqlite3_column_int64(stmt, 5),
        .duration = sqlite3_column_int64(stmt, 6),
        .self = sqlite3_column_int64(stmt, 7),
        .cpu = profdb_sql_column_integer(stmt, 8),
        .self_cpu = profdb_sql_column_integer(stmt, 9),
    };
}

static profdb_error *check_thread(struct walk *walk, int64_t first, int64_t last)
{
    struct call whole = {.id = first - 1,
                         .path = PROFDB_UNKNOWN,
                         .descendant_count = last - first + 1,
                         .duration = walk->duration};
    walk->stack.count = walk->tallies.count = 0;
    profdb_map_cleanup(&walk->tally_of_path);
    PROFDB_TRY(PROFDB_PUSH(&walk->stack, (struct open_call){.call = whole}));

    sqlite3_stmt *stmt = walk->calls;
    PROFDB_TRY(PROFDB_BIND(walk->db, stmt, profdb_sql_integer(first), profdb_sql_integer(last)));
    int64_t id = first;
    profdb_error *err;
    for (; profdb_sql_row(walk->db, stmt, &err); id++) {
        struct call call = read_call(stmt);
        if (call.id != id)
            break;
        PROFDB_TRY(visit(walk, &call));
        if (!sqlite3_column_int(stmt, 11))
            return bad_call(walk, id, "has attributes that are not a JSON object");
        struct profdb_text attrs = profdb_sql_column_text(stmt, 10);
        if (attrs.length)
            PROFDB_TRY(profdb_attrs_walk(attrs, &walk->dotted_key, count_attribute, walk));
    }
    PROFDB_TRY(err);
    if (id <= last)
        return bad_call(walk, id, "is missing");
    PROFDB_TRY(close_before(walk, id));
    return check_costs(walk);
}

/* The threads' ranges must follow one another, from the run's first call to its last. */
static profdb_error *check_threads(struct walk *walk)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(walk->db, profdb_sql_check_threads, &stmt));
    PROFDB_TRY(PROFDB_BIND(walk->db, stmt, profdb_sql_integer(walk->run)));
    int64_t walked = 0;
    bool complete = false;
    profdb_error *err;
    while (profdb_sql_row(walk->db, stmt, &err)) {
        int64_t first = sqlite3_column_int64(stmt, 1);
        int64_t last = sqlite3_column_int64(stmt, 2);
        int64_t run_last = sqlite3_column_int64(stmt, 4);
        complete = false;
        if (first != sqlite3_column_int64(stmt, 3) + walked || last < first || last > run_last)
            break;
        walk->thread = sqlite3_column_int64(stmt, 0);
        walk->duration = sqlite3_column_int64(stmt, 5);
        PROFDB_TRY(check_thread(walk, first, last));
        walked += last - first + 1;
        complete = last == run_last;
    }
    if (!err && !complete)
        return profdb_check_fault(walk->db, walk->run, "its threads do not share out its calls");
    return err;
}

profdb_error *profdb_check_calls(profdb *db, int64_t run, struct profdb_task *task)
{
    PROFDB_AUTO(walk) struct walk *walk = calloc(1, sizeof *walk);
    if (!walk)
        return profdb_error_no_memory();
    walk->db = db;
    walk->run = run;
    walk->task = task;
    walk->block = -1;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_calls, &walk->calls));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_path, &walk->path));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_costs, &walk->costs));
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_check_index, &walk->index));

    PROFDB_TRY(check_threads(walk));
    PROFDB_TRY(check_block(walk));
    return check_attributes(walk);
}
