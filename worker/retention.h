/* A worker's thread that purges history as it grows old. */
#pragma once

#include "repo/repo.h"

typedef struct Retention Retention;

/* The settings must outlive it. */
Retention *retention_open(const RepoSettings *settings, int64_t age_ms);
void retention_close(Retention *retention);
