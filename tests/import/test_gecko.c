/* Importing the Firefox Profiler's raw and processed JSON. */
#include "import/symbols.h"
#include "support/reports.h"
#include "support/trace_text.h"

#define META(start) \
    "'meta':{'stackwalk':1,'startTime':" #start ",'sampleUnits':{'threadCPUDelta':'µs'}}"

/* Its stacks are: 1 main, 2 main > address, 3 main > address > draw, 4 that and another address. */
#define RAW_THREAD(tid, samples)                                                                \
    "{'name':'DOM Worker','pid':7,'tid':" #tid ",'samples':{'schema':{'stack':0,'time':1,"      \
    "'threadCPUDelta':2},'data':[" samples "]},'markers':{'schema':{'name':0},'data':[[0]]},"   \
    "'stackTable':{'schema':{'prefix':0,'frame':1},'data':[[null,0],[0,1],[1,2],[2,3],[3,2]]}," \
    "'frameTable':{'schema':{'location':0,'line':1},'data':[[0],[1],[2],[3,14]]},"              \
    "'stringTable':['(root)','main (in libxul.so) + 12','0x7f01','draw "                        \
    "(https://a/b.js:12:4)[2]']}"

static void charges_an_address_to_the_named_frame_above(void **state)
{
    import_trace(
        *state,
        "{" META(1000) ",'threads':[" RAW_THREAD(
            8, "[2,1,30],[4,2],[null,3]") "],"
                                          "'processes':[{" META(1005) ",'threads':[" RAW_THREAD(
                                              9, "[3,1,5]") "]}]}");
    assert_report(*state, tree, "main -/1/3, main>[unknown] -/0/2, main>[unknown]>draw -/2/2",
                  .min = "0");
    assert_totals(*state, "cpu", "[unknown] -/0/5000, draw -/5000/5000, main -/30000/35000");
    assert_query(*state,
                 "SELECT name, file, line, library FROM function WHERE name > '[z' ORDER BY 1",
                 "draw|https://a/b.js|12|-, main|-|-|libxul.so");
    assert_columns(*state, breakdown, "value self", "14 2", .selector = "draw", .key = "$.line");
    assert_columns(*state, top, "name self", "draw 1", .selector = "draw", .from = "4ms");
}

#define TABLES(prefix)                                                                   \
    "'stackTable':{'frame':[0,1,2]," prefix ",'length':3},'frameTable':{'func':[0,1,2]," \
    "'line':[null,7,null]},'funcTable':{'name':[0,1,2],'fileName':[null,3,null],"        \
    "'lineNumber':[null,5,null],'resource':[0,-1,0]},'resourceTable':{'lib':[0]},"       \
    "'stringArray':['main','parse','0x10','a.js']"

static void reads_processed_tables_of_a_thread_or_shared(void **state)
{
    import_trace(
        *state,
        "{" META(0) ",'libs':[{'name':'app','path':'/nowhere'}],'threads':[{'samples':{"
                    "'stack':[2,0],'time':[1,2],'weight':[3,1],'weightType':'samples'}," TABLES(
                        "'prefix':[null,0,1]") "}]}");
    assert_totals(*state, "samples", "main -/1/4, parse -/3/3");
    assert_query(*state, "SELECT name, file, line, library FROM function ORDER BY 1",
                 "[unknown]|-|-|app, main|-|-|app, parse|a.js|5|-");
    import_trace(
        *state,
        "{" META(
            0) ",'threads':[{'samples':{'stack':[1,1],'timeDeltas':[1,2.5],"
               "'weight':[0.5,2],'weightType':'tracing-ms'}},{'samples':{'stack':[0],'time':[1],"
               "'weight':[64],'weightType':'bytes'}}],'shared':{" TABLES(
                   "'prefixOffset':[0,1,1]") "}}");
    assert_totals(*state, "wall", "main -/0/2500000, parse -/2500000/2500000");
    assert_totals(*state, "bytes", "main -/64/64");
    assert_query(*state, "SELECT duration FROM run WHERE id = 2", "2500000");
}

