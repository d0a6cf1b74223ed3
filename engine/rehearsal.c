#include "engine/rehearsal.h"

#include "engine/discard.h"
#include "engine/planner.h"

Rehearsal *rehearsal_new(const Scope *scope, const char *conninfo, const char *schema)
{
    Rehearsal *self = g_new0(Rehearsal, 1);
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *load_id = g_compute_checksum_for_string(G_CHECKSUM_MD5, unique, -1);

    g_strlcpy(self->lease.load_id, load_id, sizeof self->lease.load_id);
    self->settings = g_new0(StepSettings, 1);
    self->work = (Work){.lease = &self->lease,
                        .host = host_new(conninfo, schema),
                        .scope = scope,
                        .settings = self->settings};
    self->plan = json_pack("{s{} s{}}", "reader", "writer");
    self->wanted = schema_new();
    return self;
}

void rehearsal_free(Rehearsal *rehearsal)
{
    g_clear_pointer(&rehearsal->chunk, chunk_free);
    g_clear_pointer(&rehearsal->pipeline, pipeline_close);
    g_clear_pointer(&rehearsal->db, db_close);
    step_settings_free(rehearsal->settings);
    schema_free(rehearsal->wanted);
    json_decref(rehearsal->plan);
    host_free(rehearsal->work.host);
    g_free(rehearsal);
}

static Env planning_env(const Rehearsal *self, const Context *settings, const char *key)
{
    Env env = work_env(&self->work, settings, json_object_get(self->plan, key));

    env.wanted = self->wanted->count ? self->wanted : NULL;
    return env;
}

bool rehearsal_find_target(Rehearsal *rehearsal, const Step *step, Error **error)
{
    g_autofree char *place = g_strconcat(step->place, ".write", NULL);
    Context *settings = settings_apply_item(ROLE_WRITER, step_item(step, "write"),
                                            &rehearsal->work.scope->binding, place, error);
    Host *host = rehearsal->work.host;

    if (!settings)
        return false;
    json_object_set_new(rehearsal->plan, "write", settings);
    if (item_traits(ROLE_WRITER, settings) & TRAIT_TRANSACTION) {
        host->transaction = rehearsal->db = host_open(host, context_string(settings, "connection"), error);
        if (!rehearsal->db)
            return false;
    }
    const WriterType *writer = (const WriterType *)registry_find(ROLE_WRITER, settings, NULL);
    Env env = planning_env(rehearsal, settings, "writer");

    return !writer->describe || writer->describe(&env, rehearsal->wanted, error);
}

bool rehearsal_open_input(Rehearsal *rehearsal, const Step *step, Error **error)
{
    StepSettings *settings = step_settings_new(step, &rehearsal->work.scope->binding, error);

    if (!settings)
        return false;
    step_settings_free(rehearsal->settings);
    rehearsal->work.settings = rehearsal->settings = settings;

    const ReaderType *reader = (const ReaderType *)registry_find(ROLE_READER, settings->read, NULL);
    Env env = planning_env(rehearsal, settings->read, "reader");

    if (reader->plan && !reader->plan(&env, error))
        return false;
    rehearsal->pipeline = pipeline_open(&rehearsal->work, rehearsal->plan, NULL, true, error);
    rehearsal->chunk = rehearsal->pipeline ? chunk_new(rehearsal->pipeline->schema, 0) : NULL;
    return rehearsal->pipeline != NULL;
}

bool rehearsal_read(Rehearsal *rehearsal, Error **error)
{
    chunk_reset(rehearsal->chunk, SAMPLE_ROWS, SAMPLE_BYTES);
    return pipeline_next(rehearsal->pipeline, rehearsal->chunk, error);
}

static bool encode(const WriterType *writer, Env *env, Chunk *chunk, Error **error)
{
    g_autoptr(Context) state = json_object();
    void *open = writer->open(env, chunk->schema, state, error);
    bool ok = open && writer->encode(open, chunk, error);

    if (open)
        writer->close(open);
    return ok;
}

bool rehearsal_convert(Rehearsal *rehearsal, Error **error)
{
    const Context *settings = rehearsal->settings->write;
    const WriterType *writer = (const WriterType *)registry_find(ROLE_WRITER, settings, NULL);
    Env env = planning_env(rehearsal, settings, "writer");
    WriterPlan told = {0};
    Db *db = rehearsal->db;

    /* What neither a rollback nor `discard` could take back is not tried. */
    if (!db && !writer->discard)
        return true;
    bool ok = (!db || db_exec(db, "BEGIN", error)) &&
              (!writer->prepare || writer->prepare(&env, rehearsal->chunk, &told, error)) &&
              (!writer->encode || encode(writer, &env, rehearsal->chunk, error));

    if (db)
        db_reset(db);
    context_set_bool(rehearsal->plan, "publishes", told.staged || told.publishes);
    return discard_load(rehearsal->work.host, rehearsal->lease.load_id, rehearsal->plan, ok ? error : NULL) &&
           ok;
}

const json_t *rehearsal_notes(const Rehearsal *rehearsal)
{
    return rehearsal->work.host->notes;
}
