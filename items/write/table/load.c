#include "items/write/table/load.h"

#include "core/chunk.h"
#include "core/names.h"

#define FIRST_USER_OID 16384

Mode load_mode(const Context *settings)
{
    static const char *const names[] = {"append", "upsert", "ignore", "replace", "sync"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_strcmp0(names[i], context_string(settings, "mode")) == 0)
            return (Mode)i;
    }
    return MODE_APPEND;
}

const char *load_text(Load *load, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(load->texts, text);
    return text;
}

const char *load_quote(Load *load, const char *name)
{
    char *quoted = db_quote_name(name);

    g_ptr_array_add(load->texts, quoted);
    return quoted;
}

const Column *load_column(const Load *load, const char *name)
{
    for (guint i = 0; i < load->fed->len; i++) {
        const Column *column = load->fed->pdata[i];

        if (g_strcmp0(column->name, name) == 0)
            return column;
    }
    return NULL;
}

bool load_feeds_all(const Load *load, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!load_column(load, context_string_at(names, i)))
            return false;
    }
    return true;
}

static bool is_ignored(const Load *load, const Field *field)
{
    const json_t *ignored = json_object_get(load->env->settings, "ignore");
    g_autofree char *folded = name_fold(field->name);

    for (size_t i = 0; i < json_array_size(ignored); i++) {
        const char *name = context_string_at(ignored, i);
        g_autofree char *other = name_fold(name);

        if (strcmp(name, "*") != 0 && strcmp(folded, other) == 0)
            return true;
    }
    return field->dropped;
}

static bool ignores_strangers(const Load *load)
{
    const json_t *ignored = json_object_get(load->env->settings, "ignore");

    for (size_t i = 0; i < json_array_size(ignored); i++) {
        if (strcmp(context_string_at(ignored, i), "*") == 0)
            return true;
    }
    return false;
}

static void feed(Load *load, Column *column, const char *field)
{
    g_ptr_array_add(load->fed, column);
    slots_add(load->slots, field, NULL, column->type, column->modifier);
}

static bool match_field(Load *load, const Schema *columns, const Field *field, Error **error)
{
    g_autoptr(Error) cause = NULL;
    int found = schema_find(columns, field->name, &cause);
    guint rival;

    if (found < 0 && !error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    if (found < 0) {
        g_autofree char *list = schema_list(columns);

        return ignores_strangers(load) ||
               error_set(error, ERROR_USAGE,
                         "field \"%s\" has no column in table \"%s\" (%s); rename it, or list it under the "
                         "writer's \"ignore\"",
                         field->name, load->target->name, list);
    }
    Column *column = &load->target->columns[found];

    if (g_ptr_array_find(load->fed, column, &rival))
        return error_set(
            error, ERROR_USAGE, "fields \"%s\" and \"%s\" both match column \"%s\"; rename or drop one",
            context_string(json_array_get(load->slots, rival), "field"), field->name, column->name);
    if (column->generated)
        env_note(load->env, "field \"%s\" is not loaded: the table computes that column", field->name);
    else
        feed(load, column, field->name);
    return true;
}

static bool match_fields(Load *load, const Schema *columns, const Schema *schema, Error **error)
{
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!is_ignored(load, &schema->fields[i]) && !match_field(load, columns, &schema->fields[i], error))
            return false;
    }
    /* An input without records may not know its fields. */
    for (int i = 0; schema->count == 0 && i < load->target->count; i++) {
        if (!load->target->columns[i].generated)
            feed(load, &load->target->columns[i], NULL);
    }
    return load->fed->len > 0 ||
           error_set(error, ERROR_USAGE, "no field is left for any column of table \"%s\"",
                     load->target->name);
}

/* Every row would be refused, and that is not the fault of the rows. */
static bool check_required(const Load *load, Error **error)
{
    if (load->mode == MODE_SYNC || context_bool(load->target->rules, "rewrites"))
        return true;
    for (int i = 0; i < load->target->count; i++) {
        const Column *column = &load->target->columns[i];
        /* A domain may bring a default of its own. */
        bool built_in = column->type < FIRST_USER_OID;

        if (column->not_null && !column->has_default && built_in &&
            !g_ptr_array_find(load->fed, column, NULL))
            return error_set(error, ERROR_USAGE,
                             "column \"%s\" of table \"%s\" needs a value, but has no field and no default",
                             column->name, load->target->name);
    }
    return true;
}

static bool add_key_column(Load *load, const Column *column, Error **error)
{
    if (!g_ptr_array_find(load->fed, column, NULL))
        return error_set(
            error, ERROR_USAGE,
            "no field feeds key column \"%s\" of table \"%s\"; set \"key\" to the columns that tell "
            "records apart",
            column->name, load->target->name);
    if (!g_ptr_array_find(load->key, column, NULL))
        g_ptr_array_add(load->key, (void *)column);
    return true;
}

static bool set_key(Load *load, const Schema *columns, const json_t *names, Error **error)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        int found = schema_find(columns, context_string_at(names, i), error);

        if (found < 0) {
            error_reclassify(error, ERROR_USAGE);
            error_prefix(error, "\"key\": ");
            return false;
        }
        if (!add_key_column(load, &load->target->columns[found], error))
            return false;
    }
    return true;
}

static bool is_the_key(const Load *load, const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (!g_ptr_array_find(load->key, load_column(load, context_string_at(names, i)), NULL))
            return false;
    }
    return json_array_size(names) == load->key->len;
}

