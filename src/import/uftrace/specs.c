#include "import/uftrace/specs.h"

#include "base/limits.h"
#include "base/number.h"
#include "import/uftrace/names.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>

enum {
    MAX_FIELDS = 256, /* uftrace has 1,020 bytes for the values of one record */
};

/* "PATTERN@ITEM,ITEM", where an item is a field or names a module. */
struct rule {
    enum {
        PLAIN,
        REGEX,
        GLOB
    } kind;
    struct profdb_buffer pattern;
    regex_t regex;
    struct profdb_text items;
};

/* The rules for arguments, or those for return values. */
struct side {
    PROFDB_ARRAY(struct rule) rules;
    struct profdb_text known; /* the rules that uftrace has built in, for the C library */
};

struct profdb_uftrace_specs {
    struct side sides[2]; /* arguments, return values */
    struct profdb_text known_enums;
    bool automatic;
    uint16_t word_size;
};

static struct profdb_text info_value(struct profdb_text info, const char *key)
{
    for (struct profdb_text line; profdb_uftrace_line(&info, &line);)
        if (profdb_text_strip_prefix(&line, key) && !profdb_text_starts(line, "lines="))
            return line;
    return (struct profdb_text){0};
}

/* ---- Rules ---- */

/* regcomp needs exponential time or memory for some short patterns: those with repeats of repeats,
 * with rows of anchors, or with groups that can match nothing. So a pattern is compiled only if it
 * has very few operators, or follows this grammar, in which every group must match a character. */
#define LITERAL "[^][(){}|*+?^$\\]"
/* A literal, an escape that is neither an anchor nor a back-reference, or a bracket expression. */
#define CHARACTER LITERAL "|\\\\[^0-9bB<>`']|\\[\\^?([^][^]|\\[:[a-z]+:])([^][]|\\[:[a-z]+:])*]"
/* Atoms, each repeated at most once. A counted repeat needs a character, and is from 1 to 9. */
#define SEQUENCE(atom) "((" atom ")[*+?]?|(" CHARACTER ")\\{[1-9](,[0-9]?)?})*"
#define EITHER(branch) branch "(\\|" branch ")*"
/* Each branch of a group starts, after any "^" and ".*", with an atom that is not optional. */
#define GROUP(atom, end) "\\(" EITHER("\\^?(\\.\\*)?(" atom ")\\+?" SEQUENCE(atom) "" end "") "\\)"
/* Groups nest two deep, and only the last one of a branch may hold a "$". */
#define INNER CHARACTER "|" GROUP(CHARACTER, "")
#define BRANCH "\\^?" SEQUENCE(CHARACTER "|" GROUP(INNER, "")) "(\\$|" GROUP(CHARACTER, "\\$?") ")?"
#define FEW_OPERATORS LITERAL "*(([][()|*+?^$]|\\\\[^0-9])" LITERAL "*){0,5}"
static const char safe_patterns[] = "^(" FEW_OPERATORS "|" EITHER(BRANCH) ")$";

static profdb_error *check_pattern(const struct profdb_buffer *pattern)
{
    regex_t grammar;
    if (regcomp(&grammar, safe_patterns, REG_EXTENDED | REG_NOSUB))
        return profdb_error_no_memory();
    bool is_safe = pattern->length <= PROFDB_MAX_UFTRACE_PATTERN &&
                   regexec(&grammar, pattern->data, 0, NULL, 0) == 0;
    regfree(&grammar);
    return is_safe ? NULL
                   : PROFDB_PAST_LIMIT("info: the pattern \"%.80s\" is too complex; record with "
                                       "several simpler -A and -R options",
                                       pattern->data);
}

static profdb_error *compile(struct rule *rule, bool glob)
{
    const char *pattern = profdb_buffer_string(&rule->pattern);
    struct profdb_text text = profdb_buffer_text(&rule->pattern);
    if (!strpbrk(pattern, ".?*+-^$|()[]{}") || (!glob && profdb_text_starts(text, "operator ")))
        return NULL;
    if (glob) {
        rule->kind = GLOB;
        return NULL;
    }
    PROFDB_TRY(check_pattern(&rule->pattern));
    /* uftrace takes a pattern that does not compile for a plain name. */
    int status = regcomp(&rule->regex, pattern, REG_EXTENDED | REG_NOSUB);
    rule->kind = status ? PLAIN : REGEX;
    return status == REG_ESPACE ? profdb_error_no_memory() : NULL;
}

