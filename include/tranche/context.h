/* Named values: an execution context, a position in the input, or an item's settings. One thread at a time
 * may change one. It is a jansson object, so built-in items may also use that library on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct json_t Context;

/* A key that is absent or of another type gives NULL, `fallback` or false. The context owns the string. */
const char *context_string(const Context *context, const char *key);
int64_t context_long(const Context *context, const char *key, int64_t fallback);
bool context_bool(const Context *context, const char *key);

/* For settings and plans that nest: the object or list under a key, and a list's members. NULL if there is
 * none. */
const Context *context_child(const Context *context, const char *key);
const Context *context_child_at(const Context *list, size_t index);
const char *context_string_at(const Context *list, size_t index);

/* A NULL `value` removes the key. Bytes that are not UTF-8 are replaced. */
void context_set_string(Context *context, const char *key, const char *value);
void context_set_long(Context *context, const char *key, int64_t value);
void context_set_bool(Context *context, const char *key, bool value);
