/* Turns JSON objects into rows, for any reader whose records are JSON.
 *
 * Each key at the top of an object is a field. A missing key and null are NULL; a number keeps every digit; a
 * string is its text; an object or a list is its JSON text, and so is every value of a FIELD_JSON field. */
#pragma once

#include "core/json.h"
#include "tranche/item.h"

#define JSON_DEPTH_LIMIT 512

/* `columns` and `other_keys`. */
extern const Setting JSON_RECORD_SETTINGS[];

/* While planning: collects the fields, in the order in which their keys first appear. */
typedef struct JsonKeys JsonKeys;

/* Starts the plan's "fields" with the `columns` setting. */
JsonKeys *json_keys_new(const Env *env);
void json_keys_free(JsonKeys *keys);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonKeys, json_keys_free)

/* Whether to show it another record. It asks for all of them as long as a wanted column has had no key. */
bool json_keys_wants_more(const JsonKeys *keys);

/* Adds a record's new keys to the plan's "fields". A broken record adds none. */
void json_keys_add(JsonKeys *keys, const char *text, size_t len);

typedef struct JsonRecord JsonRecord;

/* Reads into the plan's fields, which must be the first of the chunk's: see fields_add. */
JsonRecord *json_record_new(const Env *env);
void json_record_free(JsonRecord *record);

/* Fills the cells of a live row from its `raw` text, or rejects it. */
void json_record_read(JsonRecord *record, Chunk *chunk, uint32_t row);
