/* Going on in an input that has changed since part of it was committed. */
#pragma once

#include "engine/work.h"

/* Reads all the input of `plan`, unprocessed, and hands over each chunk. */
bool input_scan(Work *work, const json_t *plan, void (*take)(void *data, Chunk *chunk), void *data,
                Error **error);

/* Finds the committed records in the input of `plan`, and notes them there as "loaded". Returns the load's
 * runs at their new places; if one is gone, refuses and says which. */
json_t *relocate(Work *work, const json_t *earlier_plan, json_t *plan, Error **error);

/* Adds to what the plan has "loaded" some records that other loads have committed. Returns runs for it all.
 */
json_t *relocate_more(Work *work, json_t *plan, const json_t *intervals, Error **error);

/* If the earlier plan's input has only been moved or touched since, makes that the plan that would have been
 * made for the input as it is in `plan`. */
void relocate_unchanged(json_t *earlier_plan, const json_t *plan);
