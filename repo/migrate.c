#include "repo/migrate.h"

#include "sql/migrations.h"
#include "sql/repo.h"
#include "sql/routines.h"
#include "sql/spring.h"

typedef struct {
    int version;
    bool springs, schema_exists;
} Survey;

int migrate_latest(void)
{
    return (int)g_strv_length((char **)SQL_MIGRATIONS);
}

static bool check_version(const RepoSettings *settings, const PGresult *row, int *version, Error **error)
{
    *version = (int)db_long(row, 0, 0);
    if (*version > migrate_latest())
        return error_set(error, ERROR_FAILED,
                         "the repository in schema \"%s\" has version %d, and this program knows only %d; "
                         "upgrade Tranche",
                         settings->schema, *version, migrate_latest());
    return g_strcmp0(db_text(row, 0, 1), settings->table_prefix) == 0 ||
           error_set(
               error, ERROR_USAGE,
               "the repository in schema \"%s\" has the table prefix \"%s\"; set TRANCHE_TABLE_PREFIX to "
               "that, or name another schema",
               settings->schema, db_text(row, 0, 1));
}

static bool survey(Repo *repo, Survey *found, Error **error)
{
    const RepoSettings *settings = repo_settings(repo);
    g_autoptr(PGresult) tables =
        repo_query(repo, SQL_REPO_SURVEY, DB_ARGS(settings->schema, settings->table_prefix), error);

    if (!tables)
        return false;
    *found = (Survey){0, db_bool(tables, 0, 1), db_bool(tables, 0, 3)};
    if (db_bool(tables, 0, 2))
        return error_set(
            error, ERROR_USAGE,
            "schema \"%s\" holds the tables of Spring Batch 4 or older; run Spring's migration to 5, "
            "or name another schema",
            settings->schema);
    if (db_bool(tables, 0, 0)) {
        g_autoptr(PGresult) row = repo_query(repo, SQL_REPO_VERSION, DB_NO_ARGS, error);

        return row && check_version(settings, row, &found->version, error);
    }
    const char *elsewhere = db_text(tables, 0, 4);

    return !elsewhere || settings->schema_named ||
           error_set(error, ERROR_USAGE,
                     "schema \"%s\" holds Spring Batch's tables; set TRANCHE_SCHEMA=%s to share them, or "
                     "TRANCHE_SCHEMA=%s to keep a repository apart",
                     elsewhere, elsewhere, settings->schema);
}

static bool run_script(Repo *repo, const char *script, Error **error)
{
    g_autofree char *sql = repo_sql(repo_settings(repo), script);
    Db *db = repo_db(repo, error);

    return db && db_exec(db, sql, error);
}

static bool install_routines(Repo *repo, Error **error)
{
    g_autofree char *joined = g_strjoinv("\n", (char **)SQL_ROUTINES);

    return run_script(repo, joined, error);
}

/* A process of the earlier version would misread what the new routines answer. */
static bool check_unused(Repo *repo, Error **error)
{
    g_autoptr(PGresult) living = repo_query(repo, SQL_REPO_LIVING, DB_NO_ARGS, error);

    return living && (!db_text(living, 0, 0) ||
                      error_set(error, ERROR_FAILED,
                                "it needs an upgrade, and %s still uses it; stop the workers and runs of the "
                                "earlier version first",
                                db_text(living, 0, 0)));
}

