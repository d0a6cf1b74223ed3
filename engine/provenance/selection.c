#include "engine/provenance/selection.h"

#include "engine/decision.h"
#include "engine/provenance/identity.h"
#include "engine/provenance/repeats.h"
#include "engine/provenance/sample.h"
#include "engine/provenance/tables.h"
#include "items/write/tables.h"

#include <inttypes.h>

struct Selection {
    Work *work;
    const Step *step;
    const Parameter *parameter; /* that the step reads, or NULL */
    json_t *files;              /* those of it that the load takes, by where they are; or NULL */
    Duplicates duplicates;
    bool may_repeat;
    bool takes_nothing; /* its one file only gives the step its fields */
    json_t *tables;     /* once they have been looked at */
    Repeats *repeats;
};

void selection_close(Selection *self)
{
    self->work->host->selected = NULL;
    g_clear_pointer(&self->repeats, repeats_close);
    json_decref(self->files);
    json_decref(self->tables);
    g_free(self);
}

/* An empty table takes everything, and one with a key refuses repeated records by itself. */
static bool look_at_tables(Selection *self, Error **error)
{
    if (!self->tables)
        self->tables = tables_describe(self->work->host, self->work->settings->write, error);
    self->may_repeat |= tables_are_all(self->tables, "empty") ||
                        (tables_are_all(self->tables, "keyed") && self->duplicates != DUPLICATES_SKIP);
    return self->tables != NULL;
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

static bool choose_files(Selection *self, const json_t *own, Error **error)
{
    g_autoptr(json_t) duplicates = json_array();
    g_autoptr(json_t) copies = json_array();
    size_t index;
    json_t *file;

    self->files = json_object();
    json_array_foreach (own, index, file) {
        bool optional = step_appends(self->step) && !is_in_this_load(self, file);

        if (strcmp(context_string(file, "parameter"), self->parameter->name) != 0)
            continue;
        if (optional && input_has_state(file, "duplicate") && !look_at_tables(self, error))
            return false;
        if (optional && input_has_state(file, "duplicate") && !tables_are_all(self->tables, "empty"))
            json_array_append(duplicates, file);
        else if (optional && input_has_state(file, "copy"))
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

/* Leaves an earlier file the one load that did what this step does. Returns whether the file still matters.
 */
static bool keep_own_load(const Selection *self, json_t *earlier, const json_t *tables)
{
    g_autoptr(json_t) loads = json_incref(json_object_get(earlier, "loads"));
    json_t *own = NULL;
    size_t index;
    json_t *load;

    json_array_foreach (loads, index, load) {
        const json_t *written = json_object_get(load, "tables");
        bool same_step = g_strcmp0(context_string(load, "step"), self->step->name) == 0;
        bool same_tables = json_object_size(tables) > 0 ? json_equal(written, tables) : same_step;

        if (same_tables && (same_step || !own))
            own = load;
        /* The table may have been renamed, or be another: its records are not for leaving out. */
        if (same_step && !same_tables)
            context_set_bool(earlier, "unsure", true);
    }
    json_object_set_new(earlier, "loads", own ? json_pack("[O]", own) : json_array());
    return own || json_array_size(loads) == 0 || context_bool(earlier, "unsure");
}

/* The earlier files that the answer to a question of tranche_earlier_files leaves to compare with. */
static json_t *find_earlier(Selection *self, json_t *question, Error **error)
{
    const Work *work = self->work;
    g_autoptr(json_t) found = work->ledger->files(work->ledger, work->lease, FILES_EARLIER, question, error);

    if (!found || (json_array_size(found) > 0 && !look_at_tables(self, error)))
        return NULL;
    g_autoptr(json_t) tables = tables_manners(self->tables, work->settings->write);
    json_t *relevant = json_array();
    size_t index;
    json_t *earlier;

    json_array_foreach (found, index, earlier) {
        if (!self->may_repeat && keep_own_load(self, earlier, tables))
            json_array_append(relevant, earlier);
    }
    return relevant;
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
    self->may_repeat = !step_appends(self->step) || self->duplicates == DUPLICATES_LOAD ||
                       context_bool(continued, "repeats");
    if (!own || (json_array_size(own) > 0 && !choose_files(self, own, error)))
        return NULL;
    if (self->may_repeat || !self->files || self->takes_nothing)
        return g_steal_pointer(&self);
    g_autoptr(json_t) earlier = find_earlier(self, json_object(), error);

    self->repeats = earlier ? repeats_open(work, earlier) : NULL;
    return earlier ? g_steal_pointer(&self) : NULL;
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

static bool is_listed(const json_t *found, size_t source, const json_t *earlier)
{
    size_t index;
    json_t *repeat;

    json_array_foreach (found, index, repeat) {
        if ((size_t)context_long(repeat, "source", 0) == source &&
            inputs_agree(json_object_get(repeat, "earlier"), earlier, "file_id"))
            return true;
    }
    return false;
}

/* Adds the files that start with the same records as an input, whatever their names: other inputs too. */
static bool find_same_starts(Selection *self, json_t *found, Error **error)
{
    g_autoptr(json_t) sources = json_object();
    json_t *samples = json_array();
    size_t index;
    json_t *file;

    json_array_foreach (self->work->host->inputs, index, file) {
        const char *sample = context_string(file, "sample");
        const json_t *first = json_object_get(sources, sample);

        if (first)
            json_array_append_new(found, json_pack("{sI sO}", "source", (json_int_t)index, "earlier",
                                                   json_array_get(self->work->host->inputs,
                                                                  (size_t)json_integer_value(first))));
        if (first || !sample_is_telling(sample))
            continue;
        json_object_set_new(sources, sample, json_integer((json_int_t)index));
        json_array_append(samples, json_object_get(file, "sample"));
    }
    g_autoptr(json_t) earlier = find_earlier(self, json_pack("{so}", "samples", samples), error);

    json_array_foreach (earlier, index, file) {
        json_t *source = json_object_get(sources, context_string(file, "sample"));

        if (!is_listed(found, (size_t)json_integer_value(source), file))
            json_array_append_new(found, json_pack("{sO sO}", "source", source, "earlier", file));
    }
    return earlier != NULL;
}

static bool refuse(const Selection *self, const json_t *repeat, const char *doubt, Error **error)
{
    const json_t *earlier = json_object_get(repeat, "earlier");
    const json_t *input = json_array_get(self->work->host->inputs, (size_t)context_long(repeat, "source", 0));
    int64_t id = self->work->lease->execution_id;
    g_autoptr(GString) message = g_string_new(context_string(input, "name"));

    if (!json_object_get(earlier, "file_id"))
        return error_set(
            error, ERROR_REFUSED,
            "%s starts with the same records as %s, so nothing was loaded. Move one of them away, or "
            "pass `--duplicates load` to load both",
            message->str, context_string(earlier, "name"));
    g_string_append_printf(message,
                           " %s records that execution %" PRId64 " loaded from %s, so nothing was loaded. ",
                           json_object_get(earlier, "slack") ? "may repeat" : "repeats",
                           context_long(earlier, "job_execution_id", 0), context_string(earlier, "name"));
    if (doubt)
        g_string_append_printf(
            message,
            "%s, so they cannot be left out. Load a file of only the new records; or delete the "
            "earlier file's rows, and `tranche restart %" PRId64 " --duplicates load` loads all",
            doubt, id);
    else
        g_string_append_printf(message,
                               "`tranche restart %" PRId64
                               " --duplicates skip` loads only the records that were "
                               "not committed before, and `--duplicates load` all of them",
                               id);
    return error_set(error, ERROR_REFUSED, "%s", message->str);
}

static bool check_repeats(Selection *self, const json_t *plan, json_t **skipped, Error **error)
{
    g_autoptr(json_t) found = repeats_find(self->repeats, error);
    g_autofree char *doubt = NULL;
    size_t index;
    json_t *repeat;

    if (!found || !find_same_starts(self, found, error) ||
        (json_array_size(found) > 0 && !look_at_tables(self, error)))
        return false;
    /* That the table is empty does not help if the inputs repeat each other. */
    json_array_foreach (found, index, repeat) {
        if (!json_object_get(json_object_get(repeat, "earlier"), "file_id") &&
            !tables_are_all(self->tables, "keyed"))
            return refuse(self, repeat, NULL, error);
    }
    if (json_array_size(found) == 0 || self->may_repeat)
        return true;
    g_autoptr(json_t) loaded = repeats_locate(self->work, plan, found, &doubt, error);

    if (!loaded)
        return false;
    if (doubt || self->duplicates != DUPLICATES_SKIP)
        return tables_are_all(self->tables, "keyed") || refuse(self, json_array_get(found, 0), doubt, error);
    Env env = work_env(self->work, NULL, NULL);

    env_note(&env, "the records that were committed from %s before are left out",
             context_string(json_object_get(json_array_get(found, 0), "earlier"), "name"));
    self->may_repeat = true;
    *skipped = g_steal_pointer(&loaded);
    return true;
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
    if (self->repeats && !check_repeats(self, plan, skipped, error))
        return false;
    g_clear_pointer(&self->repeats, repeats_close);
    if (self->parameter) {
        context_set_string(plan, "parameter", self->parameter->name);
        context_set_bool(plan, "repeats", self->may_repeat);
    }
    return true;
}

json_t *selection_reads(const Selection *self, const json_t *plan, const json_t *tables)
{
    size_t index;
    json_t *input;

    if (!self->files || self->takes_nothing)
        return NULL;
    json_array_foreach (self->work->host->inputs, index, input) {
        json_object_set(
            input, "file_id",
            json_object_get(json_object_get(self->files, context_string(input, "name")), "file_id"));
    }
    return json_pack("{sO s{ss sO sb sb}}", "files", self->work->host->inputs, "link", "step",
                     self->step->name, "tables", tables, "appends", step_appends(self->step), "staged",
                     context_bool(plan, "staged"));
}
