#include "import/folded/titles.h"

#include "import/folded/frames.h"

#include <inttypes.h>
#include <stdio.h>

/* The signs of a title or a message. A frame may well have one of them, but hardly two. */
enum {
    CAPITALISED = 1,   /* "Nightly build", but not "GC worker" or "block in main" */
    PUNCTUATED = 2,    /* "shop, release" */
    ABOUT_PROFILE = 4, /* "elapsed time" */
    SET_OFF = 8,       /* an empty line parts it from the stacks */
    FRACTIONAL = 16,   /* its number has a fraction */
    PHRASE = 32,       /* no sign in itself: it has several words, or ends in a colon */
};

void profdb_folded_titles_cleanup(struct profdb_folded_titles *titles)
{
    free(titles->held.items);
    profdb_buffer_cleanup(&titles->held_text);
}

static unsigned signs_of_word(struct profdb_text word)
{
    static const char *const words[] = {"profile", "flame", "samples", "total",   "time",
                                        "elapsed", "took",  "done",    "finished"};
    bool punctuated = strchr(",.:=!", word.data[word.length - 1]);
    word.length -= punctuated;
    unsigned signs = punctuated ? PUNCTUATED : 0;
    for (size_t i = 0; i < PROFDB_COUNT(words); i++)
        signs |= profdb_text_is_nocase(word, words[i]) ? ABOUT_PROFILE : 0;
    return signs;
}

/* Looks at the words outside brackets. Gives 0 for what is plainly a function's name. */
static unsigned signs_of_text(struct profdb_text text)
{
    if (!memchr(text.data, ' ', text.length))
        return text.length > 1 && profdb_text_ends(text, ":") ? PHRASE : 0;
    if (profdb_text_contains(text, "::") || profdb_text_contains(text, "`") ||
        profdb_text_starts(text, "thread (") || profdb_text_starts(text, "process ") ||
        profdb_folded_unpack(text).file.length)
        return 0;
    bool capitalised =
        text.data[0] >= 'A' && text.data[0] <= 'Z' && text.data[1] >= 'a' && text.data[1] <= 'z';
    unsigned signs = PHRASE | (capitalised ? CAPITALISED : 0);
    size_t words = 0, depth = 0;
    for (struct profdb_text rest = text, word; (word = profdb_text_word(&rest)).length;) {
        if (!depth && (word.data == text.data || !strchr("([<", *word.data))) {
            words++;
            signs |= signs_of_word(word);
        }
        for (const char *at = word.data; at < word.data + word.length; at++) {
            bool opens = *at == '(' || *at == '[' || *at == '<';
            if (opens && !depth++ && (at > word.data || at == text.data))
                return 0;
            depth -= depth && (*at == ')' || *at == ']' || *at == '>');
        }
    }
    size_t fewest = profdb_text_contains(text, "_") ? 3 : 2;
    return words >= fewest || profdb_text_ends(text, ":") ? signs : 0;
}

static struct profdb_folded_line held_line(const struct profdb_folded_titles *titles, size_t index)
{
    const char *text = titles->held_text.data;
    const struct profdb_folded_held_line *held = &titles->held.items[index];
    struct profdb_folded_line line;
    profdb_folded_parse(profdb_text_between(text + held->start, text + held->end), &line);
    return line;
}

profdb_error *profdb_folded_titles_add(struct profdb_folded_titles *titles,
                                       const struct profdb_folded_line *line)
{
    struct profdb_folded_line rest = *line;
    struct profdb_text root = profdb_folded_take_frame(&rest);
    unsigned signs = signs_of_text(root);
    bool first = !titles->stacks->sums.count;
    if (signs && root.length == line->stack.length) {
        size_t start = titles->held_text.length;
        profdb_buffer_append(&titles->held_text,
                             profdb_text_between(root.data, line->count.data + line->count.length));
        PROFDB_TRY(profdb_buffer_check(&titles->held_text));
        titles->held_above += first;
        return PROFDB_PUSH(&titles->held, (struct profdb_folded_held_line){
                                              start, titles->held_text.length,
                                              titles->source->input->line, titles->empty_lines});
    }
    titles->root_signs |= signs;
    titles->empty_above_first = first ? titles->empty_lines : titles->empty_above_first;
    titles->empty_above_last = titles->empty_lines;
    PROFDB_TRY(profdb_folded_stacks_add(titles->stacks, line));
    /* What lies between two stacks is a stack. */
    while (titles->held.count > titles->held_above) {
        struct profdb_folded_line between = held_line(titles, --titles->held.count);
        PROFDB_TRY(profdb_folded_stacks_add(titles->stacks, &between));
        profdb_buffer_truncate(&titles->held_text, titles->held.items[titles->held.count].start);
    }
    return NULL;
}

static bool is_frame(const struct profdb_folded_titles *titles, struct profdb_text text)
{
    return profdb_intern_find(&titles->stacks->frames, text) != PROFDB_NONE;
}

/* Counts the signs of a title that a held line has, and the stacks have not. */
static int count_signs(const struct profdb_folded_titles *titles, size_t index,
                       const struct profdb_folded_line *line)
{
    int64_t empty_lines = titles->held.items[index].empty_lines;
    unsigned signs = signs_of_text(line->stack) & ~(titles->root_signs | PHRASE);
    if (titles->empty_above_first == titles->empty_above_last &&
        empty_lines != titles->empty_above_last)
        signs |= SET_OFF;
    if (!titles->stacks->power && profdb_text_contains(line->count, "."))
        signs |= FRACTIONAL;
    if (signs || index >= titles->held_above || titles->root_signs)
        return __builtin_popcount(signs);
    /* A title can be any words, so above the stacks it is a sign that none of them is a frame. */
    for (struct profdb_text rest = line->stack, word; (word = profdb_text_word(&rest)).length;)
        if (is_frame(titles, word))
            return 0;
    return 1;
}

profdb_error *profdb_folded_titles_finish(struct profdb_folded_titles *titles)
{
    bool may_be_titles = titles->stacks->sums.count && !titles->source->options->format;
    int64_t skipped = 0, first_skipped = 0;
    for (size_t i = 0; i < titles->held.count; i++) {
        struct profdb_folded_line line = held_line(titles, i);
        int64_t number = titles->source->input->line = titles->held.items[i].number;
        int signs =
            may_be_titles && !is_frame(titles, line.stack) ? count_signs(titles, i, &line) : 0;
        if (signs > 1 || profdb_text_ends(line.stack, ":"))
            first_skipped = skipped++ ? first_skipped : number;
        else if (signs)
            return PROFDB_BAD_INPUT(
                "'%.*s' and its number may be a title or a stack; put '# ' before a title, or give "
                "`input_format` folded if it is a stack",
                PROFDB_SHOW(line.stack));
        else
            PROFDB_TRY(profdb_folded_stacks_add(titles->stacks, &line));
    }
    char repair[160];
    snprintf(repair, sizeof repair,
             "title or message that ends in a number, first on line %" PRId64
             ": skipped; `input_format` folded reads a title as a stack",
             first_skipped);
    return profdb_sink_repair(titles->source->sink, repair, skipped);
}
