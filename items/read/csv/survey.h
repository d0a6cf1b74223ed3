/* Plans one CSV file. Besides what every file has, its entry gets:
 *     delimiter   as a number
 *     trim        whether to remove spaces around fields
 *     totals      the offset of a row of totals that is to be filtered
 *     least       how many fields a record must have
 *     most        how many it may have, of which those that lead nowhere must be empty
 *     order       where each of the first `least` goes: an index among the plan's fields, or -1. It is left
 * out if each goes to its own index. */
#pragma once

#include "items/read/files.h"

bool csv_survey(const Env *env, Cursor *cursor, Context *file, Error **error);
