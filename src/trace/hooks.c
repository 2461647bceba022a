/* What traced programs call: the compiler's hooks, and the functions behind the macros. */
#include "trace/calibration.h"
#include "trace/fibers.h"
#include "trace/thread.h"

#include <profdb/trace.h>

#define HERE(caller, callee) \
    ((struct profdb_trace_site_key){__builtin_return_address(0), caller, callee})

/* A scope's number has its site's id above a count, so that its end can name the site. */
enum {
    SCOPE_COUNT_BITS = 32
};

/* Whether the site's library is still loaded. It must be if the innermost open call is in it. */
static bool is_current(const struct profdb_trace_recorder *recorder,
                       const struct profdb_trace_site *site)
{
    const struct profdb_trace_stack *stack = &recorder->stack;
    return site->module == PROFDB_TRACE_PROGRAM ||
           (stack->depth && stack->calls[stack->depth - 1].module == site->module) ||
           profdb_trace_module_contains(&recorder->sites.modules.items[site->module],
                                        site->key.address);
}

static bool grow_stack(struct profdb_trace_recorder *recorder)
{
    PROFDB_TRACE_PAUSE(&recorder->stream);
    struct profdb_trace_stack *stack = &recorder->stack;
    void *calls = profdb_trace_grow(stack->calls, &stack->capacity, sizeof *stack->calls);
    if (calls)
        stack->calls = calls;
    else
        recorder->stream.stopped = true;
    return calls;
}

/* The slow path of next_call. It switches to the stack that the site is running on, and ends the
 * calls there that turn out to be over. */
__attribute__((noinline)) static struct profdb_trace_call *
find_place(struct profdb_trace_recorder *recorder, struct profdb_trace_site *site,
           const struct profdb_trace_site_key *key, struct profdb_trace_registers registers,
           const struct profdb_trace_source *source)
{
    struct profdb_trace_stack *stack = &recorder->stack;
    if (recorder->stream.wants_costs)
        profdb_trace_calibrate(recorder);
    if (!site->key.address || !is_current(recorder, site))
        site =
            profdb_trace_sites_define(&recorder->sites, &recorder->stream, *key, registers, source);
    if (!site)
        return NULL;
    profdb_trace_slot slot = profdb_trace_site_slot(site, registers);
    if (!profdb_trace_within(stack->bounds, registers.stack - 1) ||
        !profdb_trace_within(stack->bounds, slot))
        profdb_trace_fibers_follow(recorder, registers.stack - 1, slot);
    struct profdb_trace_call call;
    size_t depth = profdb_trace_stack_locate(stack, site, registers, &call);
    if (depth < stack->depth) {
        profdb_trace_read_clocks(&recorder->stream);
        profdb_trace_unwind(recorder, depth);
    }
    if (stack->depth == stack->capacity && !grow_stack(recorder))
        return NULL;
    stack->calls[depth] = call;
    return &stack->calls[depth];
}

/* Brings the stack up to date for a call or an attribute, and describes that just above the open
 * calls. NULL once the recording has stopped. */
PROFDB_TRACE_INLINE struct profdb_trace_call *next_call(struct profdb_trace_recorder *recorder,
                                                        struct profdb_trace_site_key key,
                                                        struct profdb_trace_registers registers,
                                                        const struct profdb_trace_source *source)
{
    struct profdb_trace_stack *stack = &recorder->stack;
    struct profdb_trace_site *site = profdb_trace_sites_probe(&recorder->sites, key);
    profdb_trace_slot slot = profdb_trace_site_slot(site, registers);
    if (PROFDB_UNLIKELY(!profdb_trace_stack_continues(stack, site, slot) ||
                        stack->depth == stack->capacity || recorder->stream.wants_costs ||
                        registers.stack <= stack->bounds.bottom ||
                        (site->module != PROFDB_TRACE_PROGRAM &&
                         site->module != stack->calls[stack->depth - 1].module))) {
        const struct profdb_trace_site_key copy = key;
        return find_place(recorder, site, &copy, registers, source);
    }
    struct profdb_trace_call *call = &stack->calls[stack->depth];
    *call = (struct profdb_trace_call){key,
                                       registers.stack,
                                       slot,
                                       0,
                                       site->id,
                                       site->module,
                                       site->frame.below,
                                       site->frame.base == PROFDB_TRACE_FROM_FRAME,
                                       site->inlined,
                                       false};
    return call;
}

