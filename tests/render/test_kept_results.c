/* Kept results: their copies, their typed columns, and their forms for data frames and notebooks.
 */
#include "query/example.h"
#include "query/result.h"
#include "support/trace_text.h"

#include <errno.h>
#include <pthread.h>

enum {
    MANY = 150000 /* calls, which is more than a batch has */
};

#define KEEP(...) (&(struct profdb_keep_options){sizeof(struct profdb_keep_options), __VA_ARGS__})

static profdb_error *try_keep(struct fixture *fixture, const char *report,
                              const struct profdb_query *query,
                              const struct profdb_keep_options *options, profdb_result **kept)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    PROFDB_TRY(profdb_report(fixture->db, report, query, &result));
    return profdb_result_keep(result, options, kept);
}

static profdb_result *keep(struct fixture *fixture, const char *report,
                           const struct profdb_keep_options *options)
{
    profdb_result *kept = NULL;
    assert_ok(try_keep(fixture, report, NULL, options, &kept));
    return kept;
}

static const char *rows_of(struct fixture *fixture, const profdb_result *kept, const char *columns)
{
    PROFDB_AUTO(result) profdb_result *copy = NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer rows = {0};
    assert_ok(profdb_result_copy(kept, &copy));
    write_columns(copy, columns, &rows);
    return format_text(fixture, "%s", profdb_buffer_string(&rows));
}

static void a_kept_tree_has_parents_and_outlives_its_database(void **state)
{
    struct fixture *fixture = *state;
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    assert_ok(try_keep(fixture, "tree", QUERY(.selector = "f"), NULL, &tree));
    profdb_close(PROFDB_MOVE(fixture->db));
    assert_int_equal(profdb_result_summary(tree)->row_count, 5);
    for (int i = 0; i < 2; i++)
        assert_string_equal(rows_of(fixture, tree, "position parent name"),
                            "1 - f, 2 1 f>g, 3 2 f>g>h, 4 1 f>f, 5 4 f>f>g");
}

static void only_a_kept_result_is_copied_or_streamed(void **state)
{
    struct fixture *fixture = *state;
    PROFDB_AUTO(result) profdb_result *result = NULL, *other = NULL;
    assert_ok(profdb_report(fixture->db, "top", NULL, &result));
    assert_fails(profdb_result_copy(result, &other), PROFDB_ERROR_USAGE, "keep it first");
    assert_fails(profdb_result_arrow(result, NULL, &(struct ArrowArrayStream){0}),
                 PROFDB_ERROR_USAGE, "keep it first");
    assert_fails(profdb_result_keep(result, KEEP(.all_attributes = true), &other),
                 PROFDB_ERROR_USAGE, "attributes");
}

/* ---- Arrow ---- */

static void append_cell(const char *format, const struct ArrowArray *column, int64_t row,
                        struct profdb_buffer *text)
{
    const uint8_t *valid = column->buffers[0];
    const void *values = column->buffers[1];
    const int32_t *offsets = values;
    if (valid && !(valid[row / 8] >> row % 8 & 1))
        profdb_buffer_put(text, '-');
    else if (*format == 'l')
        profdb_buffer_printf(text, "%lld", (long long)((const int64_t *)values)[row]);
    else if (*format == 'g')
        profdb_buffer_printf(text, "%g", ((const double *)values)[row]);
    else if (*format == 'b')
        profdb_buffer_puts(text,
                           ((const uint8_t *)values)[row / 8] >> row % 8 & 1 ? "true" : "false");
    else
        profdb_buffer_append(text,
                             (struct profdb_text){(const char *)column->buffers[2] + offsets[row],
                                                  (size_t)(offsets[row + 1] - offsets[row])});
}

struct reading {
    const profdb_result *kept;
    struct profdb_buffer names, rows; /* "NAME:FORMAT ...", and as write_columns gives them */
    int batches;
};

static void profdb_reading_cleanup(struct reading *reading)
{
    profdb_buffer_cleanup(&reading->names);
    profdb_buffer_cleanup(&reading->rows);
}

static void *read_stream(void *context)
{
    struct reading *reading = context;
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    assert_ok(profdb_result_arrow(reading->kept, NULL, &stream));
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    for (int64_t i = 0; i < schema.n_children; i++)
        profdb_buffer_printf(&reading->names, "%s%s:%s", i ? " " : "", schema.children[i]->name,
                             schema.children[i]->format);
    for (; !stream.get_next(&stream, &batch) && batch.release; reading->batches++) {
        for (int64_t row = 0; row < batch.length; row++) {
            for (int64_t i = 0; i < batch.n_children; i++) {
                profdb_buffer_puts(&reading->rows, i ? " " : reading->rows.length ? ", " : "");
                append_cell(schema.children[i]->format, batch.children[i], row, &reading->rows);
            }
        }
        batch.release(&batch);
    }
    schema.release(&schema);
    stream.release(&stream);
    return NULL;
}

static const char *every_column(struct fixture *fixture, const profdb_result *kept)
{
    const struct profdb_summary *summary = profdb_result_summary(kept);
    const char *names = summary->columns[0].name;
    for (size_t i = 1; i < summary->column_count; i++)
        names = format_text(fixture, "%s %s", names, summary->columns[i].name);
    return names;
}

