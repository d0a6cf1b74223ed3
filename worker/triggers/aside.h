/* Where the files that were taken from an inbox lie until their job has ended:
 * INBOX/.tranche/JOB/TICKET/NAME. The rename that takes a file is the first record of its arrival, so no
 * crash can lose one. All workers give a file the same ticket. One thread. */
#pragma once

#include "worker/triggers/inbox.h"

typedef struct Aside Aside;

Aside *aside_new(const char *inbox, const char *job);
void aside_free(Aside *aside);

/* Does nothing, and succeeds, if the file has changed or another worker was quicker. */
bool aside_take(const Aside *aside, const InboxFile *file, Error **error);

/* The files that are not known to be recorded, oldest first: objects with "id", "path" and "location". */
json_t *aside_unrecorded(Aside *aside);
/* Says that the repository now knows of those. */
void aside_recorded(Aside *aside, const json_t *files);

/* Removes the ticket's folder, if `location` was in one and has left it empty. */
void aside_tidy(const Aside *aside, const char *location);

/* A durable rename that replaces nothing. ERROR_NOT_FOUND if `from` is gone or `to` is there. */
bool move_file(const char *from, const char *to, Error **error);
