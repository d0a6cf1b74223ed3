#include "tests/model/launch.h"

#include "tests/model/sender.h"
#include "tests/support/barrier.h"

#include <inttypes.h>
#include <signal.h>

Attempt *launch_restarted(const World *world, const Launch *launch)
{
    for (guint i = 0; launch->restart && i < world->history.attempts->len; i++) {
        Attempt *attempt = world->history.attempts->pdata[i];

        if (attempt->execution == launch->restart)
            return attempt;
    }
    return NULL;
}

static const char *latest_execution(const World *world, const char *column)
{
    return sql(text_of("SELECT %s FROM tranche.tranche_execution WHERE job_name = '%s' "
                       "ORDER BY job_execution_id DESC LIMIT 1",
                       column, world->name));
}

static const char *latest_arrival(const World *world, const char *columns)
{
    return sql(text_of("SELECT %s FROM tranche.tranche_arrival WHERE job_name = '%s' "
                       "ORDER BY arrival_id DESC LIMIT 1",
                       columns, world->name));
}

/* A command, or else a file on its way through the inbox. */
typedef struct {
    Program *program;
    const char *earlier_arrival;
} Running;

static Running begin(World *world, const Launch *launch)
{
    const char *command = launch->restart ? text_of("restart %" PRId64, launch->restart)
                                          : text_of("run %s file=%s", world->name, launch->path);

    if (launch->flags)
        command = text_of("%s %s", command, launch->flags);
    if (world->way == WAY_INBOX)
        world_start_worker(world);
    if (world->way == WAY_INBOX && !launch->restart) {
        Running running = {NULL, latest_arrival(world, "arrival_id")};
        g_autofree char *bytes = NULL;
        size_t len;

        world_trace(world, "    drop %s", launch->path);
        cr_assert(g_file_get_contents(launch->path, &bytes, &len, NULL));
        cr_assert_eq(rename(given_bytes("upload", bytes, len),
                            text_of("%s/inbox%s", world->name, strrchr(launch->path, '/'))),
                     0);
        return running;
    }
    g_auto(GStrv) argv = g_strsplit(text_of("tranche %s --json", command), " ", -1);

    world_trace(world, "    tranche %s", command);
    g_free(argv[0]);
    argv[0] = g_strdup(world_binary());
    return (Running){program_start((const char *const *)argv), ""};
}

static bool has_ended(const World *world, const Running *running)
{
    if (running->program)
        return !program_running(running->program);
    const char *put_away = latest_arrival(world, "CASE WHEN stage <> 'open' THEN arrival_id ELSE 0 END");

    cr_assert(program_running(world->worker), "%s", world->worker->err);
    return *put_away && strcmp(put_away, "0") != 0 && strcmp(put_away, running->earlier_arrival) != 0;
}

static void upset(World *world, Launch *launch, const Running *running, const char *backend)
{
    launch->was_upset = true;
    if (launch->upset == UPSET_FAIL || launch->upset == UPSET_CUT) {
        sql(text_of("SELECT pg_%s_backend(%s)", launch->upset == UPSET_FAIL ? "cancel" : "terminate",
                    backend));
    } else if (launch->upset == UPSET_CRASH) {
        world_crash(world);
    } else if (launch->upset == UPSET_STOP && (world->worker || draw_percent(world, 50))) {
        assert_exit(0, start(world_binary(), "stop", latest_execution(world, "job_execution_id")));
    } else if (world->worker) {
        world_end_worker(world, SIGKILL);
        world_start_worker(world);
    } else {
        program_signal(running->program, launch->upset == UPSET_STOP ? SIGTERM : SIGKILL);
    }
}

static void read_summary(Result *result, const json_t *summary)
{
    result->instance = context_long(summary, "instance_id", 0);
    result->execution = context_long(summary, "execution_id", 0);
    result->read = context_long(summary, "read", 0);
    result->tally = (Tally){context_long(summary, "written", 0),   context_long(summary, "skipped", 0),
                            context_long(summary, "inserted", 0),  context_long(summary, "updated", 0),
                            context_long(summary, "unchanged", 0), context_long(summary, "deleted", 0)};
}