static profdb_error *add_rules(struct side *side, struct profdb_text list, bool glob)
{
    for (struct profdb_text pattern; profdb_text_field(&list, ';', &pattern);) {
        PROFDB_TRY(PROFDB_EXTEND(&side->rules, side->rules.count + 1));
        struct rule *rule = &PROFDB_LAST(&side->rules);
        profdb_text_split(pattern, "@", &pattern, &rule->items);
        PROFDB_TRY(profdb_uftrace_name(pattern, &rule->pattern));
    }
    /* They are compiled once the array has stopped growing, as a regex_t must not be moved. */
    for (size_t i = 0; i < side->rules.count; i++)
        PROFDB_TRY(compile(&side->rules.items[i], glob));
    return NULL;
}

profdb_error *profdb_uftrace_specs_new(struct profdb_text info, uint16_t word_size,
                                       struct profdb_uftrace_specs **specs)
{
    PROFDB_AUTO(uftrace_specs) struct profdb_uftrace_specs *made = NULL;
    PROFDB_TRY(PROFDB_NEW(made, .word_size = word_size,
                          .automatic = profdb_text_is(info_value(info, "auto-args:"), "1")));
    made->sides[0].known = info_value(info, "argauto:");
    made->sides[1].known = info_value(info, "retauto:");
    made->known_enums = info_value(info, "enumauto:");
    bool glob = profdb_text_is(info_value(info, "pattern_type:"), "glob");
    PROFDB_TRY(add_rules(&made->sides[0], info_value(info, "argspec:"), glob));
    PROFDB_TRY(add_rules(&made->sides[1], info_value(info, "retspec:"), glob));
    *specs = PROFDB_MOVE(made);
    return NULL;
}

void profdb_uftrace_specs_free(struct profdb_uftrace_specs *specs)
{
    for (size_t side = 0; specs && side < PROFDB_COUNT(specs->sides); side++) {
        struct rule *rules = specs->sides[side].rules.items;
        for (size_t i = 0; i < specs->sides[side].rules.count; i++) {
            profdb_buffer_cleanup(&rules[i].pattern);
            if (rules[i].kind == REGEX)
                regfree(&rules[i].regex);
        }
        free(rules);
    }
    free(specs);
}

/* ---- Fields: "arg2", "fparg1/32", "retval/e:color", "arg1/t16:pair%RDI+XMM0" ---- */

/* Gives -1 if the text does not start with a digit. */
static int64_t take_number(struct profdb_text *text)
{
    int64_t value = -1;
    profdb_number_integer(profdb_text_take_digits(text), &value);
    return value;
}

static bool parse_format(struct profdb_text text, struct profdb_uftrace_field *field)
{
    if (!text.length)
        return false;
    if (field->format != 'f' || !profdb_is_digit(*text.data))
        field->format = *profdb_text_take(&text, 1).data;
    if (!field->format || !strchr("diuxopcsSfet", field->format))
        return false;
    if (field->format == 'c' || field->format == 'f')
        field->size = field->format == 'c' ? 1 : 8;
    profdb_text_split(text, ":", &text, &field->type);
    int64_t size = take_number(&text);
    if (field->format == 't') {
        field->size = (uint16_t)size;
        return size >= 0 && size <= UINT16_MAX;
    }
    if (size == 8 || size == 16 || size == 32 || size == 64 || (size == 80 && field->format == 'f'))
        field->size = (uint16_t)(size / 8);
    else if (size >= 0)
        return false;
    return !text.length;
}

