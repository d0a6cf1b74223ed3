#include "repo/overview.h"

#include "sql/overview.h"

json_t *overview_workers(Repo *repo, Error **error)
{
    return repo_ask(repo, "workers", json_object(), error);
}

json_t *overview_load(Repo *repo, Error **error)
{
    return repo_ask(repo, "load_figures", json_object(), error);
}

json_t *overview_jobs(Repo *repo, json_t *names, Error **error)
{
    return repo_ask(repo, "job_figures", json_pack("{sO}", "jobs", names), error);
}

char *overview_request_origin(Repo *repo, const char *request_id, Error **error)
{
    g_autoptr(PGresult) rows = repo_query(repo, SQL_OVERVIEW_REQUEST_ORIGIN, DB_ARGS(request_id), error);

    return rows ? g_strdup(PQntuples(rows) > 0 ? PQgetvalue(rows, 0, 0) : "") : NULL;
}
