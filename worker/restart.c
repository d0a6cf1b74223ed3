#include "worker/restart.h"

#include "core/log.h"
#include "worker/catalog.h"

static Job *current_job(const Job *stored, const char *jobs_folder, Error **error)
{
    bool in_place = stored->file && g_file_test(stored->file, G_FILE_TEST_EXISTS);
    g_autoptr(Catalog) catalog = stored->file && !in_place ? catalog_open(jobs_folder, false, NULL) : NULL;
    g_autoptr(Job) job = catalog ? catalog_find(catalog, stored->name, NULL) : NULL;

    if (in_place)
        job = job_load(stored->file, error);
    else if (!job && stored->file)
        log_warn("%s is not here, so the job restarts as it was stored", stored->file);
    if (!job)
        return in_place ? NULL : job_ref((Job *)stored);
    if (strcmp(job->name, stored->name) == 0)
        return g_steal_pointer(&job);
    error_raise(error, ERROR_USAGE, "%s now defines the job \"%s\" instead of \"%s\"", job->file, job->name,
                stored->name);
    return NULL;
}

Job *restart_job(const JobState *state, const char *jobs_folder, Error **error)
{
    g_autoptr(Definition) stored = launch_stored_definition(state, error);

    return stored ? current_job(stored->job, jobs_folder, error) : NULL;
}
