/* Importing Perfetto's protobuf. The numbers are those of the fields in its .proto files. */
#include "support/bytes.h"
#include "support/reports.h"
#include "support/trace_text.h"

#include <zlib.h>

#define PACKET(...) MESSAGE(1, NUMBER(10, 1), __VA_ARGS__)
#define CLEARED NUMBER(13, 1)
#define NEEDS_STATE NUMBER(13, 2)
#define AT(us) NUMBER(8, (us)*1000)
#define EVENT(...) MESSAGE(11, __VA_ARGS__)
#define BEGIN(track, name, ...) \
    EVENT(NUMBER(9, 1), NUMBER(11, track), STRING(23, name), __VA_ARGS__)
#define END(track) EVENT(NUMBER(9, 2), NUMBER(11, track))
#define CLOCK(id, time, ...) MESSAGE(1, NUMBER(1, id), NUMBER(2, time), __VA_ARGS__)
#define NAMED(field, id, text) MESSAGE(field, NUMBER(1, id), STRING(2, text))

static struct profdb_text thread_track(struct fixture *fixture, int uuid, int tid, const char *name)
{
    return PACKET(
        MESSAGE(60, NUMBER(1, uuid), MESSAGE(4, NUMBER(1, 10), NUMBER(2, tid), STRING(5, name))));
}

static struct profdb_text slice(struct fixture *fixture, int track, const char *name, int from,
                                int to)
{
    struct profdb_text begin = PACKET(AT(from), BEGIN(track, name, RAW("")));
    return JOIN(begin, PACKET(AT(to), END(track)));
}

static void reads_slices_of_threads_as_calls_and_others_as_async(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text process =
        PACKET(MESSAGE(60, NUMBER(1, 9), MESSAGE(3, NUMBER(1, 10), STRING(6, "shop"))));
    struct profdb_text child = PACKET(MESSAGE(60, NUMBER(1, 3), NUMBER(5, 9)));
    /* The second thread is described only after its slice. */
    import_bytes(fixture, JOIN(process, thread_track(fixture, 1, 11, "main"), child,
                               slice(fixture, 1, "inner", 2, 3), slice(fixture, 1, "outer", 0, 9),
                               slice(fixture, 2, "late", 1, 4), slice(fixture, 3, "load", 0, 20),
                               thread_track(fixture, 2, 12, "worker")));
    assert_totals(fixture, "wall", "inner 1/1000/1000, late 1/3000/3000, outer 1/8000/9000");
    assert_query(fixture, "SELECT pid, tid, name, process, async FROM thread ORDER BY async, tid",
                 "10|11|main|shop|0, 10|12|worker|shop|0, 10|-|-|shop|1");
}

static void each_track_is_a_thread_where_no_thread_has_slices(void **state)
{
    struct fixture *fixture = *state;
    import_bytes(fixture, JOIN(PACKET(MESSAGE(60, NUMBER(1, 5), STRING(2, "queue"))),
                               slice(fixture, 5, "job", 1, 4), slice(fixture, 6, "job", 2, 3)));
    assert_totals(fixture, "wall", "job 2/4000/4000");
    assert_query(fixture, "SELECT tid, name FROM thread ORDER BY tid", "5|queue, 6|-");
}

static struct profdb_text interned_call(struct fixture *fixture, const char *name, int start_us)
{
    struct profdb_text incremental = CLOCK(64, start_us, NUMBER(3, 1), NUMBER(4, 1000));
    struct profdb_text snapshot = MESSAGE(6, CLOCK(6, start_us * 1000, RAW("")), incremental);
    struct profdb_text defaults =
        MESSAGE(59, NUMBER(58, 64), MESSAGE(11, NUMBER(11, 1), NUMBER(31, 7)));
    struct profdb_text names = MESSAGE(12, NAMED(1, 1, "net"), NAMED(2, 1, name));
    struct profdb_text begin = EVENT(NUMBER(9, 1), NUMBER(3, 1), NUMBER(10, 1), NUMBER(12, 500));
    struct profdb_text end = EVENT(NUMBER(9, 2), NUMBER(12, 2));
    return JOIN(PACKET(CLEARED, defaults, snapshot),
                PACKET(NEEDS_STATE, NUMBER(8, 1), names, begin),
                PACKET(NEEDS_STATE, NUMBER(8, 5), end));
}

