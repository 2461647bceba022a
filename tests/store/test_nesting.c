/* Which call is inside which, and what is repaired on the way. */
#include "base/buffer.h"
#include "base/limits.h"
#include "support/trace_text.h"

#define B(name, time) "{'ph':'B','name':'" name "','ts':" #time "},"
#define E(name, time) "{'ph':'E','name':'" name "','ts':" #time "},"
#define X(name, time, length) "{'ph':'X','name':'" name "','ts':" #time ",'dur':" #length "},"
#define OF(category, name, time, length) \
    "{'ph':'X','cat':'" category "','name':'" name "','ts':" #time ",'dur':" #length "},"
#define ASYNC(phase, name, id, time) \
    "{'ph':'" phase "','name':'" name "','id':" #id ",'ts':" #time ",'pid':1},"

static void events_come_in_any_order(void **state)
{
    import_trace(*state, "[" E("f", 9) X("g", 3, 2) E("main", 10) B("f", 1) B("main", 0) "]");
    assert_calls(*state, "main 0-10, .f 1-9, ..g 3-5");
    assert_totals(*state, "wall", "f 1/6000/8000, g 1/2000/2000, main 1/2000/10000");
    assert_string_equal(repairs_text(*state), "");
}

static void ends_close_by_name(void **state)
{
    import_trace(*state, "[" B("a", 0) B("b", 1) B("c", 2) E("", 3) E("x", 4) E("a", 5)
                             B("d", 6) "{'ph':'i','ts':8}]");
    assert_calls(*state, "a 0-5, .b 1-5, ..c 2-3, d 6-8");
    assert_string_equal(repairs_text(*state),
                        "1 x call still open at the end: closed at its thread's last time, "
                        "1 x call with no end of its own: closed with its caller, "
                        "1 x end of a call that is not open: skipped, "
                        "1 x instant event: not a call");
}

static void identical_events_nest_in_the_order_of_the_file(void **state)
{
    import_trace(*state, "[" X("main", 0, 9) X("outer", 1, 2) X("inner", 1, 2) "]");
    assert_calls(*state, "main 0-9, .outer 1-3, ..inner 1-3");
    import_trace(*state, "[" X("inner", 1, 2) X("outer", 1, 2) X("main", 0, 9) "]");
    assert_calls(*state, "main 0-9, .outer 1-3, ..inner 1-3");
}

static void a_call_of_no_length_holds_nothing_unless_its_ends_say_so(void **state)
{
    import_trace(*state, "[" X("a", 0, 0) X("b", 0, 0) X("main", 0, 5) X("c", 5, 0) "]");
    assert_calls(*state, "main 0-5, .a 0-0, .b 0-0, c 5-5");
    import_trace(*state, "[" B("main", 0) X("x", 1, 1) B("a", 5) B("b", 5) E("b", 5) E("a", 5)
                             E("main", 5) B("next", 5) E("next", 6) "]");
    assert_calls(*state, "main 0-5, .x 1-2, .a 5-5, ..b 5-5, next 5-6");
}

static void the_longer_of_a_pair_and_a_whole_event_is_the_parent(void **state)
{
    import_trace(*state, "[" B("short", 0) E("short", 2) X("long", 0, 3) X("brief", 5, 1)
                             B("lasting", 5) E("lasting", 8) "]");
    assert_calls(*state, "long 0-3, .short 0-2, lasting 5-8, .brief 5-6");
}

static void one_tick_too_long_is_clipped(void **state)
{
    import_trace(*state, "[" X("a", 0, 10) X("b", 5, 6) X("c", 6, 6) "]");
    assert_calls(*state, "a 0-10, .b 5-10, ..c 6-10");
    assert_string_equal(repairs_text(*state), "2 x call that outlasts its caller: clipped");
    import_trace(*state, "[" X("a", 0, 10.5) X("b", 5, 5.501) X("c", 20, 10) X("d", 25, 6) "]");
    assert_calls(*state, "a 0-10.5, .b 5-10.5, c 20-30, d 25-31@1");
}

