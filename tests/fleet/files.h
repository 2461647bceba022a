/* Files for a fleet, and the comparison of its answers with those of one file that has their runs.
 *
 *     PROFDB_AUTO(files) struct files files = {*state};
 *     import_text(add_file(&files), "main;f 2\n");
 *     import_text(add_file(&files), "main;g 3\n");
 *     merge_files(&files);
 *     assert_same_answer(&files, "top", QUERY(.selector = "f"));
 */
#pragma once

#include "support/cluster.h"
#include "support/reports.h"

enum {
    MOST_FILES = 8
};

struct files {
    struct fixture *merged; /* the test's own */
    struct fixture *each[MOST_FILES];
    const char *paths[MOST_FILES + 1];
    size_t count;
    size_t asked; /* each question has another arrangement of workers and slots */
};

void profdb_files_cleanup(struct files *files);

/* Gives a new file, which has no runs. */
struct fixture *add_file(struct files *files);

/* Copies the runs of them all into `merged`. */
void merge_files(struct files *files);

struct cluster next_cluster(struct files *files);

/* Compares the total, the notes and every column that one file gives, or else the kind of failure.
 * Says whether there was an answer. `words` describe the question, if it fails the test. */
bool compare_answers(struct files *files, const char *report, const struct profdb_query *query,
                     const char *words);

#define assert_same_answer(files, report, ...) \
    assert_true(compare_answers(files, report, QUERY(__VA_ARGS__), report " " #__VA_ARGS__))

#define assert_same_refusal(files, report, ...) \
    assert_false(compare_answers(files, report, QUERY(__VA_ARGS__), report " " #__VA_ARGS__))
