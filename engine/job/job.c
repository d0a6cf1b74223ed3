#include "engine/job/job.h"

#include "core/bom.h"
#include "core/path.h"
#include "engine/job/check.h"
#include "items/plugin.h"
#include "items/registry.h"
#include "items/settings.h"

#include <errno.h>
#include <sys/stat.h>

#define JOB_FILE_MAX_BYTES (1 << 20)
#define JOB_NAME_MAX 100
/* Leaves room for ":partition9999", or a hook's name, in Spring's 100 characters. */
#define STEP_NAME_MAX 80
#define BRANCH_DEPTH_MAX 16

static const char *const HOOK_NAMES[HOOK_COUNT] = {"before", "after", "failure"};

static void step_free(void *memory)
{
    Step *step = memory;

    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        g_clear_pointer(&step->hooks[hook], g_ptr_array_unref);
    g_clear_pointer(&step->branches, g_ptr_array_unref);
    json_decref(step->settings);
    g_free(step->name);
    g_free(step->place);
    g_free(step);
}

static void job_clear(void *memory)
{
    Job *job = memory;

    for (Hook hook = 0; hook < HOOK_COUNT; hook++)
        g_clear_pointer(&job->hooks[hook], g_ptr_array_unref);
    g_ptr_array_unref(job->flow);
    g_ptr_array_unref(job->steps);
    json_decref(job->document);
    json_decref(job->settings);
    g_free(job->file);
    g_free(job->folder);
}

Job *job_ref(Job *job)
{
    return g_atomic_rc_box_acquire(job);
}

void job_unref(Job *job)
{
    g_atomic_rc_box_release_full(job, job_clear);
}

const json_t *job_declaration(const Job *job, const char *name)
{
    return name ? json_object_get(json_object_get(job->settings, "parameters"), name) : NULL;
}

const Step *job_step(const Job *job, const char *name)
{
    size_t len = strcspn(name, ":");

    for (guint i = 0; i < job->steps->len; i++) {
        const Step *step = job->steps->pdata[i];

        if (strncmp(step->name, name, len) == 0 && step->name[len] == '\0')
            return step;
    }
    return NULL;
}

const Context *step_item(const Step *step, const char *key)
{
    return json_object_get(step->settings, key);
}

bool step_appends(const Step *step)
{
    return writer_appends(step_item(step, "write"));
}

static bool check_name(const char *name, long most, const char *place, Error **error)
{
    return (g_regex_match_simple("^[^$:\\p{Cc}][^:\\p{Cc}]*\\z", name, 0, 0) &&
            g_utf8_strlen(name, -1) <= most) ||
           error_set(error, ERROR_USAGE,
                     "%s: a name has 1 to %ld characters, no \":\", and no \"$\" at its start", place, most);
}

/* Takes over `settings`. */
static Step *add_step(Job *job, Flow *flow, json_t *settings, const char *place, Error **error)
{
    g_autoptr(json_t) owned = settings;
    const char *name = context_string(settings, "name");

    if (job_step(job, name)) {
        error_raise(error, ERROR_USAGE, "%s: there already is a step named \"%s\"", place, name);
        return NULL;
    }
    Step *step = g_new0(Step, 1);

    step->name = g_strdup(name);
    step->place = g_strdup(place);
    step->settings = g_steal_pointer(&owned);
    g_ptr_array_add(job->steps, step);
    g_ptr_array_add(flow, step);
    return step;
}

static bool add_hooks(Job *job, Flow *hooks[HOOK_COUNT], const json_t *settings, const char *owner,
                      const char *place, Error **error)
{
    for (Hook hook = 0; hook < HOOK_COUNT; hook++) {
        g_autoptr(json_t) tasks =
            json_as_list(json_object_get(json_object_get(settings, "hooks"), HOOK_NAMES[hook]));
        size_t index;
        json_t *task;

        hooks[hook] = g_ptr_array_new();
        json_array_foreach (tasks, index, task) {
            g_autofree char *name =
                g_strdup_printf("%s.%s%.0zu", owner, HOOK_NAMES[hook], index ? index + 1 : 0);
            g_autofree char *inner =
                g_strdup_printf("%s%shooks.%s[%zu]", place, *place ? "." : "", HOOK_NAMES[hook], index);

            if (!add_step(job, hooks[hook], json_pack("{ss sO}", "name", name, "task", task), inner, error))
                return false;
        }
    }
    return true;
}

/* Rewrites the shorthands of a step. */
static void expand_shorthands(json_t *settings)
{
    json_t *writers = json_object_get(settings, "write");
    json_t *query = json_object_get(settings, "decide");

    if (json_is_array(writers)) {
        json_t *list = json_array();

        for (size_t i = 0; i < json_array_size(writers); i++)
            json_array_append_new(list, json_pack("{sO}", "write", json_array_get(writers, i)));
        json_object_set_new(settings, "write", json_pack("{ss so}", "type", "multi", "writers", list));
    }
    if (query)
        json_object_set_new(settings, "task",
                            json_pack("{ss sO sb}", "type", "sql", "sql", query, "decide", true));
    json_object_set_new(settings, "process", json_as_list(json_object_get(settings, "process")));
}

static bool check_kind(const json_t *settings, const char *place, Error **error)
{
    bool reads = json_object_get(settings, "read");
    bool writes = json_object_get(settings, "write");
    int kinds = (reads || writes || json_object_get(settings, "process")) +
                !!json_object_get(settings, "task") + !!json_object_get(settings, "decide") +
                !!json_object_get(settings, "parallel");

    return (kinds == 1 && reads == writes && (reads || !json_object_get(settings, "process"))) ||
           error_set(
               error, ERROR_USAGE,
               "%s: a step has either \"read\" and \"write\", or \"task\", or \"decide\", or \"parallel\"",
               place);
}

