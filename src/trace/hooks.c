/* What traced programs call: the compiler's hooks, and the functions behind the macros. */
#include "trace/thread.h"

#include <profdb/trace.h>

#define HERE(caller, subject) \
    ((struct profdb_trace_place){__builtin_return_address(0), caller, subject})

struct value {
    enum profdb_trace_value_type type;
    uint64_t number; /* a text's length */
    const char *text;
};

/* dlclose may have put another library in the site's place, unless its own has a call open. */
PROFDB_TRACE_HOT bool is_current(const struct profdb_trace_recorder *recorder,
                                 const struct profdb_trace_site *site)
{
    const struct profdb_trace_stack *stack = &recorder->stack;
    return site->module == PROFDB_TRACE_PROGRAM ||
           (stack->depth && stack->calls[stack->depth - 1].module == site->module) ||
           profdb_trace_module_holds(&recorder->sites.modules.items[site->module],
                                     site->place.address);
}

/* Fills in a call, and ends those that turn out to be over. */
PROFDB_TRACE_HOT void settle(struct profdb_trace_recorder *recorder, struct profdb_trace_site *site,
                             struct profdb_trace_registers registers,
                             struct profdb_trace_call *call)
{
    size_t depth = profdb_trace_stack_locate(&recorder->stack, site, registers, call);
    if (PROFDB_TRACE_RARELY(depth < recorder->stack.depth)) {
        profdb_trace_tick(&recorder->stream);
        profdb_trace_unwind(recorder, depth);
    }
}

/* Brings the stack and the clock up to date, for a call or an attribute at a place. */
PROFDB_TRACE_HOT bool arrive(struct profdb_trace_recorder *recorder,
                             struct profdb_trace_place place,
                             struct profdb_trace_registers registers,
                             const struct profdb_trace_source *source,
                             struct profdb_trace_call *call)
{
    struct profdb_trace_site *site = profdb_trace_sites_probe(&recorder->sites, place);
    if (site->place.address)
        settle(recorder, site, registers, call);
    if (PROFDB_TRACE_RARELY(!site->place.address || !is_current(recorder, site))) {
        site = profdb_trace_sites_define(&recorder->sites, &recorder->stream, place, registers,
                                         source);
        if (!site)
            return false;
        settle(recorder, site, registers, call);
    }
    profdb_trace_tick(&recorder->stream);
    return true;
}

PROFDB_TRACE_HOT uint64_t enter(struct profdb_trace_place place,
                                struct profdb_trace_registers registers,
                                const struct profdb_trace_source *source)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(registers.stack, place.caller);
    if (!recorder)
        return 0;
    struct profdb_trace_stack *stack = &recorder->stack;
    struct profdb_trace_call call;
    uint64_t scope = source ? ++recorder->last_scope : 0;
    if ((stack->depth < stack->capacity || profdb_trace_deepen(recorder)) &&
        arrive(recorder, place, registers, source, &call) &&
        profdb_trace_write_enter(&recorder->stream, &call)) {
        call.scope = scope;
        stack->calls[stack->depth] = call;
        PROFDB_TRACE_FENCE();
        stack->depth++;
    }
    profdb_trace_release(recorder);
    return scope;
}

