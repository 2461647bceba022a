/* profdb_import: finds each file's format, and has its reader fill one sink. */
#include "base/json.h"
#include "import/format.h"
#include "import/unread_formats.h"
#include "store/database_path.h"
#include "store/maintenance/copy.h"

#include <stdio.h>
#include <sys/stat.h>

#define ENTRY(name) extern const struct profdb_format profdb_format_##name;
#include "formats.inc"
#undef ENTRY

static const struct profdb_format *const formats[] = {
#define ENTRY(name) &profdb_format_##name,
#include "formats.inc"
#undef ENTRY
};

profdb_error *profdb_source_finish_json(const struct profdb_source *source,
                                        struct profdb_json *json)
{
    PROFDB_TRY(profdb_json_check(json));
    struct profdb_sink *sink = source->sink;
    PROFDB_TRY(profdb_sink_repair(sink, PROFDB_REPAIR_BACKSLASHES, json->stray_backslashes));
    PROFDB_TRY(profdb_sink_repair(sink, "stray comma in the JSON: skipped", json->stray_commas));
    PROFDB_TRY(profdb_sink_repair(
        sink, "string whose quotes are not escaped: kept them as they stand", json->stray_quotes));
    PROFDB_TRY(profdb_sink_repair(sink, "key that lacks its opening quote: read as if it had one",
                                  json->unopened_keys));
    PROFDB_TRY(
        profdb_sink_repair(sink, "missing value in the JSON: read as null", json->missing_values));
    return profdb_sink_repair(sink, PROFDB_REPAIR_NOT_UTF8, json->invalid_utf8);
}

static profdb_error *find_named(const char *name, const struct profdb_format **format)
{
    PROFDB_AUTO(buffer) struct profdb_buffer names = {0};
    for (size_t i = 0; i < PROFDB_COUNT(formats); i++) {
        if (profdb_text_is_nocase(profdb_text_of(name), formats[i]->name)) {
            *format = formats[i];
            return NULL;
        }
        profdb_buffer_printf(&names, "%s%s", i ? ", " : "", formats[i]->name);
    }
    PROFDB_TRY(profdb_buffer_check(&names));
    return PROFDB_BAD_USAGE("there is no input format \"%s\"; the formats are %s", name,
                            names.data);
}

/* The start of the first line. It shows when other text, such as a program's output, precedes the
 * data. */
static struct profdb_text first_words(const struct profdb_input *input)
{
    struct profdb_text rest = profdb_text_trim(profdb_text_between(input->at, input->end));
    size_t length = strcspn(rest.data, "\r\n");
    length = MIN(length, rest.length);
    return (struct profdb_text){rest.data, length < 32 ? length : 32};
}

static profdb_error *unrecognised(const struct profdb_source *source)
{
    PROFDB_AUTO(buffer) struct profdb_buffer titles = {0};
    for (size_t i = 0; i < PROFDB_COUNT(formats); i++)
        if (source->input || formats[i]->recognise_folder)
            profdb_buffer_printf(&titles, "%s%s", titles.length ? ", " : "", formats[i]->title);
    PROFDB_TRY(profdb_buffer_check(&titles));
    if (!source->input)
        return PROFDB_BAD_INPUT(
            "this folder is not one that profdb reads (%s); name the files in it",
            profdb_buffer_string(&titles));
    return PROFDB_BAD_INPUT("not a format that profdb recognises, as it starts with \"%.*s\"; the "
                            "supported ones are %s",
                            PROFDB_SHOW(first_words(source->input)), profdb_buffer_string(&titles));
}

static profdb_error *read_head(struct profdb_input *input, struct profdb_text *head)
{
    *head = profdb_format_head(input);
    PROFDB_TRY(profdb_input_check(input));
    if (profdb_text_trim(*head).length || head->length == PROFDB_HEAD_SIZE)
        return NULL;
    return input->stream_cut
               ? PROFDB_BAD_INPUT("the %s data ends before anything in it", input->compression)
               : PROFDB_BAD_INPUT("the file is empty");
}

