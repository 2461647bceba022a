#include "fleet/protocol/member.h"

#include "fleet/protocol/envelope.h"
#include "query/data/recorder_note.h"
#include "query/reports/no_match.h"
#include "query/scan/percentiles.h"

enum piece_kind {
    OF_ROUND,
    OF_FINDINGS
};

profdb_error *profdb_member_open_question(struct profdb_member *member)
{
    const struct profdb_request *request = &member->request;
    struct profdb_run run = {.id = request->runs.count ? request->runs.items[0] : 0,
                             .kind = request->kind,
                             .beside_calls = request->beside_calls};
    profdb_question_free(PROFDB_MOVE(member->question));
    return profdb_question_open_for_fleet(member->db, &request->query, &request->vocabulary, run,
                                          &request->metric, &member->question);
}

profdb_error *profdb_member_begin(struct profdb_member *member, struct profdb_bytes request,
                                  const struct profdb_round *const *rounds)
{
    struct profdb_message message;
    PROFDB_TRY(profdb_envelope_open(request, &message));
    PROFDB_TRY(profdb_request_take(&member->request, &message));
    member->outbox.folder = member->db->folder;
    member->round = rounds[member->request.round];
    if (member->request.round != PROFDB_ROUND_SURVEY)
        PROFDB_TRY(profdb_member_open_question(member));
    if (!(member->state = calloc(1, member->round->state_size)))
        return profdb_error_no_memory();
    return member->round->begin ? member->round->begin(member) : NULL;
}

void profdb_member_cleanup(struct profdb_member *member)
{
    if (member->state)
        member->round->cleanup(member->state);
    free(member->state);
    profdb_question_free(member->question);
    profdb_request_cleanup(&member->request);
    profdb_findings_cleanup(&member->findings);
    profdb_buffer_cleanup(&member->piece);
    profdb_chunk_file_cleanup(&member->outbox);
    free(member->pieces.items);
    free(member->slots.items);
    profdb_result_free(member->answer);
    *member = (struct profdb_member){.db = member->db};
}

/* ---- Pieces ---- */

static struct profdb_buffer *begin_piece(struct profdb_member *member, size_t slot,
                                         enum piece_kind kind)
{
    profdb_envelope_begin(&member->piece);
    profdb_message_put_size(&member->piece, member->request.number);
    profdb_message_put_size(&member->piece, slot);
    profdb_message_put(&member->piece, kind);
    member->piece_slot = slot;
    return &member->piece;
}

struct profdb_buffer *profdb_member_write(struct profdb_member *member, size_t slot)
{
    return begin_piece(member, slot, OF_ROUND);
}

profdb_error *profdb_member_send(struct profdb_member *member)
{
    PROFDB_TRY(profdb_envelope_end(&member->piece));
    PROFDB_TRY(PROFDB_PUSH(&member->slots, member->piece_slot));
    return profdb_chunk_file_append(&member->outbox, &member->pieces,
                                    profdb_buffer_text(&member->piece));
}

profdb_error *profdb_member_send_all(struct profdb_member *member)
{
    PROFDB_TRY(member->round->send(member));
    profdb_findings_put(&member->findings, begin_piece(member, member->slot, OF_FINDINGS));
    return profdb_member_send(member);
}

profdb_error *profdb_member_add(struct profdb_member *member, struct profdb_bytes piece)
{
    const struct profdb_request *request = &member->request;
    struct profdb_message message;
    PROFDB_TRY(profdb_task_report(&member->db->task));
    PROFDB_TRY(profdb_envelope_open(piece, &message));
    if (profdb_message_take_index(&message, SIZE_MAX) != request->number)
        return PROFDB_BAD_USAGE("the piece is of another round");
    size_t slot = profdb_message_take_index(&message, request->slots);
    PROFDB_TRY(profdb_message_take(&message) == OF_FINDINGS
                   ? profdb_findings_take(&member->findings, request->files.count, &message)
                   : member->round->add(member, slot, &message));
    return profdb_message_check(&message);
}

/* ---- Answers ---- */

