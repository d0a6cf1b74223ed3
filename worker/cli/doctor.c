/* `doctor`: looks at the database, the broker and the job files, and changes nothing. */
#include "sql/doctor.h"
#include "items/host.h"
#include "messaging/kafka_config.h"
#include "worker/catalog.h"
#include "worker/cli/report.h"
#include "worker/cli/table.h"

#define OK "ok"
#define SKIPPED "skipped"
#define WARNING "warning"
#define FAILED "failed"

G_GNUC_PRINTF(4, 5)
static void note(json_t *findings, const char *check, const char *result, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *detail = g_strdup_vprintf(format, args);
    va_end(args);
    json_array_append_new(
        findings, json_pack("{ss ss so}", "check", check, "result", result, "detail", json_text(detail)));
}

static bool examine_server(Db *db, int slots, json_t *findings, Error **error)
{
    const PGconn *conn = db_conn(db);
    g_autoptr(PGresult) server = db_query(db, SQL_DOCTOR_SERVER, DB_ARGS(PQhost(conn), PQport(conn)), error);
    g_autoptr(PGresult) traps =
        server ? db_query(db, SQL_DOCTOR_TRAPS, DB_ARGS(DB_LONG(slots)), error) : NULL;

    if (!traps)
        return false;
    note(findings, "database", OK, "%s, PostgreSQL %s", db_text(server, 0, 0), db_text(server, 0, 1));
    if (db_long(server, 0, 2) != PQbackendPID(conn))
        note(findings, "database", OK, "a pooler stands in between, and shares no session among its clients");
    for (int row = 0; row < PQntuples(traps); row++)
        note(findings, "database", db_bool(traps, row, 0) ? FAILED : WARNING, "%s", db_text(traps, row, 1));
    return true;
}

static void examine_repository(const Config *config, Repo *repo, json_t *findings)
{
    g_autoptr(Error) cause = NULL;
    int version = -1;

    if (migrate(repo, MIGRATE_NEVER, &version, &cause))
        note(findings, "repository", OK, "schema \"%s\", table prefix \"%s\", version %d",
             config->repo.schema, config->given.table_prefix, version);
    else if (version < 0 || config->migrate == MIGRATE_NEVER)
        note(findings, "repository", FAILED, "%s", cause->message);
    else
        note(findings, "repository", OK, "schema \"%s\" is %s on first use, at version %d",
             config->repo.schema, version ? "upgraded" : "created", migrate_latest());
}

static bool examine_privileges(Repo *repo, json_t *findings, Error **error)
{
    const RepoSettings *settings = repo_settings(repo);
    g_autoptr(PGresult) result =
        repo_query(repo, SQL_DOCTOR_PRIVILEGES, DB_ARGS(settings->schema, settings->table_prefix), error);

    if (result && db_text(result, 0, 0))
        note(findings, "privileges", FAILED, "the role needs: %s", db_text(result, 0, 0));
    else if (result)
        note(findings, "privileges", OK, "the role can use the repository");
    return result != NULL;
}

static void examine_database(const Config *config, json_t *findings)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(Repo) repo = repo_new(&config->repo);
    Db *db = config_need_database(config, &cause) ? repo_db(repo, &cause) : NULL;

    if (!db || !examine_server(db, config->slots, findings, &cause)) {
        note(findings, "database", FAILED, "%s", cause->message);
        return;
    }
    examine_repository(config, repo, findings);
    if (!examine_privileges(repo, findings, &cause))
        note(findings, "database", FAILED, "%s", cause->message);
}

static bool examine_topics(const Bus *bus, json_t *findings, Error **error)
{
    g_autoptr(KafkaConsumer) consumer = kafka_consumer_open(bus->kafka, error);

    for (const char *const *topic = bus->topics; consumer && *topic; topic++) {
        g_autoptr(Error) cause = NULL;
        g_autoptr(GArray) partitions = kafka_ranges(consumer, *topic, &cause);

        if (!partitions && !error_is(cause, ERROR_NOT_FOUND))
            return error_pass(error, &cause);
        if (topic == bus->topics)
            note(findings, "broker", OK, "it answers librdkafka %s", rd_kafka_version_str());
        if (partitions)
            note(findings, "topic", OK, "%s, partitions: %u", *topic, partitions->len);
        else
            note(findings, "topic", WARNING, "%s is missing; a worker creates it if the broker allows",
                 *topic);
    }
    return consumer != NULL;
}

