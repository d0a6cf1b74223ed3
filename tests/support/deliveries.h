/* Files of numbered rows as senders deliver them, for the table `rows`, which has no key. */
#pragma once

#include "tests/support/half_load.h"

void deliveries_up(void);

/* The lines "N,row N" for N from `first` to `last`. */
const char *lines_of(int first, int last);

/* Writes a file with the header "id,name" and these lines, and returns its path. */
const char *deliver(const char *path, const char *lines);

/* The same with 100 good rows, a bad one in place of 101, and the rows up to 200. */
const char *deliver_broken(const char *path);

/* Compresses a file into PATH.gz, and returns that. */
const char *gzipped(const char *path, const char *level);

/* `tranche import PATH rows` in chunks of 100, with --json and the further arguments. */
#define import_file(path, ...) tranche("import", path, "rows", "--chunk", "100", "--json", ##__VA_ARGS__)

/* A job "j" with a file parameter and these steps. */
void given_file_job(const char *steps);
#define LOAD_STEP(path)                                                                                      \
    "{'name': 'load', 'chunk': 100, 'read': {'type': 'csv', 'path': '" path                                  \
    "'}, 'write': {'type': 'table', "                                                                        \
    "'table': 'rows'}}"
/* Fails until there is a table `later`. */
#define LATER_STEP "{'name': 'later', 'task': {'type': 'sql', 'sql': 'SELECT FROM later'}}"
