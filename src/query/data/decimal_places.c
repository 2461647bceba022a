#include "query/data/decimal_places.h"

#include "base/attrs.h"
#include "base/attrs_template.h"
#include "base/number.h"
#include "sql/stacks.h"
#include "store/packs/decoder.h"
#include "store/stored_calls.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    STEP = 3,
    MOST_PLACES = 9
};

struct search {
    struct profdb_pack_reader reader;
    struct profdb_pack pack;
    struct profdb_buffer plain;
    struct profdb_text key;
    int needed;     /* more than MOST_PLACES once a number cannot be held exactly */
    double largest; /* magnitude of a number */
    bool reads_integers;
};

static void profdb_search_cleanup(struct search *search)
{
    profdb_pack_cleanup(&search->pack);
    profdb_pack_reader_cleanup(&search->reader);
    profdb_buffer_cleanup(&search->plain);
}

static bool is_exact(struct profdb_text number, int places)
{
    int64_t scaled;
    char spelling[40];
    if (!profdb_number_scaled(number, places, &scaled))
        return false;
    snprintf(spelling, sizeof spelling, "%" PRId64 "e-%d", scaled, places);
    return profdb_number_compare(profdb_text_of(spelling), number) == 0;
}

/* The header bounds the integers at one place of all the templates, which may be those of other
 * keys. So the integers themselves are read later, if those bounds would cost decimal places. */
static profdb_error *look_at_integers(struct search *search, size_t template, int place)
{
    struct profdb_pack *pack = &search->pack;
    if (!search->reads_integers) {
        struct profdb_bounds bounds = pack->header.integers[place];
        search->largest =
            fmax(search->largest, fmax(fabs((double)bounds.least), fabs((double)bounds.most)));
        return NULL;
    }
    enum profdb_pack_column column = PROFDB_PACK_INTEGER + (unsigned)place;
    PROFDB_TRY(profdb_pack_load(pack, PROFDB_PACK_TEMPLATE));
    PROFDB_TRY(profdb_pack_load(pack, column));
    for (size_t i = 0; i < pack->count; i++)
        if (pack->values[PROFDB_PACK_TEMPLATE][i] == (int64_t) template)
            search->largest = fmax(search->largest, fabs((double)pack->values[column][i]));
    return NULL;
}

/* `template` is the index of `attrs` in the open pack, or 0 if it is no template. */
static profdb_error *look_at(struct search *search, struct profdb_text attrs, size_t template)
{
    struct profdb_text value;
    int64_t integer;
    double real;
    if (!profdb_attrs_find(attrs, search->key, &value))
        return NULL;
    if (template && profdb_template_placeholder(value) >= 0)
        return look_at_integers(search, template, profdb_template_placeholder(value));
    profdb_buffer_clear(&search->plain);
    value = profdb_attrs_plain(value, &search->plain);
    if (profdb_number_real(value, &real)) {
        search->largest = fmax(search->largest, fabs(real));
        while (search->needed <= MOST_PLACES && !profdb_number_integer(value, &integer) &&
               !is_exact(value, search->needed))
            search->needed += STEP;
    }
    return profdb_buffer_check(&search->plain);
}

static profdb_error *look_at_call(void *search, const struct profdb_stored_call *call)
{
    return call->attrs.length ? look_at(search, call->attrs, 0) : NULL;
}

static profdb_error *search_pack(struct search *search, const struct profdb_stripe *stripe,
                                 int64_t call, enum profdb_pack_list list)
{
    struct profdb_pack *pack = &search->pack;
    PROFDB_TRY(profdb_pack_open(pack, &search->reader, stripe, call, list));
    if (pack->header.in_table)
        return profdb_stored_calls_visit(search->reader.db, pack->first_call, pack->last_call,
                                         look_at_call, search);
    PROFDB_TRY(profdb_pack_load_templates(pack));
    for (size_t i = PROFDB_TEMPLATE_FIRST; i < pack->templates.count; i++)
        PROFDB_TRY(look_at(search, pack->templates.items[i], i));
    return NULL;
}

static profdb_error *search_calls(struct search *search, int64_t first, int64_t last)
{
    for (struct profdb_stripe stripe; first <= last; first = stripe.last_call + 1) {
        PROFDB_TRY(profdb_task_report(&search->reader.db->task));
        PROFDB_TRY(profdb_pack_reader_stripe(&search->reader, first, &stripe));
        PROFDB_TRY(search_pack(search, &stripe, stripe.last_call, PROFDB_LIST_CROSSING));
        for (int64_t id = first; id <= stripe.last_call; id = search->pack.last_call + 1)
            PROFDB_TRY(search_pack(search, &stripe, id, PROFDB_LIST_BLOCK));
    }
    return NULL;
}

static profdb_error *search_run(profdb *db, int64_t run, const char *key, bool reads_integers,
                                struct profdb_decimal_places *places)
{
    PROFDB_AUTO(search) struct search search = {.reader.db = db, .reads_integers = reads_integers};
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_stacks_numeric_key, &stmt, profdb_sql_integer(run),
                             profdb_sql_text(profdb_text_of(key))));
    double numbers = 0;
    while (PROFDB_TRY_ROW(db, stmt)) {
        search.key = profdb_sql_column_text(stmt, 0);
        numbers += sqlite3_column_double(stmt, 1);
        PROFDB_TRY(
            search_calls(&search, sqlite3_column_int64(stmt, 2), sqlite3_column_int64(stmt, 3)));
    }
    /* A sum that could overflow is better rounded than refused. */
    int count = MIN(search.needed, MOST_PLACES);
    while (count && search.largest * numbers * pow(10, count) >= (double)INT64_MAX)
        count -= STEP;
    *places = (struct profdb_decimal_places){count, count < search.needed, numbers == 0};
    return NULL;
}

profdb_error *profdb_decimal_places_find(profdb *db, int64_t run, const char *key,
                                         struct profdb_decimal_places *places)
{
    PROFDB_TRY(search_run(db, run, key, false, places));
    return places->rounded && places->count < MOST_PLACES ? search_run(db, run, key, true, places)
                                                          : NULL;
}
