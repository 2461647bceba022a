/* Writes a stored history of one thread as Perfetto's protobuf, as its SDK would: with interned
 * names, an incremental clock, and attributes as debug annotations.
 *
 *     as_perfetto FROM.pdb CALLS > trace.pftrace
 */
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 4096,
    MAX_FUNCTIONS = 1 << 16,
    MAX_TEXT = 1024,
};

struct message {
    size_t length;
    unsigned char bytes[4 * MAX_TEXT];
};

static void put_varint(struct message *message, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        message->bytes[message->length++] = (unsigned char)(number | 0x80);
    message->bytes[message->length++] = (unsigned char)number;
}

static void put_number(struct message *message, uint64_t field, int64_t number)
{
    put_varint(message, field << 3);
    put_varint(message, (uint64_t)number);
}

static void put_bytes(struct message *message, uint64_t field, const void *bytes, size_t length)
{
    put_varint(message, field << 3 | 2);
    put_varint(message, length);
    memcpy(message->bytes + message->length, bytes, length);
    message->length += length;
}

/* Moves `inner` into a field of `outer`. */
static void put_message(struct message *outer, uint64_t field, struct message *inner)
{
    put_bytes(outer, field, inner->bytes, inner->length);
    inner->length = 0;
}

static void put_text(struct message *message, uint64_t field, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    put_bytes(message, field, text, strnlen(text, MAX_TEXT));
}

static struct message packet, middle, inner, innermost;

static void write_packet(void)
{
    put_number(&packet, 10, 1); /* trusted_packet_sequence_id */
    put_message(&middle, 1, &packet);
    fwrite(middle.bytes, 1, middle.length, stdout);
    middle.length = 0;
}

static void write_start(void)
{
    put_number(&packet, 13, 1); /* sequence_flags: the state is cleared */
    put_number(&inner, 11, 1);  /* the default track */
    put_message(&middle, 11, &inner);
    put_number(&middle, 58, 64); /* the default clock */
    put_message(&packet, 59, &middle);
    for (int64_t clock = 6; clock <= 64; clock += 58) { /* the boot clock, and that one */
        put_number(&inner, 1, clock);
        put_number(&inner, 3, clock == 64); /* is_incremental */
        put_message(&middle, 1, &inner);
    }
    put_message(&packet, 6, &middle);
    write_packet();
    put_number(&inner, 1, 1000); /* pid */
    put_number(&inner, 2, 1000); /* tid */
    put_number(&middle, 1, 1);   /* uuid */
    put_message(&middle, 4, &inner);
    put_message(&packet, 60, &middle);
    write_packet();
}

/* The event's other fields are in `middle` already. */
static void write_event(int64_t time, bool begins)
{
    static int64_t latest;
    put_number(&middle, 9, begins ? 1 : 2);
    put_message(&packet, 11, &middle);
    put_number(&packet, 8, time - latest);
    put_number(&packet, 13, 2); /* sequence_flags: it needs the state */
    latest = time;
    write_packet();
}

static void write_begin(sqlite3_stmt *call)
{
    static bool is_interned[MAX_FUNCTIONS];
    int64_t function = sqlite3_column_int64(call, 3) % MAX_FUNCTIONS;
    if (!is_interned[function]) {
        is_interned[function] = true;
        put_number(&innermost, 1, function);
        put_text(&innermost, 2, call, 4);
        put_message(&inner, 2, &innermost);
        put_message(&packet, 12, &inner);
    }
    put_number(&middle, 10, function);
    if (sqlite3_column_type(call, 5) != SQLITE_NULL) {
        put_bytes(&inner, 10, "arguments", strlen("arguments"));
        put_text(&inner, 6, call, 5);
        put_message(&middle, 4, &inner);
    }
    write_event(sqlite3_column_int64(call, 0), true);
}

int main(int argc, char **argv)
{
    static int64_t ends[MAX_DEPTH];
    sqlite3 *db;
    sqlite3_stmt *call;
    if (argc < 3 || sqlite3_open_v2(argv[1], &db, SQLITE_OPEN_READONLY, NULL) ||
        sqlite3_prepare_v2(db,
                           "SELECT start, duration, depth, function, name, attrs ->> 'arguments' "
                           "FROM call CROSS JOIN path ON path.id = path CROSS JOIN function ON "
                           "function.id = function ORDER BY call.id LIMIT ?",
                           -1, &call, NULL))
        return 2;
    sqlite3_bind_int64(call, 1, strtoll(argv[2], NULL, 10));
    write_start();
    int open = 0;
    while (sqlite3_step(call) == SQLITE_ROW && open < MAX_DEPTH) {
        while (open > sqlite3_column_int(call, 2))
            write_event(ends[--open], false);
        write_begin(call);
        ends[open++] = sqlite3_column_int64(call, 0) + sqlite3_column_int64(call, 1);
    }
    while (open)
        write_event(ends[--open], false);
    return fflush(stdout) != 0;
}
