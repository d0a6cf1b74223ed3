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

/* Says which figure the rows of the last step add to. */
static void count_as(Publishing *publishing, const char *figure)
{
    context_set_string(json_array_get(publishing->steps, json_array_size(publishing->steps) - 1), "counts",
                       figure);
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
            load_text(load, "FROM %s t WHERE %s", merge_scope(load), is_missing(publishing, "t"));
        const char *refers = merge_join(load, "c", json_object_get(child, "columns"), "t",
                                        json_object_get(child, "parent_columns"), "=");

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
             load_text(load, "DELETE FROM %s t WHERE %s", merge_scope(load), is_missing(publishing, "t")),
             true, NULL);
    count_as(publishing, "deleted");
}

/* Where several rows may have one key, their number is not that of the records. */
static void plan_update(Publishing *publishing)
{
    Load *load = publishing->load;
    const char *update = merge_update(load, publishing->table);

    if (update && !load->key_is_unique)
        add_step(publishing, merge_count_changes(load, publishing->table), false, NULL);
    add_step(publishing, update, false, NULL);
    if (update && load->key_is_unique)
        count_as(publishing, "updated");
}

/* Deleting first frees unique values for other rows. Rows that refer to each other need the reverse. */
static void plan_sync(Publishing *publishing)
{
    Load *load = publishing->load;

    if (!load->self_referring) {
        plan_deletion(publishing);
        plan_update(publishing);
    }
    add_step(publishing, merge_write(load, publishing->table), false, NULL);
    if (load->self_referring) {
        plan_update(publishing);
        plan_deletion(publishing);
    }
}

/* TRUNCATE would show an empty table to readers with an older snapshot, so rows are deleted. */
json_t *publish_plan(Load *load, const char *table, const char *spared)
{
    Publishing *publishing = &(Publishing){load, table, spared, json_array()};
    bool last_wins = load->mode == MODE_UPSERT || load->mode == MODE_SYNC;

    /* What is planned for repeated keys seldom runs, and would be compiled all the same. */
    if (last_wins) {
        add_step(publishing,
                 load_text(load, "ANALYZE %s (%s)", table, merge_each(load, load->key, "@", ", ")), false,
                 NULL);
        add_step(publishing, "SET LOCAL jit = off", false, NULL);
    }
    /* This lock stops other writers, and no reader. */
    if (load->mode >= MODE_REPLACE && !load->target->foreign)
        add_step(publishing, load_text(load, "LOCK %s IN SHARE ROW EXCLUSIVE MODE", merge_scope(load)), false,
                 NULL);
    if (last_wins)
        add_step(publishing, merge_keep_last(load, table), false, NULL);
    if (load->mode == MODE_REPLACE) {
        add_step(publishing, load_text(load, "DELETE FROM %s", merge_scope(load)), false, NULL);
        count_as(publishing, "deleted");
    }
    if (load->mode == MODE_SYNC)
        plan_sync(publishing);
    else
        add_step(publishing, merge_write(load, table), false, NULL);
    return publishing->steps;
}
