/* Writes rows as JSON objects on one line. Numbers keep every digit, and JSON fields are nested. */
#pragma once

#include "tranche/chunk.h"

#include <glib.h>

typedef struct JsonFormat JsonFormat;

/* For the fields that are not dropped. Two of one name are ERROR_USAGE. */
JsonFormat *json_rows_new(const Schema *schema, Error **error);
void json_rows_free(JsonFormat *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonFormat, json_rows_free)

/* Appends one object, without a line end. Allocates nothing, beyond growing `out`. Any thread. */
void json_rows_append(const JsonFormat *format, GString *out, const Chunk *chunk, uint32_t row);
