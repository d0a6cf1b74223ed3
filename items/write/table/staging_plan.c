#include "items/write/table/staging_plan.h"

#include "items/write/table/merge.h"
#include "items/write/table/publish_plan.h"
#include "sql/table.h"

typedef struct {
    Load *load;
    json_t *plan;
    const char *name;  /* needs no quotes */
    const char *table; /* with its schema */
    GString *create;
    GString *probe;
} Staging;

static json_t *rules_of(const Staging *staging, const char *kind)
{
    const json_t *rules = staging->load->target->rules;

    /* A BEFORE trigger may mend or drop a row, so nothing can be said of it beforehand. */
    return context_bool(rules, "rewrites") ? NULL : json_object_get(rules, kind);
}

static void add_table(Staging *staging)
{
    Load *load = staging->load;
    json_t *check;
    size_t i;

    g_string_append_printf(staging->create, "CREATE TABLE %s (", staging->table);
    for (guint j = 0; j < load->fed->len; j++) {
        const Column *column = load->fed->pdata[j];
        bool required = (column->not_null && rules_of(staging, "checks")) ||
                        (load->mode == MODE_SYNC && g_ptr_array_find(load->key, column, NULL));

        g_string_append_printf(staging->create, "%s%s, ", merge_definition(load, column),
                               required ? " NOT NULL" : "");
    }
    json_array_foreach (rules_of(staging, "checks"), i, check) {
        if (load_feeds_all(load, json_object_get(check, "columns")))
            g_string_append_printf(staging->create, "CONSTRAINT %s CHECK (%s), ",
                                   load_quote(load, context_string(check, "name")),
                                   context_string(check, "definition"));
    }
    g_string_append(staging->create, ORDINAL " bigint) WITH (autovacuum_enabled = false);");
}

/* `reason` and `ending` stand around the names and values of the columns. */
static void add_probe(Staging *staging, const json_t *names, const char *condition, const char *sqlstate,
                      const char *reason, const char *ending)
{
    Load *load = staging->load;
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    const char *list = "";

    for (size_t i = 0; i < json_array_size(names); i++) {
        const Column *column = load_column(load, context_string_at(names, i));

        g_ptr_array_add(columns, (void *)column);
        list = load_text(load, "%s%s%s", list, i > 0 ? ", " : "", column->name);
    }
    json_t *probes = json_object_get(staging->plan, "probes");

    g_string_append_printf(staging->probe,
                           "%sSELECT s." ORDINAL ", %zu, concat_ws(', ', %s) FROM %s s WHERE s." ORDINAL
                           " >= $1 AND s." ORDINAL " < $2 AND %s AND %s",
                           staging->probe->len ? " UNION ALL " : "", json_array_size(probes),
                           merge_each(load, columns, "s.@", ", "), staging->table,
                           merge_each(load, columns, "s.@ IS NOT NULL", " AND "), condition);
    json_array_append_new(probes, json_pack("{ss,ss,ss}", "sqlstate", sqlstate, "before",
                                            load_text(load, "%s: Key (%s)=(", reason, list), "after",
                                            load_text(load, ") %s.", ending)));
}

static void add_key(Staging *staging, const json_t *key, const char *index)
{
    Load *load = staging->load;
    const json_t *columns = json_object_get(key, "columns");
    const char *name = context_string(key, "name");
    const char *overlaps = context_string(key, "overlaps");

    if (overlaps)
        g_string_append_printf(staging->create, "ALTER TABLE %s ADD CONSTRAINT %s %s;", staging->table, index,
                               overlaps);
    else
        g_string_append_printf(staging->create, "CREATE UNIQUE INDEX %s ON %s %s;", index, staging->table,
                               context_string(key, "definition"));
    context_set_string(json_object_get(staging->plan, "aliases"), index, name);
    if (load->mode != MODE_APPEND || !(overlaps || context_bool(key, "plain")) ||
        !context_bool(load->target->rules, "readable"))
        return;
    add_probe(staging, columns,
              load_text(load, "EXISTS (SELECT FROM %s t WHERE %s)", merge_scope(load),
                        merge_join(load, "t", columns, "s", columns, overlaps ? "&&" : "=")),
              overlaps ? "23P01" : "23505",
              load_text(load, "%s constraint \"%s\"",
                        overlaps ? "conflicting key value violates exclusion"
                                 : "duplicate key value violates unique",
                        name),
              overlaps ? "conflicts with an existing key" : "already exists");
}

