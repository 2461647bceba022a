/* pprof's profile.proto, gzipped: a sample type for each metric, and a sample for each stack.
 *
 * Each metric's tree is streamed in turn, as samples that are 0 in the other metrics; pprof adds
 * up those of one stack. Each function has one location, with the same id.
 */
#include "base/pprof_fields.h"
#include "base/varint.h"
#include "export/job.h"

#define ZLIB_CONST
#include <zlib.h>

struct profile {
    struct profdb_job *job;
    z_stream gzip;
    struct profdb_buffer fields;        /* of the profile, not yet compressed */
    struct profdb_buffer message, part; /* one of those fields, and one of its own */
    struct profdb_intern metrics, strings, libraries;
    struct profdb_function_table functions;
    PROFDB_ARRAY(uint32_t) stack;
};

static void profdb_profile_cleanup(struct profile *profile)
{
    deflateEnd(&profile->gzip);
    profdb_buffer_cleanup(&profile->fields);
    profdb_buffer_cleanup(&profile->message);
    profdb_buffer_cleanup(&profile->part);
    profdb_intern_cleanup(&profile->metrics);
    profdb_intern_cleanup(&profile->strings);
    profdb_intern_cleanup(&profile->libraries);
    profdb_function_table_cleanup(&profile->functions);
    free(profile->stack.items);
}

static void put_number(struct profdb_buffer *out, unsigned field, uint64_t value)
{
    profdb_varint_append(out, field << 3);
    profdb_varint_append(out, value);
}

static void put_bytes(struct profdb_buffer *out, unsigned field, struct profdb_text bytes)
{
    profdb_varint_append(out, field << 3 | 2);
    profdb_varint_append(out, bytes.length);
    profdb_buffer_append(out, bytes);
}

/* Empties `inner` into a field of `out`. */
static void put_nested(struct profdb_buffer *out, unsigned field, struct profdb_buffer *inner)
{
    put_bytes(out, field, profdb_buffer_text(inner));
    out->failed |= inner->failed;
    profdb_buffer_clear(inner);
}

static profdb_error *put_string(struct profile *profile, struct profdb_buffer *out, unsigned field,
                                const char *string)
{
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&profile->strings, profdb_text_of(string), &index));
    put_number(out, field, index);
    return NULL;
}

static profdb_error *compress_fields(struct profile *profile, int flush)
{
    z_stream *gzip = &profile->gzip;
    PROFDB_TRY(profdb_buffer_check(&profile->fields));
    gzip->next_in = (const Bytef *)profile->fields.data;
    gzip->avail_in = (uInt)profile->fields.length;
    do {
        Bytef block[4096];
        gzip->next_out = block;
        gzip->avail_out = sizeof block;
        deflate(gzip, flush); /* cannot fail on a stream that was set up */
        profdb_buffer_write(&profile->job->output.text, block, sizeof block - gzip->avail_out);
    } while (!gzip->avail_out);
    profdb_buffer_clear(&profile->fields);
    return profdb_output_flush_if_full(&profile->job->output);
}

static profdb_error *end_message(struct profile *profile, unsigned field)
{
    put_nested(&profile->fields, field, &profile->message);
    return profile->fields.length < PROFDB_OUTPUT_BLOCK ? NULL
                                                        : compress_fields(profile, Z_NO_FLUSH);
}

static profdb_error *write_sample(struct profile *profile, uint32_t metric, int64_t cost,
                                  bool estimated)
{
    for (size_t i = profile->stack.count; i-- > 0;)
        profdb_varint_append(&profile->part, (uint64_t)profile->stack.items[i] + 1);
    put_nested(&profile->message, SAMPLE_LOCATION, &profile->part);
    for (size_t i = 0; i < profdb_intern_count(&profile->metrics); i++)
        profdb_varint_append(&profile->part, i == metric ? (uint64_t)cost : 0);
    put_nested(&profile->message, SAMPLE_VALUE, &profile->part);
    if (estimated) {
        PROFDB_TRY(put_string(profile, &profile->part, LABEL_KEY, "estimated"));
        PROFDB_TRY(put_string(profile, &profile->part, LABEL_TEXT, "true"));
        put_nested(&profile->message, SAMPLE_LABEL, &profile->part);
    }
    return end_message(profile, PROFILE_SAMPLE);
}

