/* Runs the real binary, and other programs, in the test's folder and environment. */
#pragma once

#include "tests/support/sandbox.h"

typedef struct {
    pid_t pid;          /* 0 once it has been waited for */
    int status;         /* the exit status, or 128 + the signal */
    const char *out;    /* set once it has been waited for */
    const char *err;    /* likewise */
    const char *prefix; /* its output is in the files PREFIX.out and PREFIX.err */
} Program;

/* Starts a program. It is killed if it still runs when the test ends. */
Program *program_start(const char *const *argv);
bool program_running(Program *program);
Program *program_wait(Program *program);
Program *program_signal(Program *program, int signal);

/* What it has written to stderr so far. */
const char *program_log(const Program *program);

/* Its stdout as JSON. */
json_t *program_json(const Program *program);

#define start(...) program_start((const char *const[]){__VA_ARGS__, NULL})
#define start_tranche(...) start(TRANCHE_BINARY, __VA_ARGS__)
#define tranche(...) program_wait(start_tranche(__VA_ARGS__))

/* Returns the program, for a look at its output. */
#define assert_exit(status, program) assert_exit_at(__FILE__, __LINE__, status, program)
Program *assert_exit_at(const char *file, int line, int status, Program *program);

/* Checks a --json summary against "read=3 written=2 filtered=1 skipped=0". */
#define assert_counts(program, expected) cr_assert_str_eq(counts_of(program_json(program)), expected)
const char *counts_of(const json_t *summary);

/* The same against "inserted=1 updated=1 unchanged=0 deleted=0". */
#define assert_effects(program, expected) cr_assert_str_eq(effects_of(program_json(program)), expected)
const char *effects_of(const json_t *summary);

/* Writes jobs/NAME.json from text in the form that json_of takes, and returns its path. */
const char *given_job(const char *definition);
