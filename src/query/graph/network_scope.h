/* The scope of a question about runs of kind `graph`, as a network. Every report on such runs
 * starts here, and then looks either beneath the selected calls or above them:
 *
 *     PROFDB_AUTO(scope) struct profdb_scope scope = {0};
 *     PROFDB_TRY(profdb_scope_open(&scope, question, "tree"));
 *     PROFDB_TRY(profdb_scope_mark_beneath(&scope));
 *
 * The network is what `under`, `exclude` and `hide` leave, with `selected` set on the vertices that
 * the selector chooses.
 */
#pragma once

#include "graph/attribution.h"
#include "graph/totals.h"
#include "query/rows/profile_rows.h"

struct profdb_scope {
    struct profdb_question *question;
    struct profdb_labels labels;
    struct profdb_network network;
    struct profdb_group_total selection; /* the selected calls as one group */
    bool by_function;                    /* labels are functions, not files or libraries */
    bool unfiltered;                     /* nothing is selected or left out */
};

/* Also gives the question's cut its total. `needs` names the report for the error that a flat
 * profile gets, as it has no edges. It is NULL if a flat profile will do. */
profdb_error *profdb_scope_open(struct profdb_scope *scope, struct profdb_question *question,
                                const char *needs);
void profdb_scope_cleanup(struct profdb_scope *scope);

/* Sets `beneath` on the selected calls and all beneath them. */
profdb_error *profdb_scope_mark_beneath(struct profdb_scope *scope);

/* Attributes the selected calls to their callers. The attribution must be zeroed. */
profdb_error *profdb_scope_attribute(const struct profdb_scope *scope,
                                     struct profdb_attribution *attribution);

/* Adds what a reader must know of the scope's total to a result's notes. */
profdb_error *profdb_scope_note(const struct profdb_scope *scope, profdb_result *result);

/* Gives a new array with the label of each vertex of a network made from the scope's. It is
 * PROFDB_NONE for the outside and, if `only_beneath`, for vertices without that mark. */
profdb_error *profdb_scope_label(const struct profdb_scope *scope,
                                 const struct profdb_network *network, bool only_beneath,
                                 uint32_t **labels);

/* A group's figures as a report shows them, with no total above the scope's. */
struct profdb_marked_figures profdb_scope_figures(const struct profdb_scope *scope,
                                                  const struct profdb_group_total *row);
