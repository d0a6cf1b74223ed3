/* The profiles in AWS's shared `config` and `credentials` files. They are read at each call, so keys that
 * another program renews there take effect at once. */
#pragma once

#include "core/json.h"

/* The profile to use, or NULL if no variable speaks of profiles. */
const char *profile_name(void);

/* Its settings from both files. ERROR_USAGE if neither has it. The caller owns the result. */
Context *profile_read(const char *name, Error **error);
