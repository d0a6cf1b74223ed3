#include "worker/cli/launching.h"

#include "core/log.h"
#include "engine/job/arguments.h"
#include "engine/manager/summary.h"
#include "worker/catalog.h"
#include "worker/cli/report.h"
#include "worker/foreground.h"
#include "worker/signals.h"

Job *find_job(const Config *config, const char *name, Error **error)
{
    if (strchr(name, '/') || g_str_has_suffix(name, ".json"))
        return job_load(name, error);
    g_autoptr(Catalog) catalog = catalog_open(config->given.jobs, false, error);

    if (!catalog)
        error_prefix(error, "job \"%s\": ", name);
    return catalog ? catalog_find(catalog, name, error) : NULL;
}

json_t *parse_arguments(char *const *words, Error **error)
{
    g_autoptr(json_t) arguments = json_object();

    for (; *words; words++) {
        if (!arguments_add(arguments, *words, error))
            return NULL;
    }
    return g_steal_pointer(&arguments);
}

Job *adjust_job(const Invocation *invocation, Job *job, Error **error)
{
    const char *limit = context_string(invocation->flags, "skip-limit");

    return limit ? job_with_skip_limit(job, limit, error) : job_ref(job);
}

Context *parse_answers(const Invocation *invocation, Error **error)
{
    const json_t *flags = invocation->flags;
    const char *duplicates = context_string(flags, "duplicates");

    if (duplicates && duplicates_parse(duplicates) == DUPLICATES_ASK) {
        error_raise(error, ERROR_USAGE, "--duplicates takes load or skip, not \"%s\"", duplicates);
        return NULL;
    }
    return json_pack("{sO* sO* ss*}", "from_start", json_object_get(flags, "from-start"), "resume",
                     json_object_get(flags, "resume"), "duplicates", duplicates);
}

bool adjust_launch(const Invocation *invocation, Launch *request, Error **error)
{
    g_autoptr(Context) answers = parse_answers(invocation, error);

    request->next |= context_bool(invocation->flags, "next");
    request->again |= context_bool(invocation->flags, "again");
    request->skip_limit = context_string(invocation->flags, "skip-limit");
    launch_take_answers(request, answers);
    return answers != NULL;
}

/* With --json even a refusal is one object: that of the execution in the way, if there is one. */
static void print_refusal(Ledger *ledger, int64_t execution_id, const Error *cause)
{
    g_autoptr(json_t) summary = execution_id ? summary_load(ledger, execution_id, NULL) : NULL;
    g_autoptr(json_t) refusal =
        json_pack("{ss ss}", "refused", refusal_code(error_kind(cause)), "reason", cause->message);

    json_object_update(refusal, summary);
    if (refusal)
        print_json(refusal);
}

ExitStatus run_here(const Invocation *invocation, Ledger *ledger, Launch request, int64_t restarted_id,
                    Error **error)
{
    g_autofree char *here = g_get_current_dir();
    Ran ran = {0};

    request.reach = (Reach){here};
    if (!adjust_launch(invocation, &request, error))
        return EXIT_USAGE;
    signals_watch();
    if (!foreground_run(invocation->config, ledger, request, restarted_id, &ran, error)) {
        if (invocation->json)
            print_refusal(ledger, ran.execution_id, *error);
        return EXIT_FAILED;
    }
    g_autoptr(json_t) summary = summary_load(ledger, ran.execution_id, error);

    /* The command was for what is there now, and has only finished an earlier instance. */
    if (!restarted_id && !request.again && json_object_get(summary, "left_over") &&
        status_parse(context_string(summary, "status")) == STATUS_COMPLETED) {
        log_info("execution %" G_GINT64_FORMAT " has completed an earlier load; now for what came after that",
                 ran.execution_id);
        return run_here(invocation, ledger, request, 0, error);
    }
    if (!ledger->repo)
        context_set_bool(summary, "remembered", false);
    return summary ? report_end(summary, invocation->json, ran.misdefined) : EXIT_FAILED;
}
