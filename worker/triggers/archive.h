/* Puts a file away once its execution has ended. The target is recorded before the move and the move after
 * it, so any worker may carry on from any point, and several may try at once. */
#pragma once

#include "worker/triggers/aside.h"
#include "worker/triggers/trigger.h"

typedef struct {
    const Trigger *trigger;
    const Aside *aside;
    char *done, *failed, *duplicates; /* folders */
} Archive;

/* `arrival` is one that the routine tranche_arrivals gives with a status. What this worker cannot see, or
 * cannot do yet, is left as it is. */
bool archive_file(const Archive *archive, json_t *arrival, Error **error);
