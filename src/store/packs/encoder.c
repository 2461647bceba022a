#include "store/packs/encoder.h"

#include "base/number.h"
#include "store/packs/bit_packing.h"

/* Past these, attributes are not repeated in a pack, so that they cannot double the file. */
enum {
    LONGEST_ATTRS = 512,
    MOST_TEMPLATE_BYTES = 256 << 10,
    FUNCTION_TEMPLATE_BYTES = 8 << 10, /* less, as these are a second copy */
};

/* ---- Lists of calls ---- */

void profdb_pack_calls_cleanup(struct profdb_pack_calls *calls)
{
    free(calls->rows.items);
    profdb_buffer_cleanup(&calls->attrs);
    *calls = (struct profdb_pack_calls){0};
}

static struct profdb_text attrs_of(const struct profdb_pack_calls *calls,
                                   const struct profdb_pack_call *call)
{
    return (struct profdb_text){calls->attrs.data + call->attrs_offset, call->attrs_length};
}

profdb_error *profdb_pack_calls_set_attrs(struct profdb_pack_calls *calls,
                                          struct profdb_pack_call *call, struct profdb_text attrs)
{
    call->attrs_offset = (uint32_t)calls->attrs.length;
    call->attrs_length = attrs.length > LONGEST_ATTRS ? PROFDB_NONE : (uint32_t)attrs.length;
    if (call->attrs_length != PROFDB_NONE)
        profdb_buffer_append(&calls->attrs, attrs);
    return profdb_buffer_check(&calls->attrs);
}

profdb_error *profdb_pack_calls_copy(struct profdb_pack_calls *calls,
                                     const struct profdb_pack_calls *from,
                                     const struct profdb_pack_call *call)
{
    PROFDB_TRY(PROFDB_PUSH(&calls->rows, *call));
    if (!call->attrs_length || call->attrs_length == PROFDB_NONE)
        return NULL;
    return profdb_pack_calls_set_attrs(calls, &PROFDB_LAST(&calls->rows), attrs_of(from, call));
}

/* ---- New packs ---- */

void profdb_new_packs_clear(struct profdb_new_packs *packs)
{
    packs->packs.count = packs->stripes.count = packs->paths.count = 0;
    profdb_buffer_clear(&packs->bytes);
}

void profdb_new_packs_cleanup(struct profdb_new_packs *packs)
{
    free(packs->packs.items);
    free(packs->stripes.items);
    free(packs->paths.items);
    profdb_buffer_cleanup(&packs->bytes);
}

static int compare_packs(const void *left, const void *right)
{
    const struct profdb_new_pack *a = left, *b = right;
    return PROFDB_ORDER(profdb_pack_id(a->call, a->list), profdb_pack_id(b->call, b->list));
}

void profdb_new_packs_sort(struct profdb_new_packs *packs)
{
    PROFDB_SORT(&packs->packs, compare_packs);
}

profdb_error *profdb_new_pack_bytes(const struct profdb_new_packs *packs,
                                    const struct profdb_new_pack *pack, struct profdb_buffer *out)
{
    const char *bytes = packs->bytes.data + pack->offset;
    struct profdb_pack_header header;
    size_t header_size = profdb_pack_header_parse((struct profdb_text){bytes, pack->size}, &header);
    header.id = profdb_pack_id(pack->call, pack->list);
    if (pack->list >= PROFDB_LIST_SUMS && pack < &PROFDB_LAST(&packs->packs) &&
        pack[1].call == pack->call)
        header.next_list = pack[1].list;
    profdb_buffer_clear(out);
    profdb_pack_header_append(out, &header);
    profdb_buffer_write(out, bytes + header_size, pack->size - header_size);
    size_t paths_start = out->length;
    PROFDB_TRY(profdb_buffer_check(out));
    if (pack->path_count)
        profdb_bits_append(out, (const uint64_t *)packs->paths.items + pack->first_path,
                           pack->path_count);
    profdb_pack_seal(out, paths_start);
    return profdb_buffer_check(out);
}

/* ---- Columns ---- */

void profdb_encoder_cleanup(struct profdb_encoder *encoder)
{
    profdb_buffer_cleanup(&encoder->columns);
    profdb_buffer_cleanup(&encoder->template);
    free(encoder->values.items);
    free(encoder->place_of_path.items);
    free(encoder->integer_counts.items);
    free(encoder->integers.items);
    profdb_intern_cleanup(&encoder->templates);
}

static void end_column(struct profdb_encoder *encoder, size_t column, size_t start)
{
    profdb_pack_seal(&encoder->columns, start);
    encoder->header.sizes[column] = (int64_t)(encoder->columns.length - start);
}

static void put_values(struct profdb_encoder *encoder, size_t column)
{
    size_t start = encoder->columns.length;
    profdb_bits_append(&encoder->columns, encoder->values.items, (size_t)encoder->header.count);
    end_column(encoder, column, start);
}

