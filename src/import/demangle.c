/* Runs libiberty's demangler, which trusts its input in three ways.
 *
 * - Each part of a symbol may repeat an earlier one twice, so 300 bytes can stand for gigabytes.
 *   The name is therefore taken in pieces, and given up when it is too long.
 * - Such repeats can also take years and print nothing, as in the search for a parameter pack.
 * - It keeps its tables on the stack, and recurses over the symbol.
 *
 * A symbol that may meet the last two gets a thread, which has enough stack and can be cancelled.
 * The demangler allocates and locks nothing, so it may be stopped anywhere.
 */
#include "import/demangle.h"

#include "base/array.h"
#include "base/limits.h"
#include "base/thread.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again, differently */
#include <demangle.h>
#include <semaphore.h>
#include <setjmp.h>
#include <time.h>

enum {
    CALLER_STACK = 256 << 10, /* bytes that may be taken from the calling thread */
    PRINTER_STACK = 2 << 20,  /* the printer limits its own recursion, to less than this */
};

struct job {
    const char *symbol;
    int options;
    struct profdb_buffer *name;
    bool succeeded;
    jmp_buf too_long;
    sem_t finished;
};

static void append_piece(const char *piece, size_t length, void *context)
{
    struct job *job = context;
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state); /* because appending allocates */
    profdb_buffer_write(job->name, piece, length);
    pthread_setcancelstate(state, &state);
    if (job->name->failed || job->name->length > PROFDB_MAX_NAME)
        longjmp(job->too_long, 1);
}

static void run(struct job *job)
{
    if (!setjmp(job->too_long))
        job->succeeded = cplus_demangle_v3_callback(job->symbol, job->options, append_piece, job);
}

static void *run_cancellably(void *context)
{
    struct job *job = context;
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    run(job);
    pthread_setcanceltype(type, &type);
    sem_post(&job->finished);
    return NULL;
}

/* An upper bound for the parser's recursion, and for a table of the templates (I) by the references
 * (R and O). */
static uint64_t stack_needed(struct profdb_text symbol)
{
    uint64_t templates = 0, references = 0;
    for (size_t i = 0; i < symbol.length; i++) {
        templates += symbol.data[i] == 'I';
        references += symbol.data[i] == 'R' || symbol.data[i] == 'O';
    }
    return 512 * (uint64_t)symbol.length + 64 * templates * references;
}

/* Whether it may have a pack expansion, an empty pack, or a conversion operator, at which the
 * parser backtracks. All other work prints, and so ends when the name is too long. */
static bool may_work_without_printing(const char *symbol)
{
    static const char *const codes[] = {"Dp", "sp", "sZ", "sP", "JE", "IE", "cv"};
    for (size_t i = 0; i < PROFDB_COUNT(codes); i++)
        if (strstr(symbol, codes[i]))
            return true;
    return false;
}

/* The limit is on the thread's CPU time, so that a busy machine does not reach it. */
static bool finishes_in_time(struct job *job, pthread_t thread)
{
    for (struct timespec used = {0}, wake; used.tv_sec < PROFDB_MAX_DEMANGLE_SECONDS;) {
        clock_gettime(CLOCK_REALTIME, &wake);
        wake.tv_sec++;
        if (sem_timedwait(&job->finished, &wake) == 0)
            return true;
        clockid_t clock;
        if (pthread_getcpuclockid(thread, &clock) == 0)
            clock_gettime(clock, &used);
    }
    return false;
}

static profdb_error *run_in_thread(struct job *job, size_t stack)
{
    sem_init(&job->finished, 0, 0);
    pthread_t thread;
    PROFDB_TRY(profdb_thread_start(run_cancellably, job, stack, &thread));
    bool finished = finishes_in_time(job, thread);
    if (!finished)
        pthread_cancel(thread);
    pthread_join(thread, NULL);
    return finished ? NULL
                    : PROFDB_PAST_LIMIT("the symbol %.80s takes too long to demangle; no compiler "
                                        "writes such a name, so rename or remove it",
                                        job->symbol);
}

profdb_error *profdb_demangle(struct profdb_text symbol, enum profdb_demangle_style style,
                              struct profdb_buffer *name)
{
    profdb_buffer_clear(name);
    /* Without DMGL_NO_RECURSE_LIMIT, a symbol of over 1,024 bytes is refused. */
    struct job job = {.name = name,
                      .options = DMGL_NO_RECURSE_LIMIT |
                                 (style == PROFDB_DEMANGLE_SIGNATURE ? DMGL_PARAMS : 0)};
    if (profdb_text_starts(symbol, "_Z") && symbol.length <= PROFDB_MAX_NAME) {
        PROFDB_AUTO(memory) char *string = strndup(symbol.data, symbol.length);
        if (!string)
            return profdb_error_no_memory();
        job.symbol = string;
        uint64_t stack = stack_needed(symbol);
        if (stack <= CALLER_STACK && !may_work_without_printing(string))
            run(&job);
        else if (stack <= PROFDB_MAX_DEMANGLE_STACK)
            PROFDB_TRY(run_in_thread(&job, (size_t)stack + PRINTER_STACK));
    }
    if (!job.succeeded) {
        profdb_buffer_set(name, symbol);
    }
    return profdb_buffer_check(name);
}
