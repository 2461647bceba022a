/* The table of suspended fibers, and the choice of the stack that an event is on. */
#include "trace/fibers.h"

#include <sys/param.h>

enum {
    /* A frame this near to what a fiber has used is taken to be that fiber's. */
    NEAR_BYTES = 8192,
    /* A context's stack pointer is at most this far below that of the code which saved it. */
    SAVING_BYTES = 256,
    LARGEST_STACK_BYTES = 1 << 30,
};

/* In order of address, without overlaps. A running fiber's entry stays, without its calls, so that
 * a switch moves no other entries. */
static struct {
    pthread_mutex_t lock;
    struct profdb_trace_stack *items;
    size_t count;
    size_t capacity;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* ---- The table ---- */

/* The index of the first entry that ends above the address. */
static size_t first_above(profdb_trace_slot address)
{
    size_t low = 0;
    for (size_t high = table.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uintptr_t)table.items[middle].bounds.top > (uintptr_t)address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct profdb_trace_stack *entry_holding(profdb_trace_slot address)
{
    size_t index = first_above(address);
    return index < table.count && profdb_trace_within(table.items[index].bounds, address)
               ? &table.items[index]
               : NULL;
}

static bool is_near(const struct profdb_trace_stack *stack, profdb_trace_slot address)
{
    return stack->fiber && !stack->bounds_stated &&
           (uintptr_t)address + NEAR_BYTES >= (uintptr_t)stack->bounds.bottom &&
           (uintptr_t)address < (uintptr_t)stack->bounds.top + NEAR_BYTES;
}

/* Stacks grow down, so the one above the address is the likelier. */
static struct profdb_trace_stack *entry_near(profdb_trace_slot address)
{
    size_t index = first_above(address);
    if (index < table.count && is_near(&table.items[index], address))
        return &table.items[index];
    return index && is_near(&table.items[index - 1], address) ? &table.items[index - 1] : NULL;
}

static struct profdb_trace_stack take(struct profdb_trace_stack *entry)
{
    struct profdb_trace_stack taken = *entry;
    entry->calls = NULL;
    entry->depth = entry->capacity = 0;
    return taken;
}

static bool make_room(void)
{
    if (table.count < table.capacity)
        return true;
    void *items = profdb_trace_grow(table.items, &table.capacity, sizeof *table.items);
    table.items = items ? items : table.items;
    return items;
}

/* Keeps the fiber if it has open calls. Entries that it overlaps are its own old one, or those of
 * fibers that were abandoned and whose memory it has reused. */
static void suspend(const struct profdb_trace_stack *fiber)
{
    size_t first = first_above(fiber->bounds.bottom), end = first;
    for (; end < table.count &&
           (uintptr_t)table.items[end].bounds.bottom < (uintptr_t)fiber->bounds.top;
         end++)
        profdb_trace_stack_free(&table.items[end]);
    size_t kept = fiber->depth && make_room();
    if (first + kept != end)
        memmove(table.items + first + kept, table.items + end,
                (table.count - end) * sizeof *table.items);
    table.count = table.count - (end - first) + kept;
    if (kept)
        table.items[first] = *fiber;
    else
        profdb_trace_stack_free(fiber);
}

/* Another thread may have been changing the table, and is not in the child to finish. */
void profdb_trace_fibers_after_fork(void)
{
    if (pthread_mutex_trylock(&table.lock)) {
        table.items = NULL;
        table.count = table.capacity = 0;
    } else {
        pthread_mutex_unlock(&table.lock);
    }
    pthread_mutex_init(&table.lock, NULL);
}

void profdb_trace_fibers_free(void)
{
    for (size_t i = 0; i < table.count; i++)
        profdb_trace_stack_free(&table.items[i]);
    profdb_trace_free(table.items, table.capacity * sizeof *table.items);
}

/* ---- Switching ---- */

static struct profdb_trace_stack new_fiber(struct profdb_trace_bounds bounds, bool stated)
{
    return (struct profdb_trace_stack){
        .bounds = bounds, .bounds_stated = stated, .fiber = profdb_trace_file_next_id()};
}

/* An entry without calls is of a fiber that another thread has left, and has had no event since. */
static struct profdb_trace_stack resume(struct profdb_trace_stack *entry)
{
    return entry->depth ? take(entry) : new_fiber(entry->bounds, entry->bounds_stated);
}

/* Call it with the table locked. The switch has the time that was last read. */
static void switch_to(struct profdb_trace_recorder *recorder, struct profdb_trace_stack next)
{
    if (recorder->stack.fiber)
        suspend(&recorder->stack);
    else
        recorder->own = recorder->stack;
    recorder->stack = next;
    recorder->has_switched = true;
    profdb_trace_announce_stack(recorder, 0);
}

static void widen(struct profdb_trace_stack *stack, struct profdb_trace_bounds frame)
{
    if (!stack->fiber || stack->bounds_stated)
        return;
    if ((uintptr_t)frame.bottom < (uintptr_t)stack->bounds.bottom)
        stack->bounds.bottom = frame.bottom;
    if ((uintptr_t)frame.top > (uintptr_t)stack->bounds.top)
        stack->bounds.top = frame.top;
}

/* Gives the stack that holds the frame, unless that is the running one. A fiber's stack may be an
 * array on the thread's own, so the table comes first. */
static bool find_other_stack(struct profdb_trace_recorder *recorder,
                             struct profdb_trace_bounds frame, profdb_trace_slot slot,
                             struct profdb_trace_stack *found)
{
    struct profdb_trace_stack *running = &recorder->stack;
    if (running->fiber && profdb_trace_within(running->bounds, frame.bottom))
        return false;
    struct profdb_trace_stack *entry = entry_holding(frame.bottom);
    /* The main thread's stack may grow further once the program has raised its limit. */
    if (!entry && !running->fiber)
        running->bounds = recorder->own.bounds = profdb_trace_thread_bounds();
    if (!entry && profdb_trace_within(recorder->own.bounds, frame.bottom)) {
        *found = recorder->own;
        return running->fiber;
    }
    if (!entry && is_near(running, slot))
        return false;
    entry = entry ? entry : entry_near(slot);
    *found = entry ? resume(entry) : new_fiber(frame, false);
    return true;
}

static struct profdb_trace_bounds frame_between(profdb_trace_slot pointer, profdb_trace_slot slot)
{
    return (struct profdb_trace_bounds){pointer, slot + 1};
}

void profdb_trace_fibers_follow(struct profdb_trace_recorder *recorder, profdb_trace_slot pointer,
                                profdb_trace_slot slot)
{
    struct profdb_trace_bounds signal_stack;
    if (recorder->of_handler || profdb_trace_on_signal_stack(&signal_stack))
        return;
    PROFDB_TRACE_PAUSE(&recorder->stream);
    PROFDB_TRACE_LOCKED(&table.lock);
    struct profdb_trace_stack next;
    if (find_other_stack(recorder, frame_between(pointer, slot), slot, &next)) {
        /* The switch came at some time since the last event. That time goes to a fiber with open
         * calls, rather than to the thread's own stack, which mostly holds just the scheduler. */
        if (!next.depth || (recorder->stack.fiber && recorder->stack.depth))
            profdb_trace_read_clocks(&recorder->stream);
        switch_to(recorder, next);
    }
    widen(&recorder->stack, frame_between(pointer, slot));
}

static bool is_plausible(struct profdb_trace_bounds bounds, profdb_trace_slot target)
{
    return profdb_trace_within(bounds, target) &&
           (uintptr_t)bounds.top - (uintptr_t)bounds.bottom <= LARGEST_STACK_BYTES;
}

static bool was_saved_on(const struct profdb_trace_stack *stack, profdb_trace_slot target)
{
    return (uintptr_t)stack->suspended_at - (uintptr_t)target <= SAVING_BYTES;
}

/* Whether the context continues the fiber, and is not a new one in the same memory. */
static bool continues(const struct profdb_trace_stack *fiber, profdb_trace_slot target)
{
    return fiber && fiber->depth && (uintptr_t)target <= (uintptr_t)fiber->calls[0].pointer;
}

void profdb_trace_fibers_switch(struct profdb_trace_recorder *recorder, profdb_trace_slot pointer,
                                profdb_trace_slot target, struct profdb_trace_bounds bounds)
{
    if (recorder->of_handler)
        return;
    if (!profdb_trace_within(recorder->stack.bounds, pointer))
        profdb_trace_fibers_follow(recorder, pointer, pointer);
    profdb_trace_read_clocks(&recorder->stream);
    PROFDB_TRACE_PAUSE(&recorder->stream);
    PROFDB_TRACE_LOCKED(&table.lock);
    struct profdb_trace_stack *running = &recorder->stack, *entry = entry_holding(target), next;
    running->suspended_at = pointer;
    if (was_saved_on(running, target) ||
        (running->fiber && profdb_trace_within(running->bounds, target)))
        return;
    if (running->fiber && was_saved_on(&recorder->own, target)) {
        switch_to(recorder, recorder->own);
    } else if (is_plausible(bounds, target)) {
        next = continues(entry, target) ? take(entry) : new_fiber(bounds, true);
        next.bounds = bounds;
        next.bounds_stated = true;
        switch_to(recorder, next);
    } else if (find_other_stack(recorder, frame_between(target, target), target, &next)) {
        switch_to(recorder, next);
    }
}

void profdb_trace_fibers_leave(struct profdb_trace_recorder *recorder)
{
    PROFDB_TRACE_LOCKED(&table.lock);
    if (recorder->stack.fiber)
        switch_to(recorder, recorder->own);
}
