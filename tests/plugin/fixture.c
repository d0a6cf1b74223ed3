/* A plug-in for the tests, which build it with -D to break it in one way or another. */
#include <tranche/plugin.h>

#include <signal.h>
#include <stdio.h>

#ifndef ABI
#define ABI TRANCHE_ABI
#endif
#ifndef TASK_NAME
#define TASK_NAME "crash"
#endif
#ifndef FLUSH
#define FLUSH append_flush
#endif

static const Setting NO_SETTINGS[] = {{0}};
static const Setting APPEND_SETTINGS[] = {{"path", SETTING_PATH, "The file.", .required = true}, {0}};

static bool crash_run(Env *env, TaskResult *result, Error **error)
{
    (void)env;
    (void)result;
    return raise(SIGKILL) == 0 || error_set(error, ERROR_FAILED, "still alive");
}

static void *append_open(Env *env, const Schema *schema, const Context *state, Error **error)
{
    FILE *file = fopen(context_string(env->settings, "path"), "ae");

    (void)schema;
    (void)state;
    if (!file)
        error_raise(error, ERROR_FAILED, "cannot open the file");
    return file;
}

__attribute__((unused)) static bool append_flush(void *self, const Chunk *chunk, Context *state,
                                                 Error **error)
{
    (void)state;
    for (uint32_t row = 0; row < chunk->count; row++) {
        Cell cell = chunk_cells(chunk, row)[0];

        if (chunk->rows[row].fate == ROW_LIVE)
            (void)fprintf(self, "%.*s;", (int)cell.len, chunk_text(chunk, cell));
    }
    return fflush(self) == 0 || error_set(error, ERROR_FAILED, "cannot write the file");
}

static void append_close(void *self)
{
    (void)fclose(self);
}

static const TaskType crash = {{TASK_NAME, "Ends the process.", NO_SETTINGS}, crash_run};
static const WriterType append = {{"append", "Appends the first field to a file.", APPEND_SETTINGS},
                                  .open = append_open,
                                  .flush = FLUSH,
                                  .close = append_close};

const Plugin tranche_plugin = {ABI, .writers = PLUGIN_LIST(WriterType, &append),
                               .tasks = PLUGIN_LIST(TaskType, &crash)};
