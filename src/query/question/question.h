/* A question is a query whose runs, names and keys have been looked up. Every report starts with
 * one. Its long loops poll `db->task`, which is how it shows progress and is cancelled.
 *
 *     PROFDB_AUTO(question) struct profdb_question *question = NULL;
 *     PROFDB_TRY(profdb_question_open(db, query, NULL, &question));
 *
 * The caller holds a read transaction from before it opens a question until it has the answer. A
 * stream of rows that outlives the report's call must read neither the file nor the strings in
 * `query`, which are the caller's.
 */
#pragma once

#include "query/question/cut.h"
#include "query/question/figures.h"
#include "query/question/selector.h"
#include "query/question/template_families.h"
#include "query/result.h"

/* An array. */
struct profdb_selectors {
    struct profdb_selector **items;
    size_t count;
    size_t capacity;
};

static inline bool profdb_selectors_match(const struct profdb_selectors *list,
                                          const struct profdb_frame *frame)
{
    for (size_t i = 0; i < list->count; i++)
        if (profdb_selector_matches(list->items[i], frame))
            return true;
    return false;
}

struct profdb_question {
    profdb *db;
    struct profdb_query query;
    struct profdb_dataset dataset;
    struct profdb_snapshot *snapshot;
    const struct profdb_function_table *functions; /* the snapshot's */
    struct profdb_selector *selector;              /* NULL selects every call */
    struct profdb_selector *within;                /* may be NULL */
    struct profdb_selectors under, exclude, hide;
    struct profdb_selectors selectors; /* all of those, which it owns */
    struct profdb_key split, key, sum; /* where the query has them */
    PROFDB_ARRAY(struct profdb_key) more_keys;
    PROFDB_ARRAY(const struct profdb_key *) inherited; /* every `^KEY` in it */
    bool has_start;                                    /* `@start` is among its keys */
    struct profdb_template_families families; /* where rows are functions, and templates merge */
    struct profdb_cut cut;
    PROFDB_ARRAY(char *) branch; /* what the cut's points to */
    bool selected_none;          /* a walk ended without finding a selected call */
    bool hid_roots; /* a walk found cost in hidden frames that have no caller to take it */
    /* What the files of a fleet have added up, for reports to take instead of reading the runs. */
    struct profdb_tree *summed_tree;
    const struct profdb_recorded_graph *summed_graph;
};

/* The run to ask about, where the library chooses it and not the user. */
struct profdb_run_choice {
    const struct profdb_run *run; /* unless it is NULL, takes the place of the query's `run` */
    /* NULL, or runs that include that one, in all of which names and keys are looked up. So one
     * side of a comparison may lack a function that the other has. */
    const struct profdb_run_set *among;
    /* NULL, or the names and keys of the fleet that the file is in. */
    const struct profdb_vocabulary *vocabulary;
    const char *narrowing; /* NULL, or a selector that the selected calls must match too */
    bool may_lack_thread;  /* the caller has found the query's thread in some run */
};

/* `choice` may be NULL. */
profdb_error *profdb_question_open(profdb *db, const struct profdb_query *query,
                                   const struct profdb_run_choice *choice,
                                   struct profdb_question **question);

/* The question about a whole fleet, which has the vocabulary's functions and no calls. `db` holds
 * no runs, and `run` stands for them all. */
profdb_error *profdb_question_open_for_fleet(profdb *db, const struct profdb_query *query,
                                             const struct profdb_vocabulary *vocabulary,
                                             struct profdb_run run,
                                             const struct profdb_metric *metric,
                                             struct profdb_question **question);

void profdb_question_free(struct profdb_question *question);
PROFDB_DEFINE_CLEANUP(question, struct profdb_question *, profdb_question_free)

/* Hands the question to a result that was made from it, whose rows may need it. */
void profdb_question_give(struct profdb_question **question, profdb_result *result);

/* Tells the inherited keys of the next frame, as profdb_key_enter does. */
static inline profdb_error *profdb_question_enter(const struct profdb_question *question,
                                                  const struct profdb_frame *frame)
{
    for (size_t i = 0; i < question->inherited.count; i++)
        PROFDB_TRY(profdb_key_enter(question->inherited.items[i], frame));
    return NULL;
}

/* Checks all its selectors, as profdb_selector_check does. */
profdb_error *profdb_question_check(const struct profdb_question *question);

/* Whether anything in it depends on a call's times or attributes, and not just on its stack. */
bool profdb_question_is_per_call(const struct profdb_question *question);

/* A result with the summary's report, total and columns, and the question's metric and notes. */
profdb_error *profdb_question_result(const struct profdb_question *question,
                                     struct profdb_summary summary, profdb_result **result);

/* Like the next, for a report that goes on to ask the same of other runs. */
profdb_error *profdb_question_notes_on(const struct profdb_question *question,
                                       const struct profdb_run_set *runs,
                                       struct profdb_summary summary, profdb_result **result);

/* Like profdb_question_result without the metric, for rows that are not costs. */
profdb_error *profdb_question_notes(const struct profdb_question *question,
                                    struct profdb_summary summary, profdb_result **result);
