#include "import/jfr/pools.h"

#include "import/jfr/java_names.h"
#include "import/sampled.h"

enum {
    MOST_INDIRECTIONS = 4 /* a class names a symbol, whose string may be pooled too */
};

void profdb_jfr_pools_cleanup(struct profdb_jfr_pools *pools)
{
    for (size_t i = 0; i < pools->by_key.count; i++)
        profdb_map_cleanup(&pools->by_key.items[i]);
    free(pools->by_key.items);
    free(pools->constants.items);
    profdb_buffer_cleanup(&pools->bytes);
}

static bool is_needed(struct profdb_text type)
{
    static const char *const names[] = {
        "java.lang.String", "java.lang.Thread",     "java.lang.Class",      "jdk.types.Symbol",
        "jdk.types.Method", "jdk.types.StackTrace", "jdk.types.ThreadState"};
    for (size_t i = 0; i < PROFDB_COUNT(names); i++)
        if (profdb_text_is(type, names[i]))
            return true;
    return false;
}

static profdb_error *read_pool(struct profdb_jfr_pools *pools, struct profdb_text *bytes)
{
    int64_t id, count, key;
    PROFDB_TRY(profdb_jfr_integer(bytes, &id));
    PROFDB_TRY(profdb_jfr_integer(bytes, &count));
    uint32_t type = profdb_map_get(&pools->types->by_id, (uint64_t)id);
    if (type == PROFDB_NONE)
        return profdb_sampled_undefined("type", (uint64_t)id, false);
    bool keeps = is_needed(profdb_jfr_type_name(pools->types, type));
    for (struct profdb_map *by_key = &pools->by_key.items[type]; count > 0; count--) {
        struct profdb_jfr_record record;
        PROFDB_TRY(profdb_jfr_integer(bytes, &key));
        const char *start = bytes->data;
        PROFDB_TRY(profdb_jfr_read(pools->types, type, bytes, &record));
        if (!keeps || profdb_map_get(by_key, (uint64_t)key) != PROFDB_NONE)
            continue;
        struct profdb_jfr_constant constant = {.start = pools->bytes.length,
                                               .length = (size_t)(bytes->data - start)};
        profdb_buffer_write(&pools->bytes, start, constant.length);
        PROFDB_TRY(profdb_map_put(by_key, (uint64_t)key, (uint32_t)pools->constants.count));
        PROFDB_TRY(PROFDB_PUSH(&pools->constants, constant));
    }
    return profdb_buffer_check(&pools->bytes);
}

profdb_error *profdb_jfr_checkpoint(struct profdb_jfr_pools *pools, struct profdb_text bytes)
{
    int64_t count = 0;
    PROFDB_TRY(PROFDB_EXTEND(&pools->by_key, pools->types->all.count));
    /* Its start, its duration, the way to the one before and its flags come before the count. */
    for (int i = 0; i < 5; i++)
        PROFDB_TRY(profdb_jfr_integer(&bytes, &count));
    for (; count > 0; count--)
        PROFDB_TRY(read_pool(pools, &bytes));
    return NULL;
}

/* NULL for a null value. The JVM also leaves out the constants of classes that it has unloaded. */
static struct profdb_jfr_constant *find(const struct profdb_jfr_pools *pools,
                                        struct profdb_jfr_value value)
{
    if (!value.is_pooled || value.type >= pools->by_key.count)
        return NULL;
    uint32_t index = profdb_map_get(&pools->by_key.items[value.type], (uint64_t)value.number);
    return index == PROFDB_NONE ? NULL : &pools->constants.items[index];
}

/* The type's name keeps damaged metadata from passing a thread off as a stack. */
static struct profdb_jfr_constant *find_of_type(const struct profdb_jfr_pools *pools,
                                                struct profdb_jfr_value value, const char *type)
{
    struct profdb_jfr_constant *constant = find(pools, value);
    return constant && profdb_text_is(profdb_jfr_type_name(pools->types, value.type), type)
               ? constant
               : NULL;
}

static profdb_error *read_constant(const struct profdb_jfr_pools *pools, uint32_t type,
                                   const struct profdb_jfr_constant *constant,
                                   struct profdb_jfr_record *record)
{
    struct profdb_text bytes = {profdb_buffer_string(&pools->bytes) + constant->start,
                                constant->length};
    return profdb_jfr_read(pools->types, type, &bytes, record);
}

profdb_error *profdb_jfr_append_name(const struct profdb_jfr_pools *pools,
                                     struct profdb_jfr_value value, struct profdb_buffer *out)
{
    const struct profdb_jfr_constant *constant;
    for (int i = 0; i < MOST_INDIRECTIONS && (constant = find(pools, value)); i++) {
        struct profdb_jfr_record record;
        PROFDB_TRY(read_constant(pools, value.type, constant, &record));
        value = record.fields[PROFDB_JFR_NAME];
    }
    return profdb_jfr_append_string(out, value.bytes);
}

profdb_error *profdb_jfr_append_class(const struct profdb_jfr_pools *pools,
                                      struct profdb_jfr_value value, struct profdb_buffer *out)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
    PROFDB_TRY(profdb_jfr_append_name(pools, value, &name));
    profdb_java_append_class(out, profdb_buffer_text(&name));
    return profdb_buffer_check(out);
}

