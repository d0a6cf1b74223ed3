/* What senders, operators and accidents do to a job. */
#pragma once

#include "tests/model/world.h"

/* Takes this many actions, each drawn and checked, or fewer if one fails the sequence. Returns how many. */
int actions_take(World *world, int count);
