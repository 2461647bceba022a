#include "query/question/name_lookup.h"

#include "base/number.h"
#include "base/template_names.h"
#include "sql/calls.h"

enum {
    NEAR_NAMES = 5,
    LONGEST_COMPARED = 96, /* bytes; longer names are near only by containing what was typed */
    FAR = 1 << 30,
};

static struct profdb_text text_of(const struct profdb_function_table *functions, size_t function,
                                  enum profdb_key_kind kind)
{
    return profdb_intern_text(&functions->texts,
                              profdb_key_text(&functions->all.items[function], kind));
}

/* "f(int) const" is "f", but Go's "(*T).f" and a lambda's "f(int)::g" have no parameter list. */
static struct profdb_text without_parameters(struct profdb_text name)
{
    name = profdb_name_without_bindings(name);
    const char *close = memrchr(name.data, ')', name.length);
    if (!close || (close[1] && close[1] != ' ' && close[1] != '&'))
        return name;
    size_t at = (size_t)(close - name.data), open = 1;
    while (at > 0 && open) {
        at--;
        if (name.data[at] == ')')
            open++;
        else if (name.data[at] == '(')
            open--;
    }
    return open || !at ? name : profdb_text_trim((struct profdb_text){name.data, at});
}

static bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

static bool ends_in_components(struct profdb_text path, struct profdb_text tail)
{
    if (!tail.length || path.length <= tail.length)
        return false;
    const char *end = path.data + path.length - tail.length;
    for (size_t i = 0; i < tail.length; i++)
        if (end[i] != tail.data[i] && !(is_separator(end[i]) && is_separator(tail.data[i])))
            return false;
    return is_separator(end[-1]);
}

static bool is_short_for(const struct profdb_function_table *functions, size_t function,
                         enum profdb_key_kind kind, struct profdb_text name)
{
    struct profdb_text whole = text_of(functions, function, kind), path, line;
    int64_t number;
    if (kind == PROFDB_KEY_FILE && profdb_text_split_last(name, ":", &path, &line) &&
        profdb_number_integer(line, &number) && number == functions->all.items[function].line &&
        (profdb_text_equal(whole, path) || ends_in_components(whole, path)))
        return true;
    return kind == PROFDB_KEY_FUNCTION ? profdb_text_equal(without_parameters(whole), name)
                                       : ends_in_components(whole, name);
}

/* `found` may be NULL. */
static bool find_in(const struct profdb_function_table *functions, enum profdb_key_kind kind,
                    struct profdb_text name, bool whole, bool *found)
{
    uint32_t text = profdb_intern_find(&functions->texts, name);
    bool any = false;
    for (size_t i = 0; i < functions->all.count && (found || !any); i++) {
        bool matches = whole ? profdb_key_text(&functions->all.items[i], kind) == text
                             : is_short_for(functions, i, kind, name);
        any |= matches;
        if (found)
            found[i] = matches;
    }
    return any;
}

bool profdb_names_find(const struct profdb_snapshot *snapshot, enum profdb_key_kind kind,
                       struct profdb_text name, bool *found)
{
    const struct profdb_vocabulary *fleet = snapshot->vocabulary;
    if (find_in(&snapshot->functions, kind, name, true, found) ||
        (fleet && find_in(&fleet->functions, kind, name, true, NULL)))
        return true;
    bool any = find_in(&snapshot->functions, kind, name, false, found);
    /* Each file of a fleet has ids of its own. */
    if (fleet)
        return any || find_in(&fleet->functions, kind, name, false, NULL);
    int64_t id;
    if (kind == PROFDB_KEY_FUNCTION && profdb_text_strip_prefix(&name, "#") &&
        profdb_number_integer(name, &id))
        for (size_t i = 0; i < snapshot->functions.all.count; i++)
            any |= found[i] |= id == snapshot->function_ids.items[i];
    return any;
}

bool profdb_names_find_any(const struct profdb_snapshot *snapshot, struct profdb_text name,
                           bool *found)
{
    return name.length && (profdb_names_find(snapshot, PROFDB_KEY_FUNCTION, name, found) ||
                           profdb_names_find(snapshot, PROFDB_KEY_FILE, name, found) ||
                           profdb_names_find(snapshot, PROFDB_KEY_LIBRARY, name, found));
}

bool profdb_names_glob(const struct profdb_snapshot *snapshot, enum profdb_key_kind kind,
                       const char *pattern, bool *found)
{
    bool any = false;
    for (size_t i = 0; i < snapshot->functions.all.count; i++) {
        struct profdb_text text = text_of(&snapshot->functions, i, kind);
        found[i] = text.length && sqlite3_strglob(pattern, text.data) == 0;
        for (size_t at = 0; kind != PROFDB_KEY_FUNCTION && !found[i] && at < text.length; at++)
            found[i] =
                is_separator(text.data[at]) && sqlite3_strglob(pattern, text.data + at + 1) == 0;
        any |= found[i];
    }
    return any;
}

