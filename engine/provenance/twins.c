/* Finding the twin of a file: one with the same content that the job has loaded before. */
#include "engine/provenance/identity.h"

#include <inttypes.h>

#define TURN_WAIT_MS 100

/* Asks about `files`, and notes the answers in them. */
static bool ask(Identity *identity, json_t *files, Error **error)
{
    const Work *work = identity->work;
    json_t *question = json_pack("{sO sO so*}", "parameters", identity->wholes, "files", files, "void",
                                 work->scope->definition->created ? json_true() : NULL);
    g_autoptr(json_t) answer = work->ledger->files(work->ledger, work->lease, FILES_TWINS, question, error);
    int64_t ahead = context_long(answer, "ahead", 0);
    size_t index;
    json_t *found;

    json_array_foreach (json_object_get(answer, "found"), index, found)
        json_object_update(json_array_get(files, index), found);
    if (!ahead)
        return answer != NULL;
    g_autofree char *reason = g_strdup_printf("execution %" PRId64 ", whose file may be the same", ahead);

    identity->waits = true;
    return work->ledger->postpone(work->ledger, work->lease, TURN_WAIT_MS, reason, error);
}

/* Stamps alone tell most of a growing pattern's files, unread. Version 2 may have known only the pattern's.
 */
static bool ask_by_stamps(Identity *identity, Error **error)
{
    g_autoptr(json_t) asked = json_array();
    const char *name;
    json_t *whole;

    json_object_foreach (identity->wholes, name, whole) {
        if (json_object_get(whole, "pattern"))
            json_array_append_new(asked, json_pack("{ss sO sO sb}", "parameter", name, "name",
                                                   json_object_get(whole, "pattern"), "stamp",
                                                   json_object_get(whole, "stamp"), "pattern", true));
    }
    size_t patterns = json_array_size(asked);

    if (patterns == 0)
        return true;
    json_array_extend(asked, identity->files);
    if (!ask(identity, asked, error))
        return false;
    for (size_t i = 0; i < patterns; i++) {
        const json_t *pattern = json_array_get(asked, i);
        size_t index;
        json_t *file;

        json_array_foreach (identity->files, index, file) {
            if (!inputs_agree(file, pattern, "parameter") || json_object_get(file, "twin"))
                continue;
            json_object_set(file, "twin", json_object_get(pattern, "twin"));
            context_set_bool(file, "in_doubt", context_bool(pattern, "doubt"));
        }
    }
    return true;
}

/* A file that has a twin by its stamp is what that is. */
static void take_from_twin(json_t *file)
{
    const json_t *twin = json_object_get(file, "twin");

    if (!inputs_agree(file, twin, "name") || !inputs_agree(file, twin, "stamp"))
        return;
    for (const char *const *key = (const char *const[]){"head", "stored", "digest", NULL}; *key; key++) {
        if (!json_object_get(file, *key))
            json_object_set(file, *key, json_object_get(twin, *key));
    }
}

static bool add_heads(const Identity *identity, json_t *unknown, Error **error)
{
    size_t index;
    json_t *file;

    json_array_foreach (identity->files, index, file) {
        take_from_twin(file);
        if (!work_may_continue(identity->work, error) || !input_add_head(identity->work->scope, file, error))
            return false;
        if (!json_object_get(file, "twin"))
            json_array_append(unknown, file);
    }
    return true;
}

/* An object with the heads that several of the files have. */
static json_t *shared_heads(const json_t *files)
{
    g_autoptr(json_t) seen = json_object();
    json_t *shared = json_object();
    size_t index;
    json_t *file;

    json_array_foreach (files, index, file) {
        const char *head = context_string(file, "head");

        json_object_set_new(json_object_get(seen, head) ? shared : seen, head, json_true());
    }
    return shared;
}

/* Reads whole only those files that may have a twin, or that no reader will digest. */
static bool add_digests(const Identity *identity, const json_t *unknown, json_t *digested, Error **error)
{
    const Scope *scope = identity->work->scope;
    g_autoptr(json_t) shared = shared_heads(identity->files);
    g_autoptr(json_t) only_read = json_object();
    size_t index;
    json_t *file;

    for (guint i = 0; i < identity->parameters->len; i++) {
        const Parameter *parameter = identity->parameters->pdata[i];

        context_set_bool(only_read, parameter->name, inputs_only_read(scope->definition->job, parameter));
    }
    json_array_foreach (unknown, index, file) {
        take_from_twin(file);
        if (json_object_get(file, "twin") ||
            !(context_bool(file, "alike") || context_bool(file, "doubt") || context_bool(file, "in_doubt") ||
              json_object_get(shared, context_string(file, "head")) ||
              !context_bool(only_read, context_string(file, "parameter"))))
            continue;
        if (!input_add_digests(identity->work, file, error))
            return false;
        json_array_append(digested, file);
    }
    return true;
}

bool twins_find(Identity *identity, Error **error)
{
    g_autoptr(json_t) unknown = json_array();
    g_autoptr(json_t) digested = json_array();

    if (!ask_by_stamps(identity, error) || !add_heads(identity, unknown, error) ||
        !ask(identity, unknown, error))
        return false;
    if (identity->waits)
        return true;
    return add_digests(identity, unknown, digested, error) &&
           (json_array_size(digested) == 0 || ask(identity, digested, error));
}
