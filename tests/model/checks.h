/* Comparing the real table, and what the product says, with the model. Each returns false if it has failed
 * the sequence. */
#pragma once

#include "tests/model/launch.h"

/* Performs a launch, checks what it left, and adds it to the history. */
bool check_launch(World *world, Launch *launch);

/* After anything else. */
bool check_table(World *world);
