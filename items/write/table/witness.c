#include "items/write/table/witness.h"

#define FIRST_CHUNK_WITNESSES 3
#define RANGE_WITNESSES 12
#define LOAD_WITNESSES 64

/* `values` has the SQL for each of the columns. Without a key, all of them stand for one. */
static char *hash_of(const json_t *columns, const GPtrArray *values, bool only_key)
{
    g_autoptr(GString) list = g_string_new(NULL);
    guint index = 0;
    const char *name;
    json_t *column;

    only_key &= context_bool(json_object_iter_value(json_object_iter((json_t *)columns)), "key");
    json_object_foreach ((json_t *)columns, name, column) {
        g_auto(GStrv) around = g_strsplit(context_string(column, "form"), "@", 2);

        if (!only_key || context_bool(column, "key"))
            g_string_append_printf(list, "%s%s%s%s", list->len ? ", " : "", around[0],
                                   (const char *)values->pdata[index], around[1]);
        index++;
    }
    return g_strdup_printf("to_hex(hashtextextended(ROW(%s)::text, 0))", list->str);
}

bool witness_has_index(const json_t *basis)
{
    return context_bool(json_object_iter_value(json_object_iter(json_object_get(basis, "columns"))), "leads");
}

typedef struct {
    GArray *types, *values, *lengths, *formats;
} Arguments;

static void add_argument(Arguments *arguments, Oid type, const char *value, int len, int format)
{
    g_array_append_val(arguments->types, type);
    g_array_append_val(arguments->values, value);
    g_array_append_val(arguments->lengths, len);
    g_array_append_val(arguments->formats, format);
}

/* Adds the expression for one row's witness to a list. */
static void add_row(const Env *env, const Tuples *tuples, uint32_t row, Arguments *arguments, GString *list)
{
    const json_t *basis = json_object_get(env->plan, "basis");
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    size_t index;
    json_t *sent;

    json_array_foreach (json_object_get(basis, "sent"), index, sent) {
        size_t place = (size_t)context_long(sent, "place", 0);
        const json_t *slot = json_array_get(json_object_get(env->plan, "slots"), place);
        const char *at = tuples_row(tuples, row);
        const char *value = NULL;
        int32_t len = 0;

        for (size_t i = 0; i <= place; i++)
            value = tuples_next(tuples, &at, &len);
        add_argument(arguments, (Oid)context_long(slot, "type", 0), value, len, tuples->binary);
        g_ptr_array_add(values,
                        g_strdup_printf("($%u::%s)", arguments->types->len, context_string(sent, "type")));
    }
    g_autofree char *key = hash_of(json_object_get(basis, "columns"), values, true);
    g_autofree char *whole = hash_of(json_object_get(basis, "columns"), values, false);

    g_string_append_printf(list, ", concat_ws(':', %s, %s, %s)", key, whole,
                           witness_has_index(basis) ? (const char *)values->pdata[0] : "NULL");
}

/* Its last column has the witnesses of `count` rows, spread evenly and ending with the last. */
static PGresult *query_with_witnesses(const Env *env, Batch batch, int64_t count, const char *query,
                                      const char *parameter, Error **error)
{
    Db *db = env_transaction(env);
    g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(Oid));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(char *));
    g_autoptr(GArray) lengths = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) formats = g_array_new(FALSE, FALSE, sizeof(int));
    Arguments arguments = {types, values, lengths, formats};
    g_autoptr(GString) statement = g_string_new("SELECT *, (SELECT concat_ws(' '");
    int64_t last = (int64_t)batch_count(batch) - 1;

    add_argument(&arguments, 0, parameter, 0, 0);
    for (int64_t left = count - 1; left >= 0; left--)
        add_row(env, batch.tuples, (uint32_t)batch_row(batch, last - last * left / MAX(count - 1, 1)),
                &arguments, statement);
    g_string_append_printf(statement, ")) FROM (%s) AS other", query);
    g_autoptr(PGresult) result = PQexecParams(db_conn(db), statement->str, (int)types->len,
                                              (Oid *)(void *)types->data, (const char **)(void *)values->data,
                                              (int *)(void *)lengths->data, (int *)(void *)formats->data, 0);

    return db_check(db, result, error) ? g_steal_pointer(&result) : NULL;
}

static char **witnesses_in(const Context *state)
{
    return g_strsplit(context_string_or(state, "witnesses", ""), " ", 0);
}

/* The first and the latest always stay. Each of the others has the same chance, however long the range is. */
static void keep(Context *state, const char *latest)
{
    g_auto(GStrv) kept = witnesses_in(state);
    guint count = g_strv_length(kept);
    int64_t chunks = context_long(state, "chunks", 0) + 1;
    g_autoptr(GString) text = g_string_new(NULL);
    guint dropped =
        count < RANGE_WITNESSES ? count : MIN(1 + g_str_hash(latest) % (guint64)chunks, count - 1);

    for (guint i = 0; i < count; i++) {
        if (i != dropped)
            g_string_append_printf(text, "%s ", kept[i]);
    }
    context_set_string(state, "witnesses", g_string_append(text, latest)->str);
    context_set_long(state, "chunks", chunks);
}

