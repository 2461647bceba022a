/* What traced programs call: the compiler's hooks, and the functions behind the macros. */
#include "trace/thread.h"

#include <profdb/trace.h>

#define HERE(caller, callee) \
    ((struct profdb_trace_site_key){__builtin_return_address(0), caller, callee})

/* Whether the site's library is still loaded. It must be if the innermost open call is in it. */
PROFDB_TRACE_INLINE bool is_current(const struct profdb_trace_recorder *recorder,
                                    const struct profdb_trace_site *site)
{
    const struct profdb_trace_stack *stack = &recorder->stack;
    return site->module == PROFDB_TRACE_PROGRAM ||
           (stack->depth && stack->calls[stack->depth - 1].module == site->module) ||
           profdb_trace_module_contains(&recorder->sites.modules.items[site->module],
                                        site->key.address);
}

/* Fills in a call, and ends those that turn out to be over. */
PROFDB_TRACE_INLINE void locate_call(struct profdb_trace_recorder *recorder,
                                     struct profdb_trace_site *site,
                                     struct profdb_trace_registers registers,
                                     struct profdb_trace_call *call)
{
    size_t depth = profdb_trace_stack_locate(&recorder->stack, site, registers, call);
    if (PROFDB_UNLIKELY(depth < recorder->stack.depth)) {
        profdb_trace_read_clocks(&recorder->stream);
        profdb_trace_unwind(recorder, depth);
    }
}

/* Brings the stack and the clock up to date, for a call or an attribute. False once stopped. */
PROFDB_TRACE_INLINE bool update_stack(struct profdb_trace_recorder *recorder,
                                      struct profdb_trace_site_key key,
                                      struct profdb_trace_registers registers,
                                      const struct profdb_trace_source *source,
                                      struct profdb_trace_call *call)
{
    struct profdb_trace_site *site = profdb_trace_sites_probe(&recorder->sites, key);
    if (site->key.address)
        locate_call(recorder, site, registers, call);
    if (PROFDB_UNLIKELY(!site->key.address || !is_current(recorder, site))) {
        site =
            profdb_trace_sites_define(&recorder->sites, &recorder->stream, key, registers, source);
        if (!site)
            return false;
        locate_call(recorder, site, registers, call);
    }
    profdb_trace_read_clocks(&recorder->stream);
    return true;
}

static __attribute__((noinline)) bool grow_stack(struct profdb_trace_recorder *recorder)
{
    PROFDB_TRACE_CRITICAL_SECTION();
    struct profdb_trace_stack *stack = &recorder->stack;
    void *calls = profdb_trace_grow(stack->calls, &stack->capacity, sizeof *stack->calls);
    if (calls)
        stack->calls = calls;
    else
        recorder->stream.stopped = true;
    return calls;
}

PROFDB_TRACE_INLINE uint64_t enter(struct profdb_trace_site_key key,
                                   struct profdb_trace_registers registers,
                                   const struct profdb_trace_source *source)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(registers.stack, key.caller);
    if (!recorder)
        return 0;
    struct profdb_trace_stack *stack = &recorder->stack;
    struct profdb_trace_call call;
    uint64_t scope = source ? ++recorder->last_scope : 0;
    if ((stack->depth < stack->capacity || grow_stack(recorder)) &&
        update_stack(recorder, key, registers, source, &call) &&
        profdb_trace_write_enter(&recorder->stream, &call)) {
        call.scope = scope;
        stack->calls[stack->depth] = call;
        PROFDB_TRACE_FENCE();
        stack->depth++;
    }
    profdb_trace_release(recorder);
    return scope;
}

/* Ends the call at `depth`, counted from 1, and any that are still open inside it. */
PROFDB_TRACE_INLINE void leave(struct profdb_trace_recorder *recorder, size_t depth)
{
    profdb_trace_read_clocks(&recorder->stream);
    if (PROFDB_UNLIKELY(depth < recorder->stack.depth))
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

static void set_attribute(struct profdb_trace_site_key key, struct profdb_trace_registers registers,
                          const char *name, enum profdb_trace_value_type type,
                          struct profdb_trace_field value)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(registers.stack, key.caller);
    if (!recorder)
        return;
    /* If the macro ends its function, this may be a tail call, whose caller's frame is gone. */
    if (key.address == key.caller)
        registers.stack--;
    struct profdb_trace_call from;
    if (update_stack(recorder, key, registers, NULL, &from))
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_ATTRIBUTE, {.number = from.site},
                           {.number = from.inlined}, profdb_trace_text_field(name),
                           {.number = type}, value);
    profdb_trace_release(recorder);
}

void profdb_trace_integer(const void *caller, const char *key, uint64_t bits, int positive)
{
    set_attribute(HERE(caller, NULL), PROFDB_TRACE_CALLERS_REGISTERS(), key,
                  positive || !bits ? PROFDB_TRACE_VALUE_POSITIVE : PROFDB_TRACE_VALUE_NEGATIVE,
                  (struct profdb_trace_field){.number = positive ? bits : -bits});
}

void profdb_trace_real(const void *caller, const char *key, double value)
{
    struct profdb_trace_field bits = {0};
    memcpy(&bits.number, &value, sizeof value);
    set_attribute(HERE(caller, NULL), PROFDB_TRACE_CALLERS_REGISTERS(), key,
                  PROFDB_TRACE_VALUE_REAL, bits);
}

void profdb_trace_text(const void *caller, const char *key, const char *text, size_t length)
{
    set_attribute(HERE(caller, NULL), PROFDB_TRACE_CALLERS_REGISTERS(), key,
                  text ? PROFDB_TRACE_VALUE_TEXT : PROFDB_TRACE_VALUE_NULL,
                  (struct profdb_trace_field){text ? length : 0, text});
}
