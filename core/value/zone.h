/* Turns local times into UTC as PostgreSQL does. A zone caches its answers: one thread at a time. */
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct Zone Zone;

/* A name from the time zone database, or an offset such as +02:00. NULL if it is neither. */
Zone *zone_new(const char *name);

/* The zone of a session's TimeZone, or NULL if only the server can be trusted with it. */
Zone *zone_new_for_session(const char *setting);
void zone_free(Zone *zone);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zone, zone_free)

/* Seconds east of UTC at a local time, given in seconds from 1970. A time that was skipped takes the offset
 * from before the change, and one that came twice takes the offset from after it. */
int32_t zone_offset(Zone *zone, int64_t local_s);
