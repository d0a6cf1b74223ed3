/* The checks that a job must pass when it is loaded, beyond its shape: its items, defaults and flow. */
#pragma once

#include "engine/job/job.h"

bool job_check(const Job *job, Error **error);
