#include "base/limits.h"

profdb_error *profdb_name_too_long(void)
{
    return PROFDB_PAST_LIMIT("a name is longer than the limit of %d MB", PROFDB_MAX_NAME >> 20);
}

profdb_error *profdb_attrs_too_long(void)
{
    return PROFDB_PAST_LIMIT("one call's attributes are longer than the limit of %d MB",
                             PROFDB_MAX_ATTRS >> 20);
}

profdb_error *profdb_stack_too_deep(void)
{
    return PROFDB_PAST_LIMIT("a stack is deeper than the limit of %d frames", PROFDB_MAX_DEPTH);
}

profdb_error *profdb_record_too_long(void)
{
    return PROFDB_PAST_LIMIT("a record is longer than the limit of %d MB", PROFDB_MAX_RECORD >> 20);
}
