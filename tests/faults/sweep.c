#include "faults/sweep.h"

#include "store/database.h"

#include <inttypes.h>
#include <unistd.h>

static const struct way {
    const char *name;
    enum fault_kind kind;
    bool lasting;
    int64_t sample; /* faults to try in one action, spread over its chances; 0 is all */
} ways[] = {
    {"allocation", FAULT_ALLOCATION, false, 0},
    {"all later allocations", FAULT_ALLOCATION, true, 4},
    {"SQLite allocation", FAULT_SQLITE_ALLOCATION, false, 30},
    {"all later SQLite allocations", FAULT_SQLITE_ALLOCATION, true, 10},
    {"write", FAULT_WRITE, false, 0},
    {"all later writes", FAULT_WRITE, true, 8},
    {"full disk", FAULT_SPACE, true, 8},
    {"read", FAULT_READ, false, 0},
    {"cancel", FAULT_CANCEL, true, 0},
};

static int64_t struck[PROFDB_COUNT(ways)];

struct sweeping {
    struct fixture *fixture;
    struct action action;
    profdb *db; /* kept from one failure to the next, which shows that it stays usable */
    struct profdb_buffer original, out, right_out;
    bool existed;
    uint64_t right_digest;
    int entries, descriptors;
    int64_t sqlite_memory;
    const struct way *way;
    int64_t at;
};

#define require(sweeping, condition, what)                                         \
    do {                                                                           \
        if (!(condition))                                                          \
            fail_msg("%s, failing %s at %" PRId64 ": %s", (sweeping)->action.name, \
                     (sweeping)->way->name, (sweeping)->at, what);                 \
    } while (0)

static ssize_t collect(void *context, const char *bytes, size_t length)
{
    struct profdb_buffer *out = context;
    if (fault_strikes(FAULT_WRITE) || fault_strikes(FAULT_SPACE))
        return 0;
    assert_true(out->length + length < out->capacity); /* growing would count as a leak */
    profdb_buffer_write(out, bytes, length);
    return (ssize_t)length;
}

static profdb_error *act(struct sweeping *sweeping, FILE *out)
{
    const struct action *action = &sweeping->action;
    if (!action->opens)
        return action->run(sweeping->db, action->context, out);
    PROFDB_AUTO(database) profdb *db = NULL;
    PROFDB_TRY(try_open(sweeping->fixture->path, action->mode, &db));
    return action->run(db, action->context, out);
}

static bool is_true_reason(const profdb_error *err, enum fault_kind kind)
{
    enum profdb_code code = profdb_error_code(err);
    if (kind == FAULT_ALLOCATION || kind == FAULT_SQLITE_ALLOCATION)
        return code == PROFDB_ERROR_MEMORY || strstr(profdb_error_message(err), "start a thread");
    /* To SQLite's integrity check, a page that cannot be read is damage. */
    if (kind == FAULT_READ && strstr(profdb_error_message(err), "SQLite finds"))
        return true;
    return kind != FAULT_NONE &&
           code == (kind == FAULT_CANCEL ? PROFDB_ERROR_CANCELLED : PROFDB_ERROR_SYSTEM);
}

/* A question that failed may have left its snapshot part loaded. The next must not be misled. */
static void require_same_after_failure(struct sweeping *sweeping)
{
    PROFDB_AUTO(buffer) struct profdb_buffer kept = {0}, fresh = {0};
    profdb_buffer_reserve(&kept, sweeping->out.capacity);
    profdb_buffer_reserve(&fresh, sweeping->out.capacity);
    for (int i = 0; i < 2 && !sweeping->action.file; i++) {
        FILE *out = fopencookie(i ? &fresh : &kept, "w", (cookie_io_functions_t){.write = collect});
        assert_ok(act(sweeping, out));
        fclose(out);
        profdb_database_drop_snapshots(sweeping->db);
    }
    require(sweeping, profdb_text_equal(profdb_buffer_text(&kept), profdb_buffer_text(&fresh)),
            "the next question gave a wrong answer");
}

/* Runs the action under the fault, and says whether it succeeded. */
static bool attempt(struct sweeping *sweeping, struct fault fault, int64_t *chances)
{
    if (!sweeping->db && !sweeping->action.opens)
        assert_ok(try_open(sweeping->fixture->path, sweeping->action.mode, &sweeping->db));
    profdb_buffer_clear(&sweeping->out);
    FILE *out = fopencookie(&sweeping->out, "w", (cookie_io_functions_t){.write = collect});
    int64_t live = live_resources();

    fault_arm(fault);
    profdb_error *err = act(sweeping, out);
    *chances = fault_disarm();

    fclose(out);
    bool succeeded = !err, has_struck = fault.at && *chances >= fault.at;
    require(sweeping, !err || is_true_reason(err, has_struck ? fault.kind : FAULT_NONE),
            profdb_error_message(err));
    profdb_error_free(err);
    if (sweeping->db && sweeping->db->snapshots && !succeeded && fault.kind == FAULT_ALLOCATION)
        require_same_after_failure(sweeping);
    if (sweeping->db)
        profdb_database_drop_snapshots(sweeping->db);
    require(sweeping, live_resources() == live, "memory or a thread leaked");
    if (sweeping->db)
        require(sweeping,
                sqlite3_get_autocommit(sweeping->db->sqlite) &&
                    sqlite3_txn_state(sweeping->db->sqlite, NULL) == SQLITE_TXN_NONE,
                "a transaction was left open");
    struck[sweeping->way - ways] += has_struck;
    return succeeded;
}

