#include "repo/repo.h"

#include "sql/repo.h"

struct Repo {
    const RepoSettings *settings;
    Db *db;
};

Repo *repo_new(const RepoSettings *settings)
{
    Repo *repo = g_new0(Repo, 1);

    repo->settings = settings;
    return repo;
}

void repo_disconnect(Repo *repo)
{
    g_clear_pointer(&repo->db, db_close);
}

void repo_free(Repo *repo)
{
    repo_disconnect(repo);
    g_free(repo);
}

const RepoSettings *repo_settings(const Repo *repo)
{
    return repo->settings;
}

Db *repo_db(Repo *repo, Error **error)
{
    if (!repo->db)
        repo->db = db_open(repo->settings->conninfo, error);
    return repo->db;
}

void repo_reset(Repo *repo)
{
    if (repo->db && !db_reset(repo->db))
        repo_disconnect(repo);
}

char *repo_sql(const RepoSettings *settings, const char *sql)
{
    GString *text = g_string_new(NULL);

    for (const char *at = sql; *at;) {
        size_t word = strspn(at, G_CSET_a_2_z G_CSET_DIGITS "_");

        if (word == strlen("tranche") && g_str_has_prefix(at, "tranche")) {
            g_string_append_printf(text, "\"%s\"", settings->schema);
        } else if (strncmp(at, "batch_", strlen("batch_")) == 0) {
            g_string_append(text, settings->table_prefix);
            word = strlen("batch_");
        } else {
            word = MAX(word, 1);
            g_string_append_len(text, at, (gssize)word);
        }
        at += word;
    }
    return g_string_free(text, FALSE);
}

PGresult *repo_query(Repo *repo, const char *sql, DbArgs args, Error **error)
{
    g_autofree char *statement = repo_sql(repo->settings, sql);
    PGresult *result = repo_db(repo, error) ? db_query(repo->db, statement, args, error) : NULL;

    if (!result)
        repo_reset(repo);
    return result;
}

/* The server is asked, since iconv knows many of its encodings by other names, or with other characters. */
bool repo_can_hold(Repo *repo, const char *text, bool *can, Error **error)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(PGresult) echo =
        g_str_is_ascii(text) ? NULL : repo_query(repo, SQL_REPO_ECHO, DB_ARGS(text), &cause);

    *can = !cause;
    return *can || g_str_has_suffix(cause->message, "(SQLSTATE 22P05)") || error_pass(error, &cause);
}

/* The one row that some statements give. After an error the server runs none of the later ones. */
static json_t *run_for_answer(Db *db, const char *statements, Error **error)
{
    g_autoptr(json_t) answer = NULL;
    bool succeeded = PQsendQuery(db_conn(db), statements) || db_check(db, NULL, error);

    for (PGresult *result; (result = PQgetResult(db_conn(db))); PQclear(result)) {
        succeeded = succeeded && db_check(db, result, error);
        if (succeeded && PQntuples(result) == 1)
            answer = json_loads(PQgetvalue(result, 0, 0), 0, NULL);
    }
    if (succeeded && !answer)
        error_raise(error, ERROR_FAILED, "the repository's answer cannot be read");
    return succeeded ? g_steal_pointer(&answer) : NULL;
}

json_t *repo_call(Repo *repo, const char *name, json_t *argument, CallMode mode, Error **error)
{
    g_autoptr(json_t) owned = argument;
    g_autofree char *text = json_format(owned);

    g_assert(text);
    if (!repo_db(repo, error))
        return NULL;
    char *literal = PQescapeLiteral(db_conn(repo->db), text, strlen(text));

    /* A chunk's rejects can be megabytes, so each copy goes as soon as there is the next. */
    g_clear_pointer(&text, g_free);
    g_autofree char *statements =
        g_strconcat(mode == CALL_BEGIN ? "BEGIN; SET CONSTRAINTS ALL IMMEDIATE; " : "", "SELECT \"",
                    repo->settings->schema, "\".tranche_", name, "(", literal, ")",
                    mode == CALL_COMMIT ? "; COMMIT" : "", NULL);

    PQfreemem(literal);
    return run_for_answer(repo->db, statements, error);
}

json_t *repo_ask(Repo *repo, const char *name, json_t *argument, Error **error)
{
    json_t *answer = repo_call(repo, name, argument, CALL_PLAIN, error);

    if (!answer)
        repo_reset(repo);
    return answer;
}
