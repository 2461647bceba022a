/* The `tree` report, whose rows are the nodes of the tree of rewritten stacks. */
#include "query/answers.h"
#include "query/rewrite/stack_tree.h"
#include "query/rows/profile_rows.h"

struct row {
    struct profdb_pending_row base;
    uint32_t node;
};

struct report {
    struct profdb_profile profile;
    struct profdb_tree tree;
};

static void free_report(void *context)
{
    struct report *report = context;
    if (!report)
        return;
    profdb_row_list_cleanup(&report->profile.list);
    profdb_tree_cleanup(&report->tree);
    free(report);
}

PROFDB_DEFINE_CLEANUP(report, struct report *, free_report)

static profdb_error *add_children(struct profdb_row_list *list, void *parent)
{
    struct report *report = (struct report *)list;
    const struct profdb_node *nodes = report->tree.nodes.items;
    for (uint32_t node = nodes[((struct row *)parent)->node].first_child; node;
         node = nodes[node].next_sibling) {
        struct row child = {{.marked.figures = nodes[node].figures, .label = nodes[node].label},
                            node};
        PROFDB_TRY(profdb_profile_add(&report->profile, &child.base));
    }
    return NULL;
}

profdb_error *profdb_answer_tree(struct profdb_question *question, profdb_result **result)
{
    if (question->dataset.kind == PROFDB_RUN_GRAPH)
        return profdb_graph_answer_tree(question, result);
    PROFDB_AUTO(report) struct report *report = NULL;
    PROFDB_TRY(PROFDB_NEW(report));
    PROFDB_TRY(profdb_tree_build(question, PROFDB_TREE_SCOPE, &report->tree));
    profdb_profile_init(&report->profile, &report->tree.labels, PROFDB_PROFILE_TREE,
                        sizeof(struct row));
    report->profile.list.expand = add_children;
    PROFDB_TRY(add_children(&report->profile.list, &(struct row){.node = 0}));
    PROFDB_TRY(profdb_profile_result(&report->profile, report->tree.total, result));
    profdb_result_stream(*result, (struct profdb_stream){profdb_row_list_next, free_report,
                                                         .context = PROFDB_MOVE(report)});
    return NULL;
}