static bool parse_field(struct profdb_text text, uint16_t word_size,
                        struct profdb_uftrace_field *field)
{
    *field = (struct profdb_uftrace_field){.format = 'd', .size = word_size};
    struct profdb_text format, before;
    /* Of the registers that a struct is spread over, the last stands for it. */
    if (profdb_text_split(text, "%", &text, &field->location) &&
        !profdb_text_starts(field->location, "stack"))
        profdb_text_split_last(field->location, "+", &before, &field->location);
    bool has_format = profdb_text_split(text, "/", &text, &format);
    snprintf(field->key, sizeof field->key, "%.*s", text.length < 16 ? (int)text.length : 16,
             text.data);
    if (profdb_text_strip_prefix(&text, "fp")) {
        field->format = 'f';
        field->size = 8;
    }
    if (profdb_text_strip_prefix(&text, "arg"))
        field->index = take_number(&text);
    else
        profdb_text_strip_prefix(&text, "retval");
    return field->index >= 0 && !text.length && (!has_format || parse_format(format, field));
}

static bool is_same_place(const struct profdb_uftrace_field *a,
                          const struct profdb_uftrace_field *b)
{
    if (a->location.length || b->location.length)
        return a->location.length == b->location.length &&
               strncasecmp(a->location.data, b->location.data, a->location.length) == 0;
    return a->index == b->index && (a->format == 'f') == (b->format == 'f');
}

static profdb_error *add_field(struct profdb_uftrace_layout *layout,
                               struct profdb_uftrace_field field)
{
    bool key_taken = false;
    for (size_t i = 0; i < layout->fields.count; i++) {
        struct profdb_uftrace_field *earlier = &layout->fields.items[i];
        if (is_same_place(earlier, &field)) {
            memcpy(field.key, earlier->key, sizeof field.key);
            if (field.exact || !earlier->exact)
                *earlier = field;
            return NULL;
        }
        key_taken |= strcmp(earlier->key, field.key) == 0;
    }
    if (layout->fields.count == MAX_FIELDS)
        return PROFDB_BAD_INPUT("info gives a function more values than uftrace can record");
    size_t length = strlen(field.key);
    if (key_taken)
        snprintf(field.key + length, sizeof field.key - length, "_%zu", layout->fields.count + 1);
    return PROFDB_PUSH(&layout->fields, field);
}

/* ---- Layouts ---- */

struct request {
    const struct profdb_uftrace_specs *specs;
    const struct profdb_uftrace_module *module;
    const struct profdb_uftrace_symbol *symbol;
    const char *name;
    bool returning;
    struct profdb_uftrace_layout *layout;
};

static bool is_field(struct profdb_text item, bool returning)
{
    return returning ? profdb_text_starts(item, "retval")
                     : profdb_text_starts(item, "arg") || profdb_text_starts(item, "fparg");
}

static bool names_module(const struct request *request, struct profdb_text item)
{
    struct profdb_text base = profdb_path_tail(request->module->path, 1);
    if (profdb_text_is_nocase(item, "plt"))
        return request->symbol->type == 'P';
    return item.length <= base.length && memcmp(item.data, base.data, item.length) == 0;
}

static bool matches(const struct rule *rule, const char *name)
{
    const char *pattern = profdb_buffer_string(&rule->pattern);
    if (rule->kind == REGEX)
        return regexec(&rule->regex, name, 0, NULL, 0) == 0;
    return rule->kind == GLOB ? fnmatch(pattern, name, 0) == 0 : strcmp(pattern, name) == 0;
}

/* uftrace ignores all of a rule that has a malformed field. */
static bool applies(const struct request *request, const struct rule *rule, bool *has_fields)
{
    if (!matches(rule, request->name))
        return false;
    for (struct profdb_text rest = rule->items, item; profdb_text_field(&rest, ',', &item);) {
        struct profdb_uftrace_field field;
        if (is_field(item, request->returning)) {
            *has_fields = true;
            if (!parse_field(item, request->specs->word_size, &field))
                return false;
        } else if (!is_field(item, !request->returning) && !profdb_text_is(item, "auto-args") &&
                   !names_module(request, item)) {
            return false;
        }
    }
    return true;
}

