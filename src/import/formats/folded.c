/* Folded stacks, as FlameGraph's stackcollapse scripts, py-spy, rbspy and async-profiler write.
 *
 *     main;parse (app.py:12);read 42
 *
 * The count follows the last space.
 */
#include "base/intern.h"
#include "base/unit.h"
#include "import/folded/frames.h"
#include "import/head.h"
#include "import/sampled.h"

struct path {
    int64_t weight;
    bool seen;
};

/* How much the text before a number looks like a title or a message, and not like a frame. */
enum prose {
    NOT_PROSE,
    PLAIN_WORDS, /* "Web Content" */
    SENTENCE,    /* "Profile of build", "Samples:" */
};

/* A line of prose and a number, such as "Profile of build 42". */
struct doubtful_line {
    size_t end; /* of its text in the reader's `doubtful_text` */
    int64_t number;
};

struct reader {
    struct profdb_sink *sink;
    /* By path. Held back because a later line's fraction may change the unit of them all. */
    PROFDB_ARRAY(struct path)
    paths;
    int power;                        /* of ten, by which weights are multiplied */
    struct profdb_intern frames;      /* as written, so that each is taken apart once */
    PROFDB_ARRAY(uint32_t) functions; /* of those */
    /* The doubtful lines above the first stack, then those below the latest. They are stacks if
     * other stacks start with such prose too, which is known only at the end. */
    PROFDB_ARRAY(struct doubtful_line) doubtful;
    struct profdb_buffer doubtful_text;
    size_t above_first;    /* how many of them */
    enum prose root_prose; /* the most that the outermost frame of any other stack has */
};

static void profdb_reader_cleanup(struct reader *reader)
{
    free(reader->paths.items);
    profdb_intern_cleanup(&reader->frames);
    free(reader->functions.items);
    free(reader->doubtful.items);
    profdb_buffer_cleanup(&reader->doubtful_text);
}

/* Splits a line into its stack, which may be empty, and its count. */
static bool split_count(struct profdb_text line, struct profdb_text *stack,
                        struct profdb_text *count)
{
    *count = profdb_last_word(line, stack);
    *stack = profdb_text_trim(*stack);
    return profdb_number_is_decimal(*count);
}

/* "#run;step 3" is a stack: JavaScript's private methods start with '#'. */
static bool is_comment(struct profdb_text line)
{
    struct profdb_text stack, count;
    return profdb_text_starts(line, "# ") || profdb_text_starts(line, "// ") ||
           (*line.data == '#' && !split_count(line, &stack, &count));
}

/* Whether the stack was typed as "main; parse", and is not one frame with "; " in its name. */
static bool is_spaced(struct profdb_text stack)
{
    struct profdb_text first, rest;
    if (profdb_folded_separator(stack) || !profdb_text_split(stack, "; ", &first, &rest))
        return false;
    bool located_as_one =
        profdb_frame_unpack(stack).file.length && !profdb_frame_unpack(first).file.length;
    return !located_as_one && !profdb_text_starts(stack, "thread (");
}

static profdb_error *find_function(struct reader *reader, struct profdb_text name,
                                   uint32_t *function)
{
    uint32_t known;
    PROFDB_TRY(profdb_intern_add(&reader->frames, name, &known));
    if (known < reader->functions.count) {
        *function = reader->functions.items[known];
        return NULL;
    }
    PROFDB_TRY(profdb_folded_function(reader->sink, name, function));
    return PROFDB_PUSH(&reader->functions, *function);
}

static profdb_error *read_stack(struct reader *reader, struct profdb_text stack, uint32_t *path)
{
    bool spaced = is_spaced(stack);
    const char *end = stack.data + stack.length;
    *path = PROFDB_NONE;
    for (const char *at = stack.data; at < end;) {
        struct profdb_text rest = profdb_text_between(at, end);
        const char *separator =
            spaced ? memchr(at, ';', rest.length) : profdb_folded_separator(rest);
        struct profdb_text name =
            profdb_text_trim(profdb_text_between(at, separator ? separator : end));
        at = separator ? separator + 1 : end;
        uint32_t function;
        PROFDB_TRY(find_function(reader, name, &function));
        PROFDB_TRY(profdb_sink_path(reader->sink, *path, function, path));
    }
    return NULL;
}

static profdb_error *read_weight(struct reader *reader, struct profdb_text count, int64_t *weight)
{
    int power = profdb_sampled_fraction_power(count, reader->power);
    for (; reader->power < power; reader->power += 3) {
        for (size_t i = 0; i < reader->paths.count; i++) {
            int64_t *held = &reader->paths.items[i].weight;
            if (__builtin_mul_overflow(*held, 1000, held))
                return profdb_number_overflow();
        }
    }
    if (!profdb_number_scaled(count, power, weight))
        return profdb_number_overflow();
    if (*weight < 0)
        return PROFDB_BAD_INPUT("the count %.*s is negative", PROFDB_SHOW(count));
    return NULL;
}

