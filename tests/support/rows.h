/* A file of numbered rows, a table for it, and a gate that holds a load at a chosen row. */
#pragma once

#include "tests/support/barrier.h"
#include "tests/support/program.h"

#define ROWS_TABLE "CREATE TABLE rows (id int PRIMARY KEY, name text)"

/* Writes rows.csv: the header "id,name", then "N,row N" for N from 1 to `count`. */
const char *given_rows(int count);

/* Replaces text in a file, which must hold it. */
void edit_file(const char *path, const char *text, const char *replacement);

/* Checks that `rows` holds just the ids from 1 to `count`. */
#define assert_all_rows(count)                                                                               \
    assert_query("SELECT count(*), count(DISTINCT id), min(id), max(id) FROM rows",                          \
                 text_of("%d|%d|1|%d", count, count, count))

/* Makes whoever inserts this id into `rows` wait at the barrier "gate" until gate_open. */
void gate_close_at(int id);
void gate_await_arrival(void);
void gate_open(void);

/* What the latest execution's steps came to, as "name=EXIT CODE ...". */
const char *latest_steps(void);
