/* Collects the files' call graphs. Estimates do not add up, so the coordinator answers from them
 * all, side by side, as it would in one file.
 */
#include "fleet/rounds/file_records.h"
#include "fleet/rounds/rounds.h"
#include "query/graph/load_network.h"

static void put_numbers(struct profdb_buffer *out, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        profdb_message_put(out, numbers[i]);
}

static void take_numbers(struct profdb_message *record, int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = profdb_message_take(record);
}

static profdb_error *read_file(struct profdb_member *member, struct profdb_asked_file *file)
{
    PROFDB_AUTO(recorded_graph) struct profdb_recorded_graph graph = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer record = {0};
    PROFDB_TRY(profdb_recorded_graph_load(file->question, &graph));
    PROFDB_TRY(profdb_member_note(member, file));
    profdb_message_put_size(&record, graph.vertices.count);
    for (size_t i = 0; i < graph.vertices.count; i++) {
        const struct profdb_recorded_vertex *vertex = &graph.vertices.items[i];
        const struct profdb_vertex_costs *costs = &vertex->costs;
        const int64_t numbers[] = {vertex->thread, costs->calls, costs->outermost, costs->self,
                                   costs->total,   costs->root,  costs->flat};
        profdb_message_put(&record, file->functions[vertex->function]);
        put_numbers(&record, numbers, PROFDB_COUNT(numbers));
    }
    for (size_t i = 0; i < graph.edges.count; i++) {
        const struct profdb_recorded_edge *edge = &graph.edges.items[i];
        const int64_t numbers[] = {edge->caller,     edge->callee,      edge->costs.calls,
                                   edge->costs.self, edge->costs.total, edge->costs.summed};
        put_numbers(&record, numbers, PROFDB_COUNT(numbers));
    }
    return profdb_file_records_add(member->state, file->number, &record);
}

/* Appends a file's graph, with vertices and threads numbered after those before it. */
static profdb_error *append_graph(struct profdb_recorded_graph *graph, size_t functions,
                                  struct profdb_message record)
{
    uint32_t first = (uint32_t)graph->vertices.count;
    uint32_t first_thread = first ? PROFDB_LAST(&graph->vertices).thread + 1 : 0;
    size_t count = profdb_message_take_count(&record);
    for (size_t i = 0; i < count; i++) {
        uint32_t function = (uint32_t)profdb_message_take_index(&record, functions);
        int64_t n[7];
        take_numbers(&record, n, PROFDB_COUNT(n));
        PROFDB_TRY(PROFDB_PUSH(
            &graph->vertices,
            (struct profdb_recorded_vertex){first_thread + (uint32_t)n[0], function,
                                            .costs = {n[1], n[2], n[3], n[4], n[5], n[6]}}));
    }
    while (profdb_message_has_more(&record)) {
        uint32_t caller = first + (uint32_t)profdb_message_take_index(&record, count);
        uint32_t callee = first + (uint32_t)profdb_message_take_index(&record, count);
        int64_t n[4];
        take_numbers(&record, n, PROFDB_COUNT(n));
        PROFDB_TRY(PROFDB_PUSH(&graph->edges, (struct profdb_recorded_edge){
                                                  caller, callee, {n[0], n[1], n[2], n[3]}}));
    }
    return profdb_message_check(&record);
}

static profdb_error *end(struct profdb_member *member)
{
    struct profdb_file_records *records = member->state;
    PROFDB_AUTO(recorded_graph) struct profdb_recorded_graph graph = {0};
    profdb_file_records_sort(records);
    for (size_t i = 0; i < records->all.count; i++)
        PROFDB_TRY(append_graph(&graph, member->question->functions->all.count,
                                profdb_file_records_at(records, i)));
    member->question->summed_graph = &graph;
    profdb_error *err = profdb_round_answer_profile(member);
    member->question->summed_graph = NULL;
    return err;
}

const struct profdb_round profdb_round_graph = {sizeof(struct profdb_file_records),
                                                true,
                                                NULL,
                                                read_file,
                                                profdb_file_records_take,
                                                profdb_file_records_send,
                                                end,
                                                profdb_file_records_cleanup};
