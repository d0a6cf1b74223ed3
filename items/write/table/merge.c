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
                       const json_t *right_names, const char *last_operator)
{
    const char *condition = "";

    for (size_t i = 0; i < json_array_size(left_names); i++)
        condition = load_text(load, "%s%s%s.%s %s %s.%s", condition, i > 0 ? " AND " : "", left,
                              load_quote(load, context_string_at(left_names, i)),
                              i + 1 < json_array_size(left_names) ? "=" : last_operator, right,
                              load_quote(load, context_string_at(right_names, i)));
    return condition;
}

const char *merge_scope(Load *load)
{
    bool whole = load->target->partitioned || load->mode >= MODE_REPLACE;

    return load_text(load, "%s%s", whole ? "" : "ONLY ", load->target->qualified);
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

static const char *same_key(Load *load)
{
    return merge_each(load, load->key, "t.@ = s.@", " AND ");
}

/* This compares bytes: json has no equality, and 1.0 is not 1.00 to someone who reads the table. */
static const char *is_same(Load *load)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);

    return load_text(load, "record_image_eq(ROW(%s), ROW(%s))", merge_each(load, updated, "t.@", ", "),
                     merge_each(load, updated, "s.@", ", "));
}

static bool updates_columns(const Load *load)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);

    return updated->len > 0 && (load->mode == MODE_UPSERT || load->mode == MODE_SYNC);
}

/* Inserts `rows` as the mode says. An upsert compares what it wrote with table `before`, which the statement
 * sees as it was; `prelude` may define that. Where a row's xmax can be read, it also tells of a key that
 * someone else has added since. */
static const char *write_rows(Load *load, const char *rows, const char *prelude, const char *before)
{
    const Target *target = load->target;
    const char *statement = insert(load, rows, on_conflict(load));
    bool has_xmax = !target->view && !target->partitioned && context_bool(target->rules, "readable");

    if (load->mode != MODE_UPSERT || !updates_columns(load))
        return statement;
    return load_text(load,
                     "WITH %s tranche_written AS (%s RETURNING %s, %s AS tranche_new) "
                     "SELECT count(*) FILTER (WHERE new) AS inserted, "
                     "count(*) FILTER (WHERE NOT new AND NOT same) AS updated "
                     "FROM (SELECT coalesce(s.tranche_new, (%s) IS NULL), (%s) IS TRUE AND %s "
                     "FROM tranche_written s LEFT JOIN %s t ON %s) fates (new, same)",
                     prelude, statement, merge_each(load, load->fed, "t.@", ", "),
                     has_xmax ? "t.xmax = 0" : "NULL::boolean", same_key(load), same_key(load), is_same(load),
                     before, same_key(load));
}

const char *merge_row(Load *load)
{
    g_autoptr(GString) values = g_string_new("VALUES (");

    for (guint i = 1; i <= load->fed->len; i++)
        g_string_append_printf(values, "$%u%s", i, i < load->fed->len ? ", " : ")");
    return write_rows(load, values->str, "", merge_scope(load));
}

const char *merge_nothing(Load *load)
{
    return insert(load, load_text(load, "SELECT %s WHERE false", merge_each(load, load->fed, "NULL", ", ")),
                  on_conflict(load));
}

/* The condition that the target has the key of `s` with other values. An upsert has an index to look that up,
 * and OFFSET makes it do so. */
static const char *would_change(Load *load)
{
    return load_text(load, "EXISTS (SELECT FROM %s t WHERE %s AND NOT %s%s)", merge_scope(load),
                     same_key(load), is_same(load), load->mode == MODE_UPSERT ? " OFFSET 0" : "");
}

/* Applied one by one, a key's first record would meet the target's row, and each other one the record before
 * it. What is really written, and counted, is the last one against the target's row. */
const char *merge_keep_last(Load *load, const char *source)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);
    const char *key = merge_each(load, load->key, "@", ", ");
    const char *values = merge_each(load, updated, "s.@", ", ");
    const char *repeated = load_text(load,
                                     "WITH tranche_repeated AS MATERIALIZED (SELECT %s, max(" ORDINAL
                                     ") AS " ORDINAL " FROM %s GROUP BY %s HAVING count(*) > 1)",
                                     key, source, key);
    const char *is_repeated = load_text(load, "EXISTS (TABLE tranche_repeated) AND %s", same_key(load));
    const char *drop =
        load_text(load, "DELETE FROM %s s USING tranche_repeated t WHERE %s AND s." ORDINAL " < t." ORDINAL,
                  source, is_repeated);

    if (!updates_columns(load))
        return load_text(load, "%s %s", repeated, drop);
    return load_text(load,
                     "%s, tranche_dropped AS (%s), tranche_records AS ("
                     "SELECT s.*, s." ORDINAL " = t." ORDINAL " AS tranche_last, "
                     "record_image_eq(lag(ROW(%s)) OVER (PARTITION BY t." ORDINAL " ORDER BY s." ORDINAL
                     "), ROW(%s)) AS tranche_same "
                     "FROM %s s, tranche_repeated t WHERE %s) "
                     "SELECT (SELECT count(*) FROM tranche_records WHERE NOT tranche_same) + "
                     "coalesce(sum(CASE WHEN tranche_last THEN -1 ELSE 1 END), 0) AS updated "
                     "FROM tranche_records s WHERE (tranche_last OR tranche_same IS NULL) AND %s",
                     repeated, drop, values, values, source, is_repeated, would_change(load));
}

