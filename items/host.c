#include "items/host.h"

#include "items/read/record_starts.h"
#include "repo/breaker.h"

const Setting CONNECTION_SETTINGS[] = {
    {"connection", SETTING_NAME,
     "Another database: the name `crm` stands for the libpq string in `TRANCHE_DB_CRM`."},
    {0},
};

Host *host_new(const char *default_db, const char *schema)
{
    Host *host = g_new0(Host, 1);

    host->default_db = default_db;
    host->schema = schema;
    host->reader_name = "input";
    host->notes = json_array();
    host->exported = json_object();
    host->tables = json_array();
    host->inputs = json_array();
    host->connections = g_ptr_array_new();
    g_mutex_init(&host->lock);
    return host;
}

void host_free(Host *host)
{
    json_decref(host->notes);
    json_decref(host->exported);
    json_decref(host->taken);
    json_decref(host->tables);
    json_decref(host->inputs);
    g_clear_pointer(&host->record_starts, record_starts_free);
    g_clear_pointer(&host->input_start, blob_cache_release);
    host_name_file(host, NULL, NULL);
    g_ptr_array_unref(host->connections);
    g_mutex_clear(&host->lock);
    g_free(host);
}

void host_name_file(Host *host, const char *location, const char *path)
{
    g_free(host->file_location);
    g_free(host->file_path);
    host->file_location = g_strdup(location);
    host->file_path = g_strdup(path);
}

Db *connection_open(const char *connection, DbUse use, Error **error)
{
    g_autofree char *suffix = g_strcanon(g_ascii_strup(connection, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_autofree char *variable = g_strconcat("TRANCHE_DB_", suffix, NULL);
    const char *conninfo = g_getenv(variable);

    /* To libpq, a blank string means its default database. */
    if (!conninfo || !conninfo[strspn(conninfo, " \t\r\n")]) {
        error_raise(error, ERROR_USAGE, "connection \"%s\" is not defined; set %s to its libpq string",
                    connection, variable);
        return NULL;
    }
    Db *db = breaker_open(conninfo, use, error);

    if (!db)
        error_prefix(error, "connection \"%s\": ", connection);
    return db;
}

static Db *open_for(const Host *host, const char *connection, DbUse use, Error **error)
{
    if (connection)
        return connection_open(connection, use, error);
    if (host->default_db)
        return breaker_open(host->default_db, use, error);
    error_raise(error, ERROR_USAGE, "this step needs a database; pass --db or set TRANCHE_DB");
    return NULL;
}

Db *host_open(const Host *host, const char *connection, Error **error)
{
    return open_for(host, connection, DB_WRITING, error);
}

void host_watch(Host *host, Db *db)
{
    g_mutex_lock(&host->lock);
    g_ptr_array_add(host->connections, db);
    g_mutex_unlock(&host->lock);
}

void host_unwatch(Host *host, Db *db)
{
    g_mutex_lock(&host->lock);
    g_ptr_array_remove_fast(host->connections, db);
    g_mutex_unlock(&host->lock);
    db_await_cancel(db);
}

GPtrArray *host_backends(Host *host)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->lock);
    GPtrArray *backends = g_ptr_array_new_with_free_func(backend_free);

    for (guint i = 0; i < host->connections->len; i++)
        g_ptr_array_add(backends, db_backend(host->connections->pdata[i]));
    return backends;
}

static void cancel_all_but(Host *host, const Db *spared)
{
    g_mutex_lock(&host->lock);
    for (guint i = 0; i < host->connections->len; i++) {
        if (host->connections->pdata[i] != spared)
            db_cancel(host->connections->pdata[i]);
    }
    g_mutex_unlock(&host->lock);
}

void host_cancel_reads(Host *host)
{
    cancel_all_but(host, host->transaction);
}

void host_interrupt(Host *host)
{
    host->stopping = true;
    cancel_all_but(host, NULL);
}

Db *env_transaction(const Env *env)
{
    g_assert(env->host->transaction);
    return env->host->transaction;
}

Db *env_connect(const Env *env, DbUse use, Error **error)
{
    Db *db = open_for(env->host, context_string(env->settings, "connection"), use, error);

    if (db)
        host_watch(env->host, db);
    return db;
}

void env_disconnect(const Env *env, Db *db)
{
    host_unwatch(env->host, db);
    db_close(db);
}

bool env_stopping(const Env *env)
{
    return env->host->stopping;
}

void env_note(const Env *env, const char *format, ...)
{
    g_autoptr(GString) note = g_string_new(NULL);
    va_list args;

    va_start(args, format);
    g_string_vprintf(note, format, args);
    va_end(args);
    if (env->host->file_location)
        g_string_replace(note, env->host->file_location, env->host->file_path, 0);
    json_array_append_new(env->host->notes, json_text(note->str));
}

void env_export(const Env *env, const char *key, const char *value)
{
    context_set_string(env->host->exported, key, value);
}

const char *env_source_name(const Env *env, uint32_t source)
{
    const char *name = context_string_at(json_object_get(env->host->reader_plan, "sources"), source);

    if (!name)
        return env->host->reader_name;
    return g_strcmp0(name, env->host->file_location) == 0 ? env->host->file_path : name;
}

Context *ranges_add(Ranges *ranges)
{
    Context *position = json_object();

    json_array_append_new(ranges->list, position);
    return position;
}
