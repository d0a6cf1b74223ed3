/* A background thread that waits on a bell between its rounds, and returns once that is closed. */
#pragma once

#include "core/bell.h"

typedef struct {
    Bell bell;
    GThread *thread;
} Loop;

/* The loop must not move until it is stopped. */
void loop_start(Loop *loop, const char *name, GThreadFunc run, void *data);

/* Closes the bell and waits for the thread. Nobody may ring it afterwards. */
void loop_stop(Loop *loop);
