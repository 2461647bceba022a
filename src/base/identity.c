#include "base/identity.h"

struct profdb_identity profdb_identity_of_row(const struct profdb_row *row)
{
    return (struct profdb_identity){profdb_text_of(row->name), profdb_text_of(row->file),
                                    profdb_text_of(row->library), row->line > 0 ? row->line : 0};
}

void profdb_function_table_cleanup(struct profdb_function_table *table)
{
    free(table->all.items);
    profdb_intern_cleanup(&table->texts);
    profdb_intern_cleanup(&table->entries);
    *table = (struct profdb_function_table){0};
}

/* Leaves out the padding at the struct's end. */
static struct profdb_text bytes_of(const struct profdb_function_entry *entry)
{
    return profdb_text_between((const char *)entry, (const char *)(&entry->library + 1));
}

static uint32_t find_text(const struct profdb_function_table *table, struct profdb_text text)
{
    return text.length ? profdb_intern_find(&table->texts, text) : PROFDB_NO_TEXT;
}

static profdb_error *add_text(struct profdb_function_table *table, struct profdb_text text,
                              uint32_t *number)
{
    return text.length ? profdb_intern_add(&table->texts, text, number) : NULL;
}

uint32_t profdb_function_table_find(const struct profdb_function_table *table,
                                    const struct profdb_identity *identity)
{
    struct profdb_function_entry entry = {identity->line, find_text(table, identity->name),
                                          find_text(table, identity->file),
                                          find_text(table, identity->library)};
    return profdb_intern_find(&table->entries, bytes_of(&entry));
}

profdb_error *profdb_function_table_add(struct profdb_function_table *table,
                                        const struct profdb_identity *identity, uint32_t *function)
{
    struct profdb_function_entry entry = {.line = identity->line};
    if (!profdb_intern_count(&table->texts))
        PROFDB_TRY(profdb_intern_add(&table->texts, profdb_text_of(""), &entry.name));
    PROFDB_TRY(add_text(table, identity->name, &entry.name));
    PROFDB_TRY(add_text(table, identity->file, &entry.file));
    PROFDB_TRY(add_text(table, identity->library, &entry.library));
    PROFDB_TRY(profdb_intern_add(&table->entries, bytes_of(&entry), function));
    return *function < table->all.count ? NULL : PROFDB_PUSH(&table->all, entry);
}

struct profdb_identity profdb_function_table_get(const struct profdb_function_table *table,
                                                 uint32_t function)
{
    const struct profdb_function_entry *entry = &table->all.items[function];
    return (struct profdb_identity){profdb_intern_text(&table->texts, entry->name),
                                    profdb_intern_text(&table->texts, entry->file),
                                    profdb_intern_text(&table->texts, entry->library), entry->line};
}

int profdb_function_table_compare(const struct profdb_function_table *table, uint32_t left,
                                  uint32_t right)
{
    struct profdb_identity a = profdb_function_table_get(table, left),
                           b = profdb_function_table_get(table, right);
    return profdb_text_compare(a.name, b.name)
               ?: profdb_text_compare(a.file, b.file)
               ?: PROFDB_ORDER(a.line, b.line)
                      ?: profdb_text_compare(a.library, b.library);
}
