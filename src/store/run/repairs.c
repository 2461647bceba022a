#include "store/run/repairs.h"

profdb_error *profdb_repairs_count(struct profdb_repairs *repairs, const char *what, int64_t count,
                                   bool routine)
{
    if (!count)
        return NULL;
    uint32_t id;
    PROFDB_TRY(profdb_intern_add(&repairs->descriptions, profdb_text_of(what), &id));
    PROFDB_TRY(PROFDB_EXTEND(&repairs->all, (size_t)id + 1));
    struct profdb_repair *repair = &repairs->all.items[id];
    repair->routine = routine;
    if (__builtin_add_overflow(repair->count, count, &repair->count))
        repair->count = INT64_MAX;
    return NULL;
}

profdb_error *profdb_repairs_add(struct profdb_repairs *repairs, const char *what, int64_t count)
{
    if (!count || !repairs->strict)
        return profdb_repairs_count(repairs, what, count, false);
    struct profdb_text fault = profdb_text_of(what), remedy;
    profdb_text_split(fault, ": ", &fault, &remedy);
    return PROFDB_BAD_INPUT("%.*s; import without `strict` to repair it", (int)fault.length,
                            fault.data);
}
