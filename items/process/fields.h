/* What processors share: finding the fields that settings name, and looking at cells. */
#pragma once

#include "core/json.h"
#include "tranche/item.h"

/* schema_find, for a name that the job gave: any failure is ERROR_USAGE. */
int field_find(const Schema *schema, const char *name, Error **error);

/* The indexes (uint32_t) of a list of names, each once; of all fields if `names` is NULL. */
GArray *fields_find(const Schema *schema, const json_t *names, Error **error);

/* Text, a number or true or false as the job wrote it; NULL for anything else. Free it with g_free. */
char *scalar_text(const json_t *value);

/* The cell without white space, Unicode's included, at either end. It must not be NULL. */
Cell cell_trimmed(const Chunk *chunk, Cell cell);

static inline bool cell_is_blank(const Chunk *chunk, Cell cell)
{
    return cell_is_null(cell) || cell_trimmed(chunk, cell).len == 0;
}

/* GLib's Unicode functions are undefined on other text than UTF-8. */
bool cell_check_utf8(const Chunk *chunk, Cell cell, Error **error);

/* A regular expression from a job file. With `whole`, it must match all of a value. */
GRegex *pattern_new(const char *pattern, bool whole, Error **error);

/* An item's `check`: whether its `pattern`, if it has one, compiles. */
bool pattern_check(const Context *settings, Error **error);

/* Rejects a row for what is wrong with one of its values. */
void field_reject(Chunk *chunk, uint32_t row, uint32_t field, const Error *problem);
