#include "query/question/template_families.h"

#include "base/template_names.h"

void profdb_template_families_cleanup(struct profdb_template_families *families)
{
    profdb_function_table_cleanup(&families->table);
    free(families->of_function);
}

static void keep_shared(struct profdb_identity *place, const struct profdb_identity *member)
{
    if (!profdb_text_equal(place->file, member->file))
        place->file = (struct profdb_text){0};
    if (!profdb_text_equal(place->library, member->library))
        place->library = (struct profdb_text){0};
    if (place->line != member->line || !place->file.length)
        place->line = 0;
}

profdb_error *profdb_template_families_find(const struct profdb_function_table *functions,
                                            struct profdb_template_families *families)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    PROFDB_AUTO(intern) struct profdb_intern names = {0};
    PROFDB_AUTO(array) PROFDB_ARRAY(struct profdb_identity) places = {0}; /* for each of `names` */
    PROFDB_TRY(PROFDB_RESERVE(&places, 1));
    PROFDB_TRY(PROFDB_ALLOCATE(families->of_function, functions->all.count));
    for (uint32_t i = 0; i < functions->all.count; i++) {
        struct profdb_identity member = profdb_function_table_get(functions, i);
        uint32_t *number = &families->of_function[i];
        profdb_buffer_set(&name, member.name);
        profdb_name_drop_template_arguments(&name);
        PROFDB_TRY(profdb_buffer_check(&name));
        *number = PROFDB_NONE;
        if (name.length == member.name.length && !profdb_text_contains(member.name, "<>"))
            continue;
        PROFDB_TRY(profdb_intern_add(&names, profdb_buffer_text(&name), number));
        if (*number == places.count)
            PROFDB_TRY(PROFDB_PUSH(&places, member));
        keep_shared(&places.items[*number], &member);
    }
    for (uint32_t i = 0; i < functions->all.count; i++) {
        uint32_t *number = &families->of_function[i];
        struct profdb_identity identity = profdb_function_table_get(functions, i);
        if (*number < profdb_intern_count(&names)) {
            identity = places.items[*number];
            identity.name = profdb_intern_text(&names, *number);
        }
        PROFDB_TRY(profdb_function_table_add(&families->table, &identity, number));
    }
    return NULL;
}
