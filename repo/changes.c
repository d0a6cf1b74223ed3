#include "repo/state.h"

json_t *ending_to_json(const Ending *ending)
{
    json_t *object = json_pack("{ss}", "status", status_name(ending->status));

    context_set_string(object, "exit_code", ending->exit_code);
    context_set_string(object, "exit_message", ending->message);
    return object;
}

void changes_set_running(Changes *changes, Status status)
{
    json_object_set_new(changes, "status", ending_to_json(&(Ending){status}));
}

void changes_end(Changes *changes, const Ending *ending, bool wrote)
{
    json_t *status = ending_to_json(ending);

    context_set_bool(status, "wrote", wrote);
    json_object_set_new(changes, "status", status);
}

void changes_cancel(Changes *changes, const Ending *ending, bool all)
{
    json_t *cancel = ending_to_json(ending);

    context_set_bool(cancel, "all", all);
    json_object_set_new(changes, "cancel", cancel);
}

void changes_identify(Changes *changes)
{
    context_set_bool(changes, "identify", true);
}

void changes_export(Changes *changes, const char *key, const char *value)
{
    if (!json_object_get(changes, "exported"))
        json_object_set_new(changes, "exported", json_object());
    context_set_string(json_object_get(changes, "exported"), key, value);
}

static void add_step_change(Changes *changes, const char *action, int64_t step_id, json_t *change)
{
    context_set_string(change, "action", action);
    context_set_long(change, "step", step_id);
    if (!json_object_get(changes, "steps"))
        json_object_set_new(changes, "steps", json_array());
    json_array_append_new(json_object_get(changes, "steps"), change);
}

void changes_start_step(Changes *changes, const char *name, int64_t resumed_id, bool after_failure)
{
    add_step_change(changes, "start", resumed_id,
                    json_pack("{ss sb}", "name", name, "after_failure", after_failure));
}

void changes_publish_step(Changes *changes, int64_t step_id)
{
    add_step_change(changes, "publish", step_id, json_object());
}

void changes_end_step(Changes *changes, int64_t step_id, const Ending *ending)
{
    add_step_change(changes, "end", step_id, ending_to_json(ending));
}

void changes_create(Changes *changes, const NewExecution *execution)
{
    const Parameter *run_id = parameters_find(execution->parameters, "run.id");
    gint64 number;
    json_t *create =
        json_pack("{ss ss ss sI sb so ss sI}", "job", execution->job, "key", execution->key, "base_key",
                  execution->base_key, "generation", (json_int_t)execution->generation, "again",
                  execution->again, "parameters", parameters_to_json(execution->parameters), "definition",
                  execution->definition, "runner", (json_int_t)execution->runner);

    context_set_string(create, "spring5_key", execution->spring5_key);
    if (execution->instance_id)
        context_set_long(create, "instance", execution->instance_id);
    if (execution->opening)
        json_object_set(create, "opening", (json_t *)execution->opening);
    if (execution->opening && execution->file)
        json_object_set(create, "file", (json_t *)execution->file);
    if (execution->concurrency)
        context_set_long(create, "concurrency", execution->concurrency);
    if (execution->arrival_id)
        json_object_set_new(
            create, "arrival",
            json_pack("{ss ss}", "id", execution->arrival_id, "location", execution->arrival_location));
    if (run_id && g_ascii_string_to_signed(run_id->value, 10, 0, G_MAXINT64 - 1, &number, NULL))
        context_set_long(create, "run_id", number);
    json_object_set_new(changes, "create", create);
}

void changes_answer(Changes *changes, const char *request_id, const char *origin)
{
    json_object_set_new(changes, "request", json_pack("{ss ss?}", "id", request_id, "origin", origin));
}

void changes_refuse(Changes *changes, json_t *facts)
{
    json_object_set_new(changes, "refusal", facts);
}
