#include "query/compare/gate.h"

#include <inttypes.h>

enum {
    PERCENT_DIGITS = 6,
    MOST_NAMED = 10
};

static const int64_t hundred_percent = 100000000;

profdb_error *profdb_gate_parse(const struct profdb_query *query, struct profdb_gate *gate)
{
    struct profdb_text percent = profdb_text_of(query->fail_above);
    gate->noise = query->noise ? query->noise : "1%";
    if (profdb_text_strip_suffix(&percent, "%") &&
        profdb_number_scaled(profdb_text_trim(percent), PERCENT_DIGITS, &gate->allowed) &&
        gate->allowed >= 0)
        return NULL;
    return PROFDB_BAD_USAGE("`fail_above` takes a percentage, such as 10%%, not '%s'",
                            query->fail_above);
}

void profdb_gate_cleanup(struct profdb_gate *gate)
{
    profdb_intern_cleanup(&gate->notes);
}

/* Calls that were picked for being slow may all have become fast. Any other selection that is empty
 * on the new side was renamed or never reached, which is no sign of speed. */
static profdb_error *require_selection(const struct profdb_comparison *flat)
{
    if (flat->selects[PROFDB_NEW] || (flat->selects[PROFDB_OLD] && flat->by_duration))
        return NULL;
    return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                            "no call is selected on %s side, so the change cannot be judged; try "
                            "the selector with `profdb top`, which says why",
                            flat->selects[PROFDB_OLD] ? "the new" : "either");
}

/* A run that does not record its whole cost took at least that of its costliest function. */
static int64_t old_scope_cost(const struct profdb_comparison *flat)
{
    int64_t cost = PROFDB_UNKNOWN;
    for (size_t i = 0; i < flat->nodes.count; i++)
        cost = MAX(cost, flat->nodes.items[i].sides[PROFDB_OLD].total);
    int64_t whole = flat->nodes.items[PROFDB_WHOLE].sides[PROFDB_OLD].total;
    return whole == PROFDB_UNKNOWN ? cost : whole;
}

static bool has_grown_past(const struct profdb_compared *node, int64_t allowed)
{
    int64_t old = profdb_compared_cost(node, PROFDB_OLD), growth = profdb_compared_change(node);
    return growth > 0 &&
           (long double)growth * hundred_percent > (long double)allowed * (old < 0 ? -old : old);
}

/* "by 12.5%", whatever the locale. */
static void append_growth(struct profdb_buffer *out, const struct profdb_compared *node)
{
    int64_t old = profdb_compared_cost(node, PROFDB_OLD);
    if (old <= 0) {
        profdb_buffer_puts(out, "from nothing");
        return;
    }
    double tenths = 1000.0 * (double)profdb_compared_change(node) / (double)old + 0.5;
    int64_t rounded = tenths < 1e18 ? (int64_t)tenths : INT64_MAX;
    profdb_buffer_printf(out, "by %" PRId64 ".%" PRId64 "%%", rounded / 10, rounded % 10);
}

static profdb_error *note_regression(struct profdb_gate *gate, const struct profdb_comparison *flat,
                                     uint32_t node)
{
    if (gate->regressions > MOST_NAMED)
        return profdb_intern_printf(&gate->notes, "! others have grown too");
    PROFDB_AUTO(buffer) struct profdb_buffer growth = {0};
    append_growth(&growth, &flat->nodes.items[node]);
    PROFDB_TRY(profdb_buffer_check(&growth));
    return profdb_intern_printf(&gate->notes, "! %s has grown %s",
                                profdb_comparison_identity(flat, node).name.data, growth.data);
}

static int by_falling_growth(const void *left, const void *right, void *nodes)
{
    uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
    int64_t a = profdb_compared_change((struct profdb_compared *)nodes + i);
    int64_t b = profdb_compared_change((struct profdb_compared *)nodes + j);
    return a != b ? PROFDB_ORDER(b, a) : PROFDB_ORDER(i, j);
}

static profdb_error *note_held_back(struct profdb_gate *gate, const struct profdb_comparison *flat,
                                    uint32_t *nodes, size_t count)
{
    PROFDB_AUTO(buffer) struct profdb_buffer list = {0};
    qsort_r(nodes, count, sizeof *nodes, by_falling_growth, flat->nodes.items);
    for (size_t i = 0; i < count && i < MOST_NAMED; i++) {
        profdb_buffer_printf(&list, "%s%s ", i ? ", " : "",
                             profdb_comparison_identity(flat, nodes[i]).name.data);
        append_growth(&list, &flat->nodes.items[nodes[i]]);
    }
    if (count > MOST_NAMED)
        profdb_buffer_printf(&list, ", and %zu more", count - MOST_NAMED);
    PROFDB_TRY(profdb_buffer_check(&list));
    return profdb_intern_printf(&gate->notes, "grown, but by less than the noise floor of %s: %s",
                                gate->noise, list.data);
}

profdb_error *profdb_gate_apply(struct profdb_gate *gate, struct profdb_comparison *flat)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) held_back = {0};
    struct profdb_cut floor = {0};
    PROFDB_TRY(profdb_cut_parse_least("noise", gate->noise, &flat->metric, &floor));
    profdb_cut_set_total(&floor, old_scope_cost(flat));
    PROFDB_TRY(require_selection(flat));
    for (uint32_t i = 0; i < flat->nodes.count; i++) {
        struct profdb_compared *node = &flat->nodes.items[i];
        if (!has_grown_past(node, gate->allowed))
            continue;
        node->regressed = profdb_compared_change(node) >= floor.least;
        gate->regressions += node->regressed;
        PROFDB_TRY(node->regressed ? note_regression(gate, flat, i) : PROFDB_PUSH(&held_back, i));
    }
    return held_back.count ? note_held_back(gate, flat, held_back.items, held_back.count) : NULL;
}
