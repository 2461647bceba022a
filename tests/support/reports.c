#include "support/reports.h"

#include "base/number.h"
#include "query/result.h"

#include <inttypes.h>

struct level {
    size_t end; /* of its name in the path */
    bool last_sibling;
};

/* The path to the current row. */
struct trail {
    struct profdb_buffer path;
    PROFDB_ARRAY(struct level) levels;
};

static void profdb_trail_cleanup(struct trail *trail)
{
    profdb_buffer_cleanup(&trail->path);
    free(trail->levels.items);
}

/* Also checks that rows are in pre-order, and that `last_sibling` told the truth. */
static void follow(struct trail *trail, const struct profdb_row *row, char joint)
{
    size_t depth = (size_t)row->depth;
    assert_in_range(depth, 0, trail->levels.count);
    for (; trail->levels.count > depth; trail->levels.count--)
        assert_int_equal(PROFDB_LAST(&trail->levels).last_sibling, trail->levels.count > depth + 1);
    bool is_root = !trail->levels.count;
    profdb_buffer_truncate(&trail->path, is_root ? 0 : PROFDB_LAST(&trail->levels).end);
    if (!is_root)
        profdb_buffer_put(&trail->path, joint);
    profdb_buffer_puts(&trail->path, row->name);
    assert_ok(PROFDB_PUSH(&trail->levels, (struct level){trail->path.length, row->last_sibling}));
}

static void append_value(struct profdb_buffer *text, struct profdb_value value)
{
    if (value.type == PROFDB_NULL)
        profdb_buffer_put(text, '-');
    else if (value.type == PROFDB_INTEGER)
        profdb_buffer_printf(text, "%" PRId64, value.integer);
    else if (value.type == PROFDB_REAL)
        profdb_number_append_real(text, value.real);
    else if (value.type == PROFDB_BOOLEAN)
        profdb_buffer_puts(text, value.integer ? "true" : "false");
    else
        profdb_buffer_puts(text, value.text);
}

static void append_row(struct profdb_buffer *text, const profdb_result *result, const char *path,
                       const char *columns)
{
    while (*columns) {
        char name[32] = {0};
        size_t length = strcspn(columns, " /");
        assert_in_range(length, 1, sizeof name - 1);
        memcpy(name, columns, length);
        append_value(text, strcmp(name, "name") == 0 ? profdb_value_text(path)
                                                     : profdb_result_value(result, name));
        columns += length;
        if (*columns)
            profdb_buffer_put(text, *columns++);
    }
}

void write_columns(profdb_result *result, const char *columns, struct profdb_buffer *text)
{
    PROFDB_AUTO(trail) struct trail trail = {0};
    char joint = strcmp(profdb_result_summary(result)->report, "callers") == 0 ? '<' : '>';
    for (const struct profdb_row *row = NULL;;) {
        assert_ok(profdb_result_next(result, &row));
        if (!row)
            break;
        profdb_buffer_puts(text, trail.levels.count ? ", " : "");
        follow(&trail, row, joint);
        append_row(text, result, profdb_buffer_string(&trail.path), columns);
    }
    for (size_t i = 0; i < trail.levels.count; i++)
        assert_true(trail.levels.items[i].last_sibling);
}

const char *columns_text(struct fixture *fixture, report_function *report,
                         const struct profdb_query *query, const char *columns)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    assert_ok(report(fixture->db, query, &result));
    write_columns(result, columns, &text);
    return format_text(fixture, "%s", profdb_buffer_string(&text));
}

const char *report_text(struct fixture *fixture, report_function *report,
                        const struct profdb_query *query)
{
    return columns_text(fixture, report, query, "name calls/self/total");
}

const char *summary_text(struct fixture *fixture, report_function *report,
                         const struct profdb_query *query)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    assert_ok(report(fixture->db, query, &result));
    const struct profdb_summary *summary = profdb_result_summary(result);
    append_value(&text, profdb_value_integer(summary->total));
    for (size_t i = 0; i < summary->note_count; i++)
        profdb_buffer_printf(&text, "; %s", summary->notes[i]);
    return format_text(fixture, "%s", profdb_buffer_string(&text));
}

profdb_error *try_report(struct fixture *fixture, report_function *report,
                         const struct profdb_query *query)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(report(fixture->db, query, &result));
    const struct profdb_row *row = NULL;
    do
        PROFDB_TRY(profdb_result_next(result, &row));
    while (row);
    return NULL;
}

void assert_same_text(const char *question, const char *got, const char *expected)
{
    size_t at = 0;
    while (got[at] && got[at] == expected[at])
        at++;
    size_t from = at - MIN(at, 150);
    if (got[at] != expected[at])
        fail_msg("%s, from byte %zu:\n     got %.300s\nexpected %.300s", question, from, got + from,
                 expected + from);
}
