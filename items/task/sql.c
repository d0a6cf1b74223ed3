/* The `sql` task. */
#include "core/bom.h"
#include "core/value/wire.h"
#include "items/host.h"
#include "items/statement.h"
#include "sql/query.h"

static const Setting SETTINGS[] = {
    {"sql", SETTING_LITERAL, "One or more statements, in which `:name` stands for a parameter of the job."},
    {"file", SETTING_PATH, "Instead of `sql`: a file of such statements."},
    {"transaction", SETTING_BOOL,
     "Whether the statements commit together with the step's completion. Turn it off for those that cannot "
     "run in a transaction, such as VACUUM: each then commits by itself.",
     .fallback = "true"},
    {"idempotent", SETTING_BOOL,
     "Without a transaction: whether the statements may be run again unasked after their worker was lost.",
     .fallback = "false"},
    {"export", SETTING_BOOL,
     "Whether to put the last statement's one row into the job's context. Later steps use each column by its "
     "name, like a parameter.",
     .fallback = "false"},
    {"decide", SETTING_BOOL,
     "Whether the first value of the last statement's one row is the step's exit code.", .fallback = "false"},
    {.members = CONNECTION_SETTINGS},
    {0},
};

/* Procedures and DO blocks need no such check: within a transaction, the server refuses their COMMIT. */
static const char ENDS_TRANSACTION[] =
    "^(begin|start|commit|end|abort|rollback(?!\\s+((work|transaction)\\s+)?to\\b)|"
    "prepare(?!\\s+(?!transaction\\b)\\w))\\b";

/* `compiled` keeps the pattern for all later calls. */
static const Statement *find_statement(const GPtrArray *script, const char *pattern, GRegex **compiled)
{
    if (g_once_init_enter(compiled))
        g_once_init_leave(compiled, g_regex_new(pattern, G_REGEX_CASELESS, G_REGEX_MATCH_DEFAULT, NULL));
    for (guint i = 0; i < script->len; i++) {
        const Statement *statement = script->pdata[i];

        if (g_regex_match(*compiled, statement->text, G_REGEX_MATCH_DEFAULT, NULL))
            return statement;
    }
    return NULL;
}

static GPtrArray *parse_script(const Context *settings, const char *text, Error **error)
{
    static GRegex *compiled;
    g_autoptr(GPtrArray) script = statement_split(text, error);
    const Statement *ending = script && context_bool(settings, "transaction")
                                  ? find_statement(script, ENDS_TRANSACTION, &compiled)
                                  : NULL;

    if (ending)
        error_raise(error, ERROR_USAGE,
                    "\"%.40s\": the statements already run in a transaction, which commits with the step; "
                    "remove this one, or set \"transaction\": false",
                    ending->text);
    else if (script && script->len == 0)
        error_raise(error, ERROR_USAGE, "the SQL holds no statement");
    else
        return g_steal_pointer(&script);
    return NULL;
}

static GPtrArray *load_script(const Context *settings, Error **error)
{
    const char *path = context_string(settings, "file");
    g_autofree char *text = NULL;
    GPtrArray *script = NULL;
    gsize len;

    if (!path)
        return parse_script(settings, context_string(settings, "sql"), error);
    if (!g_file_get_contents(path, &text, &len, error))
        return NULL;
    if (g_utf8_validate_len(text, len, NULL))
        script = parse_script(settings, text + bom_len(text), error);
    else
        error_raise(error, ERROR_USAGE, "the file is not UTF-8; save it in that encoding");
    if (!script)
        error_prefix(error, "%s: ", path);
    return script;
}

static bool sql_check(const Context *settings, Error **error)
{
    const char *sql = context_string(settings, "sql");

    if (!sql == !context_string(settings, "file"))
        return error_set(error, ERROR_USAGE, "give either \"sql\" or \"file\"");
    g_autoptr(GPtrArray) script = sql ? parse_script(settings, sql, error) : NULL;

    return !sql || script;
}

static unsigned sql_traits(const Context *settings)
{
    unsigned exports = context_bool(settings, "export") ? TRAIT_EXPORTS : 0;

    if (context_bool(settings, "transaction"))
        return exports | TRAIT_TRANSACTION;
    return exports | (context_bool(settings, "idempotent") ? 0 : TRAIT_ONCE);
}

static const char *value_of(const PGresult *result, int column)
{
    if (PQftype(result, column) == BOOL_OID && !PQgetisnull(result, 0, column))
        return db_bool(result, 0, column) ? "true" : "false";
    return db_text(result, 0, column);
}

