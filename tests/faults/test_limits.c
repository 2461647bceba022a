/* Each limit of docs/limits.md, just below and just past, and input that never ends. The command
 * runs under `ulimit` and `timeout`. */
#include "faults/scene.h"

#include "base/limits.h"

#include <zlib.h>

/* Input as a head, a part written many times, a middle, a second such part, and a tail. A %d in a
 * repeated part is its number. */
struct shape {
    const char *head, *opening, *middle, *closing, *tail;
};

struct limit {
    const char *name;
    struct shape shape;
    int most;            /* repeats that are allowed */
    const char *refusal; /* part of the message */
    int megabytes;       /* that either side may use; 0 is 128 */
    bool slow;           /* the side that is allowed takes seconds */
};

#define EVENT "{\"ph\":\"X\",\"ts\":1,\"dur\":1,"

static const struct limit limits[] = {
    {"a name",
     {"[" EVENT "\"name\":\"", "x", .tail = "\"}]"},
     PROFDB_MAX_NAME,
     .refusal = "limit of 1 MB"},
    {"a name in a stack",
     {"main;", "x", .tail = " 1\n"},
     PROFDB_MAX_NAME,
     .refusal = "limit of 1 MB"},
    {"attributes",
     {"[" EVENT "\"name\":\"f\",\"args\":{\"k\":\"", "x", .tail = "\"}}]"},
     PROFDB_MAX_ATTRS - 8,
     .refusal = "limit of 4 MB"},
    {"attributes in CSV",
     {"function,start_ns,duration_ns,k\nf,1,1,", "x", .tail = "\n"},
     PROFDB_MAX_ATTRS - 8,
     .refusal = "limit of 4 MB"},
    {"a line",
     {"# callgrind format\nevents: Ir\nfn=f\n1 1\n", "#", .tail = "\n"},
     PROFDB_MAX_LINE,
     .refusal = "limit of 16 MB"},
    {"JSON nesting",
     {"[" EVENT "\"name\":\"f\",\"args\":{\"k\":", "[", "1", "]", "}}]"},
     PROFDB_MAX_JSON_NESTING - 1,
     .refusal = "limit of 256 levels"},
    {"the depth of a stack",
     {"f", ";f", .tail = " 1\n"},
     PROFDB_MAX_DEPTH - 1,
     .refusal = "1000000",
     .megabytes = 512,
     .slow = true},
    {"the depth of calls",
     {"[", "{\"ph\":\"B\",\"name\":\"f\",\"ts\":%d},\n", .tail = ""},
     PROFDB_MAX_DEPTH,
     .refusal = "1000000",
     .megabytes = 512,
     .slow = true},
    {"functions in a stack",
     {"main", ";f%d", .tail = " 1\n"},
     PROFDB_MAX_DISTINCT_ON_STACK - 1,
     .refusal = "limit of 5000",
     .slow = true},
    {"functions in a stack of calls",
     {"[", "{\"ph\":\"B\",\"name\":\"f%d\",\"ts\":1},\n", .tail = ""},
     PROFDB_MAX_DISTINCT_ON_STACK,
     .refusal = "limit of 5000",
     .slow = true},
    {"threads",
     {"function,start_ns,duration_ns,thread\n", "f,1,1,%d\n", .tail = ""},
     PROFDB_MAX_THREADS,
     .refusal = "limit of 1000000",
     .megabytes = 512,
     .slow = true},
    {"metrics",
     {"# callgrind format\nevents:", " e%d", "\nfn=f\n1", " 1", "\n"},
     PROFDB_MAX_METRICS,
     .refusal = "64"},
    {"columns of CSV",
     {"function,start_ns,duration_ns", ",", "\nf,1,1", ",", "\n"},
     16384 - 3,
     .refusal = "limit of 16384 columns"},
    {"a time",
     {"function,start_ns,duration_ns\nf,5", "0", .tail = ",1\n"},
     17,
     .refusal = "limit of 2^62"},
    {"a sum of costs",
     {"", "f 1317624576693539401\n", .tail = ""},
     7,
     .refusal = "limit of 64-bit"},
};

static void repeat(struct profdb_buffer *text, const char *part, int count)
{
    for (int i = 0; part && i < count; i++)
        if (strchr(part, '%'))
            profdb_buffer_printf(text, part, i);
        else
            profdb_buffer_puts(text, part);
}

static void write_shape(struct fixture *fixture, const struct shape *shape, int count)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    repeat(&text, shape->head, 1);
    repeat(&text, shape->opening, count);
    repeat(&text, shape->middle, 1);
    repeat(&text, shape->closing, count);
    repeat(&text, shape->tail, 1);
    write_file(fixture, "input", text.data, text.length);
}

