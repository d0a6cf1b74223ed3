/* Loads in.csv through the real binary, for tests of what happens to its rows. */
#pragma once

#include "tests/support/program.h"

/* JSON members, in the form that json_of takes. */
typedef struct {
    const char *write; /* without a "type": further settings of a `table` writer into t */
    const char *read;
    const char *step;
    const char *job;
} Loading;

/* Writes in.csv and runs a new job on it. */
#define load(csv, ...) load_with(csv, (Loading){__VA_ARGS__})
Program *load_with(const char *csv, Loading loading);

/* Runs the last job again, with the file as it is now and with these settings. */
#define load_again(...) load_again_with((Loading){__VA_ARGS__})
Program *load_again_with(Loading loading);

#define SKIPPING "'skip':{'limit':1000}"

/* The rejects of a run that must have completed, one a line, as "line column: reason". */
const char *rejects_of(Program *run);

/* What a run that must have ended with `status` says. */
#define assert_refused(status, run, part) assert_contains(assert_exit(status, run)->err, part)

/* The header, and then `pattern` for each number from 1, which stands for every #. */
const char *numbered_csv(const char *header, const char *pattern, int count);