static void names_clocks_and_counters_start_again_when_the_state_is_cleared(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text counter = MESSAGE(8, NUMBER(1, 1), NUMBER(4, 1000), NUMBER(5, 1));
    import_bytes(fixture,
                 JOIN(thread_track(fixture, 1, 11, "main"),
                      PACKET(MESSAGE(60, NUMBER(1, 7), counter)),
                      interned_call(fixture, "send", 100), interned_call(fixture, "read", 200)));
    assert_calls(fixture, "send 0-5, read 100-105");
    assert_totals(fixture, "cpu", "read 1/2000/2000, send 1/2000/2000");
    assert_query(fixture, "SELECT DISTINCT library FROM function", "net");
}

static void skips_what_depends_on_a_lost_packet(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text orphan = EVENT(NUMBER(9, 1), NUMBER(10, 99));
    import_bytes(fixture,
                 JOIN(thread_track(fixture, 1, 11, "main"), interned_call(fixture, "send", 0),
                      PACKET(NUMBER(42, 1), NEEDS_STATE, NUMBER(8, 1), orphan),
                      interned_call(fixture, "read", 50)));
    assert_calls(fixture, "send 0-5, read 50-55");
    assert_contains(repairs_text(fixture), "1 x packet that depends on a lost one");
    assert_fails(try_import_bytes(fixture, JOIN(interned_call(fixture, "send", 0),
                                                PACKET(NUMBER(8, 1), orphan))),
                 PROFDB_ERROR_INPUT, "interned name 99 is used but never defined");
}

static struct profdb_text on_monotonic_clock(struct fixture *fixture, const char *name, int from)
{
    struct profdb_text begin = PACKET(NUMBER(58, 3), AT(from), BEGIN(1, name, RAW("")));
    return JOIN(begin, PACKET(NUMBER(58, 3), AT(from + 1), END(1)));
}

static struct profdb_text snapshot(struct fixture *fixture, int64_t monotonic, int64_t boot)
{
    return PACKET(MESSAGE(6, CLOCK(3, monotonic, RAW("")), CLOCK(6, boot, RAW(""))));
}

static void converts_clocks_across_a_suspension(void **state)
{
    struct fixture *fixture = *state;
    import_bytes(fixture,
                 JOIN(thread_track(fixture, 1, 11, "main"), slice(fixture, 1, "boot", 5000, 5001),
                      on_monotonic_clock(fixture, "before", 10), snapshot(fixture, 0, 5000000),
                      snapshot(fixture, 15000, 5015007), snapshot(fixture, 30000, 9030000),
                      on_monotonic_clock(fixture, "jitter", 20),
                      on_monotonic_clock(fixture, "after", 40)));
    assert_calls(fixture, "boot 0-1, before 10-11, jitter 20-21, after 4040-4041");
}

static void annotations_are_attributes(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text names =
        MESSAGE(12, NAMED(3, 1, "size"), NAMED(29, 4, "csv"),
                MESSAGE(4, NUMBER(1, 2), STRING(2, "a.cc"), STRING(3, "Post")));
    struct profdb_text list =
        MESSAGE(11, STRING(10, "ids"), MESSAGE(12, NUMBER(3, -1)), MESSAGE(12, NUMBER(2, 1)));
    struct profdb_text nested = MESSAGE(8, STRING(2, "a"), MESSAGE(3, MESSAGE(4, NUMBER(5, 7))));
    struct profdb_text annotations =
        JOIN(MESSAGE(4, NUMBER(1, 1), NUMBER(4, -3)), MESSAGE(4, STRING(10, "kind"), NUMBER(17, 4)),
             MESSAGE(4, STRING(10, "share"), RAW("\x29\0\0\0\0\0\0\xe0\x3f")),
             MESSAGE(4, STRING(10, "at"), NUMBER(7, 255)), MESSAGE(4, STRING(10, "page"), list),
             MESSAGE(4, STRING(10, "old"), nested),
             MESSAGE(4, STRING(10, "json"), STRING(9, "{\"x\": 1}")),
             MESSAGE(4, STRING(10, "text"), STRING(9, "{oops")), MESSAGE(5, NUMBER(1, 2)));
    import_bytes(fixture,
                 JOIN(thread_track(fixture, 1, 11, "main"),
                      PACKET(AT(0), names, BEGIN(1, "f", annotations)), PACKET(AT(1), END(1))));
    assert_query(fixture, "SELECT attrs FROM call",
                 double_quoted(fixture,
                               "{'size':-3,'kind':'csv','share':0.5,'at':'0xff',"
                               "'page':{'ids':[18446744073709551615,true]},'old':{'a':[7]},"
                               "'json':{'x':1},'text':'{oops','src_file':'a.cc',"
                               "'src_func':'Post'}"));
}

