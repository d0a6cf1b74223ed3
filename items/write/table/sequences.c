#include "items/write/table/sequences.h"

#include "sql/table.h"

enum {
    AT_COLUMN,
    AT_NAME,
    AT_PLAIN,
    AT_MOVABLE,
    AT_OID,
};

static void plan_sequence(Load *load, const PGresult *found, int row, json_t *sequences)
{
    const Column *column = load_column(load, db_text(found, row, AT_COLUMN));
    guint slot;

    load->makes_ids |= !column;
    if (!column || !g_ptr_array_find(load->fed, column, &slot) || !db_bool(found, row, AT_PLAIN))
        return;
    ValueRules rules = slot_rules(json_array_get(load->slots, slot));

    if (!type_is_integer(rules.type) || rules.element_oid)
        return;
    if (db_bool(found, row, AT_MOVABLE))
        json_array_append_new(sequences, json_pack("{ss,ss,si}", "oid", db_text(found, row, AT_OID), "column",
                                                   column->quoted, "slot", (int)slot));
    else
        env_note(load->env, "sequence %s is not moved past the loaded ids: that needs USAGE and UPDATE on it",
                 db_text(found, row, AT_NAME));
}

bool sequences_plan(Load *load, Error **error)
{
    json_t *sequences = json_array();
    bool defaults = false;

    json_object_set_new(load->env->plan, "sequences", sequences);
    for (int i = 0; i < load->target->count; i++)
        defaults |= load->target->columns[i].has_default;
    if (!defaults)
        return true;
    g_autoptr(PGresult) found = db_query(load->db, SQL_TABLE_SEQUENCES, DB_ARGS(load->target->oid), error);

    for (int row = 0; row < PQntuples(found); row++)
        plan_sequence(load, found, row, sequences);
    return found != NULL;
}

static bool move_past(Db *db, const json_t *sequence, const char *id, Error **error)
{
    const char *oid = context_string(sequence, "oid");
    g_autoptr(PGresult) locked = db_query(db, SQL_TABLE_LOCK_SEQUENCE, DB_ARGS(oid), error);
    g_autoptr(PGresult) moved =
        locked ? db_query(db, SQL_TABLE_MOVE_SEQUENCE, DB_ARGS(oid, id), error) : NULL;

    return moved != NULL;
}

/* INT64_MIN for NULL. */
static int64_t integer_at(const Tuples *tuples, uint32_t row, int64_t slot)
{
    const char *at = tuples_row(tuples, row);
    const char *value = NULL;
    int32_t len = 0;

    for (int64_t i = 0; i <= slot; i++)
        value = tuples_next(tuples, &at, &len);
    if (!value)
        return INT64_MIN;
    if (!tuples->binary)
        return g_ascii_strtoll(value, NULL, 10);
    uint64_t bits = value[0] & 0x80 ? UINT64_MAX : 0;

    for (int32_t i = 0; i < len; i++)
        bits = bits << 8 | (uint8_t)value[i];
    return (int64_t)bits;
}

bool sequences_pass_batch(const Env *env, Batch batch, Error **error)
{
    json_t *sequence;
    size_t i;

    json_array_foreach (json_object_get(env->plan, "sequences"), i, sequence) {
        int64_t slot = context_long(sequence, "slot", 0);
        int64_t greatest = INT64_MIN;

        for (uint32_t row = batch.span.from; row < batch.span.to; row++) {
            int64_t id =
                batch.chunk->rows[row].fate == ROW_LIVE ? integer_at(batch.tuples, row, slot) : INT64_MIN;

            greatest = MAX(greatest, id);
        }
        if (greatest > INT64_MIN && !move_past(env_transaction(env), sequence, DB_LONG(greatest), error))
            return false;
    }
    return true;
}

bool sequences_pass_table(const Env *env, const char *table, Error **error)
{
    Db *db = env_transaction(env);
    json_t *sequence;
    size_t i;

    json_array_foreach (json_object_get(env->plan, "sequences"), i, sequence) {
        g_autofree char *query =
            g_strdup_printf("SELECT max(%s) FROM %s", context_string(sequence, "column"), table);
        g_autoptr(PGresult) greatest = db_query(db, query, DB_NO_ARGS, error);

        if (!greatest ||
            (db_text(greatest, 0, 0) && !move_past(db, sequence, db_text(greatest, 0, 0), error)))
            return false;
    }
    return true;
}
