#include "items/read/json/record.h"

#include "core/names.h"
#include "items/read/fields.h"
#include "items/read/json/walk.h"

#include <yajl/yajl_parse.h>

#define LEAST_RECORDS 1000

struct JsonKeys {
    json_t *fields;
    bool given;          /* by `columns` */
    GHashTable *missing; /* the folded names of wanted columns without a key; NULL if nothing is wanted */
    json_t *written;     /* the set of keys as they were written, in quotes */
    json_t *names;       /* and as they read */
    int64_t records;
    GString *padded;
};

JsonKeys *json_keys_new(const Env *env)
{
    json_t *columns = json_object_get(env->settings, "columns");
    JsonKeys keys = {fields_of(env),    columns != NULL, NULL, json_object(), json_object(), 0,
                     g_string_new(NULL)};

    json_array_extend(keys.fields, columns);
    if (env->wanted && env->wanted->count > 0)
        keys.missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; keys.missing && i < env->wanted->count; i++)
        g_hash_table_add(keys.missing, name_fold(env->wanted->fields[i].name));
    return g_memdup2(&keys, sizeof keys);
}

void json_keys_free(JsonKeys *keys)
{
    g_clear_pointer(&keys->missing, g_hash_table_unref);
    json_decref(keys->written);
    json_decref(keys->names);
    g_string_free(keys->padded, TRUE);
    g_free(keys);
}

bool json_keys_wants_more(const JsonKeys *keys)
{
    return !keys->given && json_array_size(keys->fields) <= FIELD_LIMIT &&
           (keys->records < LEAST_RECORDS || !keys->missing || g_hash_table_size(keys->missing) > 0);
}

static bool is_valid_json(const char *text, size_t len)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool valid = yajl_parse(parser, (const unsigned char *)text, len) == yajl_status_ok &&
                 yajl_complete_parse(parser) == yajl_status_ok;

    yajl_free(parser);
    return valid;
}

static void add_key(JsonKeys *self, const char *written, size_t len)
{
    g_autoptr(json_t) key = json_loadb(written, len, JSON_DECODE_ANY, NULL);
    const char *name = json_string_value(key);

    json_object_setn_new_nocheck(self->written, written, len, json_true());
    if (!name || json_object_get(self->names, name))
        return;
    g_autofree char *folded = name_fold(name);

    context_set_bool(self->names, name, true);
    json_array_append(self->fields, key);
    if (self->missing)
        g_hash_table_remove(self->missing, folded);
}

/* Most records bring no new key, and are only walked. */
void json_keys_add(JsonKeys *keys, const char *text, size_t len)
{
    g_string_set_size(keys->padded, len + SCAN_WIDTH);
    const char *start = memcpy(keys->padded->str, text, len);
    const char *end = start + len;
    const char *at = json_skip_space(start, end);
    bool checked = false;

    keys->records++;
    for (char before = '{'; at < end && *at == before && json_array_size(keys->fields) <= FIELD_LIMIT;
         before = ',') {
        const char *key = json_skip_space(at + 1, end);
        const char *key_end = key < end && *key == '"' ? json_string_end(key, end) : NULL;

        if (!key_end)
            return;
        if (!json_object_getn(keys->written, key, (size_t)(key_end - key))) {
            if (!checked && !is_valid_json(text, len))
                return;
            checked = true;
            add_key(keys, key, (size_t)(key_end - key));
        }
        at = json_value_end(json_skip_space(json_skip_space(key_end, end) + 1, end), end);
        if (!at)
            return;
        at = json_skip_space(at, end);
    }
}
