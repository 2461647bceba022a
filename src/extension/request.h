/* What a table-valued function is asked: its arguments, read into the C API's structs.
 *
 *     PROFDB_AUTO(request) struct profdb_request request = {0};
 *     PROFDB_TRY(profdb_request_read(&request, db, "{\"exclude\": [\"log\", \"gc\"]}", false));
 */
#pragma once

#include "base/array.h"

#include <profdb/compare.h>
#include <profdb/report.h>

struct profdb_request {
    struct profdb_query query;
    struct profdb_diff_options diff;
    PROFDB_ARRAY(char *) strings; /* all that the members above point to */
    PROFDB_ARRAY(const char *) lists[3];
};

/* `options` is a JSON object, or NULL. The options of a diff are refused unless `is_diff`. */
PROFDB_MUST_CHECK profdb_error *profdb_request_read(struct profdb_request *request, profdb *db,
                                                    const char *options, bool is_diff);
void profdb_request_cleanup(struct profdb_request *request);
