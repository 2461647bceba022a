/* Matching goes in passes, from strict to loose. Each sorts what is still unmatched into groups
 * that agree in the name and in the last few components of the paths, and pairs within groups. */
#include "query/compare/kinship.h"

#include "base/path_tail.h"

#include <math.h>

enum {
    MOST_COMPONENTS = 8
};

struct pass {
    size_t file_components; /* 0 ignores the file */
    size_t library_components;
};

struct candidate {
    struct profdb_known *identity;
    uint32_t name;
    struct profdb_text file, library; /* as much as the pass compares */
    bool is_member;
    bool matched;
};

struct span {
    struct candidate *items;
    size_t count;
};

profdb_error *profdb_kinship_add(struct profdb_kinship *kinship, const struct profdb_row *row,
                                 uint32_t *member)
{
    struct profdb_text name = profdb_text_of(row->name ? row->name : "");
    struct profdb_text file = kinship->of_paths ? name : profdb_text_of(row->file);
    if (kinship->of_paths)
        name = profdb_path_tail(name, 1);
    struct profdb_known identity = {.line = row->line};
    PROFDB_TRY(profdb_intern_add(&kinship->texts, name, &identity.name));
    PROFDB_TRY(profdb_intern_add(&kinship->texts, file, &identity.file));
    PROFDB_TRY(profdb_intern_add(&kinship->texts, profdb_text_of(row->library), &identity.library));

    struct profdb_text column;
    profdb_text_split_last(name, " (column ", &name, &column);
    PROFDB_TRY(profdb_intern_add(&kinship->texts, name, &identity.plain_name));

    struct profdb_text key = {(const char *)&identity, offsetof(struct profdb_known, kin)};
    PROFDB_TRY(profdb_intern_add(&kinship->member_keys, key, member));
    identity.kin = PROFDB_NONE;
    return *member == kinship->members.count ? PROFDB_PUSH(&kinship->members, identity) : NULL;
}

static int compare_groups(const struct candidate *a, const struct candidate *b)
{
    if (a->name != b->name)
        return a->name < b->name ? -1 : 1;
    int order = profdb_text_compare(a->file, b->file);
    return order ? order : profdb_text_compare(a->library, b->library);
}

/* Within a group: the known, then the members, each by line. */
static int compare_candidates(const void *first, const void *second, void *context)
{
    const struct candidate *a = first, *b = second;
    const struct profdb_intern *texts = context;
    const struct profdb_known *x = a->identity, *y = b->identity;
    int order = compare_groups(a, b);
    if (!order)
        order = a->is_member - b->is_member;
    if (!order)
        order = (x->line > y->line) - (x->line < y->line);
    if (!order)
        order = profdb_text_compare(profdb_intern_text(texts, x->file),
                                    profdb_intern_text(texts, y->file));
    return order ? order
                 : profdb_text_compare(profdb_intern_text(texts, x->library),
                                       profdb_intern_text(texts, y->library));
}

static void pair(struct candidate *a, struct candidate *b)
{
    (a->is_member ? a : b)->identity->kin = (a->is_member ? b : a)->identity->kin;
    a->matched = b->matched = true;
}

static double shift(const struct candidate *from, const struct candidate *to)
{
    return (double)to->identity->line - (double)from->identity->line;
}

static bool moved_together(struct span known, struct span members)
{
    for (size_t i = 1; known.count == members.count && i < known.count; i++)
        if (shift(&known.items[i], &members.items[i]) != shift(known.items, members.items))
            return false;
    return known.count == members.count;
}

static void pair_equal_lines(struct span known, struct span members)
{
    for (size_t i = 0, j = 0; i < known.count && j < members.count;) {
        double distance = shift(&known.items[i], &members.items[j]);
        if (distance == 0)
            pair(&known.items[i], &members.items[j]);
        i += distance >= 0;
        j += distance <= 0;
    }
}

/* Moves the unmatched to the front, in their order, and gives them. */
static struct span unmatched(struct span all)
{
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        struct candidate candidate = all.items[i];
        if (!candidate.matched) {
            all.items[i] = all.items[count];
            all.items[count++] = candidate;
        }
    }
    return (struct span){all.items, count};
}

/* Pairs each of the few with one of the many, keeping the order and preferring near lines. */
static void pair_in_order(struct span few, struct span many)
{
    for (size_t i = 0, j = 0; i < few.count; i++, j++) {
        while (many.count - j > few.count - i && fabs(shift(&few.items[i], &many.items[j + 1])) <
                                                     fabs(shift(&few.items[i], &many.items[j])))
            j++;
        pair(&few.items[i], &many.items[j]);
    }
}

