#include "repo/history.h"

#include "sql/repo.h"

GArray *history_executions(Repo *repo, const HistoryFilter *filter, Error **error)
{
    g_autoptr(PGresult) rows = repo_query(repo, SQL_REPO_HISTORY,
                                          DB_ARGS(filter->job, DB_LONG(filter->most),
                                                  DB_LONG(filter->before_id ? filter->before_id : INT64_MAX),
                                                  filter->running ? "t" : "f", filter->status),
                                          error);
    GArray *ids = rows ? g_array_new(FALSE, FALSE, sizeof(int64_t)) : NULL;

    for (int row = 0; row < PQntuples(rows); row++) {
        int64_t id = db_long(rows, row, 0);

        g_array_append_val(ids, id);
    }
    return ids;
}

json_t *history_files(Repo *repo, const char *job, const char *name, int64_t most, Error **error)
{
    g_autoptr(PGresult) rows = repo_query(repo, SQL_REPO_FILES, DB_ARGS(job, name, DB_LONG(most)), error);
    json_t *files = rows ? json_array() : NULL;

    for (int row = 0; row < PQntuples(rows); row++)
        json_array_append_new(files, json_loads(db_text(rows, row, 0), 0, NULL));
    return files;
}

static void visit_row(const PGresult *row, void (*visit)(const StoredReject *, void *), void *data)
{
    StoredReject reject = {db_text(row, 0, 0), db_long(row, 0, 1), db_text(row, 0, 2), db_text(row, 0, 3),
                           db_text(row, 0, 4), db_text(row, 0, 5), db_text(row, 0, 6)};
    const char *escaped = db_text(row, 0, 7);
    unsigned char *raw = escaped ? PQunescapeBytea((const unsigned char *)escaped, &reject.raw_len) : NULL;

    reject.raw = (const char *)raw;
    visit(&reject, data);
    PQfreemem(raw);
}

static bool visit_rejects(Repo *repo, DbArgs args, void (*visit)(const StoredReject *, void *), void *data,
                          Error **error)
{
    g_autofree char *sql = repo_sql(repo_settings(repo), SQL_REPO_REJECTS);
    Db *db = repo_db(repo, error);

    if (!db)
        return false;
    bool succeeded = (PQsendQueryParams(db_conn(db), sql, args.count, NULL, args.values, NULL, NULL, 0) &&
                      PQsetSingleRowMode(db_conn(db))) ||
                     db_check(db, NULL, error);

    for (PGresult *row; (row = PQgetResult(db_conn(db))); PQclear(row)) {
        succeeded = succeeded && db_check(db, row, error);
        if (succeeded && PQntuples(row) == 1)
            visit_row(row, visit, data);
    }
    repo_reset(repo);
    return succeeded;
}

bool history_rejects(Repo *repo, int64_t execution_id, const char *step,
                     void (*visit)(const StoredReject *reject, void *data), void *data, Error **error)
{
    return visit_rejects(repo, DB_ARGS(DB_LONG(execution_id), step, NULL, NULL), visit, data, error);
}

static void add_to_page(const StoredReject *reject, void *page)
{
    json_array_append_new(page, stored_reject_to_json(reject));
}

json_t *history_reject_page(Repo *repo, int64_t execution_id, int64_t offset, int64_t most, Error **error)
{
    g_autoptr(json_t) page = json_array();
    DbArgs args = DB_ARGS(DB_LONG(execution_id), NULL, DB_LONG(offset), DB_LONG(most));

    return visit_rejects(repo, args, add_to_page, page, error) ? g_steal_pointer(&page) : NULL;
}

json_t *history_reject_groups(Repo *repo, int64_t execution_id, const char *step, Error **error)
{
    g_autoptr(PGresult) rows =
        repo_query(repo, SQL_REPO_REJECT_GROUPS, DB_ARGS(DB_LONG(execution_id), step), error);
    json_t *groups = rows ? json_array() : NULL;

    for (int row = 0; row < PQntuples(rows); row++)
        json_array_append_new(
            groups, json_pack("{sI ss ss? ss? ss sI ss}", "count", (json_int_t)db_long(rows, row, 0), "kind",
                              db_text(rows, row, 1), "sqlstate", db_text(rows, row, 2), "column",
                              db_text(rows, row, 3), "source", db_text(rows, row, 4), "line",
                              (json_int_t)db_long(rows, row, 5), "reason", db_text(rows, row, 6)));
    return groups;
}

json_t *history_reject_headers(Repo *repo, int64_t execution_id, Error **error)
{
    g_autoptr(PGresult) rows =
        repo_query(repo, SQL_REPO_REJECT_HEADERS, DB_ARGS(DB_LONG(execution_id)), error);
    json_t *headers = rows ? json_object() : NULL;

    for (int row = 0; row < PQntuples(rows); row++)
        json_object_set_new(
            headers, db_text(rows, row, 0),
            json_pack("{ss ss*}", "text", PQgetvalue(rows, row, 1), "encoding", db_text(rows, row, 2)));
    return headers;
}

json_t *stored_reject_to_json(const StoredReject *reject)
{
    g_autofree char *raw = reject->raw ? g_utf8_make_valid(reject->raw, (gssize)reject->raw_len) : NULL;

    return json_pack("{ss sI ss? ss ss? ss ss? ss}", "source", reject->source, "line",
                     (json_int_t)reject->line, "column", reject->column, "reason", reject->reason, "raw", raw,
                     "kind", reject->kind, "sqlstate", reject->sqlstate, "step", reject->step);
}