/* Ends the call at `depth`, counted from 1, with any that it still holds. */
PROFDB_TRACE_HOT void leave(struct profdb_trace_recorder *recorder, size_t depth)
{
    profdb_trace_tick(&recorder->stream);
    if (PROFDB_TRACE_RARELY(depth < recorder->stack.depth))
        profdb_trace_unwind(recorder, depth);
    recorder->stack.depth = depth - 1;
    PROFDB_TRACE_FENCE();
    uint8_t *at = profdb_trace_record(&recorder->stream, PROFDB_TRACE_LEAVE, 0);
    if (at)
        profdb_trace_commit(&recorder->stream, at);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names */

PROFDB_TRACE_API_ void __cyg_profile_func_enter(void *function, void *caller)
{
    enter(HERE(caller, function), PROFDB_TRACE_CALLERS_REGISTERS(), NULL);
}

PROFDB_TRACE_API_ void __cyg_profile_func_exit(void *function, void *caller)
{
    profdb_trace_slot pointer = PROFDB_TRACE_CALLERS_STACK();
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(pointer, caller);
    if (!recorder)
        return;
    /* A function may give up its frame first, and then jump to the hook. */
    bool frame_gone = __builtin_return_address(0) == caller;
    size_t depth = profdb_trace_stack_find_exit(&recorder->stack, function, frame_gone, pointer);
    if (depth)
        leave(recorder, depth);
    profdb_trace_release(recorder);
}

/* NOLINTEND(bugprone-reserved-identifier) */

uint64_t profdb_trace_begin(const void *caller, const char *name, const char *signature,
                            const char *file, unsigned line)
{
    return enter(HERE(caller, name), PROFDB_TRACE_CALLERS_REGISTERS(),
                 &(struct profdb_trace_source){signature, file, line});
}

void profdb_trace_end(const uint64_t *scope)
{
    struct profdb_trace_recorder *recorder =
        *scope ? profdb_trace_acquire(PROFDB_TRACE_CALLERS_STACK(), __builtin_return_address(0))
               : NULL;
    if (!recorder)
        return;
    size_t depth = recorder->stack.depth;
    while (depth && recorder->stack.calls[depth - 1].scope != *scope)
        depth--;
    if (depth)
        leave(recorder, depth);
    profdb_trace_release(recorder);
}

static void write_attribute(struct profdb_trace_stream *stream,
                            const struct profdb_trace_call *from, const char *key,
                            struct value value)
{
    size_t key_length = key ? strlen(key) : 0, length = value.text ? (size_t)value.number : 0;
    size_t room =
        3 * PROFDB_VARINT_MAX + profdb_trace_text_room(key_length) + profdb_trace_text_room(length);
    uint8_t *at = profdb_trace_record_other(stream, PROFDB_TRACE_ATTRIBUTE, room);
    if (!at)
        return;
    at = profdb_varint_put(at, from->site);
    at = profdb_varint_put(at, from->inlined);
    at = profdb_trace_put_text(at, key, key_length);
    at = profdb_varint_put(at, value.type);
    profdb_trace_commit(stream, value.text ? profdb_trace_put_text(at, value.text, length)
                                           : profdb_varint_put(at, value.number));
}

static void annotate(struct profdb_trace_place place, struct profdb_trace_registers registers,
                     const char *key, struct value value)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(registers.stack, place.caller);
    if (!recorder)
        return;
    /* The macro may have been its function's last act, and jumped here from a frame now gone. */
    if (place.address == place.caller)
        registers.stack--;
    struct profdb_trace_call from;
    if (arrive(recorder, place, registers, NULL, &from))
        write_attribute(&recorder->stream, &from, key, value);
    profdb_trace_release(recorder);
}

void profdb_trace_integer(const void *caller, const char *key, uint64_t bits, int positive)
{
    struct value value = {positive || !bits ? PROFDB_TRACE_VALUE_POSITIVE
                                            : PROFDB_TRACE_VALUE_NEGATIVE,
                          positive ? bits : -bits, NULL};
    annotate(HERE(caller, NULL), PROFDB_TRACE_CALLERS_REGISTERS(), key, value);
}

void profdb_trace_real(const void *caller, const char *key, double value)
{
    struct value real = {.type = PROFDB_TRACE_VALUE_REAL};
    memcpy(&real.number, &value, sizeof value);
    annotate(HERE(caller, NULL), PROFDB_TRACE_CALLERS_REGISTERS(), key, real);
}

void profdb_trace_text(const void *caller, const char *key, const char *text, size_t length)
{
    struct value value = {text ? PROFDB_TRACE_VALUE_TEXT : PROFDB_TRACE_VALUE_NULL,
                          text ? length : 0, text};
    annotate(HERE(caller, NULL), PROFDB_TRACE_CALLERS_REGISTERS(), key, value);
}
