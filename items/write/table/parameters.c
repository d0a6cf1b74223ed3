#include "items/write/table/parameters.h"

#include "core/chunk.h"
#include "items/statement.h"

bool parameters_check(const Context *settings, Error **error)
{
    g_autoptr(Statement) statement = statement_parse(context_string(settings, "sql"), error);

    return statement != NULL;
}

static PGresult *describe(Db *db, const Statement *statement, Error **error)
{
    g_autoptr(PGresult) prepared = PQprepare(db_conn(db), "", statement->text, 0, NULL);
    g_autoptr(PGresult) described = NULL;

    if (!db_check(db, prepared, error)) {
        if (error && error_is(*error, ERROR_FAILED))
            error_reclassify(error, ERROR_USAGE);
        error_prefix(error, "\"sql\": ");
        return NULL;
    }
    described = PQdescribePrepared(db_conn(db), "");
    if (!db_check(db, described, error))
        return NULL;
    if ((guint)PQnparams(described) == statement->names->len)
        return g_steal_pointer(&described);
    error_raise(error, ERROR_USAGE, "\"sql\": write a parameter as :name, not as $1");
    return NULL;
}

static bool add_slot(const Env *env, const Schema *schema, const char *name, Oid type, json_t *slots,
                     Error **error)
{
    g_autoptr(Error) cause = NULL;
    int field = schema_find(schema, name, &cause);

    if (field < 0 && !error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    /* An input without records may not know its fields. */
    if (field < 0 && !json_object_get(env->values, name) && schema->count > 0) {
        g_autofree char *list = schema_list(schema);

        return error_set(error, ERROR_USAGE,
                         "the SQL uses :%s, which is neither a field (%s) nor a parameter of the job", name,
                         list);
    }
    json_t *slot = slots_add(slots, field < 0 ? NULL : schema->fields[field].name,
                             context_string(env->values, name), type, -1);

    context_set_string(slot, "name", name);
    return true;
}

json_t *parameters_slots(const Env *env, const Schema *schema, Db *db, PGresult **described, Error **error)
{
    g_autoptr(Statement) statement = statement_parse(context_string(env->settings, "sql"), error);
    g_autoptr(PGresult) result = statement ? describe(db, statement, error) : NULL;
    g_autoptr(json_t) slots = json_array();

    if (!result)
        return NULL;
    for (guint i = 0; i < statement->names->len; i++) {
        if (!add_slot(env, schema, statement->names->pdata[i], PQparamtype(result, (int)i), slots, error))
            return NULL;
    }
    if (!slots_resolve(slots, db, error))
        return NULL;
    if (described)
        *described = g_steal_pointer(&result);
    return g_steal_pointer(&slots);
}
