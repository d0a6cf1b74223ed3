/* Checks settings against their table and fills them in. Errors are ERROR_USAGE and start with the place. */
#pragma once

#include "core/json.h"
#include "items/registry.h"

/* What ${name} and relative paths stand for. */
typedef struct {
    /* Appends the value of `name`, in `format` if that is not NULL. Sets *foreign if the value does not come
     * from the job's own file. */
    bool (*expand)(const void *self, const char *name, const char *format, GString *out, bool *foreign,
                   Error **error);
    /* Makes a path absolute, or refuses it. The first foreign value starts at `foreign_at`, or that is -1. */
    char *(*resolve)(const void *self, const char *path, int64_t foreign_at, Error **error);
    const void *self;
    bool
        keeps_links; /* a path that names a link stands for the link; settings_apply_item sets it for tasks */
} Binding;

/* Returns a checked copy of `settings` with the defaults added. Without a binding, ${name} stays as it is.
 * `place` says where the settings stand, such as "steps[0].read". */
Context *settings_apply(const Setting *table, const Context *settings, const Binding *binding,
                        const char *place, Error **error);

/* The same for an item, by the table and the check of the type that it names. */
Context *settings_apply_item(Role role, const Context *settings, const Binding *binding, const char *place,
                             Error **error);

/* The rows of a table, as const Setting pointers, with those of included tables in their place. */
GPtrArray *settings_rows(const Setting *table);
