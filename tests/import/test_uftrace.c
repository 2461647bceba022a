/* uftrace.data folders: small ones written here, and two that uftrace 0.13 wrote. */
#include "import/demangle.h"
#include "import/uftrace/names.h"
#include "support/command.h"

#include <endian.h>
#include <sys/stat.h>

enum {
    ENTRY,
    EXIT,
    LOST,
    EVENT
};

/* Addresses within the functions of the modules below. */
enum {
    STUB_PRICE = 0x10010,
    STUB_PUTS = 0x10020,
    STUB_FORK = 0x10030,
    STUB_SETJMP = 0x10040,
    MAIN = 0x10108,
    LEAF = 0x10208,
    INSERT = 0x10308,
    PRICE = 0x20108,
    PLUGIN = 0x90108,
};

#define SESSION \
    "SESS timestamp=0.0 pid=7 sid=a1 exename=\"/bin/my app\"\nTASK timestamp=0.0 tid=7 pid=7\n"

static struct profdb_buffer records;

static void put_file(struct fixture *fixture, const char *name, const char *text)
{
    write_file(fixture, format_text(fixture, "data/%s", name), text, strlen(text));
}

static void put_info_with(struct fixture *fixture, bool estimates_returns, const char *lines)
{
    PROFDB_AUTO(buffer) struct profdb_buffer info = {0};
    const char header[40] = {'F', 't', 'r',       'a',      'c', 'e',  '!',
                             0,   4,   [12] = 40, [14] = 1, 2,   0x22, [33] = 0x10};
    profdb_buffer_write(&info, header, sizeof header);
    profdb_buffer_puts(&info, lines);
    info.data[17] = estimates_returns ? 0x08 : 0;
    write_file(fixture, "data/info", info.data, info.length);
}

static void put_info(struct fixture *fixture, const char *lines)
{
    put_info_with(fixture, false, lines);
}

static int setup(void **state)
{
    fixture_setup(state);
    struct fixture *fixture = *state;
    assert_int_equal(mkdir(format_text(fixture, "%s/data", fixture->folder), 0700), 0);
    put_info(fixture, "");
    put_file(fixture, "task.txt", SESSION);
    put_file(fixture, "sid-a1.map",
             "10000-11000 r-xp 00000000 00:00 0    /bin/my app build-id:01\n"
             "20000-21000 r-xp 00000000 00:00 0    /lib/libprice.so\n");
    put_file(fixture, "my app.sym",
             "# path name: /bin/my app\n10 P price\n20 P puts\n30 P fork\n40 P _setjmp\n50 ? "
             "__dynsym_end\n"
             "100 T main\n200 t leaf\n300 w _ZN4shop5TableIiE6insertEi\n400 ? __func_end\n");
    put_file(fixture, "my app.dbg",
             "E: enum color {DARK=-2,RED=0,GREEN,BLUE=4}\nF: 200 leaf\nL: 3 my app.c\n"
             "A: @arg1,fparg1/32\nR: @retval/e:color\n");
    put_file(fixture, "libprice.so.sym", "100 00000020 T price\n120 00000020 T puts\n");
    return 0;
}

static int teardown(void **state)
{
    profdb_buffer_cleanup(&records);
    return fixture_teardown(state);
}

static void put_words(uint64_t first, uint64_t second)
{
    const uint64_t words[] = {htole64(first), htole64(second)};
    profdb_buffer_write(&records, words, sizeof words);
}

static void put(uint64_t type, uint64_t time, uint64_t depth, uint64_t address)
{
    put_words(time, type + (5 << 3) + (depth << 6) + (address << 16));
}

/* A record, and a string literal of the bytes that follow it. */
#define put_with(type, time, depth, address, bytes)                                       \
    do {                                                                                  \
        put((type) | 4, time, depth, address);                                            \
        profdb_buffer_write(&records, bytes "\0\0\0\0\0\0", (sizeof(bytes) + 6) / 8 * 8); \
    } while (0)

static void put_call(uint64_t start, uint64_t end, uint64_t depth, uint64_t address)
{
    put(ENTRY, start, depth, address);
    put(EXIT, end, depth, address);
}

static void save_records(struct fixture *fixture, const char *name)
{
    write_file(fixture, format_text(fixture, "data/%s", name), profdb_buffer_string(&records),
               records.length);
    profdb_buffer_clear(&records);
}

