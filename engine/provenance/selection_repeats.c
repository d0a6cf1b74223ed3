/* Which earlier files a load's files are compared with, and what follows if they repeat one. */
#include "engine/provenance/selection_parts.h"

#include "engine/provenance/inputs.h"
#include "engine/provenance/sample.h"
#include "engine/provenance/tables.h"
#include "items/write/tables.h"

#include <inttypes.h>

bool selection_look_at_tables(Selection *self, Error **error)
{
    if (!self->tables)
        self->tables = tables_describe(self->work->host, self->work->settings->write, error);
    self->may_repeat |= tables_are_all(self->tables, "empty") ||
                        (tables_are_all(self->tables, "keyed") && self->duplicates != DUPLICATES_SKIP);
    return self->tables != NULL;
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

    if (!found || (json_array_size(found) > 0 && !selection_look_at_tables(self, error)))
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

static bool is_answered(const Selection *self, const char *name)
{
    for (size_t i = 0; i < json_array_size(self->answered); i++) {
        if (strcmp(context_string_at(self->answered, i), name) == 0)
            return true;
    }
    return false;
}

/* A single file may be the repair of the last under another name. A pattern may have gained files. */
static bool all_are_answered(const Selection *self)
{
    const char *name;
    json_t *file;

    if (json_array_size(self->answered) == 1 && json_object_size(self->files) == 1)
        return true;
    json_object_foreach (self->files, name, file) {
        if (!is_answered(self, name))
            return false;
    }
    return self->answered != NULL;
}

bool selection_watch_repeats(Selection *self, Error **error)
{
    bool waived = !step_appends(self->step) || self->duplicates == DUPLICATES_LOAD || all_are_answered(self);

    self->may_repeat |= waived;
    if (waived || !self->files || self->takes_nothing)
        return true;
    g_autoptr(json_t) earlier = find_earlier(self, json_object(), error);

    self->repeats = earlier ? repeats_open(self->work, earlier) : NULL;
    return earlier != NULL;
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
        /* Only a single input is compared with those that start nearly alike. */
        json_t *source = json_object_size(sources) == 1
                             ? json_object_iter_value(json_object_iter(sources))
                             : json_object_get(sources, context_string(file, "sample"));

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

bool selection_check_repeats(Selection *self, const json_t *plan, json_t **skipped, Error **error)
{
    g_autoptr(json_t) found = repeats_find(self->repeats, error);
    g_autofree char *doubt = NULL;
    size_t index;
    json_t *repeat;

    if (!found || !find_same_starts(self, found, error) ||
        (json_array_size(found) > 0 && !selection_look_at_tables(self, error)))
        return false;
    /* That the table is empty does not help if the inputs repeat each other. */
    json_array_foreach (found, index, repeat) {
        if (!json_object_get(json_object_get(repeat, "earlier"), "file_id") &&
            !tables_are_all(self->tables, "keyed"))
            return refuse(self, repeat, NULL, error);
    }
    for (size_t i = json_array_size(found); i-- > 0;) {
        const json_t *input = json_array_get(self->work->host->inputs,
                                             (size_t)context_long(json_array_get(found, i), "source", 0));

        if (is_answered(self, context_string(input, "name")))
            json_array_remove(found, i);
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
