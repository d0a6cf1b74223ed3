#include "repo/overview.h"

#include "sql/overview.h"

static json_t *ask(Repo *repo, const char *routine, json_t *argument, Error **error)
{
    json_t *answer = repo_call(repo, routine, argument, CALL_PLAIN, error);

    if (!answer)
        repo_reset(repo);
    return answer;
}

json_t *overview_workers(Repo *repo, Error **error)
{
    return ask(repo, "workers", json_object(), error);
}

json_t *overview_load(Repo *repo, Error **error)
{
    return ask(repo, "load_figures", json_object(), error);
}

json_t *overview_jobs(Repo *repo, json_t *names, Error **error)
{
    return ask(repo, "job_figures", json_pack("{sO}", "jobs", names), error);
}

char *overview_request_origin(Repo *repo, const char *request_id, Error **error)
{
    g_autoptr(PGresult) rows = repo_query(repo, SQL_OVERVIEW_REQUEST_ORIGIN, DB_ARGS(request_id), error);

    return rows ? g_strdup(PQntuples(rows) > 0 ? PQgetvalue(rows, 0, 0) : "") : NULL;
}