static void a_slight_overlap_adds_no_time(void **state)
{
    import_trace(*state, "[" X("main", 0, 950) X("a", 0, 900) X("late", 100, 830) X("b", 1000, 1005)
                             X("early", 2000, 900) "]");
    assert_calls(*state, "main 0-950, .a 0-900, ..late 100-900, b 1000-2000, early 2000-2900");
    assert_string_equal(repairs_text(*state),
                        "1 x call that outlasts its caller: clipped, "
                        "1 x call that runs into the next: ended where that starts");
    import_trace(*state,
                 "[" X("main", 0, 99) X("a", 0, 11) X("b", 5, 6) X("c", 10, 20) X("d", 15, 18) "]");
    assert_calls(*state, "main 0-99, .a 0-10, ..b 5-10, .c 10-30, ..d 15-30");
}

static void a_real_overlap_keeps_both_lengths(void **state)
{
    import_trace(*state, "[" X("a", 0, 1000) X("b", 30, 1000) "]");
    assert_calls(*state, "a 0-1000, b 30-1030@1");
    import_trace(*state,
                 "[" X("a", 0, 1000) X("b", 5, 1000) X("c", 2000, 900) X("d", 2400, 503) "]");
    assert_calls(*state, "a 0-1000, c 2000-2900, .d 2400-2900, b 5-1005@1");
    import_trace(*state, "[" X("main", 0, 90000) X("a", 0, 50000) X("b", 500, 50000) "]");
    assert_calls(*state, "main 0-90000, .a 0-50000, b 500-50500@1");
    import_trace(*state, "[" X("a", 0, 90000) X("b", 89500, 90000) "]");
    assert_calls(*state, "a 0-90000, b 89500-179500@1");
}

static void the_kind_of_call_decides_a_large_overlap(void **state)
{
    import_trace(*state, "[" OF("cpu_op", "a", 0, 50) OF("cpu_op", "b", 40, 30) "]");
    assert_calls(*state, "a 0-50, .b 40-50");
    import_trace(*state, "[" OF("python_function", "step", 0, 50)
                             OF("user_annotation", "second", 40, 60) "]");
    assert_calls(*state, "step 0-40, second 40-100");
    import_trace(*state, "[" OF("kernel", "a", 0, 500) OF("kernel", "b", 10, 495) "]");
    assert_calls(*state, "a 0-500, b 10-505@1");
}

static void a_begin_with_no_end_stays_inside_a_whole_event(void **state)
{
    import_trace(*state, "[" B("main", 0) X("task", 1, 4) B("lost", 2) E("main", 10)
                             X("task", 20, 4) B("open", 21) X("task", 30, 4) "]");
    assert_calls(*state, "main 0-10, .task 1-5, ..lost 2-5, task 20-24, .open 21-24, task 30-34");
    assert_string_equal(repairs_text(*state),
                        "2 x call with no end of its own: closed with its caller");
    import_trace(*state, "[" X("task", 0, 2) B("lost", 0) X("task", 10, 4) "]");
    assert_calls(*state, "task 0-2, .lost 0-2, task 10-14");
    import_trace(*state, "[" B("main", 0) X("task", 0, 2) X("task", 10, 4) "]");
    assert_calls(*state, "main 0-14, .task 0-2, .task 10-14");
}

static void an_end_tied_with_the_next_begin_goes_first(void **state)
{
    /* Both calls have the same leaf, and rounding parts the second tie. */
    import_trace(*state, "[" B("a", 0) B("cpu", 0) B("b", 3.1) B("cpu", 3.1) E("cpu", 3.10000002)
                             E("a", 3.10000002) B("c", 5.00049) E("cpu", 5.00051) E("b", 5.00051)
                                 E("c", 8) "]");
    assert_calls(*state, "a 0-3.1, .cpu 0-3.1, b 3.1-5, .cpu 3.1-5, c 5-8");
    import_trace(*state, "[" B("a", 0) B("none", 1.00001) E("none", 1.00001) B("one", 2.00001)
                             E("one", 2.00101) E("a", 3) "]");
    assert_calls(*state, "a 0-3, .none 1-1, .one 2-2.001");
    assert_string_equal(repairs_text(*state), "");
}

