/* AWS Signature Version 4. libcurl can sign too, but what it makes of escapes in a query differs from one
 * release to the next. */
#pragma once

#include "items/s3/credentials.h"
#include "items/s3/http.h"

/* Adds the headers that sign a request, with all those that it has. Its query must be sorted by name, and
 * have "=" after every name. One whose URL is not sound is left as it is, to fail when it is sent. */
void sign_request(HttpRequest *request, const Credentials *credentials, const char *service);
