/* /api/executions: looking at them, and acting on them. */
#include "core/log.h"
#include "engine/manager/control.h"
#include "engine/manager/summary.h"
#include "items/settings.h"
#include "worker/http/routes.h"
#include "worker/restart.h"

#include <inttypes.h>

#define MOST_LISTED 200

static const Setting LIST_SETTINGS[] = {
    {"job", SETTING_LITERAL, "Only this job's."},
    {"status", SETTING_LITERAL, "Only those in this status; RUNNING stands for all that are not over.",
     .choices = "RUNNING|STARTING|STARTED|STOPPING|STOPPED|FAILED|COMPLETED|ABANDONED|UNKNOWN"},
    {"before", SETTING_NUMBER, "Only those older than this execution."},
    {"limit", SETTING_NUMBER, "How many to list.", .fallback = "25"},
    {0},
};

static const Setting RESTART_SETTINGS[] = {
    {"again", SETTING_BOOL, "Go on even if that puts old data over a newer load."},
    {"skip_limit", SETTING_NUMBER, "Another skip limit for each chunk step.", .choices = "unlimited"},
    {.members = ANSWER_SETTINGS},
    {0},
};

bool executions_list(Call *call, Error **error)
{
    g_autoptr(json_t) query = call_query(call, LIST_SETTINGS, error);
    const char *status = context_string(query, "status");
    bool running = g_strcmp0(status, "RUNNING") == 0;
    size_t limit = (size_t)CLAMP(context_long(query, "limit", 0), 1, MOST_LISTED);
    const HistoryFilter filter = {context_string(query, "job"), running, context_long(query, "before", 0),
                                  (int64_t)limit + 1, running ? NULL : status};
    json_t *summaries = query ? summary_list(call->ledger, &filter, error) : NULL;

    if (!summaries)
        return false;
    bool more = json_array_remove(summaries, limit) == 0;
    json_t *before = more ? json_object_get(json_array_get(summaries, limit - 1), "execution_id") : NULL;

    return call_reply_json(call, MHD_HTTP_OK,
                           json_pack("{so sO?}", "executions", summaries, "before", before));
}

/* Names, types and transitions only: a step's settings may hold what not everyone should see. */
static json_t *describe_flow(const Flow *flow)
{
    json_t *steps = json_array();

    for (guint i = 0; i < flow->len; i++) {
        const Step *step = flow->pdata[i];
        json_t *branches = step->branches ? json_array() : NULL;

        for (guint k = 0; branches && k < step->branches->len; k++)
            json_array_append_new(branches, describe_flow(step->branches->pdata[k]));
        json_array_append_new(steps, json_pack("{ss ss* ss* ss* so* sO*}", "name", step->name, "read",
                                               context_string(step_item(step, "read"), "type"), "write",
                                               context_string(step_item(step, "write"), "type"), "task",
                                               context_string(step_item(step, "task"), "type"), "parallel",
                                               branches, "on", json_object_get(step->settings, "on")));
    }
    return steps;
}

static JobState *load_subject(const Call *call, Error **error)
{
    int64_t id;

    return call_execution_id(call, &id, error) ? decision_load(call->ledger, &(JobKey){id}, error) : NULL;
}

bool executions_show(Call *call, Error **error)
{
    g_autoptr(JobState) state = load_subject(call, error);
    g_autoptr(Definition) definition = state ? launch_stored_definition(state, NULL) : NULL;
    json_t *summary = state ? summary_load(call->ledger, state->execution.id, error) : NULL;

    if (!summary)
        return false;
    context_set_long(summary, "latest_execution_id", state->latest_id);
    if (definition)
        json_object_set_new(summary, "flow", describe_flow(definition->job->flow));
    return call_reply_json(call, MHD_HTTP_OK, summary);
}

/* What was asked is done, so a failure to describe it must not look like a refusal. */
bool executions_reply_accepted(Call *call, int64_t id)
{
    g_autofree char *location = g_strdup_printf("/api/executions/%" PRId64, id);
    json_t *summary = summary_load(call->ledger, id, NULL);

    call_reply_json(call, MHD_HTTP_ACCEPTED,
                    summary ? summary : json_pack("{sI}", "execution_id", (json_int_t)id));
    MHD_add_response_header(call->reply, "Location", location);
    return true;
}

static void announce(const Call *call, const char *deed, int64_t id)
{
    log_info("an HTTP request %s execution %" PRId64, deed, id);
    relay_wake(call->desk->relay);
}

bool executions_stop(Call *call, Error **error)
{
    int64_t id;

    if (!call_execution_id(call, &id, error) || !control_stop(call->ledger, id, error))
        return false;
    announce(call, "stops", id);
    return executions_reply_accepted(call, id);
}

static Job *job_to_restart(const Call *call, const JobState *state, const char *limit, Error **error)
{
    g_autoptr(Job) job = restart_job(state, call->config->given.jobs, error);

    return job && limit ? job_with_skip_limit(job, limit, error) : g_steal_pointer(&job);
}

bool executions_restart(Call *call, Error **error)
{
    g_autoptr(json_t) body = call_body(call, error);
    g_autoptr(json_t) wishes = body ? settings_apply(RESTART_SETTINGS, body, NULL, "", error) : NULL;
    g_autoptr(Error) cause = NULL;
    g_autoptr(JobState) state = wishes ? load_subject(call, &cause) : NULL;

    if (cause)
        return error_is(cause, ERROR_FAILED) ? call_unavailable(call, cause) : error_pass(error, &cause);
    const json_t *asked = json_object_get(wishes, "skip_limit");
    const char *limit =
        json_is_integer(asked) ? DB_LONG(json_integer_value(asked)) : json_string_value(asked);
    g_autoptr(Job) job = state ? job_to_restart(call, state, limit, error) : NULL;
    Launch request = {job, .again = context_bool(wishes, "again"), .skip_limit = limit};
    Launched launched;

    launch_take_answers(&request, wishes);
    if (!job)
        return false;
    if (!launch_restart(call->ledger, state->execution.id, &request, &launched, &cause))
        return launch_is_final(launched.outcome) ? error_pass(error, &cause) : call_unavailable(call, cause);
    announce(call, "restarts", state->execution.id);
    return executions_reply_accepted(call, launched.execution_id);
}

bool executions_abandon(Call *call, Error **error)
{
    int64_t id;
    int64_t rows_left;

    if (!call_execution_id(call, &id, error) || !control_abandon(call->ledger, id, &rows_left, error))
        return false;
    announce(call, "abandons", id);
    json_t *summary = summary_load(call->ledger, id, error);

    if (summary)
        context_set_long(summary, "rows_left", rows_left);
    return call_reply_json(call, MHD_HTTP_OK, summary);
}
