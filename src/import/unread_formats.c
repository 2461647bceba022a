#include "import/unread_formats.h"

#include "import/head.h"
#include "import/protobuf.h"

#define OTLP "an OpenTelemetry (OTLP) trace"
#define SPANS_ROUTE                                                                      \
    "a span's children may run side by side, which calls cannot; for the durations and " \
    "attributes alone, write the spans as CSV with a thread for each"
#define TRACY "a Tracy capture"
#define TRACY_ROUTE "`tracy-csvexport --unwrap` gives its zones as CSV, to be fitted to docs/csv.md"
#define INSTRUMENTS_ROUTE                                               \
    "copy its call tree with Deep Copy, and give that to FlameGraph's " \
    "stackcollapse-instruments.pl"
#define FTRACE_ROUTE "record the marks with Perfetto, whose traces it reads"

enum sign {
    STARTS_WITH,
    HAS_KEY, /* at the top level of a JSON object */
};

static const struct {
    enum sign sign;
    const char *mark;
    const char *also; /* must be somewhere in the head, unless it is NULL */
    const char *name, *route;
} formats[] = {
    {HAS_KEY, "resourceSpans", NULL, OTLP, SPANS_ROUTE},
    {HAS_KEY, "resourceProfiles", NULL, "an OpenTelemetry (OTLP) profile", "export it as pprof"},
    {HAS_KEY, "data", "\"spanID\"", "a Jaeger trace", SPANS_ROUTE},
    {STARTS_WITH, "tr\xfdP", NULL, TRACY, TRACY_ROUTE},
    {STARTS_WITH, "tlZ\4", NULL, TRACY, TRACY_ROUTE},
    {STARTS_WITH, "tZst", NULL, TRACY, TRACY_ROUTE},
    {STARTS_WITH, "Weight\tSelf Weight", NULL, "a call tree from Instruments",
     "give it to FlameGraph's stackcollapse-instruments.pl"},
    {STARTS_WITH, "Running Time\tSelf", NULL, "a call tree from Instruments",
     "give it to FlameGraph's stackcollapse-instruments.pl"},
    {STARTS_WITH, "\xdc\xdfJSLB", NULL, "the binary form of a Firefox profile",
     "give samply `-o profile.json.gz`"},
    {STARTS_WITH, "Nettrace", NULL, "a .NET trace", "run `dotnet-trace convert --format Chromium`"},
    {STARTS_WITH, "SIMPLEPERF", NULL, "a report of Android's simpleperf",
     "run its gecko_profile_generator.py on the perf.data"},
    {STARTS_WITH, "go 1.", " trace", "a Go execution trace",
     "`go tool trace -pprof=sync` gives its waits as pprof"},
    {STARTS_WITH, "v8-version,", NULL, "the log of `node --prof`", "use `node --cpu-prof`"},
    {HAS_KEY, "ticks", "\"code\"", "the log of `node --prof`", "use `node --cpu-prof`"},
    {HAS_KEY, "snapshot", "\"node_fields\"", "a V8 heap snapshot",
     "`node --heap-prof` gives the stacks that allocated"},
    {HAS_KEY, "mode", "\"gc_samples\"", "a profile of stackprof",
     "run `stackprof --stackcollapse` on its raw dump"},
    {HAS_KEY, "cost_centres", NULL, "a GHC profile", "open it in speedscope, and export it"},
    {HAS_KEY, "recording", "\"sampleStackTraces\"", "a Safari timeline",
     "open it in speedscope, and export it"},
    {HAS_KEY, "type", "\"attached_probes\"", "bpftrace's JSON", "run bpftrace without `-f json`"},
    {STARTS_WITH, "desc:", "\ntime_unit:", "a profile of Valgrind's Massif",
     "add --xtree-memory=full, and import the xtmemory.kcg file"},
    {STARTS_WITH, "JAVA PROFILE", NULL, "a Java heap dump",
     "a Flight Recording gives the stacks that allocated"},
    {STARTS_WITH, "\x17\x08\x44tracing", NULL, "a recording of trace-cmd", FTRACE_ROUTE},
    {STARTS_WITH, "# tracer:", NULL, "ftrace's text", FTRACE_ROUTE},
    {STARTS_WITH, "PK\3\4", NULL, "a zip archive", "unpack it with `unzip`"},
    {STARTS_WITH, "\3757zXZ", NULL, "xz data", "pipe it in from `xz -dc`"},
    {STARTS_WITH, "BZh", "1AY&SY", "bzip2 data", "pipe it in from `bzip2 -dc`"},
    {STARTS_WITH, "\x04\x22\x4d\x18", NULL, "lz4 data", "pipe it in from `lz4 -dc`"},
};

static profdb_error *refuse(const char *name, const char *route)
{
    return PROFDB_BAD_INPUT("this is %s, which profdb does not read; %s", name, route);
}

/* An export request opens with a resource's first attribute: field 1, four levels deep. */
static bool is_otlp_protobuf(struct profdb_text head)
{
    struct profdb_protobuf message = profdb_protobuf_of(head);
    struct profdb_protobuf_field field;
    for (int depth = 0; depth < 4; depth++)
        if (!profdb_protobuf_header(&message, &field) || field.number != 1 || !field.delimited)
            return false;
    return profdb_text_contains(head, "service.name");
}

profdb_error *profdb_refuse_unread_file(struct profdb_text head)
{
    for (size_t i = 0; i < PROFDB_COUNT(formats); i++) {
        bool has_mark = formats[i].sign == HAS_KEY ? profdb_head_has_key(head, formats[i].mark)
                                                   : profdb_text_starts(head, formats[i].mark);
        if (has_mark && (!formats[i].also || profdb_text_contains(head, formats[i].also)))
            return refuse(formats[i].name, formats[i].route);
    }
    return is_otlp_protobuf(head) ? refuse(OTLP, SPANS_ROUTE) : NULL;
}

profdb_error *profdb_refuse_unread_folder(const char *path)
{
    return profdb_folder_holds(path, "form.template")
               ? refuse("a trace of Instruments", INSTRUMENTS_ROUTE)
               : NULL;
}
