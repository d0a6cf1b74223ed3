#include "engine/discard.h"

#include "items/registry.h"

bool discard_load(Host *host, const char *load_id, const json_t *plan, Error **error)
{
    const Context *settings = json_object_get(plan, "write");

    if (!context_bool(plan, "publishes"))
        return true;
    const WriterType *writer = (const WriterType *)registry_find(ROLE_WRITER, settings, error);
    bool transactional = item_traits(ROLE_WRITER, settings) & TRAIT_TRANSACTION;
    g_autoptr(Host) own = host_new(host->default_db, host->schema);
    g_autoptr(Db) db =
        writer && transactional ? host_open(own, context_string(settings, "connection"), error) : NULL;
    g_autoptr(Context) values = json_object();

    own->transaction = db;
    return writer && (db || !transactional) &&
           writer->discard(
               &(Env){settings, json_object_get(plan, "writer"), values, .load_id = load_id, .host = own},
               error);
}

bool discard_instance(Repo *repo, int64_t instance_id, Error **error)
{
    g_autoptr(Host) host = host_new(repo_settings(repo)->conninfo, repo_settings(repo)->schema);
    g_autoptr(json_t) plans = repo_call(
        repo, "staged_loads", json_pack("{sI}", "instance", (json_int_t)instance_id), CALL_PLAIN, error);
    const char *load_id;
    json_t *text;

    json_object_foreach (plans, load_id, text) {
        g_autoptr(json_t) plan = json_loads(json_string_value(text), 0, NULL);

        if (!discard_load(host, load_id, plan, error))
            return false;
    }
    return plans != NULL;
}
