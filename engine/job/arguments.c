#include "engine/job/arguments.h"

#include "core/path.h"
#include "engine/job/scope.h"

#define ARGUMENTS_MAX 1000

bool arguments_add(json_t *arguments, const char *text, Error **error)
{
    const char *equals = strchr(text, '=');

    if (!equals || equals == text || !g_utf8_validate(text, -1, NULL))
        return error_set(error, ERROR_USAGE, "\"%s\" is not a parameter; write name=value, in UTF-8", text);
    g_autofree char *name = g_strndup(text, (size_t)(equals - text));
    g_auto(GStrv) parts =
        g_regex_split_simple(",(java\\.[a-z]+\\.[A-Z]\\w*)(?:,((?i)true|false))?\\z", equals + 1, 0, 0);

    if (json_object_get(arguments, name))
        return error_set(error, ERROR_USAGE, "parameter \"%s\" is given twice", name);
    if (g_strv_length(parts) < 2) {
        context_set_string(arguments, name, equals + 1);
        return true;
    }
    if (!parameter_type_of(parts[1]))
        return error_set(
            error, ERROR_USAGE,
            "parameter \"%s\": %s is not supported; use java.lang.String, Long, Double or Boolean, "
            "or java.time.LocalDate, LocalTime or LocalDateTime",
            name, parts[1]);
    json_t *typed = json_pack("{ss ss}", "value", parts[0], "type", parameter_type_of(parts[1]));

    if (parts[2] && *parts[2])
        context_set_bool(typed, "identifying", g_ascii_strcasecmp(parts[2], "true") == 0);
    json_object_set_new(arguments, name, typed);
    return true;
}

static char *text_of_value(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_real(value)) {
        /* 19.99 rather than 19.989999999999998, where that is the same number. */
        g_autofree char *brief = g_strdup_printf("%.15g", json_real_value(value));

        if (g_ascii_strtod(brief, NULL) == json_real_value(value))
            return g_steal_pointer(&brief);
    }
    return json_is_number(value) || json_is_boolean(value) ? json_format(value) : NULL;
}

static const char *natural_type(const char *name, const json_t *value)
{
    if (json_is_integer(value) || strcmp(name, "run.id") == 0)
        return "long";
    if (json_is_real(value))
        return "double";
    return json_is_boolean(value) ? "bool" : "string";
}

/* The declared type wins, and a stated one must agree with it. */
static const char *choose_type(const char *name, const json_t *argument, const json_t *value,
                               const json_t *declared, Error **error)
{
    g_auto(GStrv) known = g_strsplit(PARAMETER_TYPES, "|", -1);
    const char *stated = context_string(argument, "type");
    const char *type = context_string(declared, "type");
    const char *stored = g_strcmp0(type, "file") == 0 ? "string" : type;

    if (stated && (!g_strv_contains((const char *const *)known, stated) || strcmp(stated, "file") == 0))
        error_raise(error, ERROR_USAGE, "parameter \"%s\": a request cannot give it the type \"%s\"", name,
                    stated);
    else if (stated && type && strcmp(stated, stored) != 0)
        error_raise(error, ERROR_USAGE, "parameter \"%s\": the job declares it as %s, not %s", name, type,
                    stated);
    else if (type || stated)
        return type ? type : stated;
    else
        return natural_type(name, value);
    return NULL;
}

static bool add_parameter(Parameters *parameters, const char *name, const json_t *argument,
                          const json_t *declared, Reach reach, Error **error)
{
    const json_t *value = json_is_object(argument) ? json_object_get(argument, "value") : argument;
    const json_t *flagged = json_object_get(argument, "identifying") ? argument : declared;
    const char *type = choose_type(name, argument, value, declared, error);
    g_autofree char *text = text_of_value(value);
    bool identifying = !flagged || context_bool(flagged, "identifying");

    if (!type)
        return false;
    if (!text)
        return error_set(error, ERROR_USAGE, "parameter \"%s\": must be text, a number, true or false", name);
    if (!parameters_set(parameters, name, type, text, identifying, error))
        return false;
    if (strcmp(type, "file") != 0)
        return true;
    if (!*text)
        return error_set(error, ERROR_USAGE, "parameter \"%s\": is empty; give a file's path", name);
    g_autofree char *path = reach_resolve(reach, text, error);

    if (!path) {
        error_prefix(error, "parameter \"%s\": ", name);
        return false;
    }
    /* By whichever link it is named, it is the same file and so the same instance. */
    g_autofree char *real = path_resolve(path, "/");

    return parameters_set(parameters, name, type, real, identifying, error);
}

static bool check_known(const Job *job, json_t *declarations, const char *name, Error **error)
{
    if (g_str_has_prefix(name, "tranche."))
        return error_set(error, ERROR_USAGE,
                         "parameter \"%s\": names that start with \"tranche.\" are reserved", name);
    if (!declarations || json_object_get(declarations, name) || strcmp(name, "run.id") == 0)
        return true;
    if (json_object_size(declarations) == 0)
        return error_set(error, ERROR_USAGE, "job \"%s\" takes no parameters", job->name);
    return error_set(error, ERROR_USAGE, "job \"%s\" has no parameter \"%s\"; did you mean \"%s\"?",
                     job->name, name, context_nearest_key(declarations, name));
}

/* Adds the defaults of the parameters that have no value yet. */
static bool add_defaults(const Job *job, Parameters *parameters, bool demand, Error **error)
{
    const char *name;
    json_t *declared;

    json_object_foreach (json_object_get(job->settings, "parameters"), name, declared) {
        const json_t *fallback = json_object_get(declared, "default");

        if (parameters_find(parameters, name))
            continue;
        if (fallback && !add_parameter(parameters, name, fallback, declared, (Reach){job->folder}, error))
            return false;
        if (!fallback && demand && context_bool(declared, "required"))
            return error_set(error, ERROR_USAGE, "job \"%s\" needs the parameter \"%s\" (a %s)", job->name,
                             name, context_string(declared, "type"));
    }
    return true;
}

Parameters *arguments_resolve(const Job *job, const json_t *arguments, Reach reach, Error **error)
{
    json_t *declarations = json_object_get(job->settings, "parameters");
    g_autoptr(Parameters) parameters = parameters_new();
    const char *name;
    json_t *argument;

    if (json_object_size(arguments) > ARGUMENTS_MAX) {
        error_raise(error, ERROR_USAGE, "a launch takes at most %d parameters", ARGUMENTS_MAX);
        return NULL;
    }
    json_object_foreach ((json_t *)arguments, name, argument) {
        if (!check_known(job, declarations, name, error) ||
            !add_parameter(parameters, name, argument, json_object_get(declarations, name), reach, error))
            return NULL;
    }
    return add_defaults(job, parameters, true, error) ? g_steal_pointer(&parameters) : NULL;
}

void arguments_add_defaults(const Job *job, Parameters *parameters)
{
    const char *name;
    json_t *declared;

    json_object_foreach (json_object_get(job->settings, "parameters"), name, declared) {
        const json_t *fallback = json_object_get(declared, "default");

        if (fallback && !context_bool(declared, "identifying") && !parameters_find(parameters, name))
            add_parameter(parameters, name, fallback, declared, (Reach){job->folder}, NULL);
    }
}

bool arguments_check_defaults(const Job *job, Error **error)
{
    g_autoptr(Parameters) parameters = parameters_new();

    return add_defaults(job, parameters, false, error);
}
