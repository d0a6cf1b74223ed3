/* Lines on stderr. Only whoever decides what happens next logs. Any thread. */
#pragma once

#include "core/error.h"

typedef enum {
    LOG_PLAIN,   /* for a command in the foreground: the message alone */
    LOG_STAMPED, /* for a service: time, level and the thread's scope too */
} LogStyle;

/* Call before any thread starts. */
void log_set_style(LogStyle style);

/* Names the work that this thread's lines are about. A NULL job ends the scope. */
void log_scope(const char *job, int64_t execution_id, const char *step);

void log_info(const char *format, ...) TRANCHE_PRINTF(1, 2);
void log_warn(const char *format, ...) TRANCHE_PRINTF(1, 2);

/* A copy in which control characters are spelled out, so that users' text cannot forge a line or drive a
 * terminal. Free it with g_free. */
char *log_printable(const char *text);