/* -d bounds the memory in use. -v counts what malloc merely reserves for each thread too. */
static struct outcome run_bounded(struct fixture *fixture, int megabytes, const char *arguments)
{
    const char *bounds =
        format_text(fixture, "ulimit -d %d -v %d", megabytes << 10, (megabytes + 384) << 10);
    return run_shell(fixture, format_text(fixture, "%s; timeout 600 profdb %s >/dev/null",
                                          can_limit_memory() ? bounds : ":", arguments));
}

static void importing_at_a_limit(void **state)
{
    const struct limit *limit = *state;
    fixture_setup(state);
    struct fixture *fixture = *state;
    int megabytes = limit->megabytes ? limit->megabytes : 128;

    write_shape(fixture, &limit->shape, limit->most + 1);
    struct outcome past = run_bounded(fixture, megabytes, "import new.pdb input");
    assert_status(past, 1);
    assert_contains(past.err, limit->refusal);
    assert_in_range(strlen(past.err), 20, 300);
    assert_int_equal(count_entries(fixture->folder), 2);
    if (limit->slow)
        require_thorough();

    write_shape(fixture, &limit->shape, limit->most);
    const char *commands[] = {"import new.pdb input", "top new.pdb", "tree new.pdb",
                              "check new.pdb"};
    for (size_t i = 0; i < PROFDB_COUNT(commands); i++)
        assert_status(run_bounded(fixture, megabytes, commands[i]), 0);
}

/* Each level of recursion beneath many functions is a stack that holds them all. */
static void a_small_file_cannot_ask_for_a_vast_closure(void **state)
{
    PROFDB_AUTO(buffer) struct profdb_buffer text = {0};
    repeat(&text, "f%d;", 4000);
    repeat(&text, "g;", 250000);
    repeat(&text, "g 1\n", 1);
    assert_fails(try_import_text(*state, text.data), PROFDB_ERROR_LIMIT, "limit of 1000000000");
}

static void splitting_and_bucketing_at_their_limits(void **state)
{
    struct fixture *fixture = *state;
    struct shape calls = {"function,duration_ns,start_ns,n\n", "f,1,%1$d,%1$d\n", .tail = ""};
    write_shape(fixture, &calls, 200001);
    assert_status(run_bounded(fixture, 128, "import test.pdb input"), 0);
    assert_status(run_bounded(fixture, 128, "tree test.pdb 'n>0' --split n"), 0);
    assert_contains(run_bounded(fixture, 128, "tree test.pdb --split n").err, "limit is 200000");
    assert_status(run_bounded(fixture, 128, "breakdown test.pdb f n --buckets 10000"), 0);
    assert_contains(run_bounded(fixture, 128, "breakdown test.pdb f n --buckets 10001").err,
                    "10000");
}

/* ---- Endless input ---- */

struct endless {
    const char *format;
    struct profdb_text head, filler;
};

#define BYTES(text)            \
    {                          \
        text, sizeof(text) - 1 \
    }
#define ENDLESS(format, head, filler)      \
    {                                      \
        format, BYTES(head), BYTES(filler) \
    }
#define CSV_HEADER "function,start_ns,duration_ns,k\n"
#define SPEEDSCOPE "{\"shared\":{\"frames\":[{\"name\":\"f\"}"

