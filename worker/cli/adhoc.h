/* Building a job's items from a command line. */
#pragma once

#include "core/json.h"
#include "items/registry.h"

#define FLAG_SET(help)                                                                                       \
    {                                                                                                        \
        "set", FLAG_VALUES, "KEY=VALUE", help                                                                \
    }

/* A file reader's or writer's settings: the type that the file's name suggests, the path ${file}, and each
 * KEY=VALUE of the list `assignments`, which may be NULL. */
Context *adhoc_file_item(Role role, const char *path, const json_t *assignments, Error **error);

/* A JSON string in which "${" is only text. */
json_t *adhoc_literal(const char *text);

/* A list of such strings, from names separated by commas. */
json_t *adhoc_names(const char *text);

/* A job of one step. Takes over `parameters` and `step`. */
json_t *adhoc_document(const char *prefix, const char *subject, json_t *parameters, json_t *step);