static profdb_error *add_stack(struct reader *reader, struct profdb_text stack,
                               struct profdb_text count)
{
    int64_t weight = 0;
    uint32_t path;
    PROFDB_TRY(read_weight(reader, count, &weight));
    if (!stack.length)
        return profdb_sink_routine(reader->sink, PROFDB_ROUTINE_EMPTY_STACK, 1);
    PROFDB_TRY(read_stack(reader, stack, &path));
    PROFDB_TRY(PROFDB_EXTEND(&reader->paths, (size_t)path + 1));
    reader->paths.items[path].seen = true;
    return profdb_number_add(&reader->paths.items[path].weight, weight);
}

/* Judges the words outside brackets. Those of a function's name have brackets or "::" attached. */
static enum prose judge_prose(struct profdb_text text)
{
    if (!memchr(text.data, ' ', text.length))
        return text.length > 1 && profdb_text_ends(text, ":") ? SENTENCE : NOT_PROSE;
    if (profdb_text_contains(text, "::") || profdb_text_contains(text, "`") ||
        profdb_text_starts(text, "thread (") || profdb_text_starts(text, "process ") ||
        profdb_folded_unpack(text).file.length)
        return NOT_PROSE;
    size_t words = 1, depth = 0;
    bool lower_case = false;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        bool starts_word = i && text.data[i - 1] == ' ' && byte != ' ';
        if (byte == '(' || byte == '[' || byte == '<') {
            if (!depth++ && !starts_word)
                return NOT_PROSE;
        } else if (depth) {
            depth -= byte == ')' || byte == ']' || byte == '>';
        } else if (starts_word) {
            words++;
            lower_case |= byte >= 'a' && byte <= 'z';
        }
    }
    if (profdb_text_ends(text, ":") || (words > 2 && lower_case))
        return SENTENCE;
    return words > 1 && !profdb_text_contains(text, "_") ? PLAIN_WORDS : NOT_PROSE;
}

static void split_doubtful(const struct reader *reader, size_t index, struct profdb_text *stack,
                           struct profdb_text *count)
{
    const char *text = reader->doubtful_text.data;
    const struct doubtful_line *lines = reader->doubtful.items;
    split_count(
        profdb_text_between(text + (index ? lines[index - 1].end : 0), text + lines[index].end),
        stack, count);
}

/* Adds a line that ends in a number, or holds it back if it may be a title or a message. */
static profdb_error *add_line(struct reader *reader, struct profdb_text stack,
                              struct profdb_text count, int64_t number)
{
    const char *separator =
        is_spaced(stack) ? memchr(stack.data, ';', stack.length) : profdb_folded_separator(stack);
    enum prose prose = judge_prose(separator ? profdb_text_between(stack.data, separator) : stack);
    if (prose != NOT_PROSE && !separator) {
        profdb_buffer_append(&reader->doubtful_text,
                             profdb_text_between(stack.data, count.data + count.length));
        PROFDB_TRY(profdb_buffer_check(&reader->doubtful_text));
        reader->above_first += !reader->paths.count;
        return PROFDB_PUSH(&reader->doubtful,
                           (struct doubtful_line){reader->doubtful_text.length, number});
    }
    reader->root_prose = prose > reader->root_prose ? prose : reader->root_prose;
    PROFDB_TRY(add_stack(reader, stack, count));
    /* What lies between two stacks is a stack. */
    for (size_t last; reader->doubtful.count > reader->above_first; reader->doubtful.count--) {
        last = reader->doubtful.count - 1;
        split_doubtful(reader, last, &stack, &count);
        PROFDB_TRY(add_stack(reader, stack, count));
        profdb_buffer_truncate(&reader->doubtful_text,
                               last ? reader->doubtful.items[last - 1].end : 0);
    }
    return NULL;
}

static profdb_error *settle_doubtful_lines(struct reader *reader,
                                           const struct profdb_source *source)
{
    bool has_others = reader->paths.count;
    for (size_t i = 0; i < reader->doubtful.count; i++) {
        struct profdb_text stack, count;
        split_doubtful(reader, i, &stack, &count);
        source->input->line = reader->doubtful.items[i].number;
        enum prose prose = judge_prose(stack);
        bool stands_out = has_others && prose > reader->root_prose && !source->options->format &&
                          profdb_intern_find(&reader->frames, stack) == PROFDB_NONE;
        if (profdb_text_ends(stack, ":") || (stands_out && prose == SENTENCE))
            PROFDB_TRY(profdb_sink_repair(reader->sink,
                                          "title or message that ends in a number: skipped", 1));
        else if (stands_out && i < reader->above_first)
            return PROFDB_BAD_INPUT(
                "'%.*s' and its number may be a title or a stack; put '# ' before a title, or "
                "give --input-format folded if it is a stack",
                PROFDB_SHOW(stack));
        else
            PROFDB_TRY(add_stack(reader, stack, count));
    }
    return NULL;
}

