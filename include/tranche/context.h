/* Named values: an execution context, a position in the input, or an item's settings. One thread at a time
 * may change one. It is a jansson object, so built-in items may also use that library on it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct json_t Context;

/* A key that is absent or of another type gives NULL, `fallback` or false. The context owns the string. */
const char *context_string(const Context *context, const char *key);
int64_t context_long(const Context *context, const char *key, int64_t fallback);
bool context_bool(const Context *context, const char *key);

/* A NULL `value` removes the key. Bytes that are not UTF-8 are replaced. */
void context_set_string(Context *context, const char *key, const char *value);
void context_set_long(Context *context, const char *key, int64_t value);
void context_set_bool(Context *context, const char *key, bool value);
