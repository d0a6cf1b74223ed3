/* Asking STS, or a container's agent, for temporary credentials. Token files are read anew each time, since
 * they are rotated. An issuer that is away or failing gives ERROR_DISCONNECTED. */
#pragma once

#include "items/s3/credentials.h"

typedef struct {
    const char *arn;
    const char *session, *external_id; /* may be NULL */
} Role;

Credentials *issuer_exchange_token(Role role, const char *token_file, Error **error);
Credentials *issuer_assume_role(Role role, const Credentials *source, Error **error);

/* Whether a variable names a container's agent. */
bool issuer_has_container(void);

/* Where that is. Plain HTTP is allowed only to this machine and to AWS's agents. Free it with g_free. */
char *issuer_container_url(Error **error);

Credentials *issuer_ask_container(Error **error);
