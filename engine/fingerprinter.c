#include "engine/fingerprinter.h"

#include "core/bell.h"

#define STOP_CHECK_MS 100

struct Fingerprinter {
    const Work *work;
    const char *name, *location;
    char *stamp;
    Fingerprint whole;
    Error *error;
    json_t *files;
    atomic_bool unwanted;
    Bell done;
    GThread *thread;
};

static void *fingerprint(void *data)
{
    Fingerprinter *self = data;

    if (self->stamp)
        source_fingerprint(self->location, &self->whole, NULL, 0, &self->unwanted, &self->error);
    bell_close(&self->done);
    return NULL;
}

Fingerprinter *fingerprinter_open(const Work *work)
{
    const Definition *definition = work->scope->definition;
    const Parameter *file = job_opening_file(definition->job, work->lease->parameters);

    if (!file || json_object_size(work->lease->files) > 0 ||
        job_step(definition->job, work->lease->step_name) != definition->job->flow->pdata[0])
        return NULL;
    Fingerprinter *self = g_new(Fingerprinter, 1);

    *self = (Fingerprinter){work, file->name, definition_locate(definition, file->value)};
    self->stamp = source_stamp(self->location, &self->error);
    bell_init(&self->done);
    self->thread = g_thread_new("fingerprinter", fingerprint, self);
    return self;
}

void fingerprinter_close(Fingerprinter *self)
{
    self->unwanted = true;
    g_thread_join(self->thread);
    bell_clear(&self->done);
    g_clear_error(&self->error);
    json_decref(self->files);
    g_free(self->stamp);
    g_free(self);
}

const json_t *fingerprinter_await(Fingerprinter *self, Error **error)
{
    while (bell_wait(&self->done, STOP_CHECK_MS))
        self->unwanted = self->work->host->stopping;
    if (self->error) {
        error_pass(error, &self->error);
        return NULL;
    }
    g_autofree char *stamp = source_stamp(self->location, error);

    if (stamp && strcmp(stamp, self->stamp) != 0)
        identify_refuse_change(self->location, error);
    else if (stamp)
        self->files = json_pack("{so}", self->name, identify_describe(stamp, &self->whole));
    return self->files;
}
