#include "import/csv/totals.h"

enum {
    ROWS_BEYOND_CHANCE = 8
};

static bool adds_up(const struct profdb_csv_sums *sums, const struct profdb_csv_time *times)
{
    bool shows_sum = false;
    for (unsigned role = 0; role < PROFDB_CSV_TIMES; role++) {
        if (times[role].nanoseconds == PROFDB_UNKNOWN)
            continue;
        uint64_t rounding = times[role].last_place < 0 ? sums->rows : 0;
        if ((uint64_t)times[role].nanoseconds - sums->times[role] + rounding > 2 * rounding)
            return false;
        shows_sum |= times[role].nanoseconds != 0;
    }
    return shows_sum && sums->rows >= 2;
}

static void add_row(struct profdb_csv_sums *sums, const struct profdb_csv_time *times)
{
    for (unsigned role = 0; role < PROFDB_CSV_TIMES; role++)
        if (times[role].nanoseconds != PROFDB_UNKNOWN)
            sums->times[role] += (uint64_t)times[role].nanoseconds;
    sums->rows++;
    sums->nonzero_starts += times[PROFDB_CSV_START].nanoseconds != 0;
}

/* "Total", "Grand totals:" or "Sum of all", but not a function such as "sum_rows". */
static bool is_named_total(struct profdb_text name)
{
    for (struct profdb_text word; (word = profdb_text_word(&name)).length;) {
        profdb_text_strip_suffix(&word, ":");
        if (profdb_text_is_nocase(word, "total") || profdb_text_is_nocase(word, "totals") ||
            profdb_text_is_nocase(word, "sum"))
            return true;
    }
    return false;
}

profdb_error *profdb_csv_totals_check(struct profdb_csv_totals *totals, struct profdb_sink *sink,
                                      struct profdb_text name, const struct profdb_csv_time *times,
                                      bool is_last_row, bool *is_total)
{
    struct profdb_csv_sums sums = adds_up(&totals->table, times) ? totals->table : totals->section;
    *is_total = false;
    if (adds_up(&sums, times)) {
        /* Calls often start together, so a start that equals one other start proves nothing. */
        bool sums_starts = sums.nonzero_starts >= 2;
        bool is_certain = (sums_starts && sums.rows >= ROWS_BEYOND_CHANCE) || !name.length ||
                          times[PROFDB_CSV_START].nanoseconds == PROFDB_UNKNOWN ||
                          is_named_total(name);
        *is_total = is_certain || (sums_starts && is_last_row);
        PROFDB_TRY(
            is_certain
                ? profdb_sink_routine(sink, "row of totals: left out", 1)
                : profdb_sink_repair(
                      sink,
                      *is_total
                          ? "last row whose times are the sums of those above: left out as totals"
                          : "row whose times are the sums of those above: kept as a call, but it "
                            "may be totals",
                      1));
    }
    if (*is_total) {
        totals->section = (struct profdb_csv_sums){0};
    } else {
        add_row(&totals->table, times);
        add_row(&totals->section, times);
    }
    return NULL;
}
