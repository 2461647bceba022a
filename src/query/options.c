/* The table of a query's options.
 *
 * An option is a member of struct profdb_query and a row here. The row gives it to
 * profdb_query_set, the SQLite extension, and the command line with its help and completion.
 */
#include "query/options.h"

#include "base/array.h"
#include "base/characters.h"
#include "base/number.h"

#include <inttypes.h>

/* Groups of the reports that take an option. "export" and "report" are the exports and the page. */
#define TREES "tree callers export report"
#define PROFILES TREES " top graph"
#define OF_COSTS PROFILES " breakdown calls backtrace history diff explain growth repeats"
#define EVERY OF_COSTS " timeline"
#define SORTED "breakdown top tree callers graph calls diff"

#define SORT_HELP "the order of rows, largest first"

#define MEMBER(name) offsetof(struct profdb_query, name)
#define TEXT PROFDB_OPTION_TEXT
#define LIST PROFDB_OPTION_LIST
#define COUNT PROFDB_OPTION_COUNT
#define FLAG PROFDB_OPTION_FLAG
#define CHOICE PROFDB_OPTION_CHOICE

/* Help lists them in this order. */
// clang-format off
static const struct row {
    size_t member;
    const char *reports;
    struct profdb_option option;
    unsigned first_choice; /* the enum's value for the first word of a choice */
    /* If it has a name, only the first of the reports takes `option`, and the rest take this. */
    struct profdb_option narrower;
} table[] = {
    {MEMBER(selector), EVERY, .option =
     {"selector", TEXT, "SELECTOR", "the calls to report on", .is_argument = true}},
    {MEMBER(key), "breakdown growth", .option =
     {"key", TEXT, "KEY", "what to group the calls by", .is_argument = true}},
    {MEMBER(more_keys), "breakdown", .option =
     {"more_keys", LIST, "KEY", "what else to group them by", .is_argument = true}},
    {MEMBER(old_run), "diff", .option =
     {"old", TEXT, "RUN", "the old side", .is_argument = true}},
    {MEMBER(new_run), "diff", .option =
     {"new", TEXT, "RUN", "the new side", .is_argument = true}},
    {MEMBER(old_selector), "diff", .option =
     {"old_selector", TEXT, "SELECTOR", "compare these calls of the same runs", .word = "old"}},
    {MEMBER(new_selector), "diff", .option =
     {"new_selector", TEXT, "SELECTOR", "with these, by their cost for each call", .word = "new"}},
    {MEMBER(within), "repeats", .option =
     {"within", TEXT, "SELECTOR", .help = "start afresh in each matching call"}},
    {MEMBER(flat), "callers", .option =
     {"flat", FLAG, .help = "list each ancestor once, instead of the tree"}},
    {MEMBER(buckets), "breakdown timeline", .option =
     {"buckets", COUNT, "N", .help = "group numbers, or times, into at most this many ranges"}},
    {MEMBER(tree), "diff", .option =
     {"tree", FLAG, .help = "compare the trees, node by node"}},
    {MEMBER(fail_above), "diff", .option =
     {"fail_above", TEXT, "PERCENT", .help = "exit with 3 on growth of more than this, such as 10%"}},
    {MEMBER(noise), "diff", .option =
     {"noise", TEXT, "COST",
      .help = "smaller growth never fails, such as 5ms; by default 1% of the old selection"}},

    {MEMBER(by), PROFILES " diff growth", .option =
     {"by", CHOICE, "function|file|library", .help = "what a row stands for"}},
    {MEMBER(under), EVERY, .option =
     {"under", LIST, "SELECTOR", .help = "select only calls at or beneath a match"}},
    {MEMBER(exclude), EVERY, .option =
     {"exclude", LIST, "SELECTOR", .help = "drop matching calls and all beneath them"}},
    {MEMBER(hide), EVERY, .option =
     {"hide", LIST, "SELECTOR", .help = "drop matching frames; their cost goes to the caller"}},
    {MEMBER(fold_recursion), TREES " top diff", .option =
     {"fold_recursion", FLAG, .help = "merge a recursive call into the outer call's row"}},
    {MEMBER(split), PROFILES " diff", .option =
     {"split", TEXT, "KEY", .help = "a row for each value of this attribute"}},
    {MEMBER(merge_templates), "top tree callers graph breakdown diff growth export", .option =
     {"merge_templates", FLAG, .help = "one row for names that differ only in template arguments"}},

    {MEMBER(run), EVERY " runs threads", .option =
     {"run", TEXT, "RUN",
      .help = "ids (7, 1,4 or 3..9), a name, a label (KEY=VALUE), 'latest' or 'all'; join with 'and'"}},
    {MEMBER(last), EVERY " runs threads", .option =
     {"last", COUNT, "N", .help = "keep the latest N of the runs; in a diff, of the old side"}},
    {MEMBER(thread), EVERY, .option =
     {"thread", TEXT, "THREAD", .help = "a thread's name or id, or 'async'"}},
    {MEMBER(metric), EVERY, .option =
     {"metric", TEXT, "METRIC", .help = "what to measure, instead of the run's first metric"}},
    {MEMBER(sum), OF_COSTS, .option =
     {"sum", TEXT, "KEY", .help = "measure by adding up this attribute, such as a size"}},
    {MEMBER(from), EVERY, .option =
     {"from", TEXT, "TIME", .help = "start this long after the first event or sample, such as 1.5s"}},
    {MEMBER(to), EVERY, .option =
     {"to", TEXT, "TIME", .help = "end this long after the first event or sample"}},

    {MEMBER(sort), SORTED, .first_choice = PROFDB_SORT_TOTAL, .option =
     {"sort", CHOICE, "total|self|calls|min|mean|p50|p95|p99|max|value", .help = SORT_HELP}, .narrower =
     {"sort", CHOICE, "total|self|calls", .help = SORT_HELP}},
    {MEMBER(min), SORTED " growth repeats export report", .option =
     {"min", TEXT, "COST", .help = "cut rows below this, such as 1% or 5ms"}},
    {MEMBER(branch), "tree callers diff", .option =
     {"branch", LIST, "NAME", .help = "show one branch; give each name from the root down"}},
    {MEMBER(depth), TREES " diff timeline", .option =
     {"depth", COUNT, "N", .help = "show this many levels"}},
    {MEMBER(limit), SORTED " backtrace history explain growth repeats timeline export", .option =
     {"limit", COUNT, "N", "show this many rows; 0 shows all", .letter = 'n'}},
};
// clang-format on

