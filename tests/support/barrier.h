/* Barriers: triggers in the test's database at which a statement waits for as long as the test wants, so that
 * a fault strikes at a known point however busy the machine is. */
#pragma once

#include "tests/support/sandbox.h"

/* Adds an open barrier. `event` is as in CREATE TRIGGER: "BEFORE INSERT ON trees FOR EACH ROW WHEN (...)". */
void given_barrier(const char *barrier, const char *event);

/* An SQL condition that is true once the barrier is open, for where no trigger can be put. */
#define PASSES_BARRIER(barrier) "pg_advisory_xact_lock_shared(abs(hashtext('" barrier "'))) IS NOT NULL"

void barrier_close(const char *barrier);
void barrier_open(const char *barrier);

/* Lets those pass who wait now, and stays closed. */
void barrier_let_through(const char *barrier);

/* The process id of a backend that waits at the barrier, or "" if none does. */
const char *barrier_waiter(const char *barrier);

/* Waits until there is one. */
const char *await_barrier(const char *barrier);
