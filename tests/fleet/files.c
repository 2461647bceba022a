#include "files.h"

#include "query/result.h"

#include <inttypes.h>

void profdb_files_cleanup(struct files *files)
{
    for (size_t i = 0; i < files->count; i++)
        assert_int_equal(fixture_teardown((void **)&files->each[i]), 0);
}

struct fixture *add_file(struct files *files)
{
    void *fixture;
    assert_in_range(files->count, 0, MOST_FILES - 1);
    assert_int_equal(fixture_setup(&fixture), 0);
    files->each[files->count] = fixture;
    files->paths[files->count] = files->each[files->count]->path;
    return files->each[files->count++];
}

void merge_files(struct files *files)
{
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(query_text(files->each[i], "SELECT count(*) FROM run"), "0") != 0)
            import_file(files->merged, files->paths[i]);
}

struct cluster next_cluster(struct files *files)
{
    size_t turn = files->asked++;
    return (struct cluster){files->paths, .workers = 1 + turn % 3, .slots = turn % 4};
}

static int compare_notes(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* `layout` gives the columns, since the history of a fleet has more than that of one file. */
static void write_answer(profdb_result *result, const struct profdb_summary *layout,
                         struct profdb_buffer *text)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    profdb_buffer_printf(text, "%s %s %" PRId64 "\n", summary->metric, summary->unit,
                         summary->total);
    /* Notes are in no order. Only one file says why nothing is selected, or where a key is. */
    PROFDB_AUTO(array) PROFDB_ARRAY(const char *) notes = {0};
    for (size_t i = 0; summary->row_count && i < summary->note_count; i++)
        if (!strstr(summary->notes[i], "is not on these calls"))
            assert_ok(PROFDB_PUSH(&notes, summary->notes[i]));
    PROFDB_SORT(&notes, compare_notes);
    for (size_t i = 0; i < notes.count; i++)
        profdb_buffer_printf(text, "%s\n", notes.items[i]);
    PROFDB_AUTO(buffer) struct profdb_buffer columns = {0};
    for (size_t i = 0; i < layout->column_count; i++) {
        assert_string_equal(summary->columns[i].name, layout->columns[i].name);
        assert_int_equal(summary->columns[i].type, layout->columns[i].type);
        profdb_buffer_printf(&columns, "%s%s", i ? " " : "", layout->columns[i].name);
    }
    write_columns(result, profdb_buffer_string(&columns), text);
}

static profdb_error *ask_one_file(profdb *db, const char *report, struct profdb_query query,
                                  profdb_result **kept)
{
    PROFDB_AUTO(result) profdb_result *result = NULL;
    query.run = query.run ?: "all";
    PROFDB_TRY(profdb_report(db, report, &query, &result));
    return profdb_result_keep(result, NULL, kept);
}

bool compare_answers(struct files *files, const char *report, const struct profdb_query *query,
                     const char *words)
{
    PROFDB_AUTO(result) profdb_result *of_one = NULL, *of_all = NULL;
    struct cluster cluster = next_cluster(files);
    PROFDB_AUTO(error) profdb_error *one = ask_one_file(files->merged->db, report, *query, &of_one);
    PROFDB_AUTO(error) profdb_error *all = ask_fleet(&cluster, report, query, &of_all);
    if (profdb_error_code(one) != profdb_error_code(all))
        fail_msg("%s: one file says '%s', but the fleet '%s'", words,
                 one ? profdb_error_message(one) : "", all ? profdb_error_message(all) : "");
    if (one)
        return false;
    PROFDB_AUTO(buffer) struct profdb_buffer expected = {0}, got = {0};
    write_answer(of_one, profdb_result_summary(of_one), &expected);
    write_answer(of_all, profdb_result_summary(of_one), &got);
    assert_same_text(words, profdb_buffer_string(&got), profdb_buffer_string(&expected));
    return true;
}
