/* A TCP proxy in front of the test's PostgreSQL or another server, which misbehaves when a client sends a
 * given text. */
#pragma once

#include "tests/support/sandbox.h"

/* Starts the proxy, after database_up, and returns the libpq string that leads through it. Give that to the
 * program under test with --db; the test's own connection stays direct. It stops when the test ends. */
const char *proxy_start(void);

/* The same for any server. Returns the port on 127.0.0.1. */
int proxy_start_for(const char *host, const char *port);

/* Each of these sets the one fault, for the `nth` time from now (from 1) that any client sends `text`. */

/* The server gets the request and carries it out; the client's connection is cut instead of answered. */
void proxy_drop_reply_to(const char *text, int nth);
/* The connection is cut before the server gets the request. */
void proxy_cut_before(const char *text, int nth);
/* The client gets `answer`, which is borrowed, and is cut off; the server does not get the request. */
void proxy_answer(const char *text, int nth, const char *answer);
/* PostgreSQL answers the request with this error instead of carrying it out, and the connection lives on. */
void proxy_raise(const char *text, int nth, const char *sqlstate);
/* The server gets the request; then that connection stays open but passes nothing, until proxy_thaw. */
void proxy_freeze_after(const char *text, int nth);
/* The same, but the request itself is held too. */
void proxy_freeze_before(const char *text, int nth);

/* Moves the fault that was just set to a later request of the connection that sends the text. */
void proxy_postpone(int requests);

/* The server gets `replacement`, which is borrowed and as long, in place of the text. */
void proxy_replace(const char *text, int nth, const char *replacement);

void proxy_thaw(void);

/* How many bytes the server has sent since the last call. */
int64_t proxy_take_reply_bytes(void);

/* Whether every packet to the proxy is dropped, as if its host had vanished. */
void proxy_drop_packets(bool drop);

/* Whether the fault has happened. */
bool proxy_struck(void);
