/* Turning a result's row into the cells of a table. */
#include "base/attrs.h"
#include "base/file_path.h"
#include "base/unit.h"
#include "render/human_numbers.h"
#include "render/shorten.h"
#include "render/table.h"
#include "render/terminal.h"

#include <inttypes.h>
#include <math.h>

static const double hot_share = 0.2, warm_share = 0.05;

static int64_t integer_of(struct profdb_value value)
{
    return value.type == PROFDB_INTEGER ? value.integer : PROFDB_UNKNOWN;
}

static int64_t integer_in(const struct profdb_table *table, const char *column)
{
    return integer_of(profdb_result_value(table->render->result, column));
}

static bool is_marked(const struct profdb_table *table, const char *column)
{
    struct profdb_value value = profdb_result_value(table->render->result, column);
    return value.type == PROFDB_BOOLEAN && value.integer;
}

static bool is_edge(const struct profdb_table *table)
{
    struct profdb_value relation = profdb_result_value(table->render->result, "relation");
    return relation.type == PROFDB_TEXT && strcmp(relation.text, "function") != 0;
}

static bool is_estimate(const struct profdb_table *table, const struct profdb_field *field,
                        const struct profdb_row *row)
{
    struct profdb_text column = profdb_text_of(field->column);
    if (profdb_text_starts(column, "self") || profdb_text_is(column, "children"))
        return is_marked(table, "self_estimated") ||
               (row->estimated && profdb_text_is(column, "children"));
    struct profdb_value counts = profdb_result_value(table->render->result, "calls_estimated");
    if (profdb_text_is(column, "calls") && counts.type == PROFDB_BOOLEAN)
        return counts.integer;
    return row->estimated &&
           (profdb_text_contains(column, "total") || profdb_text_is(column, "calls"));
}

static void append_number(const struct profdb_table *table, const struct profdb_field *field,
                          int64_t number, struct profdb_buffer *out)
{
    const struct profdb_summary *summary = table->render->summary;
    switch (summary->columns[field->index].measure) {
    case PROFDB_MEASURE_NONE:
        profdb_buffer_printf(out, "%" PRId64, number);
        break;
    case PROFDB_MEASURE_COUNT:
        profdb_human_count(out, number);
        break;
    case PROFDB_MEASURE_COST:
        /* In a list of runs, each row has a unit of its own. */
        profdb_human_cost(out, number,
                          summary->unit ? summary->unit
                                        : profdb_result_value(table->render->result, "unit").text);
        break;
    case PROFDB_MEASURE_TIME:
        profdb_human_cost(out, number, "ns");
        break;
    }
}

/* Writes {"size":3,"kind":"a b"} as size=3 kind="a b". */
static void append_pairs(struct profdb_buffer *out, struct profdb_text object)
{
    PROFDB_AUTO(buffer) struct profdb_buffer unescaped = {0};
    for (struct profdb_text key, value; profdb_attrs_next(&object, &key, &value);) {
        struct profdb_text plain = profdb_attrs_plain(value, &unescaped);
        bool quoted =
            profdb_text_starts(value, "\"") && (!plain.length || profdb_text_contains(plain, " "));
        profdb_buffer_puts(out, out->length ? " " : "");
        profdb_terminal_append(out, key);
        profdb_buffer_puts(out, quoted ? "=\"" : "=");
        profdb_terminal_append(out, plain);
        profdb_buffer_puts(out, quoted ? "\"" : "");
    }
    out->failed |= unescaped.failed;
}

static void append_instant(struct profdb_buffer *out, int64_t nanoseconds)
{
    int64_t microseconds = nanoseconds / 1000;
    profdb_buffer_printf(out, "%s%" PRId64 ".%06" PRId64 " s", microseconds < 0 ? "-" : "",
                         imaxabs(microseconds / 1000000), imaxabs(microseconds % 1000000));
}

static void append_date(struct profdb_buffer *out, struct profdb_text date)
{
    struct profdb_text time = {0}, seconds;
    profdb_text_split_last(date, ":", &date, &seconds);
    profdb_text_split(date, "T", &date, &time);
    profdb_terminal_append(out, date);
    profdb_buffer_put(out, ' ');
    profdb_terminal_append(out, time);
}

