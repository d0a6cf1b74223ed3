/* Signed requests to S3 or a server like it, as the AWS_* variables describe it. Errors start with the path,
 * and never repeat a credential. Any thread: each keeps its own connections. */
#pragma once

#include "core/json.h"

#include <stdint.h>

typedef struct {
    const char *method;
    const char *path;       /* s3://BUCKET/KEY */
    bool of_bucket;         /* the request is about the path's bucket */
    const char *query;      /* escaped, sorted by name, and with "=" after every name; or NULL */
    const char *headers[3]; /* ends with NULL */
    const void *body;
    size_t size;
} S3Request;

typedef struct {
    long status; /* 0 if nothing came */
    GString *body;
    Context *headers; /* names in lower case */
} S3Reply;

void s3_reply_clear(S3Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(S3Reply, s3_reply_clear)

/* Fills `reply`, which is zeroed or was used before, and fails unless that is a success. Throttling, server
 * errors and lost connections are retried for some seconds and are then ERROR_DISCONNECTED, so the request
 * must be safe to repeat. A missing object or upload is ERROR_NOT_FOUND. `reply` may be NULL. */
bool s3_send(const S3Request *request, S3Reply *reply, Error **error);
