/* The source that adds up table `cost` by path, and then tours the paths. */
#include "query/source/path_table.h"
#include "query/source/source.h"
#include "sql/stacks.h"

struct path_cost {
    int64_t calls;
    int64_t self;
    uint32_t first_child;
    uint32_t next_sibling;
};

struct path_source {
    struct profdb_frame_source base;
    struct profdb_path_table paths;
    PROFDB_ARRAY(struct path_cost) costs; /* one for each path */
    uint32_t first_root;
    uint32_t current; /* PROFDB_NONE before the first */
    struct profdb_visit visit;
};

static profdb_error *link_new_paths(struct path_source *source)
{
    for (uint32_t path = (uint32_t)source->costs.count; path < source->paths.all.count; path++) {
        PROFDB_TRY(PROFDB_PUSH(&source->costs, (struct path_cost){PROFDB_UNKNOWN, PROFDB_UNKNOWN,
                                                                  PROFDB_NONE, PROFDB_NONE}));
        uint32_t parent = source->paths.all.items[path].parent;
        uint32_t *first =
            parent == PROFDB_NONE ? &source->first_root : &source->costs.items[parent].first_child;
        source->costs.items[path].next_sibling = *first;
        *first = path;
    }
    return NULL;
}

static profdb_error *add_cost(struct path_source *source, sqlite3_stmt *row, int64_t factor)
{
    uint32_t path;
    PROFDB_TRY(profdb_path_table_find(&source->paths, sqlite3_column_int64(row, 0), &path));
    PROFDB_TRY(link_new_paths(source));
    struct path_cost *cost = &source->costs.items[path];
    PROFDB_TRY(profdb_number_add(&cost->calls, profdb_sql_column_integer(row, 1)));
    int64_t self = profdb_sql_column_integer(row, 2);
    PROFDB_TRY(profdb_number_multiply(&self, factor));
    return profdb_number_add(&cost->self, self);
}

static profdb_error *load(struct path_source *source, const struct profdb_question *question)
{
    profdb *db = question->db;
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_stacks_costs, &stmt));
    for (size_t i = 0; i < question->dataset.lanes.count; i++) {
        const struct profdb_lane *lane = &question->dataset.lanes.items[i];
        PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_integer(lane->run->id),
                               profdb_sql_integer(lane->run->metric),
                               profdb_sql_integer(lane->id)));
        profdb_error *err;
        while (profdb_sql_row(db, stmt, &err))
            PROFDB_TRY(add_cost(source, stmt, lane->run->factor));
        PROFDB_TRY(err);
    }
    profdb_map_cleanup(&source->paths.by_id);
    return NULL;
}

static uint32_t successor(const struct path_source *source, enum profdb_descent descent)
{
    uint32_t path = source->current;
    if (path == PROFDB_NONE)
        return source->first_root;
    if (descent != PROFDB_DESCEND_NONE && source->costs.items[path].first_child != PROFDB_NONE)
        return source->costs.items[path].first_child;
    while (path != PROFDB_NONE && source->costs.items[path].next_sibling == PROFDB_NONE)
        path = source->paths.all.items[path].parent;
    return path == PROFDB_NONE ? PROFDB_NONE : source->costs.items[path].next_sibling;
}

static profdb_error *next_path(struct profdb_frame_source *base, enum profdb_descent descent,
                               const struct profdb_visit **visit)
{
    struct path_source *source = (struct path_source *)base;
    source->current = successor(source, descent);
    *visit = NULL;
    if (source->current == PROFDB_NONE)
        return NULL;
    const struct profdb_path_entry *path = &source->paths.all.items[source->current];
    profdb_visit_reset(&source->visit, path->depth, path->function);
    source->visit.calls = source->costs.items[source->current].calls;
    source->visit.self = source->costs.items[source->current].self;
    *visit = &source->visit;
    return NULL;
}

static void free_source(struct profdb_frame_source *base)
{
    struct path_source *source = (struct path_source *)base;
    profdb_path_table_cleanup(&source->paths);
    free(source->costs.items);
    free(source);
}

profdb_error *profdb_source_paths(const struct profdb_question *question,
                                  struct profdb_frame_source **source)
{
    struct path_source *made = malloc(sizeof *made);
    if (!made)
        return profdb_error_no_memory();
    *made = (struct path_source){.base = {next_path, free_source},
                                 .paths.functions = &question->functions,
                                 .first_root = PROFDB_NONE,
                                 .current = PROFDB_NONE};
    PROFDB_AUTO(source) struct profdb_frame_source *base = &made->base;
    PROFDB_TRY(load(made, question));
    *source = PROFDB_MOVE(base);
    return NULL;
}
