/* The names, places and values that recorded calls get. */
#include "recorder/building.h"

#include "import/recorder/signature.h"

#define PLUGIN(name) HOOKS " -shared -fPIC -DNAME=" #name " -o lib" #name ".so"
#define LIBRARIES "SELECT function, library FROM calls WHERE " LATEST_RUN " ORDER BY id"
#define PROGRAMS SOURCE_DIR "/tests/recorder/programs/"

static void assert_name(const char *signature, const char *expected)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    profdb_signature_append_name(&name, profdb_text_of(signature));
    assert_string_equal(profdb_buffer_string(&name), expected);
}

static void drops_return_types(void **state)
{
    (void)state;
    assert_name("main", "main");
    assert_name("static const char *A::f(int) const", "A::f(int) const");
    assert_name("std::map<int, int> f(T) [with T = int]", "f(T) [with T = int]");
    assert_name("unsigned long sum<unsigned long>(int)", "sum<unsigned long>(int)");
    assert_name("void (anonymous namespace)::f()", "(anonymous namespace)::f()");
    assert_name("bool A::operator<(const A&)", "A::operator<(const A&)");
    assert_name("A::operator unsigned int() const", "A::operator unsigned int() const");
    assert_name("operator new(unsigned long)", "operator new(unsigned long)");
    assert_name("decltype (f({parm#1})) g<int>(int)", "g<int>(int)");
    assert_name("main::{lambda(int)#1}::operator()(int)", "main::{lambda(int)#1}::operator()(int)");
    assert_name("A::label[abi:cxx11](int)", "A::label(int)");
}

static void check_classes(struct fixture *fixture)
{
    assert_records(fixture, "./app", "main, .shop::Cart::add");
    assert_query(fixture,
                 "SELECT function, file, library, attrs FROM calls WHERE depth AND " LATEST_RUN,
                 "shop::Cart::add(int) const|" PROGRAMS "classes.cpp|app|"
                 "{\"count\":2,\"size\":-1,\"label\":\"tea\",\"kind\":\"drink\"}");
}

static void names_a_method_alike_by_macro_and_by_hook(void **state)
{
    require_libdw();
    with_each_build(*state, MACROS " -std=c++11 -pedantic", "classes.cpp", check_classes);
    with_each_build(*state, BOTH, "classes.cpp", check_classes);
}

static void keeps_typed_values(void **state)
{
    build(*state, compilers, MACROS " -std=c99 -pedantic", "scopes.c");
    assert_records(*state, "./app values", "values");
    assert_query(*state, "SELECT attrs FROM calls",
                 "{\"least\":-9223372036854775807,\"most\":18446744073709551615,\"zero\":0,"
                 "\"real\":0.25,\"text\":\"say \\\"é\\\"\\n\",\"null\":null,\"part\":\"abc\"}");
    assert_status(record(*state, "./app long_text"), 0);
    assert_query(*state, "SELECT length(attrs ->> 'text') FROM calls WHERE " LATEST_RUN, "65536");
    assert_contains(repairs_text(*state), "1 x text of more than 64 KiB");
}

static void compiles_to_nothing_without_the_switch(void **state)
{
    build(*state, compilers, "-c -o c.o", "scopes.c");
    build(*state, compilers, "-c -o cpp.o", "classes.cpp");
    assert_string_equal(run_shell(*state, "nm c.o cpp.o | grep -c profdb_trace").out, "0\n");
}

static void names_a_linked_library(void **state)
{
    require_libdw();
    for (size_t i = 0; i < count_compilers(); i++) {
        build(*state, &compilers[i], PLUGIN(tea), "plugin.c");
        build(*state, &compilers[i], HOOKS " -fno-pic -no-pie ./libtea.so", "linked.c");
        assert_status(record(*state, "./app"), 0);
        assert_query(*state, LIBRARIES, "main|app, plugin_run|libtea.so, tea|libtea.so");
    }
    assert_query(*state, "SELECT file, line FROM function WHERE name = 'tea'",
                 PROGRAMS "plugin.c|4");
}

