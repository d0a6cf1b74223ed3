/* The one error convention: return bool or a pointer, and take `Error **` last. */
#pragma once

#include <stdbool.h>

#define TRANCHE_PRINTF(format, first) __attribute__((__format__(__printf__, format, first)))

typedef struct _GError Error; /* NOLINT(*-reserved-identifier,cert-dcl*): GLib's name for it */

/* What the caller should do next. */
typedef enum {
    ERROR_FAILED,       /* fail the step or the command */
    ERROR_USAGE,        /* the command, the job definition or the parameters are wrong */
    ERROR_NOT_FOUND,    /* no such job or execution */
    ERROR_TRANSIENT,    /* a deadlock or the like: back off and try again, up to the retry limit */
    ERROR_DISCONNECTED, /* a server is away: wait for it, without using up retries */
    ERROR_STOPPED,      /* interrupted on request */
    ERROR_FENCED,       /* the work now belongs to someone else: drop it */
    ERROR_COMPLETE,     /* refused: the instance is already complete */
    ERROR_RUNNING,      /* refused: the instance is already running */
    ERROR_REFUSED,      /* going on could lose or double records: change nothing, and ask a person */
} ErrorKind;

/* Sets *error, unless `error` is NULL. Bytes that are not UTF-8 are replaced. */
void error_raise(Error **error, ErrorKind kind, const char *format, ...) TRANCHE_PRINTF(3, 4);

/* error_raise as an expression that is false, for `return error_set(...)`. */
#define error_set(...) (error_raise(__VA_ARGS__), error_false())

static inline bool error_false(void)
{
    return false;
}

/* Puts context in front of the message. */
void error_prefix(Error **error, const char *format, ...) TRANCHE_PRINTF(2, 3);
