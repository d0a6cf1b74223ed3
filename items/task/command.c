/* The `command` task. */
#include "core/duration.h"
#include "core/json.h"
#include "core/log.h"
#include "items/task/keeper.h"
#include "tranche/item.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_LINE 4096
#define TAIL_BYTES 1000
#define STOP_CHECK_MS 50
#define HIGHEST_STATUS 255

static const Setting SETTINGS[] = {
    {"argv", SETTING_TEXTS, "The program and its arguments. No shell reads them.", .required = true},
    {"folder", SETTING_PATH, "Where the program runs. Without it, beside the job file.", .fallback = "\".\""},
    {"env", SETTING_ANY, "An object of further environment variables."},
    {"inherit", SETTING_TEXTS,
     "Variables to pass on although they may hold the worker's secrets, such as `TRANCHE_DB`."},
    {"timeout", SETTING_TEXT,
     "How long the program may run, such as `90s`, `15m` or `2h`. Without it, for ever."},
    {"exit_codes", SETTING_ANY,
     "An object that gives the step's exit code under an exit status, such as `{\"1\": \"NO_MATCH\"}`. Those "
     "statuses count as success, like 0."},
    {"idempotent", SETTING_BOOL, "Whether the program may be run again unasked after its worker was lost.",
     .fallback = "false"},
    {0},
};

static const char *const SECRETS[] = {"TRANCHE_*",         "PGPASSWORD",
                                      "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                      "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN"};

typedef struct {
    const char *name; /* the program's */
    GString *line;
    GString *tail;
} Output;

static bool check_texts(const Context *settings, const char *setting, Error **error)
{
    json_t *object = json_object_get(settings, setting);
    bool valid = !object || json_is_object(object);
    const char *key;
    json_t *value;

    json_object_foreach (object, key, value)
        valid = valid && json_is_string(value) && *key && !strchr(key, '=');
    return valid || error_set(error, ERROR_USAGE, "\"%s\" must be an object of texts", setting);
}

static bool command_check(const Context *settings, Error **error)
{
    const char *timeout = context_string(settings, "timeout");
    int64_t unused;
    const char *status;
    json_t *code;

    if (json_array_size(json_object_get(settings, "argv")) == 0)
        return error_set(error, ERROR_USAGE, "\"argv\" is empty");
    if (!check_texts(settings, "env", error) || !check_texts(settings, "exit_codes", error))
        return false;
    json_object_foreach (json_object_get(settings, "exit_codes"), status, code) {
        if (!g_ascii_string_to_unsigned(status, 10, 0, HIGHEST_STATUS, NULL, NULL) ||
            (*status == '0' && status[1]))
            return error_set(error, ERROR_USAGE, "exit_codes: \"%s\" is not a status from 0 to 255", status);
    }
    return !timeout || strstr(timeout, "${") || duration_parse(timeout, &unused, error);
}

static unsigned command_traits(const Context *settings)
{
    return context_bool(settings, "idempotent") ? 0 : TRAIT_ONCE;
}

static GStrv texts_of(const Context *settings, const char *setting)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    size_t index;
    json_t *text;

    json_array_foreach (json_object_get(settings, setting), index, text)
        g_strv_builder_add(texts, json_string_value(text));
    return g_strv_builder_end(texts);
}

static GStrv environment_of(const Env *env)
{
    g_auto(GStrv) names = g_listenv();
    g_auto(GStrv) inherited = texts_of(env->settings, "inherit");
    g_autofree char *instance = g_strdup_printf("%" PRId64, env->instance_id);
    g_autofree char *execution = g_strdup_printf("%" PRId64, env->execution_id);
    GStrv envp = g_get_environ();
    const char *key;
    json_t *value;

    for (char **name = names; *name; name++) {
        for (size_t i = 0; i < G_N_ELEMENTS(SECRETS); i++) {
            if (g_pattern_match_simple(SECRETS[i], *name) &&
                !g_strv_contains((const char *const *)inherited, *name))
                envp = g_environ_unsetenv(envp, *name);
        }
    }
    envp = g_environ_setenv(envp, "TRANCHE_INSTANCE_ID", instance, TRUE);
    envp = g_environ_setenv(envp, "TRANCHE_EXECUTION_ID", execution, TRUE);
    json_object_foreach (json_object_get(env->settings, "env"), key, value)
        envp = g_environ_setenv(envp, key, json_string_value(value), TRUE);
    return envp;
}

