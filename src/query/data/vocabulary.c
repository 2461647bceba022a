#include "query/data/vocabulary.h"

void profdb_vocabulary_cleanup(struct profdb_vocabulary *vocabulary)
{
    profdb_function_table_cleanup(&vocabulary->functions);
    profdb_intern_cleanup(&vocabulary->keys);
    free(vocabulary->values.items);
}

profdb_error *profdb_vocabulary_add_key(struct profdb_vocabulary *vocabulary,
                                        struct profdb_text key, struct profdb_key_values values)
{
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&vocabulary->keys, key, &index));
    PROFDB_TRY(PROFDB_EXTEND(&vocabulary->values, (size_t)index + 1));
    vocabulary->values.items[index].some_numeric |= values.some_numeric;
    vocabulary->values.items[index].some_text |= values.some_text;
    return NULL;
}

static int compare_functions(const void *left, const void *right, void *functions)
{
    return profdb_function_table_compare(functions, *(const uint32_t *)left,
                                         *(const uint32_t *)right);
}

profdb_error *profdb_vocabulary_put(const struct profdb_vocabulary *vocabulary,
                                    struct profdb_buffer *out)
{
    const struct profdb_function_table *functions = &vocabulary->functions;
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) order = {0};
    for (uint32_t i = 0; i < functions->all.count; i++)
        PROFDB_TRY(PROFDB_PUSH(&order, i));
    PROFDB_SORT_WITH(&order, compare_functions, (void *)functions);
    profdb_message_put_size(out, order.count);
    for (size_t i = 0; i < order.count; i++) {
        struct profdb_identity function = profdb_function_table_get(functions, order.items[i]);
        profdb_message_put_text(out, function.name);
        profdb_message_put_text(out, function.file);
        profdb_message_put_text(out, function.library);
        profdb_message_put(out, function.line);
    }
    profdb_message_put_size(out, vocabulary->values.count);
    for (uint32_t i = 0; i < vocabulary->values.count; i++) {
        profdb_message_put_text(out, profdb_intern_text(&vocabulary->keys, i));
        profdb_message_put(out, vocabulary->values.items[i].some_numeric);
        profdb_message_put(out, vocabulary->values.items[i].some_text);
    }
    return profdb_buffer_check(out);
}

profdb_error *profdb_vocabulary_take(struct profdb_vocabulary *vocabulary,
                                     struct profdb_message *message)
{
    for (size_t left = profdb_message_take_count(message); left; left--) {
        struct profdb_identity function = {.name = profdb_message_take_text(message)};
        function.file = profdb_message_take_text(message);
        function.library = profdb_message_take_text(message);
        function.line = profdb_message_take(message);
        PROFDB_TRY(profdb_function_table_add(&vocabulary->functions, &function, &(uint32_t){0}));
    }
    for (size_t left = profdb_message_take_count(message); left; left--) {
        struct profdb_text key = profdb_message_take_text(message);
        struct profdb_key_values values = {.some_numeric = profdb_message_take(message)};
        values.some_text = profdb_message_take(message);
        PROFDB_TRY(profdb_vocabulary_add_key(vocabulary, key, values));
    }
    return profdb_message_check(message);
}
