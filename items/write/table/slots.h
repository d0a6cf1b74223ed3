/* A slot says where the values of one column or parameter come from, and of which type they are. Slots are a
 * JSON list, so that a plan can keep them. */
#pragma once

#include "core/value/value.h"
#include "items/host.h"

/* Adds a slot that takes `field`, or `constant` if `field` is NULL. A NULL constant is SQL's NULL. */
json_t *slots_add(json_t *slots, const char *field, const char *constant, Oid type, int32_t modifier);

/* Looks into domains, arrays and other types that are not built in. Needed once, before slot_rules. */
bool slots_resolve(json_t *slots, Db *db, Error **error);

/* The rules of a slot's type, without conventions. */
ValueRules slot_rules(const json_t *slot);

FieldKind slot_kind(const json_t *slot);

/* Finds the slot's field in `schema`. A constant gives -1. */
bool slot_field(const json_t *slot, const Schema *schema, int *field, Error **error);
