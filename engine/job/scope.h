/* The values that an execution's steps can name, and the rules for the paths that they make. */
#pragma once

#include "engine/job/definition.h"
#include "items/settings.h"

typedef struct {
    Binding binding;
    const Definition *definition;
    const Parameters *parameters;
    Context *values; /* as text: the job's context, its parameters, and job.name and the like */
    Binding task_binding;
} Scope;

/* Borrows its arguments. `job_context` may be NULL. A name with no value is ERROR_NOT_FOUND when
 * it is used. */
Scope *scope_new(const Definition *definition, const Parameters *parameters, const Context *job_context,
                 int64_t instance_id, int64_t execution_id);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* The binding for a step. A file that was moved is found at its location by paths and by tasks, while what
 * goes into rows is the path that the instance knows it by. */
const Binding *scope_binding(const Scope *scope, const Step *step);

/* Locates a path that an asker gave, or refuses it. Free it with g_free. */
char *reach_resolve(Reach reach, const char *path, Error **error);