static void an_async_end_looks_in_its_own_process_first(void **state)
{
    import_trace(
        *state,
        "[{'ph':'b','name':'f','id':1,'pid':1,'ts':0},{'ph':'b','name':'f','id':1,'pid':2,'ts':1},"
        "{'ph':'e','name':'f','id':1,'pid':1,'ts':2},{'ph':'e','name':'f','id':1,'pid':3,'ts':4},"
        "{'ph':'b','name':'g','id2':{'local':1},'pid':1,'ts':5},{'ph':'e','name':'g','id2':{'local'"
        ":1},'pid':2,'ts':7}]");
    assert_calls(*state, "f 0-2@1, g 5-5@1, f 1-4@1");
    assert_contains(repairs_text(*state), "1 x end of an async span that is not open");
}

static void files_decades_apart_count_from_their_own_first_events(void **state)
{
    struct fixture *fixture = *state;
    const char *texts[] = {"[" X("epoch", 1700000000000000, 5) "]", "[" X("boot", 100, 3) "]",
                           "[" X("later", 1700000000000002, 7) "]"};
    const char *paths[PROFDB_COUNT(texts) + 1] = {0};
    for (size_t i = 0; i < PROFDB_COUNT(texts); i++)
        paths[i] = write_file(fixture, format_text(fixture, "%zu.json", i),
                              double_quoted(fixture, texts[i]), strlen(texts[i]));
    assert_ok(profdb_import(fixture->db, paths, NULL, NULL));
    assert_calls(fixture, "epoch 0-5, boot 0-3, later 2-9");
    assert_query(fixture, "SELECT origin, duration FROM run", "100000|9000");
    assert_contains(repairs_text(fixture), "2 x file on a different clock");
}

static void overlapping_calls_take_their_children_to_a_side_lane(void **state)
{
    import_trace(*state, "[" X("a", 0, 50) X("b", 40, 30) X("c", 45, 15) X("d", 48, 40)
                             X("e", 100, 10) X("f", 105, 10) "]");
    assert_calls(*state, "a 0-50, e 100-110, b 40-70@1, .c 45-60@1, f 105-115@1, d 48-88@2");
    assert_query(*state, "SELECT total FROM metric", "140000");
}

static void a_whole_event_that_never_ended_lasts_as_long_as_it_can(void **state)
{
    import_trace(*state, "[" X("main", 0, -1)
                             X("f", 1, 4) "{'ph':'X','name':'g','ts':2}," X("h", 6, 2) "]");
    assert_calls(*state, "main 0-8, .f 1-5, ..g 2-5, .h 6-8");
}

static void async_spans_have_lanes_that_totals_leave_out(void **state)
{
    import_trace(*state, "[" X("work", 0, 2) ASYNC("b", "fetch", 1, 1) ASYNC("b", "fetch", 2, 2)
                             ASYNC("b", "dns", 1, 3) ASYNC("e", "dns", 1, 4)
                                 ASYNC("e", "fetch", 1, 8) ASYNC("b", "later", 3, 9)
                                     ASYNC("e", "fetch", 2, 12) ASYNC("e", "x", 9, 13) "]");
    assert_calls(*state, "work 0-2, fetch 1-8@1, .dns 3-4@1, later 9-13@1, fetch 2-12@2");
    assert_totals(*state, "wall", "work 1/2000/2000");
    assert_contains(repairs_text(*state), "1 x end of an async span that is not open");
}

static void finished_async_ids_are_forgotten(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_buffer_puts(&text, "[" ASYNC("b", "long", 0, 0));
    for (int id = 1; id <= 10000; id++)
        profdb_buffer_printf(&text,
                             "{'ph':'b','name':'f','id':%d,'ts':%d,'pid':1},"
                             "{'ph':'e','id':%d,'ts':%d.5,'pid':1},",
                             id, id, id, id);
    profdb_buffer_puts(&text, ASYNC("e", "long", 0, 20000) "]");
    import_trace(*state, text.data);
    assert_query(*state, "SELECT count(*), sum(duration) FROM call GROUP BY thread",
                 "1|20000000, 10000|5000000");
    assert_string_equal(repairs_text(*state), "");
}

