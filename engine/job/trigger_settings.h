/* A job's "triggers", as far as loading the job is concerned. Workers run them. */
#pragma once

#include "engine/job/job.h"

/* The start of each type that is registered as ROLE_TRIGGER. */
typedef struct {
    ItemType item;
    /* What the table cannot say, such as whether the job has the parameters that the trigger fills. */
    bool (*fits)(const Job *job, const Context *settings, Error **error);
} TriggerRules;

/* A list of each trigger's settings, checked and with defaults. */
json_t *trigger_settings_list(const Job *job, Error **error);

bool trigger_settings_check(const Job *job, Error **error);