static void tells_apart_libraries_loaded_at_one_address(void **state)
{
    require_libdw();
    build(*state, compilers, PLUGIN(tea), "plugin.c");
    build(*state, compilers, PLUGIN(jam), "plugin.c");
    build(*state, compilers, HOOKS " -ldl", "host.c");
    assert_status(record(*state, "./app ./libtea.so \"$PWD/libjam.so\" ./libtea.so"), 0);
    assert_query(*state, LIBRARIES,
                 "main|app, plugin_run|libtea.so, tea|libtea.so, plugin_run|libjam.so, "
                 "jam|libjam.so, plugin_run|libtea.so, tea|libtea.so");
}

static void check_rebuilding(struct fixture *fixture, const char *flags)
{
    const char *trace = format_text(fixture, "%s/run.trace", fixture->folder);
    build(fixture, compilers, format_text(fixture, PLUGIN(tea) " %s", flags), "plugin.c");
    build(fixture, compilers, format_text(fixture, PLUGIN(jam) " %s", flags), "plugin.c");
    assert_status(run_shell(fixture, "PROFDB_TRACE=run.trace ./app ./libtea.so && "
                                     "mv libtea.so old.so && cp libjam.so libtea.so && "
                                     "touch -d 2001-01-01 libtea.so"),
                  0);
    fixture->options.executable = NULL;
    import_file(fixture, trace);
    assert_contains(calls_text(fixture), "main, .libtea.so+0x");
    assert_contains(calls_text(fixture), "..libtea.so+0x");
    assert_contains(repairs_text(fixture),
                    "2 x function whose program or library has been rebuilt");

    fixture->options.executable = format_text(fixture, "%s/old.so", fixture->folder);
    import_file(fixture, trace);
    assert_query(fixture, LIBRARIES, "main|app, plugin_run|libtea.so, tea|libtea.so");
}

static void takes_no_names_from_a_rebuilt_file(void **state)
{
    require_libdw();
    build(*state, compilers, HOOKS " -ldl", "host.c");
    check_rebuilding(*state, "-Wl,--build-id");
    check_rebuilding(*state, "-Wl,--build-id=none");
}

static void reads_a_separate_debug_file(void **state)
{
    require_libdw();
    if (emulated_recorder())
        skip_case(SKIP_BUILD, "objcopy is for this machine's programs");
    build(*state, compilers, HOOKS " -Wl,--build-id", "processes.c");
    assert_status(run_shell(*state, "objcopy --only-keep-debug app app.debug && strip app"), 0);
    assert_status(record(*state, "./app leaf"), 0);
    assert_contains(calls_text(*state), ".app+0x");
    assert_contains(repairs_text(*state), "x function without a symbol");

    assert_status(run_shell(*state, "objcopy --add-gnu-debuglink=app.debug app"), 0);
    assert_records(*state, "./app leaf", "main, .leaf");
    assert_query(*state, "SELECT file FROM function WHERE name = 'leaf'", PROGRAMS "cases.h");
}

static void records_a_static_program(void **state)
{
    require_libdw();
    if (SANITIZE[0])
        skip_case(SKIP_BUILD, "a sanitized program cannot be linked statically");
    build(*state, compilers, HOOKS " -static", "startup.c");
    assert_records(*state, "./app", "early, main, late");
}

static void says_what_is_missing_without_libdw(void **state)
{
#ifdef PROFDB_HAVE_LIBDW
    (void)state;
    skip_case(SKIP_BUILD, "it is for a build without libdw");
#else
    build(*state, compilers, HOOKS, "processes.c");
    struct outcome outcome = record(*state, "./app leaf");
    assert_status(outcome, 1);
    assert_contains(outcome.err, "built without libdw");
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drops_return_types),
        FIXTURE_TEST(names_a_method_alike_by_macro_and_by_hook),
        FIXTURE_TEST(keeps_typed_values),
        FIXTURE_TEST(compiles_to_nothing_without_the_switch),
        FIXTURE_TEST(names_a_linked_library),
        FIXTURE_TEST(tells_apart_libraries_loaded_at_one_address),
        FIXTURE_TEST(takes_no_names_from_a_rebuilt_file),
        FIXTURE_TEST(reads_a_separate_debug_file),
        FIXTURE_TEST(records_a_static_program),
        FIXTURE_TEST(says_what_is_missing_without_libdw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
