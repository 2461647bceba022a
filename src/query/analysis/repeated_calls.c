#include "query/analysis/repeated_calls.h"

#include "base/attrs.h"
#include "query/rewrite/walk.h"

/* Calls are numbered in the order of the walk, so those beneath one have a range of numbers. */
struct call {
    int64_t number, last;
    int64_t run, start;
    int64_t total;
};

struct open_call {
    struct call call;
    size_t set_start; /* in `open_sets` */
};

/* The earliest call so far with one set of attributes. */
struct earliest {
    struct call call;
    uint32_t function;
};

/* The place of a key and its value in the finder's `members`. */
struct member {
    size_t start, end;
};

struct finder {
    struct profdb_repeated_calls *repeats;
    struct profdb_spool *by_set;
    int64_t entered;
    size_t lane;
    PROFDB_ARRAY(struct open_call) open;
    struct profdb_buffer open_sets;

    struct profdb_buffer filled, key, members, value;
    PROFDB_ARRAY(struct member) order;

    struct profdb_intern sets; /* those that share the current hash; nearly always one */
    PROFDB_ARRAY(struct earliest) earliest;
};

static void profdb_finder_cleanup(struct finder *finder)
{
    profdb_spool_free(finder->by_set);
    free(finder->open.items);
    profdb_buffer_cleanup(&finder->open_sets);
    profdb_buffer_cleanup(&finder->filled);
    profdb_buffer_cleanup(&finder->key);
    profdb_buffer_cleanup(&finder->members);
    profdb_buffer_cleanup(&finder->value);
    free(finder->order.items);
    profdb_intern_cleanup(&finder->sets);
    free(finder->earliest.items);
}

void profdb_repeated_calls_cleanup(struct profdb_repeated_calls *repeats)
{
    free(repeats->of_function);
    profdb_spool_free(repeats->repeated);
}

/* ---- One text for each set of attributes ---- */

static profdb_error *add_member(void *context, struct profdb_text key, struct profdb_text value)
{
    struct finder *finder = context;
    size_t start = finder->members.length;
    profdb_buffer_clear(&finder->value);
    if (profdb_text_starts(value, "["))
        profdb_key_append_respelt(&finder->value, value);
    else
        profdb_key_append_canonical(&finder->value, value);
    profdb_buffer_append(&finder->members, key);
    profdb_buffer_put(&finder->members, '\0');
    profdb_number_append_integer(&finder->members, (int64_t)finder->value.length);
    profdb_buffer_put(&finder->members, ':');
    profdb_buffer_append(&finder->members, profdb_buffer_text(&finder->value));
    PROFDB_TRY(profdb_buffer_check(&finder->value));
    PROFDB_TRY(profdb_buffer_check(&finder->members));
    return PROFDB_PUSH(&finder->order, (struct member){start, finder->members.length});
}

static struct profdb_text member_at(const struct finder *finder, const struct member *member)
{
    return (struct profdb_text){finder->members.data + member->start, member->end - member->start};
}

static int compare_members(const void *a, const void *b, void *finder)
{
    return profdb_text_compare(member_at(finder, a), member_at(finder, b));
}

static profdb_error *append_set(struct finder *finder, const struct profdb_step *step)
{
    profdb_buffer_clear(&finder->filled);
    profdb_buffer_clear(&finder->members);
    profdb_buffer_clear(&finder->key);
    finder->order.count = 0;
    if (step->frame->template_id)
        profdb_template_fill(step->frame->attrs, step->frame->integers, &finder->filled);
    PROFDB_TRY(profdb_buffer_check(&finder->filled));
    PROFDB_TRY(profdb_attrs_walk(step->frame->template_id ? profdb_buffer_text(&finder->filled)
                                                          : step->frame->attrs,
                                 &finder->key, add_member, finder));
    if (finder->order.count > 1)
        PROFDB_SORT_WITH(&finder->order, compare_members, finder);
    profdb_buffer_append(&finder->open_sets, PROFDB_BYTES(step->function));
    if (finder->repeats->question->within)
        profdb_buffer_append(&finder->open_sets, PROFDB_BYTES(step->within));
    for (size_t i = 0; i < finder->order.count; i++)
        profdb_buffer_append(&finder->open_sets, member_at(finder, &finder->order.items[i]));
    return profdb_buffer_check(&finder->open_sets);
}

/* ---- Sorting the calls by their sets ---- */

static profdb_error *enter(struct finder *finder, const struct profdb_step *step)
{
    const struct profdb_dataset *dataset = &finder->repeats->question->dataset;
    const struct profdb_frame *frame = step->frame;
    struct open_call open = {.call.number = finder->entered++,
                             .set_start = finder->open_sets.length};
    if (frame->attrs.length && !frame->calls) {
        finder->repeats->of_function[step->function].has_copies = true;
    } else if (frame->attrs.length) {
        while (finder->lane + 1 < dataset->lanes.count &&
               dataset->lanes.items[finder->lane].id != frame->thread)
            finder->lane++;
        open.call.run = dataset->lanes.items[finder->lane].run->id;
        open.call.start = frame->recorded.start;
        PROFDB_TRY(append_set(finder, step));
    }
    return PROFDB_PUSH(&finder->open, open);
}

