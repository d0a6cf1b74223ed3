#include "engine/job/step_settings.h"

#include "partition/ranges.h"

#define CHUNK_MAX 10000000

void step_settings_free(StepSettings *settings)
{
    json_decref(settings->read);
    json_decref(settings->write);
    json_decref(settings->process);
    json_decref(settings->task);
    json_decref(settings->skip_on);
    g_free(settings);
}

/* Leaves *applied alone if the step has no such item. */
static bool apply_item(const Step *step, const char *key, Role role, const Binding *binding,
                       Context **applied, Error **error)
{
    g_autofree char *place = g_strdup_printf("%s.%s", step->place, key);

    if (!step_item(step, key))
        return true;
    *applied = settings_apply_item(role, step_item(step, key), binding, place, error);
    return *applied != NULL;
}

static bool apply_processors(const Step *step, const Binding *binding, json_t *applied, Error **error)
{
    size_t index;
    json_t *processor;

    json_array_foreach (json_object_get(step->settings, "process"), index, processor) {
        g_autofree char *place = g_strdup_printf("%s.process[%zu]", step->place, index);

        if (json_array_append_new(applied,
                                  settings_apply_item(ROLE_PROCESSOR, processor, binding, place, error)))
            return false;
    }
    return true;
}

static bool check_range(const Step *step, const Context *tuning, const char *key, int most, Error **error)
{
    int64_t number = context_long(tuning, key, 1);

    return (number >= 1 && number <= most) ||
           error_set(error, ERROR_USAGE, "%s.%s: must be from 1 to %d", step->place, key, most);
}

static bool check_skip_on(const Step *step, const json_t *causes, Error **error)
{
    size_t index;
    json_t *cause;

    json_array_foreach (causes, index, cause) {
        if (!g_regex_match_simple("^(parse|process|conversion|database|[0-9A-Z]{2}|[0-9A-Z]{5}|.*\\$\\{.*)$",
                                  json_string_value(cause), 0, 0))
            return error_set(error, ERROR_USAGE,
                             "%s.skip.on: \"%s\" is not parse, process, conversion, database or a SQLSTATE",
                             step->place, json_string_value(cause));
    }
    return true;
}

static bool apply_tuning(const Step *step, const Binding *binding, StepSettings *settings, Error **error)
{
    g_autoptr(Context) written = json_object();

    for (const Setting *row = TUNING_SETTINGS; row->name; row++)
        json_object_set(written, row->name, json_object_get(step->settings, row->name));
    g_autoptr(Context) tuning = settings_apply(TUNING_SETTINGS, written, binding, step->place, error);
    const Context *skip = json_object_get(tuning, "skip");

    settings->chunk = (uint32_t)context_long(tuning, "chunk", 0);
    settings->partitions = (int)context_long(tuning, "partitions", 0);
    settings->max_parallel = context_long(tuning, "max_parallel", PARTITIONS_MAX);
    settings->skip_limit = context_long(skip, "limit", INT64_MAX);
    settings->skip_on = json_incref(json_object_get(skip, "on"));
    settings->retry_limit = context_long(json_object_get(tuning, "retry"), "limit", 0);
    return tuning && check_range(step, tuning, "chunk", CHUNK_MAX, error) &&
           check_range(step, tuning, "partitions", PARTITIONS_MAX, error) &&
           check_range(step, tuning, "max_parallel", PARTITIONS_MAX, error) &&
           check_skip_on(step, settings->skip_on, error);
}

StepSettings *step_settings_new(const Step *step, const Binding *binding, Error **error)
{
    g_autoptr(StepSettings) settings = g_new0(StepSettings, 1);

    settings->process = json_array();
    if (!apply_item(step, "read", ROLE_READER, binding, &settings->read, error) ||
        !apply_processors(step, binding, settings->process, error) ||
        !apply_item(step, "write", ROLE_WRITER, binding, &settings->write, error) ||
        !apply_item(step, "task", ROLE_TASK, binding, &settings->task, error) ||
        !apply_tuning(step, binding, settings, error))
        return NULL;
    return g_steal_pointer(&settings);
}
