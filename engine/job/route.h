/* Where a step's `on` rules lead. */
#pragma once

#include "engine/job/job.h"

typedef struct {
    enum {
        ROUTE_STEP,
        ROUTE_END,
        ROUTE_FAIL,
        ROUTE_STOP
    } action;
    int step; /* the index of the step to go to or to restart at; -1 if there is none */
} Route;

/* The target of the most specific rule that matches the exit code, or NULL. */
const char *route_match(const Step *step, const char *exit_code);

Route route_parse(const Flow *flow, const char *target);
