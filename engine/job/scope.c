#include "engine/job/scope.h"

#include "core/path.h"

#include <inttypes.h>

#define BUILT_IN_PREFIX "job."

static bool expand_moment(const Parameter *parameter, const char *name, const char *format, GString *out,
                          Error **error)
{
    g_autoptr(GDateTime) moment = parameter ? parameter_moment(parameter) : NULL;
    g_autofree char *text = moment ? g_date_time_format(moment, format) : NULL;

    if (!moment)
        return error_set(error, ERROR_USAGE,
                         "${%s:%s}: only a date, time or datetime parameter takes a format", name, format);
    if (!text)
        return error_set(error, ERROR_USAGE, "${%s:%s}: not a valid format; write it like %%Y%%m%%d", name,
                         format);
    g_string_append(out, text);
    return true;
}

static bool expand(const void *self, const char *name, const char *format, GString *out, bool *foreign,
                   Error **error)
{
    const Scope *scope = self;
    const Parameter *parameter = parameters_find(scope->parameters, name);
    const char *value = context_string(scope->values, name);

    if (!value)
        return error_set(error, ERROR_NOT_FOUND, "${%s} has no value; give it as a parameter: %s=VALUE", name,
                         name);
    /* A date or a number cannot lead a path astray. What a step exported may have come from a file. */
    if (parameter)
        *foreign = json_object_get(scope->definition->given, name) &&
                   strcmp(parameter->java_type, "java.lang.String") == 0;
    else
        *foreign = !g_str_has_prefix(name, BUILT_IN_PREFIX);
    if (format)
        return expand_moment(parameter, name, format, out, error);
    g_string_append(out, value);
    return true;
}

static bool expand_located(const void *self, const char *name, const char *format, GString *out,
                           bool *foreign, Error **error)
{
    const Scope *scope = self;
    const char *value = context_string(scope->values, name);
    const char *location = definition_locate(scope->definition, value);

    if (location == value || format)
        return expand(self, name, format, out, foreign, error);
    g_string_append(out, location);
    return true;
}

static bool check_url(Reach reach, const char *url, Error **error)
{
    g_auto(GStrv) allowed = g_strsplit(reach.buckets ? reach.buckets : "", ",", -1);

    for (char **prefix = allowed; *prefix; prefix++) {
        if (**prefix && path_is_under(url, *prefix))
            return true;
    }
    return !reach.confined ||
           error_set(error, ERROR_USAGE,
                     "\"%s\" is outside the buckets that the worker allows with --buckets", url);
}

char *reach_resolve(Reach reach, const char *path, Error **error)
{
    if (path_is_url(path))
        return name_check_no_password(path, error) && check_url(reach, path, error) ? g_strdup(path) : NULL;
    if (!reach.base) {
        error_raise(
            error, ERROR_USAGE,
            "\"%s\": requests may name no path here; start the worker with --data and the folder that "
            "they may use",
            path);
        return NULL;
    }
    g_autofree char *resolved = path_locate(path, reach.base);

    if (reach.confined && !path_is_under(resolved, reach.base)) {
        error_raise(error, ERROR_USAGE, "\"%s\" is outside the worker's data folder; name a path under it",
                    path);
        return NULL;
    }
    return g_steal_pointer(&resolved);
}

static bool is_in_bucket_name(const char *path, int64_t at)
{
    const char *bucket = path_is_url(path) ? strstr(path, "://") + strlen("://") : NULL;

    return bucket && at >= 0 && at <= bucket + strcspn(bucket, "/") - path;
}

/* A path that starts with a foreign value, or has one in its bucket's name, is the asker's. One that has such
 * a value further on must stay in the folder that the job's file names before it. */
static char *resolve(const void *self, const char *path, int64_t foreign_at, Error **error)
{
    const Definition *definition = ((const Scope *)self)->definition;

    if (definition_locate(definition, path) != path)
        return g_strdup(definition->arrival.location);
    if (foreign_at == 0 || is_in_bucket_name(path, foreign_at))
        return reach_resolve(definition->reach, path, error);
    g_autofree char *resolved = path_locate(path, definition->job->folder);

    if (foreign_at < 0 || !definition->reach.confined)
        return g_steal_pointer(&resolved);
    const char *slash = g_strrstr_len(path, foreign_at, "/");
    g_autofree char *named = slash ? g_strndup(path, (size_t)(slash - path) + 1) : g_strdup(".");
    g_autofree char *folder = path_resolve(named, definition->job->folder);

    if (path_is_under(resolved, folder))
        return g_steal_pointer(&resolved);
    error_raise(error, ERROR_USAGE, "\"%s\" leads out of the folder \"%s\"; give a plain name", path, named);
    return NULL;
}

static void set_number(Context *values, const char *name, int64_t number)
{
    json_object_set_new(values, name, json_sprintf("%" PRId64, number));
}

Scope *scope_new(const Definition *definition, const Parameters *parameters, const Context *job_context,
                 int64_t instance_id, int64_t execution_id)
{
    Scope *scope = g_new(Scope, 1);
    const char *name;
    json_t *declared;

    *scope = (Scope){
        {expand, resolve, scope}, definition, parameters, json_object(), {expand_located, resolve, scope}};
    json_object_foreach (json_object_get(definition->job->settings, "parameters"), name, declared)
        json_object_set_new(scope->values, name, json_null());
    json_object_update(scope->values, (json_t *)job_context);
    context_set_string(scope->values, BUILT_IN_PREFIX "name", definition->job->name);
    set_number(scope->values, BUILT_IN_PREFIX "instance_id", instance_id);
    set_number(scope->values, BUILT_IN_PREFIX "execution_id", execution_id);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];

        context_set_string(scope->values, parameter->name, parameter->value);
    }
    return scope;
}

const Binding *scope_binding(const Scope *scope, const Step *step)
{
    return step_item(step, "task") ? &scope->task_binding : &scope->binding;
}

void scope_free(Scope *scope)
{
    json_decref(scope->values);
    g_free(scope);
}
