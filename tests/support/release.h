/* What a released program left behind, restored from the dumps that scripts/dump-release makes. That script
 * names the loads. Each reads the rows 1 to 60, and its table has its name. */
#pragma once

#include "tests/support/half_load.h"

typedef enum {
    STAMPS_CHANGED, /* the files have other inodes and times, as after a restore from a backup */
    STAMPS_KEPT,    /* as after an upgrade in place */
} Stamps;

/* Fills the test's database and folder, and the database of the connection "other". After database_up. */
void given_release(int version, Stamps stamps);

/* The loads that meet an SQL condition on "name" and "ending", up to a NULL. There must be one. */
const char *const *released_loads(const char *condition);
#define for_each_load(name, condition)                                                                       \
    for (const char *const *name = released_loads(condition); *name; name++)

/* The id of a load's execution. */
const char *released_execution(const char *name);

/* Gives a load's command again, with --json and any further arguments. */
#define launch_again(name, ...) released_launch(name, (const char *const[]){"--json", ##__VA_ARGS__, NULL})
Program *released_launch(const char *name, const char *const *further);

/* Writes the rows from `first` to `last` as those loads' files have them. */
const char *given_range(const char *path, int first, int last);

/* Checks that a table holds those from 1 to `last`, once each, and what else its mode leaves. */
void assert_loaded(const char *table, int last);
