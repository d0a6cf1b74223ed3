/* Ends the connections whose server has gone silent, which TCP alone takes a quarter of an hour to do once
 * there is data to send. libpq's `tcp_user_timeout` is no way out: it also ends a COPY to a server that
 * answers but does not read, because it waits for a lock. Any thread. */
#pragma once

#include <stdbool.h>

#define WATCHDOG_SILENCE_S 10

typedef struct Watch Watch;

/* The socket stays open until watch_close, whoever else closes it. */
Watch *watch_open(int socket);
void watch_close(Watch *watch);

bool watch_has_struck(const Watch *watch);
