/* Folded stacks, as FlameGraph's stackcollapse scripts, py-spy, rbspy and async-profiler write.
 *
 *     main;parse (app.py:12);read 42
 *
 * A line is a stack, outermost frame first, and its count. The parts are in import/folded: syntax.h
 * splits a line, titles.h holds back those that may not be stacks, and stacks.h fills the sink.
 */
#include "import/folded/frames.h"
#include "import/folded/titles.h"
#include "import/head.h"

/* ---- Recognising the format ---- */

/* How many lines of each kind the head of a file has. */
struct line_counts {
    int stacks;      /* lines that end in a number */
    int nested;      /* stacks of several frames */
    int phrases;     /* stacks of one frame that could as well be prose */
    int two_numbers; /* stacks with another number before the count */
    int others;
};

static bool has_phrase(struct profdb_text stack)
{
    for (struct profdb_text name; profdb_text_field(&stack, ';', &name);) {
        struct profdb_text rest = name;
        profdb_text_word(&rest);
        if (profdb_text_trim(rest).length && !profdb_folded_unpack(name).file.length)
            return true;
    }
    return false;
}

static struct line_counts count_lines(struct profdb_text head)
{
    struct line_counts counts = {0};
    bool whole = head.length < PROFDB_HEAD_SIZE;
    for (struct profdb_text text; profdb_head_line(&head, &text) && (head.length || whole);) {
        struct profdb_folded_line line;
        text = profdb_text_trim(text);
        if (!text.length || profdb_folded_is_comment(text))
            continue;
        if (!profdb_folded_parse(text, &line)) {
            counts.others++;
        } else if (line.stack.length) {
            bool nested = profdb_folded_separator(line.stack);
            counts.stacks++;
            counts.nested += nested;
            counts.phrases += !nested && has_phrase(line.stack);
            counts.two_numbers += profdb_folded_parse(line.stack, &line);
        }
    }
    return counts;
}

static enum profdb_match recognise(struct profdb_text head)
{
    if (!head.length || memchr(head.data, '\0', head.length))
        return PROFDB_MATCH_NO;
    /* One deep stack of long names can fill the head. */
    if (head.length == PROFDB_HEAD_SIZE && *head.data != '{' &&
        !memchr(head.data, '\n', head.length) && !memchr(head.data, '\r', head.length))
        return profdb_folded_separator(head) ? PROFDB_MATCH_MAYBE : PROFDB_MATCH_NO;
    struct line_counts counts = count_lines(head);
    /* A title, a note and a last line that was cut can outnumber the stacks of a small file. */
    if (counts.nested && counts.others <= counts.stacks + 2)
        return PROFDB_MATCH_LIKELY;
    if (counts.stacks > counts.two_numbers && !counts.phrases && !counts.others)
        return PROFDB_MATCH_MAYBE;
    return PROFDB_MATCH_NO;
}

/* ---- Reading ---- */

static profdb_error *refuse_differential(struct profdb_input *input)
{
    struct line_counts counts = count_lines(profdb_format_head(input));
    if (counts.stacks > 1 && counts.two_numbers == counts.stacks)
        return PROFDB_BAD_INPUT("every stack ends in two numbers, as difffolded.pl writes them; "
                                "import the two original files, and use 'profdb diff'");
    return NULL;
}

static profdb_error *read_line(const struct profdb_source *source,
                               struct profdb_folded_titles *titles, struct profdb_text text)
{
    struct profdb_folded_line line;
    titles->empty_lines += !text.length;
    if (!text.length || profdb_folded_is_comment(text))
        return NULL;
    if (profdb_folded_parse(text, &line))
        return profdb_folded_titles_add(titles, &line);
    bool after_stacks = titles->stacks->sums.count;
    if (after_stacks && source->input->line_unended)
        return profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, 1);
    if (profdb_folded_separator(text) || (after_stacks && profdb_is_digit(*line.count.data)))
        return PROFDB_BAD_INPUT("a stack ends in '%.*s', and not in a space and a plain number",
                                PROFDB_SHOW(line.count));
    return profdb_sink_repair(source->sink, "line that is not a stack and a count: skipped", 1);
}

static profdb_error *read_folded(const struct profdb_source *source)
{
    PROFDB_AUTO(folded_stacks) struct profdb_folded_stacks stacks = {.sink = source->sink};
    PROFDB_AUTO(folded_titles)
    struct profdb_folded_titles titles = {.source = source, .stacks = &stacks};
    PROFDB_TRY(refuse_differential(source->input));
    for (struct profdb_text text; profdb_input_line(source->input, &text);)
        PROFDB_TRY(read_line(source, &titles, profdb_text_trim(text)));
    PROFDB_TRY(profdb_folded_titles_finish(&titles));
    return profdb_folded_stacks_finish(&stacks);
}

const struct profdb_format profdb_format_folded = {
    .name = "folded", .title = "folded stacks", .recognise = recognise, .read = read_folded};
