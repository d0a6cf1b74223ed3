#include "repo/backend.h"

#include "sql/session.h"

void backend_free(void *backend)
{
    g_free(((Backend *)backend)->conninfo);
    g_free(backend);
}

bool backend_blocker(const Backend *backend, char **reason, Error **error)
{
    g_autoptr(Db) db = db_open_for(backend->conninfo, backend->use, error);
    g_autoptr(PGresult) row =
        db ? db_query(db, SQL_SESSION_BLOCKERS, DB_ARGS(DB_LONG(backend->pid)), error) : NULL;

    *reason = PQntuples(row) > 0 ? g_strdup(db_text(row, 0, 0)) : NULL;
    return row != NULL;
}
