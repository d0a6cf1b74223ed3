#include "repo/outbox.h"

#include "sql/repo.h"

json_t *outbox_take(Repo *repo, int most, int64_t reserve_ms, bool states, Error **error)
{
    g_autoptr(PGresult) rows = repo_query(
        repo, SQL_REPO_OUTBOX_TAKE, DB_ARGS(DB_LONG(most), DB_LONG(reserve_ms), states ? "t" : "f"), error);
    json_t *taken = rows ? json_array() : NULL;

    for (int row = 0; row < PQntuples(rows); row++)
        json_array_append_new(taken, json_pack("{ss ss so so*}", "id", db_text(rows, row, 0), "kind",
                                               db_text(rows, row, 1), "facts",
                                               json_loads(db_text(rows, row, 2), 0, NULL), "state",
                                               json_loads(db_text(rows, row, 3), 0, NULL)));
    return taken;
}

/* As an array in SQL. */
static char *ids_of(const json_t *taken)
{
    GString *ids = g_string_new("{");
    size_t index;
    json_t *entry;

    json_array_foreach (taken, index, entry)
        g_string_append_printf(ids, "%s%s", index ? "," : "", context_string(entry, "id"));
    return g_string_free(g_string_append_c(ids, '}'), FALSE);
}

void outbox_renew(Repo *repo, const json_t *taken, int64_t reserve_ms)
{
    g_autofree char *ids = ids_of(taken);

    PQclear(repo_query(repo, SQL_REPO_OUTBOX_RENEW, DB_ARGS(ids, DB_LONG(reserve_ms)), NULL));
}

bool outbox_delete(Repo *repo, const json_t *taken, Error **error)
{
    g_autofree char *ids = ids_of(taken);
    g_autoptr(PGresult) result = repo_query(repo, SQL_REPO_OUTBOX_DELETE, DB_ARGS(ids), error);

    return result != NULL;
}
