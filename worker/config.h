/* The process's settings. Each is a flag and a variable, and the flag wins. It does not
 * change once resolved. */
#pragma once

#include "messaging/bus.h"
#include "repo/ledger.h"
#include "repo/migrate.h"

/* As given; NULL where there is neither a value nor a default. */
typedef struct {
    char *db, *repo, *schema, *table_prefix, *migrate;
    char *brokers, *kafka_config, *topic_prefix;
    char *jobs, *plugins, *data, *buckets, *slots, *lease, *patience, *sweep;
    char *retention, *log;
    char *http, *http_token, *http_hosts;
} ConfigTexts;

typedef struct {
    const char *flag; /* the variable is TRANCHE_ and this in capitals */
    size_t offset;    /* in ConfigTexts */
    const char *placeholder, *fallback, *help;
} ConfigOption;

/* Ends with {0}. */
extern const ConfigOption CONFIG_OPTIONS[];

typedef struct {
    ConfigTexts given;
    RepoSettings repo; /* its conninfo is NULL if no database is configured */
    bool memory;       /* nothing is to be remembered */
    MigrateMode migrate;
    KafkaSettings kafka;
    int slots;
    int64_t lease_ms, patience_ms;
    int64_t retention_ms; /* 0: for ever */
    bool json_log;
    bool sweep;
    char *process_name; /* host and process id */
} Config;

/* Its variable's name, and its help with that name and the default. Free them with g_free. */
char *config_variable(const ConfigOption *option);
char *config_help(const ConfigOption *option);

/* Completes `given` from the environment and the defaults, and checks it. */
bool config_resolve(Config *config, Error **error);
void config_clear(Config *config);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Config, config_clear)

bool config_load_plugins(const Config *config, Error **error);

/* Connects to the repository, and creates or upgrades it if that is allowed; or makes one in memory. */
Ledger *config_open_ledger(const Config *config, Error **error);

/* Each fails if its server is not configured. */
bool config_need_database(const Config *config, Error **error);
Bus *config_bus(const Config *config, Error **error);