/* Appends a column that has the expression's value for each `i`. */
#define PUT_COLUMN(encoder, column, expression)                               \
    do {                                                                      \
        uint64_t *values_ = (encoder)->values.items;                          \
        for (size_t i = 0, n_ = (size_t)(encoder)->header.count; i < n_; i++) \
            values_[i] = (uint64_t)(expression);                              \
        put_values(encoder, column);                                          \
    } while (0)

static uint64_t plus_one(int64_t cpu)
{
    return cpu == PROFDB_UNKNOWN ? 0 : (uint64_t)cpu + 1;
}

/* ---- Attributes ---- */

static profdb_error *find_template(struct profdb_encoder *encoder, struct profdb_text attrs,
                                   size_t call)
{
    PROFDB_TRY(
        PROFDB_RESERVE(&encoder->integers, encoder->integers.count + PROFDB_TEMPLATE_INTEGERS));
    int count = profdb_template_make(attrs, &encoder->template,
                                     encoder->integers.items + encoder->integers.count);
    PROFDB_TRY(profdb_buffer_check(&encoder->template));
    struct profdb_text template = profdb_buffer_text(&encoder->template);
    uint32_t index = PROFDB_NONE;
    if (count >= 0 && encoder->templates.bytes.length < encoder->most_template_bytes)
        PROFDB_TRY(profdb_intern_add(&encoder->templates, template, &index));
    else if (count >= 0)
        index = profdb_intern_find(&encoder->templates, template);
    if (index != PROFDB_NONE) {
        encoder->values.items[call] = PROFDB_TEMPLATE_FIRST + (uint64_t)index;
        encoder->integer_counts.items[call] = (uint8_t)count;
        encoder->integers.count += (size_t)count;
    }
    return NULL;
}

/* A call without such an integer is given the column's least, which takes the fewest bits. */
static void put_integers(struct profdb_encoder *encoder, size_t which)
{
    const uint8_t *counts = encoder->integer_counts.items;
    uint64_t *values = encoder->values.items, least = UINT64_MAX;
    struct profdb_bounds bounds = {INT64_MAX, INT64_MIN};
    for (size_t i = 0, next = which; i < (size_t)encoder->header.count; next += counts[i++]) {
        if (which < counts[i]) {
            int64_t integer = encoder->integers.items[next];
            bounds = (struct profdb_bounds){MIN(bounds.least, integer), MAX(bounds.most, integer)};
            values[i] = profdb_zigzag(integer);
            least = MIN(least, values[i]);
        }
    }
    if (bounds.least > bounds.most)
        return;
    encoder->header.integers[which] = bounds;
    PUT_COLUMN(encoder, PROFDB_PACK_INTEGER + which, which < counts[i] ? values[i] : least);
}

static profdb_error *put_attrs(struct profdb_encoder *encoder,
                               const struct profdb_pack_calls *calls)
{
    profdb_intern_cleanup(&encoder->templates);
    encoder->integers.count = encoder->integer_counts.count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&encoder->integer_counts, calls->rows.count));
    for (size_t i = 0; i < calls->rows.count; i++) {
        const struct profdb_pack_call *call = &calls->rows.items[i];
        encoder->values.items[i] =
            call->attrs_length ? PROFDB_TEMPLATE_IN_TABLE : PROFDB_TEMPLATE_NONE;
        if (call->attrs_length && call->attrs_length != PROFDB_NONE)
            PROFDB_TRY(find_template(encoder, attrs_of(calls, call), i));
        encoder->header.without_attrs += !call->attrs_length;
        encoder->header.in_table += encoder->values.items[i] == PROFDB_TEMPLATE_IN_TABLE;
    }
    size_t start = encoder->columns.length;
    profdb_buffer_append(&encoder->columns, profdb_buffer_text(&encoder->templates.bytes));
    end_column(encoder, PROFDB_PACK_TEMPLATES, start);
    put_values(encoder, PROFDB_PACK_TEMPLATE);
    for (size_t which = 0; encoder->integers.count && which < PROFDB_TEMPLATE_INTEGERS; which++)
        put_integers(encoder, which);
    return NULL;
}

/* ---- Packs ---- */

static profdb_error *begin_pack(struct profdb_encoder *encoder, size_t count,
                                const struct profdb_pack_target *target,
                                struct profdb_new_packs *out)
{
    encoder->header = (struct profdb_pack_header){.count = (int64_t)count, .most = target->most};
    profdb_buffer_clear(&encoder->columns);
    PROFDB_TRY(PROFDB_RESERVE(&encoder->values, count));
    PROFDB_TRY(PROFDB_RESERVE(&out->paths, out->paths.count + count));
    return PROFDB_PUSH(&out->packs,
                       (struct profdb_new_pack){target->call, target->list, out->bytes.length,
                                                .first_path = out->paths.count});
}