/* The records that are not yet saved are the main thread's. */
static profdb_error *try_import(struct fixture *fixture)
{
    save_records(fixture, "7.dat");
    return try_import_file(fixture, format_text(fixture, "%s/data", fixture->folder));
}

static void assert_calls(struct fixture *fixture, const char *columns, const char *rows)
{
    assert_ok(try_import(fixture));
    assert_query(fixture, format_text(fixture, "SELECT %s FROM calls ORDER BY id", columns), rows);
}

static void names_functions_as_uftrace_does(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"main", "main"},
        {"_Zebra", "_Zebra"},
        {"_ZN4shop5TableIlNS_5MoneyEEC2Ev", "shop::Table::Table"},
        {"_ZZ4mainENKUliE0_clEi", "main::$_1::operator()"},
        {"_ZNK4shop5MoneycvdEv", "shop::Money::operator(cast)"},
        {"_ZNK4shop5MoneyltERKS0_", "shop::Money::operator<"},
        {"_Z5twiceIdET_S0_", "twice"},
        {"_ZN12_GLOBAL__N_16hiddenEi.part.0", "_GLOBAL__N_1::hidden"},
        {"_Z4nameB5cxx11v", "name::cxx11"},
        {"_Znam@GLIBCXX_3.4", "operator new[]"},
        {"_ZN4shop4PoolnwEm", "shop::Pool::operator new"},
        {"_ZZNK4shop4Cart3sumEvENKUlvE_clEv", "shop::Cart::sum::$_0::operator()"},
        {"_ZdlPv", "operator delete"},
        {"_ZNSolsEi", "std::basic_ostream::operator<<"},
        {"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", "std::operator<<"},
        {"_ZN4ViewCI24BaseEi", "View::View"},
        {"_Z3getIiEDcT_", "get"},
        {"_ZThn8_N4ViewD0Ev", "View::~View"},
        {"_GLOBAL__sub_I__Z4stepv", "_GLOBAL__sub_I_step"},
        {"_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE", "core::ptr::drop<T>"},
    };
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++) {
        assert_ok(profdb_uftrace_name(profdb_text_of(names[i][0]), &name));
        assert_string_equal(profdb_buffer_string(&name), names[i][1]);
    }
}

static void keeps_a_symbol_that_stands_for_too_long_a_name(void **state)
{
    (void)state;
    PROFDB_AUTO(buffer) struct profdb_buffer symbol = {0}, name = {0};
    profdb_buffer_puts(&symbol, "_Z1f1AIiiE");
    for (const char *part = "0123456789ABCDEFGHIJ"; *part; part++)
        profdb_buffer_printf(&symbol, "S_IS%c_S%c_E", *part, *part);
    assert_ok(profdb_demangle(profdb_buffer_text(&symbol), PROFDB_DEMANGLE_SIGNATURE, &name));
    assert_string_equal(profdb_buffer_string(&name), profdb_buffer_string(&symbol));
}

static void put_repeated(struct profdb_buffer *buffer, const char *text, int count)
{
    while (count--)
        profdb_buffer_puts(buffer, text);
}

static void demangles_long_symbols(void **state)
{
    (void)state;
    PROFDB_AUTO(buffer) struct profdb_buffer symbol = {0}, name = {0};
    profdb_buffer_puts(&symbol, "_ZN4shop6renderIJ");
    put_repeated(&symbol, "NS_22ColumnOfTheStockReportE", 500);
    profdb_buffer_puts(&symbol, "EEEvDpRKT_");
    assert_ok(profdb_uftrace_name(profdb_buffer_text(&symbol), &name));
    assert_string_equal(profdb_buffer_string(&name), "shop::render");
    assert_ok(profdb_demangle(profdb_buffer_text(&symbol), PROFDB_DEMANGLE_SIGNATURE, &name));
    assert_true(profdb_text_ends(profdb_buffer_text(&name), "ColumnOfTheStockReport const&)"));
}

