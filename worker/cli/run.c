/* `run` and `worker`: the two ways for this process to do the work. */
#include "core/log.h"
#include "worker/cli/launching.h"
#include "worker/service.h"
#include "worker/signals.h"

static ExitStatus run(const Invocation *invocation, Error **error)
{
    g_autoptr(Job) written = find_job(invocation->config, invocation->arguments[0], error);
    g_autoptr(Job) job = written ? adjust_job(invocation, written, error) : NULL;
    g_autoptr(json_t) arguments = job ? parse_arguments(invocation->arguments + 1, error) : NULL;
    g_autoptr(Ledger) ledger = arguments ? config_open_ledger(invocation->config, error) : NULL;

    return ledger ? run_here(invocation, ledger, (Launch){job, arguments}, 0, error) : EXIT_FAILED;
}

const Command run_command = {
    "run",
    "JOB [name=value ...]",
    "Run a job here, in the foreground, with no broker. JOB is a name or a file.",
    1,
    -1,
    (const Flag[]){
        FLAG_NEXT, FLAG_AGAIN, FLAG_FROM_START, FLAG_RESUME, FLAG_DUPLICATES, FLAG_SKIP_LIMIT, {0}},
    run,
    .takes_memory = true,
};

static ExitStatus work(const Invocation *invocation, Error **error)
{
    if (!invocation->config->json_log)
        log_set_style(LOG_STAMPED);
    signals_watch();
    return service_run(invocation->config, error) ? EXIT_COMPLETED : EXIT_FAILED;
}

const Command worker_command = {
    "worker",
    "[--slots N] [--data DIR] [--http ADDR]",
    "Take launch requests and partitions from Kafka until a signal comes.",
    0,
    0,
    NULL,
    work,
};
