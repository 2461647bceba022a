/* perf.data. Its samples are addresses, which only perf can unwind and name, so this runs the
 * installed `perf script` and reads what that prints. */
#include "base/byte_order.h"
#include "base/temporary_file.h"
#include "import/format.h"
#include "import/head.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIELDS "+pid,+ip,+sym,+dso,+srcline"
#define COPY_PATH "/proc/self/fd/0"

enum {
    FILE_HEADER_SIZE = 104, /* a stream that perf piped out has a shorter one */
    DATA_SECTION_AT = 40,   /* its offset and its size */
};

extern const struct profdb_format profdb_format_perf_script;

struct perf {
    pid_t pid;    /* 0 unless it has yet to be waited for */
    int copy;     /* of a file that perf cannot open by name; it becomes perf's standard input */
    int pipe[2];  /* from its standard output */
    int messages; /* a file that has its standard error */
    uint64_t data_end; /* as the header gives it, or 0 */
};

/* Gives the status. A program that ignores SIGCHLD gets none, which counts as success. */
static int wait_for(struct perf *perf)
{
    int status = 0;
    while (waitpid(perf->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    perf->pid = 0;
    return status;
}

static void profdb_perf_cleanup(struct perf *perf)
{
    if (perf->pid) {
        kill(-perf->pid, SIGKILL);
        wait_for(perf);
    }
    profdb_descriptor_cleanup(&perf->copy);
    profdb_descriptor_cleanup(&perf->pipe[0]);
    profdb_descriptor_cleanup(&perf->pipe[1]);
    profdb_descriptor_cleanup(&perf->messages);
}

static uint64_t data_end_of(struct profdb_text head)
{
    if (head.length < FILE_HEADER_SIZE ||
        profdb_little_endian(head.data + 8, 8) != FILE_HEADER_SIZE)
        return 0;
    return profdb_little_endian(head.data + DATA_SECTION_AT, 8) +
           profdb_little_endian(head.data + DATA_SECTION_AT + 8, 8);
}

static bool ends_early(const struct profdb_source *source, const struct perf *perf)
{
    struct stat status;
    return (perf->copy < 0 ? stat(source->path, &status) : fstat(perf->copy, &status)) == 0 &&
           (uint64_t)status.st_size < perf->data_end;
}

/* perf seeks in its input, so one that is piped or compressed is copied first. */
static profdb_error *copy_if_streamed(const struct profdb_source *source, struct perf *perf)
{
    struct profdb_input *input = source->input;
    struct stat status;
    if (!input || (!input->compression && strcmp(source->path, "-") != 0 &&
                   lstat(source->path, &status) == 0 && S_ISREG(status.st_mode)))
        return NULL;
    PROFDB_TRY(profdb_temporary_file(profdb_sink_folder(source->sink), 0600, &perf->copy));
    for (; profdb_input_need(input, 1); input->at = input->end)
        PROFDB_TRY(
            profdb_temporary_file_write(perf->copy, profdb_text_between(input->at, input->end)));
    return profdb_input_check(input);
}

/* Gives an errno. perf gets a process group of its own, since on Ctrl-C it would stop early and
 * report success. */
static int spawn(struct perf *perf, const char *path, char *const *environment)
{
    const char *words[] = {"perf", "script", "--ns", "--full-source-path", "-F", FIELDS,
                           "-i",   path,     NULL};
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t files;
    posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_init(&files);
    int failure =
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP)
            ?: (perf->copy < 0
                    ? posix_spawn_file_actions_addopen(&files, 0, "/dev/null", O_RDONLY, 0)
                    : posix_spawn_file_actions_adddup2(&files, perf->copy, 0))
            ?: posix_spawn_file_actions_adddup2(&files, perf->pipe[1], STDOUT_FILENO)
            ?: posix_spawn_file_actions_adddup2(&files, perf->messages, STDERR_FILENO)
            ?: posix_spawnp(&perf->pid, words[0], &files, &attributes, (char *const *)words,
                            environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

static profdb_error *start(const struct profdb_source *source, struct perf *perf)
{
    /* Debug information is looked for on this machine only. */
    PROFDB_AUTO(array) PROFDB_ARRAY(char *) environment = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (!profdb_text_starts(profdb_text_of(*variable), "DEBUGINFOD_URLS="))
            PROFDB_TRY(PROFDB_PUSH(&environment, *variable));
    PROFDB_TRY(PROFDB_PUSH(&environment, NULL));
    PROFDB_TRY(profdb_temporary_file(profdb_sink_folder(source->sink), 0600, &perf->messages));
    if (pipe2(perf->pipe, O_CLOEXEC) != 0)
        return profdb_error_from_errno("cannot make a pipe");
    errno = spawn(perf, perf->copy < 0 ? source->path : COPY_PATH, environment.items);
    if (errno == ENOENT)
        return profdb_error_new(PROFDB_ERROR_UNAVAILABLE,
                                "perf.data is read through perf, which is not installed here; on "
                                "the machine that recorded it, run `perf script -F +pid,+srcline > "
                                "app.perf`, and import that");
    if (errno)
        return profdb_error_from_errno("cannot run perf");
    profdb_descriptor_cleanup(&perf->pipe[1]);
    return NULL;
}

/* Puts the start of perf's messages on one line. */
static profdb_error *read_messages(const struct perf *perf, struct profdb_buffer *line)
{
    char bytes[1024];
    ssize_t length = pread(perf->messages, bytes, sizeof bytes, 0);
    struct profdb_text rest = {bytes, (size_t)MAX(length, 0)};
    for (struct profdb_text word; (word = profdb_text_word(&rest)).length;) {
        profdb_buffer_puts(line, line->length ? " " : "");
        profdb_buffer_append_utf8(line, word);
    }
    return profdb_buffer_check(line);
}

/* Waits for perf, whose own failure says more than `reading`, that of reading its output. */
static profdb_error *finish(const struct profdb_source *source, struct perf *perf,
                            profdb_error *reading)
{
    PROFDB_AUTO(error) profdb_error *err = reading;
    int status = wait_for(perf);
    PROFDB_AUTO(buffer) struct profdb_buffer line = {0};
    PROFDB_TRY(read_messages(perf, &line));
    struct profdb_text messages = profdb_buffer_text(&line);
    bool cut =
        ends_early(source, perf) || profdb_text_contains(messages, "unexpected end of event");
    if (cut && (status || err || !profdb_sink_has_samples(source->sink)))
        return PROFDB_BAD_INPUT("the file ends early, and perf cannot read what is left of it");
    if (status && profdb_text_contains(messages, "not owned by"))
        return PROFDB_BAD_INPUT("perf reads only your own files and root's; import a copy of it");
    if (status)
        return PROFDB_BAD_INPUT("`perf script` failed: %.300s",
                                messages.length ? messages.data : "it gave no reason");
    PROFDB_TRY(PROFDB_MOVE(err));
    if (!profdb_sink_has_samples(source->sink))
        return PROFDB_BAD_INPUT("perf took no sample; the program used too little CPU time");
    PROFDB_TRY(profdb_sink_repair(source->sink, PROFDB_REPAIR_CUT_SHORT, cut));
    return profdb_sink_repair(source->sink, "recording in which perf lost samples: read the rest",
                              profdb_text_contains(messages, " and lost "));
}

static profdb_error *read_perf_data(const struct profdb_source *source)
{
    PROFDB_AUTO(perf) struct perf perf = {.copy = -1, .pipe = {-1, -1}, .messages = -1};
    if (source->input)
        perf.data_end = data_end_of(profdb_format_head(source->input));
    PROFDB_TRY(copy_if_streamed(source, &perf));
    PROFDB_TRY(start(source, &perf));
    PROFDB_AUTO(input) struct profdb_input *text = NULL;
    PROFDB_TRY(profdb_input_of_descriptor(
        perf.pipe[0], NULL, profdb_sink_start_reading(source->sink, source->path), &text));
    struct profdb_source script = *source;
    script.input = text;
    PROFDB_AUTO(error) profdb_error *err = profdb_format_perf_script.read(&script);
    PROFDB_TRY(profdb_input_check(text));
    if (err && profdb_error_code(err) != PROFDB_ERROR_INPUT)
        return PROFDB_MOVE(err);
    err = profdb_error_at(PROFDB_MOVE(err), "line %lld of `perf script`", (long long)text->line);
    bool has_more = profdb_input_need(text, 1);
    return has_more ? PROFDB_MOVE(err) : finish(source, &perf, PROFDB_MOVE(err));
}

static enum profdb_match recognise(struct profdb_text head)
{
    return profdb_text_starts(head, "PERFILE2") || profdb_text_starts(head, "2ELIFREP")
               ? PROFDB_MATCH_CERTAIN
               : PROFDB_MATCH_NO;
}

/* `perf record --threads` and `--kcore` write a folder. */
static enum profdb_match recognise_folder(const char *path)
{
    return profdb_folder_holds(path, "data") &&
                   (profdb_folder_holds(path, "data.0") || profdb_folder_holds(path, "kcore_dir"))
               ? PROFDB_MATCH_LIKELY
               : PROFDB_MATCH_NO;
}

const struct profdb_format profdb_format_perf_data = {.name = "perf-data",
                                                      .title = "perf.data",
                                                      .is_container = true,
                                                      .recognise = recognise,
                                                      .recognise_folder = recognise_folder,
                                                      .read = read_perf_data};
