/* How each field writes numbers and dates: what its settings say, or else what the first records prove. */
#pragma once

#include "items/write/table/slots.h"

/* While planning: studies the sample, and keeps what it proves in env->plan. What an earlier execution found
 * stands unless the sample now proves the opposite. Fails if the sample has a value that reads two ways. */
bool conventions_settle(Env *env, const json_t *slots, const Chunk *sample, Error **error);

/* What a sample holds in one field, read as one type. */
typedef struct {
    ValueRules typed;
    int field; /* -1 if there is nothing to study */
    unsigned clues;
    gunichar currency; /* the first one */
    int signed_lead;   /* how many more numbers carry it than do not */
    bool doubtful;
} Survey;

/* The studying part of conventions_settle: fills surveys that have `typed` and `field`,
 * and updates `kept`. */
void conventions_study(Survey *surveys, size_t count, const Chunk *sample, json_t *kept);

/* What conventions_settle kept. */
static inline json_t *conventions_kept(const Env *env)
{
    return json_object_get(env->plan, "conventions");
}

/* Adds a field's conventions, but for its zone, to the rules of a type. `field` is NULL for a constant. */
ValueRules conventions_rules(const json_t *kept, ValueRules typed, const Field *field);

/* The text in quotes and what is wrong with it. Free it with g_free. */
char *conventions_explain(const char *text, size_t len, const Value *value);

/* Sets the error for a cell that is VALUE_AMBIGUOUS. Returns false. */
bool conventions_refuse(const Env *env, const Chunk *chunk, uint32_t row, int field, const Value *value,
                        Error **error);