static void survives_symbols_that_exhaust_the_demangler(void **state)
{
    (void)state;
    PROFDB_AUTO(buffer) struct profdb_buffer deep = {0}, slow = {0}, name = {0};
    profdb_buffer_puts(&deep, "_Z1fI");
    put_repeated(&deep, "P", 400000);
    assert_ok(profdb_uftrace_name(profdb_buffer_text(&deep), &name));
    assert_string_equal(profdb_buffer_string(&name), profdb_buffer_string(&deep));

    /* A pack expansion of A<x, x>, where x is again such a type, 35 levels deep. */
    profdb_buffer_puts(&slow, "_Z1fIDp1AI");
    put_repeated(&slow, "S0_I", 35);
    profdb_buffer_puts(&slow, "iiE");
    for (const char *level = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *level; level++)
        profdb_buffer_printf(&slow, "S%c_E", *level);
    profdb_buffer_puts(&slow, "Evv");
    assert_fails(profdb_uftrace_name(profdb_buffer_text(&slow), &name), PROFDB_ERROR_LIMIT,
                 "takes too long to demangle");
}

static void joins_a_stub_with_its_function(void **state)
{
    put_info(*state, "argspec:price@arg1/i32\nretspec:price@retval/i32\n");
    put(ENTRY, 100, 0, MAIN);
    put_with(ENTRY, 110, 1, STUB_PRICE, "\1\0\0\0");
    put_with(ENTRY, 111, 2, PRICE, "\1\0\0\0");
    put_call(112, 114, 3, PRICE);
    put_with(EXIT, 119, 2, PRICE, "\2\0\0\0");
    put_with(EXIT, 120, 1, STUB_PRICE, "\2\0\0\0");
    put(ENTRY, 130, 1, STUB_PUTS);
    put_call(131, 132, 2, LEAF);
    put(EXIT, 140, 1, STUB_PUTS);
    put(EXIT, 200, 0, MAIN);
    assert_calls(*state, "function, file, library, depth, duration, attrs",
                 "main|-|/bin/my app|0|100|-, "
                 "price|-|/lib/libprice.so|1|10|{\"arg1\":1,\"retval\":2}, "
                 "price|-|/lib/libprice.so|2|2|-, puts|-|/lib/libprice.so|1|10|-, "
                 "leaf|my app.c|/bin/my app|2|1|-");
    assert_string_equal(repairs_text(*state), "");
}

static void types_values(void **state)
{
    put_info(*state,
             "argspec:leaf@arg1/i8,arg2/s,arg3/u,arg4/c,arg5/t6:pair%RDI+RSI,arg6/p,arg7/x16,"
             "fparg1/80,arg8/e:color,arg9/e:color,arg10\n");
    put_with(ENTRY, 1, 0, LEAF,
             "\xfe\1\1\1"
             "\3\0a\"b\0\0\0"
             "\xff\xff\xff\xff\xff\xff\xff\xff"
             "x\1\1\1"
             "12345678"
             "\0\1\1\0\0\0\0\0"
             "\0\1\1\1"
             "\0\0\0\0\0\0\0\xc0\xff\xbf\0\0"
             "\5\0\0\0\0\0\0\0"
             "\x08\0\0\0\0\0\0\0"
             "\xfb\xff\xff\xff\0\0\0\0");
    put(EXIT, 2, 0, LEAF);
    assert_calls(*state, "attrs",
                 "{\"arg1\":-2,\"arg2\":\"a\\\"b\",\"arg3\":18446744073709551615,\"arg4\":\"x\","
                 "\"arg5\":\"pair{...}\",\"arg6\":\"&main\",\"arg7\":256,\"fparg1\":-1.5,"
                 "\"arg8\":\"BLUE|GREEN\",\"arg9\":8,\"arg10\":-5}");
}

static void follows_the_rules_of_the_recording(void **state)
{
    put_info(*state, "argspec:lines=3\n"
                     "argspec:shop::Table::insert@arg2/c;Table::.*@arg2/i64,arg1/i32;"
                     "shop.*@libprice,arg3;insert$@arg4/nonsense;price@plt,arg1/i32\n"
                     "argauto:puts@arg1/s;price@arg1/s\nauto-args:1\n");
    put_with(ENTRY, 1, 0, INSERT, "y\0\0\0\7\0\0\0");
    put_with(ENTRY, 2, 1, LEAF, "\3\0\0\0\0\0\0\0\xcd\xcc\xcc\x3d");
    put_with(EXIT, 3, 1, LEAF, "\xfe\xff\xff\xff\0\0\0\0");
    put_with(ENTRY, 4, 1, STUB_PUTS, "\2\0hi");
    put_with(ENTRY, 5, 2, PRICE, "\1\0p");
    assert_calls(*state, "function, attrs",
                 "shop::Table::insert|{\"arg2\":\"y\",\"arg1\":7}, "
                 "leaf|{\"arg1\":3,\"fparg1\":0.1,\"retval\":\"DARK\"}, puts|{\"arg1\":\"hi\"}, "
                 "price|{\"arg1\":\"p\"}");
}

