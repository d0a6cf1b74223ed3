/* The item types that job files can name. Any thread. */
#pragma once

#include "core/error.h"
#include "tranche/item.h"

typedef enum {
    ROLE_READER,
    ROLE_PROCESSOR,
    ROLE_WRITER,
    ROLE_TASK,
    ROLE_TRIGGER,
} Role;

/* `type` is the first member of the role's own type, and lives as long as the process. */
bool registry_add(Role role, const ItemType *type, Error **error);

/* The type that `settings` names under "type". Cast it to the role's own. */
const ItemType *registry_find(Role role, const Context *settings, Error **error);

/* The role's types, as const ItemType pointers. The list never changes; a later call may give another. */
const GPtrArray *registry_list(Role role);

const char *role_name(Role role);

/* The traits of valid settings. */
unsigned item_traits(Role role, const Context *settings);

/* Whether a writer adds rows to a database, so that giving it a record twice would add it twice. */
bool writer_appends(const Context *settings);
