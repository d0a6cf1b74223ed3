/* Going on in an input that has changed since part of it was committed. */
#pragma once

#include "engine/work.h"

/* Finds the committed records in the input of `plan`, and notes them there as "loaded". Returns the load's
 * stretches at their new places; if one is gone, fails and says which. */
json_t *relocate(Work *work, const json_t *earlier_plan, json_t *plan, Error **error);

/* A copy of an earlier plan. If its input has only been moved or touched since, the copy is the plan that
 * would have been made for the input as it is in `plan`. */
json_t *relocate_unchanged(const json_t *earlier_plan, const json_t *plan);