static profdb_error *leave(struct finder *finder, const struct profdb_step *step)
{
    struct open_call *open = &finder->open.items[--finder->open.count];
    struct profdb_buffer *sets = &finder->open_sets;
    if (sets->length == open->set_start)
        return NULL;
    open->call.last = finder->entered - 1;
    open->call.total = step->figures.total;
    struct profdb_text set = {sets->data + open->set_start, sets->length - open->set_start};
    finder->repeats->of_function[step->function].calls++;
    profdb_spool_prefix(finder->by_set, PROFDB_BYTES(open->call));
    PROFDB_TRY(profdb_spool_add(finder->by_set,
                                &(struct profdb_record){.tag = step->function,
                                                        .key = (int64_t)profdb_text_hash(set),
                                                        .payload = set}));
    profdb_buffer_truncate(sets, open->set_start);
    return NULL;
}

static profdb_error *read_calls(struct finder *finder)
{
    struct profdb_question *question = finder->repeats->question;
    PROFDB_AUTO(memory) bool *holders = NULL;
    PROFDB_AUTO(walk) struct profdb_walk *walk = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(holders, question->functions->all.count));
    PROFDB_TRY(profdb_key_find_all_holders(question->snapshot, holders));
    PROFDB_TRY(PROFDB_RESERVE(&finder->open, 1));
    question->has_start = true;
    PROFDB_TRY(profdb_walk_open_seeking(question, holders, &walk));
    for (PROFDB_EACH_STEP(step, walk))
        PROFDB_TRY(step->frame ? enter(finder, step) : leave(finder, step));
    return NULL;
}

/* ---- Telling the earliest call of each set from the rest ---- */

static bool is_earlier(const struct call *a, const struct call *b)
{
    return (PROFDB_ORDER(a->run, b->run) ?: PROFDB_ORDER(a->start, b->start) ?: PROFDB_ORDER(a->number, b->number)) < 0;
}

static profdb_error *add_to_set(struct finder *finder, const struct profdb_record *record)
{
    struct earliest later = {.function = record->tag};
    uint32_t set;
    PROFDB_TRY(profdb_intern_add(
        &finder->sets, profdb_record_split(record, &later.call, sizeof later.call), &set));
    if (set == finder->earliest.count)
        return PROFDB_PUSH(&finder->earliest, later);
    struct earliest *earliest = &finder->earliest.items[set];
    if (is_earlier(&later.call, &earliest->call)) {
        struct earliest replaced = *earliest;
        *earliest = later;
        later = replaced;
    }
    finder->repeats->of_function[later.function].repeated++;
    const int64_t extent[] = {later.call.last, later.call.total};
    return profdb_spool_add(finder->repeats->repeated,
                            &(struct profdb_record){.tag = later.function,
                                                    .key = later.call.number,
                                                    .payload = PROFDB_BYTES(extent)});
}

static profdb_error *find_repeated(struct finder *finder)
{
    int64_t hash = 0;
    for (PROFDB_EACH_RECORD(record, finder->by_set)) {
        PROFDB_TRY(profdb_task_poll(&finder->repeats->question->db->task));
        if (record->key != hash) {
            profdb_intern_clear(&finder->sets);
            finder->earliest.count = 0;
        }
        hash = record->key;
        PROFDB_TRY(add_to_set(finder, record));
    }
    return NULL;
}

/* ---- Costs ---- */

/* Adds a repeated call's total, unless its number is below `*end`, which is after those of the
 * calls beneath the last that was added. */
static profdb_error *add_once(const struct profdb_record *record, int64_t *end, int64_t *cost)
{
    int64_t extent[2];
    profdb_record_split(record, extent, sizeof extent);
    if (record->key < *end)
        return NULL;
    *end = extent[0] + 1;
    return profdb_number_add(cost, extent[1]);
}

static profdb_error *find_totals(struct profdb_repeated_calls *repeats)
{
    PROFDB_AUTO(memory) int64_t *ends = NULL;
    PROFDB_TRY(PROFDB_ALLOCATE(ends, repeats->question->functions->all.count));
    for (PROFDB_EACH_RECORD(record, repeats->repeated)) {
        PROFDB_TRY(profdb_task_poll(&repeats->question->db->task));
        PROFDB_TRY(add_once(record, &ends[record->tag], &repeats->of_function[record->tag].total));
    }
    return NULL;
}

profdb_error *profdb_repeated_calls_cost(struct profdb_repeated_calls *repeats,
                                         const bool *functions, int64_t *cost)
{
    int64_t end = *cost = 0;
    for (PROFDB_EACH_RECORD(record, repeats->repeated)) {
        PROFDB_TRY(profdb_task_poll(&repeats->question->db->task));
        if (!functions || functions[record->tag])
            PROFDB_TRY(add_once(record, &end, cost));
    }
    return NULL;
}

profdb_error *profdb_repeated_calls_find(struct profdb_question *question,
                                         struct profdb_repeated_calls *repeats)
{
    PROFDB_AUTO(finder) struct finder finder = {.repeats = repeats};
    repeats->question = question;
    PROFDB_TRY(PROFDB_ALLOCATE(repeats->of_function, question->functions->all.count));
    PROFDB_TRY(profdb_spool_new(question->db->folder, &finder.by_set));
    PROFDB_TRY(profdb_spool_new(question->db->folder, &repeats->repeated));
    PROFDB_TRY(read_calls(&finder));
    PROFDB_TRY(find_repeated(&finder));
    return find_totals(repeats);
}
