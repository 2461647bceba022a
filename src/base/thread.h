/* Starts the library's own threads. They block every signal, so that the program's handlers never
 * run on them. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* Calls `run(context)` on a new thread with `stack_size` bytes of stack. The caller joins it. */
profdb_error *profdb_thread_start(void *(*run)(void *), void *context, size_t stack_size,
                                  pthread_t *thread);
