#include "engine/job/trigger_settings.h"

#include "items/settings.h"

json_t *trigger_settings_list(const Job *job, Error **error)
{
    const json_t *written = json_object_get(job->settings, "triggers");
    g_autoptr(json_t) list = json_array();
    size_t index;
    json_t *trigger;

    if (written && !json_is_array(written)) {
        error_raise(error, ERROR_USAGE, "triggers: must be a list");
        return NULL;
    }
    json_array_foreach (written, index, trigger) {
        g_autofree char *place = g_strdup_printf("triggers[%zu]", index);

        if (json_array_append_new(list, settings_apply_item(ROLE_TRIGGER, trigger, NULL, place, error)) != 0)
            return NULL;
    }
    return g_steal_pointer(&list);
}

bool trigger_settings_check(const Job *job, Error **error)
{
    g_autoptr(json_t) list = trigger_settings_list(job, error);
    size_t index;
    json_t *settings;

    json_array_foreach (list, index, settings) {
        const TriggerRules *rules = (const TriggerRules *)registry_find(ROLE_TRIGGER, settings, NULL);

        if (!rules->fits(job, settings, error)) {
            error_prefix(error, "triggers[%zu]: ", index);
            return false;
        }
    }
    return list != NULL;
}
