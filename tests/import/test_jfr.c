/* Importing JDK Flight Recordings. */
#include "support/bytes.h"
#include "support/reports.h"

#include <endian.h>

/* Each type is its id, its name and its fields. A field's type is an id, with * if it is pooled and
 * [ if it is an array. */
static const char *const schema[][7] = {
    {"2", "long"},
    {"3", "boolean"},
    {"4", "java.lang.String"},
    {"5", "jdk.types.Symbol", "string:4"},
    {"6", "java.lang.Class", "name:5*"},
    {"7", "jdk.types.Method", "type:6*", "name:5*", "descriptor:5*"},
    {"8", "jdk.types.StackFrame", "method:7*", "lineNumber:2"},
    {"9", "jdk.types.StackTrace", "truncated:3", "frames:8["},
    {"10", "java.lang.Thread", "osThreadId:2", "javaName:4"},
    {"20", "jdk.ExecutionSample", "startTime:2", "sampledThread:10*", "stackTrace:9*"},
    {"21", "jdk.ObjectAllocationSample", "startTime:2", "eventThread:10*", "stackTrace:9*",
     "objectClass:6*", "weight:2"},
    {"22", "jdk.ThreadPark", "startTime:2", "duration:2", "eventThread:10*", "stackTrace:9*",
     "parkedClass:6*"},
    {"23", "jdk.GCPhasePause", "startTime:2"},
};

static struct profdb_text utf8(struct fixture *fixture, const char *text)
{
    return JOIN(RAW("\3"), counted_bytes(fixture, profdb_text_of(text)));
}

/* Writers pad a size to four bytes, so that they can fill it in later. */
static struct profdb_text event(struct fixture *fixture, int type, struct profdb_text fields)
{
    size_t size = 5 + fields.length;
    const char head[] = {(char)(size | 0x80), (char)(size >> 7 | 0x80), (char)0x80, 0, (char)type};
    return JOIN(PROFDB_BYTES(head), fields);
}

struct metadata {
    struct profdb_text strings, elements;
    int string_count;
};

static void put_number(struct fixture *fixture, struct metadata *metadata, size_t number)
{
    metadata->elements = JOIN(metadata->elements, VARINT(number));
}

/* An element is its tag and its attributes' keys and values, and then how many children it has. */
static void put_element(struct fixture *fixture, struct metadata *metadata,
                        const char *const *words, size_t count, size_t children)
{
    for (size_t i = 0; i < count; i++) {
        metadata->strings = JOIN(metadata->strings, utf8(fixture, words[i]));
        put_number(fixture, metadata, (size_t)metadata->string_count++);
        if (!i)
            put_number(fixture, metadata, count / 2);
    }
    put_number(fixture, metadata, children);
}

static struct profdb_text metadata_event(struct fixture *fixture)
{
    struct metadata metadata = {0};
    put_element(fixture, &metadata, (const char *[]){"root"}, 1, PROFDB_COUNT(schema));
    for (size_t i = 0; i < PROFDB_COUNT(schema); i++) {
        size_t end = 2;
        while (end < PROFDB_COUNT(*schema) && schema[i][end])
            end++;
        put_element(fixture, &metadata,
                    (const char *[]){"class", "id", schema[i][0], "name", schema[i][1]}, 5,
                    end - 2);
        for (const char *const *field = &schema[i][2]; field < &schema[i][end]; field++) {
            const char *type = strchr(*field, ':') + 1;
            const char *words[] = {"field",
                                   "name",
                                   format_text(fixture, "%.*s", (int)(type - 1 - *field), *field),
                                   "class",
                                   format_text(fixture, "%.*s", (int)strcspn(type, "*["), type),
                                   strchr(type, '*') ? "constantPool" : "dimension",
                                   strchr(type, '*') ? "true" : "1"};
            put_element(fixture, &metadata, words, strpbrk(type, "*[") ? 7 : 5, 0);
        }
    }
    return event(
        fixture, 0,
        JOIN(RAW("\0\0\0"), VARINT(metadata.string_count), metadata.strings, metadata.elements));
}

/* Stack 1 is main > find, and stack 2 has lost what is above a native read and a lambda. */
static struct profdb_text checkpoint_event(struct fixture *fixture)
{
    static const char *const symbols[] = {"shop/Cart",
                                          "main",
                                          "([Ljava/lang/String;)V",
                                          "find",
                                          "(IJ)I",
                                          "libc.so.6",
                                          "read",
                                          "()L;",
                                          "[B",
                                          "java/util/concurrent/locks/ReentrantLock$NonfairSync",
                                          "shop/Cart$$Lambda$8+0x00007f01.973"};
    struct profdb_text pool = JOIN(RAW("\5"), VARINT(PROFDB_COUNT(symbols)));
    for (size_t i = 0; i < PROFDB_COUNT(symbols); i++)
        pool = JOIN(pool, VARINT(i + 1), utf8(fixture, symbols[i]));
    struct profdb_text classes = RAW("\6\5"
                                     "\1\1"
                                     "\2\6"
                                     "\3\x09"
                                     "\4\x0a"
                                     "\5\x0b");
    struct profdb_text methods = RAW("\7\4"
                                     "\1\1\2\3"
                                     "\2\1\4\5"
                                     "\3\2\7\x08"
                                     "\4\5\4\5");
    struct profdb_text stacks = RAW("\x09\2"
                                    "\1\0\2\2\x21\1\x07"
                                    "\2\1\2\3\0\4\0");
    /* A name in UTF-16, and one with a surrogate pair in the JVM's own UTF-8. */
    struct profdb_text threads = JOIN(RAW("\x0a\2"
                                          "\1\x2a\4\2K\xf6\1"
                                          "\2\x2b"),
                                      utf8(fixture, "a\xed\xa0\xbd\xed\xb8\x80"));
    return event(fixture, 1, JOIN(RAW("\0\0\0\0\5"), stacks, methods, classes, pool, threads));
}

