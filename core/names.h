/* Comparing names the way people mean them. */
#pragma once

#include <glib.h>

/* The name without case, spaces and punctuation: the same for firstName, First Name and first_name. Free it
 * with g_free. */
char *name_fold(const char *name);

/* The candidate that `name` is most likely a misspelling of, or NULL if the NULL-terminated list is empty. */
const char *name_nearest(const char *name, const char *const *candidates);
