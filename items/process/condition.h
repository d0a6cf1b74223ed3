/* A test of one value, for the `filter` and `validate` processors and the `multi` writer. */
#pragma once

#include "items/process/fields.h"

typedef enum {
    CONDITION_BLANK,
    CONDITION_NULL,
    CONDITION_EQUALS,  /* a value, or one of a list; true and false also stand for PostgreSQL's t and f */
    CONDITION_MATCHES, /* a regular expression, as a whole */
    CONDITION_BELOW,   /* a number, or a date as YYYY-MM-DD */
    CONDITION_ABOVE,
    CONDITION_LONGER, /* than a number of characters */
} ConditionKind;

typedef struct Condition Condition;

/* `operand` is the setting to compare with. Errors are ERROR_USAGE. */
Condition *condition_new(ConditionKind kind, const json_t *operand, Error **error);
void condition_free(Condition *condition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Condition, condition_free)

/* Sets *holds for one cell. NULL is not below, above or longer than anything, matches nothing, and equals
 * only null. Fails if the value cannot be compared, such as a word with a number. */
bool condition_test(const Condition *condition, const Chunk *chunk, uint32_t row, uint32_t field, bool *holds,
                    Error **error);
