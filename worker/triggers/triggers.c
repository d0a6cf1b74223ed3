#include "worker/triggers/triggers.h"

#include "core/log.h"
#include "core/loop.h"
#include "core/outage.h"
#include "items/registry.h"

#define REVIEW_MS 500

extern const TriggerType bucket_trigger, cron_trigger, directory_trigger;

static const TriggerType *const TYPES[] = {&cron_trigger, &directory_trigger, &bucket_trigger};

typedef struct {
    Trigger trigger;
    json_t *identity; /* owns what the trigger borrows */
    Loop loop;
} Runner;

struct Triggers {
    TriggerHost host;
    GHashTable *runners; /* by their identity as text */
    Loop loop;
};

bool triggers_register(Error **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++) {
        if (!registry_add(ROLE_TRIGGER, &TYPES[i]->rules.item, error))
            return false;
    }
    return true;
}

static const TriggerType *type_of(const Context *settings)
{
    return (const TriggerType *)registry_find(ROLE_TRIGGER, settings, NULL);
}

static void *run(void *data)
{
    Runner *runner = data;
    const TriggerType *type = type_of(runner->trigger.settings);
    g_autofree char *subject =
        g_strdup_printf("the %s trigger of %s", type->rules.item.name, runner->trigger.job);
    Outage outage = {subject};

    log_enter((LogScope){runner->trigger.job});
    void *self = type->open(&runner->trigger);

    for (int64_t wait_ms = 0; bell_wait(&runner->loop.bell, wait_ms);) {
        g_autoptr(Error) cause = NULL;

        if (type->tend(self, &wait_ms, &cause))
            outage_over(&outage);
        else
            wait_ms = outage_failed(&outage, cause);
    }
    type->close(self);
    return NULL;
}

static Runner *runner_open(TriggerHost *host, json_t *identity)
{
    Runner *runner = g_new(Runner, 1);

    *runner = (Runner){{host, context_string(identity, "job"), context_string(identity, "folder"),
                        json_object_get(identity, "settings")},
                       json_incref(identity)};
    loop_start(&runner->loop, "trigger", run, runner);
    return runner;
}

static void runner_close(void *data)
{
    Runner *runner = data;

    runner->trigger.closing = true;
    loop_stop(&runner->loop);
    json_decref(runner->identity);
    g_free(runner);
}

static void keep_or_start(Triggers *triggers, GHashTable *before, const Job *job, json_t *settings)
{
    g_autoptr(json_t) identity =
        json_pack("{ss so sO}", "job", job->name, "folder", json_text(job->folder), "settings", settings);
    g_autofree char *key = json_format(identity);
    g_autofree void *old_key = NULL;
    void *runner = NULL;

    if (g_hash_table_contains(triggers->runners, key))
        return;
    if (!before || !g_hash_table_steal_extended(before, key, &old_key, &runner))
        runner = runner_open(&triggers->host, identity);
    g_hash_table_insert(triggers->runners, g_steal_pointer(&key), runner);
}

/* What is left in `before` is no longer wanted, and stops. */
static void review(Triggers *triggers)
{
    g_autoptr(GHashTable) before = triggers->runners;
    g_autoptr(GPtrArray) jobs = catalog_jobs(triggers->host.desk->catalog);

    triggers->runners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, runner_close);
    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(json_t) list = trigger_settings_list(jobs->pdata[i], NULL);
        size_t index;
        json_t *settings;

        json_array_foreach (list, index, settings)
            keep_or_start(triggers, before, jobs->pdata[i], settings);
    }
}

static void *review_until_closed(void *data)
{
    Triggers *triggers = data;

    do
        review(triggers);
    while (bell_wait(&triggers->loop.bell, REVIEW_MS));
    g_hash_table_unref(triggers->runners);
    return NULL;
}

Triggers *triggers_open(const Desk *desk, const Bus *bus, Ledger *ledger)
{
    Triggers *triggers = g_new(Triggers, 1);

    *triggers = (Triggers){{desk, bus, ledger}};
    g_mutex_init(&triggers->host.lock);
    loop_start(&triggers->loop, "triggers", review_until_closed, triggers);
    return triggers;
}

void triggers_close(Triggers *triggers)
{
    loop_stop(&triggers->loop);
    g_mutex_clear(&triggers->host.lock);
    ledger_free(triggers->host.ledger);
    g_free(triggers);
}

json_t *triggers_describe(const Job *job)
{
    json_t *list = trigger_settings_list(job, NULL);
    size_t index;
    json_t *settings;

    json_array_foreach (list, index, settings) {
        const TriggerType *type = type_of(settings);
        int64_t now = g_get_real_time() / G_TIME_SPAN_SECOND;
        g_autoptr(GDateTime) next =
            type->next_run ? g_date_time_new_from_unix_utc(type->next_run(settings, now)) : NULL;
        g_autofree char *text = next ? g_date_time_format_iso8601(next) : NULL;

        context_set_string(settings, "next_run", text);
    }
    return list;
}
