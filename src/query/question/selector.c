#include "query/question/selector.h"

void profdb_alternatives_cleanup(struct profdb_alternatives *alternatives)
{
    for (size_t i = 0; i < alternatives->count; i++) {
        free(alternatives->items[i].named);
        free(alternatives->items[i].admits);
        free(alternatives->items[i].conditions.items);
    }
    free(alternatives->items);
    *alternatives = (struct profdb_alternatives){0};
}

void profdb_selector_free(struct profdb_selector *selector)
{
    if (!selector)
        return;
    for (size_t i = 0; i < selector->conditions.count; i++)
        profdb_condition_cleanup(&selector->conditions.items[i]);
    free(selector->conditions.items);
    profdb_alternatives_cleanup(&selector->alternatives);
    free(selector->named);
    free(selector->admits);
    free(selector);
}

bool profdb_selector_matches_call(struct profdb_selector *selector,
                                  const struct profdb_frame *frame)
{
    for (size_t i = 0; i < selector->alternatives.count; i++) {
        const struct profdb_alternative *alternative = &selector->alternatives.items[i];
        bool matches = alternative->admits[frame->function];
        for (size_t j = 0; matches && j < alternative->conditions.count; j++) {
            struct profdb_condition *condition =
                &selector->conditions.items[alternative->conditions.items[j]];
            matches = (frame->described || condition->key.own_holders) &&
                      profdb_condition_is_met(condition, frame);
        }
        if (matches)
            return true;
    }
    return false;
}

profdb_error *profdb_selector_check(const struct profdb_selector *selector)
{
    for (size_t i = 0; i < selector->conditions.count; i++)
        PROFDB_TRY(profdb_condition_check(&selector->conditions.items[i]));
    return NULL;
}
