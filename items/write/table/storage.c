#include "items/write/table/storage.h"

#include "items/write/table/target.h"
#include "sql/table.h"

json_t *storage_read(Db *db, const char *name, Error **error)
{
    g_autoptr(PGresult) result = target_query(db, SQL_TABLE_STORAGE, name, error);

    if (PQntuples(result) == 0)
        return result ? json_object() : NULL;
    return json_parse(db_text(result, 0, 0), (size_t)PQgetlength(result, 0, 0), error);
}

static bool same(const json_t *was, const json_t *now, const char *key)
{
    return json_equal(json_object_get(was, key), json_object_get(now, key));
}

bool storage_exists(const json_t *storage)
{
    return json_object_size(storage) > 0;
}

bool storage_same_database(const json_t *was, const json_t *now)
{
    return same(was, now, "database");
}

bool storage_same_table(const json_t *was, const json_t *now)
{
    return same(was, now, "table") || (storage_same_database(was, now) && same(was, now, "oid"));
}

bool storage_replaced(const json_t *was, const json_t *now)
{
    const char *file;
    json_t *table;

    json_object_foreach (json_object_get(was, "files"), file, table) {
        if (!json_equal(table, json_object_get(json_object_get(now, "files"), file)))
            return true;
    }
    return !storage_same_database(was, now) || !same(was, now, "oid");
}

bool storage_crashed(const json_t *was, const json_t *now)
{
    return context_string(was, "recovered") && context_string(now, "recovered") &&
           !same(was, now, "recovered");
}
