/* The vector and the portable scanners, each against a plain loop. */
#include "base/scan.h"
#include "support/fixture.h"

static void both_scanners_stop_at_the_same_bytes(void **state)
{
    (void)state;
    for (size_t place = 0; place < 40; place++) {
        for (int filler = 1; filler < 256; filler++) {
            for (int byte = 0; byte < 256 && filler != '"' && filler != '\\'; byte++) {
                char text[80] = {0};
                memset(text, filler, 44);
                text[place] = (char)byte;
                size_t expected = byte == '"' || byte == '\\' || !byte ? place : 44;
                assert_int_equal(profdb_scan_string(text) - text, expected);
                assert_int_equal(profdb_scan_string_portably(text) - text, expected);
            }
        }
    }
}

static void digits_end_at_any_other_byte(void **state)
{
    (void)state;
    uint64_t expected = 0;
    for (size_t length = 0; length < 20; length++) {
        char text[40] = "9081726354453627189055";
        uint64_t digit = (uint64_t)(text[length] - '0');
        for (int byte = 0; byte < 256; byte += byte == '0' - 1 ? 11 : 1) {
            uint64_t value = 0;
            text[length] = (char)byte;
            assert_int_equal(profdb_scan_digits(text, &value) - text, length);
            assert_int_equal(value, expected);
        }
        expected = expected * 10 + digit;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_scanners_stop_at_the_same_bytes),
        cmocka_unit_test(digits_end_at_any_other_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
