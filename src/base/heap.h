/* A binary heap in an array. `precedes(a, b)` says whether item a belongs nearer the top than b.
 *
 *     PROFDB_TRY(PROFDB_PUSH(&queue, task));
 *     PROFDB_HEAP_SIFT_UP(queue.items, queue.count - 1, is_sooner);
 *     queue.items[0] = later_task;
 *     PROFDB_HEAP_SIFT_DOWN(queue.items, queue.count, 0, is_sooner);
 *
 * These are macros so that the comparison is inlined: the spool makes one for every event.
 */
#pragma once

#include <stddef.h>

/* Moves the item at `place` up to where it belongs. */
#define PROFDB_HEAP_SIFT_UP(items, place, precedes)                                 \
    do {                                                                            \
        __typeof__(*(items)) *heap_ = (items);                                      \
        size_t at_ = (place);                                                       \
        __typeof__(*heap_) moving_ = heap_[at_];                                    \
        for (; at_ && precedes(moving_, heap_[(at_ - 1) / 2]); at_ = (at_ - 1) / 2) \
            heap_[at_] = heap_[(at_ - 1) / 2];                                      \
        heap_[at_] = moving_;                                                       \
    } while (0)

/* Moves the item at `place` down to where it belongs. */
#define PROFDB_HEAP_SIFT_DOWN(items, count, place, precedes)                             \
    do {                                                                                 \
        __typeof__(*(items)) *heap_ = (items);                                           \
        size_t at_ = (place), count_ = (count);                                          \
        __typeof__(*heap_) moving_ = heap_[at_];                                         \
        for (size_t child_; (child_ = 2 * at_ + 1) < count_; at_ = child_) {             \
            child_ += child_ + 1 < count_ && precedes(heap_[child_ + 1], heap_[child_]); \
            if (!precedes(heap_[child_], moving_))                                       \
                break;                                                                   \
            heap_[at_] = heap_[child_];                                                  \
        }                                                                                \
        heap_[at_] = moving_;                                                            \
    } while (0)
