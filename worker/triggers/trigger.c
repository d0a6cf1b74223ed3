#include "worker/triggers/trigger.h"

#include "engine/job/arguments.h"

const Setting TRIGGER_SETTINGS[] = {
    {"parameters", SETTING_ANY, "Further parameters for each launch, by name.", .fallback = "{}"},
    {0},
};

Job *trigger_job(const Trigger *trigger, Error **error)
{
    return catalog_find(trigger->host->desk->catalog, trigger->job, error);
}

bool trigger_launch(const Trigger *trigger, Launch wish, Error **error)
{
    TriggerHost *host = trigger->host;
    g_autoptr(json_t) arguments = json_deep_copy(json_object_get(trigger->settings, "parameters"));
    g_autoptr(Error) cause = NULL;
    Launched launched;

    json_object_update(arguments, (json_t *)wish.arguments);
    wish.arguments = arguments;
    if (!wish.reach.buckets)
        wish.reach.buckets = host->desk->buckets;
    wish.in_order = job_needs_order(wish.job);
    g_mutex_lock(&host->lock);
    desk_admit(host->desk, host->ledger, &wish, &launched, &cause);
    g_mutex_unlock(&host->lock);
    return launch_is_final(launched.outcome) || error_pass(error, &cause);
}

json_t *trigger_call(const Trigger *trigger, const char *routine, json_t *argument, Error **error)
{
    TriggerHost *host = trigger->host;

    g_mutex_lock(&host->lock);
    json_t *answer = repo_ask(host->ledger->repo, routine, argument, error);

    g_mutex_unlock(&host->lock);
    return answer;
}

bool trigger_can_record(const Trigger *trigger, const char *text, bool *can, Error **error)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&trigger->host->lock);

    return repo_can_hold(trigger->host->ledger->repo, text, can, error);
}

bool trigger_check_parameters(const Job *job, const Context *settings, const char *filled, const char *value,
                              Error **error)
{
    g_autoptr(json_t) arguments = json_deep_copy(json_object_get(settings, "parameters"));

    if (!json_is_object(arguments))
        return error_set(error, ERROR_USAGE,
                         "\"parameters\" must be an object, such as {\"region\": \"north\"}");
    if (filled && json_object_get(arguments, filled))
        return error_set(error, ERROR_USAGE, "the trigger fills \"%s\" itself; take it out of \"parameters\"",
                         filled);
    if (filled)
        context_set_string(arguments, filled, value);
    g_autoptr(Parameters) parameters = arguments_resolve(job, arguments, (Reach){job->folder}, error);

    return parameters != NULL;
}

bool trigger_check_arrivals(const Job *job, const Context *settings, Error **error)
{
    const char *name = context_string(settings, "parameter");
    const json_t *declared = job_declaration(job, name);

    if (g_strcmp0(context_string(declared, "type"), "file") != 0 || !context_bool(declared, "identifying"))
        return error_set(
            error, ERROR_USAGE,
            "each file goes into the parameter \"%s\"; declare it as \"%s\": {\"type\": \"file\"}", name,
            name);
    return trigger_check_parameters(job, settings, name, "file", error);
}