static const char *select_from(Load *load, const char *source, const char *condition)
{
    bool ordered = load->mode == MODE_IGNORE || load->makes_ids || load->target->view ||
                   context_bool(load->target->rules, "triggers");

    return load_text(load, "SELECT %s FROM %s s WHERE %s%s", merge_each(load, load->fed, "s.@", ", "), source,
                     condition, ordered ? " ORDER BY s." ORDINAL : "");
}

/* A join could read the whole target for each chunk, so its rows are looked up. That comes before any is
 * written, since a table that the planner takes for small would be scanned for each key while it grows. */
static const char *upsert_chunk(Load *load, const char *source)
{
    const char *known = load_text(
        load, "tranche_known AS (SELECT t.* FROM %s s, LATERAL (SELECT %s FROM %s t WHERE %s LIMIT 1) t),",
        source, merge_each(load, load->fed, "t.@", ", "), merge_scope(load), same_key(load));

    return write_rows(load, select_from(load, source, "(SELECT count(*) FROM tranche_known) >= 0"), known,
                      "tranche_known");
}

const char *merge_write(Load *load, const char *source)
{
    const char *condition = "true";

    if (!load->staged && updates_columns(load))
        return upsert_chunk(load, source);
    if (load->mode == MODE_SYNC)
        condition =
            load_text(load, "NOT EXISTS (SELECT FROM %s t WHERE %s)", merge_scope(load), same_key(load));
    return write_rows(load, select_from(load, source, condition), "", merge_scope(load));
}

static const char *is_unchanged(Load *load)
{
    return load_text(load, "%s AND %s", same_key(load), is_same(load));
}

const char *merge_sample_unchanged(Load *load, const char *source, int one_in)
{
    return load_text(load, "SELECT FROM %s s, %s t WHERE s." ORDINAL " %% %d = 0 AND %s", source,
                     merge_scope(load), one_in, is_unchanged(load));
}

const char *merge_drop_unchanged(Load *load, const char *source)
{
    return load_text(load, "DELETE FROM %s s USING %s t WHERE %s", source, merge_scope(load),
                     is_unchanged(load));
}

const char *merge_update(Load *load, const char *source)
{
    g_autoptr(GPtrArray) updated = updated_columns(load);

    if (updated->len == 0)
        return NULL;
    return load_text(load, "UPDATE %s t SET %s FROM %s s WHERE %s AND NOT %s", merge_scope(load),
                     merge_each(load, updated, "@ = s.@", ", "), source, same_key(load), is_same(load));
}

const char *merge_count_changes(Load *load, const char *source)
{
    return load_text(load, "SELECT count(*) AS updated FROM %s s WHERE %s", source, would_change(load));
}

/* The planner takes an array for short, and so always hashes it. */
static const char *is_not_among(Load *load, const char *ordinals)
{
    return load_text(load, "s." ORDINAL " NOT IN (SELECT unnest(ARRAY(%s)))", ordinals);
}

const char *merge_update_or_insert(Load *load, const char *source)
{
    const char *update = merge_update(load, source);

    if (!update)
        return NULL;
    const char *not_updated = is_not_among(load, "TABLE tranche_updated");
    const char *unchanged = load_text(load, "SELECT s." ORDINAL " FROM %s s, %s t WHERE %s AND %s", source,
                                      merge_scope(load), not_updated, is_unchanged(load));
    const char *is_new = load_text(load, "%s AND %s", not_updated, is_not_among(load, unchanged));

    return load_text(load,
                     "WITH tranche_updated AS (%s RETURNING s." ORDINAL
                     "), tranche_inserted AS (%s RETURNING 1) "
                     "SELECT count(*) AS inserted, (SELECT count(*) FROM tranche_updated) AS updated "
                     "FROM tranche_inserted",
                     update, insert(load, select_from(load, source, is_new), ""));
}
