/* What is stored with an execution so that every worker runs the same job in the same way. */
#pragma once

#include "core/parameters.h"
#include "engine/job.h"

/* Who asked, as far as paths are concerned. */
typedef struct {
    const char *base; /* where the asker's relative paths start; NULL if it may name none */
    bool confined;    /* its paths must lie under `base` */
} Reach;

typedef struct {
    const Job *job;
    Reach reach;
    const json_t *given; /* an object whose keys are the parameters that the asker gave */
    bool restart;        /* someone named this execution's predecessor, rather than launching the job again */
} Definition;

/* Free it with g_free. */
char *definition_format(const Definition *definition);

/* Only what this returns is for definition_free. */
Definition *definition_parse(const char *text, Error **error);
void definition_free(Definition *definition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definition, definition_free)

/* Whether a parameter is a file whose content is part of the instance's identity. */
bool job_identifies_file(const Job *job, const Parameter *parameter);

/* Whether a later load of the job supersedes an earlier one, and whether it adds rows to it. */
bool job_overwrites(const Job *job);
bool job_appends(const Job *job);