static void append_value(struct profdb_table *table, struct profdb_field *field,
                         const struct profdb_value *value, struct profdb_buffer *out)
{
    if (value->type == PROFDB_INTEGER) {
        append_number(table, field, value->integer, out);
    } else if (value->type == PROFDB_TEXT) {
        profdb_terminal_append(out, profdb_text_of(value->text));
        field->is_text = true;
    } else if (value->type == PROFDB_JSON) {
        profdb_terminal_append(out, profdb_text_of(value->text));
    } else {
        profdb_render_value(out, value);
    }
}

static enum profdb_style append_share(const struct profdb_table *table, int64_t part,
                                      struct profdb_buffer *out)
{
    int64_t whole = table->render->summary->total;
    if (is_edge(table))
        return PROFDB_STYLE_PLAIN;
    profdb_human_share(out, part, whole);
    double share = whole > 0 ? (double)part / (double)whole : 0;
    return share >= hot_share    ? PROFDB_STYLE_RED
           : share >= warm_share ? PROFDB_STYLE_YELLOW
                                 : PROFDB_STYLE_PLAIN;
}

static void append_growth(struct profdb_buffer *out, int64_t change, int64_t old)
{
    if (!old) {
        profdb_buffer_puts(out, change ? "new" : "0.0%");
        return;
    }
    if (change > 0)
        profdb_buffer_put(out, '+');
    profdb_human_share(out, change, old < 0 ? -old : old);
}

static bool find_change(int64_t old, int64_t now, int64_t *change)
{
    return old != PROFDB_UNKNOWN && now != PROFDB_UNKNOWN &&
           !__builtin_sub_overflow(now, old, change);
}

static enum profdb_style style_of_change(int64_t change)
{
    return !change ? PROFDB_STYLE_FAINT : change > 0 ? PROFDB_STYLE_RED : PROFDB_STYLE_GREEN;
}

static enum profdb_style append_change(const struct profdb_table *table,
                                       const struct profdb_field *field, int64_t now,
                                       struct profdb_buffer *out)
{
    char old_column[32];
    snprintf(old_column, sizeof old_column, "old_%s", field->column);
    int64_t old = integer_in(table, old_column), change;
    if (!find_change(old, now, &change)) {
        profdb_buffer_put(out, '-');
        return PROFDB_STYLE_FAINT;
    }
    if (field->kind == PROFDB_FIELD_GROWTH) {
        append_growth(out, change, old);
    } else if (change) {
        profdb_buffer_puts(out, change > 0 ? "+" : "");
        append_number(table, field, change, out);
    } else {
        profdb_buffer_put(out, '0');
    }
    return style_of_change(change);
}

static double real_of(struct profdb_value value)
{
    return value.type == PROFDB_REAL ? value.real : (double)value.integer;
}

/* In a diff of two selections, the number of calls for each has a fraction. */
static enum profdb_style append_change_in_calls(const struct profdb_table *table,
                                                struct profdb_value now, struct profdb_buffer *out)
{
    double change = real_of(now) - real_of(profdb_result_value(table->render->result, "old_calls"));
    int64_t thousandths = fabs(change) < 1e15 ? llround(change * 1000) : 0;
    profdb_buffer_puts(out, thousandths > 0 ? "+" : "");
    profdb_human_cost(out, thousandths, profdb_unit_of_counts(3));
    return style_of_change(thousandths);
}

static void append_shape(struct profdb_buffer *out, struct profdb_text array)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double highest = 0, height;
    profdb_text_strip_prefix(&array, "[");
    profdb_text_strip_suffix(&array, "]");
    for (struct profdb_text rest = array, each; profdb_text_field(&rest, ',', &each);)
        if (profdb_number_real(each, &height))
            highest = fmax(highest, height);
    for (struct profdb_text each; highest > 0 && profdb_text_field(&array, ',', &each);)
        if (profdb_number_real(each, &height))
            profdb_buffer_puts(out, blocks[lround(fmax(height, 0) / highest * 7)]);
}

