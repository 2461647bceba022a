#include "import/callgrind/syntax.h"

#include "base/number.h"
#include "import/format.h"

void profdb_callgrind_names_cleanup(struct profdb_callgrind_names *names)
{
    profdb_intern_cleanup(&names->texts);
    profdb_map_cleanup(&names->ids);
}

profdb_error *profdb_callgrind_number(struct profdb_text word, int64_t *value)
{
    uint64_t hex;
    if (profdb_number_integer(word, value))
        return NULL;
    if (!profdb_text_starts(word, "0x") || !profdb_number_hex(word, &hex) || hex > INT64_MAX)
        return PROFDB_BAD_INPUT("'%.*s' is not a whole number that fits 64 bits",
                                PROFDB_SHOW(word));
    *value = (int64_t)hex;
    return NULL;
}

profdb_error *profdb_callgrind_name(struct profdb_callgrind_names *names, struct profdb_text text,
                                    uint32_t *name)
{
    struct profdb_text number, rest;
    int64_t id = -1;
    text = profdb_text_trim(text);
    if (text.length > 2 && text.data[0] == '(' && profdb_is_digit(text.data[1]) &&
        profdb_text_split(text, ")", &number, &rest) && profdb_text_strip_prefix(&number, "(") &&
        profdb_number_integer(number, &id)) {
        text = profdb_text_trim(rest);
        if (!text.length) {
            *name = profdb_map_get(&names->ids, (uint64_t)id);
            if (*name != PROFDB_NONE)
                return NULL;
            if (!names->optional)
                return PROFDB_BAD_INPUT("function (%lld) is used before a line has named it",
                                        (long long)id);
            names->unnamed++;
        }
    }
    PROFDB_TRY(profdb_intern_add(&names->texts, text, name));
    return id < 0 ? NULL : profdb_map_put(&names->ids, (uint64_t)id, *name);
}

struct profdb_text profdb_callgrind_place(const struct profdb_callgrind_names *names, uint32_t name)
{
    struct profdb_text text = profdb_intern_text(&names->texts, name);
    return profdb_text_is(text, "???") ? (struct profdb_text){0} : text;
}

struct profdb_text profdb_callgrind_context(struct profdb_text *name, bool by_valgrind)
{
    int64_t level;
    for (size_t i = 1; i + 1 < name->length; i++) {
        if (name->data[i] != '\'' || strchr("<&(,: '", name->data[i - 1]) ||
            strchr(">,'", name->data[i + 1]))
            continue;
        struct profdb_text context = {name->data + i + 1, name->length - i - 1};
        if (by_valgrind || profdb_number_integer(context, &level)) {
            name->length = i;
            return context;
        }
    }
    return profdb_text_of("");
}

struct profdb_text profdb_callgrind_without_depth(struct profdb_text name)
{
    struct profdb_text stem, depth;
    bool has_depth = profdb_text_split_last(name, "(d", &stem, &depth) &&
                     profdb_text_strip_suffix(&depth, ")") && profdb_number_is_decimal(depth);
    return has_depth ? stem : name;
}

int64_t profdb_callgrind_line(struct profdb_text text)
{
    int64_t line;
    return profdb_number_integer(profdb_text_word(&text), &line) && line > 0 ? line : 0;
}

struct profdb_text profdb_callgrind_unit(struct profdb_text name)
{
    struct profdb_text before;
    if (profdb_text_strip_suffix(&name, ")") && profdb_text_split_last(name, "(", &before, &name))
        profdb_text_split_last(name, " ", &before, &name);
    return name;
}

bool profdb_callgrind_is_time(struct profdb_text unit, int *power)
{
    bool tens = profdb_text_strip_prefix(&unit, "10");
    bool time = profdb_number_time_unit(unit, power) && *power >= 0;
    if (time)
        *power += tens;
    return time;
}

static bool is_position(struct profdb_text word)
{
    if (!word.length || !profdb_callgrind_is_position(word.data[0]))
        return false;
    size_t sign = !profdb_is_digit(word.data[0]), at = sign;
    while (at < word.length && profdb_is_digit(word.data[at]))
        at++;
    uint64_t address;
    return at == word.length ||
           profdb_number_hex((struct profdb_text){word.data + sign, word.length - sign}, &address);
}

profdb_error *profdb_callgrind_skip_positions(size_t count, struct profdb_text *line)
{
    while (count--) {
        struct profdb_text word = profdb_text_word(line);
        if (!is_position(word))
            return PROFDB_BAD_INPUT("'%.*s' is not a line number or address", PROFDB_SHOW(word));
    }
    return NULL;
}
