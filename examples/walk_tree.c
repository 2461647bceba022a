/* Prints the merged subtree of the selected calls. Usage: walk_tree DB SELECTOR */
#include <profdb/profdb.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const struct profdb_query query = {.size = sizeof query, .selector = argv[2]};
    profdb *db = NULL;
    profdb_result *tree = NULL;
    const struct profdb_row *row;

    profdb_error *error = profdb_open(argv[1], NULL, &db);
    if (!error)
        error = profdb_report_tree(db, &query, &tree);
    while (!error && !(error = profdb_result_next(tree, &row)) && row)
        printf("%*s%s: %" PRId64 " %s\n", 2 * (int)row->depth, "", row->name, row->total,
               profdb_result_summary(tree)->unit);

    if (error)
        fprintf(stderr, "%s\n", profdb_error_message(error));
    int status = error != NULL;
    profdb_error_free(error);
    profdb_result_free(tree);
    profdb_close(db);
    return status;
}
