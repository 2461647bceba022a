/* An allocator with a free list for each size, under random requests. Sizes are attributes. */
#include "timed.h"

#include <profdb/trace.h>
#include <string.h>

enum {
    GRAIN = 16,
    CLASSES = 32,
    LIVE = 4096,
    REQUESTS = 300000,
};

static char heap[LIVE * CLASSES * GRAIN * 4];
static size_t used;
static void *free_lists[CLASSES];

CALLED size_t class_of(size_t size)
{
    return (size - 1) / GRAIN;
}

CALLED void *allocate(size_t size)
{
    PROFDB_TRACE_INTEGER("size", size);
    size_t class = class_of(size);
    void *block = free_lists[class];
    if (block) {
        memcpy(&free_lists[class], block, sizeof block);
    } else {
        block = heap + used;
        used += (class + 1) * GRAIN;
    }
    return memset(block, 0, size);
}

CALLED void release(void *block, size_t size)
{
    size_t class = class_of(size);
    memcpy(block, &free_lists[class], sizeof block);
    free_lists[class] = block;
}

CALLED void run(void)
{
    static void *blocks[LIVE];
    static size_t sizes[LIVE];
    unsigned long random = 1;
    for (int i = 0; i < REQUESTS; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        size_t slot = (random >> 33) % LIVE;
        if (blocks[slot])
            release(blocks[slot], sizes[slot]);
        sizes[slot] = 1 + (random >> 50) % ((size_t)CLASSES * GRAIN);
        blocks[slot] = allocate(sizes[slot]);
    }
}
