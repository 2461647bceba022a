#include "render/shorten.h"

#include "base/file_path.h"
#include "base/template_names.h"
#include "render/terminal.h"

#include <ctype.h>

enum {
    LEAST_PATH_WIDTH = 10
};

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

bool profdb_shorten_value(struct profdb_buffer *out, struct profdb_text value, size_t width)
{
    if (fits(value, width) || width < 2 || !profdb_text_is_path(value))
        return profdb_shorten_text(out, value, width);
    struct profdb_text tail = profdb_terminal_tail(value, width - 1);
    const char *folder = memchr(tail.data, '/', tail.length);
    profdb_buffer_puts(out, "…");
    profdb_buffer_append(out, folder ? profdb_text_between(folder, tail.data + tail.length) : tail);
    return true;
}

struct profdb_text profdb_split_path(struct profdb_text name)
{
    struct profdb_text before, path;
    bool is_split = profdb_text_strip_suffix(&name, "]") &&
                    profdb_text_split(name, "[", &before, &name) &&
                    profdb_text_split(name, "=", &before, &path);
    return is_split && profdb_text_is_path(path) ? path : (struct profdb_text){0};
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
        if (!balanced || !profdb_name_opens_list((struct profdb_text){name.data, at}, byte) ||
            ++*open <= (byte == '<' ? detail.templates : detail.parameters))
            continue;
        size_t close = profdb_name_list_end(name, at);
        balanced = close;
        if (close > at + 2) {
            profdb_buffer_puts(out, "…");
            at = close - 1;
        }
    }
}

/* Writes "<alloc::vec::Vec as core::ops::Drop>::drop" as "<Vec as Drop>::drop", in place. */
static void drop_inner_scopes(struct profdb_buffer *name)
{
    size_t kept = 0, word = 0, depth = 0;
    for (size_t at = 0; at < name->length; at++) {
        char byte = name->data[at];
        if (depth && word < kept && byte == ':' && name->data[at + 1] == ':') {
            kept = word;
            at++;
            continue;
        }
        name->data[kept++] = byte;
        if (!isalnum((unsigned char)byte) && byte != '_')
            word = kept;
        if (byte == '<' && (kept == 1 || depth))
            depth++;
        else if (byte == '>' && depth)
            depth--;
    }
    profdb_buffer_truncate(name, kept);
}

/* Ends of a name that start at a separator outside brackets. Each is empty if there is none. */
struct scopes {
    struct profdb_text fitting; /* the longest that fits */
    struct profdb_text last;
};

static struct scopes find_scopes(struct profdb_text name, size_t width)
{
    struct profdb_text tail = profdb_terminal_tail(name, width);
    struct scopes scopes = {0};
    size_t depth = 0, dots = 0;
    bool is_prose = false;
    for (const char *at = name.data, *end = at + name.length; at + 1 < end; at++) {
        if (*at == '<' || *at == '(')
            depth++;
        else if ((*at == '>' || *at == ')') && depth)
            depth--;
        is_prose |= !depth && *at == ' ';
        /* One dot is a suffix, as in "f.isra.0"; several are packages. */
        bool dot = !depth && *at == '.' && isalpha((unsigned char)at[1]) && dots++;
        if (depth || !((*at == ':' && at[1] == ':') || (!is_prose && (*at == '/' || dot))))
            continue;
        scopes.last = profdb_text_between(at, end);
        if (!scopes.fitting.length && at >= tail.data)
            scopes.fitting = scopes.last;
    }
    return scopes;
}

/* Drops the start of a qualified name, since its end identifies it best. */
static void keep_end(struct profdb_buffer *out, struct profdb_text name, size_t width)
{
    struct scopes scopes = find_scopes(name, width - 1);
    if (!scopes.last.length || fits(name, width)) {
        profdb_shorten_text(out, name, width);
        return;
    }
    profdb_buffer_puts(out, "…");
    if (!scopes.fitting.length)
        profdb_shorten_text(out, scopes.last, width - 1);
    else if (fits(scopes.fitting, width * 2 / 3))
        profdb_buffer_append(out, profdb_terminal_tail(name, width - 1));
    else
        profdb_buffer_append(out, scopes.fitting);
}

bool profdb_shorten_name(struct profdb_buffer *out, struct profdb_text name, size_t width)
{
    if (fits(name, width) || width < 2)
        return profdb_shorten_text(out, name, width);
    struct profdb_text path = profdb_split_path(name);
    struct profdb_text label = {name.data, name.length - path.length - 1};
    if (path.length && profdb_terminal_width(label) + LEAST_PATH_WIDTH < width) {
        profdb_buffer_append(out, label);
        profdb_shorten_value(out, path, width - profdb_terminal_width(label) - 1);
        profdb_buffer_put(out, ']');
        return true;
    }

    PROFDB_AUTO(buffer) struct profdb_buffer brief = {0};
    bool done = false;
    for (size_t i = 0; i < PROFDB_COUNT(details) && !done; i++) {
        profdb_buffer_clear(&brief);
        collapse(&brief, name, details[i]);
        done = fits(profdb_buffer_text(&brief), width);
    }
    if (!done)
        drop_inner_scopes(&brief);
    out->failed |= brief.failed;
    keep_end(out, profdb_buffer_text(&brief), width);
    return true;
}
