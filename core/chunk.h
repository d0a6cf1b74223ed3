/* The life cycle of schemas and chunks, which belongs to the engine rather than to items. */
#pragma once

#include "core/error.h"
#include "tranche/chunk.h"

Schema *schema_new(void);
void schema_free(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_free)

/* The names of the fields that are not dropped, separated by commas. Free it with g_free. */
char *schema_list(const Schema *schema);

/* The schema must be final, and outlive the chunk. */
Chunk *chunk_new(const Schema *schema, unsigned lane);
void chunk_free(Chunk *chunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chunk, chunk_free)

/* Empties the chunk, keeping its memory. A new chunk needs this too. */
void chunk_reset(Chunk *chunk, uint32_t max_rows, size_t max_bytes);
