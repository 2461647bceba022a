#include "render/preview.h"

#include "query/kept/stored_rows.h"
#include "query/rows/leaders.h"
#include "render/human_numbers.h"

#include <inttypes.h>

/* A timeline is a tree too, but its order is that of time. */
static bool goes_by_size(const struct profdb_summary *summary)
{
    return summary->is_tree && strcmp(summary->report, "timeline") != 0;
}

static struct profdb_rank rank_of(const profdb_result *rows, const struct profdb_row *row,
                                  int64_t position)
{
    struct profdb_value change = profdb_result_value(rows, "change");
    int64_t size = change.type == PROFDB_INTEGER ? change.integer : row->total;
    return (struct profdb_rank){size == PROFDB_UNKNOWN ? 0 : imaxabs(size), position};
}

/* Ranks no row above its parent, so that every leader's parent is a leader too. */
static profdb_error *rank_row(struct profdb_leaders *above, const profdb_result *rows,
                              const struct profdb_row *row, int64_t position)
{
    struct profdb_rank rank = rank_of(rows, row, position);
    above->count = MIN(above->count, (size_t)row->depth);
    if (above->count)
        rank.score = MIN(rank.score, PROFDB_LAST(above).score);
    return PROFDB_PUSH(above, rank);
}

static profdb_error *find_largest(const profdb_result *kept, int64_t most,
                                  struct profdb_leaders *largest)
{
    PROFDB_AUTO(result) profdb_result *rows = NULL;
    PROFDB_AUTO(array) struct profdb_leaders above = {0};
    PROFDB_TRY(profdb_result_copy(kept, &rows));
    int64_t position = 0;
    for (PROFDB_EACH_ROW(row, rows)) {
        bool leads;
        PROFDB_TRY(rank_row(&above, rows, row, position++));
        PROFDB_TRY(profdb_leaders_offer(largest, most, PROFDB_LAST(&above), &leads));
    }
    return NULL;
}

static profdb_error *append_rows(const profdb_result *kept, int64_t most, profdb_result *preview)
{
    PROFDB_AUTO(result) profdb_result *rows = NULL;
    PROFDB_AUTO(array) struct profdb_leaders largest = {0}, above = {0};
    if (goes_by_size(profdb_result_summary(kept)))
        PROFDB_TRY(find_largest(kept, most, &largest));
    PROFDB_TRY(profdb_result_copy(kept, &rows));
    int64_t position = 0, shown = 0;
    for (PROFDB_EACH_ROW(row, rows)) {
        PROFDB_TRY(rank_row(&above, rows, row, position++));
        if (profdb_leaders_precede(&largest, most, PROFDB_LAST(&above)))
            continue;
        PROFDB_TRY(profdb_result_append(preview, row->values));
        if (++shown == most)
            break;
    }
    return NULL;
}

profdb_error *profdb_preview(const profdb_result *kept, int64_t most, profdb_result **preview)
{
    const struct profdb_summary *summary = profdb_result_summary(kept);
    PROFDB_AUTO(result) profdb_result *chosen = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer count = {0};
    PROFDB_TRY(profdb_result_new(summary, &chosen));
    PROFDB_TRY(append_rows(kept, most, chosen));
    profdb_human_count(&count, summary->row_count);
    PROFDB_TRY(profdb_buffer_check(&count));
    PROFDB_TRY(profdb_result_note(chosen, "these are the %s %" PRId64 " of %s rows",
                                  goes_by_size(summary) ? "largest" : "first", most, count.data));
    return profdb_stored_rows_keep(chosen, false, preview);
}