/* A member's value. Every default is zero. */
union value {
    const char *text;
    const char *const *list;
    int64_t count;
    bool flag;
    unsigned choice;
};

static const size_t value_sizes[] = {[TEXT] = sizeof(char *),
                                     [LIST] = sizeof(char **),
                                     [COUNT] = sizeof(int64_t),
                                     [FLAG] = sizeof(bool),
                                     [CHOICE] = sizeof(enum profdb_sort)};

struct profdb_query_storage {
    PROFDB_ARRAY(void *) blocks; /* from malloc: strings, and the arrays of lists */
};

/* The word's place among those that `separator` divides, from 0; -1 if it is not one of them. */
static int find_word(const char *words, char separator, const char *word)
{
    struct profdb_text rest = profdb_text_of(words), each;
    for (int index = 0; profdb_text_field(&rest, separator, &each); index++)
        if (profdb_text_is_nocase(each, word))
            return index;
    return -1;
}

/* NULL if the report does not take it. */
static const struct profdb_option *option_of(const struct row *row, const char *report)
{
    int place = report ? find_word(row->reports, ' ', report) : 0;
    if (place < 0)
        return NULL;
    return place && row->narrower.name ? &row->narrower : &row->option;
}

const struct profdb_option *profdb_option_at(const char *report, size_t index)
{
    for (size_t i = 0; i < PROFDB_COUNT(table); i++)
        if (option_of(&table[i], report) && !index--)
            return option_of(&table[i], report);
    return NULL;
}

/* ---- Checking ---- */

static union value value_of(const struct profdb_query *query, const struct row *row)
{
    union value value = {.count = 0};
    memcpy(&value, (const char *)query + row->member, value_sizes[row->option.type]);
    return value;
}

const char *profdb_options_text(const struct profdb_query *query,
                                const struct profdb_option *option, size_t index)
{
    const struct row *row = table;
    while (strcmp(row->option.name, option->name) != 0)
        row++;
    union value value = value_of(query, row);
    if (option->type == LIST)
        return value.list ? value.list[index] : NULL;
    if (option->type == FLAG)
        return value.flag && !index ? "" : NULL;
    return option->type == TEXT && !index ? value.text : NULL;
}

static profdb_error *refuse_if_given(const struct profdb_query *query, const struct row *row,
                                     const char *report)
{
    if (!value_of(query, row).count)
        return NULL;
    return PROFDB_BAD_USAGE("`%s` does not apply to %s; leave it out", row->option.name, report);
}

static profdb_error *check_range(union value value, const struct row *row, const char *report)
{
    const struct profdb_option *option = option_of(row, report);
    unsigned last_choice = row->first_choice;
    for (const char *c = option->value; option->type == CHOICE && *c; c++)
        last_choice += *c == '|';
    if (option->type == CHOICE && value.choice > last_choice)
        return PROFDB_BAD_USAGE("`%s` takes %s in %s", option->name, option->value, report);
    if (option->type == COUNT && value.count < 0)
        return PROFDB_BAD_USAGE("`%s` is negative; give a count, or 0 for all", option->name);
    return NULL;
}

