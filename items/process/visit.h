/* The frame of processors that look at, or change, each value of their `fields` by itself. */
#pragma once

#include "items/process/fields.h"

/* May replace the cell of a live row. A failure rejects the row. */
typedef bool Visit(void *state, Chunk *chunk, uint32_t row, uint32_t field, Error **error);

typedef struct {
    Visit *visit;
    void *state;
    GDestroyNotify release; /* of `state`; may be NULL */
    bool skips_null;
    bool makes_text; /* a number or a JSON value may no longer be one afterwards */
} Visitor;

/* A ProcessorType's `open`, given the visitor, whose state it owns from now on; then its other two. */
void *visit_open(const Env *env, Schema *schema, Visitor visitor, Error **error);
bool visit_apply(void *self, Chunk *chunk, Error **error);
void visit_close(void *self);