static void unwinds_at_a_longjmp(void **state)
{
    ((struct fixture *)*state)->options.strict = true;
    put(ENTRY, 100, 0, MAIN);
    put_call(101, 102, 1, STUB_SETJMP);
    put(ENTRY, 110, 1, LEAF);
    put(ENTRY, 115, 2, LEAF);
    put(EXIT, 120, 1, STUB_SETJMP);
    put_call(130, 131, 1, INSERT);
    put(EXIT, 200, 0, MAIN);
    assert_calls(*state, "function, depth, duration",
                 "main|0|100, _setjmp|1|1, leaf|1|10, leaf|2|5, shop::Table::insert|1|1");
}

static void follows_fork_and_exec(void **state)
{
    put_file(*state, "task.txt",
             SESSION "FORK timestamp=0.000000115 pid=8 ppid=7\n"
                     "SESS timestamp=0.000000150 pid=8 sid=b2 exename=\"/bin/other\"\n");
    put_file(*state, "sid-b2.map", "10000-11000 r-xp 00000000 00:00 0 /bin/other\n");
    put_file(*state, "other.sym", "100 T start\n200 ? __func_end\n");
    put(EXIT, 120, 1, STUB_FORK);
    put_call(121, 122, 1, LEAF);
    put_call(160, 170, 0, MAIN);
    save_records(*state, "8.dat");
    put(ENTRY, 100, 0, MAIN);
    put_call(110, 112, 1, STUB_FORK);
    put(EXIT, 200, 0, MAIN);
    assert_calls(
        *state, "function, depth, start, duration",
        "main|0|0|100, fork|1|10|2, main|0|20|30, fork|1|20|0, leaf|1|21|1, start|0|60|10");
    assert_query(*state, "SELECT pid, name FROM thread ORDER BY id", "7|my app, 8|other");
}

static void tells_apart_libraries_opened_at_one_address(void **state)
{
    put_file(*state, "task.txt",
             SESSION "DLOP timestamp=0.00000001 tid=7 sid=a1 base=90000 libname=\"a/p.so\"\n"
                     "DLOP timestamp=0.00000003 tid=7 sid=a1 base=90000 libname=\"b/p.so\"\n");
    put_file(*state, "p.so.sym", "# path name: a/p.so\n100 T first\n200 ? __func_end\n");
    put_file(*state, "p.so-01fe.sym", "# path name: b/p.so\n100 T second\n200 ? __func_end\n");
    put_call(1, 2, 0, PLUGIN);
    put_call(20, 21, 0, PLUGIN);
    put_call(40, 41, 0, PLUGIN);
    put_call(50, 51, 0, PLUGIN + 0x200);
    assert_calls(*state, "function, library",
                 "[unknown]|-, first|a/p.so, second|b/p.so, 0x308|b/p.so");
    assert_contains(repairs_text(*state), "1 x function without a symbol");
}

static void names_python_functions(void **state)
{
    put_file(*state, "python.fake.sym", "1 T __main__.<module>\n2 T price\n3 ? __sym_end\n");
    put(ENTRY, 1, 0, 1);
    put_call(2, 3, 1, 2);
    put(EXIT, 4, 0, 1);
    assert_calls(*state, "function, depth", "__main__.<module>|0, price|1");
}

static void keeps_the_tree_where_records_were_lost(void **state)
{
    put(ENTRY, 100, 0, MAIN);
    put(ENTRY, 110, 1, LEAF);
    put_call(111, 115, 2, LEAF);
    put(LOST, 0, 0, 2);
    put(EXIT, 150, 1, INSERT);
    put_call(160, 161, 1, PRICE);
    put(EXIT, 200, 0, MAIN);
    assert_calls(*state, "function, depth, duration", "main|0|100, leaf|1|5, leaf|2|4, price|1|1");
    assert_contains(repairs_text(*state), "2 x record that uftrace lost");
    assert_contains(repairs_text(*state), "1 x return whose call was not recorded");
}

