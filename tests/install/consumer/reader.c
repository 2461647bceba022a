/* Imports a trace, and prints how often each function was called. Usage: reader DB TRACE */
#include <profdb/profdb.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    profdb *db = NULL;
    profdb_result *top = NULL;
    const struct profdb_row *row;
    struct profdb_open_options options = {.size = sizeof options, .mode = PROFDB_CREATE};
    profdb_error *err = profdb_open(argv[1], &options, &db);
    if (!err)
        err = profdb_import(db, (const char *[]){argv[2], NULL}, NULL, NULL);
    if (!err)
        err = profdb_report_top(db, NULL, &top);
    while (!err && !(err = profdb_result_next(top, &row)) && row)
        printf("%s|%lld\n", row->name, (long long)row->calls);

    int status = err != NULL;
    if (err)
        fprintf(stderr, "%s\n", profdb_error_message(err));
    profdb_error_free(err);
    profdb_result_free(top);
    profdb_close(db);
    return status;
}
