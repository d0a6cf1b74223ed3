#include "repo/state.h"

static StepState step_from_json(const json_t *step)
{
    const json_t *ended = json_object_get(step, "partitions_ended");
    const json_t *worst = json_object_get(ended, "worst");

    return (StepState){
        .id = context_long(step, "step_execution_id", 0),
        .execution_id = context_long(step, "job_execution_id", 0),
        .name = context_string(step, "step_name"),
        .load_id = context_string_or(step, "load_id", context_string(step, "step_name")),
        .status = status_parse(context_string(step, "status")),
        .exit_code = context_string(step, "exit_code"),
        .exit_message = context_string(step, "exit_message"),
        .start_time = context_string(step, "start_time"),
        .end_time = context_string(step, "end_time"),
        .counts = counts_from_json(step),
        .effects = effects_from_json(json_object_get(step, "effects")),
        .worker = context_string(step, "worker"),
        .takeovers = context_long(step, "takeovers", 0),
        .after_failure = context_bool(step, "after_failure"),
        .loads = context_bool(step, "loads"),
        .publishes = context_bool(step, "publishes"),
        .staged = context_bool(step, "staged"),
        .discarded = context_bool(step, "discarded"),
        .load_skipped = context_long(step, "load_skipped", 0),
        .notes = json_object_get(step, "notes"),
        .progress = json_object_get(step, "progress"),
        .partitions_ended = json_is_object(ended),
        .worst_status =
            json_is_object(worst) ? status_parse(context_string(worst, "status")) : STATUS_COMPLETED,
        .worst_exit_code = context_string(worst, "exit_code"),
        .worst_message = context_string(worst, "exit_message"),
    };
}

static ExecutionState execution_from_json(const json_t *execution)
{
    const char *stage = context_string(execution, "stage");
    const json_t *line = json_object_get(execution, "line");

    return (ExecutionState){
        .id = context_long(execution, "job_execution_id", 0),
        .version = context_long(execution, "version", 0),
        .status = status_parse(context_string(execution, "status")),
        .exit_code = context_string(execution, "exit_code"),
        .exit_message = context_string(execution, "exit_message"),
        .create_time = context_string(execution, "create_time"),
        .start_time = context_string(execution, "start_time"),
        .end_time = context_string(execution, "end_time"),
        .parameters = parameters_from_json(json_object_get(execution, "parameters")),
        .definition = context_string(execution, "definition"),
        .context = json_object_get(execution, "context"),
        .request_id = context_string(execution, "request_id"),
        .runner = context_long(execution, "runner", 0),
        .active = stage && strcmp(stage, "ended") != 0,
        .news = context_long(execution, "news", 0),
        .heard = context_long(execution, "heard", 0),
        .identifying = context_bool(execution, "identifying"),
        .verdict = context_string(execution, "verdict"),
        .verdict_message = context_string(execution, "verdict_message"),
        .waiting = json_object_get(execution, "waiting"),
        .concurrency = context_long(line, "concurrency", 0),
        .ahead = context_long(line, "ahead", 0),
        .next_in_line = context_long(line, "next", 0),
    };
}

JobState *job_state_new(json_t *document)
{
    const json_t *steps = json_object_get(document, "steps");
    const json_t *files = json_object_get(document, "files");
    const json_t *surroundings = json_object_get(document, "surroundings");
    const json_t *arrival = json_object_get(surroundings, "arrival");
    JobState *state = g_new(JobState, 1);

    *state = (JobState){
        .document = document,
        .job = context_string(document, "job_name"),
        .instance_id = context_long(document, "job_instance_id", 0),
        .generation = context_long(document, "generation", 1),
        .again = context_bool(document, "again"),
        .outcome = context_string(document, "outcome"),
        .files = json_is_object(files) ? files : NULL,
        .last_run_id = context_long(document, "last_run_id", 0),
        .latest_id = context_long(document, "latest", 0),
        .execution = execution_from_json(json_object_get(document, "execution")),
        .steps = g_new(StepState, json_array_size(steps)),
        .step_count = json_array_size(steps),
        .owner = context_string(surroundings, "owner"),
        .last_other_id = context_long(surroundings, "last_other", 0),
        .superseded = context_bool(surroundings, "superseded"),
        .other_views = context_bool(document, "other_views"),
        .arrival = {context_string(arrival, "id"), context_string(arrival, "location"),
                    context_bool(arrival, "moving")},
    };
    for (size_t i = 0; i < state->step_count; i++)
        state->steps[i] = step_from_json(json_array_get(steps, i));
    return state;
}

void job_state_free(JobState *state)
{
    g_ptr_array_unref(state->execution.parameters);
    json_decref(state->document);
    g_free(state->steps);
    g_free(state);
}

bool execution_is_running(const ExecutionState *execution)
{
    return execution->active || status_is_running(execution->status);
}

bool job_state_has_completed_step(const JobState *state)
{
    for (size_t i = 0; i < state->step_count; i++) {
        if (state->steps[i].status == STATUS_COMPLETED)
            return true;
    }
    return false;
}

bool job_state_is_overtaken(const JobState *state, const StepState *step)
{
    /* Of one that is purged, only the instance is left. */
    return state->last_other_id > step->execution_id || (state->superseded && !state->last_other_id);
}

int64_t job_state_published(const JobState *state)
{
    g_autoptr(GHashTable) completed = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t rows = 0;

    for (size_t i = state->step_count; i-- > 0;) {
        const StepState *step = &state->steps[i];

        if (strchr(step->name, ':'))
            continue;
        if (step->status == STATUS_COMPLETED)
            g_hash_table_add(completed, (void *)step->load_id);
        if (!step->discarded && (!step->staged || g_hash_table_contains(completed, step->load_id)))
            rows += step->counts.written;
    }
    return rows;
}
