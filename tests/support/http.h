/* Calls a worker's HTTP side with curl. Each reply of the API is checked against docs/openapi.json. */
#pragma once

#include "tests/support/cluster.h"

/* Takes the address from the log of a worker that was started with --http, and returns it. The calls below go
 * there. */
const char *use_http_of(Program *worker);

/* A worker that is ready, on a free port, with any further arguments. */
#define given_http_worker(...) await_readiness(start_worker("--http", "0", ##__VA_ARGS__))
Program *await_readiness(Program *worker);

typedef struct {
    int status;
    const char *headers, *body;
    json_t *json; /* or NULL */
} Reply;

/* A body is in the form that json_of takes, or NULL. What follows are further options for curl. */
#define http_get(path, ...) http_send("GET", path, NULL, (const char *const[]){"-s", ##__VA_ARGS__, NULL})
#define http_post(path, body, ...)                                                                           \
    http_send("POST", path, body, (const char *const[]){"-s", ##__VA_ARGS__, NULL})
Reply http_send(const char *method, const char *path, const char *body, const char *const *options);

/* Checks the status, and that the body holds `part`. Returns the body as JSON. */
#define assert_reply(reply, status, part) assert_reply_at(__FILE__, __LINE__, reply, status, part)
json_t *assert_reply_at(const char *file, int line, Reply reply, int status, const char *part);

/* Polls an execution until it is over, and returns it. */
json_t *poll_to_end(int64_t id);

const json_t *openapi_paths(void);