static void add_keys(Staging *staging)
{
    json_t *key;
    size_t i;

    json_array_foreach (rules_of(staging, "keys"), i, key) {
        if (load_feeds_all(staging->load, json_object_get(key, "uses")) &&
            (context_string(key, "definition") || context_string(key, "overlaps")))
            add_key(staging, key, load_text(staging->load, "%s_%zu", staging->name, i));
    }
}

/* The condition that a row has no parent. With a PERIOD, several parents may cover it together. */
static const char *is_orphan(Load *load, const json_t *parent)
{
    const json_t *columns = json_object_get(parent, "columns");
    const json_t *theirs = json_object_get(parent, "parent_columns");
    bool has_period = context_bool(parent, "has_period");
    size_t last = json_array_size(columns) - 1;
    const char *parents = load_text(load, "FROM %s p WHERE %s", context_string(parent, "table"),
                                    merge_join(load, "p", theirs, "s", columns, has_period ? "&&" : "="));

    if (!has_period)
        return load_text(load, "NOT EXISTS (SELECT %s)", parents);
    return load_text(load, "(s.%s <@ (SELECT range_agg(p.%s) %s)) IS NOT TRUE",
                     load_quote(load, context_string_at(columns, last)),
                     load_quote(load, context_string_at(theirs, last)), parents);
}

static void add_parents(Staging *staging)
{
    Load *load = staging->load;
    json_t *parent;
    size_t i;

    json_array_foreach (rules_of(staging, "parents"), i, parent) {
        const json_t *columns = json_object_get(parent, "columns");

        if (load_feeds_all(load, columns))
            add_probe(staging, columns, is_orphan(load, parent), "23503",
                      load_text(load,
                                "insert or update on table \"%s\" violates foreign key constraint \"%s\"",
                                load->target->name, context_string(parent, "name")),
                      load_text(load, "is not present in table %s", context_string(parent, "table")));
    }
}

static void add_spared(Staging *staging)
{
    Load *load = staging->load;
    const char *table = load_text(load, "%s_keys", staging->table);
    json_t *slots = json_array();

    g_string_append_printf(staging->create, "CREATE TABLE %s (", table);
    for (guint i = 0, slot = 0; i < load->key->len; i++) {
        g_ptr_array_find(load->fed, load->key->pdata[i], &slot);
        json_array_append(slots, json_array_get(load->slots, slot));
        g_string_append_printf(staging->create, "%s NOT NULL%s", merge_definition(load, load->key->pdata[i]),
                               i + 1 < load->key->len ? ", " : ");");
    }
    json_object_set_new(staging->plan, "spared_slots", slots);
    context_set_string(staging->plan, "spared", table);
    context_set_string(
        staging->plan, "spared_copy",
        load_text(load, "COPY %s (%s) FROM STDIN", table, merge_each(load, load->key, "@", ", ")));
}

static void plan_all(Staging *staging)
{
    Load *load = staging->load;

    add_table(staging);
    /* In the other modes, a key may come twice. */
    if (load->mode == MODE_APPEND || load->mode == MODE_REPLACE)
        add_keys(staging);
    add_parents(staging);
    if (load->mode == MODE_SYNC)
        add_spared(staging);
    if (staging->probe->len > 0) {
        g_string_append_printf(staging->create, "CREATE INDEX ON %s (" ORDINAL ");", staging->table);
        context_set_string(staging->plan, "probe", load_text(load, "%s ORDER BY 1", staging->probe->str));
    }
    context_set_string(json_object_get(staging->plan, "aliases"), staging->name, load->target->name);
    context_set_string(staging->plan, "name", staging->name);
    context_set_string(staging->plan, "table", staging->table);
    context_set_string(staging->plan, "target", merge_scope(load));
    context_set_string(staging->plan, "copy", merge_copy(load, staging->table, true));
    json_object_set_new(staging->plan, "publish",
                        publish_plan(load, staging->table, context_string(staging->plan, "spared")));
}