static profdb_error *read_line(struct reader *reader, const struct profdb_source *source,
                               struct profdb_text line)
{
    struct profdb_text stack, count;
    if (!line.length || is_comment(line))
        return NULL;
    if (split_count(line, &stack, &count))
        return add_line(reader, stack, count, source->input->line);
    if (source->input->line_unended && reader->paths.count)
        return profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, 1);
    if (profdb_folded_separator(line) || (reader->paths.count && profdb_is_digit(*count.data)))
        return PROFDB_BAD_INPUT("a stack ends in '%.*s', and not in a space and a plain number",
                                PROFDB_SHOW(count));
    return profdb_sink_repair(reader->sink, "line that is not a stack and a count: skipped", 1);
}

static profdb_error *add_samples(const struct reader *reader)
{
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(reader->sink, &sample));
    PROFDB_TRY(profdb_sampled_metric(reader->sink, "samples", profdb_unit_of_counts(reader->power),
                                     &sample.metric));
    for (sample.path = 0; sample.path < reader->paths.count; sample.path++) {
        sample.self = reader->paths.items[sample.path].weight;
        if (reader->paths.items[sample.path].seen)
            PROFDB_TRY(profdb_sink_sample(reader->sink, &sample));
    }
    return NULL;
}

/* What the lines at the head of a file look like. */
struct survey {
    int stacks;     /* lines that end in a count */
    int nested;     /* those with several frames */
    int wordy;      /* those with a single frame that could as well be prose */
    int two_counts; /* those with another number before the count */
    int others;
};

static bool is_wordy(struct profdb_text stack)
{
    for (struct profdb_text name; profdb_text_field(&stack, ';', &name);) {
        struct profdb_text rest = name;
        profdb_text_word(&rest);
        if (profdb_text_trim(rest).length && !profdb_folded_unpack(name).file.length)
            return true;
    }
    return false;
}

static struct survey survey_head(struct profdb_text head)
{
    struct survey survey = {0};
    bool whole = head.length < PROFDB_HEAD_SIZE;
    struct profdb_text line, stack, count;
    while (profdb_head_line(&head, &line) && (head.length || whole)) {
        line = profdb_text_trim(line);
        if (!line.length || is_comment(line))
            continue;
        if (!split_count(line, &stack, &count)) {
            survey.others++;
        } else if (stack.length) {
            bool nested = profdb_folded_separator(stack);
            survey.stacks++;
            survey.nested += nested;
            survey.wordy += !nested && is_wordy(stack);
            survey.two_counts += split_count(stack, &stack, &count);
        }
    }
    return survey;
}

static enum profdb_match recognise(struct profdb_text head)
{
    if (!head.length || memchr(head.data, '\0', head.length))
        return PROFDB_MATCH_NO;
    /* One deep stack of long names can fill the head. */
    if (head.length == PROFDB_HEAD_SIZE && *head.data != '{' &&
        !memchr(head.data, '\n', head.length) && !memchr(head.data, '\r', head.length))
        return profdb_folded_separator(head) ? PROFDB_MATCH_MAYBE : PROFDB_MATCH_NO;
    struct survey survey = survey_head(head);
    /* A title, a note and a last line that was cut can outnumber the stacks of a small file. */
    if (survey.nested && survey.others <= survey.stacks + 2)
        return PROFDB_MATCH_LIKELY;
    if (survey.stacks > survey.two_counts && !survey.wordy && !survey.others)
        return PROFDB_MATCH_MAYBE;
    return PROFDB_MATCH_NO;
}

static profdb_error *refuse_differential(struct profdb_input *input)
{
    size_t length = profdb_input_need(input, PROFDB_HEAD_SIZE) ? PROFDB_HEAD_SIZE
                                                               : (size_t)(input->end - input->at);
    struct survey survey = survey_head((struct profdb_text){input->at, length});
    if (survey.stacks > 1 && survey.two_counts == survey.stacks)
        return PROFDB_BAD_INPUT("every stack ends in two numbers, as difffolded.pl writes them; "
                                "import the two original files, and use 'profdb diff'");
    return NULL;
}

static profdb_error *read_folded(const struct profdb_source *source)
{
    PROFDB_AUTO(reader) struct reader reader = {.sink = source->sink};
    PROFDB_TRY(refuse_differential(source->input));
    for (struct profdb_text line; profdb_input_line(source->input, &line);)
        PROFDB_TRY(read_line(&reader, source, profdb_text_trim(line)));
    PROFDB_TRY(settle_doubtful_lines(&reader, source));
    return add_samples(&reader);
}

const struct profdb_format profdb_format_folded = {
    .name = "folded", .title = "folded stacks", .recognise = recognise, .read = read_folded};