/* Virtual threads have no id of the system's, and may be millions, so they are one thread here. */
profdb_error *profdb_jfr_thread(struct profdb_jfr_pools *pools, struct profdb_jfr_value value,
                                uint32_t *thread)
{
    struct profdb_jfr_constant *constant = find_of_type(pools, value, "java.lang.Thread");
    if (!constant)
        return profdb_sink_numbered_thread(pools->sink, PROFDB_UNKNOWN, PROFDB_UNKNOWN, thread);
    if (!constant->is_resolved) {
        struct profdb_jfr_record record;
        PROFDB_AUTO(buffer) struct profdb_buffer name = {0};
        PROFDB_TRY(read_constant(pools, value.type, constant, &record));
        int64_t id = record.fields[PROFDB_JFR_OS_ID].number;
        PROFDB_TRY(profdb_jfr_append_name(pools, record.fields[PROFDB_JFR_NAME], &name));
        if (!name.length)
            PROFDB_TRY(profdb_jfr_append_name(pools, record.fields[PROFDB_JFR_OS_NAME], &name));
        PROFDB_TRY(
            profdb_sink_numbered_thread(pools->sink, PROFDB_UNKNOWN, id, &constant->resolved));
        PROFDB_TRY(profdb_sink_name_thread(pools->sink, constant->resolved,
                                           id ? profdb_buffer_text(&name)
                                              : profdb_text_of("virtual threads")));
        constant->is_resolved = true;
    }
    *thread = constant->resolved;
    return NULL;
}

/* async-profiler gives native code a library for its class, and a descriptor that Java cannot have.
 * A Java method's package stands for its library. */
static profdb_error *add_function(struct profdb_jfr_pools *pools,
                                  const struct profdb_jfr_record *method, uint32_t *function)
{
    PROFDB_AUTO(buffer) struct profdb_buffer name = {0}, descriptor = {0}, class = {0};
    PROFDB_TRY(profdb_jfr_append_name(pools, method->fields[PROFDB_JFR_DESCRIPTOR], &descriptor));
    bool is_native = profdb_text_ends(profdb_buffer_text(&descriptor), ")L;");
    PROFDB_TRY((is_native ? profdb_jfr_append_name : profdb_jfr_append_class)(
        pools, method->fields[PROFDB_JFR_CLASS], &class));
    struct profdb_identity frame = {.library = profdb_buffer_text(&class)};
    if (!is_native) {
        struct profdb_text simple_name;
        profdb_buffer_append(&name, frame.library);
        profdb_buffer_puts(&name, name.length ? "." : "");
        if (!profdb_text_split_last(frame.library, ".", &frame.library, &simple_name))
            frame.library.length = 0;
    }
    PROFDB_TRY(profdb_jfr_append_name(pools, method->fields[PROFDB_JFR_NAME], &name));
    if (!is_native)
        profdb_java_append_parameters(&name, profdb_buffer_text(&descriptor));
    PROFDB_TRY(profdb_buffer_check(&name));
    frame.name = profdb_buffer_text(&name);
    if (!name.length) /* a frame that stands for a class */
        frame = (struct profdb_identity){.name = frame.library};
    return profdb_frame_add_native(pools->sink, &frame, function);
}

static profdb_error *find_function(struct profdb_jfr_pools *pools, struct profdb_jfr_value value,
                                   uint32_t *function)
{
    struct profdb_jfr_constant *constant = find_of_type(pools, value, "jdk.types.Method");
    if (!constant)
        return profdb_frame_add_native(pools->sink, &(struct profdb_identity){0}, function);
    if (!constant->is_resolved) {
        struct profdb_jfr_record method;
        PROFDB_TRY(read_constant(pools, value.type, constant, &method));
        PROFDB_TRY(add_function(pools, &method, &constant->resolved));
        constant->is_resolved = true;
    }
    *function = constant->resolved;
    return NULL;
}

/* A stack that was too deep has lost its outer frames. */
static profdb_error *add_path(struct profdb_jfr_pools *pools, const struct profdb_jfr_record *stack,
                              struct profdb_jfr_constant *constant)
{
    PROFDB_AUTO(array) PROFDB_ARRAY(uint32_t) functions = {0}; /* innermost first */
    struct profdb_jfr_value frames = stack->fields[PROFDB_JFR_FRAMES];
    uint32_t function;
    while (functions.count < (size_t)frames.number) {
        struct profdb_jfr_record frame;
        PROFDB_TRY(profdb_sampled_check_depth(functions.count));
        PROFDB_TRY(profdb_jfr_read(pools->types, frames.type, &frames.bytes, &frame));
        if (!functions.count)
            constant->line = (int32_t)frame.fields[PROFDB_JFR_LINE].number;
        PROFDB_TRY(find_function(pools, frame.fields[PROFDB_JFR_METHOD], &function));
        PROFDB_TRY(PROFDB_PUSH(&functions, function));
    }
    if (functions.count && stack->fields[PROFDB_JFR_TRUNCATED].number) {
        struct profdb_identity root = {.name = profdb_text_of("(truncated)")};
        PROFDB_TRY(profdb_sink_function(pools->sink, &root, &function));
        PROFDB_TRY(PROFDB_PUSH(&functions, function));
    }
    for (constant->resolved = PROFDB_NONE; functions.count; functions.count--)
        PROFDB_TRY(profdb_sink_path(pools->sink, constant->resolved, PROFDB_LAST(&functions),
                                    &constant->resolved));
    return NULL;
}

profdb_error *profdb_jfr_stack(struct profdb_jfr_pools *pools, struct profdb_jfr_value value,
                               struct profdb_sample *sample)
{
    struct profdb_jfr_constant *constant = find_of_type(pools, value, "jdk.types.StackTrace");
    sample->path = PROFDB_NONE;
    if (!constant)
        return NULL;
    if (!constant->is_resolved) {
        struct profdb_jfr_record stack;
        PROFDB_TRY(read_constant(pools, value.type, constant, &stack));
        PROFDB_TRY(add_path(pools, &stack, constant));
        constant->is_resolved = true;
    }
    sample->path = constant->resolved;
    sample->line = constant->line;
    return NULL;
}
