/* A load that has committed 100 rows and failed on the next, with 100 more to go. */
#pragma once

#include "tests/support/rows.h"

/* database_up, rows.csv with 200 rows, and a table `rows` that refuses the 101st. */
void half_load_up(void);

/* Lets the table take that row. */
void half_load_mend(void);

#define READ_ROWS "'read':{'type':'csv','path':'../rows.csv'},'chunk':100"
#define WRITE_ROWS "'write':{'type':'table','table':'rows'}"
#define LOAD_ROWS "{'name':'load'," READ_ROWS "," WRITE_ROWS "}"
#define SQL_TASK(statement) "{'type':'sql','sql':'" statement "'}"

/* Writes the job "j" with these members, as for json_of, and runs it with these further arguments. */
#define run_job(members, ...)                                                                                \
    tranche("run", given_job(text_of("{'name':'j',%s}", members)), "--json", ##__VA_ARGS__)

/* Checks that a run was refused for this reason, and returns its message. */
const char *assert_refusal(Program *run, const char *reason);

/* Runs the command that a refusal's message gives with this flag. */
Program *follow_advice(const char *message, const char *flag);
