#include "fleet/rounds/offers.h"

#include "sql/runs.h"

/* ---- One file's ---- */

/* Fills an empty table, and gives each metric its `first_in`. */
static profdb_error *list_names(profdb *db, const struct profdb_run_set *runs,
                                struct profdb_intern *names, struct profdb_offers *offers)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_runs_metrics, &stmt));
    for (size_t i = 0; i < runs->count; i++) {
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(runs->items[i].id)));
        for (bool is_first = true; PROFDB_TRY_ROW(db, stmt); is_first = false) {
            uint32_t name;
            PROFDB_TRY(profdb_intern_add(names, profdb_sql_column_text(stmt, 0), &name));
            PROFDB_TRY(PROFDB_EXTEND(offers, (size_t)name + 1));
            if (is_first)
                offers->items[name].first_in = i + 1;
        }
    }
    return NULL;
}

/* As in a history, the latest run that has the metric decides its unit. */
static profdb_error *put_offer(profdb *db, struct profdb_run_set *runs, const char *name,
                               const char *sum, struct profdb_offer offer,
                               struct profdb_buffer *out)
{
    PROFDB_AUTO(metric) struct profdb_metric merged = {0};
    size_t having = 0, graphs = 0;
    for (size_t i = runs->count; i-- > 0;) {
        struct profdb_run *run = &runs->items[i];
        PROFDB_AUTO(metric) struct profdb_metric own = {0};
        PROFDB_TRY(profdb_metric_find(db, run, name, sum, &own));
        if (!own.name || !profdb_metric_merge(&merged, &own))
            continue;
        bool counts = true;
        if (run->kind == PROFDB_RUN_STACKS)
            PROFDB_TRY(profdb_run_counts_calls(db, run, &counts));
        offer.uncounted |= !counts;
        offer.beside_calls |= run->beside_calls;
        offer.kind = MAX(offer.kind, run->kind);
        graphs += run->kind == PROFDB_RUN_GRAPH;
        having++;
    }
    if (!having)
        return NULL;
    profdb_message_put_text(out, profdb_text_of(merged.name));
    profdb_message_put_text(out, profdb_text_of(merged.unit));
    profdb_message_put(out, offer.kind);
    profdb_message_put_size(out, offer.first_in);
    profdb_message_put(out, having == runs->count && (!graphs || graphs == having));
    profdb_message_put(out, merged.rounded);
    profdb_message_put(out, offer.uncounted);
    profdb_message_put(out, offer.beside_calls);
    return NULL;
}

profdb_error *profdb_offers_put(profdb *db, const struct profdb_query *query,
                                struct profdb_run_set *runs, struct profdb_buffer *out)
{
    if (query->sum)
        return put_offer(db, runs, query->metric, query->sum,
                         (struct profdb_offer){.first_in = runs->count}, out);
    PROFDB_AUTO(intern) struct profdb_intern names = {0};
    PROFDB_AUTO(array) struct profdb_offers offers = {0};
    PROFDB_TRY(list_names(db, runs, &names, &offers));
    for (uint32_t i = 0; i < offers.count; i++)
        PROFDB_TRY(
            put_offer(db, runs, profdb_intern_text(&names, i).data, NULL, offers.items[i], out));
    return NULL;
}

profdb_error *profdb_offers_take(struct profdb_offers *offers, size_t file,
                                 struct profdb_message *message)
{
    while (profdb_message_has_more(message)) {
        struct profdb_offer offer = {file, .name = profdb_message_take_text(message)};
        offer.unit = profdb_message_take_text(message);
        offer.kind = (enum profdb_run_kind)profdb_message_take_index(message, PROFDB_RUN_GRAPH + 1);
        offer.first_in = profdb_message_take_index(message, SIZE_MAX);
        offer.in_all_runs = profdb_message_take(message);
        offer.rounded = profdb_message_take(message);
        offer.uncounted = profdb_message_take(message);
        offer.beside_calls = profdb_message_take(message);
        PROFDB_TRY(PROFDB_PUSH(offers, offer));
    }
    return profdb_message_check(message);
}

profdb_error *profdb_offers_describe(struct profdb_message message, struct profdb_buffer *out)
{
    PROFDB_AUTO(array) struct profdb_offers offers = {0};
    PROFDB_TRY(profdb_offers_take(&offers, 0, &message));
    for (size_t i = 0; i < offers.count; i++) {
        const struct profdb_offer *offer = &offers.items[i];
        profdb_buffer_printf(out, "%s%s (%s%s%s)", i ? ", " : "", offer->name.data,
                             offer->unit.data,
                             offer->kind == PROFDB_RUN_GRAPH ? ", as a call graph" : "",
                             offer->in_all_runs ? "" : ", in some runs");
    }
    profdb_buffer_puts(out, offers.count ? "" : "no single calls");
    return profdb_buffer_check(out);
}

/* ---- Choosing ---- */

/* Offers whose costs can be added up. */
struct candidate {
    size_t files;
    bool is_eligible;
    size_t latest_file, latest_run; /* whose first metric it is */
};

static profdb_error *find_candidate(struct profdb_intern *candidates,
                                    const struct profdb_offer *offer, bool for_history,
                                    uint32_t *candidate)
{
    PROFDB_AUTO(buffer) struct profdb_buffer key = {0};
    bool is_count = profdb_unit_fraction_digits(offer->unit) >= 0;
    profdb_message_put_text(&key, offer->name);
    profdb_message_put_text(&key, is_count ? profdb_text_of("count") : offer->unit);
    profdb_message_put(&key, offer->kind == PROFDB_RUN_GRAPH && !for_history);
    PROFDB_TRY(profdb_buffer_check(&key));
    return profdb_intern_add(candidates, profdb_buffer_text(&key), candidate);
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    return (PROFDB_ORDER(a->is_eligible, b->is_eligible)
                ?: PROFDB_ORDER(a->files, b->files)
                ?: PROFDB_ORDER(a->latest_file, b->latest_file)
                       ?: PROFDB_ORDER(a->latest_run, b->latest_run)) > 0;
}

profdb_error *profdb_offers_choose(struct profdb_offers *offers, const char *name, bool for_history)
{
    PROFDB_AUTO(intern) struct profdb_intern keys = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(struct candidate) candidates = {0};
    PROFDB_AUTO(memory) uint32_t *candidate_of = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(candidate_of, offers->count));
    PROFDB_TRY(PROFDB_EXTEND(&candidates, 1));
    for (size_t i = 0; i < offers->count; i++) {
        const struct profdb_offer *offer = &offers->items[i];
        PROFDB_TRY(find_candidate(&keys, offer, for_history, &candidate_of[i]));
        PROFDB_TRY(PROFDB_EXTEND(&candidates, (size_t)candidate_of[i] + 1));
        struct candidate *candidate = &candidates.items[candidate_of[i]];
        candidate->files += offer->in_all_runs || for_history;
        candidate->is_eligible |= name ? profdb_text_is(offer->name, name) : offer->first_in > 0;
        if (offer->first_in) {
            candidate->latest_file = offer->file;
            candidate->latest_run = offer->first_in;
        }
    }
    size_t best = 0, count = offers->count;
    for (size_t i = 1; i < candidates.count; i++)
        best = is_better(&candidates.items[i], &candidates.items[best]) ? i : best;
    offers->count = 0;
    for (size_t i = 0; i < count && candidates.items[best].is_eligible; i++)
        if (candidate_of[i] == best && (offers->items[i].in_all_runs || for_history))
            offers->items[offers->count++] = offers->items[i];
    return NULL;
}
