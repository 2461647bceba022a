/* The public writer: a reader whose input is a program's own calls to it. */
#include "base/array.h"
#include "base/json_writer.h"
#include "store/sink.h"

#include <profdb/writer.h>
#include <stdio.h>

struct thread {
    uint32_t id;
    int64_t depth;
    int64_t time;
};

struct profdb_writer {
    struct profdb_sink *sink;         /* NULL once it has been committed, or has failed */
    struct profdb_map thread_indexes; /* the program's number for a thread -> index in `threads` */
    PROFDB_ARRAY(struct thread) threads;
    struct profdb_buffer attrs;
};

profdb_error *profdb_writer_open(profdb *db, const struct profdb_import_options *options,
                                 profdb_writer **writer)
{
    PROFDB_AUTO(memory) profdb_writer *opened = NULL;
    PROFDB_TRY(PROFDB_NEW(opened));
    PROFDB_TRY(profdb_sink_new(db, options, &opened->sink));
    *writer = PROFDB_MOVE(opened);
    return NULL;
}

void profdb_writer_free(profdb_writer *writer)
{
    if (!writer)
        return;
    profdb_sink_free(writer->sink);
    profdb_map_cleanup(&writer->thread_indexes);
    profdb_buffer_cleanup(&writer->attrs);
    free(writer->threads.items);
    free(writer);
}

static profdb_error *require_open(const profdb_writer *writer)
{
    return writer->sink
               ? NULL
               : PROFDB_BAD_USAGE("the writer has been committed, or has failed; open another");
}

/* A sink that has failed may have lost an event, so it must never be committed. */
static profdb_error *close_on_failure(profdb_writer *writer, profdb_error *err)
{
    if (err && profdb_error_code(err) != PROFDB_ERROR_USAGE)
        profdb_sink_free(PROFDB_MOVE(writer->sink));
    return err;
}

static profdb_error *find_thread(profdb_writer *writer, int64_t number, struct thread **thread)
{
    PROFDB_TRY(require_open(writer));
    uint32_t index = profdb_map_get(&writer->thread_indexes, (uint64_t)number);
    if (index == PROFDB_NONE) {
        char tid[24];
        snprintf(tid, sizeof tid, "%lld", (long long)number);
        struct thread added = {.time = INT64_MIN};
        index = (uint32_t)writer->threads.count;
        PROFDB_TRY(profdb_sink_thread(writer->sink, (struct profdb_text){0}, profdb_text_of(tid),
                                      &added.id));
        PROFDB_TRY(PROFDB_PUSH(&writer->threads, added));
        PROFDB_TRY(profdb_map_put(&writer->thread_indexes, (uint64_t)number, index));
    }
    *thread = &writer->threads.items[index];
    return NULL;
}

/* An annotation takes its thread's latest time. */
static profdb_error *add_event(profdb_writer *writer, int64_t number, struct profdb_event event)
{
    struct thread *thread;
    PROFDB_TRY(find_thread(writer, number, &thread));
    if (event.type != PROFDB_EVENT_BEGIN && !thread->depth)
        return PROFDB_BAD_USAGE("thread %lld has no open call; profdb_writer_enter comes first",
                                (long long)number);
    if (event.type == PROFDB_EVENT_ANNOTATE)
        event.time = thread->time;
    if (event.time < thread->time)
        return PROFDB_BAD_USAGE(
            "time goes back on thread %lld, from %lld to %lld; use a monotonic clock",
            (long long)number, (long long)thread->time, (long long)event.time);
    event.thread = thread->id;
    thread->time = event.time;
    thread->depth += (event.type == PROFDB_EVENT_BEGIN) - (event.type == PROFDB_EVENT_END);
    return profdb_sink_event(writer->sink, &event);
}

static profdb_error *enter(profdb_writer *writer, int64_t thread,
                           const struct profdb_function *function, int64_t time)
{
    PROFDB_TRY(require_open(writer));
    if (!function || !function->name)
        return PROFDB_BAD_USAGE("a function needs a name");
    struct profdb_identity frame = {profdb_text_of(function->name), profdb_text_of(function->file),
                                    profdb_text_of(function->library), function->line};
    struct profdb_event event = {.type = PROFDB_EVENT_BEGIN, .time = time};
    PROFDB_TRY(profdb_sink_function(writer->sink, &frame, &event.function));
    return add_event(writer, thread, event);
}

profdb_error *profdb_writer_enter(profdb_writer *writer, int64_t thread,
                                  const struct profdb_function *function, int64_t time)
{
    return close_on_failure(writer, enter(writer, thread, function, time));
}

profdb_error *profdb_writer_leave(profdb_writer *writer, int64_t thread, int64_t time)
{
    struct profdb_event event = {.type = PROFDB_EVENT_END, .function = PROFDB_NONE, .time = time};
    return close_on_failure(writer, add_event(writer, thread, event));
}

static profdb_error *begin_attribute(profdb_writer *writer, const char *key)
{
    PROFDB_TRY(require_open(writer));
    if (!key)
        return PROFDB_BAD_USAGE("an attribute needs a key");
    profdb_buffer_clear(&writer->attrs);
    profdb_json_put_key(&writer->attrs, profdb_text_of(key));
    return NULL;
}

static profdb_error *end_attribute(profdb_writer *writer, int64_t thread)
{
    profdb_json_end_object(&writer->attrs);
    PROFDB_TRY(close_on_failure(writer, profdb_buffer_check(&writer->attrs)));
    struct profdb_event event = {.type = PROFDB_EVENT_ANNOTATE,
                                 .function = PROFDB_NONE,
                                 .attrs = profdb_buffer_text(&writer->attrs)};
    return close_on_failure(writer, add_event(writer, thread, event));
}

profdb_error *profdb_writer_set_integer(profdb_writer *writer, int64_t thread, const char *key,
                                        int64_t value)
{
    PROFDB_TRY(begin_attribute(writer, key));
    profdb_buffer_printf(&writer->attrs, "%lld", (long long)value);
    return end_attribute(writer, thread);
}

profdb_error *profdb_writer_set_real(profdb_writer *writer, int64_t thread, const char *key,
                                     double value)
{
    PROFDB_TRY(begin_attribute(writer, key));
    profdb_json_put_real(&writer->attrs, NULL, value);
    return end_attribute(writer, thread);
}

profdb_error *profdb_writer_set_text(profdb_writer *writer, int64_t thread, const char *key,
                                     const char *value)
{
    PROFDB_TRY(begin_attribute(writer, key));
    if (!value)
        profdb_buffer_puts(&writer->attrs, "null");
    else if (profdb_json_quote(&writer->attrs, profdb_text_of(value)))
        PROFDB_TRY(
            close_on_failure(writer, profdb_sink_repair(writer->sink, PROFDB_REPAIR_NOT_UTF8, 1)));
    return end_attribute(writer, thread);
}

profdb_error *profdb_writer_name_thread(profdb_writer *writer, int64_t thread, const char *name)
{
    struct thread *found = NULL;
    profdb_error *err = find_thread(writer, thread, &found);
    if (!err)
        err = profdb_sink_name_thread(writer->sink, found->id, profdb_text_of(name));
    return close_on_failure(writer, err);
}

profdb_error *profdb_writer_commit(profdb_writer *writer, int64_t *run)
{
    PROFDB_TRY(require_open(writer));
    PROFDB_TRY(profdb_sink_may_commit(writer->sink));
    PROFDB_AUTO(sink) struct profdb_sink *sink = PROFDB_MOVE(writer->sink);
    return profdb_sink_commit(sink, run);
}
