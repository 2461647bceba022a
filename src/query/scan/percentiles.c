#include "query/scan/percentiles.h"

#include "query/scan/matcher.h"
#include "sql/recorded.h"
#include "sql/runs.h"

/* A value is written as its length in bits and then its bits after the first, which keeps the
 * order. A short value is so settled by few passes, although a long one might have come. */
__extension__ typedef unsigned __int128 code;

enum {
    LENGTH_BITS = 6,
    CODE_BITS = LENGTH_BITS + 62,
    MOST_COUNTERS = 1 << 21,
    WIDEST_DIGIT = 16,
};

/* The search for one function's percentile. */
struct profdb_function_search {
    code prefix;     /* the bits found so far */
    int64_t rank;    /* among the calls with that prefix, from 1; 0 before they are counted */
    size_t counters; /* where its own start */
};

profdb_error *profdb_percentile_search_open(struct profdb_percentile_search *search,
                                            const struct profdb_condition *condition,
                                            size_t functions)
{
    search->percentile = condition->percentile;
    search->floor.column = profdb_filter_column(condition->key.kind);
    search->count = functions;
    PROFDB_TRY(PROFDB_ALLOCATE(search->functions, functions));
    PROFDB_TRY(PROFDB_ALLOCATE(search->unsettled, functions));
    return PROFDB_ALLOCATE(search->values, functions);
}

void profdb_percentile_search_cleanup(struct profdb_percentile_search *search)
{
    free(search->functions);
    free(search->unsettled);
    free(search->values);
    free(search->counters.items);
}

/* The value must not be negative. */
static code code_of(int64_t value)
{
    if (!value)
        return 0;
    unsigned zeros = (unsigned)__builtin_clzll((uint64_t)value);
    return (code)(64 - zeros) << 62 | (uint64_t)value << zeros << 1 >> 2;
}

static unsigned length_of(code whole)
{
    return (unsigned)(whole >> 62);
}

static int64_t value_of(code whole)
{
    uint64_t bits = UINT64_C(1) << 62 | (uint64_t)whole << 2 >> 2;
    return length_of(whole) ? (int64_t)(bits >> (63 - length_of(whole))) : 0;
}

/* ---- One pass ---- */

/* Goes through a run's ranges of calls that were inherited at a fork, which do not count. */
struct inherited_ids {
    profdb *db;
    sqlite3_stmt *ranges; /* NULL in format 1, which has none */
    int64_t first, last;
};

static profdb_error *seek_inherited(struct inherited_ids *ids, int64_t id)
{
    while (ids->last < id) {
        bool found = ids->ranges && PROFDB_TRY_ROW(ids->db, ids->ranges);
        ids->first = found ? sqlite3_column_int64(ids->ranges, 0) : INT64_MAX;
        ids->last = found ? sqlite3_column_int64(ids->ranges, 1) : INT64_MAX;
    }
    return NULL;
}

static profdb_error *count_batch(struct profdb_percentile_search *search,
                                 const struct profdb_matcher *matcher,
                                 struct inherited_ids *inherited, const uint32_t *numbers)
{
    unsigned rest = CODE_BITS - search->found_bits - search->digit_bits;
    const struct profdb_snapshot *snapshot = matcher->cursor.context.paths.snapshot;
    for (size_t i = 0; i < matcher->matches.count; i++) {
        const struct profdb_match *match = &matcher->matches.items[i];
        int64_t value;
        uint32_t path;
        PROFDB_TRY(seek_inherited(inherited, match->id));
        if (match->id >= inherited->first)
            continue;
        PROFDB_TRY(
            profdb_pack_value(&match->list->pack, search->floor.column, match->index, &value));
        PROFDB_TRY(profdb_call_list_path_of(match->list, match->index, &path));
        uint32_t function = snapshot->paths.items[path].function;
        const struct profdb_function_search *own =
            &search->functions[numbers ? numbers[function] : function];
        code digit =
            value < 0 ? ~(code)0 : (code_of(value) >> rest) - (own->prefix << search->digit_bits);
        if (!(digit >> search->digit_bits))
            search->counters.items[own->counters + (size_t)digit]++;
    }
    return NULL;
}