static profdb_error *write_metric(struct profile *profile, uint32_t metric)
{
    struct profdb_query query = profile->job->query;
    query.metric = profdb_intern_text(&profile->metrics, metric).data;
    PROFDB_AUTO(result) profdb_result *tree = NULL;
    PROFDB_TRY(profdb_job_ask(profile->job, profdb_report_tree, &query, &tree));
    const char *unit = profdb_result_summary(tree)->unit;
    PROFDB_TRY(put_string(profile, &profile->message, TYPE_NAME, query.metric));
    PROFDB_TRY(put_string(
        profile, &profile->message, TYPE_UNIT,
        profdb_unit_scale(profdb_text_of(unit)) == PROFDB_SCALE_TIME ? "nanoseconds" : unit));
    PROFDB_TRY(end_message(profile, PROFILE_SAMPLE_TYPE));

    /* pprof shows a sample's label only on request, so the stacks get a root frame that says so
     * too. */
    bool estimated;
    uint32_t function;
    PROFDB_TRY(profdb_job_find_estimates(profile->job, &query, &estimated));
    profile->stack.count = 0;
    if (estimated) {
        struct profdb_identity root = {.name = profdb_text_of(PROFDB_ESTIMATED_ROOT)};
        PROFDB_TRY(profdb_function_table_add(&profile->functions, &root, &function));
        PROFDB_TRY(PROFDB_PUSH(&profile->stack, function));
    }
    for (PROFDB_EACH_ROW(row, tree)) {
        PROFDB_TRY(profdb_job_add_function(&profile->functions, row, &function));
        profile->stack.count = (size_t)row->depth + estimated;
        PROFDB_TRY(PROFDB_PUSH(&profile->stack, function));
        if (profdb_number_or_zero(row->self))
            PROFDB_TRY(write_sample(profile, metric, row->self,
                                    row->estimated || profdb_job_flag(tree, "self_estimated")));
    }
    return NULL;
}

/* Gives the id of a library's mapping, writing that first if it is new. */
static profdb_error *find_mapping(struct profile *profile, const char *library, uint64_t *id)
{
    size_t known = profdb_intern_count(&profile->libraries);
    uint32_t index;
    PROFDB_TRY(profdb_intern_add(&profile->libraries, profdb_text_of(library), &index));
    *id = (uint64_t)index + 1;
    if (index < known)
        return NULL;
    put_number(&profile->message, MAPPING_ID, *id);
    PROFDB_TRY(put_string(profile, &profile->message, MAPPING_FILE, library));
    put_number(&profile->message, MAPPING_HAS_FUNCTIONS, true); /* so pprof seeks no binary */
    return end_message(profile, PROFILE_MAPPING);
}

static profdb_error *write_function(struct profile *profile, uint32_t index)
{
    struct profdb_identity function = profdb_function_table_get(&profile->functions, index);
    struct profdb_buffer *message = &profile->message;
    uint64_t id = (uint64_t)index + 1, mapping;
    PROFDB_TRY(find_mapping(profile, function.library.data, &mapping));

    put_number(message, FUNCTION_ID, id);
    PROFDB_TRY(put_string(profile, message, FUNCTION_NAME, function.name.data));
    PROFDB_TRY(put_string(profile, message, FUNCTION_FILE, function.file.data));
    put_number(message, FUNCTION_LINE, (uint64_t)function.line);
    PROFDB_TRY(end_message(profile, PROFILE_FUNCTION));

    put_number(message, LOCATION_ID, id);
    put_number(message, LOCATION_MAPPING, mapping);
    put_number(&profile->part, LINE_FUNCTION, id);
    put_number(&profile->part, LINE_NUMBER, (uint64_t)function.line);
    put_nested(message, LOCATION_LINE, &profile->part);
    return end_message(profile, PROFILE_LOCATION);
}

profdb_error *profdb_export_pprof(struct profdb_job *job)
{
    enum {
        GZIP_WINDOW = MAX_WBITS + 16,
        MEMORY_LEVEL = 8
    };
    PROFDB_AUTO(profile) struct profile profile = {.job = job};
    if (deflateInit2(&profile.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return profdb_error_no_memory();
    /* must be the first string */
    PROFDB_TRY(profdb_intern_add(&profile.strings, profdb_text_of(""), NULL));
    PROFDB_TRY(profdb_job_metrics(job, &profile.metrics));

    for (uint32_t i = 0; i < profdb_intern_count(&profile.metrics); i++)
        PROFDB_TRY(write_metric(&profile, i));
    for (uint32_t i = 0; i < profile.functions.all.count; i++)
        PROFDB_TRY(write_function(&profile, i));
    PROFDB_TRY(put_string(&profile, &profile.fields, PROFILE_DEFAULT_TYPE,
                          profdb_intern_text(&profile.metrics, 0).data));
    for (uint32_t i = 0; i < profdb_intern_count(&job->notes); i++)
        PROFDB_TRY(put_string(&profile, &profile.fields, PROFILE_COMMENT,
                              profdb_intern_text(&job->notes, i).data));
    for (uint32_t i = 0; i < profdb_intern_count(&profile.strings); i++) {
        profdb_buffer_append(&profile.message, profdb_intern_text(&profile.strings, i));
        PROFDB_TRY(end_message(&profile, PROFILE_STRING));
    }
    return compress_fields(&profile, Z_FINISH);
}
