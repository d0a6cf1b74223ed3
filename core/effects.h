/* What a load did to the rows of tables. Each record that a table takes is inserted, updated or unchanged, as
 * if the records were applied one by one. */
#pragma once

#include "core/json.h"

typedef struct {
    int64_t inserted, updated, unchanged, deleted;
    int64_t deferred; /* of a load that is staged in part: the records that only publishing shows */
} Effects;

void effects_add(Effects *sum, const Effects *more);

/* Counts as unchanged those of so many records that were neither inserted nor updated. */
void effects_settle(Effects *effects, int64_t records);

/* To and from an object with the members' names, without those that are 0. */
json_t *effects_to_json(const Effects *effects);
Effects effects_from_json(const json_t *object);
