/* The options `only`, `skip` and `min`: which calls they leave out, and how many.
 *
 *     PROFDB_TRY(profdb_call_filter_judge(&filter, options, name, &verdict));
 *     filter.calls[verdict]++;
 *     PROFDB_TRY(profdb_call_filter_report(&filter, source));
 */
#pragma once

#include "base/intern.h"
#include "import/format.h"

enum profdb_call_verdict {
    PROFDB_VERDICT_KEPT,
    PROFDB_VERDICT_NOT_CHOSEN, /* by `only` */
    PROFDB_VERDICT_SKIPPED,
    PROFDB_VERDICT_TOO_SHORT,
    PROFDB_VERDICTS,
};

/* A zeroed one is ready. */
struct profdb_call_filter {
    int64_t calls[PROFDB_VERDICTS];
    struct profdb_intern matched; /* the patterns that some function has matched */
};

/* What the patterns say of a function. `name` is changed meanwhile, and then put back. */
profdb_error *profdb_call_filter_judge(struct profdb_call_filter *filter,
                                       const struct profdb_import_options *options, char *name,
                                       enum profdb_call_verdict *verdict);

/* Notes with the run what was left out. Fails if that is every call. */
profdb_error *profdb_call_filter_report(const struct profdb_call_filter *filter,
                                        const struct profdb_source *source);
