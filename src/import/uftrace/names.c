#include "import/uftrace/names.h"

#include "base/number.h"
#include "import/demangle.h"

#include <inttypes.h>

static bool is_word_byte(char byte)
{
    return byte == '_' || byte == '$' || profdb_is_digit(byte) || (unsigned char)byte >= 0x80 ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static struct profdb_text take_word(struct profdb_text *rest)
{
    struct profdb_text word = {rest->data, 0};
    for (; rest->length && is_word_byte(*rest->data); word.length++)
        profdb_text_take(rest, 1);
    return word;
}

/* Takes the symbol that follows the word "operator". Gives false if a type follows instead. */
static bool take_operator(struct profdb_text *rest)
{
    static const char *const longest_first[] = {
        "<<=", ">>=", "<=>", "->*", "()", "[]", "\"\"", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "++",  "--",  "->",  "+=", "-=", "*=",   "/=", "%=", "&=", "|=", "^=", "<",  ">",
        "=",   "!",   "~",   "+",   "-",  "*",  "/",    "%",  "&",  "|",  "^",  ",",
    };
    struct profdb_text after = *rest;
    if (profdb_text_strip_prefix(&after, " ")) {
        struct profdb_text word = take_word(&after);
        if (!profdb_text_is(word, "new") && !profdb_text_is(word, "delete"))
            return false;
        profdb_text_strip_prefix(&after, "[]");
        *rest = after;
        return true;
    }
    for (size_t i = 0; i < PROFDB_COUNT(longest_first); i++)
        if (profdb_text_strip_prefix(rest, longest_first[i]))
            return true;
    return false;
}

/* Takes a bracketed group. Within round brackets, < and > may be operators and are not counted. */
static struct profdb_text take_group(struct profdb_text *rest)
{
    const char *start = rest->data;
    int64_t round = 0, angle = 0;
    do {
        struct profdb_text word = take_word(rest);
        if (profdb_text_is(word, "operator"))
            take_operator(rest);
        if (word.length || profdb_text_strip_prefix(rest, "->"))
            continue;
        char byte = *rest->data;
        round += (byte == '(' || byte == '[' || byte == '{') -
                 (byte == ')' || byte == ']' || byte == '}');
        angle += round ? 0 : (byte == '<') - (byte == '>');
        profdb_text_take(rest, 1);
    } while (rest->length && (round > 0 || angle > 0));
    return profdb_text_between(start, rest->data);
}

static void put_part(struct profdb_buffer *name, struct profdb_text part)
{
    profdb_buffer_puts(name, name->length ? "::" : "");
    profdb_buffer_append(name, part);
}

static void put_operator(struct profdb_text *rest, struct profdb_buffer *name)
{
    put_part(name, profdb_text_of("operator"));
    const char *start = rest->data;
    if (!take_operator(rest)) {
        profdb_buffer_puts(name, "(cast)");
        while (rest->length && !profdb_text_starts(*rest, "()") &&
               !profdb_text_starts(*rest, "[abi:"))
            if (strchr("<({", *rest->data))
                take_group(rest);
            else
                profdb_text_take(rest, 1);
        return;
    }
    profdb_buffer_append(name, profdb_text_between(start, rest->data));
    profdb_text_strip_prefix(rest, " ");
    if (*start == '"')
        take_word(rest);
}

/* Rust's symbols end in a hash, and spell punctuation as $LT$ or $u20$. */
static void put_word(struct profdb_buffer *name, struct profdb_text word)
{
    static const char *const codes[] = {"$LT$<", "$GT$>", "$LP$(", "$RP$)",
                                        "$RF$&", "$BP$*", "$SP$@"};
    uint64_t value;
    if (word.length == 17 && word.data[0] == 'h' &&
        profdb_number_hex((struct profdb_text){word.data + 1, 16}, &value))
        return;
    put_part(name, (struct profdb_text){0});
    while (word.length) {
        char byte = *word.data;
        size_t length = 1;
        for (size_t i = 0; byte == '$' && word.length >= 4 && i < PROFDB_COUNT(codes); i++)
            if (memcmp(word.data, codes[i], 4) == 0) {
                byte = codes[i][4];
                length = 4;
            }
        if (profdb_text_starts(word, "$C$")) {
            byte = ',';
            length = 3;
        } else if (profdb_text_starts(word, "$u") && word.length >= 5 && word.data[4] == '$' &&
                   profdb_number_hex((struct profdb_text){word.data + 2, 2}, &value) && value) {
            byte = (char)value;
            length = 5;
        }
        profdb_buffer_put(name, byte);
        profdb_text_take(&word, length);
    }
}

/* A lambda is numbered from 0, and an ABI tag is a part of its own. Other groups are dropped. */
static void put_group(struct profdb_buffer *name, struct profdb_text group)
{
    struct profdb_text before;
    int64_t number;
    if (profdb_text_is(group, "(anonymous namespace)")) {
        put_part(name, profdb_text_of("_GLOBAL__N_1"));
    } else if (profdb_text_strip_prefix(&group, "[abi:")) {
        profdb_text_strip_suffix(&group, "]");
        put_part(name, group);
    } else if (profdb_text_starts(group, "{lambda") && profdb_text_strip_suffix(&group, "}") &&
               profdb_text_split_last(group, "#", &before, &group) &&
               profdb_number_integer(group, &number)) {
        put_part(name, profdb_text_of("$_"));
        profdb_buffer_printf(name, "%" PRId64, number - 1);
    }
}

/* These follow the parameters of a member function that a local name lies in. */
static void skip_qualifiers(struct profdb_text *rest)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    for (size_t i = 0; i < PROFDB_COUNT(qualifiers); i++)
        profdb_text_strip_prefix(rest, qualifiers[i]);
}

