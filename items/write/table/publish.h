/* Brings a staging table's rows into the target, and removes it. These are the writer's own operations. */
#pragma once

#include "tranche/item.h"

bool publish_staged(Env *env, const Context *const *states, size_t count, Error **error);
bool publish_discard(Env *env, Error **error);
