/* Following a thread from one machine stack to another.
 *
 *     if (!profdb_trace_within(recorder->stack.bounds, pointer))
 *         profdb_trace_fibers_follow(recorder, pointer, slot);
 *
 * A fiber is any stack but a thread's own and its signal stack. The open calls of a suspended fiber
 * wait in a table of the whole process, by address, since another thread may resume it.
 *
 * swapcontext says when it switches, and gives a fiber's bounds. Any other switch
 * shows only in the stack pointer of the next event, and such a fiber's bounds are the addresses
 * that it has been seen to use. The unwinder is not asked for them, since many fiber libraries end
 * their stacks with an address that would crash it.
 */
#pragma once

#include "trace/recorder.h"

/* Makes the stack that holds a running function's frame the recorder's, unless that is the signal
 * stack. The frame reaches from `pointer` up to `slot`. */
void profdb_trace_fibers_follow(struct profdb_trace_recorder *recorder, profdb_trace_slot pointer,
                                profdb_trace_slot slot);

/* Notes a switch to a context that is about to happen. `pointer` and `target` are the words below
 * the stack pointers of now and of then. `bounds` are those that the context states, which mean
 * nothing unless makecontext was given them. */
void profdb_trace_fibers_switch(struct profdb_trace_recorder *recorder, profdb_trace_slot pointer,
                                profdb_trace_slot target, struct profdb_trace_bounds bounds);

/* Returns to the thread's own stack, as the thread ends. Call it in a critical section. */
void profdb_trace_fibers_leave(struct profdb_trace_recorder *recorder);

void profdb_trace_fibers_after_fork(void);
void profdb_trace_fibers_free(void);
