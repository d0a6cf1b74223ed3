#include "engine/provenance/selection_parts.h"

#include "engine/decision.h"
#include "engine/provenance/identity.h"
#include "engine/provenance/tables.h"

#include <inttypes.h>

void selection_close(Selection *self)
{
    self->work->host->selected = NULL;
    g_clear_pointer(&self->repeats, repeats_close);
    json_decref(self->files);
    json_decref(self->answered);
    json_decref(self->tables);
    g_free(self);
}

/* What ran before may have deleted the rows of the files that are now left out, or have taken them for new.
 */
static bool check_nothing_ran(const Selection *self, const json_t *duplicate, Error **error)
{
    const Work *work = self->work;
    g_autoptr(JobState) state = decision_load(work->ledger, &(JobKey){work->lease->execution_id}, error);

    for (size_t i = 0; state && i < state->step_count; i++) {
        const StepState *row = &state->steps[i];
        const Step *step = job_step(work->scope->definition->job, row->name);

        if (row->id < work->lease->step_id && step && step != self->step && !row->after_failure &&
            !step_appends(step))
            return error_set(error, ERROR_REFUSED,
                             "%s was loaded before, but \"%s\" has run since and may have removed its rows. "
                             "`tranche restart %" PRId64 " --duplicates skip` loads only the new files, and "
                             "`--duplicates load` all of them",
                             context_string(duplicate, "name"), row->name, work->lease->execution_id);
    }
    return state != NULL;
}

static bool is_in_this_load(const Selection *self, const json_t *file)
{
    const char *id;
    json_t *link;

    json_object_foreach (json_object_get(file, "loads"), id, link) {
        if (g_strcmp0(context_string(link, "step"), self->step->name) == 0)
            return true;
    }
    return false;
}

static void note_left_out(const Selection *self, const json_t *first, size_t count, const char *why)
{
    Env env = work_env(self->work, NULL, NULL);

    if (count == 1)
        env_note(&env, "%s is left out: %s", context_string(first, "name"), why);
    else if (count > 1)
        env_note(&env, "%s and %zu more files are left out: %s", context_string(first, "name"), count - 1,
                 why);
}

/* Whether the load already takes a file with the same content. If not, it does from now on. */
static bool is_copy(const Selection *self, const json_t *file, json_t *digests)
{
    const char *digest = context_string(file, "digest");
    bool known = digest && json_object_get(digests, digest);

    if (digest)
        json_object_set_new(digests, digest, json_true());
    return input_has_state(file, "copy") || (known && self->duplicates != DUPLICATES_LOAD);
}

static bool choose_files(Selection *self, const json_t *own, Error **error)
{
    g_autoptr(json_t) duplicates = json_array();
    g_autoptr(json_t) copies = json_array();
    g_autoptr(json_t) digests = json_object();
    size_t index;
    json_t *file;

    json_array_foreach (own, index, file) {
        if (is_in_this_load(self, file))
            is_copy(self, file, digests);
    }
    self->files = json_object();
    json_array_foreach (own, index, file) {
        bool optional = step_appends(self->step) && !is_in_this_load(self, file);

        if (strcmp(context_string(file, "parameter"), self->parameter->name) != 0)
            continue;
        if (optional && input_has_state(file, "duplicate") && !selection_look_at_tables(self, error))
            return false;
        if (optional && input_has_state(file, "duplicate") && !tables_are_all(self->tables, "empty"))
            json_array_append(duplicates, file);
        else if (optional && is_copy(self, file, digests))
            json_array_append(copies, file);
        else
            json_object_set(self->files, input_blob(self->work->scope, file).name, file);
    }
    self->takes_nothing = json_object_size(self->files) == 0 && json_array_size(duplicates) > 0;
    if (self->takes_nothing) {
        file = json_array_get(duplicates, 0);
        json_object_set(self->files, input_blob(self->work->scope, file).name, file);
    }
    self->work->host->selected = self->files;
    note_left_out(self, json_array_get(duplicates, 0), json_array_size(duplicates), "loaded before");
    note_left_out(self, json_array_get(copies, 0), json_array_size(copies),
                  "another file has the same content");
    return json_array_size(duplicates) == 0 || self->duplicates == DUPLICATES_SKIP ||
           check_nothing_ran(self, json_array_get(duplicates, 0), error);
}

