#include "support/cluster.h"

#include "base/array.h"

struct piece {
    size_t slot;
    struct profdb_buffer bytes;
};

typedef PROFDB_ARRAY(struct piece) piece_list;

static void profdb_pieces_cleanup(piece_list *pieces)
{
    for (size_t i = 0; i < pieces->count; i++)
        profdb_buffer_cleanup(&pieces->items[i].bytes);
    free(pieces->items);
}

static struct profdb_bytes bytes_of(const struct piece *piece)
{
    return (struct profdb_bytes){piece->bytes.data, piece->bytes.length};
}

static profdb_error *collect(profdb_worker *worker, piece_list *pieces)
{
    for (;;) {
        struct profdb_bytes bytes;
        size_t slot;
        PROFDB_TRY(profdb_worker_next(worker, &slot, &bytes));
        if (!bytes.size)
            return NULL;
        PROFDB_TRY(PROFDB_PUSH(pieces, (struct piece){.slot = slot}));
        struct profdb_buffer *copy = &PROFDB_LAST(pieces).bytes;
        profdb_buffer_append(copy, (struct profdb_text){bytes.data, bytes.size});
        PROFDB_TRY(profdb_buffer_check(copy));
    }
}

static profdb_error *read_files(const struct cluster *cluster, struct profdb_bytes request,
                                piece_list *pieces)
{
    size_t workers = cluster->workers ?: 1;
    for (size_t i = 0; i < workers; i++) {
        PROFDB_AUTO(worker) profdb_worker *worker = NULL;
        PROFDB_TRY(profdb_worker_new(request, NULL, &worker));
        for (size_t file = 0; cluster->paths[file]; file++)
            if (file % workers == i)
                PROFDB_TRY(profdb_worker_read(worker, file, cluster->paths[file]));
        PROFDB_TRY(collect(worker, pieces));
    }
    return NULL;
}

static profdb_error *add_up(size_t slot, struct profdb_bytes request, const piece_list *read,
                            piece_list *sums)
{
    PROFDB_AUTO(worker) profdb_worker *worker = NULL;
    PROFDB_TRY(profdb_worker_new(request, NULL, &worker));
    for (size_t i = read->count; i-- > 0;)
        if (read->items[i].slot == slot)
            PROFDB_TRY(profdb_worker_add(worker, bytes_of(&read->items[i])));
    return collect(worker, sums);
}

static profdb_error *run_round(const struct cluster *cluster, struct profdb_bytes request,
                               profdb_fleet *fleet)
{
    PROFDB_AUTO(pieces) piece_list read = {0}, sums = {0};
    PROFDB_TRY(read_files(cluster, request, &read));
    for (size_t slot = 0; slot < cluster->slots; slot++)
        PROFDB_TRY(add_up(slot, request, &read, &sums));
    const piece_list *pieces = cluster->slots ? &sums : &read;
    for (size_t i = pieces->count; i-- > 0;)
        PROFDB_TRY(profdb_fleet_add(fleet, bytes_of(&pieces->items[i])));
    return NULL;
}

profdb_error *run_fleet(const struct cluster *cluster, const char *report,
                        const struct profdb_query *query, profdb_fleet **fleet)
{
    /* Without the second step, the pieces of several slots all go to the fleet. */
    struct profdb_fleet_options options = {sizeof options, cluster->slots ?: cluster->workers,
                                           cluster->skip, .keep = cluster->keep};
    PROFDB_AUTO(fleet) profdb_fleet *made = NULL;
    PROFDB_TRY(profdb_fleet_new(cluster->paths, report, query, &options, &made));
    for (;;) {
        struct profdb_bytes request;
        bool done;
        PROFDB_TRY(profdb_fleet_request(made, &request, &done));
        if (done)
            break;
        PROFDB_TRY(run_round(cluster, request, made));
    }
    *fleet = PROFDB_MOVE(made);
    return NULL;
}

profdb_error *ask_fleet(const struct cluster *cluster, const char *report,
                        const struct profdb_query *query, profdb_result **result)
{
    PROFDB_AUTO(fleet) profdb_fleet *fleet = NULL;
    PROFDB_TRY(run_fleet(cluster, report, query, &fleet));
    return profdb_fleet_result(fleet, result);
}
