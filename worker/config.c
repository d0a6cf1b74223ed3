#include "worker/config.h"

#include "core/duration.h"
#include "items/plugin.h"
#include "repo/memory/memory.h"

#include <unistd.h>

#define SLOTS_MAX 256
#define LEASE_LEAST_MS 1000
#define RETENTION_LEAST_MS 1000
#define AT(member) offsetof(ConfigTexts, member)

const ConfigOption CONFIG_OPTIONS[] = {
    {"db", AT(db), "CONNINFO", NULL,
     "The database, as a libpq string. The PG* variables and .pgpass work too."},
    {"repo", AT(repo), "postgres|memory", "postgres",
     "Where executions are kept. With memory, which serves run, import and export, nothing is remembered."},
    {"schema", AT(schema), "NAME", "tranche", "The schema of the job repository."},
    {"table-prefix", AT(table_prefix), "PREFIX", "BATCH_", "The prefix of Spring Batch's tables."},
    {"migrate", AT(migrate), "auto|never", "auto",
     "Whether the repository is created and upgraded on first use."},
    {"brokers", AT(brokers), "HOST:PORT,...", NULL, "Kafka's bootstrap servers."},
    {"kafka-config", AT(kafka_config), "FILE", NULL,
     "librdkafka properties, as for kcat -F: TLS, SASL and the rest."},
    {"topic-prefix", AT(topic_prefix), "PREFIX", "tranche",
     "What the names of the topics and the group start with."},
    {"jobs", AT(jobs), "DIR", "jobs", "The folder of job files."},
    {"plugins", AT(plugins), "FILE:...", NULL,
     "Shared objects that add readers, processors, writers and tasks."},
    {"data", AT(data), "DIR", NULL,
     "The folder under which a worker lets requests name paths. Without it they may name none."},
    {"buckets", AT(buckets), "s3://BUCKET/PREFIX,...", NULL,
     "The buckets, or folders in them, under which a worker lets requests name objects. Without it they may "
     "name none."},
    {"slots", AT(slots), "N", NULL,
     "How many steps the process runs at once. By default one a core, from 2 to 4."},
    {"lease", AT(lease), "DURATION", "10s", "How long a silent process keeps its work."},
    {"patience", AT(patience), "DURATION", "60s",
     "How long a run in the foreground waits for a server that went away."},
    {"http", AT(http), "[HOST:]PORT", NULL,
     "Where a worker serves the API, the console and the metrics. A port alone means 127.0.0.1."},
    {"http-token", AT(http_token), "TOKEN", NULL,
     "What HTTP requests must send as a bearer token; needed beyond loopback. Prefer the variable, since "
     "other users can see flags."},
    {"http-hosts", AT(http_hosts), "NAME,...", NULL,
     "Names under which the worker may be called, besides localhost, its host's name and addresses. A * "
     "matches any text."},
    {"retention", AT(retention), "DURATION", NULL,
     "How long a worker keeps the history of instances that completed or were abandoned, such as 30d. By "
     "default, for ever."},
    {"log", AT(log), "text|json", "text", "The form of the lines on stderr."},
    {"sweep", AT(sweep), "on|off", "on",
     "With off, a worker acts only on messages and makes up for no loss. For diagnosis."},
    {0},
};

static char **text_of_option(Config *config, const ConfigOption *option)
{
    return &G_STRUCT_MEMBER(char *, &config->given, option->offset);
}

char *config_variable(const ConfigOption *option)
{
    g_autofree char *name = g_strconcat("tranche-", option->flag, NULL);

    return g_strdelimit(g_ascii_strup(name, -1), "-", '_');
}

char *config_help(const ConfigOption *option)
{
    g_autofree char *variable = config_variable(option);

    return g_strdup_printf("%s [%s%s%s]", option->help, variable, option->fallback ? ", default " : "",
                           option->fallback ? option->fallback : "");
}

static bool check(const char *flag, const char *text, const char *pattern, const char *expected,
                  Error **error)
{
    return g_regex_match_simple(pattern, text, G_REGEX_ANCHORED | G_REGEX_DOLLAR_ENDONLY, 0) ||
           error_set(error, ERROR_USAGE, "--%s: \"%s\" is not %s", flag, text, expected);
}

static bool parse_duration(const char *flag, const char *text, int64_t least_ms, int64_t *ms, Error **error)
{
    return (duration_parse(text, ms, NULL) && *ms >= least_ms) ||
           error_set(error, ERROR_USAGE, "--%s: \"%s\" is not a duration of at least %gs, such as 10s or 2m",
                     flag, text, (double)least_ms / 1000);
}

