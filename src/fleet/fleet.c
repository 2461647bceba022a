/* The coordinator, which takes a question through its rounds.
 *
 * A file that turns out to be faulty may already have counted in an earlier round. So when one is
 * skipped, the question starts again without it.
 */
#include "fleet/gather.h"
#include "fleet/protocol/envelope.h"
#include "fleet/rounds/rounds.h"
#include "query/kept/attribute_columns.h"
#include "query/options.h"

enum {
    MOST_SLOTS = 4096
};

static const char *const reports[PROFDB_FLEET_REPORTS] = {"top",       "tree",    "callers",
                                                          "breakdown", "history", "calls"};

struct profdb_fleet {
    struct profdb_intern paths;
    struct profdb_request first; /* that of the survey */
    struct profdb_member member; /* has a `round` from the first request on */
    struct profdb_buffer request;
    profdb_error **skipped; /* for each file; NULL if it is not */
};

void profdb_fleet_free(profdb_fleet *fleet)
{
    if (!fleet)
        return;
    for (size_t i = 0; fleet->skipped && i < profdb_intern_count(&fleet->paths); i++)
        profdb_error_free(fleet->skipped[i]);
    free(fleet->skipped);
    profdb_member_cleanup(&fleet->member);
    profdb_close(fleet->member.db);
    profdb_request_cleanup(&fleet->first);
    profdb_intern_cleanup(&fleet->paths);
    profdb_buffer_cleanup(&fleet->request);
    free(fleet);
}

PROFDB_DEFINE_CLEANUP(fleet, profdb_fleet *, profdb_fleet_free)

/* ---- The first request ---- */

static profdb_error *add_paths(profdb_fleet *fleet, const char *const *paths)
{
    for (uint32_t count = 0, number; paths && paths[count]; count++) {
        PROFDB_TRY(profdb_intern_add(&fleet->paths, profdb_text_of(paths[count]), &number));
        if (number < count)
            return PROFDB_BAD_USAGE("the fleet has %s twice", paths[count]);
    }
    size_t count = profdb_intern_count(&fleet->paths);
    if (!count)
        return PROFDB_BAD_USAGE("a fleet needs at least one file");
    PROFDB_TRY(PROFDB_ALLOCATE(fleet->skipped, count));
    return PROFDB_EXTEND(&fleet->first.files, count);
}

static profdb_error *set_question(struct profdb_request *request, const char *report,
                                  const struct profdb_query *query)
{
    while (!profdb_text_is(profdb_text_of(report), reports[request->report])) {
        if (request->report + 1 == PROFDB_FLEET_REPORTS)
            return PROFDB_BAD_USAGE("a fleet has no report '%.*s'; use top, tree, callers, "
                                    "breakdown, history or calls",
                                    PROFDB_SHOW(profdb_text_of(report)));
        request->report++;
    }
    struct profdb_query given;
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, query));
    PROFDB_TRY(profdb_options_check(&given, report));
    if (request->report == PROFDB_FLEET_CALLS)
        PROFDB_TRY(profdb_options_refuse(&given, "sort min limit",
                                         "a fleet's calls, which come in no order"));
    PROFDB_AUTO(buffer) struct profdb_buffer copy = {0};
    profdb_options_put(&given, &copy);
    PROFDB_TRY(profdb_buffer_check(&copy));
    request->query.size = sizeof request->query;
    return profdb_options_take(&request->query,
                               &(struct profdb_message){.rest = profdb_buffer_text(&copy)});
}

static profdb_error *set_columns(struct profdb_request *request,
                                 const struct profdb_keep_options *options)
{
    struct profdb_keep_options given;
    PROFDB_AUTO(attribute_columns) struct profdb_attribute_columns columns = {0};
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    PROFDB_TRY(profdb_attribute_columns_choose(&columns, &given));
    if (profdb_attribute_columns_wanted(&columns) && request->report != PROFDB_FLEET_CALLS)
        return PROFDB_BAD_USAGE("only the rows of calls have attributes");
    profdb_attribute_columns_put(&columns, &request->details[PROFDB_DETAIL_COLUMNS]);
    return NULL;
}

profdb_error *profdb_fleet_new(const char *const *paths, const char *report,
                               const struct profdb_query *query,
                               const struct profdb_fleet_options *options, profdb_fleet **fleet)
{
    struct profdb_fleet_options given;
    PROFDB_AUTO(fleet) profdb_fleet *made = NULL;
    PROFDB_TRY(PROFDB_READ_OPTIONS(&given, options));
    if (given.slots > MOST_SLOTS)
        return PROFDB_PAST_LIMIT("a fleet can have at most %d slots", MOST_SLOTS);
    PROFDB_TRY(PROFDB_NEW(made, .first = {.slots = given.slots ?: 1, .skip = given.skip}));
    PROFDB_TRY(add_paths(made, paths));
    PROFDB_TRY(set_question(&made->first, report, query));
    PROFDB_TRY(set_columns(&made->first, given.keep));
    struct profdb_task task = {given.on_progress, given.context,
                               .progress.stage = PROFDB_STAGE_ANSWERING};
    PROFDB_TRY(profdb_database_empty(&task, &made->member.db));
    *fleet = PROFDB_MOVE(made);
    return NULL;
}

