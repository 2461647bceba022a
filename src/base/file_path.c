#include "base/file_path.h"

void profdb_path_extend(struct profdb_buffer *path, struct profdb_text components)
{
    struct profdb_text part, parent, last;
    while (profdb_text_field(&components, '/', &part)) {
        if (profdb_text_is(part, "..")) {
            if (profdb_text_split_last(profdb_buffer_text(path), "/", &parent, &last))
                profdb_buffer_truncate(path, parent.length);
        } else if (part.length && !profdb_text_is(part, ".")) {
            profdb_buffer_put(path, '/');
            profdb_buffer_append(path, part);
        }
    }
}

bool profdb_text_is_path(struct profdb_text text)
{
    bool is_name = false;
    for (size_t i = 0; i < text.length; i++)
        is_name |= profdb_is_one_of(text.data[i], " :<(");
    return profdb_text_starts(text, "/") || (!is_name && profdb_text_contains(text, "/"));
}

void profdb_path_resolve(struct profdb_buffer *resolved, struct profdb_text path)
{
    if (profdb_text_starts(path, "/")) {
        profdb_path_extend(resolved, path);
        return;
    }
    PROFDB_AUTO(buffer) struct profdb_buffer inner = {0};
    for (struct profdb_text part; profdb_text_field(&path, '/', &part);) {
        if (!inner.length && profdb_text_is(part, ".."))
            profdb_buffer_puts(resolved, "../");
        else
            profdb_path_extend(&inner, part);
    }
    struct profdb_text rest = profdb_buffer_text(&inner);
    profdb_text_strip_prefix(&rest, "/");
    profdb_buffer_append(resolved, rest.length || resolved->length ? rest : profdb_text_of("."));
    resolved->failed |= inner.failed;
}
