/* JSON objects in memory. */
#include "base/attrs.h"
#include "base/json_writer.h"
#include "support/fixture.h"

static const char *find(struct fixture *fixture, const char *attrs, const char *key)
{
    struct profdb_text value;
    if (!profdb_attrs_find(profdb_text_of(attrs), profdb_text_of(key), &value))
        return "absent";
    return format_text(fixture, "%.*s", (int)value.length, value.data);
}

static void finds_nested_dotted_and_escaped_keys(void **state)
{
    const char *attrs = "{\"s\":\"},\\\"\",\"a\":{\"b\":[1,{\"c\":2}]},\"a.d\":3,\"q\\\"\":4}";
    assert_string_equal(find(*state, attrs, "s"), "\"},\\\"\"");
    assert_string_equal(find(*state, attrs, "a.b"), "[1,{\"c\":2}]");
    assert_string_equal(find(*state, attrs, "a.d"), "3");
    assert_string_equal(find(*state, attrs, "q\""), "4");
    assert_string_equal(find(*state, attrs, "c"), "absent");
    assert_string_equal(find(*state, "{\"a\":\"never closed\\", "b"), "absent");
}

static void later_members_replace_earlier_ones(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    profdb_attrs_merge(&json, profdb_text_of("{\"a\":1,\"b\":2,\"c\":3}"));
    profdb_attrs_merge(&json, profdb_text_of("{}"));
    profdb_attrs_merge(&json, profdb_text_of("{\"a\":4,\"d\":5}"));
    assert_string_equal(json.data, "{\"b\":2,\"c\":3,\"a\":4,\"d\":5}");
    const char *longer = format_text(*state, "{\"c\":\"%0600d\",\"b\":0}", 0);
    profdb_attrs_merge(&json, profdb_text_of(longer));
    assert_string_equal(json.data, format_text(*state, "{\"a\":4,\"d\":5,%s", longer + 1));
}

static void quotes_any_bytes_as_valid_json(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer plain = {0};
    (void)state;
    assert_true(profdb_json_quote(&json, profdb_text_of("\"\\/\n\x1b ö \xf6")));
    assert_string_equal(json.data, "\"\\\"\\\\/\\n\\u001b ö \\\\xf6\"");
    assert_true(profdb_attrs_unescape(&plain, profdb_text_of("\\u00f6\\u20ac\\ud83d\\ude00\\/")));
    assert_string_equal(plain.data, "ö€😀/");
}

static void the_writer_places_commas_and_nulls(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer json = {0};
    (void)state;
    profdb_json_end_object(&json);
    assert_int_equal(json.length, 0);
    profdb_json_put_string(&json, "text", "[");
    profdb_json_put_array(&json, "list");
    size_t start = json.length;
    profdb_json_put_boolean(&json, NULL, false);
    profdb_buffer_truncate(&json, start);
    profdb_json_put_integer(&json, NULL, -INT64_MAX);
    profdb_json_put_integer(&json, NULL, PROFDB_UNKNOWN);
    profdb_json_put_line(&json, false);
    profdb_json_put_object(&json, NULL);
    profdb_json_put_key(&json, profdb_text_of("a\"b"));
    profdb_json_put_real(&json, NULL, 0.5);
    profdb_json_put_string(&json, "none", NULL);
    profdb_json_end_object(&json);
    profdb_json_end_array(&json);
    profdb_json_put_raw(&json, "raw", profdb_text_of("[]"));
    profdb_json_end_object(&json);
    assert_string_equal(json.data, "{\"text\":\"[\",\"list\":[-9223372036854775807,null,\n"
                                   "{\"a\\\"b\":0.5,\"none\":null}],\"raw\":[]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(finds_nested_dotted_and_escaped_keys),
        FIXTURE_TEST(later_members_replace_earlier_ones),
        cmocka_unit_test(the_writer_places_commas_and_nulls),
        cmocka_unit_test(quotes_any_bytes_as_valid_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