/* Sets `*format`, unless it is set already or none matches. */
static profdb_error *recognise(const struct profdb_source *source,
                               const struct profdb_format **format)
{
    struct profdb_text head = {0};
    if (source->input)
        PROFDB_TRY(read_head(source->input, &head));
    if (profdb_text_starts(head, PROFDB_SQLITE_MARK))
        return PROFDB_BAD_INPUT("this is a database; its runs can be copied in from a plain file, "
                                "in an import that names only databases");
    if (*format)
        return source->input || (*format)->recognise_folder
                   ? NULL
                   : PROFDB_BAD_INPUT("this is a folder; name the files in it");
    enum profdb_match best = PROFDB_MATCH_NO;
    for (size_t i = 0; i < PROFDB_COUNT(formats); i++) {
        enum profdb_match match = PROFDB_MATCH_NO;
        if (source->input && formats[i]->recognise)
            match = formats[i]->recognise(head);
        else if (!source->input && formats[i]->recognise_folder)
            match = formats[i]->recognise_folder(source->path);
        if (match > best) {
            best = match;
            *format = formats[i];
        }
    }
    if (best == PROFDB_MATCH_CERTAIN)
        return NULL;
    return source->input ? profdb_refuse_unread_file(head)
                         : profdb_refuse_unread_folder(source->path);
}

static bool is_about_input(const profdb_error *err)
{
    enum profdb_code code = profdb_error_code(err);
    return code == PROFDB_ERROR_INPUT || code == PROFDB_ERROR_LIMIT;
}

static profdb_error *add_position(profdb_error *err, const struct profdb_input *input,
                                  const struct profdb_format *format)
{
    if (!is_about_input(err) || format->is_container)
        return err;
    long long offset = profdb_input_offset(input);
    if (format->binary)
        return profdb_error_at(err, "byte %lld", offset);
    if (input->line)
        return profdb_error_at(err, "line %lld", (long long)input->line);
    return profdb_error_at(err, "line %lld, byte %lld", (long long)profdb_input_line_number(input),
                           offset);
}

static profdb_error *read_source(const struct profdb_source *source,
                                 const struct profdb_format *format)
{
    PROFDB_TRY(recognise(source, &format));
    if (!format)
        return unrecognised(source);
    PROFDB_TRY(profdb_sink_source(source->sink, source->path, format->name));
    struct profdb_input *input = source->input;
    if (!input)
        return format->read(source);
    PROFDB_AUTO(error) profdb_error *err = format->read(source);
    PROFDB_TRY(add_position(profdb_input_check(input), input, format));
    PROFDB_TRY(add_position(PROFDB_MOVE(err), input, format));
    if (!input->compression)
        return NULL;
    char what[64];
    snprintf(what, sizeof what, "%s stream with other bytes after it: left them out",
             input->compression);
    PROFDB_TRY(profdb_sink_repair(source->sink, what, input->stream_followed));
    snprintf(what, sizeof what, "%s stream that ends early: read what is there",
             input->compression);
    return profdb_sink_repair(source->sink, what, input->stream_cut);
}

static profdb_error *import_file(struct profdb_source source, const struct profdb_format *format)
{
    bool piped = strcmp(source.path, "-") == 0;
    struct stat status;
    PROFDB_AUTO(input) struct profdb_input *input = NULL;
    if (piped || stat(source.path, &status) != 0 || !S_ISDIR(status.st_mode))
        PROFDB_TRY(profdb_input_open(source.path,
                                     profdb_sink_start_reading(source.sink, source.path), &input));
    source.input = input;
    profdb_error *err = read_source(&source, format);
    enum profdb_code code = profdb_error_code(err);
    if (code == PROFDB_ERROR_CANCELLED || code == PROFDB_ERROR_MEMORY)
        return err;
    return profdb_error_at(err, "%s", piped ? "standard input" : source.path);
}

/* A file that cannot be read counts as no database. Opening it as input will then say why. */
static profdb_error *are_databases(const char *const *paths, bool *all)
{
    for (*all = true; *all && *paths; paths++) {
        *all = strcmp(*paths, "-") != 0;
        if (*all)
            PROFDB_TRY(profdb_is_database(*paths, all));
    }
    return NULL;
}

profdb_error *profdb_import(profdb *db, const char *const *paths,
                            const struct profdb_import_options *options, int64_t *run)
{
    struct profdb_import_options settings;
    PROFDB_AUTO(sink) struct profdb_sink *sink = NULL;
    PROFDB_TRY(profdb_sink_new(db, options, &sink));
    PROFDB_TRY(PROFDB_READ_OPTIONS(&settings, options));
    if (!paths || !*paths)
        return PROFDB_BAD_USAGE("there is nothing to import; name a file");
    bool copying;
    PROFDB_TRY(are_databases(paths, &copying));
    if (copying)
        return profdb_copy_runs(db, paths, &settings, run);
    const struct profdb_format *format = NULL;
    if (settings.format)
        PROFDB_TRY(find_named(settings.format, &format));
    for (; *paths; paths++)
        PROFDB_TRY(import_file(
            (struct profdb_source){.sink = sink, .path = *paths, .options = &settings}, format));
    return profdb_sink_commit(sink, run);
}