PGresult *witness_take(const Env *env, Batch batch, Context *state, const char *query, const char *parameter,
                       Error **error)
{
    const json_t *basis = json_object_get(env->plan, "basis");
    int64_t rows = batch_count(batch);

    /* What an earlier plan's range left has been gathered. */
    if (context_long(state, "planned_by", 0) != context_long(basis, "planned_by", 0)) {
        json_object_del(state, "witnesses");
        json_object_del(state, "chunks");
        json_object_del(state, "rows");
        context_set_long(state, "planned_by", context_long(basis, "planned_by", 0));
    }
    context_set_long(state, "rows", context_long(state, "rows", 0) + rows);
    if (rows == 0 || json_array_size(json_object_get(basis, "sent")) == 0)
        return db_query(env_transaction(env), query, DB_ARGS(parameter), error);
    int64_t count = context_string(state, "witnesses") ? 1 : MIN(rows, FIRST_CHUNK_WITNESSES);
    PGresult *result = query_with_witnesses(env, batch, count, query, parameter, error);

    if (result)
        keep(state, db_text(result, 0, PQnfields(result) - 1));
    return result;
}

void witness_gather(json_t *basis, const json_t *states)
{
    g_autoptr(json_t) all = json_array();
    json_t *chosen = json_array();
    int64_t rows = context_long(basis, "rows", 0);
    size_t index;
    json_t *state;

    json_array_extend(all, json_object_get(basis, "witnesses"));
    json_array_foreach (states, index, state) {
        if (context_long(state, "planned_by", 0) != context_long(basis, "planned_by", 0))
            continue;
        g_auto(GStrv) own = witnesses_in(state);

        for (char **witness = own; *witness; witness++)
            json_array_append_new(all, json_string(*witness));
        rows += context_long(state, "rows", 0);
    }
    size_t count = MIN(json_array_size(all), LOAD_WITNESSES);

    for (size_t i = 0; i < count; i++)
        json_array_append(chosen, json_array_get(all, i * (json_array_size(all) - 1) / MAX(count - 1, 1)));
    json_object_set_new(basis, "witnesses", chosen);
    context_set_long(basis, "rows", rows);
}

/* One of the parts of every witness, as an array for SQL. */
static char *list_parts(const json_t *witnesses, int part)
{
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(witnesses); i++) {
        g_auto(GStrv) parts = g_strsplit(context_string_at(witnesses, i), ":", 0);

        g_string_append_printf(list, "%c%s", i ? ',' : '{', parts[part]);
    }
    return g_string_free(g_string_append_c(list, '}'), FALSE);
}

static PGresult *look_up(Db *db, const char *table, const json_t *basis, Error **error)
{
    const json_t *witnesses = json_object_get(basis, "witnesses");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    bool indexed = witness_has_index(basis);
    const char *name;
    json_t *column;

    json_object_foreach (json_object_get(basis, "columns"), name, column)
        g_ptr_array_add(names, db_quote_name(name));
    g_autofree char *key = hash_of(json_object_get(basis, "columns"), names, true);
    g_autofree char *whole = hash_of(json_object_get(basis, "columns"), names, false);
    g_autofree char *keys = list_parts(witnesses, 0);
    g_autofree char *values = list_parts(witnesses, indexed ? 2 : 0);
    g_autofree char *query = g_strdup_printf(
        "SELECT DISTINCT %s, %s FROM %s WHERE %s = ANY ($1)%s%s%s", key, whole, table, key,
        indexed ? " AND " : "", indexed ? (const char *)names->pdata[0] : "", indexed ? " = ANY ($2)" : "");

    return db_query(db, query, indexed ? DB_ARGS(keys, values) : DB_ARGS(keys), error);
}

bool witness_find(Db *db, const char *table, const json_t *basis, Witnessed *found, Error **error)
{
    const json_t *witnesses = json_object_get(basis, "witnesses");
    g_autoptr(PGresult) result = look_up(db, table, basis, error);

    *found = (Witnessed){json_array_size(witnesses)};
    for (size_t i = 0; i < found->sought; i++) {
        g_auto(GStrv) parts = g_strsplit(context_string_at(witnesses, i), ":", 0);
        bool key = false;
        bool whole = false;

        for (int row = 0; row < PQntuples(result); row++) {
            bool same_key = strcmp(db_text(result, row, 0), parts[0]) == 0;

            key |= same_key;
            whole |= same_key && strcmp(db_text(result, row, 1), parts[1]) == 0;
        }
        found->keys += key;
        found->rows += whole;
    }
    return result != NULL;
}