/* ---- Rounds ---- */

static int compare_faults(const void *left, const void *right)
{
    const struct profdb_fault *a = left, *b = right;
    return PROFDB_ORDER(a->file, b->file);
}

/* A mistake in the question, or a limit that the answer passes, is no file's fault. */
static profdb_error *skip_faulty(profdb_fleet *fleet)
{
    __typeof__(fleet->member.findings.faults) *faults = &fleet->member.findings.faults;
    PROFDB_SORT(faults, compare_faults);
    for (size_t i = 0; i < faults->count; i++) {
        size_t file = faults->items[i].file;
        enum profdb_code code = profdb_error_code(faults->items[i].error);
        profdb_error *err =
            profdb_error_naming(PROFDB_MOVE(faults->items[i].error),
                                profdb_intern_text(&fleet->paths, (uint32_t)file).data);
        if (!fleet->first.skip || code == PROFDB_ERROR_USAGE || code == PROFDB_ERROR_LIMIT ||
            profdb_error_code(err) == PROFDB_ERROR_MEMORY)
            return err;
        profdb_error_free(fleet->skipped[file]);
        fleet->skipped[file] = err;
        fleet->first.files.items[file].skipped = true;
    }
    for (size_t file = 0; file < fleet->first.files.count; file++)
        if (!fleet->skipped[file])
            return NULL;
    return profdb_error_new(profdb_error_code(fleet->skipped[0]), "every file is left out; %s",
                            profdb_error_message(fleet->skipped[0]));
}

/* Gives the request that comes next. */
static profdb_error *end_round(profdb_fleet *fleet, struct profdb_request **next)
{
    struct profdb_member *member = &fleet->member;
    size_t asked = 0;
    for (size_t file = 0; file < member->request.files.count; file++)
        asked += profdb_request_asks(&member->request, file);
    if (!member->findings.faults.count && member->findings.files != asked)
        return PROFDB_BAD_USAGE("%zu files were read, and not %zu; give each to one worker, and "
                                "add each piece once",
                                member->findings.files, asked);
    if (!member->findings.faults.count)
        PROFDB_TRY(member->round->end(member));
    *next = member->findings.faults.count ? &fleet->first : &member->request;
    return member->findings.faults.count ? skip_faulty(fleet) : NULL;
}

static struct profdb_bytes bytes_of(const struct profdb_buffer *buffer)
{
    return (struct profdb_bytes){buffer->data, buffer->length};
}

profdb_error *profdb_fleet_request(profdb_fleet *fleet, struct profdb_bytes *request, bool *done)
{
    struct profdb_member *member = &fleet->member;
    struct profdb_request *next = member->answer ? &member->request : &fleet->first;
    if (member->round && !member->answer)
        PROFDB_TRY(end_round(fleet, &next));
    next->number = member->request.number + 1;
    profdb_envelope_begin(&fleet->request);
    PROFDB_TRY(profdb_request_put(next, &fleet->request));
    PROFDB_TRY(profdb_envelope_end(&fleet->request));
    /* The coordinator reads its own request, and so numbers functions as the workers do. */
    if (!member->answer) {
        profdb_member_cleanup(member);
        member->paths = &fleet->paths;
        PROFDB_TRY(profdb_member_begin(member, bytes_of(&fleet->request), profdb_rounds));
    }
    *request = bytes_of(&fleet->request);
    *done = member->answer;
    return NULL;
}

profdb_error *profdb_fleet_add(profdb_fleet *fleet, struct profdb_bytes piece)
{
    if (!fleet->member.state || fleet->member.answer)
        return PROFDB_BAD_USAGE("no round of the fleet's is under way");
    return profdb_member_add(&fleet->member, piece);
}

/* ---- The answer ---- */

profdb_error *profdb_fleet_result(const profdb_fleet *fleet, profdb_result **result)
{
    if (!fleet->member.answer)
        return PROFDB_BAD_USAGE("the fleet has no answer yet; go on until its request is done");
    return profdb_result_copy(fleet->member.answer, result);
}

profdb_error *profdb_fleet_gather(const profdb_fleet *fleet, profdb *db,
                                  const struct profdb_import_options *options, int64_t *run)
{
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_fleet_result(fleet, &tree));
    if (fleet->first.report != PROFDB_FLEET_TREE)
        return PROFDB_BAD_USAGE("only a tree can be gathered");
    if (fleet->member.request.kind == PROFDB_RUN_GRAPH)
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "call graphs record no stacks to gather; `profdb import` copies "
                                "their runs into one file as they are");
    return profdb_gather(tree, db, options, run);
}

const char *profdb_fleet_skipped(const profdb_fleet *fleet, size_t file)
{
    return file < fleet->first.files.count && fleet->skipped[file]
               ? profdb_error_message(fleet->skipped[file])
               : NULL;
}

bool profdb_fleet_calls(const profdb_fleet *fleet, size_t file, int64_t *first, int64_t *last)
{
    const struct profdb_request *request = &fleet->member.request;
    if (file >= request->files.count || !request->files.items[file].run_count ||
        request->files.items[file].first_call > request->files.items[file].last_call)
        return false;
    *first = request->files.items[file].first_call;
    *last = request->files.items[file].last_call;
    return true;
}
