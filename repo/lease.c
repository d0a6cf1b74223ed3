#include "core/log.h"
#include "repo/ledger.h"

#include <inttypes.h>

#define REMINDER_MS 60000

static Phase phase_parse(const char *name)
{
    static const char *const names[] = {"identify", "start", "range", "publish"};
    Phase phase = PHASE_IDENTIFY;

    while (phase < PHASE_PUBLISH && g_strcmp0(name, names[phase]) != 0)
        phase++;
    return phase;
}

Lease *lease_new(json_t *document, json_t *plan)
{
    const char *uuid = context_string(document, "load_id");
    Lease *lease = g_new(Lease, 1);

    *lease = (Lease){
        .document = document,
        .work_id = context_long(document, "work_id", 0),
        .epoch = context_long(document, "epoch", 0),
        .phase = phase_parse(context_string(document, "phase")),
        .job = context_string(document, "job_name"),
        .instance_id = context_long(document, "job_instance_id", 0),
        .execution_id = context_long(document, "job_execution_id", 0),
        .definition = context_string(document, "definition"),
        .parameters = parameters_from_json(json_object_get(document, "parameters")),
        .job_context = json_object_get(document, "job_context"),
        .again = context_bool(document, "again"),
        .shared = context_long(document, "runner", 1) == 0,
        .more = context_bool(document, "more"),
        .stopping = context_bool(document, "stopping"),
        .losses = context_long(document, "losses", 0),
        .cluster_slots = context_long(document, "cluster_slots", 0),
        .wait_reason = context_string(document, "wait_reason"),
        .waited_ms = context_long(document, "waited_ms", 0),
        .breaks = context_long(document, "breaks", 0),
        .step_id = context_long(document, "step_execution_id", 0),
        .step_name = context_string(document, "step_name"),
        .partition = context_long(document, "parent_id", 0) != 0,
        .part = (int)context_long(document, "part", 0),
        .takeovers = context_long(document, "takeovers", 0),
        .plan = json_incref(plan),
        .context = json_incref(json_object_get(document, "context")),
        .serial = context_long(document, "serial", 0),
        .skipped = context_long(document, "skipped", 0),
        .own_skipped = context_long(document, "own_skipped", 0),
    };
    for (size_t digits = 0; uuid && *uuid && digits + 1 < sizeof lease->load_id; uuid++) {
        if (*uuid != '-')
            lease->load_id[digits++] = *uuid;
    }
    return lease;
}

void lease_advance(Lease *lease, const Checkpoint *checkpoint)
{
    Counts counts = counts_from_json(json_object_get(checkpoint, "counts"));

    json_decref(lease->context);
    lease->context = json_incref(json_object_get(checkpoint, "context"));
    lease->serial++;
    lease->own_skipped += counts_skipped(&counts);
}

void lease_free(Lease *lease)
{
    g_ptr_array_unref(lease->parameters);
    json_decref(lease->plan);
    json_decref(lease->context);
    json_decref(lease->document);
    g_free(lease);
}

static size_t subject_len(const char *reason)
{
    const char *details = strstr(reason, ": ");

    return details ? (size_t)(details - reason) : strlen(reason);
}

bool lease_waits_for(const Lease *lease, const char *reason)
{
    return lease->wait_reason && subject_len(lease->wait_reason) == subject_len(reason) &&
           strncmp(lease->wait_reason, reason, subject_len(reason)) == 0;
}

void lease_log_wait(const Lease *lease, int64_t wait_ms, const char *reason)
{
    if (!lease_waits_for(lease, reason))
        log_warn("waiting: %s", reason);
    else if ((lease->waited_ms + wait_ms) / REMINDER_MS > lease->waited_ms / REMINDER_MS)
        log_warn("waiting for %" PRId64 " s now: %s", lease->waited_ms / 1000, reason);
}