static bool add_steps(Job *job, Flow *flow, const json_t *list, const char *place, int depth, Error **error);

static bool add_branches(Job *job, Step *step, int depth, Error **error)
{
    const json_t *branches = json_object_get(step->settings, "parallel");
    size_t index;
    json_t *branch;

    if (!branches)
        return true;
    if (json_array_size(branches) == 0 || depth == BRANCH_DEPTH_MAX)
        return error_set(error, ERROR_USAGE,
                         "%s.parallel: must be a list of branches, nested at most %d deep", step->place,
                         BRANCH_DEPTH_MAX);
    step->branches = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    json_array_foreach (branches, index, branch) {
        g_autofree char *place = g_strdup_printf("%s.parallel[%zu]", step->place, index);
        g_autoptr(json_t) list = json_as_list(branch);

        g_ptr_array_add(step->branches, g_ptr_array_new());
        if (!add_steps(job, step->branches->pdata[index], list, place, depth + 1, error))
            return false;
    }
    return true;
}

static bool add_steps(Job *job, Flow *flow, const json_t *list, const char *place, int depth, Error **error)
{
    size_t index;
    json_t *written;

    if (json_array_size(list) == 0)
        return error_set(error, ERROR_USAGE, "%s: must be a list of at least one step", place);
    json_array_foreach (list, index, written) {
        g_autofree char *inner = g_strdup_printf("%s[%zu]", place, index);
        g_autoptr(json_t) settings = settings_apply(STEP_SETTINGS, written, NULL, inner, error);

        if (!settings || !check_name(context_string(settings, "name"), STEP_NAME_MAX, inner, error) ||
            !check_kind(settings, inner, error))
            return false;
        expand_shorthands(settings);
        Step *step = add_step(job, flow, g_steal_pointer(&settings), inner, error);

        if (!step || !add_branches(job, step, depth, error) ||
            !add_hooks(job, step->hooks, step->settings, step->name, inner, error))
            return false;
        step->rerun = context_bool(step->settings, "allow_start_if_complete") ||
                      context_bool(step_item(step, "task"), "decide");
        step->start_limit = context_long(step->settings, "start_limit", 0);
    }
    return true;
}

Job *job_restore(json_t *document, const char *file, const char *folder, Error **error)
{
    g_autoptr(Job) job = g_atomic_rc_box_new0(Job);

    job->document = json_incref(document);
    job->file = g_strdup(file);
    job->folder = g_strdup(folder);
    job->flow = g_ptr_array_new();
    job->steps = g_ptr_array_new_with_free_func(step_free);
    job->settings = settings_apply(JOB_SETTINGS, document, NULL, "", error);
    job->name = context_string(job->settings, "name");
    if (!job->settings || !check_name(job->name, JOB_NAME_MAX, "name", error) ||
        !add_steps(job, job->flow, json_object_get(job->settings, "steps"), "steps", 0, error) ||
        !add_hooks(job, job->hooks, job->settings, "job", "", error))
        return NULL;
    return g_steal_pointer(&job);
}

bool job_load_plugins(const Job *job, Error **error)
{
    size_t index;
    json_t *path;

    json_array_foreach (json_object_get(job->settings, "plugins"), index, path) {
        if (strstr(json_string_value(path), "${"))
            return error_set(error, ERROR_USAGE,
                             "plugins[%zu]: a parameter cannot choose a plug-in; name its file", index);
        if (!plugin_load(json_string_value(path), job->folder, error))
            return false;
    }
    return true;
}

Job *job_new(json_t *document, const char *file, const char *folder, Error **error)
{
    g_autoptr(Job) job = job_restore(document, file, folder, error);

    return job && job_load_plugins(job, error) && job_check(job, error) ? g_steal_pointer(&job) : NULL;
}

static void set_skip_limit(json_t *steps, const char *limit)
{
    g_autoptr(json_t) list = json_as_list(steps);
    size_t index;
    json_t *step;

    json_array_foreach (list, index, step) {
        set_skip_limit(json_is_array(step) ? step : json_object_get(step, "parallel"), limit);
        if (json_object_get(step, "read")) {
            json_object_update_missing_new(step, json_pack("{s{}}", "skip"));
            context_set_string(json_object_get(step, "skip"), "limit", limit);
        }
    }
}

Job *job_with_skip_limit(const Job *job, const char *limit, Error **error)
{
    g_autoptr(json_t) document = json_deep_copy(job->document);

    set_skip_limit(json_object_get(document, "steps"), limit);
    return job_new(document, job->file, job->folder, error);
}

static json_t *read_document(const char *path, Error **error)
{
    g_autofree char *text = NULL;
    struct stat info;
    size_t len = 0;

    if (stat(path, &info) != 0)
        error_raise(error, ERROR_USAGE, "%s", g_strerror(errno));
    else if (!S_ISREG(info.st_mode) || info.st_size > JOB_FILE_MAX_BYTES)
        error_raise(error, ERROR_USAGE, "a job file is an ordinary file of at most 1 MB");
    else if (!g_file_get_contents(path, &text, &len, error))
        error_reclassify(error, ERROR_USAGE);
    if (!text)
        return NULL;
    return json_parse(text + bom_len(text), len - bom_len(text), error);
}

Job *job_load(const char *path, Error **error)
{
    g_autofree char *file = g_canonicalize_filename(path, NULL);
    g_autofree char *parent = g_path_get_dirname(file);
    g_autofree char *folder = path_resolve(parent, "/");
    g_autoptr(json_t) document = read_document(path, error);
    Job *job = document ? job_new(document, file, folder, error) : NULL;

    if (!job)
        error_prefix(error, "%s: ", path);
    return job;
}
