/* Imports batches of orders from three sources, and is slower than it should be.
 * docs/guide.md finds out why. */
#include <profdb/trace.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCHES = 36,
    LARGEST_BATCH = 8000,
    LINE_SIZE = 16
};

static char lines[LARGEST_BATCH][LINE_SIZE];
static long orders[LARGEST_BATCH];

/* Stands in for the network: each order arrives as a line that holds its number. */
static void download(const char *source, long count)
{
    PROFDB_TRACE_FUNCTION();
    for (long i = 0; i < count; i++) {
        long number = strcmp(source, "warehouse") == 0 ? i : random() % 1000000;
        snprintf(lines[i], LINE_SIZE, "%d", (int)number);
    }
}

static void parse(long count)
{
    PROFDB_TRACE_FUNCTION();
    for (long i = 0; i < count; i++)
        orders[i] = strtol(lines[i], NULL, 10);
}

static void swap(long *a, long *b)
{
    long kept = *a;
    *a = *b;
    *b = kept;
}

static void quicksort(long *items, long count)
{
    while (count > 1) {
        long pivot = 0;
        swap(&items[0], &items[pivot]);
        long smaller = 0;
        for (long i = 1; i < count; i++)
            if (items[i] < items[0])
                swap(&items[++smaller], &items[i]);
        swap(&items[0], &items[smaller]);
        quicksort(items, smaller);
        items += smaller + 1;
        count -= smaller + 1;
    }
}

static void sort(long *items, long count)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_INTEGER("count", count);
    quicksort(items, count);
}

/* Returns the batch's median order number. */
static long import_batch(const char *source, long count)
{
    PROFDB_TRACE_FUNCTION();
    PROFDB_TRACE_TEXT("source", source);
    download(source, count);
    parse(count);
    sort(orders, count);
    return orders[count / 2];
}

static void summarize(long *medians, long count)
{
    PROFDB_TRACE_FUNCTION();
    sort(medians, count);
    printf("%ld batches, median order %ld\n", count, medians[count / 2]);
}

int main(void)
{
    PROFDB_TRACE_FUNCTION();
    const char *const sources[] = {"web", "phone", "warehouse"};
    long medians[BATCHES];
    for (int i = 0; i < BATCHES; i++)
        medians[i] = import_batch(sources[i % 3], LARGEST_BATCH >> (i % 4));
    summarize(medians, BATCHES);
    return 0;
}
