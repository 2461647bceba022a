#include "fleet/protocol/findings.h"

#include "query/data/recorder_note.h"

void profdb_findings_cleanup(struct profdb_findings *findings)
{
    for (size_t i = 0; i < findings->faults.count; i++)
        profdb_error_free(findings->faults.items[i].error);
    free(findings->faults.items);
    profdb_intern_cleanup(&findings->notes);
    profdb_buffer_cleanup(&findings->reason);
    *findings = (struct profdb_findings){0};
}

profdb_error *profdb_error_naming(profdb_error *error, const char *path)
{
    return error && strstr(profdb_error_message(error), path) ? error
                                                              : profdb_error_at(error, "%s", path);
}

profdb_error *profdb_findings_add_fault(struct profdb_findings *findings, size_t file,
                                        profdb_error *error)
{
    profdb_error *err = PROFDB_PUSH(&findings->faults, (struct profdb_fault){file, error});
    if (err)
        profdb_error_free(error);
    return err;
}

profdb_error *profdb_findings_add_reason(struct profdb_findings *findings, size_t file,
                                         struct profdb_text reason)
{
    if (!reason.length || !profdb_findings_want_reason(findings, file))
        return NULL;
    findings->reason_file = file;
    profdb_buffer_clear(&findings->reason);
    profdb_buffer_append_utf8(&findings->reason, reason);
    return profdb_buffer_check(&findings->reason);
}

profdb_error *profdb_findings_add_notes(struct profdb_findings *findings,
                                        const profdb_result *result)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    for (size_t i = 0; i < summary->note_count; i++)
        PROFDB_TRY(profdb_intern_printf(&findings->notes, "%s",
                                        profdb_recorder_note_in_general(summary->notes[i])));
    return NULL;
}

static int compare_notes(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

profdb_error *profdb_findings_note(const struct profdb_findings *findings, profdb_result *result)
{
    const struct profdb_summary *summary = profdb_result_summary(result);
    PROFDB_AUTO(array) PROFDB_ARRAY(const char *) lacking = {0};
    for (uint32_t i = 0; i < profdb_intern_count(&findings->notes); i++) {
        const char *note = profdb_intern_text(&findings->notes, i).data;
        bool has_it = false;
        for (size_t own = 0; own < summary->note_count; own++)
            has_it |= !strcmp(summary->notes[own], note);
        if (!has_it)
            PROFDB_TRY(PROFDB_PUSH(&lacking, note));
    }
    PROFDB_SORT(&lacking, compare_notes);
    for (size_t i = 0; i < lacking.count; i++)
        PROFDB_TRY(profdb_result_note(result, "%s", lacking.items[i]));
    return NULL;
}

void profdb_findings_put(const struct profdb_findings *findings, struct profdb_buffer *out)
{
    profdb_message_put_size(out, findings->files);
    profdb_message_put(out, findings->selected_any);
    profdb_message_put_size(out, findings->reason_file);
    profdb_message_put_text(out, profdb_buffer_text(&findings->reason));
    profdb_message_put_size(out, findings->faults.count);
    for (size_t i = 0; i < findings->faults.count; i++) {
        const struct profdb_fault *fault = &findings->faults.items[i];
        profdb_message_put_size(out, fault->file);
        profdb_message_put(out, profdb_error_code(fault->error));
        profdb_message_put_text(out, profdb_text_of(profdb_error_message(fault->error)));
    }
    profdb_message_put_size(out, profdb_intern_count(&findings->notes));
    for (uint32_t i = 0; i < profdb_intern_count(&findings->notes); i++)
        profdb_message_put_text(out, profdb_intern_text(&findings->notes, i));
}

profdb_error *profdb_findings_take(struct profdb_findings *findings, size_t files,
                                   struct profdb_message *message)
{
    findings->files += profdb_message_take_index(message, files + 1);
    findings->selected_any |= profdb_message_take(message) != 0;
    size_t reason_file = profdb_message_take_index(message, files);
    PROFDB_TRY(
        profdb_findings_add_reason(findings, reason_file, profdb_message_take_text(message)));
    for (size_t left = profdb_message_take_count(message); left; left--) {
        size_t file = profdb_message_take_index(message, files);
        enum profdb_code code = (enum profdb_code)profdb_message_take(message);
        PROFDB_TRY(profdb_findings_add_fault(
            findings, file, profdb_error_new(code, "%s", profdb_message_take_text(message).data)));
    }
    for (size_t left = profdb_message_take_count(message); left; left--)
        PROFDB_TRY(profdb_intern_add(&findings->notes, profdb_message_take_text(message), NULL));
    return profdb_message_check(message);
}
