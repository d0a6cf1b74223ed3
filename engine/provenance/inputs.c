#include "engine/provenance/inputs.h"

#include "core/path.h"
#include "items/source/stamp.h"

#include <malloc.h>

#define MANY_FILES 1000

GPtrArray *inputs_parameters(const Scope *scope)
{
    GPtrArray *files = g_ptr_array_new();

    for (guint i = 0; i < scope->parameters->len; i++) {
        if (job_identifies_file(scope->definition->job, scope->parameters->pdata[i]))
            g_ptr_array_add(files, scope->parameters->pdata[i]);
    }
    return files;
}

/* A binding that notes whether a name is asked for, and never fails: earlier steps may have yet to export. */
typedef struct {
    const char *name;
    bool *asked;
} Probe;

static bool probe_expand(const void *self, const char *name, const char *format G_GNUC_UNUSED, GString *out,
                         bool *foreign G_GNUC_UNUSED, Error **error G_GNUC_UNUSED)
{
    const Probe *probe = self;

    *probe->asked |= strcmp(name, probe->name) == 0;
    g_string_append(out, strcmp(name, probe->name) == 0 ? "0" : "1");
    return true;
}

static char *probe_resolve(const void *self G_GNUC_UNUSED, const char *path, int64_t foreign_at G_GNUC_UNUSED,
                           Error **error G_GNUC_UNUSED)
{
    return g_strdup(path);
}

/* The step's reader or task, with "0" in place of the parameter. */
static Context *probe_step(const Step *step, const Parameter *parameter, bool *asked)
{
    Role role = step_item(step, "task") ? ROLE_TASK : ROLE_READER;
    const Context *item = step_item(step, role == ROLE_TASK ? "task" : "read");
    const ItemType *type = item ? registry_find(role, item, NULL) : NULL;
    const Probe probe = {parameter->name, asked};

    if (!type)
        return NULL;
    const Setting table[] = {{"type", SETTING_LITERAL}, {.members = type->settings}, {0}};

    return settings_apply(table, item, &(Binding){probe_expand, probe_resolve, &probe}, "", NULL);
}

bool step_is_given(const Step *step, const Parameter *parameter)
{
    bool asked = false;

    json_decref(probe_step(step, parameter, &asked));
    return asked;
}

bool step_reads(const Step *step, const Parameter *parameter)
{
    bool asked = false;
    g_autoptr(Context) reader = item_traits(ROLE_READER, step_item(step, "read")) & TRAIT_FILES
                                    ? probe_step(step, parameter, &asked)
                                    : NULL;

    return asked && g_strcmp0(context_string(reader, "path"), "0") == 0;
}

bool step_handles_files(const Step *step)
{
    return item_traits(ROLE_TASK, step_item(step, "task")) & TRAIT_FILES;
}

bool inputs_only_read(const Job *job, const Parameter *parameter)
{
    const GPtrArray *steps = job->steps;
    bool read = false;

    for (guint i = 0; i < steps->len; i++) {
        if (step_reads(steps->pdata[i], parameter))
            read = true;
        else if (!step_handles_files(steps->pdata[i]) && step_is_given(steps->pdata[i], parameter))
            return false;
    }
    return read;
}

json_t *inputs_list(const Scope *scope, const Parameter *parameter, json_t *files, Error **error)
{
    const char *location = definition_locate(scope->definition, parameter->value);
    g_autoptr(GPtrArray) found = blob_list(location, error);

    if (!found)
        return NULL;
    bool is_pattern = strcmp(((const BlobInfo *)found->pdata[0])->name, location) != 0;
    g_autofree char *stamp = source_stamp_of(location, found);
    g_autoptr(json_t) parameter_name = json_text(parameter->name);

    for (guint i = 0; i < found->len; i++) {
        const BlobInfo *info = found->pdata[i];

        json_array_append_new(files, json_pack("{sO so ss sI}", "parameter", parameter_name, "name",
                                               json_text(is_pattern ? info->name : parameter->value), "stamp",
                                               info->stamp, "size", (json_int_t)info->size));
    }
    return json_pack("{ss si ss*}", "stamp", stamp, "count", (int)found->len, "pattern",
                     is_pattern ? parameter->value : NULL);
}

json_t *inputs_at_launch(const Scope *scope)
{
    g_autoptr(GPtrArray) parameters = inputs_parameters(scope);
    const Parameter *only = parameters->len == 1 ? parameters->pdata[0] : NULL;

    if (!only || path_is_url(only->value) || strpbrk(only->value, "*?[") || scope->definition->created ||
        !inputs_only_read(scope->definition->job, only))
        return NULL;
    g_autoptr(json_t) files = json_array();
    g_autoptr(json_t) whole = inputs_list(scope, only, files, NULL);

    return whole && input_add_head(scope, json_array_get(files, 0), NULL)
               ? json_pack("{s{sO} sO}", "parameters", only->name, whole, "rows", files)
               : NULL;
}

BlobInfo input_blob(const Scope *scope, const json_t *file)
{
    return (BlobInfo){(char *)definition_locate(scope->definition, context_string(file, "name")),
                      (char *)context_string(file, "stamp"), context_long(file, "size", 0)};
}

bool input_add_head(const Scope *scope, json_t *file, Error **error)
{
    const BlobInfo blob = input_blob(scope, file);
    bool compressed = false;
    char head[33] = "";
    g_autoptr(Error) cause = NULL;

    if (json_object_get(file, "head"))
        return true;
    /* That an archive is damaged is for the step that opens it to say, so that the flow can act on it. */
    if (!source_head(&blob, head, &compressed, &cause) && !error_is(cause, ERROR_FAILED))
        return error_pass(error, &cause);
    context_set_string(file, "head", head);
    if (compressed)
        context_set_bool(file, "compressed", true);
    return true;
}

bool input_add_digests(const Work *work, json_t *file, Error **error)
{
    const BlobInfo blob = input_blob(work->scope, file);
    g_autoptr(Error) cause = NULL;
    SourceDigest whole;

    if (json_object_get(file, "digest"))
        return true;
    if (!source_digest(&blob, INT64_MAX, &work->host->stopping, &whole, &cause) &&
        !error_is(cause, ERROR_FAILED))
        return error_pass(error, &cause);
    /* A damaged archive is known by its stored bytes. */
    if (cause && !source_digest(&blob, blob.size, &work->host->stopping, &whole, error))
        return false;
    context_set_string(file, "stored", whole.stored);
    context_set_string(file, "digest", cause ? whole.stored : whole.digest);
    return true;
}

bool inputs_agree(const json_t *file, const json_t *other, const char *key)
{
    return json_equal(json_object_get(file, key), json_object_get(other, key));
}

bool input_same_content(const json_t *file, const json_t *other)
{
    return (inputs_agree(file, other, "name") && inputs_agree(file, other, "stamp")) ||
           inputs_agree(file, other, "digest") || inputs_agree(file, other, "stored");
}

bool input_has_state(const json_t *file, const char *state)
{
    return strcmp(context_string_or(file, "state", "given"), state) == 0;
}

json_t *inputs_by_name(const json_t *files, const char *parameter)
{
    json_t *by_name = json_object();
    size_t index;
    json_t *file;

    json_array_foreach (files, index, file) {
        if (g_strcmp0(context_string(file, "parameter"), parameter) == 0)
            json_object_set(by_name, context_string(file, "name"), file);
    }
    return by_name;
}

void inputs_return_memory(size_t count)
{
    if (count >= MANY_FILES)
        malloc_trim(0);
}
