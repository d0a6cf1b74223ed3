/* Which of a folder's files are whole. Scans find the files; inotify only says when to scan, and how a file
 * came. One thread. */
#pragma once

#include "core/json.h"

/* What lies beside a file that was put away, after its name. Such files are never taken. */
#define REASON_SUFFIX ".reason.txt"

typedef struct {
    const char *folder, *pattern;
    const char *marker; /* its name, with {name} or {stem}; or NULL */
    int64_t quiet_ms, scan_ms;
} InboxRules;

typedef struct {
    char *path;
    char *stamp;
    int64_t modified_us;
} InboxFile;

typedef struct Inbox Inbox;

/* Borrows the rules. */
Inbox *inbox_open(const InboxRules *rules);
void inbox_close(Inbox *inbox);

/* Whether there is reason to scan. */
bool inbox_is_due(Inbox *inbox);

/* The files that are whole, oldest first, as InboxFile pointers that hold until the inbox is next used. With
 * `in_order`, none passes an older one that only has to stay quiet a little longer. Makes the folder if it is
 * missing and its parent is not. */
GPtrArray *inbox_scan(Inbox *inbox, bool in_order, Error **error);

/* Leaves a file out of all scans for as long as it has this name, and logs why. */
void inbox_refuse(Inbox *inbox, const InboxFile *file, const char *reason);

/* Removes the marker, if the file that was taken had one of its own. */
void inbox_forget(const Inbox *inbox, const InboxFile *file);

/* Whether a name matches, in any letter case, and is neither hidden nor temporary. */
bool inbox_takes_name(const char *pattern, const char *name);
