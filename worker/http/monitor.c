/* How the worker and the cluster are doing: the probes, the metrics and the list of workers. */
#include "core/metrics.h"
#include "repo/overview.h"
#include "worker/http/routes.h"

/* The keys of overview_load. */
static const char *const LOAD_GAUGES[][2] = {
    {"workers", "Living workers."},
    {"slots", "The slots of all living workers."},
    {"slots_busy", "Slots that have work."},
    {"queue_depth", "Steps and partitions that wait for a slot."},
    {"queue_age_seconds", "How long the oldest of them has waited."},
    {"postponed", "Steps and partitions that wait for something else, such as a server that is away."},
    {"postponed_age_seconds", "How long the oldest of them has waited."},
    {"outbox_depth", "Messages that have yet to reach Kafka."},
    {"outbox_lag_seconds", "How long the oldest of them has waited."},
};

bool monitor_health(Call *call, Error **error)
{
    if (call->stuck)
        return error_set(error, ERROR_DISCONNECTED, "the worker's heartbeat has hung for several leases");
    return call_reply_json(call, MHD_HTTP_OK,
                           json_pack("{ss ss*}", "status", "alive", "unready", call->hindrance));
}

bool monitor_readiness(Call *call, Error **error)
{
    return call->hindrance ? error_set(error, ERROR_DISCONNECTED, "%s", call->hindrance)
                           : call_reply_json(call, MHD_HTTP_OK, json_pack("{ss}", "status", "ready"));
}

bool monitor_workers(Call *call, Error **error)
{
    g_autoptr(json_t) workers = overview_workers(call->ledger->repo, error);
    g_autoptr(json_t) load = workers ? overview_load(call->ledger->repo, error) : NULL;

    return load && call_reply_json(call, MHD_HTTP_OK, json_pack("{sO sO}", "workers", workers, "load", load));
}

static void append_gauge(GString *out, const char *name, const char *help, double value)
{
    metrics_append_family(out, name, "gauge", help);
    metrics_append_sample(out, name, NULL, NULL, value);
}

/* A job that lacks the figure gets no sample. */
static void append_job_gauge(GString *out, json_t *jobs, const char *key, const char *name, const char *help)
{
    const char *job;
    json_t *figures;

    metrics_append_family(out, name, "gauge", help);
    json_object_foreach (jobs, job, figures) {
        if (json_is_number(json_object_get(figures, key)))
            metrics_append_sample(out, name, job, NULL, json_number_value(json_object_get(figures, key)));
    }
}

static void append_cluster(GString *out, const json_t *load, json_t *jobs)
{
    const char *job;
    json_t *figures;

    for (size_t i = 0; i < G_N_ELEMENTS(LOAD_GAUGES); i++)
        append_gauge(out, LOAD_GAUGES[i][0], LOAD_GAUGES[i][1],
                     json_number_value(json_object_get(load, LOAD_GAUGES[i][0])));
    json_object_foreach (jobs, job, figures)
        context_set_long(figures, "failed",
                         status_parse(context_string(json_object_get(figures, "last"), "status")) ==
                             STATUS_FAILED);
    append_job_gauge(out, jobs, "running", "executions_running",
                     "Executions that have started and not ended.");
    append_job_gauge(out, jobs, "waiting", "executions_waiting", "Executions that wait for their turn.");
    append_job_gauge(out, jobs, "failed", "job_failed",
                     "Whether the job's latest execution that ended is FAILED.");
    append_job_gauge(out, jobs, "completed_at", "job_completed_timestamp_seconds",
                     "When the job last completed.");
}

/* It is needed most when the database is away, so then it gives what it can. */
bool monitor_metrics(Call *call, Error **error G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) jobs = catalog_jobs(call->desk->catalog);
    g_autoptr(json_t) load = call->ledger ? overview_load(call->ledger->repo, NULL) : NULL;
    g_autoptr(json_t) figures = load ? jobs_figures(call, jobs, NULL) : NULL;

    for (guint i = 0; i < jobs->len; i++)
        metrics_expect(((const Job *)jobs->pdata[i])->name);
    metrics_append_counters(out);
    append_gauge(out, "ready", "Whether this worker takes requests, as /readyz says.", !call->hindrance);
    append_gauge(out, "repository_up", "Whether the repository answered this scrape.", figures != NULL);
    if (figures)
        append_cluster(out, load, figures);
    return call_reply_text(call, "text/plain; version=0.0.4; charset=utf-8", out->str);
}
