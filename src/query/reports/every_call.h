/* The `calls` report where nothing is cut or rewritten, as when millions go to a data frame. A scan
 * then gives the same rows as a walk, in half the time.
 */
#pragma once

#include "query/answers.h"

profdb_answer profdb_answer_every_call;