profdb_error *profdb_percentile_search_count(struct profdb_percentile_search *search,
                                             const struct profdb_question *question,
                                             const uint32_t *numbers)
{
    PROFDB_AUTO(memory) bool *unsettled = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(unsettled, question->functions->all.count));
    for (uint32_t i = 0; i < question->functions->all.count; i++)
        unsettled[i] = search->unsettled[numbers ? numbers[i] : i];
    struct profdb_selector selector = {.admits = unsettled};
    PROFDB_AUTO(matcher)
    struct profdb_matcher matcher = {.cursor = profdb_stripe_cursor(question->snapshot)};
    PROFDB_AUTO(stmt) sqlite3_stmt *range = NULL;
    PROFDB_TRY(profdb_matcher_add(&matcher, &selector, &search->floor, 1));
    PROFDB_TRY(profdb_sql_prepare(question->db, profdb_sql_runs_calls, &range));
    for (size_t i = 0; i < question->dataset.runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(question->db, range,
                               profdb_sql_integer(question->dataset.runs.items[i].id)));
        if (!PROFDB_TRY_ROW(question->db, range))
            continue;
        PROFDB_AUTO(stmt) sqlite3_stmt *ranges = NULL;
        if (question->db->format > 1)
            PROFDB_TRY(PROFDB_SELECT(question->db, profdb_sql_recorded_inherited_ids, &ranges,
                                     profdb_sql_integer(question->dataset.runs.items[i].id)));
        struct inherited_ids inherited = {question->db, ranges, .last = -1};
        int64_t last = MIN(sqlite3_column_int64(range, 1), INT64_MAX / 2);
        for (int64_t id = sqlite3_column_int64(range, 0); id <= last; id = matcher.last + 1) {
            PROFDB_TRY(profdb_matcher_fill(&matcher, id, 1));
            PROFDB_TRY(count_batch(search, &matcher, &inherited, numbers));
        }
    }
    return NULL;
}

/* Adds the digit that the wanted rank falls in, and says whether that settles the value. */
static bool take_digit(struct profdb_percentile_search *search, size_t function)
{
    struct profdb_function_search *own = &search->functions[function];
    const int64_t *counters = &search->counters.items[own->counters];
    size_t digits = (size_t)1 << search->digit_bits, digit = 0;
    if (!own->rank) {
        code calls = 0;
        for (size_t i = 0; i < digits; i++)
            calls += (uint64_t)counters[i];
        own->rank = (int64_t)((calls * (uint64_t)search->percentile + PROFDB_WHOLE_PERCENTILE - 1) /
                              PROFDB_WHOLE_PERCENTILE);
    }
    for (; digit + 1 < digits && own->rank > counters[digit]; digit++)
        own->rank -= counters[digit];
    own->prefix = own->prefix << search->digit_bits | digit;
    unsigned found = search->found_bits + search->digit_bits;
    code whole = own->prefix << (CODE_BITS - found);
    search->values[function] = value_of(whole);
    return !own->rank || (found >= LENGTH_BITS && found + 1 >= LENGTH_BITS + length_of(whole));
}

profdb_error *profdb_percentile_search_begin_pass(struct profdb_percentile_search *search)
{
    size_t unsettled = 0;
    for (size_t i = 0; i < search->count; i++)
        unsettled += search->unsettled[i];
    search->digit_bits = MIN(WIDEST_DIGIT, CODE_BITS - search->found_bits);
    while (search->digit_bits > 2 && unsettled << search->digit_bits > MOST_COUNTERS)
        search->digit_bits--;
    for (size_t i = 0, next = 0; i < search->count; i++)
        if (search->unsettled[i])
            search->functions[i].counters = next++ << search->digit_bits;
    search->counters.count = 0;
    return PROFDB_EXTEND(&search->counters, MAX(unsettled << search->digit_bits, 1));
}

void profdb_percentile_search_end_pass(struct profdb_percentile_search *search)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < search->count; i++) {
        search->unsettled[i] = search->unsettled[i] && !take_digit(search, i);
        least = search->unsettled[i] ? MIN(least, search->values[i]) : least;
    }
    search->found_bits += search->digit_bits;
    /* Starts have no maxima to skip by. */
    search->floor.least = search->floor.column == PROFDB_PACK_START ? 0 : least;
}

