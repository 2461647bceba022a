#include "import/csv/decimals.h"

#include "import/format.h"

static bool is_one_mark(enum profdb_csv_marks marks)
{
    return marks == PROFDB_CSV_POINT || marks == PROFDB_CSV_COMMA;
}

static bool is_time(const struct profdb_csv_decimals *decimals, size_t column)
{
    enum profdb_csv_role role = decimals->header->roles.items[column];
    return (int)role < PROFDB_CSV_TIMES || role == PROFDB_CSV_CPU;
}

static struct profdb_csv_column_marks *marks_of(struct profdb_csv_decimals *decimals, size_t column)
{
    return is_time(decimals, column) ? &decimals->times : &decimals->columns.items[column];
}

/* Whether it is like the code 007 or the hash 1234e56, which as numbers would lose their meaning.
 */
static bool is_code(struct profdb_text cell)
{
    struct profdb_text digits = profdb_text_take_digits(&cell);
    return (digits.length > 1 && *digits.data == '0') ||
           (cell.length > 1 && (*cell.data | 0x20) == 'e' && profdb_is_digit(cell.data[1]));
}

static enum profdb_csv_marks possible_marks(enum profdb_csv_role role, struct profdb_text cell)
{
    bool may_be_number = role == PROFDB_CSV_ATTRIBUTE ? !is_code(cell) : role < PROFDB_CSV_FUNCTION;
    return cell.length && may_be_number ? profdb_csv_number_marks(cell) : PROFDB_CSV_NO_MARK;
}

/* Some attributes are numbers with a decimal comma, but more often text: the list "1,5" in a file
 * separated by commas, and four groups of digits such as 192.168.100.200. The times decide. */
static bool may_be_text(const struct profdb_csv_decimals *decimals, size_t column,
                        struct profdb_text cell)
{
    return decimals->marks.items[column] == PROFDB_CSV_COMMA && !is_time(decimals, column) &&
           (decimals->header->separator == ',' ||
            (cell.length > 12 && !memchr(cell.data, ',', cell.length)));
}

/* Gives no mark if nothing shows one yet. */
static enum profdb_csv_marks mark_for_ambiguous(struct profdb_csv_decimals *decimals, size_t column,
                                                struct profdb_text cell)
{
    if (marks_of(decimals, column)->shown)
        return marks_of(decimals, column)->shown;
    if (is_one_mark(decimals->times.shown))
        return decimals->times.shown;
    if (decimals->header->separator == ',' && memchr(cell.data, '.', cell.length))
        return PROFDB_CSV_POINT;
    return decimals->at_end && !is_time(decimals, column) && is_one_mark(decimals->shown_anywhere)
               ? decimals->shown_anywhere
               : PROFDB_CSV_NO_MARK;
}

static profdb_error *decide_cell(struct profdb_csv_decimals *decimals, size_t column,
                                 struct profdb_text cell, bool *waits)
{
    enum profdb_csv_marks *marks = &decimals->marks.items[column];
    struct profdb_csv_column_marks *own = marks_of(decimals, column);
    const char *name = profdb_intern_text(&decimals->header->names, (uint32_t)column).data;
    if (may_be_text(decimals, column, cell)) {
        *waits |= !decimals->times.shown && !decimals->at_end;
        *marks = decimals->times.shown == PROFDB_CSV_COMMA ? *marks : PROFDB_CSV_NO_MARK;
    } else if (*marks == PROFDB_CSV_EITHER) {
        *marks = mark_for_ambiguous(decimals, column, cell);
        own->assumed |= *marks;
        *waits |= !*marks;
        if (!*marks && decimals->at_end)
            return PROFDB_BAD_INPUT(
                "\"%.*s\" in column \"%.80s\" is ambiguous: its mark may separate thousands or "
                "decimals, and no other number shows which; write it without the mark, or with a "
                "fourth decimal (%.*s0)",
                PROFDB_SHOW(cell), name, PROFDB_SHOW(cell));
    }
    if (own->assumed && (own->assumed | own->shown) == PROFDB_CSV_EITHER)
        return PROFDB_BAD_INPUT(
            "\"%.*s\" in column \"%.80s\": both points and commas mark decimals, so numbers like "
            "1,234 or 1.234 are ambiguous; use one decimal mark and no thousands separators",
            PROFDB_SHOW(cell), name);
    return NULL;
}

/* The digits after the decimal mark, or none if there is an exponent. */
static struct profdb_text fraction_of(struct profdb_text cell, enum profdb_csv_marks mark)
{
    const char *end = cell.data + cell.length, *start = end;
    while (start > cell.data && profdb_is_digit(start[-1]))
        start--;
    bool follows_mark = start > cell.data && start[-1] == (mark == PROFDB_CSV_COMMA ? ',' : '.');
    return profdb_text_between(follows_mark ? start : end, end);
}

static void note_fraction(struct profdb_csv_column_marks *column, struct profdb_text fraction)
{
    column->fraction_lengths |= UINT64_C(1) << (fraction.length < 63 ? fraction.length : 63);
    size_t length = fraction.length;
    while (profdb_text_strip_suffix(&fraction, "0"))
        continue;
    column->has_final_zero |= fraction.length && fraction.length < length;
}

bool profdb_csv_decimals_keeps_text(const struct profdb_csv_decimals *decimals, size_t column,
                                    struct profdb_text cell)
{
    /* Cells that all have as many decimals, such as 1.50 and 2.25, are numbers in a fixed format.
     */
    uint64_t lengths = decimals->columns.items[column].fraction_lengths;
    bool is_fixed = !(lengths & (lengths - 1));
    return decimals->columns.items[column].has_final_zero && !is_fixed &&
           fraction_of(cell, decimals->marks.items[column]).length;
}

profdb_error *profdb_csv_decimals_decide(struct profdb_csv_decimals *decimals,
                                         const struct profdb_csv_row *row, bool *waits)
{
    size_t count = decimals->header->roles.count;
    PROFDB_TRY(PROFDB_EXTEND(&decimals->columns, count));
    PROFDB_TRY(PROFDB_EXTEND(&decimals->marks, count));
    count = MIN(count, row->cells.count);
    for (size_t i = 0; i < count; i++) {
        enum profdb_csv_marks marks = decimals->marks.items[i] =
            possible_marks(decimals->header->roles.items[i], row->cells.items[i]);
        if (is_one_mark(marks) && !may_be_text(decimals, i, row->cells.items[i])) {
            marks_of(decimals, i)->shown |= marks;
            decimals->shown_anywhere |= marks;
        }
    }
    *waits = false;
    for (size_t i = 0; i < count; i++) {
        if (!(decimals->marks.items[i] & PROFDB_CSV_EITHER))
            continue;
        PROFDB_TRY(decide_cell(decimals, i, row->cells.items[i], waits));
        struct profdb_text fraction = fraction_of(row->cells.items[i], decimals->marks.items[i]);
        if (decimals->header->roles.items[i] == PROFDB_CSV_ATTRIBUTE && decimals->marks.items[i] &&
            fraction.length) {
            note_fraction(&decimals->columns.items[i], fraction);
            *waits = true;
        }
    }
    return NULL;
}

void profdb_csv_decimals_cleanup(struct profdb_csv_decimals *decimals)
{
    free(decimals->columns.items);
    free(decimals->marks.items);
}
