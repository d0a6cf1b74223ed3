/* Signed requests to S3 or a server like it, as the AWS_* variables describe it. Errors start with the path,
 * and never repeat a credential. Any thread. */
#pragma once

#include "items/s3/http.h"

typedef struct {
    const char *method;
    const char *path;       /* s3://BUCKET/KEY */
    bool of_bucket;         /* the request is about the path's bucket */
    const char *query;      /* escaped, sorted by name, and with "=" after every name; or NULL */
    const char *headers[3]; /* "name: value", with names in lower case; ends with NULL */
    const void *body;
    size_t size;
    /* Optional. The element that a success must hold, where a request can fail after its status was sent. */
    const char *result;
} S3Request;

/* Fills `reply`, which is zeroed or was used before, and fails unless that is a success. Throttling, server
 * errors and lost connections are retried for some seconds and are then ERROR_DISCONNECTED, so the request
 * must be safe to repeat. A missing object or upload is ERROR_NOT_FOUND. `reply` may be NULL. */
bool s3_send(const S3Request *request, HttpReply *reply, Error **error);

/* Has requests end sooner than they would, where the user will not wait so long. Call before any thread
 * starts. */
void s3_set_patience(int64_t patience_ms);