profdb_error *profdb_options_check(const struct profdb_query *query, const char *report)
{
    for (const struct row *row = table; row < table + PROFDB_COUNT(table); row++)
        PROFDB_TRY(option_of(row, report) ? check_range(value_of(query, row), row, report)
                                          : refuse_if_given(query, row, report));
    return NULL;
}

profdb_error *profdb_options_refuse(const struct profdb_query *query, const char *names,
                                    const char *form)
{
    for (const struct row *row = table; row < table + PROFDB_COUNT(table); row++)
        if (find_word(names, ' ', row->option.name) >= 0)
            PROFDB_TRY(refuse_if_given(query, row, form));
    return NULL;
}

/* ---- Writing ---- */

static bool take_unprintable(struct profdb_text *rest)
{
    uint32_t character = profdb_character_take(rest);
    return profdb_character_is_control(character) || character == PROFDB_REPLACEMENT_CHARACTER;
}

/* A table would print such bytes as escapes, which a shell reads back only within $'...'. */
static void append_escaped_word(struct profdb_buffer *command, struct profdb_text word)
{
    profdb_buffer_puts(command, " $'");
    while (word.length) {
        const char *byte = word.data;
        bool escapes = take_unprintable(&word) || *byte == '\'' || *byte == '\\';
        for (; byte < word.data; byte++) {
            if (escapes)
                profdb_buffer_printf(command, "\\%03o", (unsigned char)*byte);
            else
                profdb_buffer_put(command, *byte);
        }
    }
    profdb_buffer_put(command, '\'');
}

void profdb_options_append_word(struct profdb_buffer *command, struct profdb_text word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%_+=:,./-";
    for (struct profdb_text rest = word; rest.length;) {
        if (take_unprintable(&rest)) {
            append_escaped_word(command, word);
            return;
        }
    }
    bool is_plain = word.length;
    for (size_t i = 0; i < word.length; i++)
        is_plain &= profdb_is_one_of(word.data[i], plain);
    profdb_buffer_puts(command, is_plain ? " " : " '");
    for (struct profdb_text before; profdb_text_split(word, "'", &before, &word);) {
        profdb_buffer_append(command, before);
        profdb_buffer_puts(command, "'\\''");
    }
    profdb_buffer_append(command, word);
    profdb_buffer_puts(command, is_plain ? "" : "'");
}

static void append_option(struct profdb_buffer *command, const struct row *row, union value value)
{
    profdb_buffer_puts(command, " --");
    for (const char *c = row->option.word ?: row->option.name; *c; c++)
        profdb_buffer_put(command, (char)(*c == '_' ? '-' : *c));
    struct profdb_text choices = profdb_text_of(row->option.value), word = {0};
    for (unsigned i = row->first_choice; row->option.type == CHOICE && i <= value.choice; i++)
        profdb_text_field(&choices, '|', &word);
    if (row->option.type == COUNT)
        profdb_buffer_printf(command, " %" PRId64, value.count);
    else if (row->option.type != FLAG)
        profdb_options_append_word(command, word.length ? word : profdb_text_of(value.text));
}

void profdb_options_append(struct profdb_buffer *command, const struct profdb_query *query,
                           const char *report)
{
    for (const struct row *row = table; row < table + PROFDB_COUNT(table); row++) {
        union value value = value_of(query, row);
        if (!option_of(row, report) || row->option.is_argument || !value.count)
            continue;
        if (row->option.type != LIST)
            append_option(command, row, value);
        for (size_t i = 0; row->option.type == LIST && value.list[i]; i++)
            append_option(command, row, (union value){.text = value.list[i]});
    }
}

/* ---- Setting ---- */

static profdb_error *find_row(const char *name, const struct row **row)
{
    PROFDB_AUTO(buffer) struct profdb_buffer wanted = {0}, names = {0};
    for (const char *c = name; *c; c++)
        profdb_buffer_put(&wanted, (char)(*c == '-' ? '_' : *c));
    PROFDB_TRY(profdb_buffer_check(&wanted));
    for (*row = table; *row < table + PROFDB_COUNT(table); ++*row)
        if (profdb_text_is(profdb_buffer_text(&wanted), (*row)->option.name))
            return NULL;
    for (size_t i = 0; i < PROFDB_COUNT(table); i++)
        profdb_buffer_printf(&names, "%s%s", i ? ", " : "", table[i].option.name);
    PROFDB_TRY(profdb_buffer_check(&names));
    return PROFDB_BAD_USAGE("there is no option '%.80s'; use %s", name, names.data);
}