static void close_database(struct sweeping *sweeping)
{
    profdb_close(PROFDB_MOVE(sweeping->db));
    require(sweeping, sqlite3_memory_used() == sweeping->sqlite_memory, "SQLite's memory leaked");
    require(sweeping, count_entries("/proc/self/fd") == sweeping->descriptors,
            "a descriptor leaked");
}

/* Takes away what a success made, and gives a digest of the database that it left. */
static uint64_t take_outcome(struct sweeping *sweeping)
{
    const char *path = sweeping->fixture->path;
    if (sweeping->action.file) {
        read_bytes(sweeping->action.file, &sweeping->out);
        assert_int_equal(remove(sweeping->action.file), 0);
    }
    if (sweeping->action.mode == PROFDB_READ)
        return 0;
    close_database(sweeping);
    uint64_t digest = content_digest(path);
    if (sweeping->existed)
        write_bytes(path, &sweeping->original);
    else
        assert_int_equal(remove(path), 0);
    return digest;
}

/* Where nothing can be written, a new file may be left halfway through its first run's commit. */
static void remove_if_without_runs(struct fixture *fixture)
{
    if (access(format_text(fixture, "%s-journal", fixture->path), F_OK) != 0)
        return;
    assert_query(fixture, "SELECT count(*) FROM run", "0");
    assert_int_equal(remove(fixture->path), 0);
}

static void try_fault(struct sweeping *sweeping, int64_t at)
{
    const struct way *way = sweeping->way;
    const char *path = sweeping->fixture->path;
    int64_t chances;
    sweeping->at = at;
    if (way->kind == FAULT_READ) /* or the pages would come from the cache */
        close_database(sweeping);
    if (attempt(sweeping, (struct fault){way->kind, at, way->lasting}, &chances)) {
        require(sweeping, take_outcome(sweeping) == sweeping->right_digest, "wrong rows stored");
        require(sweeping, same_bytes(&sweeping->out, &sweeping->right_out), "a wrong answer");
    } else if (sweeping->action.mode != PROFDB_READ) {
        /* A rollback needs memory and writes too. Without them it falls to the next command. */
        if (sweeping->existed && way->lasting && way->kind != FAULT_SPACE) {
            PROFDB_AUTO(database) profdb *next = NULL;
            assert_ok(try_open(path, PROFDB_READ, &next));
        }
        if (!sweeping->existed && way->lasting && way->kind == FAULT_WRITE)
            remove_if_without_runs(sweeping->fixture);
        require(sweeping, file_holds(path, &sweeping->original), "the database has changed");
    }
    require(sweeping, count_entries(sweeping->fixture->folder) == sweeping->entries,
            "a file was left behind");
}

static void try_way(struct sweeping *sweeping)
{
    const struct way *way = sweeping->way;
    int64_t chances, sample = way->sample, most = sweeping->action.sample;
    if (most && (!sample || most < sample))
        sample = most;
    sweeping->at = 0;
    close_database(sweeping);
    attempt(sweeping, (struct fault){.kind = way->kind}, &chances);
    take_outcome(sweeping);
    bool all = !sample || (sweeping->action.exhaustive && !way->lasting);
    sample = all ? chances : sample_unless_thorough(sample, chances);
    for (int64_t i = 0; i < sample; i++) {
        int64_t first = i * chances / sample, next = (i + 1) * chances / sample;
        try_fault(sweeping, 1 + first + random_below(next - first));
    }
}

void sweep(struct fixture *fixture, struct action action)
{
    profdb_close(PROFDB_MOVE(fixture->db));
    struct sweeping sweeping = {.fixture = fixture,
                                .action = action,
                                .existed = access(fixture->path, F_OK) == 0,
                                .entries = count_entries(fixture->folder),
                                .descriptors = count_entries("/proc/self/fd"),
                                .sqlite_memory = sqlite3_memory_used(),
                                .way = ways};
    read_bytes(fixture->path, &sweeping.original);
    assert_true(profdb_buffer_reserve(&sweeping.out, 1 << 20));
    int64_t chances;
    attempt(&sweeping, (struct fault){0}, &chances);
    sweeping.right_digest = take_outcome(&sweeping);
    profdb_buffer_append(&sweeping.right_out, profdb_buffer_text(&sweeping.out));

    for (; sweeping.way < ways + PROFDB_COUNT(ways); sweeping.way++) {
        try_way(&sweeping);
        close_database(&sweeping);
    }
    assert_true(file_holds(fixture->path, &sweeping.original));
    profdb_buffer_cleanup(&sweeping.original);
    profdb_buffer_cleanup(&sweeping.out);
    profdb_buffer_cleanup(&sweeping.right_out);
}

int print_fault_counts(void **state)
{
    (void)state;
    for (size_t i = 0; i < PROFDB_COUNT(ways); i++)
        print_message("%8" PRId64 " x %s\n", struck[i], ways[i].name);
    return 0;
}
