#include "engine/job/check.h"

#include "core/names.h"
#include "core/status.h"
#include "engine/job/arguments.h"
#include "engine/job/route.h"
#include "engine/job/step_settings.h"
#include "engine/job/trigger_settings.h"

static bool check_target(const Flow *flow, const Step *step, const char *pattern, const char *target,
                         bool top, Error **error)
{
    if (!target)
        return error_set(error, ERROR_USAGE, "%s.on.%s: must be a step's name, $end, $fail or $stop:STEP",
                         step->place, pattern);
    Route route = route_parse(flow, target);

    if (route.action == ROUTE_STOP && !top)
        return error_set(error, ERROR_USAGE, "%s.on.%s: a parallel branch cannot stop the job", step->place,
                         pattern);
    if (route.action == ROUTE_END || route.action == ROUTE_FAIL || route.step >= 0)
        return true;

    g_autofree const char **names = g_new0(const char *, flow->len + 3);

    names[0] = "$end";
    names[1] = "$fail";
    for (guint i = 0; i < flow->len; i++)
        names[i + 2] = ((const Step *)flow->pdata[i])->name;
    return error_set(error, ERROR_USAGE, "%s.on.%s: \"%s\" names no step of this %s; did you mean \"%s\"?",
                     step->place, pattern, target, top ? "job" : "branch", name_nearest(target, names));
}

/* A load must not succeed only for the job to fail for want of a rule. */
static bool check_success_leads_on(const Step *step, Error **error)
{
    const json_t *limit = json_object_get(json_object_get(step->settings, "skip"), "limit");
    bool skips = json_is_string(limit) || json_integer_value(limit) > 0;
    const char *unrouted = NULL;

    if (!route_match(step, "COMPLETED"))
        unrouted = "COMPLETED";
    else if (skips && !route_match(step, EXIT_WITH_SKIPS))
        unrouted = EXIT_WITH_SKIPS;
    return !step_item(step, "read") || !unrouted ||
           error_set(error, ERROR_USAGE,
                     "%s.on: no rule matches %s, so the job would fail after the step succeeded; add "
                     "\"COMPLETED*\"",
                     step->place, unrouted);
}

static bool check_rules(const Flow *flow, const Step *step, bool top, Error **error)
{
    json_t *rules = json_object_get(step->settings, "on");
    const char *pattern;
    json_t *target;

    if (!rules)
        return true;
    if (json_object_size(rules) == 0)
        return error_set(error, ERROR_USAGE, "%s.on: must be an object such as {\"COMPLETED*\": \"$end\"}",
                         step->place);
    json_object_foreach (rules, pattern, target) {
        if (!check_target(flow, step, pattern, json_string_value(target), top, error))
            return false;
    }
    return check_success_leads_on(step, error);
}

static bool leads_to_an_end(const Flow *flow, guint index, const bool *ends)
{
    json_t *rules = json_object_get(((const Step *)flow->pdata[index])->settings, "on");
    const char *pattern;
    json_t *target;

    json_object_foreach (rules, pattern, target) {
        Route route = route_parse(flow, json_string_value(target));

        if (route.action != ROUTE_STEP || ends[route.step])
            return true;
    }
    return !rules && (index + 1 == flow->len || ends[index + 1]);
}

static bool check_can_end(const Flow *flow, Error **error)
{
    g_autofree bool *ends = g_new0(bool, flow->len);

    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = flow->len; i-- > 0;) {
            if (!ends[i] && leads_to_an_end(flow, i, ends))
                ends[i] = grew = true;
        }
    }
    for (guint i = 0; i < flow->len; i++) {
        const Step *step = flow->pdata[i];

        if (!ends[i])
            return error_set(
                error, ERROR_USAGE,
                "%s: from step \"%s\" the flow can never end; give its loop a rule that leaves it",
                step->place, step->name);
    }
    return true;
}

static bool check_flow(const Flow *flow, bool top, Error **error)
{
    for (guint i = 0; i < flow->len; i++) {
        const Step *step = flow->pdata[i];

        if (!check_rules(flow, step, top, error))
            return false;
        for (guint branch = 0; step->branches && branch < step->branches->len; branch++) {
            if (!check_flow(step->branches->pdata[branch], false, error))
                return false;
        }
    }
    return check_can_end(flow, error);
}

bool job_check(const Job *job, Error **error)
{
    if (json_is_string(json_object_get(job->settings, "concurrency")) ||
        context_long(job->settings, "concurrency", 1) == 0)
        return error_set(error, ERROR_USAGE, "concurrency: must be a whole number from 1");
    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];
        g_autoptr(StepSettings) settings = step_settings_new(step, NULL, error);

        if (!settings)
            return false;
        if (json_is_string(json_object_get(step->settings, "start_limit")))
            return error_set(error, ERROR_USAGE, "%s.start_limit: must be a whole number", step->place);
    }
    return arguments_check_defaults(job, error) && check_flow(job->flow, true, error) &&
           trigger_settings_check(job, error);
}