static bool choose_name(Staging *staging, Error **error)
{
    Load *load = staging->load;
    const json_t *earlier = json_object_get(load->env->plan, "staging");

    if (earlier) {
        staging->name = load_text(load, "%s", context_string(earlier, "name"));
        staging->table = load_text(load, "%s", context_string(earlier, "table"));
        return true;
    }
    g_autoptr(PGresult) schema = db_query(load->db, SQL_TABLE_STAGING_SCHEMA,
                                          DB_ARGS(load->env->host->schema, load->target->schema), error);
    g_autofree char *settings = json_format(load->env->settings);

    if (!schema)
        return false;
    if (PQntuples(schema) == 0)
        return error_set(
            error, ERROR_USAGE,
            "this load needs a staging table; grant CREATE on schema \"%s\" or %s to role \"%s\"",
            load->env->host->schema, load->target->schema, PQuser(db_conn(load->db)));
    /* The settings tell apart the writers of one step. */
    staging->name = load_text(load, "%s%s_%06x", load->staging_prefix, load->target->oid,
                              g_str_hash(settings) & 0xFFFFFF);
    staging->table = load_text(load, "%s.%s", db_text(schema, 0, 0), staging->name);
    return true;
}

/* Makes the staging tables anew around their rows. */
static char *rebuilding(const Staging *staging)
{
    const char *tables[] = {staging->table, context_string(staging->plan, "spared")};
    GString *statements = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(tables) && tables[i]; i++)
        g_string_append_printf(statements, "CREATE TABLE %s_old%zu AS TABLE %s; DROP TABLE %s;",
                               staging->table, i, tables[i], tables[i]);
    g_string_append(statements, staging->create->str);
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && tables[i]; i++)
        g_string_append_printf(statements, "INSERT INTO %s TABLE %s_old%zu; DROP TABLE %s_old%zu;", tables[i],
                               staging->table, i, staging->table, i);
    return g_string_free(statements, FALSE);
}

bool staging_plan(Load *load, Error **error)
{
    g_autoptr(GString) create = g_string_new(NULL);
    g_autoptr(GString) probe = g_string_new(NULL);
    g_autoptr(json_t) earlier = json_incref(json_object_get(load->env->plan, "staging"));
    g_autoptr(Error) cause = NULL;
    Staging staging = {.load = load, .create = create, .probe = probe};

    if (!choose_name(&staging, error))
        return false;
    staging.plan = json_pack("{s[],s{}}", "probes", "aliases");
    json_object_set_new(load->env->plan, "staging", staging.plan);
    plan_all(&staging);
    /* Repeated keys are deleted from it, which a publication allows only with a replica identity. */
    if (load->mode == MODE_UPSERT || load->mode == MODE_SYNC)
        g_string_append_printf(create, "ALTER TABLE %s REPLICA IDENTITY FULL;", staging.table);
    context_set_string(staging.plan, "create", create->str);

    g_autoptr(PGresult) exists = db_query(load->db, SQL_TABLE_EXISTS, DB_ARGS(staging.table), error);

    if (!exists || !db_bool(exists, 0, 0))
        return exists && db_exec(load->db, create->str, error);
    /* The column or the constraint that failed the load may have been changed since. */
    g_autofree char *rebuild =
        g_strcmp0(context_string(earlier, "create"), create->str) != 0 ? rebuilding(&staging) : NULL;

    if (!rebuild || db_exec(load->db, rebuild, &cause))
        return true;
    return error_is(cause, ERROR_FAILED) ? error_set(error, ERROR_REFUSED,
                                                     "the rows that are staged do not fit table %s as it is "
                                                     "now: %s; undo that change, or restart "
                                                     "with --from-start",
                                                     load->target->qualified, cause->message)
                                         : error_pass(error, &cause);
}
