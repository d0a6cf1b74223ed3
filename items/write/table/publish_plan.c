#include "items/write/table/publish_plan.h"

#include "items/write/table/merge.h"

typedef struct {
    Load *load;
    const char *table, *spared;
    json_t *steps;
} Publishing;

static void add_step(Publishing *publishing, const char *sql, bool deletes, const char *refusal)
{
    if (sql)
        json_array_append_new(publishing->steps,
                              json_pack("{ss,sb,ss*}", "sql", sql, "deletes", deletes, "refusal", refusal));
}

/* The condition that the target's row with this alias is not in the input. */
static const char *is_missing(Publishing *publishing, const char *alias)
{
    Load *load = publishing->load;
    const char *same = merge_each(load, load->key, load_text(load, "s.@ = %s.@", alias), " AND ");

    return load_text(load,
                     "NOT EXISTS (SELECT FROM %s s WHERE %s) AND NOT EXISTS (SELECT FROM %s s WHERE %s)",
                     publishing->table, same, publishing->spared, same);
}

static void plan_deletion(Publishing *publishing)
{
    Load *load = publishing->load;
    json_t *child;
    size_t i;

    json_array_foreach (json_object_get(load->target->rules, "children"), i, child) {
        if (!context_bool(child, "cascades") || context_bool(load->env->settings, "cascade"))
            continue;
        const char *table = context_string(child, "table");
        const char *missing =
            load_text(load, "FROM %s t WHERE %s", merge_only(load), is_missing(publishing, "t"));
        const char *refers = merge_join(load, "c", json_object_get(child, "columns"), "t",
                                        json_object_get(child, "parent_columns"));

        /* The lock keeps anyone from adding a row that refers to one of them before they are gone. */
        add_step(publishing,
                 load_text(load, "SELECT count(*) FROM (SELECT %s FOR UPDATE OF t) locked", missing), true,
                 NULL);
        add_step(
            publishing,
            load_text(
                load,
                "SELECT concat_ws(', ', %s) %s AND EXISTS (SELECT FROM %s c WHERE %s AND NOT (%s)) LIMIT 1",
                merge_each(load, load->key, "t.@", ", "), missing, table, refers,
                context_bool(child, "self") ? is_missing(publishing, "c") : "false"),
            true,
            load_text(load,
                      "is not in the input, and deleting it would cascade to table %s; keep the record, or "
                      "set \"cascade\" to true",
                      table));
    }
    add_step(publishing,
             load_text(load, "DELETE FROM %s t WHERE %s", merge_only(load), is_missing(publishing, "t")),
             true, NULL);
}

static void plan_sync(Publishing *publishing)
{
    Load *load = publishing->load;
    const char *update = merge_update(load, publishing->table, true);
    const char *insert =
        merge_insert(load, publishing->table,
                     load_text(load, "NOT EXISTS (SELECT FROM %s t WHERE %s)", merge_only(load),
                               merge_each(load, load->key, "t.@ = s.@", " AND ")));

    /* Deleting first frees unique values for other rows. Rows that refer to each other need the reverse. */
    if (!load->self_referring)
        plan_deletion(publishing);
    add_step(publishing, load->self_referring ? insert : update, false, NULL);
    add_step(publishing, load->self_referring ? update : insert, false, NULL);
    if (load->self_referring)
        plan_deletion(publishing);
}

/* TRUNCATE would show an empty table to readers with an older snapshot, so rows are deleted. */
json_t *publish_plan(Load *load, const char *table, const char *spared)
{
    Publishing *publishing = &(Publishing){load, table, spared, json_array()};

    if (load->mode == MODE_UPSERT || load->mode == MODE_SYNC) {
        add_step(
            publishing,
            load_text(load, "ANALYZE %s (%s)", publishing->table, merge_each(load, load->key, "@", ", ")),
            false, NULL);
        add_step(publishing, merge_keep_last(load, publishing->table), false, NULL);
    }
    /* This lock stops other writers, and no reader. */
    if (load->mode >= MODE_REPLACE && !load->target->foreign)
        add_step(publishing, load_text(load, "LOCK %s IN SHARE ROW EXCLUSIVE MODE", merge_only(load)), false,
                 NULL);
    if (load->mode == MODE_REPLACE)
        add_step(publishing, load_text(load, "DELETE FROM %s", merge_only(load)), false, NULL);
    if (load->mode == MODE_SYNC)
        plan_sync(publishing);
    else
        add_step(publishing, merge_insert(load, publishing->table, "true"), false, NULL);
    return publishing->steps;
}