/* Gives memory that lasts until the query is cleared; NULL if there is none. */
static void *allocate(struct profdb_query *query, size_t size)
{
    if (!query->storage && !(query->storage = calloc(1, sizeof *query->storage)))
        return NULL;
    PROFDB_AUTO(error) profdb_error *err = PROFDB_PUSH(&query->storage->blocks, NULL);
    return err ? NULL : (PROFDB_LAST(&query->storage->blocks) = calloc(1, size));
}

/* A list may be the caller's own, so it is copied, never changed. The copy that it replaces is
 * freed if it is ours. */
static profdb_error *add_to_list(struct profdb_query *query, const char *const *old,
                                 union value *value)
{
    size_t count = 0;
    while (old && old[count])
        count++;
    const char **list = allocate(query, (count + 2) * sizeof *list);
    if (!list)
        return profdb_error_no_memory();
    for (size_t i = 0; i < count; i++)
        list[i] = old[i];
    list[count] = value->text;
    value->list = list;
    for (size_t i = 0; i < query->storage->blocks.count; i++)
        if (query->storage->blocks.items[i] == old)
            free(PROFDB_MOVE(query->storage->blocks.items[i]));
    return NULL;
}

static profdb_error *parse_value(struct profdb_query *query, const struct row *row,
                                 const char *text, union value *value)
{
    const struct profdb_option *option = &row->option;
    if (option->type == TEXT || option->type == LIST) {
        char *copy = allocate(query, strlen(text) + 1);
        if (!copy)
            return profdb_error_no_memory();
        value->text = memcpy(copy, text, strlen(text) + 1);
        return option->type == LIST ? add_to_list(query, value_of(query, row).list, value) : NULL;
    }
    int word = find_word(option->type == FLAG ? "false|true|0|1" : option->value, '|', text);
    if (option->type == FLAG)
        value->flag = word % 2 == 1;
    else if (option->type == CHOICE)
        value->choice = row->first_choice + (unsigned)word;
    else
        word = profdb_number_integer(profdb_text_of(text), &value->count) && value->count >= 0 ? 0
                                                                                               : -1;
    if (word >= 0)
        return NULL;
    const char *expected = option->type == FLAG ? "true or false" : "a whole number";
    return PROFDB_BAD_USAGE("`%s` takes %s, not '%.80s'", option->name,
                            option->type == CHOICE ? option->value : expected, text);
}

static bool has_member(const struct profdb_query *query, size_t member, size_t size)
{
    return query && query->size >= member + size;
}

profdb_error *profdb_query_set(struct profdb_query *query, const char *name, const char *value)
{
    const struct row *row;
    union value parsed = {.count = 0};
    PROFDB_TRY(find_row(name ? name : "", &row));
    size_t size = value_sizes[row->option.type];
    if (!has_member(query, MEMBER(storage), sizeof(void *)) ||
        !has_member(query, row->member, size))
        return PROFDB_BAD_USAGE("the query has no room for `%s`; set its size to sizeof it", name);
    if (value)
        PROFDB_TRY(parse_value(query, row, value, &parsed));
    memcpy((char *)query + row->member, &parsed, size);
    return NULL;
}

void profdb_options_put(const struct profdb_query *query, struct profdb_buffer *out)
{
    for (const struct row *row = table; row < table + PROFDB_COUNT(table); row++) {
        enum profdb_option_type type = row->option.type;
        if (type != TEXT && type != LIST) {
            profdb_message_put(out, value_of(query, row).count);
            continue;
        }
        const char *text;
        for (size_t i = 0; (text = profdb_options_text(query, &row->option, i)); i++) {
            profdb_message_put(out, true);
            profdb_message_put_text(out, profdb_text_of(text));
        }
        profdb_message_put(out, false);
    }
}

profdb_error *profdb_options_take(struct profdb_query *query, struct profdb_message *message)
{
    for (const struct row *row = table; row < table + PROFDB_COUNT(table); row++) {
        enum profdb_option_type type = row->option.type;
        if (type != TEXT && type != LIST)
            memcpy((char *)query + row->member, &(int64_t){profdb_message_take(message)},
                   value_sizes[type]);
        while ((type == TEXT || type == LIST) && profdb_message_take(message))
            PROFDB_TRY(
                profdb_query_set(query, row->option.name, profdb_message_take_text(message).data));
    }
    return profdb_message_check(message);
}

void profdb_query_clear(struct profdb_query *query)
{
    if (!has_member(query, MEMBER(storage), sizeof(void *)))
        return;
    for (size_t i = 0; query->storage && i < query->storage->blocks.count; i++)
        free(query->storage->blocks.items[i]);
    if (query->storage)
        free(query->storage->blocks.items);
    free(query->storage);
    memset(&query->size + 1, 0, query->size - sizeof query->size);
}
