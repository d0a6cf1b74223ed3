#include "items/write/table/slots.h"

#include "sql/table.h"

static const struct {
    Oid oid;
    ValueType type;
} BUILT_IN[] = {
    {16, TYPE_BOOL},        {20, TYPE_INT8},          {21, TYPE_INT2},      {23, TYPE_INT4},
    {25, TYPE_TEXT},        {114, TYPE_JSON},         {700, TYPE_FLOAT4},   {701, TYPE_FLOAT8},
    {1042, TYPE_TEXT},      {1043, TYPE_TEXT},        {1082, TYPE_DATE},    {1083, TYPE_TIME},
    {1114, TYPE_TIMESTAMP}, {1184, TYPE_TIMESTAMPTZ}, {1700, TYPE_NUMERIC}, {2950, TYPE_UUID},
    {3802, TYPE_JSONB},
};

static const struct {
    const char *name;
    ValueType type;
} KINDS[] = {{"label", TYPE_LABEL}, {"string", TYPE_STRING}, {"money", TYPE_MONEY}, {"dated", TYPE_DATED}};

enum {
    FOUND_ROOT,
    FOUND_BASE,
    FOUND_MODIFIER,
    FOUND_ELEMENT,
    FOUND_KIND,
};

static ValueType type_of(const json_t *slot)
{
    int64_t base = context_long(slot, "base", context_long(slot, "type", 0));

    for (size_t i = 0; i < G_N_ELEMENTS(BUILT_IN); i++) {
        if (BUILT_IN[i].oid == base)
            return BUILT_IN[i].type;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (g_strcmp0(KINDS[i].name, context_string(slot, "kind")) == 0)
            return KINDS[i].type;
    }
    return TYPE_OTHER;
}

json_t *slots_add(json_t *slots, const char *field, const char *constant, Oid type, int32_t modifier)
{
    json_t *slot = json_object();

    context_set_string(slot, field ? "field" : "constant", field ? field : constant);
    context_set_long(slot, "type", type);
    context_set_long(slot, "modifier", modifier);
    json_array_append_new(slots, slot);
    return slot;
}

static void apply_found(json_t *slot, const PGresult *found)
{
    for (int row = 0; row < PQntuples(found); row++) {
        if (db_long(found, row, FOUND_ROOT) != context_long(slot, "type", 0))
            continue;
        int64_t modifier = db_long(found, row, FOUND_MODIFIER);

        context_set_long(slot, "base", db_long(found, row, FOUND_BASE));
        context_set_long(slot, "element", db_long(found, row, FOUND_ELEMENT));
        context_set_string(slot, "kind", db_text(found, row, FOUND_KIND));
        if (modifier >= 0)
            context_set_long(slot, "modifier", modifier);
    }
}

bool slots_resolve(json_t *slots, Db *db, Error **error)
{
    g_autoptr(GString) unknown = g_string_new(NULL);
    json_t *slot;
    size_t i;

    json_array_foreach (slots, i, slot) {
        if (type_of(slot) == TYPE_OTHER)
            g_string_append_printf(unknown, "%c%u", unknown->len ? ',' : '{',
                                   (Oid)context_long(slot, "type", 0));
    }
    if (unknown->len == 0)
        return true;
    g_string_append_c(unknown, '}');
    g_autoptr(PGresult) found = db_query(db, SQL_TABLE_TYPES, DB_ARGS(unknown->str), error);

    if (!found)
        return false;
    json_array_foreach (slots, i, slot)
        apply_found(slot, found);
    return true;
}

ValueRules slot_rules(const json_t *slot)
{
    ValueRules rules = {.type = type_of(slot),
                        .modifier = (int32_t)context_long(slot, "modifier", -1),
                        .element_oid = (uint32_t)context_long(slot, "element", 0)};

    if (rules.element_oid && (rules.type < TYPE_TEXT || rules.type == TYPE_MONEY))
        return (ValueRules){.type = rules.type == TYPE_DATED ? TYPE_DATED : TYPE_OTHER};
    return rules;
}

FieldKind slot_kind(const json_t *slot)
{
    ValueRules rules = slot_rules(slot);

    if (rules.element_oid || rules.type == TYPE_MONEY)
        return FIELD_OTHER;
    if (type_is_number(rules.type))
        return FIELD_NUMBER;
    if (rules.type == TYPE_JSON || rules.type == TYPE_JSONB)
        return FIELD_JSON;
    if (rules.type == TYPE_BOOL)
        return FIELD_BOOL;
    return rules.type == TYPE_TEXT || rules.type == TYPE_STRING ? FIELD_TEXT : FIELD_OTHER;
}

bool slot_field(const json_t *slot, const Schema *schema, int *field, Error **error)
{
    const char *name = context_string(slot, "field");

    *field = name ? schema_find(schema, name, error) : -1;
    return !name || *field >= 0;
}