void profdb_percentile_search_put(const struct profdb_percentile_search *search,
                                  struct profdb_buffer *out)
{
    profdb_message_put(out, search->found_bits);
    profdb_message_put(out, search->floor.least);
    for (size_t i = 0; i < search->count; i++) {
        profdb_message_put(out, search->unsettled[i]);
        profdb_message_put(out, search->values[i]);
        profdb_message_put(out, search->functions[i].rank);
        profdb_message_put(out, (int64_t)(search->functions[i].prefix >> 64));
        profdb_message_put(out, (int64_t)search->functions[i].prefix);
    }
}

profdb_error *profdb_percentile_search_take(struct profdb_percentile_search *search,
                                            struct profdb_message *message)
{
    search->found_bits = (unsigned)profdb_message_take_index(message, CODE_BITS);
    search->floor.least = profdb_message_take(message);
    for (size_t i = 0; i < search->count; i++) {
        search->unsettled[i] = profdb_message_take(message);
        search->values[i] = profdb_message_take(message);
        search->functions[i].rank = profdb_message_take(message);
        search->functions[i].prefix = (code)(uint64_t)profdb_message_take(message) << 64;
        search->functions[i].prefix |= (uint64_t)profdb_message_take(message);
    }
    return profdb_message_check(message);
}

/* ---- Conditions ---- */

/* Empties the snapshot's percentiles, unless they are those that are sought. */
static profdb_error *choose_kept(const struct profdb_question *question,
                                 const struct profdb_percentile_search *search)
{
    struct profdb_snapshot *snapshot = question->snapshot;
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    profdb_buffer_append(&key, PROFDB_BYTES(search->percentile));
    profdb_buffer_append(&key, PROFDB_BYTES(search->floor.column));
    for (size_t i = 0; i < question->dataset.runs.count; i++)
        profdb_buffer_append(&key, PROFDB_BYTES(question->dataset.runs.items[i].id));
    PROFDB_TRY(profdb_buffer_check(&key));
    if (!profdb_text_equal(profdb_buffer_text(&key),
                           profdb_buffer_text(&snapshot->percentiles_key))) {
        struct profdb_buffer replaced = snapshot->percentiles_key;
        snapshot->percentiles_key = key;
        key = replaced;
        snapshot->percentiles.count = 0;
    }
    while (snapshot->percentiles.count < question->functions->all.count)
        PROFDB_TRY(PROFDB_PUSH(&snapshot->percentiles, PROFDB_UNKNOWN));
    return NULL;
}

static profdb_error *find_for(const struct profdb_question *question,
                              const struct profdb_selector *selector,
                              struct profdb_condition *condition)
{
    size_t functions = question->functions->all.count;
    PROFDB_AUTO(percentile_search) struct profdb_percentile_search search = {0};
    PROFDB_TRY(profdb_percentile_search_open(&search, condition, functions));
    PROFDB_TRY(choose_kept(question, &search));
    int64_t *kept = question->snapshot->percentiles.items;
    for (size_t i = 0; i < functions; i++)
        search.unsettled[i] = selector->admits[i] && kept[i] == PROFDB_UNKNOWN;
    while (!profdb_percentile_search_is_over(&search)) {
        PROFDB_TRY(profdb_percentile_search_begin_pass(&search));
        PROFDB_TRY(profdb_percentile_search_count(&search, question, NULL));
        profdb_percentile_search_end_pass(&search);
    }
    for (size_t i = 0; i < functions; i++)
        if (selector->admits[i])
            search.values[i] = kept[i] = kept[i] == PROFDB_UNKNOWN ? search.values[i] : kept[i];
    condition->thresholds = PROFDB_MOVE(search.values);
    return NULL;
}

struct profdb_condition *profdb_percentile_at(const struct profdb_question *question, size_t index,
                                              const struct profdb_selector **selector)
{
    for (size_t i = 0; i < question->selectors.count; i++) {
        *selector = question->selectors.items[i];
        for (size_t j = 0; j < (*selector)->conditions.count; j++)
            if ((*selector)->conditions.items[j].percentile && !index--)
                return &(*selector)->conditions.items[j];
    }
    return NULL;
}

profdb_error *profdb_percentiles_find(const struct profdb_question *question)
{
    const struct profdb_selector *selector;
    struct profdb_condition *condition;
    for (size_t i = 0; (condition = profdb_percentile_at(question, i, &selector)); i++)
        if (!condition->thresholds)
            PROFDB_TRY(find_for(question, selector, condition));
    return NULL;
}
