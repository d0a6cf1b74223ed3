#include "engine/sight.h"

#include "core/log.h"
#include "core/path.h"
#include "engine/provenance/inputs.h"
#include "items/source/stamp.h"

static bool is_missing(const char *path)
{
    g_autoptr(Error) cause = NULL;

    if (path && !path_is_url(path))
        g_free(source_stamp(path, &cause));
    return error_is(cause, ERROR_NOT_FOUND);
}

/* Once it is planned, one file stands for all that a glob matches. */
static const char *reader_path(const Work *work)
{
    const char *path = context_string(work->settings->read, "path");
    const json_t *sources = json_object_get(json_object_get(work->lease->plan, "reader"), "sources");

    if (!path || work->lease->phase == PHASE_PUBLISH)
        return NULL;
    return work->lease->phase == PHASE_RANGE ? context_string_at(sources, 0) : path;
}

const char *sight_missing(const Work *work)
{
    const Definition *definition = work->scope->definition;
    const Parameters *parameters = work->lease->parameters;

    if (!work->lease->shared)
        return NULL;
    if (work->settings && work->settings->read)
        return is_missing(reader_path(work)) ? reader_path(work) : NULL;
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = parameters->pdata[i];
        const char *location = definition_locate(definition, parameter->value);

        if (job_identifies_file(definition->job, parameter) &&
            (!work->settings ||
             step_is_given(job_step(definition->job, work->lease->step_name), parameter)) &&
            is_missing(location))
            return location;
    }
    return NULL;
}

bool sight_leave(const Work *work, const char *path, bool *left, Error **error)
{
    if (!work->ledger->decline(work->ledger, work->lease, left, error))
        return false;
    if (*left)
        log_info("%s cannot be seen from here, so this is left to another worker", path);
    return true;
}
