/* Works out a table for an input: for each field, the narrowest type into which the `table` writer loads
 * every value without losing anything. One thread at a time. */
#pragma once

#include "core/error.h"
#include "tranche/chunk.h"

typedef struct Inference Inference;

/* The schema must be final, and outlive the inference. */
Inference *inference_new(const Schema *schema);
void inference_free(Inference *inference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inference, inference_free)

/* Takes in a chunk's live rows. The first chunk stands for the sample that settles a load's conventions, so
 * it must be no longer than that. */
void inference_add(Inference *inference, const Chunk *chunk);

/* A field's type, as in SQL. */
const char *inference_type(const Inference *inference, uint32_t field);

/* A snake_case name that matches `name` as a column matches a field. Free it with g_free. */
char *inference_name(const char *name);

/* The CREATE TABLE statement, ending in ";\n". `table` is a name as a user gives it to the `table` writer. A
 * field whose name no column could match is ERROR_USAGE. Free it with g_free. */
char *inference_statement(const Inference *inference, const char *table, Error **error);
