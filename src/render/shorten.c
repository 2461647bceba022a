#include "render/shorten.h"

#include "render/terminal.h"

#include <ctype.h>

/* How many levels of each kind of bracket keep their contents. */
struct detail {
    size_t templates;
    size_t parameters;
};

static const struct detail details[] = {{2, 2}, {1, 1}, {0, 1}, {0, 0}};

static bool fits(struct profdb_text text, size_t width)
{
    return profdb_terminal_head(text, width).length == text.length;
}

bool profdb_shorten_text(struct profdb_buffer *out, struct profdb_text text, size_t width)
{
    if (fits(text, width)) {
        profdb_buffer_append(out, text);
        return false;
    }
    size_t kept = width ? width - 1 : 0;
    struct profdb_text tail = profdb_terminal_tail(text, kept / 3);
    profdb_buffer_append(out, profdb_terminal_head(text, kept - profdb_terminal_width(tail)));
    profdb_buffer_puts(out, "…");
    profdb_buffer_append(out, tail);
    return true;
}

/* A bracket opens a list only straight after a name: not in "<module>", "main.(*T).Run",
 * "(anonymous namespace)" or "operator<<". */
static bool opens_list(struct profdb_text before, char bracket)
{
    if (!before.length || (bracket != '<' && bracket != '('))
        return false;
    if (profdb_text_ends(before, "operator") || profdb_text_ends(before, "operator<"))
        return bracket == '(';
    char last = before.data[before.length - 1];
    return isalnum((unsigned char)last) || strchr("_>)]", last) ||
           (bracket == '(' && strchr("<=+-*/!&|", last));
}

/* Where the bracket at `start` closes; 0 if it never does. */
static size_t find_close(struct profdb_text name, size_t start)
{
    char open = name.data[start], close = open == '<' ? '>' : ')';
    for (size_t at = start, depth = 0; at < name.length; at++) {
        if (name.data[at] == open)
            depth++;
        else if (name.data[at] == close && name.data[at - 1] != '-' && !--depth)
            return at;
    }
    return 0;
}

static void collapse(struct profdb_buffer *out, struct profdb_text name, struct detail detail)
{
    struct detail depth = {0};
    bool balanced = true;
    for (size_t at = 0; at < name.length; at++) {
        char byte = name.data[at];
        size_t *open = byte == '<' || byte == '>' ? &depth.templates : &depth.parameters;
        profdb_buffer_put(out, byte);
        if ((byte == '>' || byte == ')') && *open)
            --*open;
        if (!balanced || !opens_list((struct profdb_text){name.data, at}, byte) ||
            ++*open <= (byte == '<' ? detail.templates : detail.parameters))
            continue;
        size_t close = find_close(name, at);
        balanced = close;
        if (close > at + 2) {
            profdb_buffer_puts(out, "…");
            at = close - 1;
        }
    }
}

/* The longest end that fits and starts at a "::" or "/" outside brackets; empty if none. */
static struct profdb_text last_scopes(struct profdb_text name, size_t width)
{
    struct profdb_text tail = profdb_terminal_tail(name, width);
    size_t depth = 0;
    for (const char *at = name.data, *end = at + name.length; at < end; at++) {
        struct profdb_text rest = profdb_text_between(at, end);
        if (*at == '<' || *at == '(')
            depth++;
        else if ((*at == '>' || *at == ')') && depth)
            depth--;
        else if (!depth && at >= tail.data && (*at == '/' || profdb_text_starts(rest, "::")))
            return rest;
    }
    return (struct profdb_text){0};
}

bool profdb_shorten_name(struct profdb_buffer *out, struct profdb_text name, size_t width)
{
    if (fits(name, width) || width < 2)
        return profdb_shorten_text(out, name, width);

    PROFDB_AUTO(buffer) struct profdb_buffer brief = {0};
    for (size_t i = 0; i < PROFDB_COUNT(details); i++) {
        profdb_buffer_clear(&brief);
        collapse(&brief, name, details[i]);
        if (fits(profdb_buffer_text(&brief), width))
            break;
    }
    out->failed |= brief.failed;
    name = profdb_buffer_text(&brief);

    /* A slash in prose, such as a query or a URL, is no reason to keep a mere scrap of it. */
    struct profdb_text scopes = last_scopes(name, width - 1);
    bool is_scrap = scopes.length < (profdb_text_starts(scopes, "::") ? 3 : width / 4 + 1);
    if (fits(name, width) || is_scrap) {
        profdb_shorten_text(out, name, width);
    } else {
        profdb_buffer_puts(out, "…");
        profdb_buffer_append(out, scopes);
    }
    return true;
}
