/* One step's settings, checked and filled in. */
#pragma once

#include "engine/job/job.h"
#include "items/settings.h"

typedef struct {
    Context *read, *write; /* of a chunk step */
    json_t *process;       /* a list */
    Context *task;         /* of a task step */
    uint32_t chunk;        /* 0: auto */
    int partitions;        /* 0: auto */
    int64_t max_parallel, skip_limit, retry_limit;
    json_t *skip_on; /* a list, or NULL for every kind */
} StepSettings;

/* Without a binding it only checks: numbers that are still ${name} take their defaults. */
StepSettings *step_settings_new(const Step *step, const Binding *binding, Error **error);
void step_settings_free(StepSettings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepSettings, step_settings_free)
