/* What is stored with an execution so that every worker runs the same job in the same way. */
#pragma once

#include "core/parameters.h"
#include "engine/job/job.h"

/* Who asked, as far as paths are concerned. */
typedef struct {
    const char *base;    /* where the asker's relative paths start; NULL if it may name none */
    bool confined;       /* its paths must lie under `base` */
    const char *buckets; /* or under one of these, as "s3://BUCKET/PREFIX,..."; may be NULL */
} Reach;

/* A file that a trigger has taken. The instance knows it by the path at which it arrived, wherever
 * it is now. */
typedef struct {
    const char *path;     /* the value of its parameter; NULL if there is no such file */
    const char *location; /* where its bytes are, or NULL if they stay at `path` */
    const char *id;       /* under which the repository follows its moves, or NULL */
} Arrival;

typedef struct {
    const Job *job;
    Reach reach;
    const json_t *given; /* an object whose keys are the parameters that the asker gave */
    bool restart;        /* someone named this execution's predecessor, rather than launching the job again */
    Arrival arrival;

    /* What the asker chose for this execution alone. */
    bool from_start; /* unfinished steps forget their checkpoints and rejects */
    bool resume;     /* they go on from their checkpoints, whatever has changed */
    Duplicates duplicates;
    bool created; /* the asker has just made the job's table */

    int64_t least_skip_limit; /* the one that was last asked for, by this or an earlier execution of the
                                 instance */
} Definition;

/* Free it with g_free. */
char *definition_format(const Definition *definition);

/* The result may be shared with other callers. Only what this returns is for definition_free. */
Definition *definition_parse(const char *text, Error **error);
void definition_free(Definition *definition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Definition, definition_free)

/* Where to find the bytes that a path stands for. */
const char *definition_locate(const Definition *definition, const char *path);

/* The reverse, for people: a copy of `text` that names such a file by its path. Free it with g_free. */
char *definition_rename(const Definition *definition, const char *text);

/* Whether a parameter is a file whose content is part of the instance's identity. */
bool job_identifies_file(const Job *job, const Parameter *parameter);

/* Whether a later load of the job supersedes an earlier one, and whether it adds rows to it. */
bool job_overwrites(const Job *job);
bool job_appends(const Job *job);

/* Whether any step overwrites, so that the result depends on the order of the job's loads. */
bool job_needs_order(const Job *job);
