/* The job that faults are tried on. `trial batch=N` loads trees.csv, which has records to write, to filter
 * and to skip, into the table `trees`, and then adds a row to `tally`. Neither table has a key, so whatever
 * is done twice shows, and the job allows no retry and no further skip. */
#pragma once

#include "tests/support/barrier.h"
#include "tests/support/cluster.h"

#include <signal.h>

#define TRIAL_COUNTS "read=1000 written=970 filtered=20 skipped=10"
#define TRIAL_OUTCOME "COMPLETED WITH SKIPS " TRIAL_COUNTS

typedef struct {
    int partitions;    /* 0: one */
    int chunk;         /* 0: a hundred records */
    int name_bytes;    /* 0: short names */
    const char *table; /* further settings of the writer, each followed by a comma */
    const char
        *repository; /* if not NULL, its libpq string; the test's database is then the connection `far` */
} Trial;

/* Makes the file, the tables and the job, and loads batch 0 undisturbed. */
#define given_trial(...) trial_prepare((Trial){__VA_ARGS__})
void trial_prepare(Trial trial);

/* Adds the closed barrier "midway", at record 551. */
void given_midway_barrier(void);

/* Checks that each of the batches from 1 to `last` has left exactly what batch 0 has. */
void assert_batches(int last);

/* Waits for the execution of batch 1, and checks its counts, its rejects and the tables. */
void assert_undisturbed(int64_t execution_id);

/* The same for a `run --json` or a `submit --wait --json` of batch 1. */
void assert_ran_undisturbed(Program *program);

/* How often any step was taken from a lost owner. */
#define TAKEOVERS "SELECT sum(takeovers) FROM tranche.tranche_step"
