/* Folded stacks, as FlameGraph's stackcollapse scripts, py-spy, rbspy and async-profiler write.
 *
 *     main;parse (app.py:12);read 42
 *
 * The count follows the last space. A frame's line is where it was sampled, so it is not kept.
 */
#include "base/intern.h"
#include "base/number.h"
#include "import/head.h"
#include "import/sampled.h"

struct path {
    int64_t weight;
    bool seen;
};

struct reader {
    struct profdb_sink *sink;
    /* By path. Held back because a later line's fraction may change the unit of them all. */
    PROFDB_ARRAY(struct path)
    paths;
    int power;                        /* of ten, by which weights are multiplied */
    struct profdb_intern frames;      /* as written, so that each is taken apart once */
    PROFDB_ARRAY(uint32_t) functions; /* of those */
    struct profdb_buffer name;
    /* A first line such as "Profile of build 42" is a title or a stack, as the others show. */
    struct profdb_buffer title; /* without its number; empty once that is settled */
    int64_t title_line;
};

static void profdb_reader_cleanup(struct reader *reader)
{
    free(reader->paths.items);
    profdb_intern_cleanup(&reader->frames);
    free(reader->functions.items);
    profdb_buffer_cleanup(&reader->name);
    profdb_buffer_cleanup(&reader->title);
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

/* The first semicolon that no space follows, or NULL. Producers do not escape the semicolons in
 * names such as "[u8; 4]", but never put a space after their own. */
static const char *find_separator(struct profdb_text stack)
{
    const char *end = stack.data + stack.length;
    for (const char *at = stack.data; (at = memchr(at, ';', (size_t)(end - at))); at++)
        if (at + 1 == end || at[1] != ' ')
            return at;
    return NULL;
}

/* Whether the stack was typed as "main; parse", and is not one frame with "; " in its name. */
static bool is_spaced(struct profdb_text stack)
{
    struct profdb_text first, rest;
    if (find_separator(stack) || !profdb_text_split(stack, "; ", &first, &rest))
        return false;
    bool located_as_one =
        profdb_frame_unpack(stack).file.length && !profdb_frame_unpack(first).file.length;
    return !located_as_one && !profdb_text_starts(stack, "thread (");
}

/* Tells "app.py" and "<frozen site>" from a thread's id or a list of parameters. */
static bool is_file_name(struct profdb_text text)
{
    if (profdb_text_starts(text, "<"))
        return profdb_text_ends(text, ">");
    return profdb_text_contains(text, ".") && !profdb_text_contains(text, ", ") &&
           !profdb_text_ends(text, ".") && !profdb_number_is_decimal(text);
}

/* py-spy writes "name (file)" where it has no line, and rbspy "name - file:line". */
static struct profdb_frame unpack(struct profdb_text packed)
{
    struct profdb_frame frame = profdb_frame_unpack(packed);
    struct profdb_text name, file, line;
    if (frame.file.length)
        return (struct profdb_frame){.name = frame.name, .file = frame.file};
    if (profdb_text_ends(packed, ")") && profdb_text_split_last(packed, " (", &name, &file) &&
        profdb_text_strip_suffix(&file, ")") && is_file_name(file))
        return (struct profdb_frame){.name = name, .file = file};
    if (packed.length && profdb_is_digit(packed.data[packed.length - 1]) &&
        profdb_text_split_last(packed, " - ", &name, &file) &&
        profdb_text_split_last(file, ":", &file, &line) && profdb_number_is_decimal(line) &&
        is_file_name(file))
        return (struct profdb_frame){.name = name, .file = file};
    return frame;
}

/* Undoes what our own exports do to a semicolon, and to the start of a name. */
static profdb_error *unescape(struct reader *reader, struct profdb_text *name)
{
    static const char *const starts[][2] = {{"\\x20", " "}, {"\\x23 ", "# "}, {"\\x2f/ ", "// "}};
    profdb_buffer_clear(&reader->name);
    for (size_t i = 0; i < PROFDB_COUNT(starts) && !reader->name.length; i++)
        if (profdb_text_strip_prefix(name, starts[i][0]))
            profdb_buffer_puts(&reader->name, starts[i][1]);
    for (struct profdb_text before; profdb_text_split(*name, "\\x3b", &before, name);) {
        profdb_buffer_append(&reader->name, before);
        profdb_buffer_put(&reader->name, ';');
    }
    profdb_buffer_append(&reader->name, *name);
    *name = profdb_buffer_text(&reader->name);
    return profdb_buffer_check(&reader->name);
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
    PROFDB_TRY(unescape(reader, &name));
    struct profdb_frame frame = unpack(name.length ? name : profdb_text_of("[unknown]"));
    PROFDB_TRY(profdb_sink_function(reader->sink, &frame, function));
    return PROFDB_PUSH(&reader->functions, *function);
}

static profdb_error *read_stack(struct reader *reader, struct profdb_text stack, uint32_t *path)
{
    bool spaced = is_spaced(stack);
    const char *end = stack.data + stack.length;
    *path = PROFDB_NONE;
    for (const char *at = stack.data; at < end;) {
        struct profdb_text rest = profdb_text_between(at, end);
        const char *separator = spaced ? memchr(at, ';', rest.length) : find_separator(rest);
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

/* Several words, and none of the marks of a function's or a thread's name. */
static bool is_prose(struct profdb_text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (strchr(";([<`_", text.data[i]))
            return false;
    return profdb_text_contains(text, " ") && !profdb_text_contains(text, "::") &&
           !unpack(text).file.length;
}

/* A doubtful first line is a stack if another starts with prose too. */
static profdb_error *watch_for_title(struct reader *reader, struct profdb_text stack, int64_t line)
{
    if (!reader->paths.count && is_prose(stack)) {
        profdb_buffer_append(&reader->title, stack);
        reader->title_line = line;
    } else if (reader->title.length) {
        struct profdb_text root = stack, rest;
        profdb_text_split(stack, ";", &root, &rest);
        if (is_prose(root))
            profdb_buffer_clear(&reader->title);
    }
    return profdb_buffer_check(&reader->title);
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

static profdb_error *read_line(struct reader *reader, const struct profdb_source *source,
                               struct profdb_text line)
{
    struct profdb_text stack, count;
    if (!line.length || is_comment(line))
        return NULL;
    if (split_count(line, &stack, &count)) {
        PROFDB_TRY(watch_for_title(reader, stack, source->input->line));
        return add_stack(reader, stack, count);
    }
    if (source->input->line_unended && reader->paths.count)
        return profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, 1);
    if (find_separator(line) || (reader->paths.count && profdb_is_digit(*count.data)))
        return PROFDB_BAD_INPUT("a stack ends in '%.*s', and not in a space and a plain number",
                                PROFDB_SHOW(count));
    return profdb_sink_repair(reader->sink, "line that is not a stack and a count: skipped", 1);
}

static profdb_error *add_samples(const struct reader *reader)
{
    struct profdb_sample sample;
    PROFDB_TRY(profdb_sampled_start(reader->sink, &sample));
    PROFDB_TRY(profdb_sampled_metric(reader->sink, "samples",
                                     profdb_sampled_fraction_unit(reader->power), &sample.metric));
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
        if (profdb_text_trim(rest).length && !unpack(name).file.length)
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
            bool nested = find_separator(stack);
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
        return find_separator(head) ? PROFDB_MATCH_MAYBE : PROFDB_MATCH_NO;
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
    if (reader.title.length && !source->options->format) {
        source->input->line = reader.title_line;
        return PROFDB_BAD_INPUT("'%.*s' and its number may be a title or a stack; put '# ' before "
                                "a title, or give --input-format folded if it is a stack",
                                PROFDB_SHOW(profdb_buffer_text(&reader.title)));
    }
    return add_samples(&reader);
}

const struct profdb_format profdb_format_folded = {
    .name = "folded", .title = "folded stacks", .recognise = recognise, .read = read_folded};