static void pair_group(struct span known, struct span members)
{
    if (!moved_together(known, members))
        pair_equal_lines(known, members);
    known = unmatched(known);
    members = unmatched(members);
    if (known.count < members.count)
        pair_in_order(known, members);
    else
        pair_in_order(members, known);
}

/* Gives those that are still unmatched. */
static struct span run_pass(struct profdb_kinship *kinship, struct span all, struct pass pass)
{
    for (size_t i = 0; i < all.count; i++) {
        struct candidate *each = &all.items[i];
        each->file = profdb_path_tail(profdb_intern_text(&kinship->texts, each->identity->file),
                                      pass.file_components);
        each->library = profdb_path_tail(
            profdb_intern_text(&kinship->texts, each->identity->library), pass.library_components);
    }
    qsort_r(all.items, all.count, sizeof *all.items, compare_candidates, &kinship->texts);
    for (size_t start = 0, end = 0; start < all.count; start = end) {
        struct span known = {all.items + start, 0};
        for (; end < all.count && !compare_groups(known.items, &all.items[end]); end++)
            known.count += !all.items[end].is_member;
        struct span members = {known.items + known.count, end - start - known.count};
        /* A name alone is evidence only where it leaves no choice. */
        if (pass.file_components || (known.count == 1 && members.count == 1))
            pair_group(known, members);
    }
    return unmatched(all);
}

static struct span run_passes(struct profdb_kinship *kinship, struct span left)
{
    left = run_pass(kinship, left, (struct pass){SIZE_MAX, SIZE_MAX});
    for (size_t components = MOST_COMPONENTS; components; components--) {
        left = run_pass(kinship, left, (struct pass){components, components});
        left = run_pass(kinship, left, (struct pass){components, 1});
    }
    for (size_t components = MOST_COMPONENTS; components; components--)
        left = run_pass(kinship, left, (struct pass){components, 0});
    return run_pass(kinship, left, (struct pass){0, 0});
}

/* Lists the known and the members, but for those whose name the other side lacks. */
static profdb_error *match_namesakes(struct profdb_kinship *kinship)
{
    enum {
        IN_KNOWN = 1,
        IN_MEMBERS = 2
    };
    PROFDB_AUTO(heap) uint8_t *sides = calloc(profdb_intern_count(&kinship->texts) + 1, 1);
    PROFDB_AUTO(array) PROFDB_ARRAY(struct candidate) candidates = {0};
    if (!sides)
        return profdb_error_no_memory();
    for (size_t i = 0; i < kinship->known.count; i++)
        sides[kinship->known.items[i].plain_name] |= IN_KNOWN;
    for (size_t i = 0; i < kinship->members.count; i++)
        sides[kinship->members.items[i].plain_name] |= IN_MEMBERS;

    for (size_t i = 0; i < kinship->known.count + kinship->members.count; i++) {
        struct candidate candidate = {.is_member = i >= kinship->known.count};
        candidate.identity = candidate.is_member ? &kinship->members.items[i - kinship->known.count]
                                                 : &kinship->known.items[i];
        candidate.name = candidate.identity->name;
        if (sides[candidate.identity->plain_name] == (IN_KNOWN | IN_MEMBERS))
            PROFDB_TRY(PROFDB_PUSH(&candidates, candidate));
    }
    if (!candidates.count)
        return NULL;
    struct span left = run_passes(kinship, (struct span){candidates.items, candidates.count});
    /* A function may have moved within its line. */
    for (size_t i = 0; i < left.count; i++)
        left.items[i].name = left.items[i].identity->plain_name;
    run_passes(kinship, left);
    return NULL;
}

profdb_error *profdb_kinship_match(struct profdb_kinship *kinship)
{
    PROFDB_TRY(match_namesakes(kinship));
    for (size_t i = 0; i < kinship->members.count; i++) {
        struct profdb_known *member = &kinship->members.items[i];
        if (member->kin == PROFDB_NONE) {
            member->kin = (uint32_t)kinship->known.count;
            PROFDB_TRY(PROFDB_PUSH(&kinship->known, *member));
        }
        kinship->known.items[member->kin] = *member;
    }
    return NULL;
}

void profdb_kinship_next_run(struct profdb_kinship *kinship)
{
    kinship->members.count = 0;
    profdb_intern_cleanup(&kinship->member_keys);
}

void profdb_kinship_cleanup(struct profdb_kinship *kinship)
{
    profdb_kinship_next_run(kinship);
    profdb_intern_cleanup(&kinship->texts);
    free(kinship->known.items);
    free(kinship->members.items);
}