static void cpu_time_passes_through_calls_that_lack_it(void **state)
{
    import_trace(
        *state,
        "[{'ph':'B','name':'a','ts':0,'tts':100}," X(
            "b", 1,
            8) "{'ph':'X','name':'c','ts':2,'dur':5,'tdur':3},{'ph':'E','ts':10,'tts':107}]");
    assert_query(*state, "SELECT function, cpu, self_cpu FROM calls",
                 "a|7000|4000, b|-|-, c|3000|3000");
    assert_totals(*state, "cpu", "a 1/4000/7000, b 1/-/3000, c 1/3000/3000");
}

static void strict_refuses_a_repair_but_not_a_counter(void **state)
{
    struct fixture *fixture = *state;
    fixture->options.strict = true;
    import_trace(fixture, "[" X("a", 0, 1) "{'ph':'C','ts':0}]");
    assert_fails(try_import_trace(fixture, "[{'ph':'B','name':'a','ts':0,'tid':7}]"),
                 PROFDB_ERROR_INPUT,
                 "input: thread 7: call still open at the end; import without `strict`");
    assert_query(fixture, "SELECT count(*) FROM run", "1");
}

/* Frames f0, f1... cycle through `distinct` names, and each ends 1 us after the next. */
static const char *deep_trace(struct fixture *fixture, int depth, int distinct)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    profdb_buffer_put(&text, '[');
    for (int i = 0; i < depth; i++)
        profdb_buffer_printf(&text, "{'ph':'B','name':'f%d','ts':%d,'args':{'i':%d}},",
                             i % distinct, i, i);
    for (int i = 0; i < depth; i++)
        profdb_buffer_printf(&text, "{'ph':'E','ts':%d},", depth + i);
    return format_text(fixture, "%s]", text.data);
}

static void calls_that_outlive_their_batch_are_completed(void **state)
{
    import_trace(*state, deep_trace(*state, 30000, 2));
    assert_query(*state,
                 "SELECT count(*) FROM call WHERE descendant_count = 30000 - id AND "
                 "duration = (2 * (30000 - id) + 1) * 1000 AND attrs ->> 'i' = id - 1",
                 "30000");
    assert_query(*state, "SELECT count(*) FROM closure", "59999");
    assert_totals(*state, "wall", "f0 15000/30000000/59999000, f1 15000/29999000/59997000");
}

static void too_many_distinct_functions_on_a_stack_are_refused(void **state)
{
    int depth = PROFDB_MAX_DISTINCT_ON_STACK + 1;
    assert_fails(try_import_trace(*state, deep_trace(*state, depth, depth)), PROFDB_ERROR_LIMIT,
                 "more distinct functions than the limit of 5000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(events_come_in_any_order),
        FIXTURE_TEST(ends_close_by_name),
        FIXTURE_TEST(identical_events_nest_in_the_order_of_the_file),
        FIXTURE_TEST(a_call_of_no_length_holds_nothing_unless_its_ends_say_so),
        FIXTURE_TEST(the_longer_of_a_pair_and_a_whole_event_is_the_parent),
        FIXTURE_TEST(one_tick_too_long_is_clipped),
        FIXTURE_TEST(a_slight_overlap_adds_no_time),
        FIXTURE_TEST(a_real_overlap_keeps_both_lengths),
        FIXTURE_TEST(the_kind_of_call_decides_a_large_overlap),
        FIXTURE_TEST(a_begin_with_no_end_stays_inside_a_whole_event),
        FIXTURE_TEST(an_end_tied_with_the_next_begin_goes_first),
        FIXTURE_TEST(an_async_end_looks_in_its_own_process_first),
        FIXTURE_TEST(files_decades_apart_count_from_their_own_first_events),
        FIXTURE_TEST(overlapping_calls_take_their_children_to_a_side_lane),
        FIXTURE_TEST(a_whole_event_that_never_ended_lasts_as_long_as_it_can),
        FIXTURE_TEST(async_spans_have_lanes_that_totals_leave_out),
        FIXTURE_TEST(finished_async_ids_are_forgotten),
        FIXTURE_TEST(cpu_time_passes_through_calls_that_lack_it),
        FIXTURE_TEST(strict_refuses_a_repair_but_not_a_counter),
        FIXTURE_TEST(calls_that_outlive_their_batch_are_completed),
        FIXTURE_TEST(too_many_distinct_functions_on_a_stack_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
