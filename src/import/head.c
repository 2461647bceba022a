#include "import/head.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* Takes a JSON string off `rest`, which starts at its quote, and gives it still escaped. */
static struct profdb_text take_string(struct profdb_text *rest)
{
    size_t end = 1;
    while (end < rest->length && rest->data[end] != '"')
        end += rest->data[end] == '\\' ? 2 : 1;
    if (end >= rest->length)
        return *rest = (struct profdb_text){0};
    struct profdb_text string = {rest->data + 1, end - 1};
    *rest = (struct profdb_text){rest->data + end + 1, rest->length - end - 1};
    return string;
}

bool profdb_head_has_key(struct profdb_text head, const char *key)
{
    head = profdb_text_trim(head);
    if (!profdb_text_strip_prefix(&head, "{"))
        return false;
    struct profdb_text string = {0};
    for (int depth = 1; depth > 0 && head.length;) {
        char byte = *head.data;
        if (byte == '"') {
            string = take_string(&head);
            continue;
        }
        if (byte == ':' && depth == 1 && profdb_text_is(string, key))
            return true;
        depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        head.data++;
        head.length--;
    }
    return false;
}

bool profdb_head_line(struct profdb_text *head, struct profdb_text *line)
{
    if (!head->length)
        return false;
    *line = (struct profdb_text){head->data, 0};
    for (; head->length && *head->data != '\n' && *head->data != '\r'; head->length--) {
        head->data++;
        line->length++;
    }
    profdb_text_strip_prefix(head, "\r");
    profdb_text_strip_prefix(head, "\n");
    return true;
}

bool profdb_folder_holds(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path &&
           access(path, F_OK) == 0;
}
