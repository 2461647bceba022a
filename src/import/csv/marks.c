#include "import/csv/marks.h"

#include "import/format.h"

#include <arpa/inet.h>

static bool is_one(enum profdb_csv_marks marks)
{
    return marks == PROFDB_CSV_POINT || marks == PROFDB_CSV_COMMA;
}

static bool is_time(const struct profdb_csv_judge *judge, size_t column)
{
    enum profdb_csv_role role = judge->header->roles.items[column];
    return (int)role < PROFDB_CSV_TIMES || role == PROFDB_CSV_CPU;
}

static struct profdb_csv_evidence *evidence_for(struct profdb_csv_judge *judge, size_t column)
{
    return is_time(judge, column) ? &judge->times : &judge->columns.items[column];
}

/* Text that would lose something as a number: 007, 192.168.100.200. */
static bool is_identifier(struct profdb_text cell, enum profdb_csv_marks marks)
{
    if (cell.length > 1 && cell.data[0] == '0' && profdb_is_digit(cell.data[1]))
        return true;
    char address[INET_ADDRSTRLEN] = "";
    if (marks != PROFDB_CSV_COMMA || cell.length >= sizeof address)
        return false;
    memcpy(address, cell.data, cell.length);
    return inet_pton(AF_INET, address, &(struct in_addr){0}) == 1;
}

static enum profdb_csv_marks possible_marks(enum profdb_csv_role role, struct profdb_text cell)
{
    if (!cell.length || role == PROFDB_CSV_FUNCTION || role == PROFDB_CSV_THREAD ||
        role == PROFDB_CSV_FILE || role == PROFDB_CSV_LIBRARY || role == PROFDB_CSV_ATTRS)
        return PROFDB_CSV_NO_MARK;
    enum profdb_csv_marks marks = profdb_csv_number_marks(cell);
    return marks && role == PROFDB_CSV_ATTRIBUTE && is_identifier(cell, marks) ? PROFDB_CSV_NO_MARK
                                                                               : marks;
}

/* Between commas, the attribute "1,5" may as well be a list. It is a number where times are so. */
static bool may_be_list(const struct profdb_csv_judge *judge, size_t column)
{
    return judge->between_commas && judge->marks.items[column] == PROFDB_CSV_COMMA &&
           !is_time(judge, column);
}

static enum profdb_csv_marks likely_mark(const struct profdb_csv_judge *judge, size_t column,
                                         const struct profdb_csv_evidence *own,
                                         struct profdb_text cell)
{
    if (own->shown)
        return own->shown;
    if (is_one(judge->times.shown))
        return judge->times.shown;
    if (judge->between_commas && memchr(cell.data, '.', cell.length))
        return PROFDB_CSV_POINT;
    return judge->seen_all && !is_time(judge, column) && is_one(judge->anywhere)
               ? judge->anywhere
               : PROFDB_CSV_NO_MARK;
}

static profdb_error *decide(struct profdb_csv_judge *judge, size_t column, struct profdb_text cell,
                            bool *waits)
{
    enum profdb_csv_marks *marks = &judge->marks.items[column];
    struct profdb_csv_evidence *own = evidence_for(judge, column);
    const char *name = profdb_intern_text(&judge->header->names, (uint32_t)column).data;
    if (may_be_list(judge, column)) {
        *waits |= !judge->times.shown && !judge->seen_all;
        *marks = judge->times.shown == PROFDB_CSV_COMMA ? *marks : PROFDB_CSV_NO_MARK;
    } else if (*marks == PROFDB_CSV_EITHER) {
        *marks = likely_mark(judge, column, own, cell);
        own->assumed |= *marks;
        *waits |= !*marks;
        if (!*marks && judge->seen_all)
            return PROFDB_BAD_INPUT(
                "\"%.*s\" in column \"%.80s\" is ambiguous: its mark may separate thousands or "
                "decimals, and no other number shows which; write it without the mark, or with a "
                "fourth decimal (%.*s0)",
                PROFDB_SHOW(cell), name, PROFDB_SHOW(cell));
    }
    if (own->assumed && (own->assumed | own->shown) == PROFDB_CSV_EITHER)
        return PROFDB_BAD_INPUT("\"%.*s\" in column \"%.80s\": both points and commas mark "
                                "decimals, so numbers like 1,234 or 1.234 are ambiguous; use one "
                                "decimal mark and no thousands separators",
                                PROFDB_SHOW(cell), name);
    return NULL;
}

profdb_error *profdb_csv_judge_row(struct profdb_csv_judge *judge, const struct profdb_csv_row *row,
                                   bool *waits)
{
    size_t count = judge->header->roles.count;
    PROFDB_TRY(PROFDB_EXTEND(&judge->columns, count));
    PROFDB_TRY(PROFDB_EXTEND(&judge->marks, count));
    count = count < row->cells.count ? count : row->cells.count;
    for (size_t i = 0; i < count; i++) {
        enum profdb_csv_marks marks = judge->marks.items[i] =
            possible_marks(judge->header->roles.items[i], row->cells.items[i]);
        if (is_one(marks) && !may_be_list(judge, i)) {
            evidence_for(judge, i)->shown |= marks;
            judge->anywhere |= marks;
        }
    }
    *waits = false;
    for (size_t i = 0; i < count; i++)
        if (judge->marks.items[i] & PROFDB_CSV_EITHER)
            PROFDB_TRY(decide(judge, i, row->cells.items[i], waits));
    return NULL;
}

void profdb_csv_judge_cleanup(struct profdb_csv_judge *judge)
{
    free(judge->columns.items);
    free(judge->marks.items);
}