static struct profdb_text legacy(struct fixture *fixture, int delta_us, const char *name,
                                 char phase, struct profdb_text more)
{
    return PACKET(EVENT(NUMBER(1, delta_us), STRING(23, name), MESSAGE(6, NUMBER(2, phase), more)));
}

static void reads_the_phases_of_older_chromium(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text thread = MESSAGE(44, NUMBER(1, 10), NUMBER(2, 11), NUMBER(6, 1000));
    struct profdb_text chunk = STRING(
        9, "{\"cpuProfile\":{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"burn\"}}],"
           "\"samples\":[1,1]},\"timeDeltas\":[1001,2]}");
    struct profdb_text profile =
        EVENT(NUMBER(1, 0), STRING(23, "ProfileChunk"), MESSAGE(4, STRING(10, "data"), chunk),
              MESSAGE(6, NUMBER(2, 'P')));
    import_bytes(fixture,
                 JOIN(PACKET(NUMBER(41, 1), thread), legacy(fixture, 0, "task", 'X', NUMBER(3, 9)),
                      legacy(fixture, 1, "load", 'b', NUMBER(10, 4)),
                      legacy(fixture, 1, "paint", 'B', RAW("")),
                      legacy(fixture, 2, "", 'E', RAW("")),
                      legacy(fixture, 20, "load", 'e', NUMBER(10, 4)), PACKET(profile)));
    assert_totals(fixture, "wall", "paint 1/2000/2000, task 1/7000/9000");
    assert_report(fixture, top, "load 1/23000/23000", .thread = "async");
    assert_totals(fixture, "samples", "burn -/2/2");
}

static void an_event_with_only_a_phase_is_on_its_own_thread(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text whole =
        EVENT(NUMBER(11, 0), STRING(23, "task"), MESSAGE(6, NUMBER(2, 'X'), NUMBER(3, 9)));
    import_bytes(fixture, JOIN(thread_track(fixture, 1, 11, "main"),
                               interned_call(fixture, "send", 0), PACKET(NUMBER(8, 4), whole)));
    assert_calls(fixture, "send 0-5, task 9-18");
    assert_query(fixture, "SELECT tid FROM thread", "11");
}

static struct profdb_text mark(struct fixture *fixture, int us, int tid, const char *text)
{
    return MESSAGE(2, NUMBER(1, us * 1000), NUMBER(2, tid), MESSAGE(3, STRING(2, text)));
}

static void pairs_ftrace_marks_across_processors(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text other = MESSAGE(2, NUMBER(1, 5), MESSAGE(4, NUMBER(1, 1)));
    struct profdb_text first = MESSAGE(1, NUMBER(1, 0), mark(fixture, 7, 411, "E\n"), other,
                                       mark(fixture, 8, 411, "E|410\n"));
    struct profdb_text second =
        MESSAGE(1, NUMBER(1, 1), mark(fixture, 0, 411, "B|410|draw\n"),
                mark(fixture, 2, 411, "B|410|flush\n"), mark(fixture, 3, 411, "C|410|frames|1\n"));
    struct profdb_text tree =
        MESSAGE(2, MESSAGE(1, NUMBER(1, 410), STRING(3, "viewer"), STRING(3, "-v")),
                MESSAGE(2, NUMBER(1, 411), STRING(2, "Render"), NUMBER(3, 410)));
    import_bytes(fixture, JOIN(PACKET(first), PACKET(second), PACKET(tree)));
    assert_calls(fixture, "draw 0-8, .flush 2-7");
    assert_query(fixture, "SELECT pid, tid, name, process FROM thread", "410|411|Render|viewer");
    assert_contains(repairs_text(fixture), "1 x kernel event");
}