static void reads_stacks_deeper_than_a_record_can_say(void **state)
{
    for (uint64_t depth = 0; depth < 2500; depth++)
        put(ENTRY, 1 + depth, depth, LEAF);
    for (uint64_t depth = 2500; depth--;)
        put(EXIT, 5000 - depth, depth, LEAF);
    assert_calls(*state, "count(*), max(depth), max(duration)", "2500|2499|4999");
    assert_string_equal(repairs_text(*state), "");
}

static void takes_counters_from_events(void **state)
{
    put(ENTRY, 1, 0, MAIN);
    put(EVENT, 1, 0, 1000000);
    put_with(EVENT, 1, 0, 100002, "\x10\0\0\0\0\0\0\0\0\0\7\0\0\0\0\0\0\0");
    put_with(EVENT, 9, 0, 100004, "\x10\0\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0");
    put(EXIT, 9, 0, MAIN);
    assert_calls(*state, "duration, attrs", "8|{\"page_fault\":{\"major\":1,\"minor\":2}}");
    assert_string_equal(repairs_text(*state), "2 x event that is not a call: left out");
}

static void put_switch(uint64_t flags, uint64_t time)
{
    put_words(14 | flags << 32 | (uint64_t)24 << 48, (uint64_t)7 << 32 | 7);
    profdb_buffer_write(&records, &(uint64_t){htole64(time)}, sizeof time);
}

static void shows_time_off_the_processor(void **state)
{
    put_switch(0x2000, 10);
    put_switch(0, 20);
    put_switch(0x2000, 110);
    put_switch(0, 160);
    save_records(*state, "perf-cpu0.dat");
    put_switch(0, 130);
    put_switch(0x6000, 150);
    save_records(*state, "perf-cpu1.dat");
    put_call(100, 200, 0, MAIN);
    assert_calls(*state, "function, depth, self",
                 "main|0|70, linux:schedule|1|20, linux:schedule (pre-empted)|1|10");
}

/* The calls were at 100, 110, 120, 1120 and 2000, and the thread ended at 2500. */
static void moves_estimated_returns_past_a_wait(void **state)
{
    put_info_with(*state, true, "");
    put_switch(0x2000, 130);
    put_switch(0, 1100);
    put_switch(0x2000, 2010);
    put_switch(0, 2400);
    save_records(*state, "perf-cpu0.dat");
    put(ENTRY, 100, 0, MAIN);
    put(ENTRY, 110, 1, INSERT);
    put_call(120, 620, 2, STUB_PUTS);
    put(EXIT, 621, 1, INSERT);
    put_call(1120, 1560, 1, LEAF);
    put_call(2000, 2500, 1, STUB_PUTS);
    put(EXIT, 2501, 0, MAIN);
    assert_calls(*state, "function, depth, duration",
                 "main|0|2401, shop::Table::insert|1|1001, puts|2|990, linux:schedule|3|970, "
                 "leaf|1|440, puts|1|500, linux:schedule|2|390");
    assert_string_equal(repairs_text(*state),
                        "1 x recording made with -e: its returns are estimates");
}

static void put_forking_call(uint64_t time, uint64_t address)
{
    put(ENTRY, time, 0, address);
    put_call(time + 1, time + 8, 1, STUB_FORK);
    put(EXIT, time + 9, 0, address);
}

static void pairs_children_with_the_forks_of_several_threads(void **state)
{
    put_file(*state, "task.txt",
             SESSION "TASK timestamp=0.0 tid=8 pid=7\n"
                     "FORK timestamp=0.000000300 pid=10 ppid=7\n"
                     "FORK timestamp=0.000000310 pid=9 ppid=7\n");
    put(EXIT, 311, 1, STUB_FORK);
    save_records(*state, "9.dat");
    put(EXIT, 301, 1, STUB_FORK);
    save_records(*state, "10.dat");
    put_forking_call(100, LEAF);
    save_records(*state, "8.dat");
    put_forking_call(200, MAIN);
    assert_ok(try_import(*state));
    assert_query(*state,
                 "SELECT pid, function FROM calls JOIN thread ON thread.id = calls.thread WHERE "
                 "depth = 0 AND pid > 7 ORDER BY pid",
                 "9|leaf, 10|main");
}