Selection *selection_open(Work *work, const json_t *continued, Error **error)
{
    g_autoptr(Selection) self = g_new0(Selection, 1);
    g_autoptr(GPtrArray) parameters = inputs_parameters(work->scope);

    self->work = work;
    self->step = job_step(work->scope->definition->job, work->lease->step_name);
    for (guint i = 0; i < parameters->len; i++) {
        if (step_reads(self->step, parameters->pdata[i]))
            self->parameter = parameters->pdata[i];
    }
    if (!self->parameter)
        return g_steal_pointer(&self);
    g_autoptr(json_t) own = work->ledger->files(work->ledger, work->lease, FILES_OWN, json_object(), error);

    self->duplicates = duplicates_of(work, self->parameter->name);
    if (context_bool(continued, "repeats"))
        self->answered = json_incref(json_object_get(json_object_get(continued, "reader"), "sources"));
    if (!own || (json_array_size(own) > 0 && !choose_files(self, own, error)))
        return NULL;
    return selection_watch_repeats(self, error) ? g_steal_pointer(&self) : NULL;
}

static bool check_unchanged(const Selection *self, Error **error)
{
    const json_t *inputs = self->work->host->inputs;
    size_t index;
    json_t *input;

    json_array_foreach (inputs, index, input) {
        const json_t *file = json_object_get(self->files, context_string(input, "name"));

        if (inputs_agree(input, file, "stamp"))
            continue;
        if (json_object_get(file, "digest") && !input_add_digests(self->work, input, error))
            return false;
        /* Until it is digested, it is known by its head. */
        if (!inputs_agree(input, file, json_object_get(file, "digest") ? "digest" : "head") ||
            !inputs_agree(input, file, "size"))
            return error_set(error, ERROR_FAILED,
                             "%s has changed since the job started; launch it again once the file is whole",
                             context_string(input, "name"));
    }
    return json_array_size(inputs) == json_object_size(self->files) ||
           error_set(error, ERROR_FAILED, "some files of %s have gone since the job started; launch it again",
                     self->parameter->value);
}

bool selection_confirm(Selection *self, json_t *plan, json_t **skipped, Error **error)
{
    json_t *digests = json_array();
    size_t index;
    json_t *input;

    json_object_set_new(plan, "digests", digests);
    if (self->files && !check_unchanged(self, error))
        return false;
    json_array_foreach (self->work->host->inputs, index, input) {
        const json_t *file = json_object_get(self->files, context_string(input, "name"));

        json_array_append_new(digests,
                              json_text(context_string_or(input, "stored", context_string(file, "stored"))));
    }
    if (self->takes_nothing)
        *skipped = json_pack("[[iiI]]", 0, 0, (json_int_t)INT64_MAX);
    if (self->repeats && !selection_check_repeats(self, plan, skipped, error))
        return false;
    g_clear_pointer(&self->repeats, repeats_close);
    if (self->parameter) {
        context_set_string(plan, "parameter", self->parameter->name);
        context_set_bool(plan, "repeats", self->may_repeat || self->answered);
    }
    return true;
}

json_t *selection_reads(Selection *self, const json_t *plan, const json_t *tables)
{
    json_t *inputs = self->work->host->inputs;
    size_t index;
    json_t *input;

    if (!self->files || self->takes_nothing)
        return NULL;
    json_t *files = json_array();

    json_array_foreach (inputs, index, input) {
        const json_t *file = json_object_get(self->files, context_string(input, "name"));

        json_array_append_new(files,
                              json_pack("[I s? s? s]", (json_int_t)context_long(file, "file_id", 0),
                                        context_string(input, "stored"), context_string(input, "digest"),
                                        context_string(input, "sample")));
    }
    json_object_clear(self->files);
    json_array_clear(inputs);
    inputs_return_memory(json_array_size(files));
    return json_pack("{so s{ss sO sb sb}}", "files", files, "link", "step", self->step->name, "tables",
                     tables, "appends", step_appends(self->step), "staged", context_bool(plan, "staged"));
}
