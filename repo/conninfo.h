/* Connection strings: whether they are valid, and in which order their hosts are tried. Any thread. */
#pragma once

#include "core/error.h"

#include <libpq-fe.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

/* The error does not repeat the string. */
bool conninfo_check(const char *conninfo, Error **error);

/* NULL if the keyword is not set, or `options` is NULL. */
const char *conninfo_value(const PQconninfoOption *options, const char *keyword);

bool conninfo_has_several_hosts(const char *conninfo);

/* Lists for libpq's host, hostaddr and port. Where one is NULL, the string's own holds. */
typedef struct {
    char *hosts, *addresses, *ports;
} HostOrder;

void host_order_clear(HostOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HostOrder, host_order_clear)

HostOrder conninfo_host_order(const char *conninfo, bool writes);

/* Puts the host that `conn` has reached first from now on, so that only one connection waits for those before
 * it that do not answer. */
void conninfo_prefer_host(const char *conninfo, bool writes, PGconn *conn);
