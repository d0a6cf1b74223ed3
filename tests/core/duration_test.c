#include "core/duration.h"

#include <criterion/criterion.h>

Test(duration, needs_a_positive_number_and_a_unit)
{
    static const char *const wrong[] = {
        "", "10", "s", "0s", "-1s", "1.5s", "1 s", "1w", "999999999999999999d"};
    int64_t ms;

    cr_assert(duration_parse("250ms", &ms, NULL) && ms == 250);
    cr_assert(duration_parse("30d", &ms, NULL) && ms == (int64_t)30 * 24 * 3600 * 1000);
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        cr_assert(!duration_parse(wrong[i], &ms, NULL), "%s", wrong[i]);
}