static void reads_compressed_packets(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text plain =
        JOIN(thread_track(fixture, 1, 11, "main"), slice(fixture, 1, "f", 0, 4));
    Bytef deflated[256];
    uLongf length = sizeof deflated;
    assert_int_equal(compress(deflated, &length, (const Bytef *)plain.data, plain.length), Z_OK);
    import_bytes(fixture, MESSAGE(1, MESSAGE(50, {(const char *)deflated, length})));
    assert_calls(fixture, "f 0-4");
    assert_fails(
        try_import_bytes(fixture, MESSAGE(1, MESSAGE(50, {(const char *)deflated, length - 5}))),
        PROFDB_ERROR_INPUT, "compressed data ends early");

    require_zstd();
    /* A frame of one block, which is stored as it is. */
    const char sizes[] = {(char)plain.length, (char)(plain.length << 3 | 1),
                          (char)(plain.length >> 5), 0};
    import_bytes(fixture,
                 MESSAGE(1, MESSAGE(133, RAW("\x28\xb5\x2f\xfd\x20"), PROFDB_BYTES(sizes), plain)));
    assert_calls(fixture, "f 0-4");
}

static void keeps_whole_packets_and_refuses_damage(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text trace =
        JOIN(thread_track(fixture, 1, 11, "main"), slice(fixture, 1, "f", 0, 4),
             PACKET(AT(5), BEGIN(1, "g", RAW(""))));
    import_bytes(fixture, ((struct profdb_text){trace.data, trace.length - 2}));
    assert_calls(fixture, "f 0-4");
    assert_contains(repairs_text(fixture), "1 x file that ends early");
    assert_fails(try_import_bytes(fixture, JOIN(trace, RAW("\x12\x01x"), trace)),
                 PROFDB_ERROR_INPUT, "no packet starts here");
    assert_fails(try_import_bytes(fixture, JOIN(trace, RAW("\x0a\x02\x5a\x7f"))),
                 PROFDB_ERROR_INPUT, "message is damaged");
    assert_fails(try_import_bytes(fixture, PACKET(AT(1), MESSAGE(66, NUMBER(1, 0)))),
                 PROFDB_ERROR_INPUT, "traceconv profile");
}

/* The figures are from another decoder. */
static void agrees_with_a_trace_of_chromium(void **state)
{
    import_file(*state, DATA_DIR "/perfetto/chromium-till.pftrace.gz");
    assert_query(*state, "SELECT async, sum(last_call - first_call + 1) FROM thread GROUP BY 1",
                 "0|1255, 1|11");
    assert_contains(totals_text(*state, "wall"), "FunctionCall 2/148505000/157427000");
    assert_ok(profdb_check(((struct fixture *)*state)->db, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reads_slices_of_threads_as_calls_and_others_as_async),
        FIXTURE_TEST(each_track_is_a_thread_where_no_thread_has_slices),
        FIXTURE_TEST(names_clocks_and_counters_start_again_when_the_state_is_cleared),
        FIXTURE_TEST(skips_what_depends_on_a_lost_packet),
        FIXTURE_TEST(converts_clocks_across_a_suspension),
        FIXTURE_TEST(annotations_are_attributes),
        FIXTURE_TEST(reads_the_phases_of_older_chromium),
        FIXTURE_TEST(an_event_with_only_a_phase_is_on_its_own_thread),
        FIXTURE_TEST(pairs_ftrace_marks_across_processors),
        FIXTURE_TEST(reads_compressed_packets),
        FIXTURE_TEST(keeps_whole_packets_and_refuses_damage),
        FIXTURE_TEST(agrees_with_a_trace_of_chromium),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
