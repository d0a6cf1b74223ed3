/* jansson with GLib's ownership rules, and the parts of contexts that plug-ins do not need. */
#pragma once

#include "core/error.h"
#include "tranche/context.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, json_decref)

/* json_decref as a GDestroyNotify. */
void json_release(void *value);

/* A JSON string, with bytes that are not UTF-8 replaced; JSON null for NULL. */
json_t *json_text(const char *text);

/* Compact JSON text. Free it with g_free. */
char *json_format(const json_t *value);

/* Parses any JSON value and refuses repeated keys. The error (ERROR_USAGE) gives the line and column. */
json_t *json_parse(const char *text, size_t len, Error **error);

/* A new reference to a list. Any other value stands for a list of one, and NULL for an empty one. */
json_t *json_as_list(const json_t *value);

/* context_string, with `fallback` in place of NULL. */
const char *context_string_or(const Context *context, const char *key, const char *fallback);

/* The key that `name` is most likely a misspelling of, or NULL if there are no keys. */
const char *context_nearest_key(const Context *context, const char *name);

/* Copies every key of `part` into `whole` as prefix + key. */
void context_nest(Context *whole, const char *prefix, const Context *part);

/* The reverse: a new context of the keys that start with `prefix`, without it. */
Context *context_extract(const Context *whole, const char *prefix);
