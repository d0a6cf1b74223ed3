/* Which columns a witness is made of. */
#include "items/write/table/witness.h"

#define HASHED_COLUMNS 8 /* beside those of the key */

/* How a value, for which @ stands, is spelled the same after its column is widened. NULL if it is not
 * compared. */
static const char *form_of(const json_t *slot)
{
    static const char *const forms[] = {
        [TYPE_TEXT] = "@::text",
        [TYPE_BOOL] = "@::text",
        [TYPE_UUID] = "@::text",
        [TYPE_INT2] = "trim_scale(@::numeric)",
        [TYPE_INT4] = "trim_scale(@::numeric)",
        [TYPE_INT8] = "trim_scale(@::numeric)",
        [TYPE_NUMERIC] = "trim_scale(@::numeric)",
        [TYPE_FLOAT4] = "@::float8",
        [TYPE_FLOAT8] = "@::float8",
        [TYPE_DATE] = "@::date",
        [TYPE_TIMESTAMP] = "@::timestamp",
        [TYPE_TIMESTAMPTZ] = "@ AT TIME ZONE 'UTC'",
        [TYPE_TIME] = "@::time",
    };
    ValueRules rules = slot_rules(slot);

    return rules.element_oid || rules.type >= G_N_ELEMENTS(forms) ? NULL : forms[rules.type];
}

static int place_of(const Load *load, const char *name)
{
    guint place;

    return g_ptr_array_find(load->fed, load_column(load, name), &place) ? (int)place : -1;
}

static const json_t *slot_of(const Load *load, const char *name)
{
    return json_array_get(load->slots, (size_t)place_of(load, name));
}

static json_t *choose_key(const Load *load, const json_t *keys)
{
    g_autoptr(json_t) own = json_array();
    size_t index;
    json_t *key;

    for (guint i = 0; i < load->key->len; i++)
        json_array_append_new(own, json_text(((const Column *)load->key->pdata[i])->name));
    json_array_foreach (keys, index, key) {
        if (load->key->len == 0 && load_feeds_all(load, key))
            return json_incref(key);
    }
    return g_steal_pointer(&own);
}

static void add_column(const Load *load, json_t *columns, const char *name, bool in_key)
{
    const json_t *slot = slot_of(load, name);
    ValueType type = slot_rules(slot).type;
    bool leads = in_key && json_object_size(columns) == 0 && load_column(load, name)->not_null &&
                 (type_is_integer(type) || type == TYPE_UUID);

    if (form_of(slot) && !json_object_get(columns, name))
        json_object_set_new(columns, name,
                            json_pack("{ss sb sb}", "form", form_of(slot), "key", in_key, "leads", leads));
}

static json_t *choose_columns(const Load *load, const json_t *keys)
{
    g_autoptr(json_t) key = choose_key(load, keys);
    json_t *columns = json_object();

    for (size_t i = 0; i < json_array_size(key); i++)
        add_column(load, columns, context_string_at(key, i), true);
    size_t most = json_object_size(columns) + HASHED_COLUMNS;

    /* In mode "ignore", the row that has the key may have any other values. */
    for (guint i = 0; load->mode != MODE_IGNORE && i < load->fed->len && json_object_size(columns) < most;
         i++)
        add_column(load, columns, ((const Column *)load->fed->pdata[i])->name, false);
    return columns;
}

void witness_plan(Load *load, json_t *basis, const json_t *keys)
{
    g_autoptr(json_t) sent = json_array();
    const char *name;
    json_t *column;

    if (!json_object_get(basis, "columns"))
        json_object_set_new(basis, "columns", choose_columns(load, keys));
    json_object_del(basis, "sent");
    json_object_foreach (json_object_get(basis, "columns"), name, column) {
        /* The job or the table has changed so that no further rows can be witnesses. */
        if (place_of(load, name) < 0 ||
            g_strcmp0(form_of(slot_of(load, name)), context_string(column, "form")) != 0)
            return;
        json_array_append_new(sent, json_pack("{si ss}", "place", place_of(load, name), "type",
                                              load_column(load, name)->type_name));
    }
    json_object_set(basis, "sent", sent);
}
