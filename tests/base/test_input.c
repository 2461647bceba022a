/* Bytes and lines, however they were saved. */
#include "base/buffer.h"
#include "base/input.h"
#include "base/limits.h"
#include "support/fixture.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* The lines, each followed by '|', and then any failure. */
static const char *lines_of(struct fixture *fixture, const char *path)
{
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer all = {0};
    assert_ok(profdb_input_open(path, NULL, &input));
    for (struct profdb_text line; profdb_input_line(input, &line);)
        profdb_buffer_printf(&all, "%.*s|", (int)line.length, line.data);
    PROFDB_AUTO(error) profdb_error *err = profdb_input_check(input);
    return format_text(fixture, "%s%s%s", profdb_buffer_string(&all),
                       err ? profdb_error_message(err) : "", input->stream_cut ? "cut" : "");
}

#define LINES(bytes) lines_of(*state, write_file(*state, "text", bytes, sizeof(bytes) - 1))

static void line_ends_and_byte_order_marks_do_not_matter(void **state)
{
    assert_string_equal(LINES("a\n\nö"), "a||ö|");
    assert_string_equal(LINES("\xef\xbb\xbf"
                              "a\r\n\r\nö\r\n"),
                        "a||ö|");
    assert_string_equal(LINES("a\r\rö\r"), "a||ö|");
    assert_string_equal(LINES("\xff\xfe"
                              "a\0\n\0\n\0\xf6\0"),
                        "a||ö|");
    assert_string_equal(LINES("\xfe\xff\0a\0\n\0\n\0\xf6"), "a||ö|");
    assert_string_equal(LINES("a\rb\n"), "a\rb|");
    assert_string_equal(LINES(""), "");
}

static void append_gzip(const char *path, const char *text, size_t times)
{
    gzFile file = gzopen(path, "ab");
    while (times--)
        gzputs(file, text);
    assert_int_equal(gzclose(file), Z_OK);
}

static void gzip_may_have_several_members_or_end_early(void **state)
{
    const char *path = write_file(*state, "text.gz", "", 0);
    append_gzip(path, "a\n", 1);
    append_gzip(path, "b\n", 1);
    assert_string_equal(lines_of(*state, path), "a|b|");
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(truncate(path, status.st_size - 4), 0);
    assert_string_equal(lines_of(*state, path), "a|b|cut");
    assert_contains(LINES("\x1f\x8b\x08\0\0\0\0\0\0\x03\xff\xff\xff"), "the gzip data is damaged");
}

/* A frame of one block of two bytes, which are stored as they are. */
#define ZSTD_FRAME(bytes) "\x28\xb5\x2f\xfd\x20\x02\x11\0\0" bytes

static void so_may_zstd(void **state)
{
    require_zstd();
    assert_string_equal(LINES("\x50\x2a\x4d\x18\1\0\0\0x" ZSTD_FRAME("a\n") ZSTD_FRAME("b\n")),
                        "a|b|");
    assert_string_equal(LINES(ZSTD_FRAME("a\n") ZSTD_FRAME("")), "a|cut");
    assert_contains(LINES("\x28\xb5\x2f\xfd\x20\x02\x17\0\0ab"), "the zstd data is damaged");
    assert_contains(LINES("\x28\xb5\x2f\xfd\0\xa0\x11\0\0ab"), "window larger than the limit");
}

static void an_endless_line_is_refused(void **state)
{
    const char *path = write_file(*state, "text.gz", "", 0);
    append_gzip(path, format_text(*state, "%04096d", 0), PROFDB_MAX_LINE / 4096 + 1);
    assert_string_equal(lines_of(*state, path), "a line is longer than the limit of 16 MB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(line_ends_and_byte_order_marks_do_not_matter),
        FIXTURE_TEST(gzip_may_have_several_members_or_end_early),
        FIXTURE_TEST(so_may_zstd),
        FIXTURE_TEST(an_endless_line_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
