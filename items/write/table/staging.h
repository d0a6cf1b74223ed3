/* Fills the staging table that staging_plan made. */
#pragma once

#include "items/write/table/send.h"

typedef struct Stage Stage;

/* One range's share of the staging table. `state` is what stage_flush left. */
Stage *stage_open(const Env *env, const Schema *schema, const Context *state, Error **error);
void stage_close(Stage *stage);

/* These are the writer's own operations. */
Outcome stage_write(Stage *stage, Batch batch, Refusal *refusal, Error **error);
bool stage_flush(Stage *stage, Batch batch, Context *state, Error **error);