/* The first fork has no child, and the one that has was not recorded, as with -N fork. */
static void places_a_child_where_the_kernel_saw_it_start(void **state)
{
    put_file(*state, "task.txt", SESSION "FORK timestamp=0.000000300 pid=9 ppid=7\n");
    for (uint64_t child = 8, time = 105; child <= 9; child++, time += 100) {
        put_words(7 | (uint64_t)48 << 48, (uint64_t)7 << 32 | child);
        put_words((uint64_t)7 << 32 | child, time);
        put_words((uint64_t)7 << 32 | 7, time);
    }
    save_records(*state, "perf-cpu0.dat");
    put_call(301, 302, 1, PRICE);
    save_records(*state, "9.dat");
    put_forking_call(100, LEAF);
    put_call(200, 210, 0, MAIN);
    assert_calls(*state, "function, depth", "leaf|0, fork|1, main|0, main|0, price|1");
}

static void keeps_open_calls_until_their_thread_ends(void **state)
{
    put_switch(0x2000, 120);
    put_switch(0, 900);
    put_words(4 | (uint64_t)48 << 48, 0);
    put_words(0, 905);
    put_words((uint64_t)7 << 32 | 7, 904);
    save_records(*state, "perf-cpu0.dat");
    put(ENTRY, 100, 0, MAIN);
    assert_calls(*state, "function, duration", "main|805, linux:schedule|780");
}

static void keeps_what_is_whole_of_a_cut_file(void **state)
{
    put_info(*state, "argspec:leaf@arg1/s\n");
    put(ENTRY, 0x8b1f, 0, MAIN); /* which starts as a gzip file does */
    put_call(0x8b20, 0x8b22, 1, INSERT);
    put_with(ENTRY, 0x8b23, 1, LEAF, "\x20\0short");
    assert_calls(*state, "function, duration", "main|3, shop::Table::insert|2");
    assert_contains(repairs_text(*state), "1 x file that ends early");
}

static void refuses_damage(void **state)
{
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "");
    put(ENTRY, 1, 0, MAIN);
    put_words(0, 0);
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "7.dat, byte 16: not a record");
    put_with(ENTRY, 1, 0, MAIN, "1234");
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "values follow a record of main");
    put_file(*state, "libprice.so.sym", "100 T price\nprice\n");
    put(ENTRY, 1, 0, PRICE);
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "libprice.so.sym:2");
    put_file(*state, "task.txt", SESSION "TASK tid=x\n");
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "task.txt:3");
    put_file(*state, "task.txt", "SESS timestamp=0.0 pid=7 sid=ff exename=\"a\"\n");
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "sid-ff.map is missing");
    put_file(*state, "task.txt", "");
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "nothing was recorded");
    put_info(*state, "argspec:a{999}{999}{999}@arg1\n");
    assert_fails(try_import(*state), PROFDB_ERROR_LIMIT, "too complex");
    put_info(*state, "argspec:(^|$)(^|$)(^|$)(a*|b*)(a*|b*)@arg1\n");
    assert_fails(try_import(*state), PROFDB_ERROR_LIMIT, "too complex");
    put_info(*state, "argspec:^a$|^b$|^c$|^d$|^e$|^(f.*|g.*|h.*|[i|]+|j|k|l)$@arg1;\\bf\\b@arg1;"
                     "main::$_0::operator()@arg1;^(get|set)_(a|b(c|d))[[:digit:]]{2}@arg1\n");
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "nothing was recorded");
    put_file(*state, "info", "");
    assert_fails(try_import(*state), PROFDB_ERROR_INPUT, "`info` is missing or damaged");
    assert_query(*state, "SELECT count(*) FROM run", "0");
}

static void asks_for_the_folder(void **state)
{
    struct fixture *fixture = *state;
    assert_fails(try_import_file(fixture, format_text(fixture, "%s/data/info", fixture->folder)),
                 PROFDB_ERROR_INPUT, "import all of uftrace.data");
}

static void import_archive(struct fixture *fixture, const char *path)
{
    assert_status(run_program(fixture, WORDS("tar", "--no-same-owner", "-xzf", path)), 0);
    import_file(fixture, format_text(fixture, "%s/uftrace.data", fixture->folder));
    assert_string_equal(repairs_text(fixture), "");
}

/* The figures are those of `uftrace report` and `uftrace replay`. */
static void reads_a_recording_with_chosen_arguments(void **state)
{
    import_archive(*state, DATA_DIR "/uftrace/shop.tar.gz");
    assert_contains(totals_text(*state, "wall"), "price_of 160/128617/290437");
    assert_contains(totals_text(*state, "wall"), "shop::pack_box 14/9354/30997");
    assert_query(*state,
                 "SELECT attrs FROM calls WHERE function = 'shop::take_order' AND "
                 "json_extract(attrs, '$.arg1') = 100",
                 "{\"arg1\":100,\"arg2\":\"customer-100\",\"arg3\":0,\"retval\":50}");
}

