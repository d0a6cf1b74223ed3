/* Lines on stderr. Only whoever decides what happens next logs. Any thread. */
#pragma once

#include "core/error.h"

typedef enum {
    LOG_PLAIN,   /* for a command in the foreground: the message alone */
    LOG_STAMPED, /* for a service: time, level and the thread's scope too */
    LOG_JSON,    /* the same as one object a line */
} LogStyle;

/* Call before any thread starts. */
void log_set_style(LogStyle style);

/* The work that a thread's lines are about; all zero for none. `step` may be NULL. */
typedef struct {
    const char *job;
    int64_t execution_id;
    const char *step;
} LogScope;

/* Sets this thread's scope, whose texts must last as long as it does. Returns the one before. */
LogScope log_enter(LogScope scope);
LogScope log_current_scope(void);

void log_info(const char *format, ...) TRANCHE_PRINTF(1, 2);
void log_warn(const char *format, ...) TRANCHE_PRINTF(1, 2);

/* Whether a person reads the lines as they come, on a terminal that can redraw one. */
bool log_is_watched(void);

/* Only if it is watched: keeps printable text that fits a line below all other lines. NULL removes it. */
void log_set_footer(const char *text);

/* A copy in which control characters are spelled out, so that users' text cannot forge a line or drive a
 * terminal. Free it with g_free. */
char *log_printable(const char *text);
