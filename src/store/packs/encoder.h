/* Turns a list of calls, or of sums by path, into the bytes of a pack.
 *
 *     PROFDB_TRY(profdb_pack_calls_set_attrs(&calls, &PROFDB_LAST(&calls.rows), attrs));
 *     PROFDB_TRY(profdb_encode_calls(&encoder, &calls, target, &packs));
 *
 * The same list always gives the same bytes, which is how `check` verifies them.
 */
#pragma once

#include "base/intern.h"
#include "store/packs/layout.h"

/* The columns of table `call` that are known once a call has ended. */
struct profdb_call_costs {
    int64_t descendant_count, duration, self;
    int64_t cpu, self_cpu; /* PROFDB_UNKNOWN if not recorded */
    int64_t net, self_net; /* likewise; packs then have 0 */
};

static inline void profdb_maxima_join(struct profdb_maxima *most, const struct profdb_maxima *other)
{
    for (size_t i = 0; i < PROFDB_COUNT(most->of); i++)
        most->of[i] = MAX(most->of[i], other->of[i]);
}

static inline void profdb_maxima_raise(struct profdb_maxima *most,
                                       const struct profdb_call_costs *costs)
{
    const struct profdb_maxima own = {{costs->duration, costs->cpu, costs->self_cpu, costs->self}};
    profdb_maxima_join(most, &own);
}

struct profdb_pack_call {
    int64_t id, start;
    struct profdb_call_costs costs;
    uint32_t path;         /* an index into the sums of its stripe */
    uint32_t attrs_length; /* PROFDB_NONE if they stay in table `call` */
    uint32_t attrs_offset;
};

struct profdb_pack_calls {
    PROFDB_ARRAY(struct profdb_pack_call) rows;
    struct profdb_buffer attrs;
};

void profdb_pack_calls_cleanup(struct profdb_pack_calls *calls);
profdb_error *profdb_pack_calls_set_attrs(struct profdb_pack_calls *calls,
                                          struct profdb_pack_call *call, struct profdb_text attrs);

/* Appends a call of another list. */
profdb_error *profdb_pack_calls_copy(struct profdb_pack_calls *calls,
                                     const struct profdb_pack_calls *from,
                                     const struct profdb_pack_call *call);

/* Sums wrap around, since a run whose costs overflow is refused elsewhere. */
struct profdb_pack_sum {
    int64_t path;
    uint64_t calls, self, self_cpu, self_net;
};

/* A pack whose paths are not yet encoded, since during an import another thread gives them ids. */
struct profdb_new_pack {
    int64_t call; /* any of the block that it is stored under */
    int64_t list;
    size_t offset, size;           /* in `bytes` */
    size_t first_path, path_count; /* in `paths` */
};

/* Packs and stripes on their way to the file. */
struct profdb_new_packs {
    PROFDB_ARRAY(struct profdb_new_pack) packs;
    PROFDB_ARRAY(struct profdb_stripe) stripes;
    PROFDB_ARRAY(int64_t) paths;
    struct profdb_buffer bytes;
};

void profdb_new_packs_clear(struct profdb_new_packs *packs);
void profdb_new_packs_cleanup(struct profdb_new_packs *packs);

/* Puts the packs in order of id, once their functions have the file's ids. */
void profdb_new_packs_sort(struct profdb_new_packs *packs);

/* Replaces the buffer's bytes with the whole pack. The packs must be sorted. */
profdb_error *profdb_new_pack_bytes(const struct profdb_new_packs *packs,
                                    const struct profdb_new_pack *pack, struct profdb_buffer *out);

/* Scratch space. A zeroed encoder is ready. */
struct profdb_encoder {
    struct profdb_pack_header header;
    struct profdb_buffer columns, template;
    PROFDB_ARRAY(uint64_t) values;
    PROFDB_ARRAY(uint32_t) place_of_path; /* in the pack's paths, plus one; 0 between packs */
    PROFDB_ARRAY(uint8_t) integer_counts; /* for each call */
    PROFDB_ARRAY(int64_t) integers;       /* of all the calls, end to end */
    struct profdb_intern templates;
    size_t most_template_bytes;
};

void profdb_encoder_cleanup(struct profdb_encoder *encoder);

/* Where a pack is stored, and what it is made from besides its calls. */
struct profdb_pack_target {
    int64_t call, list;
    struct profdb_maxima most;
    const struct profdb_pack_sum *sums; /* of the stripe */
    size_t sum_count;
    size_t crossing; /* how many of a block's calls have their figures elsewhere */
};

/* Each of these adds one pack to `out`. */
profdb_error *profdb_encode_calls(struct profdb_encoder *encoder,
                                  const struct profdb_pack_calls *calls,
                                  const struct profdb_pack_target *target,
                                  struct profdb_new_packs *out);
profdb_error *profdb_encode_sums(struct profdb_encoder *encoder,
                                 const struct profdb_pack_target *target,
                                 struct profdb_new_packs *out);
