#include "engine/provenance/taken.h"

#include "engine/provenance/inputs.h"

#include <fnmatch.h>

static json_t *add_input(json_t *taken, const char *path)
{
    json_t *files = json_object();

    json_array_append_new(taken, json_pack("{so so}", "path", json_text(path), "files", files));
    return files;
}

/* A file that was left out as loaded before counts as taken. */
static void add_parameter(const Scope *scope, const Parameter *parameter, const json_t *own, json_t *taken)
{
    json_t *files = add_input(taken, definition_locate(scope->definition, parameter->value));
    size_t index;
    json_t *file;

    json_array_foreach (own, index, file) {
        if (strcmp(context_string(file, "parameter"), parameter->name) == 0)
            json_object_set(files, input_blob(scope, file).name, file);
    }
}

/* A task's pattern that would match a parameter's file also matches the next deliveries beside it. */
static void add_neighbours(const Scope *scope, const Parameter *parameter, const json_t *own,
                           const char *pattern, json_t *taken)
{
    const char *name = strrchr(parameter->value, '/');
    const char *extension = name ? strrchr(name, '.') : NULL;
    size_t index;
    json_t *file;

    if (!extension || !strpbrk(pattern, "*?") || fnmatch(pattern, parameter->value, FNM_PATHNAME) != 0)
        return;
    g_autofree char *path =
        g_strdup_printf("%.*s/*%s", (int)(name - parameter->value), parameter->value, extension);
    json_t *files = add_input(taken, path);

    json_array_foreach (own, index, file)
        json_object_set(files, input_blob(scope, file).name, file);
}

static void add_load(const json_t *load, json_t *taken)
{
    json_t *files = add_input(taken, context_string(load, "path"));
    size_t index;
    json_t *file;

    json_array_foreach (json_object_get(load, "files"), index, file) {
        context_set_string(file, "stored", context_string_at(json_object_get(load, "digests"), index));
        json_object_set(files, context_string_at(json_object_get(load, "sources"), index), file);
    }
}

json_t *taken_files(const Work *work, Error **error)
{
    Ledger *ledger = work->ledger;
    g_autoptr(GPtrArray) parameters = inputs_parameters(work->scope);
    g_autoptr(json_t) own = ledger->files(ledger, work->lease, FILES_OWN, json_object(), error);
    g_autoptr(json_t) loads =
        own ? ledger->files(ledger, work->lease, FILES_READ, json_object(), error) : NULL;
    size_t index;
    json_t *load;

    if (!loads)
        return NULL;
    json_t *taken = json_array();

    for (guint i = 0; i < parameters->len; i++) {
        add_parameter(work->scope, parameters->pdata[i], own, taken);
        add_neighbours(work->scope, parameters->pdata[i], own, context_string(work->settings->task, "path"),
                       taken);
    }
    json_array_foreach (loads, index, load) {
        if (!context_string(load, "parameter"))
            add_load(load, taken);
    }
    return taken;
}
