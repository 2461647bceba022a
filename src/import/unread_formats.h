/* Formats that profdb knows and does not read. Each refusal names the format, and a way in. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Each gives NULL unless the input is of such a format. */
profdb_error *profdb_refuse_unread_file(struct profdb_text head);
profdb_error *profdb_refuse_unread_folder(const char *path);
