/* An HTTP server on loopback whose answers a test makes up. It stops when the test ends. */
#pragma once

#include "tests/support/sandbox.h"

/* Gets a request as its method, path, headers (as "name: value", with names in lower case) and body, each on
 * lines of their own. Fills `body` and returns the status. It runs on the server's one thread. */
typedef unsigned MockAnswer(const char *request, GString *body);

/* Returns its URL, without a slash at the end. */
const char *mock_http_start(MockAnswer *answer);
