/* A job definition. It does not change once loaded, so any thread may read it. Errors are ERROR_USAGE and
 * give their place. */
#pragma once

#include "core/json.h"
#include "tranche/item.h"

/* Step pointers, in the order written. */
typedef GPtrArray Flow;

typedef enum {
    HOOK_BEFORE,
    HOOK_AFTER,
    HOOK_FAILURE,
    HOOK_COUNT,
} Hook;

/* What to do with records that an earlier load has committed. */
typedef enum {
    DUPLICATES_ASK,
    DUPLICATES_LOAD,
    DUPLICATES_SKIP,
} Duplicates;

typedef struct {
    char *name;
    char *place;         /* such as steps[1] */
    json_t *settings;    /* with ${name} not filled in. A list of writers is one `multi`, a decider a task */
    GPtrArray *branches; /* of a parallel step, each a Flow; else NULL */
    Flow *hooks[HOOK_COUNT]; /* tasks */
    bool rerun;              /* it runs on a restart even if it completed before */
    int64_t start_limit;     /* 0: none */
} Step;

typedef struct {
    const char *name;
    json_t *document; /* as written */
    json_t *settings; /* checked, with defaults */
    char *file;       /* NULL if it was not read from one */
    char *folder;     /* where its relative paths start */
    Flow *flow;
    Flow *hooks[HOOK_COUNT];
    GPtrArray *steps; /* all of them: those in branches, and hooks too */
} Job;

extern const Setting JOB_SETTINGS[], STEP_SETTINGS[];
/* The part of STEP_SETTINGS that is filled in when a step runs. */
extern const Setting TUNING_SETTINGS[];

/* "load" or "skip"; DUPLICATES_ASK is NULL, and is what any other text parses as. */
const char *duplicates_name(Duplicates duplicates);
Duplicates duplicates_parse(const char *name);

/* Reads and checks a job file. */
Job *job_load(const char *path, Error **error);

/* Checks a document. `file` may be NULL. */
Job *job_new(json_t *document, const char *file, const char *folder, Error **error);

/* For a document that job_new has accepted, maybe in another process: item types that are unknown here make
 * only their own step fail. */
Job *job_restore(json_t *document, const char *file, const char *folder, Error **error);

/* Loads the plug-ins that the job names. job_new does; a restored job needs it before its items are used. */
bool job_load_plugins(const Job *job, Error **error);

Job *job_ref(Job *job);
void job_unref(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

/* The same job with another skip limit on each chunk step. */
Job *job_with_skip_limit(const Job *job, const char *limit, Error **error);

/* How the job declares a parameter. NULL if it does not, or if `name` is NULL. */
const json_t *job_declaration(const Job *job, const char *name);

/* Finds a step by its name, or by that of one of its partitions. */
const Step *job_step(const Job *job, const char *name);

/* The step's "read", "write" or "task" settings, or NULL. */
const Context *step_item(const Step *step, const char *key);

/* Whether the step adds rows to a database, so that running it twice would add them twice. */
bool step_appends(const Step *step);