/* Insertions, deletions and replacements, ignoring case. */
static size_t edit_distance(struct profdb_text a, struct profdb_text b)
{
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b.length; j++)
        row[j] = j;
    for (size_t i = 0; i < a.length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b.length; j++) {
            size_t replaced = diagonal + ((a.data[i] | 0x20) != (b.data[j - 1] | 0x20));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b.length];
}

static struct profdb_text last_component(struct profdb_text path)
{
    size_t start = path.length;
    while (start && !is_separator(path.data[start - 1]))
        start--;
    return (struct profdb_text){path.data + start, path.length - start};
}

/* A typing mistake is nearer than a name that merely contains what was typed. */
static size_t distance(struct profdb_text stored, enum profdb_key_kind kind,
                       struct profdb_text typed)
{
    struct profdb_text core =
        kind == PROFDB_KEY_FUNCTION ? without_parameters(stored) : last_component(stored);
    size_t allowed = MIN(1 + typed.length / 4, 4), edits = FAR;
    if (core.length && typed.length <= LONGEST_COMPARED && core.length <= typed.length + allowed &&
        typed.length <= core.length + allowed)
        edits = edit_distance(core, typed);
    if (edits <= allowed)
        return edits;
    return strcasestr(stored.data, typed.data) ? allowed + 1 + core.length : FAR;
}

struct near_name {
    size_t distance;
    uint32_t text;
};

static void keep_if_nearer(struct near_name *near, struct near_name candidate)
{
    for (size_t i = 0; i < NEAR_NAMES; i++)
        if (near[i].text == candidate.text)
            return;
    for (size_t i = 0; i < NEAR_NAMES; i++) {
        if (candidate.distance < near[i].distance) {
            struct near_name displaced = near[i];
            near[i] = candidate;
            candidate = displaced;
        }
    }
}

/* `typed` ends in a NUL. */
static profdb_error *list_near(const struct profdb_snapshot *snapshot, enum profdb_key_kind first,
                               enum profdb_key_kind last, struct profdb_text typed,
                               struct profdb_buffer *list)
{
    struct near_name near[NEAR_NAMES];
    for (size_t i = 0; i < NEAR_NAMES; i++)
        near[i] = (struct near_name){FAR, PROFDB_NO_TEXT};
    for (enum profdb_key_kind kind = first; kind <= last; kind++)
        for (size_t i = 0; i < snapshot->functions.all.count; i++)
            keep_if_nearer(near, (struct near_name){
                                     distance(text_of(&snapshot->functions, i, kind), kind, typed),
                                     profdb_key_text(&snapshot->functions.all.items[i], kind)});
    for (size_t i = 0; i < NEAR_NAMES && near[i].distance < FAR; i++)
        profdb_buffer_printf(
            list, "%s'%.*s'", i ? ", " : "",
            PROFDB_SHOW(profdb_intern_text(&snapshot->functions.texts, near[i].text)));
    return profdb_buffer_check(list);
}

static profdb_error *is_in_other_runs(profdb *db, struct profdb_text name, bool *exists)
{
    PROFDB_AUTO(stmt) sqlite3_stmt *stmt = NULL;
    PROFDB_TRY(PROFDB_SELECT(db, profdb_sql_calls_function_exists, &stmt, profdb_sql_text(name)));
    *exists = PROFDB_TRY_ROW(db, stmt);
    return NULL;
}

profdb_error *profdb_names_unknown(const struct profdb_snapshot *snapshot,
                                   enum profdb_key_kind first, enum profdb_key_kind last,
                                   struct profdb_text name)
{
    static const char *const nouns[] = {"function", "file", "library"};
    PROFDB_AUTO(buffer) struct profdb_buffer typed = {0};
    PROFDB_AUTO(buffer) struct profdb_buffer near = {0};
    bool elsewhere = false;
    profdb_buffer_append(&typed, name);
    PROFDB_TRY(profdb_buffer_check(&typed));
    PROFDB_TRY(list_near(snapshot, first, last, profdb_buffer_text(&typed), &near));
    if (first == PROFDB_KEY_FUNCTION)
        PROFDB_TRY(is_in_other_runs(snapshot->db, name, &elsewhere));

    PROFDB_AUTO(buffer) struct profdb_buffer remedy = {0};
    if (elsewhere)
        profdb_buffer_puts(&remedy, "another run may have it, so try `run`");
    else if (near.length)
        profdb_buffer_printf(&remedy, "did you mean %s?", near.data);
    else if (strpbrk(typed.data, "*?"))
        profdb_buffer_printf(&remedy, "for a pattern, write '%s~%s'", nouns[first], typed.data);
    else
        profdb_buffer_printf(&remedy, "top with `by` %s lists those that there are", nouns[first]);
    PROFDB_TRY(profdb_buffer_check(&remedy));
    return profdb_error_new(PROFDB_ERROR_NOT_FOUND, "%s %s named '%s'; %s",
                            snapshot->vocabulary ? "no file of the fleet has a" : "the run has no",
                            first == last ? nouns[first] : "function, file or library", typed.data,
                            remedy.data);
}
