#include "export/subjects.h"

#include <inttypes.h>

struct profdb_subject profdb_subject_of(const struct profdb_row *row)
{
    if (row->others)
        return (struct profdb_subject){"(others)", "", "", 0};
    return (struct profdb_subject){row->name, row->file ? row->file : "",
                                   row->library ? row->library : "", row->line > 0 ? row->line : 0};
}

struct profdb_subject profdb_subject_of_function(const struct profdb_function_table *functions,
                                                 uint32_t function)
{
    const struct profdb_function_entry *entry = &functions->all.items[function];
    return (struct profdb_subject){profdb_intern_text(&functions->texts, entry->name).data,
                                   profdb_intern_text(&functions->texts, entry->file).data,
                                   profdb_intern_text(&functions->texts, entry->library).data,
                                   entry->line > 0 ? entry->line : 0};
}

void profdb_subject_pack(struct profdb_buffer *out, struct profdb_subject subject)
{
    profdb_buffer_puts(out, subject.name);
    if (*subject.file)
        profdb_buffer_printf(out, " (%s:%" PRId64 ")", subject.file, subject.line);
}

/* A key is the line's bytes, then the three strings with their NULs. */
profdb_error *profdb_subjects_add(struct profdb_subjects *subjects, struct profdb_subject subject,
                                  uint32_t *id)
{
    struct profdb_buffer *key = &subjects->key;
    profdb_buffer_clear(key);
    profdb_buffer_write(key, &subject.line, sizeof subject.line);
    profdb_buffer_write(key, subject.name, strlen(subject.name) + 1);
    profdb_buffer_write(key, subject.file, strlen(subject.file) + 1);
    profdb_buffer_write(key, subject.library, strlen(subject.library) + 1);
    PROFDB_TRY(profdb_buffer_check(key));
    return profdb_intern_add(&subjects->keys, profdb_buffer_text(key), id);
}

struct profdb_subject profdb_subjects_get(const struct profdb_subjects *subjects, uint32_t id)
{
    const char *key = profdb_intern_text(&subjects->keys, id).data;
    struct profdb_subject subject;
    memcpy(&subject.line, key, sizeof subject.line);
    subject.name = key + sizeof subject.line;
    subject.file = subject.name + strlen(subject.name) + 1;
    subject.library = subject.file + strlen(subject.file) + 1;
    return subject;
}

void profdb_subjects_cleanup(struct profdb_subjects *subjects)
{
    profdb_intern_cleanup(&subjects->keys);
    profdb_buffer_cleanup(&subjects->key);
}
