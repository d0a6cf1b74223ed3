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
                              load_quote(load, context_string_at(left_names, i)), right,
                              load_quote(load, context_string_at(right_names, i)));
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
    return load_text(load, "%s UPDATE SET %s", clause, merge_each(load, updated, "@ = excluded.@", ", "));
}

static const char *insert(Load *load, const char *rows, const char *conflicts)
{
    return load_text(load, "INSERT INTO %s AS t (%s) OVERRIDING SYSTEM VALUE %s%s", load->target->qualified,
                     merge_each(load, load->fed, "@", ", "), rows, conflicts);
}

const char *merge_row(Load *load)
{
    g_autoptr(GString) values = g_string_new("VALUES (");

    for (guint i = 1; i <= load->fed->len; i++)
        g_string_append_printf(values, "$%u%s", i, i < load->fed->len ? ", " : ")");
    return insert(load, values->str, on_conflict(load));
}

const char *merge_nothing(Load *load)
{
    return insert(load, load_text(load, "SELECT %s WHERE false", merge_each(load, load->fed, "NULL", ", ")),
                  on_conflict(load));
}

const char *merge_keep_last(Load *load, const char *source)
{
    const char *key = merge_each(load, load->key, "@", ", ");

    return load_text(load,
                     "DELETE FROM %s s USING (SELECT %s, max(" ORDINAL ") AS " ORDINAL
                     " FROM %s GROUP BY %s HAVING count(*) > 1) l WHERE %s AND s." ORDINAL " < l." ORDINAL,
                     source, key, source, key, merge_each(load, load->key, "s.@ = l.@", " AND "));
}

static const char *select_from(Load *load, const char *source, const char *condition)
{
    bool ordered = load->mode == MODE_IGNORE || load->makes_ids || load->target->view ||
                   context_bool(load->target->rules, "triggers");

    return load_text(load, "SELECT %s FROM %s s WHERE %s%s", merge_each(load, load->fed, "s.@", ", "), source,
                     condition, ordered ? " ORDER BY s." ORDINAL : "");
}

const char *merge_insert(Load *load, const char *source, const char *condition)
{
    return insert(load, select_from(load, source, condition), on_conflict(load));
}

/* This compares bytes: json has no equality, and 1.0 is not 1.00 to someone who reads the table. */
static const char *is_same(Load *load, const GPtrArray *columns)
{
    return load_text(load, "record_image_eq(ROW(%s), ROW(%s))", merge_each(load, columns, "t.@", ", "),
                     merge_each(load, columns, "s.@", ", "));
}

static const char *is_unchanged(Load *load)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);

    return load_text(load, "%s AND %s", merge_each(load, load->key, "t.@ = s.@", " AND "),
                     is_same(load, updated));
}

const char *merge_sample_unchanged(Load *load, const char *source, int one_in)
{
    return load_text(load, "SELECT FROM %s s, %s t WHERE s." ORDINAL " %% %d = 0 AND %s", source,
                     merge_only(load), one_in, is_unchanged(load));
}

const char *merge_drop_unchanged(Load *load, const char *source)
{
    return load_text(load, "DELETE FROM %s s USING %s t WHERE %s", source, merge_only(load),
                     is_unchanged(load));
}

const char *merge_update(Load *load, const char *source, bool only_changed)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);

    if (updated->len == 0)
        return NULL;
    const char *changed = load_text(load, " AND NOT %s", is_same(load, updated));

    return load_text(load, "UPDATE %s t SET %s FROM %s s WHERE %s%s", merge_only(load),
                     merge_each(load, updated, "@ = s.@", ", "), source,
                     merge_each(load, load->key, "t.@ = s.@", " AND "), only_changed ? changed : "");
}

/* The planner takes an array for short, and so always hashes it. */
const char *merge_update_or_insert(Load *load, const char *source)
{
    const char *update = merge_update(load, source, false);
    const char *rest =
        select_from(load, source, "s." ORDINAL " NOT IN (SELECT unnest(ARRAY(TABLE tranche_updated)))");

    return update ? load_text(load, "WITH tranche_updated AS (%s RETURNING s." ORDINAL ") %s", update,
                              insert(load, rest, ""))
                  : NULL;
}
