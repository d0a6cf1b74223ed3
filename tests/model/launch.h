/* Giving files to the real program, and disturbing it while it loads them. */
#pragma once

#include "tests/model/world.h"

typedef enum {
    UPSET_NONE,
    UPSET_FAIL, /* its statement is cancelled */
    UPSET_CUT,  /* its connection is ended */
    UPSET_STOP,
    UPSET_KILL,
    UPSET_CRASH, /* of PostgreSQL */
} Upset;

typedef struct {
    const char *path;
    int64_t restart;   /* the execution to restart; 0 to run the job, or drop the file into the inbox */
    const char *flags; /* or NULL */
    Upset upset;

    /* Set by launch_perform. */
    Given given;
    bool was_upset; /* it did not end before the line at which it was to be */
    Result result;
} Launch;

/* Returns when the launch has ended; false if it has failed the sequence. */
bool launch_perform(World *world, Launch *launch);

/* The unfinished instance that it restarts, or NULL. */
Attempt *launch_restarted(const World *world, const Launch *launch);