/* Starts the name afresh. uftrace has its own spelling for a few beginnings. */
static void put_start(struct profdb_text *rest, struct profdb_buffer *name)
{
    static const char *const renamed[][2] = {
        {"TLS init function for ", "TLS_init"},   {"TLS wrapper function for ", "TLS_wrap"},
        {"std::string::", "std::basic_string<>"}, {"std::istream::", "std::basic_istream"},
        {"std::ostream::", "std::basic_ostream"}, {"std::iostream::", "std::basic_iostream"},
    };
    profdb_buffer_clear(name);
    for (size_t i = 0; i < PROFDB_COUNT(renamed) && !name->length; i++)
        if (profdb_text_strip_prefix(rest, renamed[i][0]))
            profdb_buffer_puts(name, renamed[i][1]);
}

/* uftrace names a constructor after the part before it, even where that is an ABI tag. */
static void repeat_last_part(struct profdb_buffer *name, const char *separator)
{
    /* Reserved first, so that the part does not move while it is copied. */
    if (!profdb_buffer_reserve(name, name->length + strlen(separator)))
        return;
    struct profdb_text before, last = profdb_buffer_text(name);
    profdb_text_split_last(last, "::", &before, &last);
    profdb_buffer_puts(name, separator);
    profdb_buffer_append(name, last);
}

/* Rewrites a demangled name in uftrace's spelling. Words such as "virtual thunk to" end in a space,
 * and are dropped. */
static void shorten(struct profdb_text rest, struct profdb_buffer *name)
{
    struct profdb_text previous = {0};
    for (put_start(&rest, name); rest.length;) {
        const char *start = rest.data;
        profdb_text_strip_prefix(&rest, "~");
        while (take_word(&rest).length + profdb_text_strip_prefix(&rest, "."))
            continue;
        struct profdb_text word = profdb_text_between(start, rest.data);
        if (profdb_text_is(word, "operator")) {
            put_operator(&rest, name);
        } else if (word.length) {
            struct profdb_text class = word;
            bool destroys = profdb_text_strip_prefix(&class, "~");
            if (profdb_text_equal(class, previous) && !profdb_text_starts(rest, "::"))
                repeat_last_part(name, destroys ? "::~" : "::");
            else
                put_word(name, word);
            previous = word;
        } else if (profdb_text_strip_prefix(&rest, " ")) {
            put_start(&rest, name);
            previous.length = 0;
        } else if (strchr("<([{", *rest.data)) {
            put_group(name, take_group(&rest));
            skip_qualifiers(&rest);
        } else {
            profdb_text_take(&rest, 1);
        }
    }
}

/* Leaves `name` empty if the symbol cannot be demangled. */
static profdb_error *demangle(struct profdb_text symbol, struct profdb_buffer *name)
{
    PROFDB_AUTO(buffer) struct profdb_buffer demangled = {0};
    PROFDB_TRY(profdb_demangle(symbol, PROFDB_DEMANGLE_NAME, &demangled));
    struct profdb_text full = profdb_buffer_text(&demangled), class, base;
    /* In its constructors and destructors, the demangler spells the old std::string out in full. */
    if (profdb_text_starts(symbol, "_ZNSsC") || profdb_text_starts(symbol, "_ZNSsD"))
        profdb_buffer_printf(name, "std::basic_string<>::%sbasic_string<>",
                             symbol.data[5] == 'D' ? "~" : "");
    else if (!profdb_text_equal(full, symbol))
        shorten(full, name);
    /* The demangler names an inherited constructor after the base class, and uftrace does not. */
    if ((profdb_text_contains(symbol, "CI1") || profdb_text_contains(symbol, "CI2")) &&
        !profdb_text_contains(full, "CI") &&
        profdb_text_split_last(profdb_buffer_text(name), "::", &class, &base)) {
        profdb_buffer_truncate(name, class.length);
        repeat_last_part(name, "::");
    }
    return profdb_buffer_check(name);
}

profdb_error *profdb_uftrace_name(struct profdb_text linkage, struct profdb_buffer *name)
{
    static const char initialiser[] = "_GLOBAL__sub_I_";
    struct profdb_text symbol = linkage, version;
    bool initialises = profdb_text_strip_prefix(&symbol, initialiser);
    profdb_text_split(symbol, "@", &symbol, &version);
    PROFDB_AUTO(buffer) struct profdb_buffer brief = {0};
    if (profdb_text_starts(symbol, "_Z"))
        PROFDB_TRY(demangle(symbol, &brief));
    profdb_buffer_clear(name);
    profdb_buffer_puts(name, brief.length && initialises ? initialiser : "");
    profdb_buffer_append(name, brief.length ? profdb_buffer_text(&brief) : linkage);
    return profdb_buffer_check(name);
}