static const struct endless endless_inputs[] = {
    ENDLESS(NULL, "", "x"),
    ENDLESS(NULL, "", " "),
    ENDLESS(NULL, "", "\0"),
    ENDLESS(NULL, "", "["),
    ENDLESS("chrome", "[", " "),
    ENDLESS("chrome", "[{\"", "x"),
    ENDLESS("chrome", "[{\"name\":\"", "x"),
    ENDLESS("chrome", "[{\"name\":\"", "\\n"),
    ENDLESS("chrome", "[{\"name\":\"", "\xff"),
    ENDLESS("chrome", "[{\"unknown\":\"", "x"),
    ENDLESS("chrome", "[{\"ts\":", "1"),
    ENDLESS("chrome", "[{\"name\":", " "),
    ENDLESS("chrome", "[{\"args\":{\"k\":\"", "x"),
    ENDLESS("chrome", "[{\"args\":{\"k\":[", "\"xxxxxxxxxxxxxxxxxxxxxxxxxxxxx\","),
    ENDLESS("cpuprofile", "{\"nodes\":[{\"callFrame\":{\"functionName\":\"", "x"),
    ENDLESS("cpuprofile", "{\"nodes\":[", " "),
    ENDLESS("speedscope", SPEEDSCOPE ",{\"name\":\"", "x"),
    ENDLESS("speedscope", SPEEDSCOPE "]},\"profiles\":[{\"type\":\"sampled\",\"samples\":[[", "0,"),
    ENDLESS("pyinstrument-json", "{\"root_frame\":{\"function\":\"", "x"),
    ENDLESS("pyinstrument-json", "{\"root_frame\":", "{\"function\":\"f\",\"children\":["),
    ENDLESS("pyinstrument-session", "{\"frame_records\":[[[\"", "x"),
    ENDLESS("pyinstrument-session", "{\"frame_records\":[[[", "\"f\","),
    ENDLESS("folded", "main 1\n", "x"),
    ENDLESS("folded", "main 1\n", " "),
    ENDLESS("folded", "main 1\n", "f;"),
    ENDLESS("csv", "", "x"),
    ENDLESS("csv", CSV_HEADER, ","),
    ENDLESS("csv", CSV_HEADER "f,1,1,\"", "xxxxxxx\n"),
    ENDLESS("perf-script", "app 1 1.0: 1 cycles:\n\t1 ", "x"),
    ENDLESS("perf-script", "app 1 1.0: 1 cycles:\n", "\t1 f (app)\n"),
    ENDLESS("profiny", "", "x"),
    ENDLESS("callgrind", "events: Ir\nfn=", "x"),
    ENDLESS("gprof-text", "Flat profile:\n", "x"),
    ENDLESS("xdebug-trace", "Version: 3.2.0\nFile format: 4\nTRACE START [x]\n1\t0\t0\t0.1\t1\t",
            "x"),
    ENDLESS("pprof", "\x32\xff\xff\xff\xff\x07", "x"),
    ENDLESS("pstats", "{)\3u\xff\xff\xff\x7f", "x"),
    ENDLESS("gmon",
            "gmon\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x7f\0\0\0\0"
            "\xff\xff\xff\x7f\x64\0\0\0seconds\0\0\0\0\0\0\0\0s",
            "\1"),
    ENDLESS("recorder", "\x89profdb\n\1\0\0\0\0\0\0\0", "\0"),
};

static void append_gzip_member(struct profdb_buffer *file, struct profdb_text text)
{
    z_stream zip = {.next_in = (Bytef *)text.data, .avail_in = (uInt)text.length};
    assert_int_equal(deflateInit2(&zip, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    zip.avail_out = (uInt)deflateBound(&zip, text.length);
    assert_true(profdb_buffer_reserve(file, zip.avail_out));
    zip.next_out = (Bytef *)file->data + file->length;
    assert_int_equal(deflate(&zip, Z_FINISH), Z_STREAM_END);
    file->length += zip.total_out;
    deflateEnd(&zip);
}

/* Endless enough: more than the memory that is allowed. */
static void write_endless(struct fixture *fixture, const struct endless *input)
{
    PROFDB_AUTO(buffer) struct profdb_buffer megabyte = {0}, member = {0}, file = {0};
    while (megabyte.length < 1 << 20)
        profdb_buffer_append(&megabyte, input->filler);
    append_gzip_member(&member, profdb_buffer_text(&megabyte));
    append_gzip_member(&file, input->head);
    for (int i = 0; i < 140; i++)
        profdb_buffer_append(&file, profdb_buffer_text(&member));
    write_file(fixture, "input", file.data, file.length);
}

static void an_endless_line_stays_within_memory(void **state)
{
    struct fixture *fixture = *state;
    int failures = 0;
    for (size_t i = 0; i < PROFDB_COUNT(endless_inputs); i++) {
        const char *format = endless_inputs[i].format;
        write_endless(fixture, &endless_inputs[i]);
        struct outcome outcome = run_bounded(
            fixture, 128,
            format_text(fixture, "import new.pdb input --exe '%s' %s%s", DATA_DIR "/gprof/shop.elf",
                        format ? "--input-format " : "", format ? format : ""));
        if (outcome.status <= 1 && !strstr(outcome.err, "memory") && strlen(outcome.err) < 600)
            continue;
        print_error("input %zu gave status %d: %.600s\n", i, outcome.status, outcome.err);
        failures++;
    }
    assert_int_equal(failures, 0);
}

int main(int argc, char **argv)
{
    struct CMUnitTest tests[3 + PROFDB_COUNT(limits)] = {
        FIXTURE_TEST(an_endless_line_stays_within_memory),
        FIXTURE_TEST(a_small_file_cannot_ask_for_a_vast_closure),
        FIXTURE_TEST(splitting_and_bucketing_at_their_limits),
    };
    for (size_t i = 0; i < PROFDB_COUNT(limits); i++)
        tests[3 + i] = (struct CMUnitTest){limits[i].name, importing_at_a_limit, NULL,
                                           fixture_teardown, (void *)&limits[i]};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
