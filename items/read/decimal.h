/* Exact sums of decimal numbers, of up to 38 digits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    __extension__ __int128 digits;
    int scale; /* how many of them follow the decimal mark */
} Decimal;

/* Reads digits with an optional sign and spaces around them. `mark` is the decimal mark, and the other of
 * point and comma may then group thousands. With 0 it is the last of the two in the text. */
bool decimal_parse(const char *text, size_t len, char mark, Decimal *number);

/* False if the sum has too many digits. */
bool decimal_add(Decimal *sum, Decimal number);

bool decimal_equal(Decimal a, Decimal b);

/* Free it with g_free. */
char *decimal_format(Decimal number);
