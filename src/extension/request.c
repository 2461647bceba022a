#include "extension/request.h"

#include "base/buffer.h"
#include "base/number.h"
#include "store/sql.h"

#include "sql/extension.h"

enum kind {
    TEXT,
    COUNT,
    FLAG,
    LEVEL,
    SORT,
    LIST,
};

struct option {
    const char *name;
    size_t offset; /* in struct profdb_request */
    enum kind kind;
    unsigned list; /* which of its lists holds the values */
};

#define QUERY(member, ...)                                                          \
    {                                                                               \
#member, offsetof(struct profdb_request, query.member), .kind = __VA_ARGS__ \
    }
#define DIFF(name, member, type)                                           \
    {                                                                      \
        name, offsetof(struct profdb_request, diff.member), .kind = (type) \
    }

static const struct option known[] = {
    QUERY(run, TEXT),
    QUERY(thread, TEXT),
    QUERY(metric, TEXT),
    QUERY(from, TEXT),
    QUERY(to, TEXT),
    QUERY(under, LIST, .list = 0),
    QUERY(exclude, LIST, .list = 1),
    QUERY(hide, LIST, .list = 2),
    QUERY(split, TEXT),
    QUERY(by, LEVEL),
    QUERY(fold_recursion, FLAG),
    QUERY(flat, FLAG),
    QUERY(buckets, COUNT),
    QUERY(sort, SORT),
    QUERY(min, TEXT),
    QUERY(depth, COUNT),
    QUERY(limit, COUNT),
    DIFF("old", old_run, TEXT),
    DIFF("new", new_run, TEXT),
    DIFF("tree", tree, FLAG),
};

static bool applies(const struct option *option, bool is_diff)
{
    return is_diff || option->offset < offsetof(struct profdb_request, diff);
}

static profdb_error *find_option(struct profdb_text name, bool is_diff, size_t *index)
{
    PROFDB_AUTO(buffer) struct profdb_buffer names = {0};
    for (*index = 0; *index < PROFDB_COUNT(known) && applies(&known[*index], is_diff); ++*index) {
        if (profdb_text_is(name, known[*index].name))
            return NULL;
        profdb_buffer_printf(&names, "%s%s", *index ? ", " : "", known[*index].name);
    }
    PROFDB_TRY(profdb_buffer_check(&names));
    return profdb_error_new(PROFDB_ERROR_USAGE, "there is no option '%.*s'; use %s",
                            PROFDB_SHOW(name), names.data);
}

static profdb_error *wrong_value(const struct option *option)
{
    static const char *const expected[] = {
        [TEXT] = "one string or number",
        [COUNT] = "one whole number",
        [FLAG] = "true or false",
        [LEVEL] = "\"function\", \"file\" or \"library\"",
        [SORT] = "\"total\", \"self\" or \"calls\"",
        [LIST] = "a selector, or a list of them",
    };
    return profdb_error_new(PROFDB_ERROR_USAGE, "option %s takes %s", option->name,
                            expected[option->kind]);
}

/* The value's place among three choices, or -1. */
static int choose(struct profdb_text value, const char *const choices[3])
{
    int index = 2;
    while (index >= 0 && !profdb_text_is(value, choices[index]))
        index--;
    return index;
}

static profdb_error *set_string(struct profdb_request *request, const struct option *option,
                                const char *value, void *member)
{
    PROFDB_TRY(PROFDB_PUSH(&request->strings, NULL));
    const char *copy = PROFDB_LAST(&request->strings) = strdup(value);
    if (!copy)
        return profdb_error_no_memory();
    if (option->kind == TEXT) {
        *(const char **)member = copy;
        return NULL;
    }
    __typeof__(*request->lists) *list = &request->lists[option->list];
    PROFDB_TRY(PROFDB_RESERVE(list, list->count + 2));
    list->items[list->count++] = copy;
    list->items[list->count] = NULL;
    *(const char *const **)member = list->items;
    return NULL;
}

static profdb_error *set_option(struct profdb_request *request, const struct option *option,
                                const char *value)
{
    static const char *const levels[] = {"function", "file", "library"};
    static const char *const sorts[] = {"total", "self", "calls"};
    void *member = (char *)request + option->offset;
    struct profdb_text text = profdb_text_of(value);
    int choice = choose(text, option->kind == LEVEL ? levels : sorts);
    switch (option->kind) {
    case TEXT:
    case LIST:
        return set_string(request, option, value, member);
    case COUNT:
        return profdb_number_integer(text, member) ? NULL : wrong_value(option);
    case FLAG:
        *(bool *)member = profdb_text_is(text, "1");
        return *(bool *)member || profdb_text_is(text, "0") ? NULL : wrong_value(option);
    case LEVEL:
        request->query.by = (enum profdb_level)(PROFDB_BY_FUNCTION + choice);
        break;
    case SORT:
        request->query.sort = (enum profdb_sort)(PROFDB_SORT_TOTAL + choice);
        break;
    }
    return choice < 0 ? wrong_value(option) : NULL;
}

profdb_error *profdb_request_read(struct profdb_request *request, profdb *db, const char *options,
                                  bool is_diff)
{
    request->query.size = sizeof request->query;
    request->diff.size = sizeof request->diff;
    if (!options)
        return NULL;

    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(profdb_sql_prepare(db, profdb_sql_extension_options, &stmt));
    PROFDB_TRY(PROFDB_BIND(db, stmt, profdb_sql_text(profdb_text_of(options))));
    profdb_error *err;
    while (profdb_sql_row(db, stmt, &err)) {
        if (sqlite3_column_type(stmt, 0) != SQLITE_TEXT)
            return profdb_error_new(PROFDB_ERROR_USAGE,
                                    "the options must be a JSON object, such as "
                                    "'{\"run\": 2, \"by\": \"file\"}'");
        size_t index;
        PROFDB_TRY(find_option(profdb_sql_column_text(stmt, 0), is_diff, &index));
        const struct option *option = &known[index];
        if (sqlite3_column_int(stmt, 2) || (sqlite3_column_int(stmt, 3) && option->kind != LIST))
            return wrong_value(option);
        if (sqlite3_column_type(stmt, 1) == SQLITE_NULL)
            continue;
        const char *value = (const char *)sqlite3_column_text(stmt, 1);
        PROFDB_TRY(value ? set_option(request, option, value) : profdb_error_no_memory());
    }
    return err;
}

void profdb_request_cleanup(struct profdb_request *request)
{
    for (size_t i = 0; i < request->strings.count; i++)
        free(request->strings.items[i]);
    free(request->strings.items);
    for (size_t i = 0; i < PROFDB_COUNT(request->lists); i++)
        free(request->lists[i].items);
    *request = (struct profdb_request){0};
}
