#include "items/write/table/merge.h"

const char *merge_each(Load *load, const GPtrArray *columns, const char *pattern, const char *separator)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < columns->len; i++) {
        g_string_append(list, i > 0 ? separator : "");
        for (const char *at = pattern; *at; at++) {
            if (*at == '@')
                g_string_append(list, ((const Column *)columns->pdata[i])->quoted);
            else
                g_string_append_c(list, *at);
        }
    }
    return load_text(load, "%s", list->str);
}

const char *merge_join(Load *load, const char *left, const json_t *left_names, const char *right,
                       const json_t *right_names)
{
    const char *condition = "";

    for (size_t i = 0; i < json_array_size(left_names); i++)
        condition = load_text(load, "%s%s%s.%s = %s.%s", condition, i > 0 ? " AND " : "", left,
                              load_quote(load, json_string_value(json_array_get(left_names, i))), right,
                              load_quote(load, json_string_value(json_array_get(right_names, i))));
    return condition;
}

const char *merge_only(Load *load)
{
    return load_text(load, "%s%s", load->target->partitioned ? "" : "ONLY ", load->target->qualified);
}

const char *merge_definition(Load *load, const Column *column)
{
    return load_text(load, "%s %s%s%s", column->quoted, column->type_name,
                     column->collation ? " COLLATE " : "", column->collation ? column->collation : "");
}

const char *merge_copy(Load *load, const char *table, bool ordinals)
{
    return load_text(load, "COPY %s (%s%s) FROM STDIN", table, merge_each(load, load->fed, "@", ", "),
                     ordinals ? ", " ORDINAL : "");
}

static GPtrArray *updated_columns(const Load *load)
{
    GPtrArray *updated = g_ptr_array_new();

    for (guint i = 0; i < load->fed->len; i++) {
        Column *column = load->fed->pdata[i];

        if (!column->always_identity && !g_ptr_array_find(load->key, column, NULL))
            g_ptr_array_add(updated, column);
    }
    return updated;
}

/* Compares bytes: json has no equality, and 1.0 is not 1.00 to someone who reads the table. */
static const char *differs(Load *load, const GPtrArray *columns, const char *source_pattern)
{
    return load_text(load, "record_image_ne(ROW(%s), ROW(%s))", merge_each(load, columns, "t.@", ", "),
                     merge_each(load, columns, source_pattern, ", "));
}

static bool has_triggers(const Load *load)
{
    return load->target->view || context_bool(load->target->rules, "triggers");
}

static const char *on_conflict(Load *load)
{
    if (load->mode != MODE_UPSERT && load->mode != MODE_IGNORE)
        return "";
    if (load->key->len == 0)
        return " ON CONFLICT DO NOTHING";
    g_autoptr(GPtrArray) updated = updated_columns(load);
    const char *clause = load_text(load, " ON CONFLICT (%s) DO", merge_each(load, load->key, "@", ", "));

    if (load->mode == MODE_IGNORE || updated->len == 0)
        return load_text(load, "%s NOTHING", clause);
    /* Only a trigger could tell that an equal row was not written again. */
    return load_text(load, "%s UPDATE SET %s WHERE %s", clause,
                     merge_each(load, updated, "@ = excluded.@", ", "),
                     has_triggers(load) ? "true" : differs(load, updated, "excluded.@"));
}

static const char *insert(Load *load, const char *rows)
{
    return load_text(load, "INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE %s%s", load->target->qualified,
                     merge_each(load, load->fed, "@", ", "), rows, on_conflict(load));
}

const char *merge_row(Load *load)
{
    g_autoptr(GString) values = g_string_new("VALUES (");

    for (guint i = 1; i <= load->fed->len; i++)
        g_string_append_printf(values, "$%u%s", i, i < load->fed->len ? ", " : ")");
    return insert(load, values->str);
}

const char *merge_keep_last(Load *load, const char *source)
{
    const char *key = merge_each(load, load->key, "@", ", ");

    return load_text(load,
                     "DELETE FROM %s s USING (SELECT %s, max(" ORDINAL ") AS " ORDINAL
                     " FROM %s GROUP BY %s HAVING count(*) > 1) l WHERE %s AND s." ORDINAL " < l." ORDINAL,
                     source, key, source, key, merge_each(load, load->key, "s.@ = l.@", " AND "));
}

const char *merge_insert(Load *load, const char *source, const char *condition)
{
    bool ordered = load->mode == MODE_IGNORE || load->makes_ids || has_triggers(load);

    return insert(load,
                  load_text(load, "SELECT %s FROM %s s WHERE %s%s", merge_each(load, load->fed, "s.@", ", "),
                            source, condition, ordered ? " ORDER BY s." ORDINAL : ""));
}

const char *merge_update(Load *load, const char *source)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);

    if (updated->len == 0)
        return NULL;
    return load_text(load, "UPDATE %s t SET %s FROM %s s WHERE %s AND %s", merge_only(load),
                     merge_each(load, updated, "@ = s.@", ", "), source,
                     merge_each(load, load->key, "t.@ = s.@", " AND "), differs(load, updated, "s.@"));
}

static void plan_spool(Load *load)
{
    g_autoptr(GString) columns = g_string_new(NULL);

    for (guint i = 0; i < load->fed->len; i++)
        g_string_append_printf(columns, "%s, ", merge_definition(load, load->fed->pdata[i]));
    /* Writers that share a transaction share the table only if they have the same columns. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, columns->str, -1);
    const char *spool = load_text(load, "pg_temp.tranche_%s", digest);

    context_set_string(load->env->plan, "spool",
                       load_text(load,
                                 "SET LOCAL work_mem = '32MB'; SET LOCAL jit = off; "
                                 "CREATE TEMPORARY TABLE IF NOT EXISTS %s (%s" ORDINAL
                                 " bigint) ON COMMIT DROP; "
                                 "TRUNCATE %s; %s",
                                 spool, columns->str, spool, merge_copy(load, spool, true)));
    context_set_string(load->env->plan, "merge",
                       load_text(load, "%s; %s",
                                 load->mode == MODE_UPSERT ? merge_keep_last(load, spool) : "",
                                 merge_insert(load, spool, "true")));
}

void merge_plan(Load *load)
{
    const Target *target = load->target;
    bool takes_copy = !target->view && !target->row_security;

    if (context_bool(target->rules, "statement_triggers"))
        context_set_string(load->env->plan, "trial",
                           load_text(load, "SAVEPOINT trial; %s; ROLLBACK TO trial; RELEASE trial",
                                     insert(load, load_text(load, "SELECT %s WHERE false",
                                                            merge_each(load, load->fed, "NULL", ", ")))));

    /* A COPY that meets a known key is undone, but what triggers did outside the database would stay. */
    if (takes_copy && (load->mode == MODE_APPEND || !has_triggers(load)))
        context_set_string(load->env->plan, "copy", merge_copy(load, target->qualified, false));
    if (takes_copy && load->mode == MODE_APPEND)
        return;
    context_set_string(load->env->plan, "row", merge_row(load));
    if (target->may_use_temporary)
        plan_spool(load);
}
