/* Errors, for code that may use GLib: an Error is a GError whose code is an ErrorKind. */
#pragma once

#include "tranche/error.h"

#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Error, g_error_free)

/* An error that GLib itself set counts as ERROR_FAILED. */
ErrorKind error_kind(const Error *error);

static inline bool error_is(const Error *error, ErrorKind kind)
{
    return error && error_kind(error) == kind;
}

/* Gives *error another kind, where the caller knows better what it means. */
void error_reclassify(Error **error, ErrorKind kind);

/* A break is an ERROR_DISCONNECTED that says only that one connection has ended. Either the server is away,
 * as the next try shows, or what was asked of it ends the connection each time. */
void error_mark_break(Error **error);
bool error_is_break(const Error *error);

/* Moves *cause into *error. Returns false. */
bool error_pass(Error **error, Error **cause);
