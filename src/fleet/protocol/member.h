/* A member is one process's part in one round: the coordinator's, or a worker's.
 *
 * Each has the request, and a `question` that is opened on the whole fleet. A worker also opens the
 * question on each of its files. The round's own functions do the rest, with a `state` of theirs.
 */
#pragma once

#include "base/chunk_file.h"
#include "fleet/protocol/findings.h"
#include "fleet/protocol/request.h"
#include "query/question/question.h"

#include <profdb/fleet.h>

struct profdb_member;

/* One file, open for a round to read. */
struct profdb_asked_file {
    size_t number;
    profdb *db;
    struct profdb_query query; /* the request's, with this file's runs and the fleet's metric */
    /* These two are set only if the round `asks_question`. */
    struct profdb_question *question;
    uint32_t *functions; /* the vocabulary's number for each of the question's */
};

struct profdb_round {
    size_t state_size;
    bool asks_question;
    /* Completes the zeroed state. May be NULL. */
    profdb_error *(*begin)(struct profdb_member *member);
    /* Adds a file to the state, or sends what it has at once. */
    profdb_error *(*read)(struct profdb_member *member, struct profdb_asked_file *file);
    /* Adds what another member sent. */
    profdb_error *(*add)(struct profdb_member *member, size_t slot, struct profdb_message *piece);
    /* A worker sends what its state holds. */
    profdb_error *(*send)(struct profdb_member *member);
    /* The coordinator finishes with an answer, or changes the request for the next round. */
    profdb_error *(*end)(struct profdb_member *member);
    void (*cleanup)(void *state);
};

struct profdb_member {
    profdb *db; /* has no runs; it lends questions a task and a folder */
    struct profdb_request request;
    struct profdb_question *question; /* NULL in the survey */
    const struct profdb_round *round;
    void *state;
    struct profdb_findings findings;

    /* A worker's. */
    size_t slot;                /* for pieces that any slot can add up */
    struct profdb_buffer piece; /* the one that is being written, for `piece_slot` */
    size_t piece_slot;
    struct profdb_chunk_file outbox;
    struct profdb_chunk_list pieces;
    PROFDB_ARRAY(size_t) slots; /* of each of those */

    /* The coordinator's. */
    const struct profdb_intern *paths;
    profdb_result *answer;
};

/* Reads a request, and begins its round, of those in `rounds`. The member has only its `db`. */
profdb_error *profdb_member_begin(struct profdb_member *member, struct profdb_bytes request,
                                  const struct profdb_round *const *rounds);

/* Opens `question` for the request as it is now. */
profdb_error *profdb_member_open_question(struct profdb_member *member);

/* Ends the round, and leaves the member with only its `db`. */
void profdb_member_cleanup(struct profdb_member *member);

/* Starts a piece, and gives the buffer to write it in. */
struct profdb_buffer *profdb_member_write(struct profdb_member *member, size_t slot);

/* Puts that piece in the outbox. */
profdb_error *profdb_member_send(struct profdb_member *member);

/* Sends what the state holds, and the findings. */
profdb_error *profdb_member_send_all(struct profdb_member *member);

profdb_error *profdb_member_add(struct profdb_member *member, struct profdb_bytes piece);

/* Adds the notes of a file's question to the findings, once it has been answered. */
profdb_error *profdb_member_note(struct profdb_member *member,
                                 const struct profdb_asked_file *file);

/* Takes a result that was made from the member's question, and keeps it as the answer. */
profdb_error *profdb_member_answer(struct profdb_member *member, profdb_result *result);

/* Moves the request on to the round that its question needs next, after a survey or a percentile.
 */
void profdb_member_choose_round(struct profdb_member *member);

/* How many of the question's percentiles have been found. */
size_t profdb_member_percentiles_found(const struct profdb_member *member);