static profdb_error *add_fields(const struct request *request, struct profdb_text items, bool exact)
{
    for (struct profdb_text item; profdb_text_field(&items, ',', &item);) {
        struct profdb_uftrace_field field;
        if (!is_field(item, request->returning))
            continue;
        if (!parse_field(item, request->specs->word_size, &field))
            break;
        field.exact = exact;
        PROFDB_TRY(add_field(request->layout, field));
    }
    return NULL;
}

static profdb_error *add_automatic_fields(const struct request *request, bool exact)
{
    struct profdb_uftrace_debug debug =
        profdb_uftrace_module_debug(request->module, request->symbol);
    struct profdb_text items = request->returning ? debug.retval : debug.arguments;
    if (items.length)
        return add_fields(request, items, exact);
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    struct profdb_text rest = request->specs->sides[request->returning].known, rule, linkage;
    while (profdb_text_field(&rest, ';', &rule)) {
        if (!profdb_text_split(rule, "@", &linkage, &items))
            continue;
        PROFDB_TRY(profdb_uftrace_name(linkage, &name));
        if (strcmp(profdb_buffer_string(&name), request->name) == 0)
            PROFDB_TRY(add_fields(request, items, exact));
    }
    return NULL;
}

/* What is between the braces of "enum NAME {A, B = 0x4}". */
static bool find_enum(struct profdb_text list, struct profdb_text name, struct profdb_text *body)
{
    for (struct profdb_text head; profdb_text_split(list, "}", &head, &list);) {
        struct profdb_text before;
        if (profdb_text_split(head, "{", &head, body) &&
            profdb_text_split(head, "enum ", &before, &head) &&
            profdb_text_equal(profdb_text_trim(head), name))
            return true;
    }
    return false;
}

static int greatest_first(const void *left, const void *right)
{
    const struct profdb_uftrace_constant *a = left, *b = right;
    return PROFDB_ORDER(b->value, a->value) ?: PROFDB_ORDER(b->name.data, a->name.data);
}

static profdb_error *add_constants(const struct request *request,
                                   struct profdb_uftrace_field *field)
{
    struct profdb_text body, name, number;
    if (!find_enum(request->module->enums, field->type, &body) &&
        !find_enum(request->specs->known_enums, field->type, &body))
        return NULL;
    for (uint64_t value = 0; profdb_text_field(&body, ',', &name); value++) {
        /* The closing brace stops strtoull. */
        if (profdb_text_split(name, "=", &name, &number))
            value = strtoull(number.data, NULL, 0);
        struct profdb_uftrace_constant constant = {profdb_text_trim(name), (int64_t)value};
        if (constant.name.length)
            PROFDB_TRY(PROFDB_PUSH(&field->constants, constant));
    }
    PROFDB_SORT(&field->constants, greatest_first);
    return NULL;
}

profdb_error *profdb_uftrace_specs_layout(const struct profdb_uftrace_specs *specs,
                                          const struct profdb_uftrace_module *module,
                                          const struct profdb_uftrace_symbol *symbol,
                                          const char *name, bool returning,
                                          struct profdb_uftrace_layout *layout)
{
    const struct request request = {specs, module, symbol, name, returning, layout};
    const struct side *side = &specs->sides[returning];
    for (size_t i = 0; i < side->rules.count; i++) {
        const struct rule *rule = &side->rules.items[i];
        bool has_fields = false, exact = rule->kind == PLAIN;
        if (applies(&request, rule, &has_fields))
            PROFDB_TRY(has_fields ? add_fields(&request, rule->items, exact)
                                  : add_automatic_fields(&request, exact));
    }
    if (!layout->fields.count && specs->automatic)
        PROFDB_TRY(add_automatic_fields(&request, false));
    for (size_t i = 0; i < layout->fields.count; i++)
        if (layout->fields.items[i].format == 'e')
            PROFDB_TRY(add_constants(&request, &layout->fields.items[i]));
    return NULL;
}

void profdb_uftrace_layout_cleanup(struct profdb_uftrace_layout *layout)
{
    for (size_t i = 0; i < layout->fields.count; i++)
        free(layout->fields.items[i].constants.items);
    free(layout->fields.items);
}
