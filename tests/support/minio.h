/* A MinIO for one test alone, with the bucket "pail". The test is skipped without TRANCHE_TEST_MINIO. */
#pragma once

#include "tests/support/program.h"

/* Starts it, and points the AWS_* variables at it. With a topic, which must exist, it publishes the bucket's
 * events there. After folder_up. */
Program *minio_start(const char *topic);

/* Unsets the AWS_* and MINIO_* variables and turns HTTP proxies off, as minio_start does. */
void minio_forget_variables(void);

/* Puts the proxy between the programs under test and MinIO. The calls below stay direct. */
void minio_behind_proxy(void);

/* Sends a request with curl, and returns the answer's body. `target` follows the bucket, escaped. `file`
 * holds the request's body, or is NULL. */
const char *minio_call(const char *method, const char *target, const char *file);

/* Uploads a file, and downloads an object, by its plain key. */
void minio_put(const char *key, const char *file);
const char *minio_get(const char *key);

/* The bucket's keys, then those of its unfinished uploads, each followed by a space. */
const char *minio_keys(void);
