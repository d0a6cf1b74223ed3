/* A line that says how far a running execution has come, how fast, and how long it has to go. One thread. */
#pragma once

#include "core/json.h"

/* Starts as all zero. It holds the first sample of the step that is being watched. */
typedef struct {
    char step[128];
    int64_t since_us, read;
    double share;
} Progress;

/* For a summary that was taken at `now_us`; NULL if no step is running. Free it with g_free. */
char *progress_line(Progress *progress, const json_t *summary, int64_t now_us);
