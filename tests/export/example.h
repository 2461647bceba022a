/* Histories to export, and a way to export them. */
#pragma once

#include "support/command.h"

#define QUERY(...) (&(struct profdb_query){.size = sizeof(struct profdb_query), __VA_ARGS__})

#define CALL(name, library, start, duration, more)                               \
    "{\"ph\":\"X\",\"pid\":1,\"tid\":7,\"name\":\"" name "\",\"cat\":\"" library \
    "\",\"ts\":" #start ",\"dur\":" #duration more "},\n"
#define ARGS(members) ",\"args\":{" members "}"

/* The worked example of docs/reports.md, in microseconds. */
// clang-format off
#define EXAMPLE "[" \
    CALL("main", "app", 0, 100, "") \
      CALL("f", "app", 10, 40, ARGS("\"n\":2")) \
        CALL("g", "libg", 12, 8, "") \
          CALL("h", "libg", 14, 4, "") \
        CALL("f", "app", 25, 20, ARGS("\"n\":1")) \
          CALL("g", "libg", 30, 10, "") \
      CALL("a", "app", 55, 40, "") \
        CALL("f", "app", 60, 30, ARGS("\"n\":1")) \
          CALL("g", "libg", 65, 20, "") \
            CALL("h", "libg", 70, 10, "") \
    "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"app\"}}]"

#define AWKWARD_NAMES "[" \
    CALL("</script><!--", "<b>", 0, 100, ARGS("\"</script>\":\"</script>\"")) \
      CALL("a;b", "", 10, 10, "") \
      CALL("=1+1", "", 20, 20, "") \
      CALL("say \\\"hi\\\", it's \\\\n &amp;", "", 40, 30, "") \
      CALL("two\\nlines\\u001b[2J", "", 70, 25, "") \
    "{\"ph\":\"M\",\"pid\":1,\"tid\":7,\"name\":\"thread_name\",\"args\":{\"name\":\"@x\"}}]"
// clang-format on

static inline profdb_error *try_export(struct fixture *fixture, enum profdb_export_format format,
                                       const struct profdb_query *query, const char *path)
{
    struct profdb_export_options options = {.size = sizeof options, .format = format, .path = path};
    return profdb_export(fixture->db, query, &options);
}

/* Gives the path of the export. */
static inline const char *export_file(struct fixture *fixture, enum profdb_export_format format,
                                      const struct profdb_query *query)
{
    const char *path = format_text(fixture, "%s/exported", fixture->folder);
    assert_ok(try_export(fixture, format, query, path));
    return path;
}

static inline const char *export_text(struct fixture *fixture, enum profdb_export_format format,
                                      const struct profdb_query *query)
{
    return run_program(fixture, WORDS("cat", export_file(fixture, format, query))).out;
}