static void examine_broker(const Config *config, json_t *findings)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(Bus) bus = config_bus(config, &cause);
    g_autoptr(rd_kafka_conf_t) conf =
        bus ? kafka_config_new(bus->kafka, (KafkaProperty[]){{0}}, &cause) : NULL;

    if (conf && kafka_config_trap(conf))
        note(findings, "broker", WARNING, "%s", kafka_config_trap(conf));
    if (!conf || !examine_topics(bus, findings, &cause))
        note(findings, "broker", bus ? FAILED : SKIPPED, "%s", cause->message);
}

/* Adds the connections that an item names, each with whether anything writes to it. */
static void add_connections(json_t *writes_by_name, const Context *item, bool writes)
{
    const char *name = context_string(item, "connection");
    size_t index;
    json_t *branch;

    if (name)
        json_object_set_new(writes_by_name, name, json_boolean(writes || context_bool(writes_by_name, name)));
    json_array_foreach (json_object_get(item, "writers"), index, branch)
        add_connections(writes_by_name, json_object_get(branch, "write"), true);
}

static void add_job_connections(json_t *writes_by_name, const Job *job)
{
    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];
        size_t index;
        json_t *processor;

        add_connections(writes_by_name, step_item(step, "read"), false);
        json_array_foreach (json_object_get(step->settings, "process"), index, processor)
            add_connections(writes_by_name, processor, false);
        add_connections(writes_by_name, step_item(step, "write"), true);
        add_connections(writes_by_name, step_item(step, "task"), true);
    }
}

static void examine_connection(const char *name, DbUse use, json_t *findings)
{
    if (strstr(name, "${")) {
        note(findings, "connection", SKIPPED, "\"%s\" is known only when its job runs", name);
        return;
    }
    g_autoptr(Error) cause = NULL;
    g_autoptr(Db) db = connection_open(name, use, &cause);

    if (db)
        note(findings, "connection", OK, "\"%s\" is database %s on %s:%s", name, PQdb(db_conn(db)),
             PQhost(db_conn(db)), PQport(db_conn(db)));
    else
        note(findings, "connection", FAILED, "%s", cause->message);
}

static void examine_jobs(const Config *config, json_t *findings)
{
    g_autoptr(Error) cause = NULL;
    g_autoptr(Catalog) catalog = catalog_open(config->given.jobs, false, &cause);

    if (!catalog) {
        note(findings, "jobs", SKIPPED, "%s", cause->message);
        return;
    }
    g_autoptr(GPtrArray) jobs = catalog_jobs(catalog);
    g_autoptr(GPtrArray) problems = catalog_problems(catalog);
    g_autoptr(json_t) connections = json_object();
    const char *name;
    json_t *writes;

    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(Job) job = catalog_find(catalog, ((const Job *)jobs->pdata[i])->name, &cause);

        if (job) {
            note(findings, "job", OK, "%s, in %s", job->name, job->file);
            add_job_connections(connections, job);
        } else {
            note(findings, "job", FAILED, "%s", cause->message);
        }
        g_clear_error(&cause);
    }
    for (guint i = 0; i < problems->len; i++)
        note(findings, "job", FAILED, "%s", (const char *)problems->pdata[i]);
    if (jobs->len + problems->len == 0)
        note(findings, "jobs", WARNING, "\"%s\" holds no job file", config->given.jobs);
    json_object_foreach (connections, name, writes)
        examine_connection(name, json_is_true(writes) ? DB_WRITING : DB_READING, findings);
}

static ExitStatus doctor(const Invocation *invocation, Error **error G_GNUC_UNUSED)
{
    g_autoptr(json_t) findings = json_array();
    g_autoptr(Table) table = table_new("CHECK|RESULT|DETAIL");
    bool healthy = true;
    size_t index;
    json_t *finding;

    examine_database(invocation->config, findings);
    examine_broker(invocation->config, findings);
    examine_jobs(invocation->config, findings);
    json_array_foreach (findings, index, finding) {
        healthy = healthy && strcmp(context_string(finding, "result"), FAILED) != 0;
        table_add(table, "%s", context_string(finding, "check"));
        table_add(table, "%s", context_string(finding, "result"));
        table_add(table, "%s", context_string(finding, "detail"));
    }
    g_autoptr(json_t) result = json_pack("{sb sO}", "healthy", healthy, "checks", findings);

    if (invocation->json)
        print_json(result);
    else
        table_print(table);
    return healthy ? EXIT_COMPLETED : EXIT_FAILED;
}

const Command doctor_command = {
    "doctor", "", "Check the database, the broker and the job files, and change nothing.", 0, 0, NULL, doctor,
};