static bool choose_key(Load *load, const Schema *columns, Error **error)
{
    const Target *target = load->target;
    const json_t *names = json_object_get(load->env->settings, "key");
    const json_t *keys = json_object_get(target->rules, "keys");
    bool indexed = false;
    json_t *key;
    size_t i;

    json_array_foreach (keys, i, key) {
        const json_t *own = json_object_get(key, "columns");

        if (json_array_size(names) == 0 && context_bool(key, "primary") &&
            (load->mode != MODE_IGNORE || (context_bool(key, "plain") && load_feeds_all(load, own))))
            names = own;
    }
    /* Without a key, "ignore" passes over whatever any unique index already has. */
    if (json_array_size(names) == 0)
        return (load->mode == MODE_IGNORE && (target->view || context_bool(target->rules, "unique"))) ||
               error_set(
                   error, ERROR_USAGE,
                   "table \"%s\" has no primary key; set \"key\" to the columns that tell records apart",
                   target->name);
    if (!set_key(load, columns, names, error))
        return false;
    json_array_foreach (keys, i, key)
        indexed |= context_bool(key, "plain") && is_the_key(load, json_object_get(key, "columns"));
    load->key_is_unique = indexed && !context_bool(target->rules, "heirs");
    return indexed || load->mode == MODE_SYNC || target->view ||
           error_set(error, ERROR_USAGE,
                     "mode \"%s\" needs a unique index on exactly the key's columns, and table \"%s\" "
                     "has none",
                     context_string(load->env->settings, "mode"), target->name);
}

static bool check_referrers(Load *load, Error **error)
{
    const Target *target = load->target;
    json_t *child;
    size_t i;

    if (load->mode >= MODE_REPLACE && target->view && !context_bool(load->env->settings, "cascade"))
        return error_set(
            error, ERROR_USAGE,
            "deleting through view \"%s\" could cascade to other tables; name the table behind it, "
            "or set \"cascade\" to true",
            target->name);
    json_array_foreach (json_object_get(target->rules, "children"), i, child) {
        if (context_bool(child, "self"))
            load->self_referring = true;
        else if (load->mode == MODE_REPLACE)
            return error_set(
                error, ERROR_USAGE,
                "table \"%s\" cannot be replaced, since table %s refers to it; use mode \"sync\"",
                target->name, context_string(child, "table"));
    }
    return true;
}

/* The other server commits by itself, so rows may reach it without their checkpoint and be sent again. Only
 * replace and sync give the same result when they are repeated. */
static bool check_not_foreign(const Load *load, Error **error)
{
    const char *foreign = context_string(load->target->rules, "foreign");

    return !foreign || load->mode >= MODE_REPLACE ||
           error_set(error, ERROR_REFUSED,
                     "rows for \"%s\" would go to foreign table %s, whose server commits apart from the "
                     "checkpoint, so a lost connection could load them twice; name the table on that server "
                     "instead, and set the writer's \"connection\" to its database (for import, --db)",
                     load->target->name, foreign);
}

static bool check_heirs(const Load *load, Error **error)
{
    const Target *target = load->target;

    return (load->mode != MODE_UPSERT && load->mode != MODE_IGNORE) ||
           !context_bool(target->rules, "heirs") ||
           error_set(
               error, ERROR_REFUSED,
               "other tables inherit from \"%s\", and mode \"%s\" would add the keys that they hold a second "
               "time; name one of those tables, or a view of SELECT * FROM ONLY %s with its \"key\", or use "
               "mode \"sync\"",
               target->name, context_string(load->env->settings, "mode"), target->qualified);
}

static bool inspect(Load *load, const Schema *schema, Error **error)
{
    Target *target = load->target;
    g_autoptr(Schema) columns = schema_new();
    /* A plain load of a small file should not wait for the catalogue. */
    bool plain = load->mode == MODE_APPEND && !load->staged && !target->has_triggers && !target->view &&
                 !target->foreign && !(load->env->skipping && target->has_indexes);

    for (int i = 0; i < target->count; i++)
        schema_add(columns, target->columns[i].name);
    return match_fields(load, columns, schema, error) && slots_resolve(load->slots, load->db, error) &&
           (plain ||
            target_read_rules(target, load->db, load->staging_prefix, load->mode >= MODE_REPLACE, error)) &&
           check_not_foreign(load, error) && check_heirs(load, error) && check_required(load, error) &&
           check_referrers(load, error) &&
           (load->mode == MODE_APPEND || load->mode == MODE_REPLACE || choose_key(load, columns, error));
}

Load *load_new(Env *env, const Schema *schema, Error **error)
{
    g_autoptr(Load) load = g_new(Load, 1);

    *load = (Load){.env = env,
                   .db = env_transaction(env),
                   .mode = load_mode(env->settings),
                   .fed = g_ptr_array_new(),
                   .key = g_ptr_array_new(),
                   .slots = json_array(),
                   .staging_prefix = g_strdup_printf("stage_%s_", env->load_id),
                   .texts = g_ptr_array_new_with_free_func(g_free)};
    load->staged = load->mode >= MODE_REPLACE || context_bool(env->settings, "atomic");
    load->target = target_read(load->db, context_string(env->settings, "table"), error);
    if (!load->target || !inspect(load, schema, error))
        return NULL;
    if (load->self_referring && !load->staged)
        env_note(env, "table \"%s\" refers to itself, so it is loaded atomically", load->target->name);
    load->staged |= load->self_referring;
    return g_steal_pointer(&load);
}

void load_free(Load *load)
{
    g_clear_pointer(&load->target, target_free);
    g_ptr_array_unref(load->fed);
    g_ptr_array_unref(load->key);
    g_ptr_array_unref(load->texts);
    json_decref(load->slots);
    g_free(load->staging_prefix);
    g_free(load);
}
