/* Moves sequences past the ids that a load brings, so that later inserts do not collide with them. */
#pragma once

#include "items/write/table/load.h"
#include "items/write/table/send.h"

/* Lists the fed columns' sequences in env->plan, and sets load->makes_ids. */
bool sequences_plan(Load *load, Error **error);

/* For rows that go straight into the target. */
bool sequences_pass_batch(const Env *env, Batch batch, Error **error);

/* For the rows of a staging table. */
bool sequences_pass_table(const Env *env, const char *table, Error **error);
