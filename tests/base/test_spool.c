/* The external sort, with enough records to reach its file. */
#include "base/spool.h"
#include "support/fixture.h"

enum {
    RECORDS = 400000,
    LONGEST = 200000,
};

static size_t payload_length(uint32_t arrival)
{
    return arrival % 9973 == 0 ? LONGEST : arrival % 11 == 0 ? arrival % 300 : 0;
}

static bool in_order(const struct profdb_record *a, const struct profdb_record *b)
{
    if (a->group != b->group)
        return a->group < b->group;
    if (a->key != b->key)
        return a->key < b->key;
    return a->rank != b->rank ? a->rank < b->rank : a->tag < b->tag;
}

static void read_back(struct profdb_spool *spool, const char *bytes)
{
    struct profdb_record previous = {0};
    size_t count = 0;
    assert_ok(profdb_spool_sort(spool));
    for (const struct profdb_record *record; (record = profdb_spool_peek(spool));
         profdb_spool_pop(spool)) {
        assert_true(!count++ || in_order(&previous, record));
        assert_int_equal(record->payload.length, payload_length(record->tag));
        assert_int_equal(
            memcmp(record->payload.data, bytes + record->tag % 251, record->payload.length), 0);
        previous = *record;
    }
    assert_ok(profdb_spool_check(spool));
    assert_int_equal(count, RECORDS);
}

static void sorts_stably_and_can_start_over(void **state)
{
    struct fixture *fixture = *state;
    static const int64_t extremes[] = {INT64_MIN, -1, 0, 7, INT64_MAX};
    static char bytes[LONGEST + 251];
    unsigned seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)rand_r(&seed);
    PROFDB_AUTO(spool) struct profdb_spool *spool = NULL;
    assert_ok(profdb_spool_new(fixture->folder, &spool));
    for (uint32_t i = 0; i < RECORDS; i++) {
        struct profdb_record record = {
            .group = (uint32_t)(rand_r(&seed) % 3 * 70000),
            .tag = i,
            .key = i % 2 ? rand_r(&seed) % 20000 : extremes[rand_r(&seed) % 5],
            .rank = extremes[rand_r(&seed) % 5],
            .payload = {bytes + i % 251, payload_length(i)},
        };
        size_t prefix =
            i % 3 ? 0 : record.payload.length / 2; /* given apart, it comes back joined */
        profdb_spool_prefix(spool, (struct profdb_text){record.payload.data, prefix});
        record.payload.data += prefix;
        record.payload.length -= prefix;
        assert_ok(profdb_spool_add(spool, &record));
    }
    read_back(spool, bytes);
    read_back(spool, bytes);
}

static void names_the_folder_that_it_cannot_write(void **state)
{
    PROFDB_AUTO(spool) struct profdb_spool *spool = NULL;
    profdb_error *err = profdb_spool_new("/no/such/folder", &spool);
    (void)state;
    for (int i = 0; i < RECORDS && !err; i++)
        err = profdb_spool_add(spool, &(struct profdb_record){.key = i});
    assert_fails(err, PROFDB_ERROR_NOT_FOUND, "temporary file in /no/such/folder");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(sorts_stably_and_can_start_over),
        cmocka_unit_test(names_the_folder_that_it_cannot_write),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
