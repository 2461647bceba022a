/* The pieces that every output shares: units, safe text, CSV cells and shortened names. */
#include "support/fixture.h"

#include "render/csv_cell.h"
#include "render/human_numbers.h"
#include "render/shorten.h"
#include "render/terminal.h"

/* `call` appends to `out`. */
#define assert_appends(call, expected)                            \
    do {                                                          \
        PROFDB_AUTO(buffer) struct profdb_buffer buffer = {0};    \
        struct profdb_buffer *out = &buffer;                      \
        call;                                                     \
        assert_string_equal(profdb_buffer_string(out), expected); \
    } while (0)

static void scales_costs_to_three_digits(void **state)
{
    (void)state;
    static const struct {
        int64_t cost;
        const char *unit, *text;
    } cases[] = {
        {0, "ns", "0 ns"},
        {999, "ns", "999 ns"},
        {1000, "ns", "1.00 µs"},
        {9996, "ns", "10.0 µs"},
        {999499, "ns", "999 µs"},
        {999500, "ns", "1.00 ms"},
        {-12340000, "ns", "-12.3 ms"},
        {INT64_MAX, "ns", "9,223,372,037 s"},
        {PROFDB_UNKNOWN, "ns", "-"},
        {1023, "bytes", "1,023 B"},
        {1536, "bytes", "1.50 KiB"},
        {INT64_MAX, "bytes", "8.00 EiB"},
        {9999999, "count", "9,999,999"},
        {12345678, "cycles", "12.3 M"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_appends(profdb_human_cost(out, cases[i].cost, cases[i].unit), cases[i].text);
}

static void writes_counts_and_shares(void **state)
{
    (void)state;
    assert_appends(profdb_human_count(out, -1234567), "-1,234,567");
    assert_appends(profdb_human_share(out, 2, 3), "66.7%");
    assert_appends(profdb_human_share(out, -1, 200), "-0.5%");
    assert_appends(profdb_human_share(out, INT64_MAX, INT64_MAX), "100.0%");
    assert_appends(profdb_human_share(out, 1, 0), "-");
}

static void spells_out_whatever_could_drive_a_terminal(void **state)
{
    (void)state;
    assert_appends(profdb_terminal_append(out, profdb_text_of("a\033[2J\n\x7f é")),
                   "a\\x1b[2J\\n\\x7f é");
    assert_appends(profdb_terminal_append(out, profdb_text_of("\xc2\x9b \x9b \xe2\x80\xa8")),
                   "\\u009b \\x9b \\u2028");
}

static void keeps_csv_cells_text(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"plain", "plain"},   {"", "\"\""},          {"a,b", "\"a,b\""}, {"a\"b", "\"a\"\"b\""},
        {"=1+1", "'=1+1"},    {"-[A b]", "'-[A b]"}, {"'x", "''x"},      {"\tx", "\"'\tx\""},
        {"a\nb", "\"a\nb\""}, {"a;=b", "\"a;=b\""},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_appends(profdb_csv_cell(out, profdb_text_of(cases[i][0])), cases[i][1]);
}

static void shortens_names_from_the_least_telling_part(void **state)
{
    (void)state;
    static const char push[] = "std::vector<std::pair<int, int>>::push_back(std::pair<int, int>&)";
    static const struct {
        const char *name;
        size_t width;
        const char *text;
    } cases[] = {
        {push, 80, push},
        {push, 60, "std::vector<std::pair<…>>::push_back(std::pair<int, int>&)"},
        {push, 40, "std::vector<…>::push_back(std::pair<…>&)"},
        {push, 30, "std::vector<…>::push_back(…)"},
        {push, 20, "…::push_back(…)"},
        {"log::operator<<(log::stream&, char const*)", 20, "log::operator<<(…)"},
        {"less::operator()(item const&, item const&)", 20, "less::operator()(…)"},
        {"<built-in method builtins.sorted>", 22, "<built-in meth…sorted>"},
        {"example.com/shop/cart.(*Basket).Add", 22, "…/cart.(*Basket).Add"},
        {"unbalanced<<<<((((((((((((((", 13, "unbalanc…(((("},
        {"asio::reactive_socket_receiver<int>::run()", 22, "…et_receiver<…>::run()"},
        {"space::a_function_with_a_very_long_name", 20, "…::a_function…g_name"},
        {"<alloc::vec::Vec<T,A> as core::ops::Drop>::drop", 30, "<Vec<…> as Drop>::drop"},
        {"org.example.shop.web.BasketHandler.invoke", 24, "….BasketHandler.invoke"},
        {"GET /api/baskets/12345/items/678", 19, "GET /api/bas…ms/678"},
        {"anything", 1, "…"},
    };
    for (size_t i = 0; i < PROFDB_COUNT(cases); i++)
        assert_appends(profdb_shorten_name(out, profdb_text_of(cases[i].name), cases[i].width),
                       cases[i].text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scales_costs_to_three_digits),
        cmocka_unit_test(writes_counts_and_shares),
        cmocka_unit_test(spells_out_whatever_could_drive_a_terminal),
        cmocka_unit_test(keeps_csv_cells_text),
        cmocka_unit_test(shortens_names_from_the_least_telling_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
