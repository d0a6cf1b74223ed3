/* A connection to the job repository. It connects when first used, and again after it was lost. One thread at
 * a time. */
#pragma once

#include "core/json.h"
#include "repo/db.h"

typedef struct {
    const char *conninfo;
    const char *schema;
    bool schema_named;        /* by the user, rather than by default */
    const char *table_prefix; /* of Spring's tables, in lower case */
} RepoSettings;

typedef struct Repo Repo;

/* The settings must outlive it. */
Repo *repo_new(const RepoSettings *settings);
void repo_free(Repo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Repo, repo_free)

const RepoSettings *repo_settings(const Repo *repo);

/* The connection, which holds until repo_reset. */
Db *repo_db(Repo *repo, Error **error);

/* After an error: rolls back, and drops a connection that is of no further use. */
void repo_reset(Repo *repo);

/* Gives the connection back to the server, outside any transaction. */
void repo_disconnect(Repo *repo);

/* Statements are written for the schema `tranche` and the prefix `batch_`. This gives one for the configured
 * names. Free it with g_free. */
char *repo_sql(const RepoSettings *settings, const char *sql);

/* Runs one such statement on its own. The caller clears the result. */
PGresult *repo_query(Repo *repo, const char *sql, DbArgs args, Error **error);

/* Finds out whether the database's encoding has all of a text's characters. Outside any transaction. */
bool repo_can_hold(Repo *repo, const char *text, bool *can, Error **error);

typedef enum {
    CALL_PLAIN,  /* in the open transaction, or else on its own */
    CALL_BEGIN,  /* as the first statement of a transaction */
    CALL_COMMIT, /* as the last statement of the open transaction */
} CallMode;

/* Calls the routine tranche_NAME in one round trip. Takes over `argument`; the caller owns the answer. */
json_t *repo_call(Repo *repo, const char *name, json_t *argument, CallMode mode, Error **error);

/* The same outside any transaction, with repo_reset after an error. */
json_t *repo_ask(Repo *repo, const char *name, json_t *argument, Error **error);
