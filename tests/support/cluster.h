/* Workers, and jobs launched through Kafka. After broker_up, and after given_job: a worker reads ./jobs. */
#pragma once

#include "tests/support/broker.h"

/* Starts a worker with any further arguments. Requests may name files in the test's folder. */
#define start_worker(...) worker_start((const char *const[]){"worker", ##__VA_ARGS__, NULL})
Program *worker_start(const char *const *arguments);

/* The same, and waits until it takes requests. */
#define given_worker(...) await_log(start_worker(__VA_ARGS__), "ready for requests")

/* Waits until a program has logged `part`, and returns the program. */
Program *await_log(Program *program, const char *part);

/* Sends a request, such as submit("load", "file=people.csv"), and returns the id of its execution once a
 * worker has accepted it. To wait for the end and see the summary, run `submit --wait --json` instead. */
#define submit(...) submit_request((const char *const[]){"submit", "--json", __VA_ARGS__, NULL})
int64_t submit_request(const char *const *arguments);

/* Waits for an execution to end, and returns what `status --json` says of it. */
json_t *await_execution(int64_t id);

/* Checks that against "COMPLETED read=3 written=2 filtered=1 skipped=0", where the first word is the exit
 * code. */
#define assert_ends(id, expected) cr_assert_str_eq(outcome_of(await_execution(id)), expected)
const char *outcome_of(const json_t *summary);
