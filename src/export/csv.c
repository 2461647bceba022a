/* Single calls as CSV, in pre-order. The CSV importer knows these columns, and nests by depth. */
#include "export/single_calls.h"
#include "render/csv_cell.h"

#include <inttypes.h>

/* Each of these two ends its cell, and leaves it empty for what was not recorded. */
static void put_number(struct profdb_buffer *out, int64_t number)
{
    if (number != PROFDB_UNKNOWN)
        profdb_number_append_integer(out, number);
    profdb_buffer_put(out, ',');
}

static void put_text(struct profdb_buffer *out, struct profdb_text text)
{
    if (text.length)
        profdb_csv_cell(out, text);
    profdb_buffer_put(out, ',');
}

static void put_function(struct profdb_buffer *out, struct profdb_identity function)
{
    put_text(out, function.name);
    put_text(out, function.file);
    put_number(out, function.line > 0 ? function.line : PROFDB_UNKNOWN);
    put_text(out, function.library);
}

/* Threads may share a name or a tid, but a reader has only this cell to tell them apart. */
static profdb_error *make_thread_cell(const struct profdb_single_calls *calls,
                                      struct profdb_intern *used, struct profdb_buffer *cell)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    profdb_single_calls_name_thread(calls, &name);
    while (!name.failed && profdb_intern_find(used, profdb_buffer_text(&name)) != PROFDB_NONE)
        profdb_buffer_printf(&name, " #%" PRId64, calls->thread_id);
    PROFDB_TRY(profdb_buffer_check(&name));
    PROFDB_TRY(profdb_intern_printf(used, "%s", name.data));
    profdb_buffer_clear(cell);
    put_text(cell, profdb_buffer_text(&name));
    return profdb_buffer_check(cell);
}

profdb_error *profdb_export_csv(struct profdb_job *job)
{
    PROFDB_AUTO(single_calls) struct profdb_single_calls calls = {.job = job};
    PROFDB_AUTO(intern) struct profdb_intern thread_names = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer thread_cell = {0};
    PROFDB_AUTO(array)
    PROFDB_ARRAY(int64_t) open = {0}; /* the id of the latest row at each depth */
    struct profdb_buffer *out = &job->output.text;
    PROFDB_TRY(profdb_single_calls_open(&calls, put_function));
    profdb_buffer_puts(
        out, "id,thread,function,file,line,library,start_ns,duration_ns,cpu_ns,depth,attrs,parent");
    bool has_inherited = job->question->dataset.has_inherited;
    profdb_buffer_puts(out, has_inherited ? ",inherited_at_fork\n" : "\n");
    for (const struct profdb_step *step;
         PROFDB_TRY_NEXT(profdb_single_calls_next, &calls, &step);) {
        const struct profdb_frame *call = step->frame;
        if (!call)
            continue;
        if (calls.thread_is_new)
            PROFDB_TRY(make_thread_cell(&calls, &thread_names, &thread_cell));
        put_number(out, call->id);
        profdb_buffer_append(out, profdb_buffer_text(&thread_cell));
        profdb_buffer_append(
            out, profdb_intern_text(&calls.texts, calls.text_of_function.items[step->function]));
        put_number(out, call->start);
        put_number(out, call->duration);
        put_number(out, calls.cpu);
        put_number(out, (int64_t)step->depth);
        put_text(out, call->attrs);
        open.count = MIN(open.count, step->depth);
        if (open.count)
            profdb_number_append_integer(out, PROFDB_LAST(&open));
        PROFDB_TRY(PROFDB_PUSH(&open, call->id));
        if (has_inherited)
            profdb_buffer_puts(out, call->calls ? ",0" : ",1");
        profdb_buffer_put(out, '\n');
        PROFDB_TRY(profdb_output_flush_if_full(&job->output));
    }
    return NULL;
}
