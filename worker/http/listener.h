/* The socket that --http asks for. */
#pragma once

#include "worker/config.h"

/* Returns a listening socket, or -1. Without a token, an address that is not loopback is ERROR_USAGE. */
int listener_open(const Config *config, Error **error);

/* Where it can be reached, such as http://127.0.0.1:8080/. Free it with g_free. */
char *listener_url(int listener);
