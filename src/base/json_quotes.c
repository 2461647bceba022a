#include "base/json_quotes.h"

#include "base/scan.h"

static const char *skip_blanks(const char *at)
{
    while (profdb_is_space(*at))
        at++;
    return at;
}

/* Where the next key starts if a comma comes first, or else NULL. */
static const char *after_comma(const char *at)
{
    at = skip_blanks(at);
    if (*at != ',')
        return NULL;
    while (*at == ',')
        at = skip_blanks(at + 1);
    return at;
}

/* Whether the container ends here, or goes on: an object must do so with a key and its colon. */
static bool can_follow_value(const char *at, bool in_array)
{
    const char *key = after_comma(at);
    if (in_array)
        return key || *skip_blanks(at) == ']';
    if (!key || *key == '}')
        return key || *skip_blanks(at) == '}';
    at = profdb_scan_string(key + (*key == '"'));
    while (*at == '\\')
        at = profdb_scan_string(at + 2);
    return *at == '"' && *skip_blanks(at + 1) == ':';
}

static bool is_colon_and_value(const char *at)
{
    if (*at != ':')
        return false;
    at = skip_blanks(at + 1);
    return profdb_is_digit(*at) || (*at && strchr("\"{[-", *at));
}

static bool is_one_of(const char *at, const char *const *keys)
{
    for (; keys && *keys; keys++)
        if (strncmp(at, *keys, strlen(*keys)) == 0 && at[strlen(*keys)] == ':')
            return true;
    return false;
}

/* The quote before the first of the usual keys, if only a comma lies between them; else NULL. */
static const char *find_by_keys(const char *first_quote, const char *end, const char *const *keys)
{
    for (const char *at = first_quote, *quote = NULL; at < end; at++) {
        if (*at != '"')
            continue;
        if (is_one_of(at, keys))
            return quote && after_comma(quote + 1) == at ? quote : NULL;
        quote = at;
    }
    return NULL;
}

/* The first quote that can end a value and is outside any braces of the string's own, or NULL. */
static const char *find_by_braces(const char *at, const char *first_quote, const char *end,
                                  bool in_array)
{
    for (int braces = 0; at < end; at++) {
        if (*at == '\\') {
            at++;
        } else if (*at == '{' || (*at == '}' && braces)) {
            braces += *at == '{' ? 1 : -1;
        } else if (at > first_quote && !braces) {
            if (*at == '"' && can_follow_value(at + 1, in_array))
                return at;
            if (*at == '}' || (*at == '"' && is_colon_and_value(at + 1)))
                break; /* the object has ended, or this is another member after a lost comma */
        }
    }
    return NULL;
}

size_t profdb_json_find_closing_quote(struct profdb_text start, const char *end, bool in_array,
                                      const char *const *keys)
{
    const char *first_quote = start.data + start.length;
    if (can_follow_value(first_quote + 1, in_array))
        return start.length;
    /* A last backslash, as in "C:\dir\", hides the closing quote. */
    const char *hidden = memrchr(start.data, '"', start.length);
    if (hidden && can_follow_value(hidden + 1, in_array))
        return (size_t)(hidden - start.data);
    if (end - first_quote > PROFDB_JSON_LOOKAHEAD)
        end = first_quote + PROFDB_JSON_LOOKAHEAD;
    const char *quote = find_by_braces(start.data, first_quote, end, in_array);
    if (!quote)
        quote = find_by_keys(first_quote, end, keys);
    return quote ? (size_t)(quote - start.data) : start.length;
}
