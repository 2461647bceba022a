/* Runs any report by name, and shows its progress. Usage: ask DB REPORT [OPTION VALUE]... */
#include <profdb/profdb.h>

#include <inttypes.h>
#include <stdio.h>

static bool show_progress(void *context, const struct profdb_progress *progress)
{
    (void)context;
    if (progress->total) /* It is 0 where the amount of work is not known. */
        fprintf(stderr, "%" PRId64 " of %" PRId64 "\r", progress->done, progress->total);
    return true; /* Returning false would cancel the report. */
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc % 2 == 0)
        return 2;
    const struct profdb_open_options options = {.size = sizeof options,
                                                .on_progress = show_progress};
    struct profdb_query query = {.size = sizeof query};
    profdb *db = NULL;
    profdb_result *result = NULL;

    profdb_error *error = profdb_open(argv[1], &options, &db);
    for (int i = 3; !error && i < argc; i += 2)
        error = profdb_query_set(&query, argv[i], argv[i + 1]);
    if (!error)
        error = profdb_report(db, argv[2], &query, &result);
    if (!error)
        error = profdb_render(result, NULL, stdout);

    if (error)
        fprintf(stderr, "%s\n", profdb_error_message(error));
    int status = error != NULL;
    profdb_error_free(error);
    profdb_result_free(result);
    profdb_query_clear(&query);
    profdb_close(db);
    return status;
}