/* A file that lacks the selector's functions has no reason worth giving. */
static profdb_error *find_reason(struct profdb_findings *findings,
                                 const struct profdb_asked_file *file)
{
    struct profdb_question *question = file->question;
    if (!profdb_findings_want_reason(findings, file->number) || !question->selector ||
        !memchr(question->selector->named, true, question->functions->all.count))
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer reason = {0};
    PROFDB_TRY(profdb_no_match_reason(question, &reason));
    return profdb_findings_add_reason(findings, file->number, profdb_buffer_text(&reason));
}

profdb_error *profdb_member_note(struct profdb_member *member, const struct profdb_asked_file *file)
{
    PROFDB_AUTO(result) profdb_result *notes = NULL;
    member->findings.selected_any |= !file->question->selected_none;
    PROFDB_TRY(find_reason(&member->findings, file));
    PROFDB_TRY(profdb_question_notes(file->question, (struct profdb_summary){0}, &notes));
    return profdb_findings_add_notes(&member->findings, notes);
}

static profdb_error *note_no_match(const struct profdb_member *member, profdb_result *result)
{
    const struct profdb_findings *findings = &member->findings;
    if (findings->selected_any)
        return NULL;
    PROFDB_AUTO(buffer) struct profdb_buffer note = {0};
    profdb_buffer_puts(&note, "no call of any file is selected");
    if (findings->reason.length) {
        profdb_buffer_puts(&note, "; in ");
        profdb_buffer_append_utf8(
            &note, profdb_intern_text(member->paths, (uint32_t)findings->reason_file));
        profdb_buffer_printf(&note, ", %s", findings->reason.data);
    }
    return profdb_buffer_check(&note) ?: profdb_result_note(result, "%s", note.data);
}

static profdb_error *note_skipped(const struct profdb_request *request, profdb_result *result)
{
    size_t skipped = 0;
    for (size_t i = 0; i < request->files.count; i++)
        skipped += request->files.items[i].skipped;
    return skipped ? profdb_result_note(result, "%zu of the %zu files %s skipped", skipped,
                                        request->files.count, skipped == 1 ? "is" : "are")
                   : NULL;
}

profdb_error *profdb_member_answer(struct profdb_member *member, profdb_result *result)
{
    PROFDB_AUTO(result) profdb_result *made = result;
    const struct profdb_request *request = &member->request;
    if (request->has_net && !request->query.metric && !request->query.sum &&
        !strcmp(request->metric.name, "wall"))
        PROFDB_TRY(
            profdb_intern_add(&member->findings.notes, profdb_text_of(PROFDB_NO_NET_NOTE), NULL));
    PROFDB_TRY(profdb_findings_note(&member->findings, made));
    PROFDB_TRY(note_no_match(member, made));
    PROFDB_TRY(note_skipped(request, made));
    profdb_result_set_origin(made, member->db);
    return profdb_result_keep(made, NULL, &member->answer);
}

size_t profdb_member_percentiles_found(const struct profdb_member *member)
{
    struct profdb_message found =
        profdb_request_detail(&member->request, PROFDB_DETAIL_PERCENTILES);
    size_t count = 0;
    for (; profdb_message_has_more(&found); count++)
        profdb_message_take_text(&found);
    return count;
}

void profdb_member_choose_round(struct profdb_member *member)
{
    struct profdb_request *request = &member->request;
    const struct profdb_selector *selector;
    /* A history takes each run's percentiles from that run alone. */
    if (request->report == PROFDB_FLEET_HISTORY)
        request->round = PROFDB_ROUND_HISTORY;
    else if (profdb_percentile_at(member->question, profdb_member_percentiles_found(member),
                                  &selector))
        request->round = PROFDB_ROUND_PERCENTILE;
    else if (request->report == PROFDB_FLEET_CALLS)
        request->round = PROFDB_ROUND_CALLS;
    else if (request->report != PROFDB_FLEET_BREAKDOWN)
        request->round = request->kind == PROFDB_RUN_GRAPH ? PROFDB_ROUND_GRAPH : PROFDB_ROUND_TREE;
    else if (!request->query.key)
        request->round = PROFDB_ROUND_KEYS;
    else
        request->round = request->query.buckets ? PROFDB_ROUND_RANGE : PROFDB_ROUND_GROUPS;
}
