/* Servers for one test alone, which it may crash. They are removed when the test ends, however it ends. */
#pragma once

#include "tests/support/program.h"

typedef enum {
    SERVER_POSTGRES, /* takes the place of TRANCHE_DB */
    SERVER_KAFKA,    /* takes the place of TRANCHE_BROKERS */
} Server;

/* Starts the server, or starts it again with the same port and data. After folder_up, or any other set-up. */
void server_start(Server server);

/* An immediate stop for PostgreSQL, and SIGKILL for Kafka. */
void server_crash(Server server);
