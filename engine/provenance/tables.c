#include "engine/provenance/tables.h"

#include "engine/target.h"
#include "items/write/tables.h"

json_t *tables_manners(const json_t *tables, const Context *write)
{
    json_t *manners = json_object();
    size_t index;
    json_t *table;

    json_array_foreach (tables, index, table) {
        g_autoptr(GString) name = g_string_new(context_string(table, "table"));
        g_autoptr(Context) writer =
            json_pack("{ss ss}", "type", "table", "mode", context_string(table, "mode"));

        /* The same name comes with and without needless quotes. */
        g_string_replace(name, "\"", "", 0);
        json_object_set_new(manners, name->str,
                            item_traits(ROLE_WRITER, writer) & TRAIT_OVERWRITES
                                ? json_sprintf("%s %s", context_string(table, "mode"),
                                               context_string_or(write, "connection", ""))
                                : json_string(""));
    }
    return manners;
}

bool tables_are_all(const json_t *tables, const char *key)
{
    size_t index;
    json_t *table;

    json_array_foreach (tables, index, table) {
        if (!context_bool(table, key) || (strcmp(key, "empty") == 0 && context_bool(table, "drained")))
            return false;
    }
    return json_array_size(tables) > 0;
}

bool tables_differ(const json_t *one, const json_t *other)
{
    const char *name;
    json_t *manner;

    json_object_foreach ((json_t *)one, name, manner) {
        if (json_object_get(other, name))
            return false;
    }
    return json_object_size(one) > 0 && json_object_size(other) > 0;
}

bool tables_loaded_last(const Work *work, json_t *manners, int64_t instance, bool *last, Error **error)
{
    g_autoptr(json_t) answer =
        work->ledger->files(work->ledger, work->lease, FILES_LAST,
                            json_pack("{sO sI}", "tables", manners, "loader", (json_int_t)instance), error);

    *last = context_bool(answer, "last");
    return answer != NULL;
}

json_t *tables_of_job(Work *work, json_t *manners, Error **error)
{
    const GPtrArray *steps = work->scope->definition->job->steps;
    g_autoptr(json_t) all = json_array();

    for (guint i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        /* A step whose settings wait for an earlier one's exports has no table yet. */
        g_autoptr(StepSettings) settings =
            step_item(step, "write") ? step_settings_new(step, scope_binding(work->scope, step), NULL) : NULL;
        g_auto(Target) target = {0};

        if (!settings)
            continue;
        g_autoptr(json_t) tables = target_open(&target, work, ROLE_WRITER, settings->write, error)
                                       ? tables_describe(work->host, settings->write, error)
                                       : NULL;

        if (!tables)
            return NULL;
        json_array_extend(all, tables);
        json_object_update_new(manners, tables_manners(tables, settings->write));
    }
    return g_steal_pointer(&all);
}