static void attributes_get_columns_of_one_type_each(void **state)
{
    import_trace(*state,
                 "[{'ph':'X','name':'f','ts':0,'dur':2,'args':{'big':9007199254740993,"
                 "'real':1,'mixed':7,'flag':true,'name':'x','o':{'k':'v'}}},"
                 "{'ph':'X','name':'f','ts':5,'dur':1,'args':{'real':0.5,'mixed':'seven'}}]");
    PROFDB_AUTO(result) profdb_result *all = keep(*state, "calls", KEEP(.all_attributes = true));
    PROFDB_AUTO(reading) struct reading reading = {.kept = all};
    read_stream(&reading);
    assert_contains(reading.names.data, " depth:l big:l flag:b mixed:u $.name:u o.k:u real:g");
    assert_contains(reading.rows.data, " 0 9007199254740993 true 7 x v 1, ");
    assert_contains(reading.rows.data, " 0 - - seven - - 0.5");

    PROFDB_AUTO(result)
    profdb_result *some = keep(*state, "calls", KEEP(.attributes = SELECTORS("real")));
    assert_contains(every_column(*state, some), " depth real");
    assert_string_equal(rows_of(*state, some, "real"), "1, 0.5");
}

static void import_many_calls(struct fixture *fixture)
{
    PROFDB_AUTO(buffer) struct profdb_buffer csv = {0};
    profdb_buffer_puts(&csv, "function,start_ns,duration_ns,n\n");
    for (int i = 0; i < MANY; i++)
        profdb_buffer_printf(&csv, i % 3 ? "f%d,%d,%d,\n" : "f%d,%d,%d,%d\n", i % 7, i * 100,
                             i % 4 ? 1 + i % 90 : 399, i % 1000);
    import_text(fixture, profdb_buffer_string(&csv));
}

static void threads_read_streams_that_have_the_rows_of_the_result(void **state)
{
    import_many_calls(*state);
    PROFDB_AUTO(result) profdb_result *calls = keep(*state, "calls", KEEP(.all_attributes = true));
    PROFDB_AUTO(reading) struct reading one = {.kept = calls}, other = {.kept = calls};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_stream, &other), 0);
    read_stream(&one);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_int_equal(profdb_result_summary(calls)->row_count, MANY);
    assert_true(one.batches > 1);
    const char *rows = rows_of(*state, calls, every_column(*state, calls));
    assert_same_text("one stream", one.rows.data, rows);
    assert_same_text("the other", other.rows.data, rows);
}

static bool stop_after_a_batch(void *context, const struct profdb_progress *progress)
{
    (void)context;
    return !progress->done;
}

static void a_batch_outlives_its_stream_which_can_be_stopped(void **state)
{
    import_many_calls(*state);
    profdb_result *calls = keep(*state, "calls", NULL);
    struct profdb_arrow_options options = {sizeof options, .on_progress = stop_after_a_batch};
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    assert_ok(profdb_result_arrow(calls, &options, &stream));
    profdb_result_free(calls);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    assert_int_equal(stream.get_next(&stream, &(struct ArrowArray){0}), EIO);
    assert_contains(stream.get_last_error(&stream), "cancelled");
    stream.release(&stream);
    /* A reader may move a column out of its batch. */
    struct ArrowArray ids = *batch.children[0];
    batch.children[0]->release = NULL;
    batch.release(&batch);
    assert_int_equal(((const int64_t *)ids.buffers[1])[1], 5);
    ids.release(&ids);
}

/* ---- For notebooks ---- */

static const char *show(struct fixture *fixture, const char *report, enum profdb_layout layout,
                        int64_t most_rows)
{
    PROFDB_AUTO(result) profdb_result *kept = keep(fixture, report, NULL);
    PROFDB_AUTO(memory) char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    struct profdb_render_options options = {sizeof options, layout, .most_rows = most_rows};
    assert_ok(profdb_render(kept, &options, out));
    assert_int_equal(fclose(out), 0);
    return format_text(fixture, "%s", text);
}

static void a_preview_of_a_tree_has_its_largest_rows(void **state)
{
    import_text(*state, "main;a;deep;deeper 1\nmain;a 5\nmain;b 4\n");
    const char *table = show(*state, "tree", PROFDB_LAYOUT_TABLE, 3);
    assert_contains(table, "─b\n");
    assert_null(strstr(table, "deep"));
    assert_contains(table, "of 5 rows");
}

static void names_stay_text_in_tables_and_flame_graphs(void **state)
{
    import_text(*state, "main;<script>&\"x\" 5\n");
    for (enum profdb_layout layout = PROFDB_LAYOUT_HTML; layout <= PROFDB_LAYOUT_SVG; layout++) {
        const char *markup = show(*state, "tree", layout, 0);
        assert_contains(markup, layout == PROFDB_LAYOUT_SVG ? "<svg " : "<table");
        assert_contains(markup, "&#60;script&#62;&#38;");
        assert_null(strstr(markup, "<script"));
    }
}

static void only_a_tree_has_a_flame_graph(void **state)
{
    PROFDB_AUTO(result) profdb_result *top = keep(*state, "top", NULL);
    struct profdb_render_options options = {sizeof options, .layout = PROFDB_LAYOUT_SVG};
    assert_fails(profdb_render(top, &options, stdout), PROFDB_ERROR_USAGE, "tree");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        EXAMPLE_TEST(a_kept_tree_has_parents_and_outlives_its_database),
        EXAMPLE_TEST(only_a_kept_result_is_copied_or_streamed),
        FIXTURE_TEST(attributes_get_columns_of_one_type_each),
        FIXTURE_TEST(threads_read_streams_that_have_the_rows_of_the_result),
        FIXTURE_TEST(a_batch_outlives_its_stream_which_can_be_stopped),
        FIXTURE_TEST(a_preview_of_a_tree_has_its_largest_rows),
        FIXTURE_TEST(names_stay_text_in_tables_and_flame_graphs),
        EXAMPLE_TEST(only_a_tree_has_a_flame_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