static bool use_last_result(const Env *env, const PGresult *last, TaskResult *result, Error **error)
{
    bool exports = context_bool(env->settings, "export");
    bool decides = context_bool(env->settings, "decide");

    if ((exports || decides) && (PQntuples(last) != 1 || PQnfields(last) == 0))
        return error_set(error, ERROR_FAILED, "to %s, the last statement must give one row, but it gave %d",
                         decides ? "decide" : "export", PQntuples(last));
    const char *code = decides ? value_of(last, 0) : "";

    if (decides && (!code || !*code || strlen(code) >= sizeof result->exit_code))
        return error_set(error, ERROR_FAILED, "the decision must be text of 1 to %zu bytes, but it is %s",
                         sizeof result->exit_code - 1,
                         !code   ? "NULL"
                         : *code ? "longer"
                                 : "empty");
    g_strlcpy(result->exit_code, code, sizeof result->exit_code);
    for (int i = 0; exports && i < PQnfields(last); i++)
        json_object_set_new(env->host->exported, PQfname(last, i), json_text(value_of(last, i)));
    return true;
}

static PGresult *run_statement(const Env *env, Db *db, const Statement *statement, TaskResult *task,
                               Error **error)
{
    static const char *const CHANGES[] = {"INSERT", "UPDATE", "DELETE", "MERGE"};

    if (env_stopping(env)) {
        error_raise(error, ERROR_STOPPED, "stopped");
        return NULL;
    }
    g_autoptr(PGresult) result = statement_run(statement, db, env->values, error);
    ExecStatusType status = PQresultStatus(result);

    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) {
        error_raise(error, ERROR_USAGE,
                    "a task has no STDIN or STDOUT to copy; use a step that reads and writes");
        return NULL;
    }
    for (size_t i = 0; result && i < G_N_ELEMENTS(CHANGES); i++) {
        if (g_str_has_prefix(PQcmdStatus(result), CHANGES[i]))
            task->written += g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    }
    return g_steal_pointer(&result);
}

static bool run_script(const Env *env, Db *db, const GPtrArray *script, TaskResult *result, Error **error)
{
    PGTransactionStatusType before = PQtransactionStatus(db_conn(db));
    g_autoptr(PGresult) last = NULL;

    /* A misspelled parameter in the last statement must show before the first has had its effect. */
    for (guint i = 0; i < script->len; i++) {
        g_autofree const char **bound = statement_bind(script->pdata[i], env->values, error);

        if (!bound)
            return false;
    }
    if (!db_limit_statements(db, error))
        return false;
    for (guint i = 0; i < script->len; i++) {
        PQclear(last);
        last = run_statement(env, db, script->pdata[i], result, error);
        if (!last && script->len > 1)
            error_prefix(error, "statement %u (%.40s): ", i + 1, ((Statement *)script->pdata[i])->text);
        if (!last)
            return false;
    }
    if (PQtransactionStatus(db_conn(db)) != before)
        return error_set(error, ERROR_FAILED, "the SQL leaves a transaction open; end it with COMMIT");
    return use_last_result(env, last, result, error);
}

/* Prepared statements outlast even a rollback, so an earlier run may have left its own on this connection. */
static bool run_shared(const Env *env, const GPtrArray *script, TaskResult *result, Error **error)
{
    static GRegex *compiled;
    Db *db = env_transaction(env);

    return (!find_statement(script, "^prepare\\b", &compiled) || db_exec(db, SQL_QUERY_DEALLOCATE, error)) &&
           run_script(env, db, script, result, error);
}

static bool sql_run(Env *env, TaskResult *result, Error **error)
{
    g_autoptr(GPtrArray) script = load_script(env->settings, error);

    if (!script)
        return false;
    if (context_bool(env->settings, "transaction"))
        return run_shared(env, script, result, error);
    Db *db = env_connect(env, DB_WRITING, error);
    bool ok = db && run_script(env, db, script, result, error);

    /* What has run stays done, so the engine must not take this for a failure that is safe to retry. */
    if (db && !ok && (sql_traits(env->settings) & TRAIT_ONCE) && !env_stopping(env))
        error_reclassify(error, ERROR_FAILED);
    if (db)
        env_disconnect(env, db);
    return ok;
}

const TaskType sql_task = {{"sql", "Runs SQL statements.", SETTINGS, sql_check, sql_traits}, sql_run};
