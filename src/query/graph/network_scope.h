/* A question about runs of kind `graph`, as a network: where every answer on them starts.
 *
 *     PROFDB_AUTO(scope) struct profdb_scope scope = {0};
 *     PROFDB_TRY(profdb_scope_open(&scope, question, "callers"));
 *     PROFDB_TRY(profdb_scope_mark_beneath(&scope));
 *
 * The network is what `under`, `exclude` and `hide` leave, with its selected vertices marked. Each
 * thread and run keeps vertices of its own, since merging them would turn facts into estimates.
 */
#pragma once

#include "graph/charges.h"
#include "graph/totals.h"
#include "query/rows/profile_rows.h"

struct profdb_scope {
    struct profdb_question *question;
    struct profdb_labels labels;
    struct profdb_network network;
    struct profdb_group_total selection; /* the selected calls as one group */
    bool whole;                          /* nothing is selected or left out */
};

/* Also gives the question's cut its total. `needs` names what the report needs edges for, or is
 * NULL if a flat profile will do. */
PROFDB_MUST_CHECK profdb_error *
profdb_scope_open(struct profdb_scope *scope, struct profdb_question *question, const char *needs);
void profdb_scope_cleanup(struct profdb_scope *scope);

/* Sets `beneath` on the selected calls and all beneath them. */
PROFDB_MUST_CHECK profdb_error *profdb_scope_mark_beneath(struct profdb_scope *scope);

/* Fills zeroed charges from the selected calls. */
PROFDB_MUST_CHECK profdb_error *profdb_scope_charge(const struct profdb_scope *scope,
                                                    struct profdb_charges *charges);

/* Adds what a reader must know of the scope's total to a result's notes. */
PROFDB_MUST_CHECK profdb_error *profdb_scope_note(const struct profdb_scope *scope,
                                                  profdb_result *result);

/* Gives a new array with the label of each vertex of a network made from the scope's. It is
 * PROFDB_NONE for the outside and, if `only_beneath`, for vertices without that mark. */
PROFDB_MUST_CHECK profdb_error *profdb_scope_label(const struct profdb_scope *scope,
                                                   const struct profdb_network *network,
                                                   bool only_beneath, uint32_t **labels);

/* A group's row in a flat profile of the scope. */
struct profdb_marked_figures profdb_scope_figures(const struct profdb_scope *scope,
                                                  const struct profdb_group_total *row);