/* As gprof writes them: without separators, since two numbers share the cell. */
static void append_graph_calls(const struct profdb_table *table, int64_t calls,
                               struct profdb_buffer *out)
{
    int64_t recursive = integer_in(table, "recursive"), all = integer_in(table, "callee_calls");
    if (recursive > 0 && recursive <= calls)
        profdb_buffer_printf(out, "%" PRId64 "+%" PRId64, calls - recursive, recursive);
    else if (all != PROFDB_UNKNOWN)
        profdb_buffer_printf(out, "%" PRId64 "/%" PRId64, calls, all);
    else
        profdb_buffer_printf(out, "%" PRId64, calls);
}

/* The value is not null. */
static enum profdb_style append_cell(struct profdb_table *table, struct profdb_field *field,
                                     const struct profdb_value *value, struct profdb_buffer *out)
{
    int64_t number = integer_of(*value);
    switch (field->kind) {
    case PROFDB_FIELD_VALUE:
    case PROFDB_FIELD_PER_CALL:
        append_value(table, field, value, out);
        break;
    case PROFDB_FIELD_INSTANT:
        append_instant(out, number);
        break;
    case PROFDB_FIELD_SHARE:
        return append_share(table, number, out);
    case PROFDB_FIELD_CHANGE:
    case PROFDB_FIELD_GROWTH:
        return table->render->summary->per_call && !strcmp(field->column, "calls")
                   ? append_change_in_calls(table, *value, out)
                   : append_change(table, field, number, out);
    case PROFDB_FIELD_DECIMAL:
        /* Adding zero turns a negative zero into a plain one. */
        profdb_buffer_printf(out, "%.2f", round(value->real * 100) / 100 + 0.0);
        break;
    case PROFDB_FIELD_FRACTION:
        profdb_human_share(out, llround(value->real * 1e6), 1000000);
        break;
    case PROFDB_FIELD_SHAPE:
        append_shape(out, profdb_text_of(value->text));
        return PROFDB_STYLE_CYAN;
    case PROFDB_FIELD_BAR:
        if (number > 0 && (uint64_t)number > field->largest)
            field->largest = (uint64_t)number;
        return PROFDB_STYLE_CYAN;
    case PROFDB_FIELD_DATE:
        append_date(out, profdb_text_of(value->text));
        break;
    case PROFDB_FIELD_PAIRS:
        append_pairs(out, profdb_text_of(value->text));
        field->is_text = true;
        break;
    case PROFDB_FIELD_INDEX:
        if (!is_edge(table))
            profdb_buffer_printf(out, "[%" PRId64 "]", number);
        break;
    case PROFDB_FIELD_GRAPH_CALLS:
        append_graph_calls(table, number, out);
        break;
    case PROFDB_FIELD_NAME:
        field->is_text = true;
        break;
    }
    return PROFDB_STYLE_PLAIN;
}

/* Moves the scratch text into the page. */
static profdb_error *keep_scratch(struct profdb_table *table, uint32_t *text)
{
    struct profdb_buffer *scratch = &table->render->scratch;
    PROFDB_TRY(profdb_buffer_check(scratch));
    PROFDB_TRY(profdb_intern_add(&table->texts, profdb_buffer_text(scratch), text));
    profdb_buffer_clear(scratch);
    return NULL;
}

static profdb_error *keep_safe(struct profdb_table *table, const char *string, uint32_t *text)
{
    profdb_terminal_append(&table->render->scratch, profdb_text_of(string));
    return keep_scratch(table, text);
}

/* The mark of a lone row whose children are cut is kept apart, so that the name before it is
 * resolved and shortened as any other. */
static profdb_error *keep_name(struct profdb_table *table, const char *string,
                               struct profdb_table_row *row)
{
    struct profdb_buffer *out = &table->render->scratch;
    struct profdb_text name = profdb_text_of(string);
    row->has_cut_children = row->others && profdb_text_strip_suffix(&name, " …");
    struct profdb_text path = profdb_table_names_values(table) ? name : profdb_split_path(name);
    if (table->render->options.resolve_paths && profdb_text_is_path(path)) {
        PROFDB_AUTO(buffer) struct profdb_buffer resolved = {0};
        profdb_path_resolve(&resolved, path);
        PROFDB_TRY(profdb_buffer_check(&resolved));
        profdb_terminal_append(out, profdb_text_between(name.data, path.data));
        profdb_terminal_append(out, profdb_buffer_text(&resolved));
        name = profdb_text_between(path.data + path.length, name.data + name.length);
    }
    profdb_terminal_append(out, name);
    return keep_scratch(table, &row->name);
}

