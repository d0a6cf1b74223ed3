#include "items/write/table/storage.h"

#include "items/write/table/target.h"
#include "sql/table.h"

static json_t *read_with_parts(Db *db, const json_t *names, const char *parts, Error **error)
{
    g_autoptr(PGresult) result = db_query(
        db, SQL_TABLE_STORAGE,
        DB_ARGS(context_string_at(names, 0), context_string_at(names, 1), context_string_at(names, 2), parts),
        error);

    if (PQntuples(result) == 0)
        return result ? json_object() : NULL;
    return json_parse(db_text(result, 0, 0), (size_t)PQgetlength(result, 0, 0), error);
}

json_t *storage_read(Db *db, const char *name, Error **error)
{
    g_autoptr(json_t) names = target_name_readings(name);
    g_autoptr(json_t) alone = read_with_parts(db, names, NULL, error);

    if (!context_bool(alone, "has_parts"))
        return g_steal_pointer(&alone);
    g_autoptr(PGresult) parts = db_query(db, SQL_TABLE_PARTS, DB_ARGS(context_string(alone, "oid")), error);

    return parts ? read_with_parts(db, names, db_text(parts, 0, 0), error) : NULL;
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
