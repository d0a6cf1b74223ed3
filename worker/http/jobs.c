/* /api/jobs: the catalog, and launching. */
#include "repo/overview.h"
#include "worker/http/routes.h"
#include "worker/triggers/triggers.h"

static json_t *describe_job(const Job *job, json_t *figures)
{
    return json_pack("{ss so ss? sO? sO sO sO}", "name", job->name, "triggers", triggers_describe(job),
                     "description", context_string(job->settings, "description"), "parameters",
                     json_object_get(job->settings, "parameters"), "running",
                     json_object_get(figures, "running"), "waiting", json_object_get(figures, "waiting"),
                     "last", json_object_get(figures, "last"));
}

json_t *jobs_figures(const Call *call, const GPtrArray *jobs, Error **error)
{
    g_autoptr(json_t) names = json_array();

    for (guint i = 0; i < jobs->len; i++)
        json_array_append_new(names, json_string(((const Job *)jobs->pdata[i])->name));
    return overview_jobs(call->ledger->repo, names, error);
}

bool jobs_list(Call *call, Error **error)
{
    g_autoptr(GPtrArray) jobs = catalog_jobs(call->desk->catalog);
    g_autoptr(json_t) figures = jobs_figures(call, jobs, error);

    if (!figures)
        return false;
    json_t *list = json_array();

    for (guint i = 0; i < jobs->len; i++) {
        const Job *job = jobs->pdata[i];

        json_array_append_new(list, describe_job(job, json_object_get(figures, job->name)));
    }
    return call_reply_json(call, MHD_HTTP_OK, json_pack("{so}", "jobs", list));
}

/* The origin is a digest of what is asked, by which a key that comes again is known to ask the same. */
static bool read_request(const Call *call, Request *request, Error **error)
{
    const char *key = call_header(call, "Idempotency-Key");

    request->body = call_body(call, error);
    if (!request->body)
        return false;
    if (json_object_get(request->body, "job") &&
        g_strcmp0(context_string(request->body, "job"), call->subject) != 0)
        return error_set(error, ERROR_USAGE, "the body names another job than the path does");
    if (!key)
        key = context_string(request->body, "request_id");
    request->id = key ? g_strdup(key) : g_uuid_string_random();
    json_object_del(request->body, "request_id");
    context_set_string(request->body, "job", call->subject);

    g_autofree char *canonical = json_dumps(request->body, JSON_COMPACT | JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, canonical, -1);

    request->origin = g_strconcat("http/", digest, NULL);
    return request_check_id(request->id, error);
}

bool jobs_launch(Call *call, Error **error)
{
    g_auto(Request) request = {0};
    g_autoptr(Error) refusal = NULL;
    Launched launched;

    if (!read_request(call, &request, error))
        return false;
    LaunchOutcome outcome = desk_launch(call->desk, call->ledger, &request, &launched, &refusal);

    if (!launch_is_final(outcome))
        return call_unavailable(call, refusal);
    if (outcome == LAUNCH_DEAD_LETTER)
        return call_refuse(call, MHD_HTTP_BAD_REQUEST, refusal_code(ERROR_USAGE), refusal->message);
    g_autoptr(Error) cause = NULL;
    g_autofree char *first = launched.duplicate
                                 ? overview_request_origin(call->ledger->repo, request.id, &cause)
                                 : g_strdup(request.origin);

    if (!first)
        return call_unavailable(call, cause);
    if (strcmp(first, request.origin) != 0)
        return call_refuse(
            call, MHD_HTTP_UNPROCESSABLE_CONTENT, "key_reused",
            "this Idempotency-Key was used for a different request; give each request its own");
    return outcome == LAUNCH_ACCEPTED ? executions_reply_accepted(call, launched.execution_id)
                                      : call_fail(call, refusal, launched.execution_id);
}