static profdb_error *add_cell(struct profdb_table *table, struct profdb_field *field,
                              const struct profdb_row *row)
{
    struct profdb_buffer *out = &table->render->scratch;
    const struct profdb_value *value = &row->values[field->index];
    struct profdb_table_cell cell = {.number = integer_of(*value), .style = PROFDB_STYLE_FAINT};
    if (value->type != PROFDB_NULL && !(row->others && field->kind == PROFDB_FIELD_PER_CALL)) {
        bool is_figure =
            field->kind == PROFDB_FIELD_VALUE || field->kind == PROFDB_FIELD_PER_CALL ||
            field->kind == PROFDB_FIELD_CHANGE || field->kind == PROFDB_FIELD_GRAPH_CALLS;
        if (table->fixed_estimates ? field->is_estimate
                                   : is_figure && is_estimate(table, field, row)) {
            profdb_buffer_put(out, '~');
            table->has_estimates = true;
        }
        cell.style = append_cell(table, field, value, out);
        field->used |= field->kind != PROFDB_FIELD_PAIRS || out->length;
    } else if (!row->others && field->kind != PROFDB_FIELD_INDEX) {
        profdb_buffer_put(out, '-');
    }
    if (row->others)
        cell.style = PROFDB_STYLE_FAINT;
    PROFDB_TRY(keep_scratch(table, &cell.text));
    return PROFDB_PUSH(&table->cells, cell);
}

profdb_error *profdb_table_add_row(struct profdb_table *table, const struct profdb_row *row)
{
    struct profdb_table_row added = {
        .line = row->line,
        .depth = table->render->summary->is_tree ? (size_t)row->depth : 0,
        .last_sibling = row->last_sibling,
        .others = row->others,
        .regressed = is_marked(table, "regressed"),
    };
    if (!profdb_intern_count(&table->texts))
        PROFDB_TRY(keep_scratch(table, &added.place));
    for (size_t i = 0; i < table->fields.count; i++)
        PROFDB_TRY(add_cell(table, &table->fields.items[i], row));

    if (PROFDB_LAST(&table->fields).kind == PROFDB_FIELD_NAME) {
        added.entry = integer_in(table, "entry");
        added.index = integer_in(table, "index");
        added.is_edge = is_edge(table);
        PROFDB_TRY(keep_name(table, row->values[PROFDB_LAST(&table->fields).index].text, &added));
        PROFDB_TRY(keep_safe(table, row->file, &added.file));
        PROFDB_TRY(keep_safe(table, row->library, &added.library));
        append_pairs(&table->render->scratch,
                     profdb_text_of(profdb_result_value(table->render->result, "attrs").text));
        PROFDB_TRY(keep_scratch(table, &added.attrs));
    }
    table->has_others |= row->others;
    return PROFDB_PUSH(&table->rows, added);
}

void profdb_table_heading(const struct profdb_summary *summary, struct profdb_buffer *out)
{
    if (!summary->metric || profdb_text_is(profdb_text_of(summary->report), "backtrace"))
        return;
    profdb_terminal_append(out, profdb_text_of(summary->metric));
    struct profdb_text unit = profdb_text_of(summary->unit);
    if (unit.length && profdb_unit_scale(unit) == PROFDB_SCALE_COUNT &&
        profdb_unit_fraction_digits(unit) < 0 && !profdb_text_is(unit, summary->metric)) {
        profdb_buffer_puts(out, " (");
        profdb_terminal_append(out, unit);
        profdb_buffer_put(out, ')');
    }
    if (summary->total == PROFDB_UNKNOWN)
        return;

    int64_t change;
    bool is_diff = profdb_text_is(profdb_text_of(summary->report), "diff");
    profdb_buffer_puts(out, ": ");
    if (is_diff) {
        profdb_human_cost(out, summary->old_total, summary->unit);
        profdb_buffer_puts(out, " → ");
    }
    profdb_human_cost(out, summary->total, summary->unit);
    profdb_buffer_puts(out, summary->per_call ? " for each call" : " in total");
    if (is_diff && find_change(summary->old_total, summary->total, &change)) {
        profdb_buffer_puts(out, " (");
        append_growth(out, change, summary->old_total);
        profdb_buffer_put(out, ')');
    }
}
