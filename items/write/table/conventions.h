/* How each field writes numbers and dates: what its settings say, or else what the first records prove. */
#pragma once

#include "items/write/table/slots.h"

/* While planning: studies the sample, and keeps what it proves in env->plan. What an earlier execution found
 * stands unless the sample now proves the opposite. Fails if the sample has a value that reads two ways. */
bool conventions_settle(Env *env, const json_t *slots, const Chunk *sample, Error **error);

/* The rules for a slot's values, but for their zone. `field` is NULL for a constant. */
ValueRules conventions_rules(const Env *env, const json_t *slot, const Field *field);

/* The text in quotes and what is wrong with it. Free it with g_free. */
char *conventions_explain(const char *text, size_t len, const Value *value);

/* Sets the error for a cell that is VALUE_AMBIGUOUS. Returns false. */
bool conventions_refuse(const Env *env, const Chunk *chunk, uint32_t row, int field, const Value *value,
                        Error **error);