static void reads_a_tar_as_it_does_the_folder(void **state)
{
    struct fixture *fixture = *state;
    require_libarchive();
    import_archive(fixture, DATA_DIR "/uftrace/shop-sched.tar.gz");
    const char *totals = totals_text(fixture, "wall");
    assert_status(
        run_shell(fixture,
                  "mkdir -p a/uftrace.data.old && touch a/uftrace.data.old/task.txt && "
                  "cp -r uftrace.data a && tar -cf nested.tar a && "
                  "tar -cf bare.tar -C uftrace.data . && head -c 9000 bare.tar >cut.tar && "
                  "tar -cf two.tar a uftrace.data && tar -cf other.tar cut.tar"),
        0);
    const char *whole[] = {DATA_DIR "/uftrace/shop-sched.tar.gz",
                           format_text(fixture, "%s/nested.tar", fixture->folder),
                           format_text(fixture, "%s/bare.tar", fixture->folder)};
    for (size_t i = 0; i < PROFDB_COUNT(whole); i++) {
        import_file(fixture, whole[i]);
        assert_string_equal(totals_text(fixture, "wall"), totals);
    }
    const char *refused[][2] = {
        {"cut", "ends early"}, {"two", "more than one uftrace.data"}, {"other", "no uftrace.data"}};
    for (size_t i = 0; i < PROFDB_COUNT(refused); i++)
        assert_fails(try_import_file(fixture, format_text(fixture, "%s/%s.tar", fixture->folder,
                                                          refused[i][0])),
                     PROFDB_ERROR_INPUT, refused[i][1]);
}

static void reads_a_recording_with_library_calls_and_switches(void **state)
{
    import_archive(*state, DATA_DIR "/uftrace/shop-sched.tar.gz");
    assert_query(*state,
                 "SELECT file, library, calls, self FROM totals WHERE function = 'price_of'",
                 "price.c|/srv/demo/shop/native/pg/libprice.so|160|128492");
    assert_query(*state, "SELECT file, line FROM function WHERE name = 'clamp' ORDER BY file",
                 "price.c|6, tax.c|2");
    assert_query(*state, "SELECT library, self FROM totals WHERE function = 'usleep'",
                 "/usr/lib/x86_64-linux-gnu/libc.so.6|16814");
    assert_query(*state, "SELECT name FROM thread ORDER BY tid", "shop, till one, till-2");
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_functions_as_uftrace_does),
        cmocka_unit_test(keeps_a_symbol_that_stands_for_too_long_a_name),
        cmocka_unit_test(demangles_long_symbols),
        cmocka_unit_test(survives_symbols_that_exhaust_the_demangler),
        FOLDER_TEST(joins_a_stub_with_its_function),
        FOLDER_TEST(types_values),
        FOLDER_TEST(follows_the_rules_of_the_recording),
        FOLDER_TEST(unwinds_at_a_longjmp),
        FOLDER_TEST(follows_fork_and_exec),
        FOLDER_TEST(tells_apart_libraries_opened_at_one_address),
        FOLDER_TEST(names_python_functions),
        FOLDER_TEST(keeps_the_tree_where_records_were_lost),
        FOLDER_TEST(reads_stacks_deeper_than_a_record_can_say),
        FOLDER_TEST(takes_counters_from_events),
        FOLDER_TEST(shows_time_off_the_processor),
        FOLDER_TEST(moves_estimated_returns_past_a_wait),
        FOLDER_TEST(pairs_children_with_the_forks_of_several_threads),
        FOLDER_TEST(places_a_child_where_the_kernel_saw_it_start),
        FOLDER_TEST(keeps_open_calls_until_their_thread_ends),
        FOLDER_TEST(keeps_what_is_whole_of_a_cut_file),
        FOLDER_TEST(refuses_damage),
        FOLDER_TEST(asks_for_the_folder),
        FIXTURE_TEST(reads_a_recording_with_chosen_arguments),
        FIXTURE_TEST(reads_a_tar_as_it_does_the_folder),
        FIXTURE_TEST(reads_a_recording_with_library_calls_and_switches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
