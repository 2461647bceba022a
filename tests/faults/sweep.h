/* Runs one action again and again, each time with a fault at a later point. Each time it must
 * either fail, for the true reason and leaving everything as it was, or do exactly what it does
 * without a fault. It may leak no memory, thread, descriptor, statement, lock or file.
 *
 *     sweep(fixture, (struct action){"check", check, .mode = PROFDB_READ});
 */
#pragma once

#include "faults/inject.h"
#include "faults/scene.h"

struct action {
    const char *name;
    profdb_error *(*run)(profdb *db, const void *context, FILE *out);
    const void *context;
    enum profdb_mode mode;
    bool opens;       /* opening and closing the database meet faults too */
    const char *file; /* one that it makes, which must appear whole or not at all */
    int64_t sample;   /* how many faults of each kind are enough; 0 is the usual */
    bool exhaustive;  /* every single fault is tried, even in the ordinary suite */
};

/* Closes the fixture's handle, and leaves its database as it was, or absent if it was. */
void sweep(struct fixture *fixture, struct action action);

/* A group teardown, which prints how many faults of each kind struck. */
int print_fault_counts(void **state);
