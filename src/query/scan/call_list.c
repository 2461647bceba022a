#include "query/scan/call_list.h"

void profdb_call_list_cleanup(struct profdb_call_list *list)
{
    profdb_pack_cleanup(&list->pack);
    free(list->paths.items);
    *list = (struct profdb_call_list){0};
}

profdb_error *profdb_call_list_open(struct profdb_call_list *list,
                                    struct profdb_list_context *context,
                                    const struct profdb_stripe *stripe, int64_t call, int64_t which)
{
    list->context = NULL;
    PROFDB_TRY(profdb_pack_open(&list->pack, &context->packs, stripe, call, which));
    list->context = context;
    list->is_block = which == PROFDB_LIST_BLOCK;
    list->template_base = 0;
    list->all_numbered = false;
    list->paths.count = 0;
    return NULL;
}

/* ---- Paths ---- */

static profdb_error *load_paths(struct profdb_call_list *list)
{
    size_t count = (size_t)list->pack.header.path_count;
    PROFDB_TRY(profdb_pack_load(&list->pack, PROFDB_PACK_PATHS));
    PROFDB_TRY(PROFDB_RESERVE(&list->paths, count));
    for (; list->paths.count < count; list->paths.count++)
        list->paths.items[list->paths.count] = PROFDB_NONE;
    return NULL;
}

static profdb_error *look_up(struct profdb_call_list *list, size_t place)
{
    return profdb_path_reader_find(&list->context->paths,
                                   list->pack.values[PROFDB_PACK_PATHS][place],
                                   &list->paths.items[place]);
}

profdb_error *profdb_call_list_number_path(struct profdb_call_list *list, size_t place)
{
    PROFDB_TRY(load_paths(list));
    return look_up(list, place);
}

profdb_error *profdb_call_list_number_paths(struct profdb_call_list *list)
{
    if (list->all_numbered)
        return NULL;
    PROFDB_TRY(load_paths(list));
    for (size_t i = 0; i < list->paths.count; i++)
        PROFDB_TRY(look_up(list, i));
    list->all_numbered = true;
    return NULL;
}

/* ---- Calls ---- */

profdb_error *profdb_call_list_range(struct profdb_call_list *list, int64_t first, int64_t last,
                                     size_t *begin, size_t *end)
{
    if (list->is_block) {
        *begin = (size_t)(first - list->pack.first_call);
        *end = (size_t)(last + 1 - list->pack.first_call);
        return NULL;
    }
    PROFDB_TRY(profdb_pack_load(&list->pack, PROFDB_PACK_ID));
    *begin = profdb_pack_seek(&list->pack, first);
    *end = profdb_pack_seek(&list->pack, last + 1);
    return NULL;
}

profdb_error *profdb_call_list_read_attrs(struct profdb_call_list *list, size_t index,
                                          struct profdb_frame *frame)
{
    struct profdb_pack *pack = &list->pack;
    int64_t template;
    PROFDB_TRY(profdb_pack_value(pack, PROFDB_PACK_TEMPLATE, index, &template));
    frame->attrs = pack->templates.items[template];
    frame->template_id = 0;
    if (template == PROFDB_TEMPLATE_NONE)
        return NULL;
    if (template == PROFDB_TEMPLATE_IN_TABLE)
        return profdb_call_read_attrs(&list->context->calls, profdb_call_list_id(list, index),
                                      &frame->attrs);
    if (!list->template_base) {
        struct profdb_snapshot *snapshot = list->context->paths.snapshot;
        list->template_base = snapshot->templates_read + 1;
        snapshot->templates_read += pack->templates.count;
    }
    frame->template_id = list->template_base + (uint64_t) template;
    memset(frame->integers, 0, sizeof frame->integers);
    for (unsigned i = 0; i < PROFDB_TEMPLATE_INTEGERS; i++)
        if (pack->header.sizes[PROFDB_PACK_INTEGER + i])
            PROFDB_TRY(
                profdb_pack_value(pack, PROFDB_PACK_INTEGER + i, index, &frame->integers[i]));
    return NULL;
}

profdb_error *profdb_call_list_read(struct profdb_call_list *list, size_t index,
                                    const struct profdb_metric *metric, bool with_start,
                                    struct profdb_frame *frame)
{
    struct profdb_pack *pack = &list->pack;
    frame->calls = 1;
    frame->id = profdb_call_list_id(list, index);
    frame->start = 0;
    int64_t cpu = PROFDB_UNKNOWN;
    if (with_start)
        PROFDB_TRY(profdb_pack_value(pack, PROFDB_PACK_START, index, &frame->start));
    if (pack->header.sizes[PROFDB_PACK_CPU])
        PROFDB_TRY(profdb_pack_value(pack, PROFDB_PACK_CPU, index, &cpu));
    PROFDB_TRY(profdb_pack_value(pack, PROFDB_PACK_DURATION, index, &frame->duration));
    PROFDB_TRY(profdb_pack_value(pack, PROFDB_PACK_SELF, index, &frame->self));
    frame->recorded = (struct profdb_recorded){frame->duration, frame->self, cpu, frame->start};
    frame->total = frame->duration;
    if (profdb_metric_self_column(metric) != PROFDB_PACK_SELF) {
        PROFDB_TRY(profdb_pack_value(pack, profdb_metric_self_column(metric), index, &frame->self));
        PROFDB_TRY(
            profdb_pack_value(pack, profdb_metric_total_column(metric), index, &frame->total));
    }
    PROFDB_TRY(profdb_call_check_times(list->context->packs.db, frame->start, frame->duration));
    return profdb_call_list_read_attrs(list, index, frame);
}
