#include "tests/support/cluster.h"

#include <inttypes.h>

static Program *latest_worker;

static Program *start_binary(const char *const *arguments)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new();

    g_ptr_array_add(argv, TRANCHE_BINARY);
    do
        g_ptr_array_add(argv, (void *)*arguments);
    while (*arguments++);
    return program_start((const char *const *)argv->pdata);
}

Program *worker_start(const char *const *arguments)
{
    g_setenv("TRANCHE_DATA", ".", FALSE);
    latest_worker = start_binary(arguments);
    return latest_worker;
}

/* A worker that could not start is why nothing happens, and its log says more than a time-out would. */
static const char *ask(const char *query)
{
    if (latest_worker && !program_running(latest_worker))
        cr_assert(latest_worker->status == 0 || latest_worker->status > 128, "%s", latest_worker->err);
    return sql(query);
}

static bool has_logged(Program *program, const char *part)
{
    bool running = program_running(program);
    const char *log = program_log(program);

    cr_assert(running || strstr(log, part), "the program ended without logging \"%s\": %s", part, log);
    return strstr(log, part) != NULL;
}

Program *await_log(Program *program, const char *part)
{
    await(has_logged(program, part));
    return program;
}

int64_t submit_request(const char *const *arguments)
{
    const json_t *request = program_json(assert_exit(0, start_binary(arguments)));
    const char *query = text_of("SELECT coalesce(job_execution_id::text, refusal::text) "
                                "FROM tranche.tranche_request WHERE request_id = '%s'",
                                context_string(request, "request_id"));
    const char *answer;

    await(*ask("SELECT 1 WHERE to_regclass('tranche.tranche_request') IS NOT NULL"));
    await(*(answer = ask(query)));
    cr_assert(g_ascii_isdigit(*answer), "the request was refused: %s", answer);
    return g_ascii_strtoll(answer, NULL, 10);
}

json_t *await_execution(int64_t id)
{
    const char *query =
        text_of("SELECT stage FROM tranche.tranche_execution WHERE job_execution_id = %" PRId64, id);

    await(strcmp(ask(query), "ended") == 0);
    return program_json(tranche("status", DB_LONG(id), "--json"));
}

const char *outcome_of(const json_t *summary)
{
    return text_of("%s %s", context_string(summary, "exit_code"), counts_of(summary));
}
