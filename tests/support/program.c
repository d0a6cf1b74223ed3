#include "tests/support/program.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void program_release(void *memory)
{
    Program *program = memory;

    if (program->pid) {
        kill(program->pid, SIGKILL);
        waitpid(program->pid, NULL, 0);
    }
    g_free(program);
}

/* A test that crashes or times out must leave nothing running. */
static void die_with_parent(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static int create_output(const Program *program, const char *ending)
{
    return open(text_of("%s.%s", program->prefix, ending), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
}

Program *program_start(const char *const *argv)
{
    static int started;
    Program *program = kept(g_new0(Program, 1), program_release);
    g_autoptr(Error) error = NULL;

    program->prefix = text_of(".program-%d", ++started);
    int out = create_output(program, "out");
    int err = create_output(program, "err");
    bool spawned =
        g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                               G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH | G_SPAWN_STDIN_FROM_DEV_NULL,
                               die_with_parent, NULL, &program->pid, -1, out, err, &error);

    close(out);
    close(err);
    cr_assert(spawned, "%s", error ? error->message : "");
    return program;
}

const char *program_log(const Program *program)
{
    return file_text(text_of("%s.err", program->prefix));
}

bool program_running(Program *program)
{
    int status;

    if (program->pid && waitpid(program->pid, &status, WNOHANG) == program->pid) {
        program->pid = 0;
        program->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        program->out = file_text(text_of("%s.out", program->prefix));
        program->err = program_log(program);
        cr_assert(!strstr(program->err, "Sanitizer") && !strstr(program->err, "runtime error:") &&
                      !strstr(program->err, "-CRITICAL"),
                  "%s", program->err);
    }
    return program->pid != 0;
}

Program *program_wait(Program *program)
{
    int64_t deadline = g_get_monotonic_time() + 3 * G_TIME_SPAN_MINUTE;

    for (; program_running(program); g_usleep(2000)) {
        if (g_get_monotonic_time() > deadline)
            cr_assert_fail("the program never ended: %s", program_log(program));
    }
    return program;
}

Program *program_signal(Program *program, int signal)
{
    cr_assert(program_running(program), "the program has already ended: %s", program->err);
    kill(program->pid, signal);
    return program;
}

json_t *program_json(const Program *program)
{
    json_t *value = json_loads(program->out, 0, NULL);

    cr_assert(value, "not JSON: %s%s", program->out, program->err);
    return kept(value, json_release);
}

Program *assert_exit_at(const char *file, int line, int status, Program *program)
{
    program_wait(program);
    cr_assert(program->status == status, "%s:%d: exit status %d, not %d\n%s%s", file, line, program->status,
              status, program->out, program->err);
    return program;
}

const char *effects_of(const json_t *summary)
{
    return text_of("inserted=%" PRId64 " updated=%" PRId64 " unchanged=%" PRId64 " deleted=%" PRId64,
                   context_long(summary, "inserted", -1), context_long(summary, "updated", -1),
                   context_long(summary, "unchanged", -1), context_long(summary, "deleted", -1));
}

const char *counts_of(const json_t *summary)
{
    return text_of("read=%" PRId64 " written=%" PRId64 " filtered=%" PRId64 " skipped=%" PRId64,
                   context_long(summary, "read", -1), context_long(summary, "written", -1),
                   context_long(summary, "filtered", -1), context_long(summary, "skipped", -1));
}

const char *given_job(const char *definition)
{
    const json_t *job = json_of(definition);

    return given_file(text_of("jobs/%s.json", context_string(job, "name")), kept(json_format(job), g_free));
}