/* In a transaction that holds the lock. */
static bool upgrade(Repo *repo, Error **error)
{
    Survey found;

    if (!survey(repo, &found, error))
        return false;
    if (found.version == migrate_latest())
        return true;
    /* Routines find each other by it, and the server their types as it creates them. */
    if (!run_script(repo, "SET LOCAL search_path = tranche, pg_temp", error))
        return false;
    if (found.version > 0 && !check_unused(repo, error))
        return false;
    if (!found.schema_exists && !run_script(repo, "CREATE SCHEMA tranche", error))
        return false;
    if (!found.springs &&
        !(run_script(repo, SQL_SPRING_TABLES, error) && run_script(repo, SQL_SPRING_INDEXES, error)))
        return false;
    for (int version = found.version + 1; version <= migrate_latest(); version++) {
        if (!run_script(repo, SQL_MIGRATIONS[version - 1], error))
            return false;
        g_autoptr(PGresult) added = repo_query(
            repo, SQL_REPO_ADD_VERSION, DB_ARGS(DB_LONG(version), repo_settings(repo)->table_prefix), error);

        if (!added)
            return false;
    }
    return run_script(repo, SQL_SPRING_IDENTITY, error) && install_routines(repo, error);
}

static bool upgrade_alone(Repo *repo, Error **error)
{
    /* A process that freezes in here must not keep the others from starting. Taking a lock on a table makes
     * the session look again at a catalogue that may have changed while it waited. */
    if (run_script(repo,
                   "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'; "
                   "SELECT pg_advisory_xact_lock(hashtextextended('tranche migration', 0)); "
                   "SELECT FROM pg_namespace LIMIT 0",
                   error) &&
        upgrade(repo, error) && db_commit(repo_db(repo, NULL), error))
        return true;
    repo_reset(repo);
    error_prefix(error, "cannot set up the repository in schema \"%s\": ", repo_settings(repo)->schema);
    return false;
}

/* A concurrent build that was interrupted leaves an invalid index behind, which is dropped first. */
static bool index_concurrently(Repo *repo, Error **error)
{
    static const char CREATE[] = "CREATE INDEX IF NOT EXISTS ";
    g_auto(GStrv) lines = g_strsplit(SQL_SPRING_INDEXES, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(*line, CREATE))
            continue;
        const char *rest = *line + strlen(CREATE);
        g_autofree char *name = g_strndup(rest, strcspn(rest, " "));
        g_autofree char *probe = g_strdup_printf(
            "SELECT FROM pg_index WHERE indexrelid = to_regclass('tranche.%s') AND NOT indisvalid", name);
        g_autofree char *drop = g_strconcat("DROP INDEX CONCURRENTLY tranche.", name, NULL);
        g_autofree char *create = g_strconcat("CREATE INDEX CONCURRENTLY IF NOT EXISTS ", rest, NULL);
        g_autoptr(PGresult) invalid = repo_query(repo, probe, DB_NO_ARGS, error);

        if (!invalid || (PQntuples(invalid) > 0 && !run_script(repo, drop, error)) ||
            !run_script(repo, create, error))
            return false;
    }
    return true;
}

/* Nearly always so, and it takes a new connection far less time than a survey. */
static bool is_up_to_date(Repo *repo)
{
    g_autoptr(PGresult) row = repo_query(repo, SQL_REPO_VERSION, DB_NO_ARGS, NULL);
    int version = 0;

    return PQntuples(row) == 1 && check_version(repo_settings(repo), row, &version, NULL) &&
           version == migrate_latest();
}

bool migrate(Repo *repo, MigrateMode mode, int *before, Error **error)
{
    Survey found = {migrate_latest()};

    if (!repo_db(repo, error) ||
        ((mode == MIGRATE_EXPLICIT || !is_up_to_date(repo)) && !survey(repo, &found, error)))
        return false;
    if (before)
        *before = found.version;
    if (found.version < migrate_latest()) {
        if (mode == MIGRATE_NEVER)
            return error_set(
                error, ERROR_FAILED,
                "the repository in schema \"%s\" has version %d and needs %d; run `tranche migrate`",
                repo_settings(repo)->schema, found.version, migrate_latest());
        if (!upgrade_alone(repo, error))
            return false;
    }
    return mode != MIGRATE_EXPLICIT || !found.springs ||
           (index_concurrently(repo, error) && run_script(repo, SQL_SPRING_IDENTITY, error));
}