static void flags_say_which_cells_hold_a_value(void **state)
{
    import_trace(
        *state,
        "{" META(0) ",'libs':[{'name':'xul'}],'threads':[{'samples':{'stack':[2]}}],'shared':{"
                    "'stringArray':['main','draw','0x12','a.js'],'sources':{'filename':[3]},"
                    "'funcTable':{'flags':[4,57,4],'name':[0,1,2],'source':[0,0,0],'lineNumber':[0,"
                    "7,0],'columnNumber':[0,3,0]},"
                    "'frameTable':{'flags':[2,0,2],'func':[0,1,2],'lib':[0,0,0]},"
                    "'stackTable':{'frame':[0,1,2],'prefixOffset':[0,1,1]}}}");
    assert_query(*state, "SELECT function, file, library, self FROM totals ORDER BY 1",
                 "draw|a.js|-|1, main|-|xul|0");
}

static void import_address(struct fixture *fixture, const char *path, const char *build_id,
                           uint64_t address)
{
    import_trace(
        fixture,
        format_text(
            fixture,
            "{" META(0) ",'libs':[{'name':'shop.elf','path':'%s','codeId':'%s'}],'threads':[{"
                        "'samples':{'stack':[0]},'stackTable':{'frame':[0],'prefix':[null]},'"
                        "frameTable':{'func':[0]},"
                        "'funcTable':{'name':[0],'resource':[0]},'resourceTable':{'lib':[0]},'"
                        "stringArray':['0x%llx']}]}",
            path, build_id, (unsigned long long)address));
}

static void names_addresses_only_from_the_same_build(void **state)
{
    require_libdw();
    const char *path = DATA_DIR "/gprof/shop.elf", *build_id = "";
    PROFDB_AUTO(symbols) struct profdb_symbols *symbols = NULL;
    assert_ok(profdb_symbols_open(path, &symbols));
    const struct profdb_binary *binary = profdb_symbols_binary(symbols);
    for (size_t i = 0; i < binary->build_id.length; i++)
        build_id = format_text(*state, "%s%02x", build_id, (uint8_t)binary->build_id.data[i]);
    const struct profdb_symbol *symbol = binary->functions.items;
    while (strcmp(symbol->name, "price_of") != 0)
        symbol++;
    import_address(*state, path, build_id, symbol->start + 4);
    assert_totals(*state, "samples", "price_of -/1/1");
    import_address(*state, path, "00ff", symbol->start + 4);
    assert_totals(*state, "samples", "[unknown] -/1/1");
}

static void keeps_whole_threads_and_refuses_damage(void **state)
{
    import_trace(*state,
                 "{" META(0) ",'threads':[" RAW_THREAD(8, "[1,1]") ",{'samples':{'data':[[1,1],[1");
    assert_totals(*state, "samples", "main -/1/1");
    assert_contains(repairs_text(*state), "1 x file that ends early");
    assert_fails(try_import_trace(*state, "{" META(0) ",'threads':[{'samples':{'data':[[1,1],[1"),
                 PROFDB_ERROR_INPUT, "ends before the tables");
    assert_fails(try_import_trace(*state, "{" META(0) ",'threads':[" RAW_THREAD(8, "[9,1]") "]}"),
                 PROFDB_ERROR_INPUT, "stack 9 is used but never defined");
    assert_fails(
        try_import_trace(*state, "{" META(0) ",'threads':[{'samples':{'stack':[1]}," TABLES(
                                     "'prefix':[1,0,0]") "}]}"),
        PROFDB_ERROR_INPUT, "its own prefix");
    assert_fails(
        try_import_trace(*state,
                         "{" META(0) ",'threads':[{'samples':{'stack':[1],'weight':[-1]}," TABLES(
                             "'prefix':[null,0,0]") "}]}"),
        PROFDB_ERROR_INPUT, "profdb diff");
}

/* The figures are from another reader. */
static void agrees_with_a_profile_of_firefox(void **state)
{
    import_file(*state, DATA_DIR "/gecko/firefox-tills.json.gz");
    assert_query(*state, "SELECT total FROM metric WHERE name = 'samples'", "2552");
    assert_contains(totals_text(*state, "samples"), "burn -/235/237");
    assert_contains(totals_text(*state, "samples"),
                    "WorkerPrivate::WaitForWorkerEvents -/2207/2207");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(charges_an_address_to_the_named_frame_above),
        FIXTURE_TEST(reads_processed_tables_of_a_thread_or_shared),
        FIXTURE_TEST(flags_say_which_cells_hold_a_value),
        FIXTURE_TEST(names_addresses_only_from_the_same_build),
        FIXTURE_TEST(keeps_whole_threads_and_refuses_damage),
        FIXTURE_TEST(agrees_with_a_profile_of_firefox),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
