#include "items/write/tables.h"

#include "items/registry.h"
#include "items/write/table/basis.h"
#include "sql/table.h"

/* Lists the writers that are not a `multi`, each as its "settings" and the "prefix" of its keys in plan and
 * state. */
static void collect_writers(const Context *write, const char *prefix, json_t *writers)
{
    size_t index;
    json_t *choice;

    if (g_strcmp0(context_string(write, "type"), "multi") != 0) {
        json_array_append_new(writers, json_pack("{sO ss}", "settings", write, "prefix", prefix));
        return;
    }
    json_array_foreach (json_object_get(write, "writers"), index, choice) {
        g_autofree char *longer = g_strdup_printf("%s%zu.", prefix, index);

        collect_writers(json_object_get(choice, "write"), longer, writers);
    }
}

static bool is_table(const Context *settings)
{
    return g_strcmp0(context_string(settings, "type"), "table") == 0;
}

/* The same list, in which each writer also has its part of the "plan", or only those that are table writers.
 */
static json_t *list_writers(const Context *write, const Context *plan, bool only_tables)
{
    g_autoptr(json_t) all = json_array();
    json_t *writers = json_array();
    size_t index;
    json_t *writer;

    collect_writers(write, "", all);
    json_array_foreach (all, index, writer) {
        json_object_set_new(writer, "plan", context_extract(plan, context_string(writer, "prefix")));
        if (!only_tables || is_table(json_object_get(writer, "settings")))
            json_array_append(writers, writer);
    }
    return writers;
}

static Env writer_env(const Env *env, const json_t *writer)
{
    Env own = *env;

    own.settings = json_object_get(writer, "settings");
    own.plan = json_object_get(writer, "plan");
    return own;
}

static json_t *read_catalogue(Db *db, const json_t *writers, Error **error)
{
    g_autoptr(json_t) names = json_array();
    size_t index;
    json_t *writer;

    json_array_foreach (writers, index, writer)
        json_array_append_new(
            names, target_name_readings(context_string(json_object_get(writer, "settings"), "table")));
    g_autofree char *text = json_format(names);
    g_autoptr(PGresult) result = db_query(db, SQL_TABLE_DESCRIBE, DB_ARGS(text), error);

    return result ? json_parse(db_text(result, 0, 0), (size_t)PQgetlength(result, 0, 0), error) : NULL;
}

static bool find_empty(Db *db, json_t *tables, Error **error)
{
    g_autoptr(GString) query = g_string_new("SELECT ");
    g_autoptr(Error) cause = NULL;
    size_t index;
    json_t *table;

    json_array_foreach (tables, index, table) {
        g_string_append(query, index > 0 ? ", " : "");
        if (context_bool(table, "readable"))
            g_string_append_printf(query, "NOT EXISTS (SELECT FROM %s)", context_string(table, "table"));
        else
            g_string_append(query, "false");
        json_object_del(table, "readable");
    }
    g_autoptr(PGresult) result = db_query(db, query->str, DB_NO_ARGS, &cause);

    /* A view may take rows and yet fail to show them. */
    if (!result && !error_is(cause, ERROR_FAILED))
        return error_pass(error, &cause);
    json_array_foreach (tables, index, table)
        context_set_bool(table, "empty", result && db_bool(result, 0, (int)index));
    return true;
}

json_t *tables_describe(const Host *host, const Context *write, Error **error)
{
    g_autoptr(json_t) writers = list_writers(write, NULL, true);
    size_t index;
    json_t *writer;

    if (json_array_size(writers) == 0)
        return json_array();
    g_autoptr(json_t) tables = read_catalogue(host->transaction, writers, error);

    if (!tables || !find_empty(host->transaction, tables, error))
        return NULL;
    json_array_foreach (writers, index, writer) {
        const Context *settings = json_object_get(writer, "settings");
        json_t *table = json_array_get(tables, index);

        context_set_string(table, "mode", context_string(settings, "mode"));
        context_set_bool(table, "drained", context_bool(settings, "drained"));
    }
    return g_steal_pointer(&tables);
}

static Context *without_permissions(const Context *write)
{
    Context *copy = json_deep_copy(write);
    g_autoptr(json_t) writers = list_writers(copy, NULL, true);

    for (size_t i = 0; i < json_array_size(writers); i++) {
        Context *writer = json_object_get(json_array_get(writers, i), "settings");

        json_object_del(writer, "max_delete");
        json_object_del(writer, "allow_empty");
        json_object_del(writer, "cascade");
    }
    return copy;
}

bool tables_write_alike(const Context *write, const Context *other)
{
    g_autoptr(Context) left = without_permissions(write);
    g_autoptr(Context) right = without_permissions(other);

    return json_equal(left, right);
}

void finding_clear(Finding *finding)
{
    g_free(finding->reason);
    *finding = (Finding){0};
}

bool tables_have_changed(const Env *env, bool *changed, Error **error)
{
    g_autoptr(json_t) writers = list_writers(env->settings, env->plan, true);

    *changed = false;
    for (size_t i = 0; i < json_array_size(writers); i++) {
        Env own = writer_env(env, json_array_get(writers, i));

        if (!table_basis_changed(&own, changed, error))
            return false;
    }
    return true;
}

void tables_gather(const Env *env, const json_t *states)
{
    g_autoptr(json_t) writers = list_writers(env->settings, env->plan, true);
    size_t index;
    json_t *writer;

    json_array_foreach (writers, index, writer) {
        g_autoptr(json_t) own = json_array();

        for (size_t i = 0; i < json_array_size(states); i++)
            json_array_append_new(
                own, context_extract(json_array_get(states, i), context_string(writer, "prefix")));
        table_basis_gather(json_object_get(writer, "plan"), own);
    }
}

bool tables_examine(const Env *env, Look look, Finding *finding, Error **error)
{
    g_autoptr(json_t) writers = list_writers(env->settings, env->plan, false);
    bool would_double = false;

    for (size_t i = 0; i < json_array_size(writers); i++) {
        Env own = writer_env(env, json_array_get(writers, i));
        g_auto(Finding) found = {0};
        bool holds = true;

        if (is_table(own.settings) && !table_basis_examine(&own, look, &found, &holds, error))
            return false;
        would_double |= holds && found.presence == ROWS_INTACT && writer_appends(own.settings);
        if (found.presence > finding->presence) {
            finding_clear(finding);
            *finding = (Finding){found.presence, g_steal_pointer(&found.reason)};
        }
    }
    if (would_double && finding->presence != ROWS_INTACT)
        finding->presence = ROWS_DOUBTFUL;
    return true;
}

void tables_forget(const Env *env)
{
    g_autoptr(json_t) writers = list_writers(env->settings, env->plan, true);

    for (size_t i = 0; i < json_array_size(writers); i++)
        json_object_clear(json_object_get(writer_env(env, json_array_get(writers, i)).plan, "basis"));
}