PROFDB_TRACE_INLINE uint64_t enter(struct profdb_trace_site_key key,
                                   struct profdb_trace_registers registers,
                                   const struct profdb_trace_source *source)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(registers.stack, key.caller);
    if (!recorder)
        return 0;
    uint64_t scope = 0;
    struct profdb_trace_call *call = next_call(recorder, key, registers, source);
    if (call) {
        if (source)
            scope = call->scope = (uint64_t)call->site << SCOPE_COUNT_BITS | ++recorder->scopes;
        profdb_trace_read_clocks(&recorder->stream);
        uint8_t *at = profdb_trace_record(
            &recorder->stream, call->inlined ? PROFDB_TRACE_ENTER_INLINE : PROFDB_TRACE_ENTER,
            PROFDB_VARINT_MAX);
        if (at) {
            profdb_trace_commit(&recorder->stream, profdb_trace_put_short(at, call->site));
            PROFDB_TRACE_FENCE();
            recorder->stack.depth++;
        }
    }
    profdb_trace_release(recorder);
    return scope;
}

/* Gives the recorder for the end of a call, with the stack that the call is on. */
PROFDB_TRACE_INLINE struct profdb_trace_recorder *acquire_to_leave(profdb_trace_slot pointer,
                                                                   const void *caller)
{
    struct profdb_trace_recorder *recorder = profdb_trace_acquire(pointer, caller);
    /* After a tail call, the stack pointer may be just above its stack. */
    if (recorder && PROFDB_UNLIKELY(!profdb_trace_within(recorder->stack.bounds, pointer - 1)))
        profdb_trace_fibers_follow(recorder, pointer - 1, pointer - 1);
    return recorder;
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
    bool frame_gone = __builtin_return_address(0) == caller;
    struct profdb_trace_recorder *recorder = acquire_to_leave(pointer, frame_gone ? NULL : caller);
    if (!recorder)
        return;
    const struct profdb_trace_stack *stack = &recorder->stack;
    size_t depth = stack->depth;
    if (PROFDB_UNLIKELY(!depth || stack->calls[depth - 1].key.callee != function ||
                        (stack->calls[depth - 1].pointer != pointer &&
                         stack->calls[depth - 1].slot != pointer - 1)))
        depth = profdb_trace_stack_find_exit(stack, function, frame_gone, pointer);
    if (depth)
        leave(recorder, depth);
    profdb_trace_release(recorder);
}

/* NOLINTEND(bugprone-reserved-identifier) */

static __attribute__((alias("__cyg_profile_func_enter"), nothrow)) void enter_hook(void *, void *);
static __attribute__((alias("__cyg_profile_func_exit"), nothrow)) void exit_hook(void *, void *);
const struct profdb_trace_hooks profdb_trace_hooks = {enter_hook, exit_hook};

uint64_t profdb_trace_begin(const void *caller, const char *name, const char *signature,
                            const char *file, unsigned line)
{
    return enter(HERE(caller, name), PROFDB_TRACE_CALLERS_REGISTERS(),
                 &(struct profdb_trace_source){signature, file, line});
}

void profdb_trace_end(const uint64_t *scope)
{
    struct profdb_trace_recorder *recorder =
        *scope ? acquire_to_leave(PROFDB_TRACE_CALLERS_STACK(), NULL) : NULL;
    if (!recorder)
        return;
    size_t depth = recorder->stack.depth;
    while (depth && recorder->stack.calls[depth - 1].scope != *scope)
        depth--;
    if (depth)
        leave(recorder, depth);
    else
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_LATE_END,
                           {.number = *scope >> SCOPE_COUNT_BITS});
    profdb_trace_release(recorder);
}

static void set_attribute(struct profdb_trace_site_key key, struct profdb_trace_registers registers,
                          const char *name, enum profdb_trace_value_type type,
                          struct profdb_trace_field value)
{
    /* If the macro ends its function, this may be a tail call, whose caller's frame is gone. */
    bool frame_gone = key.address == key.caller;
    struct profdb_trace_recorder *recorder =
        profdb_trace_acquire(registers.stack, frame_gone ? NULL : key.caller);
    if (!recorder)
        return;
    if (frame_gone)
        registers.stack--;
    const struct profdb_trace_call *from = next_call(recorder, key, registers, NULL);
    if (from) {
        profdb_trace_read_clocks(&recorder->stream);
        PROFDB_TRACE_WRITE(&recorder->stream, PROFDB_TRACE_ATTRIBUTE, {.number = from->site},
                           {.number = from->inlined}, profdb_trace_text_field(name),
                           {.number = type}, value);
    }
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
