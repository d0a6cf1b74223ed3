/* A thread that finds out whether work that has not committed for some seconds waits for a lock, and says so.
 * It only looks: the wait goes on for as long as it takes. Any thread may call these. */
#pragma once

#include "core/log.h"
#include "items/host.h"

typedef struct LockWatch LockWatch;

LockWatch *lock_watch_open(void);
/* Once all work has been removed. */
void lock_watch_close(LockWatch *watch);

/* The host, and the texts of the calling thread's log scope, must last until lock_watch_remove. */
void lock_watch_add(LockWatch *watch, int64_t epoch, Host *host);
void lock_watch_remove(LockWatch *watch, int64_t epoch);

/* An object that has, under the epoch of each piece of work that is blocked, the "reason" and "since", in
 * seconds since 1970. The caller owns it. */
json_t *lock_watch_report(LockWatch *watch);
