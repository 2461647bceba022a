/* Adds up the files' trees of rewritten stacks, from which top, tree and callers take their rows.
 *
 * A node is sent with one function that has its label, by its number in the vocabulary. The
 * receiver makes the label again, as which templates are one family depends on the functions of all
 * files.
 */
#include "fleet/rounds/rounds.h"
#include "query/rewrite/stack_tree.h"

struct sum {
    struct profdb_tree tree;
    struct profdb_map node_after; /* for a node and a label, its child */
};

static void cleanup(void *state)
{
    struct sum *sum = state;
    profdb_tree_cleanup(&sum->tree);
    profdb_map_cleanup(&sum->node_after);
}

static profdb_error *begin(struct profdb_member *member)
{
    return profdb_tree_begin(member->question, &((struct sum *)member->state)->tree);
}

static void put_label(const struct profdb_labels *labels, const uint32_t *function_of,
                      uint32_t label, struct profdb_buffer *out)
{
    struct profdb_text value = profdb_labels_unsplit(labels, &label);
    profdb_message_put(out, function_of[label]);
    profdb_message_put(out, value.data != NULL);
    if (value.data)
        profdb_message_put_text(out, value);
}

static profdb_error *take_label(struct profdb_labels *labels, struct profdb_message *piece,
                                uint32_t *label)
{
    size_t function = profdb_message_take_index(piece, labels->question->functions->all.count);
    PROFDB_TRY(profdb_message_check(piece));
    *label = profdb_labels_plain(labels, (uint32_t)function);
    return profdb_message_take(piece)
               ? profdb_labels_split(labels, profdb_message_take_text(piece), label)
               : NULL;
}

/* `numbers` is NULL if the tree's functions are numbered as the vocabulary's are. */
static profdb_error *put_tree(const struct profdb_tree *tree, const uint32_t *numbers,
                              struct profdb_buffer *out)
{
    const struct profdb_labels *labels = &tree->labels;
    PROFDB_AUTO(memory) uint32_t *function_of = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(function_of, profdb_labels_count(labels)));
    for (uint32_t i = 0; i < labels->question->functions->all.count; i++)
        function_of[profdb_labels_plain(labels, i)] = numbers ? numbers[i] : i;
    profdb_message_put(out, tree->total);
    profdb_message_put_size(out, tree->nodes.count - 1);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct profdb_node *node = &tree->nodes.items[i];
        profdb_message_put(out, node->parent);
        put_label(labels, function_of, node->label, out);
        profdb_message_put(out, node->figures.calls);
        profdb_message_put(out, node->figures.self);
        profdb_message_put(out, node->figures.total);
    }
    for (uint32_t label = 0; label < tree->folded.count; label++) {
        if (!tree->folded.items[label])
            continue;
        put_label(labels, function_of, label, out);
        profdb_message_put(out, tree->folded.items[label]);
    }
    return profdb_buffer_check(out);
}

static profdb_error *add_node(struct sum *sum, uint32_t parent, struct profdb_message *piece,
                              uint32_t *node)
{
    uint32_t label;
    PROFDB_TRY(take_label(&sum->tree.labels, piece, &label));
    *node = profdb_map_get(&sum->node_after, profdb_map_pair(parent, label));
    if (*node == PROFDB_NONE) {
        PROFDB_TRY(profdb_tree_add_node(&sum->tree, parent, label, node));
        PROFDB_TRY(profdb_map_put(&sum->node_after, profdb_map_pair(parent, label), *node));
    }
    struct profdb_figures figures = {.calls = profdb_message_take(piece)};
    figures.self = profdb_message_take(piece);
    figures.total = profdb_message_take(piece);
    return profdb_figures_add(&sum->tree.nodes.items[*node].figures, &figures);
}

static profdb_error *add(struct profdb_member *member, size_t slot, struct profdb_message *piece)
{
    (void)slot;
    struct sum *sum = member->state;
    PROFDB_TRY(profdb_number_add(&sum->tree.total, profdb_message_take(piece)));
    size_t count = profdb_message_take_count(piece);
    PROFDB_AUTO(memory) uint32_t *own_node = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(own_node, count + 1));
    for (size_t i = 1; i <= count; i++) {
        PROFDB_TRY(profdb_task_poll(&member->db->task));
        PROFDB_TRY(
            add_node(sum, own_node[profdb_message_take_index(piece, i)], piece, &own_node[i]));
    }
    while (profdb_message_has_more(piece)) {
        uint32_t label;
        PROFDB_TRY(take_label(&sum->tree.labels, piece, &label));
        PROFDB_TRY(PROFDB_EXTEND(&sum->tree.folded, (size_t)label + 1));
        PROFDB_TRY(profdb_number_add(&sum->tree.folded.items[label], profdb_message_take(piece)));
    }
    return profdb_message_check(piece);
}

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    PROFDB_AUTO(tree) struct profdb_tree tree = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer bytes = {0};
    bool of_callers = member->request.report == PROFDB_FLEET_CALLERS;
    PROFDB_TRY(profdb_tree_build(file->question,
                                 of_callers ? PROFDB_TREE_CALLERS : PROFDB_TREE_SCOPE, &tree));
    PROFDB_TRY(profdb_member_note(member, file));
    PROFDB_TRY(put_tree(&tree, file->functions, &bytes));
    return add(member, 0, &(struct profdb_message){.rest = profdb_buffer_text(&bytes)});
}

static profdb_error *send(struct profdb_member *member)
{
    const struct sum *sum = member->state;
    PROFDB_TRY(put_tree(&sum->tree, NULL, profdb_member_write(member, member->slot)));
    return profdb_member_send(member);
}

static profdb_error *end(struct profdb_member *member)
{
    member->question->summed_tree = &((struct sum *)member->state)->tree;
    return profdb_round_answer_profile(member);
}

const struct profdb_round profdb_round_tree = {
    sizeof(struct sum), true, begin, read_file, add, send, end, cleanup};