static profdb_error *end_pack(struct profdb_encoder *encoder, struct profdb_new_packs *out)
{
    struct profdb_new_pack *pack = &PROFDB_LAST(&out->packs);
    pack->path_count = out->paths.count - pack->first_path;
    encoder->header.path_count = (int64_t)pack->path_count;
    profdb_pack_header_append(&out->bytes, &encoder->header);
    profdb_buffer_append(&out->bytes, profdb_buffer_text(&encoder->columns));
    pack->size = out->bytes.length - pack->offset;
    return profdb_buffer_check(&encoder->columns) ?: profdb_buffer_check(&out->bytes);
}

static profdb_error *put_paths(struct profdb_encoder *encoder,
                               const struct profdb_pack_calls *calls,
                               const struct profdb_pack_target *target,
                               struct profdb_new_packs *out)
{
    PROFDB_TRY(PROFDB_EXTEND(&encoder->place_of_path, target->sum_count));
    const struct profdb_pack_call *rows = calls->rows.items;
    uint32_t *places = encoder->place_of_path.items, used = 0;
    for (size_t i = 0; i < calls->rows.count; i++) {
        if (!places[rows[i].path]) {
            places[rows[i].path] = ++used;
            out->paths.items[out->paths.count++] = target->sums[rows[i].path].path;
        }
        encoder->values.items[i] = places[rows[i].path] - 1;
    }
    for (size_t i = 0; i < calls->rows.count; i++)
        places[rows[i].path] = 0;
    put_values(encoder, PROFDB_PACK_PATH);
    return NULL;
}

profdb_error *profdb_encode_calls(struct profdb_encoder *encoder,
                                  const struct profdb_pack_calls *calls,
                                  const struct profdb_pack_target *target,
                                  struct profdb_new_packs *out)
{
    PROFDB_TRY(begin_pack(encoder, calls->rows.count, target, out));
    if (!calls->rows.count)
        return end_pack(encoder, out);
    const struct profdb_pack_call *rows = calls->rows.items;
    encoder->most_template_bytes =
        target->list < PROFDB_LIST_FUNCTION ? MOST_TEMPLATE_BYTES : FUNCTION_TEMPLATE_BYTES;
    encoder->header.first_id = rows->id;
    encoder->header.first_start = rows->start;
    if (target->list != PROFDB_LIST_BLOCK)
        PUT_COLUMN(encoder, PROFDB_PACK_ID, i ? rows[i].id - rows[i - 1].id - 1 : 0);
    PUT_COLUMN(encoder, PROFDB_PACK_START,
               i ? (uint64_t)rows[i].start - (uint64_t)rows[i - 1].start : 0);
    PUT_COLUMN(encoder, PROFDB_PACK_DESCENDANTS, rows[i].costs.descendant_count);
    PROFDB_TRY(put_attrs(encoder, calls));
    encoder->header.without_attrs -= (int64_t)target->crossing;
    PUT_COLUMN(encoder, PROFDB_PACK_DURATION, rows[i].costs.duration);
    if (profdb_maximum(&target->most, PROFDB_PACK_CPU) >= 0) {
        PUT_COLUMN(encoder, PROFDB_PACK_CPU, plus_one(rows[i].costs.cpu));
        PUT_COLUMN(encoder, PROFDB_PACK_SELF_CPU, plus_one(rows[i].costs.self_cpu));
    }
    PUT_COLUMN(encoder, PROFDB_PACK_SELF, rows[i].costs.self);
    PUT_COLUMN(encoder, PROFDB_PACK_NET, profdb_number_or_zero(rows[i].costs.net));
    PUT_COLUMN(encoder, PROFDB_PACK_SELF_NET, profdb_number_or_zero(rows[i].costs.self_net));
    PROFDB_TRY(put_paths(encoder, calls, target, out));
    return end_pack(encoder, out);
}

profdb_error *profdb_encode_sums(struct profdb_encoder *encoder,
                                 const struct profdb_pack_target *target,
                                 struct profdb_new_packs *out)
{
    const struct profdb_pack_sum *sums = target->sums;
    PROFDB_TRY(begin_pack(encoder, target->sum_count, target, out));
    if (profdb_maximum(&target->most, PROFDB_PACK_CPU) >= 0)
        PUT_COLUMN(encoder, PROFDB_PACK_SELF_CPU, sums[i].self_cpu + 1);
    PUT_COLUMN(encoder, PROFDB_PACK_SELF, sums[i].self);
    PUT_COLUMN(encoder, PROFDB_PACK_SELF_NET, sums[i].self_net);
    PUT_COLUMN(encoder, PROFDB_PACK_CALLS, sums[i].calls);
    for (size_t i = 0; i < target->sum_count; i++)
        out->paths.items[out->paths.count++] = sums[i].path;
    return end_pack(encoder, out);
}
