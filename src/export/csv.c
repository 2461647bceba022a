/* Single calls as CSV, in pre-order. The CSV importer knows these columns, and nests by depth. */
#include "export/history.h"
#include "render/csv_cell.h"

#include <inttypes.h>

struct span {
    size_t start, length;
};

struct table {
    struct profdb_history history;
    struct profdb_intern thread_names;
    struct profdb_buffer thread_cell;
    /* The cells of each function, made once. */
    struct profdb_buffer function_cells;
    PROFDB_ARRAY(struct span) spans;
};

static void profdb_call_table_cleanup(struct table *table)
{
    profdb_history_cleanup(&table->history);
    profdb_intern_cleanup(&table->thread_names);
    profdb_buffer_cleanup(&table->thread_cell);
    profdb_buffer_cleanup(&table->function_cells);
    free(table->spans.items);
}

/* Each of these two ends its cell, and leaves it empty for what was not recorded. */
static void put_number(struct profdb_buffer *out, int64_t number)
{
    if (number != PROFDB_UNKNOWN)
        profdb_job_append_integer(out, number);
    profdb_buffer_put(out, ',');
}

static void put_text(struct profdb_buffer *out, struct profdb_text text, char end)
{
    if (text.length)
        profdb_csv_cell(out, text);
    profdb_buffer_put(out, end);
}

/* Threads may share a name or a tid, but a reader has only this cell to tell them apart. */
static profdb_error *make_thread_cell(struct table *table)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    profdb_history_name_thread(&table->history, &name);
    while (!name.failed &&
           profdb_intern_find(&table->thread_names, profdb_buffer_text(&name)) != PROFDB_NONE)
        profdb_buffer_printf(&name, " #%" PRId64, table->history.thread_id);
    PROFDB_TRY(profdb_buffer_check(&name));
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&table->thread_names, profdb_buffer_text(&name), &id));
    profdb_buffer_clear(&table->thread_cell);
    put_text(&table->thread_cell, profdb_buffer_text(&name), ',');
    return profdb_buffer_check(&table->thread_cell);
}

static profdb_error *make_function_cells(struct table *table)
{
    struct profdb_buffer *cells = &table->function_cells;
    const struct profdb_function_table *functions = table->history.job->question->functions;
    PROFDB_TRY(PROFDB_EXTEND(&table->spans, functions->all.count));
    for (uint32_t i = 0; i < table->spans.count; i++) {
        struct profdb_subject function = profdb_subject_of_function(functions, i);
        table->spans.items[i].start = cells->length;
        put_text(cells, profdb_text_of(function.name), ',');
        put_text(cells, profdb_text_of(function.file), ',');
        put_number(cells, function.line ? function.line : PROFDB_UNKNOWN);
        put_text(cells, profdb_text_of(function.library), ',');
        table->spans.items[i].length = cells->length - table->spans.items[i].start;
    }
    return profdb_buffer_check(cells);
}

static void append_call(struct profdb_buffer *out, const struct table *table,
                        const struct profdb_step *step)
{
    const struct profdb_frame *call = step->frame;
    put_number(out, call->id);
    profdb_buffer_append(out, profdb_buffer_text(&table->thread_cell));
    profdb_buffer_write(out, table->function_cells.data + table->spans.items[step->function].start,
                        table->spans.items[step->function].length);
    put_number(out, call->start);
    put_number(out, call->duration);
    put_number(out, call->cpu);
    put_number(out, (int64_t)step->depth);
    put_text(out, call->attrs, '\n');
}

profdb_error *profdb_export_csv(struct profdb_job *job)
{
    PROFDB_AUTO(call_table) struct table table = {.history.job = job};
    PROFDB_TRY(profdb_history_open(&table.history));
    PROFDB_TRY(make_function_cells(&table));
    profdb_buffer_puts(
        &job->output.text,
        "id,thread,function,file,line,library,start_ns,duration_ns,cpu_ns,depth,attrs\n");
    profdb_error *error;
    for (const struct profdb_step *step; profdb_history_next(&table.history, &step, &error);) {
        if (!step->frame)
            continue;
        if (table.history.thread_is_new)
            PROFDB_TRY(make_thread_cell(&table));
        append_call(&job->output.text, &table, step);
        PROFDB_TRY(profdb_output_drain(&job->output));
    }
    return error;
}
