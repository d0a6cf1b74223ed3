/* Lengths of time, as settings give them. */
#pragma once

#include "core/error.h"

#include <stdint.h>

/* Reads a whole number above 0 and its unit: ms, s, m, h or d. Anything else is ERROR_USAGE. */
bool duration_parse(const char *text, int64_t *duration_ms, Error **error);
