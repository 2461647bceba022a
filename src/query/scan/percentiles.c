#include "query/scan/percentiles.h"

#include "query/scan/matcher.h"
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
struct search {
    code prefix;     /* the bits found so far */
    int64_t rank;    /* among the calls with that prefix, from 1; 0 before they are counted */
    size_t counters; /* where its own start */
};

struct finder {
    const struct profdb_question *question;
    struct profdb_condition *condition;
    enum profdb_pack_column column;
    struct search *searches;          /* by function */
    struct profdb_selector unsettled; /* only its `admits` is set */
    struct profdb_floor floor;
    unsigned found_bits, digit_bits; /* by earlier passes, and by this one */
    PROFDB_ARRAY(int64_t) counters;
};

static void profdb_finder_cleanup(struct finder *finder)
{
    free(finder->searches);
    free(finder->unsettled.admits);
    free(finder->counters.items);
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

static profdb_error *count_batch(struct finder *finder, const struct profdb_matches *matches)
{
    unsigned rest = CODE_BITS - finder->found_bits - finder->digit_bits;
    for (size_t i = 0; i < matches->count; i++) {
        const struct profdb_match *match = &matches->items[i];
        int64_t value;
        uint32_t path;
        PROFDB_TRY(profdb_pack_value(&match->list->pack, finder->column, match->index, &value));
        PROFDB_TRY(profdb_call_list_path_of(match->list, match->index, &path));
        const struct search *search =
            &finder->searches[finder->question->snapshot->paths.items[path].function];
        code digit = value < 0 ? ~(code)0
                               : (code_of(value) >> rest) - (search->prefix << finder->digit_bits);
        if (!(digit >> finder->digit_bits))
            finder->counters.items[search->counters + (size_t)digit]++;
    }
    return NULL;
}

static profdb_error *count_calls(struct finder *finder)
{
    const struct profdb_question *question = finder->question;
    PROFDB_AUTO(matcher)
    struct profdb_matcher matcher = {.cursor = profdb_stripe_cursor(question->snapshot)};
    PROFDB_AUTO(stmt) sqlite3_stmt *range = NULL;
    PROFDB_TRY(profdb_matcher_add(&matcher, &finder->unsettled, &finder->floor, 1));
    PROFDB_TRY(profdb_sql_prepare(question->db, profdb_sql_runs_calls, &range));
    for (size_t i = 0; i < question->dataset.runs.count; i++) {
        PROFDB_TRY(PROFDB_BIND(question->db, range,
                               profdb_sql_integer(question->dataset.runs.items[i].id)));
        if (!PROFDB_TRY_ROW(question->db, range))
            continue;
        int64_t last = MIN(sqlite3_column_int64(range, 1), INT64_MAX / 2);
        for (int64_t id = sqlite3_column_int64(range, 0); id <= last; id = matcher.last + 1) {
            PROFDB_TRY(profdb_matcher_fill(&matcher, id, 1));
            PROFDB_TRY(count_batch(finder, &matcher.matches));
        }
    }
    return NULL;
}

/* Adds the digit that the wanted rank falls in, and says whether that settles the value. */
static bool take_digit(struct finder *finder, struct search *search, int64_t *least)
{
    const int64_t *counters = &finder->counters.items[search->counters];
    size_t digits = (size_t)1 << finder->digit_bits, digit = 0;
    if (!search->rank) {
        code calls = 0;
        for (size_t i = 0; i < digits; i++)
            calls += (uint64_t)counters[i];
        search->rank = (int64_t)((calls * (uint64_t)finder->condition->percentile +
                                  PROFDB_WHOLE_PERCENTILE - 1) /
                                 PROFDB_WHOLE_PERCENTILE);
    }
    for (; digit + 1 < digits && search->rank > counters[digit]; digit++)
        search->rank -= counters[digit];
    search->prefix = search->prefix << finder->digit_bits | digit;
    unsigned found = finder->found_bits + finder->digit_bits;
    code whole = search->prefix << (CODE_BITS - found);
    *least = value_of(whole);
    return !search->rank || (found >= LENGTH_BITS && found + 1 >= LENGTH_BITS + length_of(whole));
}

/* Gives each unsettled function its counters, and says how many such functions there are. */
static profdb_error *begin_pass(struct finder *finder, size_t *unsettled)
{
    size_t functions = finder->question->functions->all.count;
    *unsettled = 0;
    for (size_t i = 0; i < functions; i++)
        *unsettled += finder->unsettled.admits[i];
    finder->digit_bits = MIN(WIDEST_DIGIT, CODE_BITS - finder->found_bits);
    while (finder->digit_bits > 2 && *unsettled << finder->digit_bits > MOST_COUNTERS)
        finder->digit_bits--;
    for (size_t i = 0, next = 0; i < functions; i++)
        if (finder->unsettled.admits[i])
            finder->searches[i].counters = next++ << finder->digit_bits;
    finder->counters.count = 0;
    return PROFDB_EXTEND(&finder->counters, *unsettled << finder->digit_bits);
}

static profdb_error *search_all(struct finder *finder, int64_t *thresholds)
{
    for (size_t unsettled;; finder->found_bits += finder->digit_bits) {
        PROFDB_TRY(begin_pass(finder, &unsettled));
        if (!unsettled)
            return NULL;
        PROFDB_TRY(count_calls(finder));
        int64_t least = INT64_MAX;
        for (size_t i = 0; i < finder->question->functions->all.count; i++) {
            bool *searching = &finder->unsettled.admits[i];
            *searching = *searching && !take_digit(finder, &finder->searches[i], &thresholds[i]);
            least = *searching ? MIN(least, thresholds[i]) : least;
        }
        /* Starts have no maxima to skip by. */
        finder->floor.least = finder->column == PROFDB_PACK_START ? 0 : least;
    }
}

/* ---- Conditions ---- */

/* Empties the snapshot's percentiles, unless they are those that the finder seeks. */
static profdb_error *choose_kept(const struct finder *finder)
{
    const struct profdb_question *question = finder->question;
    struct profdb_snapshot *snapshot = question->snapshot;
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    profdb_buffer_append(&key, PROFDB_BYTES(finder->condition->percentile));
    profdb_buffer_append(&key, PROFDB_BYTES(finder->column));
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
    enum profdb_pack_column column = profdb_filter_column(condition->key.kind);
    PROFDB_AUTO(finder)
    struct finder finder = {question, condition, column, .floor.column = column};
    PROFDB_AUTO(memory) int64_t *thresholds = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(thresholds, functions));
    PROFDB_TRY(PROFDB_ALLOCATE(finder.searches, functions));
    PROFDB_TRY(PROFDB_ALLOCATE(finder.unsettled.admits, functions));
    PROFDB_TRY(choose_kept(&finder));
    int64_t *kept = question->snapshot->percentiles.items;
    for (size_t i = 0; i < functions; i++)
        finder.unsettled.admits[i] = selector->admits[i] && kept[i] == PROFDB_UNKNOWN;
    PROFDB_TRY(search_all(&finder, thresholds));
    for (size_t i = 0; i < functions; i++)
        if (selector->admits[i])
            thresholds[i] = kept[i] = kept[i] == PROFDB_UNKNOWN ? thresholds[i] : kept[i];
    condition->thresholds = PROFDB_MOVE(thresholds);
    return NULL;
}

profdb_error *profdb_percentiles_find(const struct profdb_question *question)
{
    for (size_t i = 0; i < question->selectors.count; i++) {
        struct profdb_selector *selector = question->selectors.items[i];
        for (size_t j = 0; j < selector->conditions.count; j++) {
            struct profdb_condition *condition = &selector->conditions.items[j];
            if (condition->percentile && !condition->thresholds)
                PROFDB_TRY(find_for(question, selector, condition));
        }
    }
    return NULL;
}
