#include "items/write/tables.h"

#include "items/write/table/target.h"
#include "sql/table.h"

static void collect_writers(const Context *write, json_t *writers)
{
    const char *type = context_string(write, "type");
    size_t index;
    json_t *choice;

    if (g_strcmp0(type, "table") == 0)
        json_array_append(writers, (Context *)write);
    if (g_strcmp0(type, "multi") != 0)
        return;
    json_array_foreach (json_object_get(write, "writers"), index, choice)
        collect_writers(json_object_get(choice, "write"), writers);
}

static json_t *read_catalogue(Db *db, const json_t *writers, Error **error)
{
    g_autoptr(json_t) names = json_array();
    size_t index;
    json_t *writer;

    json_array_foreach (writers, index, writer)
        json_array_append_new(names, target_name_readings(context_string(writer, "table")));
    g_autofree char *text = json_format(names);
    g_autoptr(PGresult) result = db_query(db, SQL_TABLE_DESCRIBE, DB_ARGS(text), error);

    return result ? json_parse(db_text(result, 0, 0), (size_t)PQgetlength(result, 0, 0), error) : NULL;
}

static bool find_empty(Db *db, json_t *tables, Error **error)
{
    g_autoptr(GString) query = g_string_new("SELECT ");
    g_autoptr(Error) cause = NULL;
    size_t index;
    json_t *table;

    json_array_foreach (tables, index, table) {
        g_string_append(query, index > 0 ? ", " : "");
        if (context_bool(table, "readable"))
            g_string_append_printf(query, "NOT EXISTS (SELECT FROM %s)", context_string(table, "table"));
        else
            g_string_append(query, "false");
        json_object_del(table, "readable");
    }
    g_autoptr(PGresult) result = db_query(db, query->str, DB_NO_ARGS, &cause);

    /* A view may take rows and yet fail to show them. */
    if (!result && !error_is(cause, ERROR_FAILED))
        return error_pass(error, &cause);
    json_array_foreach (tables, index, table)
        context_set_bool(table, "empty", result && db_bool(result, 0, (int)index));
    return true;
}

json_t *tables_describe(const Host *host, const Context *write, Error **error)
{
    g_autoptr(json_t) writers = json_array();
    size_t index;
    json_t *writer;

    collect_writers(write, writers);
    if (json_array_size(writers) == 0)
        return json_array();
    g_autoptr(json_t) tables = read_catalogue(host->transaction, writers, error);

    if (!tables || !find_empty(host->transaction, tables, error))
        return NULL;
    json_array_foreach (writers, index, writer) {
        json_t *table = json_array_get(tables, index);

        context_set_string(table, "mode", context_string(writer, "mode"));
        context_set_bool(table, "drained", context_bool(writer, "drained"));
    }
    return g_steal_pointer(&tables);
}

static Context *without_permissions(const Context *write)
{
    Context *copy = json_deep_copy(write);
    g_autoptr(json_t) writers = json_array();
    size_t index;
    json_t *writer;

    collect_writers(copy, writers);
    json_array_foreach (writers, index, writer) {
        json_object_del(writer, "max_delete");
        json_object_del(writer, "allow_empty");
        json_object_del(writer, "cascade");
    }
    return copy;
}

bool tables_write_alike(const Context *write, const Context *other)
{
    g_autoptr(Context) left = without_permissions(write);
    g_autoptr(Context) right = without_permissions(other);

    return json_equal(left, right);
}
