/* From s3://BUCKET/KEY to where the request goes. A key is written as it is, without escapes. */
#pragma once

#include "core/error.h"

#define S3_SCHEME "s3://"

/* The key within a path, which may be empty; or NULL, and ERROR_USAGE, if the path is not sound. */
const char *s3_key(const char *path, Error **error);

/* The HTTP address of the object, or of its bucket. Free it with g_free. */
char *s3_url(const char *path, bool of_bucket, Error **error);

/* Where roles are assumed. Free it with g_free. */
char *s3_sts_url(void);

const char *s3_region(void);

/* A variable's value, or NULL if it is empty or not set. */
const char *s3_variable(const char *name);

/* Decodes a key as listings and notifications spell it, where a plus is a space. NULL if that gives no text.
 * Free it with g_free. */
char *s3_decode_key(const char *encoded);
