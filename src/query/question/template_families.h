/* The functions of a question under `merge_templates`: one for each family of names that differ
 * only in template arguments, and each other function as it is. */
#pragma once

#include "base/identity.h"

struct profdb_template_families {
    struct profdb_function_table table;
    uint32_t *of_function; /* the family of each of the original functions */
};

/* Fills a zeroed struct. A family has the file, line and library that its members share. */
profdb_error *profdb_template_families_find(const struct profdb_function_table *functions,
                                            struct profdb_template_families *families);
void profdb_template_families_cleanup(struct profdb_template_families *families);
