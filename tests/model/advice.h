/* An operator who reads a message, picks a way on that is true of the table, and gives that very command. */
#pragma once

#include "tests/model/launch.h"

/* Whether the launch has ended with a question, or as a NOOP although the table is empty. */
bool advice_is_due(const World *world, const Launch *launch);

/* Answers it, and those that follow from the answer. Fails the sequence if they offer no way on. */
void advice_follow(World *world, const Launch *asked);
