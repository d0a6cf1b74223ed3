/* The settings with which every text reader says how its fields write dates and numbers. */
#pragma once

#include "tranche/item.h"

extern const Setting SPELLING_SETTINGS[];

/* Gives each of the schema's fields its spelling, whose strings belong to `settings`. Fails if the settings
 * name a field that is not there. */
bool spelling_apply(const Context *settings, Schema *schema, Error **error);