static bool read_exit(World *world, const Program *program, Result *result)
{
    static const ResultKind KINDS[] = {RESULT_COMPLETED, RESULT_FAILED, RESULT_REFUSED,
                                       RESULT_NOOP,      RESULT_KINDS,  RESULT_STOPPED};
    g_autoptr(json_t) summary = json_loads(program->out, 0, NULL);

    result->message = program->err;
    if (program->status == 128 + SIGKILL) {
        /* What it had sent may still commit. */
        await_query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
                    "AND backend_type = 'client backend'",
                    "1");
        result->kind = RESULT_KILLED;
        summary = json_loads(assert_exit(0, start(world_binary(), "status",
                                                  latest_execution(world, "job_execution_id"), "--json"))
                                 ->out,
                             0, NULL);
    } else {
        result->kind = program->status < (int)G_N_ELEMENTS(KINDS) ? KINDS[program->status] : RESULT_KINDS;
    }
    /* It has the exit status of a NOOP, but is a question. */
    if (result->kind == RESULT_NOOP && strstr(program->err, "was abandoned"))
        result->kind = RESULT_REFUSED;
    read_summary(result, summary);
    /* What is turned down before it is an execution may name an earlier one. */
    if (json_object_get(summary, "refused"))
        result->instance = 0;
    return result->kind != RESULT_KINDS || world_fail(world, "exit %d: %s", program->status, program->err);
}

static bool read_arrival(World *world, Result *result)
{
    const char *execution = latest_arrival(world, "coalesce(job_execution_id, 0)");
    const char *location = latest_arrival(world, "location");
    const char *reason = text_of("%s.reason.txt", location);
    bool done = strstr(location, "/inbox/done/") != NULL;

    result->message = g_file_test(reason, G_FILE_TEST_EXISTS) ? file_text(reason) : "";
    result->kind = done ? RESULT_NOOP : RESULT_REFUSED;
    if (strcmp(execution, "0") == 0)
        return true;
    const json_t *summary = program_json(program_wait(start(world_binary(), "status", execution, "--json")));
    const char *code = context_string(summary, "exit_code");

    read_summary(result, summary);
    result->kind = g_str_has_prefix(code, "COMPLETED") ? RESULT_COMPLETED
                   : strcmp(code, "NOOP") == 0         ? RESULT_NOOP
                   : strcmp(code, "REFUSED") == 0      ? RESULT_REFUSED
                   : strcmp(code, "STOPPED") == 0      ? RESULT_STOPPED
                                                       : RESULT_FAILED;
    return result->kind == RESULT_NOOP || done == (result->kind == RESULT_COMPLETED) ||
           world_fail(world, "the execution is %s, and its file is at %s", code, location);
}

bool launch_perform(World *world, Launch *launch)
{
    const Attempt *restarted = launch_restarted(world, launch);

    /* An inbox keeps a copy of its own. */
    launch->given =
        restarted && world->way == WAY_INBOX ? restarted->given : sender_files_at(world, launch->path);
    const char *barrier = text_of("line %d", draw(world, 0, launch->given.files[0]->count / 10) * 10);
    const char *backend = "";

    /* A `run` that was killed before PostgreSQL crashed has one lease in which to come back. */
    await_query(text_of("SET LOCAL search_path = tranche; SELECT count(*) FROM tranche.tranche_execution "
                        "WHERE job_name = '%s' AND runner <> 0 AND "
                        "stage <> 'ended' AND tranche.tranche_is_live(job_execution_id)",
                        world->name),
                "0");
    if (launch->upset)
        barrier_close(barrier);
    Running running = begin(world, launch);

    if (launch->upset) {
        await(*(backend = barrier_waiter(barrier)) || has_ended(world, &running));
        if (*backend) {
            world_trace(world, "    upset at %s", barrier);
            upset(world, launch, &running, backend);
        }
        sql("SELECT pg_advisory_unlock_all()");
    }
    if (running.program)
        return read_exit(world, program_wait(running.program), &launch->result);
    await(has_ended(world, &running));
    return read_arrival(world, &launch->result);
}
