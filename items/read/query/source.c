#include "items/read/query/source.h"

#include "core/chunk.h"
#include "items/write/table/target.h"
#include "sql/query.h"

/* A statement that the server cannot make sense of is a fault of the job. */
static bool check_definition(Db *db, const PGresult *result, Error **error)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (db_check(db, result, error))
        return true;
    if (sqlstate && (g_str_has_prefix(sqlstate, "42") || g_str_has_prefix(sqlstate, "0A")))
        error_reclassify(error, ERROR_USAGE);
    error_prefix(error, "cannot read the query: ");
    return false;
}

static bool find_table(QuerySource *source, const char *table, Error **error)
{
    g_autofree char *as_sql = target_sql_name(table);
    g_autoptr(PGresult) found = db_query(source->db, SQL_QUERY_FIND_TABLE, DB_ARGS(as_sql, table), error);

    if (!found)
        return false;
    source->relation = g_strdup(db_text(found, 0, 0));
    return source->relation ||
           error_set(error, ERROR_USAGE, "there is no table \"%s\"; check its name and its schema", table);
}

static bool find_relation(QuerySource *source, Error **error)
{
    const char *table = context_string(source->env->settings, "table");

    if (table)
        return find_table(source, table, error);
    source->statement = statement_parse(context_string(source->env->settings, "sql"), error);
    if (source->statement)
        source->relation = g_strdup_printf("(%s)", source->statement->text);
    return source->statement != NULL;
}

static void add_columns(QuerySource *source, const PGresult *description)
{
    const char *timezone = PQparameterStatus(db_conn(source->db), "TimeZone");
    GString *alias = g_string_new("AS q (");

    source->types = g_new(const ColumnType *, PQnfields(description));
    for (int i = 0; i < PQnfields(description); i++) {
        schema_add(source->columns, PQfname(description, i));
        source->types[i] = column_type(PQftype(description, i), timezone);
        g_string_append_printf(alias, "%sc%d", i ? ", " : "", i);
    }
    source->alias = g_string_free(g_string_append_c(alias, ')'), FALSE);
}

/* The locks that this takes keep the columns as they are until the transaction ends. */
static bool describe(QuerySource *source, Error **error)
{
    g_autofree char *select = g_strdup_printf("SELECT * FROM %s AS q", source->relation);
    g_autoptr(PGresult) prepared = PQprepare(db_conn(source->db), "", select, 0, NULL);

    if (!check_definition(source->db, prepared, error))
        return false;
    g_autoptr(PGresult) description = PQdescribePrepared(db_conn(source->db), "");

    if (!db_check(source->db, description, error))
        return false;
    add_columns(source, description);
    return source->columns->count > 0 || error_set(error, ERROR_USAGE, "the query has no columns");
}

QuerySource *query_source_open(const Env *env, Error **error)
{
    g_autoptr(QuerySource) source = g_new(QuerySource, 1);

    *source = (QuerySource){env, env_connect(env, DB_READING, error), .columns = schema_new()};
    if (!source->db || !db_exec(source->db, SQL_QUERY_BEGIN, error) || !find_relation(source, error) ||
        !describe(source, error))
        return NULL;
    return g_steal_pointer(&source);
}

void query_source_close(QuerySource *source)
{
    if (source->db)
        env_disconnect(source->env, source->db);
    g_clear_pointer(&source->statement, statement_free);
    g_free(source->relation);
    g_free(source->alias);
    schema_free(source->columns);
    g_free(source->types);
    g_free(source);
}

int query_source_key(const QuerySource *source, const char *name, Error **error)
{
    int key = schema_find(source->columns, name, error);

    if (key < 0) {
        error_prefix(error, "the key ");
        error_reclassify(error, ERROR_USAGE);
    }
    return key;
}

bool query_source_bind(const QuerySource *source, const Context *values, DbArgs *args, Error **error)
{
    *args = DB_NO_ARGS;
    if (!source->statement)
        return true;
    *args = (DbArgs){statement_bind(source->statement, values, error), (int)source->statement->names->len};
    return args->values != NULL;
}
