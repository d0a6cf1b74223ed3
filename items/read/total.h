/* Exact sums of a field's numbers, of up to 38 digits. */
#pragma once

#include "core/value/value.h"

typedef struct {
    __extension__ __int128 digits;
    int scale; /* how many of them follow the decimal mark */
    ValueRules rules;
} Total;

/* `decimal` is the mark, or 0 to take it from the first number that proves one. */
Total total_zero(char decimal);

/* Adds a number, spelled in any way that a numeric column takes. Empty text adds nothing. The error completes
 * a sentence that starts with the text. */
bool total_add(Total *total, const char *text, size_t len, Error **error);

bool total_equal(Total a, Total b);

/* Free it with g_free. */
char *total_format(Total total);