static void end_line(Output *output)
{
    if (output->line->len == 0)
        return;
    log_info("%s: %s", output->name, output->line->str);
    g_string_append_printf(output->tail, "%s%s", output->tail->len ? "\n" : "", output->line->str);
    if (output->tail->len > TAIL_BYTES)
        g_string_erase(output->tail, 0, (gssize)(output->tail->len - TAIL_BYTES));
    g_string_truncate(output->line, 0);
}

/* Returns whether there was anything to read. */
static bool take_output(Output *output, int fd)
{
    char bytes[LONGEST_LINE];
    ssize_t got = read(fd, bytes, sizeof bytes);

    for (ssize_t i = 0; i < got; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r' || output->line->len == LONGEST_LINE)
            end_line(output);
        if (bytes[i] != '\n' && bytes[i] != '\r' && bytes[i] != '\0')
            g_string_append_c(output->line, bytes[i]);
    }
    return got > 0;
}

/* Logs the output until the program is gone. Gives the reason if it was we who ended it. */
static Error *follow(const Env *env, const Keeper *keeper, int64_t timeout_ms, Output *output)
{
    struct pollfd watched[] = {{keeper->lifeline, POLLIN}, {keeper->output, POLLIN}};
    int64_t started = g_get_monotonic_time();
    Error *reason = NULL;

    while (poll(watched, G_N_ELEMENTS(watched), STOP_CHECK_MS) < 0 || !watched[0].revents) {
        take_output(output, keeper->output);
        if (reason)
            continue;
        if (env_stopping(env))
            error_raise(&reason, ERROR_STOPPED, "was stopped");
        else if (timeout_ms > 0 && (g_get_monotonic_time() - started) / 1000 >= timeout_ms)
            error_raise(&reason, ERROR_FAILED, "ran for longer than its time-out of %s",
                        context_string(env->settings, "timeout"));
        if (reason)
            keeper_interrupt(keeper);
    }
    while (take_output(output, keeper->output))
        continue;
    end_line(output);
    return reason;
}

static bool judge(const Context *settings, int status, TaskResult *result, Error **error)
{
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_FAILED, "was killed by signal %d (%s)", WTERMSIG(status),
                         g_strsignal(WTERMSIG(status)));
    g_autofree char *number = g_strdup_printf("%d", WEXITSTATUS(status));
    const char *code = context_string(json_object_get(settings, "exit_codes"), number);

    if (code)
        g_strlcpy(result->exit_code, code, sizeof result->exit_code);
    return code || status == 0 || error_set(error, ERROR_FAILED, "ended with exit status %s", number);
}

static bool run_program(const Env *env, char *const *argv, Output *output, TaskResult *result, Error **error)
{
    const char *timeout = context_string(env->settings, "timeout");
    g_autofree char *path = strchr(argv[0], '/') ? g_strdup(argv[0]) : g_find_program_in_path(argv[0]);
    g_auto(GStrv) envp = environment_of(env);
    const Launch launch = {path, argv, envp, context_string(env->settings, "folder")};
    int64_t timeout_ms = 0;
    Keeper keeper;
    int status;

    if (!path)
        return error_set(error, ERROR_FAILED, "is not a program on the PATH%s",
                         strchr(argv[0], ' ') ? "; give each argument as an item of \"argv\"" : "");
    if (!g_file_test(launch.folder, G_FILE_TEST_IS_DIR))
        return error_set(error, ERROR_FAILED, "cannot run in %s, which is not a folder", launch.folder);
    if ((timeout && !duration_parse(timeout, &timeout_ms, error)) || !keeper_start(&keeper, &launch, error))
        return false;
    g_autoptr(Error) reason = follow(env, &keeper, timeout_ms, output);

    if (!keeper_finish(&keeper, &status, error))
        return false;
    /* A program that was asked to end may say 0 although its work is not done. */
    return reason ? error_pass(error, &reason) : judge(env->settings, status, result, error);
}

static bool command_run(Env *env, TaskResult *result, Error **error)
{
    g_auto(GStrv) argv = texts_of(env->settings, "argv");
    g_autofree char *name = g_path_get_basename(argv[0]);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) tail = g_string_new(NULL);
    g_autoptr(Error) cause = NULL;

    return run_program(env, argv, &(Output){name, line, tail}, result, &cause) ||
           error_set(error, error_kind(cause), "\"%s\" %s%s%s", argv[0], cause->message,
                     tail->len ? ": " : "", tail->str);
}

const TaskType command_task = {
    {"command", "Runs a program. Its output goes to the log.", SETTINGS, command_check, command_traits},
    command_run,
};
