/* The keys that sign requests: those in the environment, or else of a web identity, a profile or the
 * container, each only where its standard variables are set. Errors never repeat a secret. Any thread. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    char *id, *secret;
    char *token;        /* or NULL */
    int64_t expires_us; /* by the wall clock, or 0 if that is not known */
} Credentials;

/* Copies its arguments. NULL unless there are an id and a secret, fit for a header. */
Credentials *credentials_new(const char *id, const char *secret, const char *token, int64_t expires_us);
void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)

/* Those to use now. Temporary ones are kept, and renewed ahead of their end. ERROR_DISCONNECTED if their
 * issuer is away. The caller owns the result. */
Credentials *credentials_current(Error **error);

/* Forgets those that are kept, since a server has said that they are out of date. */
void credentials_forget(void);