static bool parse_slots(Config *config, Error **error)
{
    guint64 slots = CLAMP(g_get_num_processors(), 2, 4);

    if (config->given.slots &&
        !g_ascii_string_to_unsigned(config->given.slots, 10, 1, SLOTS_MAX, &slots, NULL))
        return error_set(error, ERROR_USAGE, "--slots: \"%s\" is not a number from 1 to %d",
                         config->given.slots, SLOTS_MAX);
    config->slots = (int)slots;
    return true;
}

static bool libpq_is_configured(void)
{
    static const char *const variables[] = {"PGHOST",     "PGHOSTADDR", "PGPORT",
                                            "PGDATABASE", "PGSERVICE",  "PGUSER"};

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        if (g_getenv(variables[i]))
            return true;
    }
    return false;
}

bool config_resolve(Config *config, Error **error)
{
    ConfigTexts *given = &config->given;
    bool schema_named = false;

    for (const ConfigOption *option = CONFIG_OPTIONS; option->flag; option++) {
        g_autofree char *variable = config_variable(option);
        const char *value = g_getenv(variable);
        char **text = text_of_option(config, option);

        if (!*text && value && *value)
            *text = g_strdup(value);
        schema_named |= text == &given->schema && *text;
        if (!*text)
            *text = g_strdup(option->fallback);
    }
    config->repo =
        (RepoSettings){given->db, given->schema, schema_named, g_ascii_strdown(given->table_prefix, -1)};
    if (!given->db && libpq_is_configured())
        config->repo.conninfo = "";
    config->kafka = (KafkaSettings){given->brokers, given->kafka_config};
    config->migrate = strcmp(given->migrate, "never") == 0 ? MIGRATE_NEVER : MIGRATE_AUTO;
    config->memory = strcmp(given->repo, "memory") == 0;
    config->json_log = strcmp(given->log, "json") == 0;
    config->sweep = strcmp(given->sweep, "off") != 0;
    g_autofree char *host = g_utf8_make_valid(g_get_host_name(), -1);

    config->process_name = g_strdup_printf("%s:%d", host, getpid());

    return check("schema", given->schema, "[A-Za-z0-9_-]{1,63}$", "a name of letters, digits, _ and -",
                 error) &&
           check("table-prefix", given->table_prefix, "([A-Za-z_][A-Za-z0-9_]{0,35})?$",
                 "a name of letters, digits and _", error) &&
           check("repo", given->repo, "(postgres|memory)$", "postgres or memory", error) &&
           check("migrate", given->migrate, "(auto|never)$", "auto or never", error) &&
           check("sweep", given->sweep, "(on|off)$", "on or off", error) &&
           check("topic-prefix", given->topic_prefix, "[A-Za-z0-9._-]{1,200}$",
                 "a name of letters, digits, ., _ and -", error) &&
           check("buckets", given->buckets ? given->buckets : "", "(s3://[\\w.-]+(/[^,*?[]*)?(,|$))*$",
                 "a list such as s3://uploads,s3://reports/daily, without patterns", error) &&
           parse_duration("lease", given->lease, LEASE_LEAST_MS, &config->lease_ms, error) &&
           parse_duration("patience", given->patience, 1, &config->patience_ms, error) &&
           check("log", given->log, "(text|json)$", "text or json", error) &&
           (!given->retention || parse_duration("retention", given->retention, RETENTION_LEAST_MS,
                                                &config->retention_ms, error)) &&
           parse_slots(config, error);
}

void config_clear(Config *config)
{
    for (const ConfigOption *option = CONFIG_OPTIONS; option->flag; option++)
        g_free(*text_of_option(config, option));
    g_free((char *)config->repo.table_prefix);
    g_free(config->process_name);
}

bool config_need_database(const Config *config, Error **error)
{
    return config->repo.conninfo ||
           error_set(
               error, ERROR_USAGE,
               "no database is configured; pass --db or set TRANCHE_DB, such as postgresql://USER@HOST/NAME");
}

bool config_load_plugins(const Config *config, Error **error)
{
    g_auto(GStrv) paths = g_strsplit(config->given.plugins ? config->given.plugins : "", ":", -1);
    g_autofree char *here = g_get_current_dir();

    for (char **path = paths; *path; path++) {
        if (**path && !plugin_load(*path, here, error))
            return false;
    }
    return true;
}

Ledger *config_open_ledger(const Config *config, Error **error)
{
    if (config->memory)
        return ledger_new_memory();
    if (!config_need_database(config, error))
        return NULL;
    g_autoptr(Ledger) ledger = ledger_new_postgres(&config->repo);

    return migrate(ledger->repo, config->migrate, NULL, error) ? g_steal_pointer(&ledger) : NULL;
}

Bus *config_bus(const Config *config, Error **error)
{
    if (config->kafka.brokers || config->kafka.config_file)
        return bus_new(&config->kafka, config->given.topic_prefix);
    error_raise(error, ERROR_USAGE,
                "no broker is configured; pass --brokers or set TRANCHE_BROKERS (`tranche run` needs none)");
    return NULL;
}