/* A tick is a microsecond. */
static struct profdb_text chunk(struct fixture *fixture, uint64_t start_ns,
                                struct profdb_text events)
{
    struct profdb_text body = JOIN(events, checkpoint_event(fixture), metadata_event(fixture));
    const uint64_t header[] = {htobe64(68 + body.length), 0, 0, htobe64(start_ns), 0, 0,
                               htobe64(1000000)};
    return JOIN(RAW("FLR\0\0\2\0\1"), PROFDB_BYTES(header), RAW("\0\0\0\1"), body);
}

static void names_methods_and_marks_truncated_stacks(void **state)
{
    struct fixture *fixture = *state;
    import_bytes(fixture,
                 chunk(fixture, 0,
                       JOIN(event(fixture, 20, RAW("\1\1\1")), event(fixture, 20, RAW("\2\2\2")),
                            event(fixture, 20, RAW("\3\1\0")), event(fixture, 23, RAW("\3")))));
    assert_columns(
        fixture, tree, "name self",
        "(truncated) 0, (truncated)>shop.Cart$$Lambda.find(int, long) 0, "
        "(truncated)>shop.Cart$$Lambda.find(int, long)>read 1, shop.Cart.main(String[]) 0, "
        "shop.Cart.main(String[])>shop.Cart.find(int, long) 1",
        .metric = "samples");
    assert_query(fixture, "SELECT DISTINCT library FROM function ORDER BY 1", "-, libc.so.6, shop");
    assert_query(fixture, "SELECT tid, name FROM thread ORDER BY tid", "42|Kö, 43|a😀");
    assert_columns(fixture, breakdown, "value self", "33 1", .selector = "shop.Cart.find",
                   .key = "$.line");
    assert_contains(repairs_text(fixture), "1 x sample with an empty stack");
}

static void allocations_and_waits_are_metrics(void **state)
{
    struct fixture *fixture = *state;
    import_bytes(fixture, chunk(fixture, 0,
                                JOIN(event(fixture, 21, RAW("\0\1\1\3\x40")),
                                     event(fixture, 22, RAW("\x0a\x14\1\1\4")),
                                     event(fixture, 22, RAW("\x28\x05\1\1\1")),
                                     event(fixture, 20, RAW("\x32\1\1")))));
    assert_query(fixture, "SELECT name, unit, total FROM metric ORDER BY id",
                 "samples|count|1, allocated|bytes|64, lock_wait|ns|20000, parked|ns|5000");
    assert_columns(fixture, breakdown, "value total", "byte[] 64", .selector = "shop.Cart.main",
                   .key = "class", .metric = "allocated");
    assert_string_equal(
        summary_text(fixture, profdb_report_top, QUERY(.metric = "lock_wait", .from = "25us")),
        "5000");
}

static void keeps_whole_chunks_and_refuses_damage(void **state)
{
    struct fixture *fixture = *state;
    struct profdb_text sample = event(fixture, 20, RAW("\1\1\1"));
    struct profdb_text one = chunk(fixture, 0, sample),
                       two = JOIN(one, chunk(fixture, 7000, sample));
    import_bytes(fixture, two);
    assert_query(fixture, "SELECT duration, total FROM run JOIN metric ON run = run.id", "7000|2");
    import_bytes(fixture, ((struct profdb_text){two.data, two.length - 9}));
    assert_contains(totals_text(fixture, "samples"), "shop.Cart.find(int, long) -/1/1");
    assert_contains(repairs_text(fixture), "1 x file that ends early");
    import_bytes(fixture, JOIN({one.data, 64}, RAW("\2"), {one.data + 65, one.length - 65}));
    assert_contains(repairs_text(fixture),
                    "1 x file that ends early"); /* its JVM never closed it */
    assert_fails(try_import_bytes(fixture, (struct profdb_text){one.data, one.length - 9}),
                 PROFDB_ERROR_INPUT, "ends before the constants");
    assert_fails(try_import_bytes(fixture, JOIN(one, RAW("other bytes"))), PROFDB_ERROR_INPUT,
                 "no chunk starts here");
    assert_fails(try_import_bytes(fixture, chunk(fixture, 0, event(fixture, 20, RAW("\1")))),
                 PROFDB_ERROR_INPUT, "its fields do not fit");
    assert_fails(try_import_bytes(fixture, chunk(fixture, 0, event(fixture, 99, RAW("\1")))),
                 PROFDB_ERROR_INPUT, "type 99 is used but never defined");
}

/* The figures are from `jfr print`. */
static void agrees_with_the_jdk(void **state)
{
    import_file(*state, DATA_DIR "/jfr/shop.jfr.gz");
    const char *totals = totals_text(*state, "samples");
    assert_contains(totals, "(truncated) -/0/27");
    assert_contains(totals, "shop.Shop.burn(int) -/362/362");
    assert_contains(totals,
                    "shop.Shop.discount(int) -/0/50, shop.Shop.discount(int, String) -/0/34");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(names_methods_and_marks_truncated_stacks),
        FIXTURE_TEST(allocations_and_waits_are_metrics),
        FIXTURE_TEST(keeps_whole_chunks_and_refuses_damage),
        FIXTURE_TEST(agrees_with_the_jdk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
